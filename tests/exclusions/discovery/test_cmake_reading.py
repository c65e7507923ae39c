"""The names that the bot works out are compared with those that CTest prints."""

import random
import re

import pytest

from bot.exclusions.discovery import ctest
from bot.exclusions.discovery.cmake_reading.folder import read_folder
from bot.exclusions.workspace import Workspace
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions.build_samples import COMPUTED, HEAD

STEPS = [
    'string(REPLACE "a" "_" x "${x}")',
    'string(REGEX REPLACE "([a-z])[.]" "\\\\1-" x "${x}")',
    'string(TOUPPER "${x}" x)',
    "string(PREPEND x p_)",
    'string(MAKE_C_IDENTIFIER "${x}" x)',
    "list(APPEND x more/tail.cu)",
    "list(REVERSE x)",
    "list(TRANSFORM x APPEND .t)",
    'list(JOIN x "+" x)',
    "list(GET x -1 x)",
    'get_filename_component(x "${x}" NAME_WE)',
    'get_filename_component(x "${x}" NAME_WLE)',
    "cmake_path(GET x FILENAME x)",
    'if(x MATCHES "^([a-z]+)/")\nset(x ${CMAKE_MATCH_1})\nelse()\nset(x n${x})\nendif()',
    "foreach(i RANGE 1 2)\nmath(EXPR j ${i}*3)\nlist(APPEND x k${j})\nendforeach()",
    "twice(x ${x})",
    'cmake_parse_arguments(A "ON_" "ONE" "MANY" MANY ${x} ONE z)\nset(x ${A_ONE} ${A_MANY})',
]
TWICE = "function(twice out first)\nset(${out} ${first}${first} ${ARGN} PARENT_SCOPE)\nendfunction()\n"


def names(files, path="CMakeLists.txt"):
    return {test.name for test in read_folder(Workspace(MemoryTree(files)), path).tests}


def printed(root):
    return set(re.findall(r"Test +#\d+: (\S+)", judges.ctest_output(root)))


def test_random_scripts_give_the_names_that_ctest_prints(tmp_path):
    chance, text = random.Random(14), HEAD + TWICE
    for number in range(80):
        text += "set(x data/alpha.a.cpp beta.hip)\n" + "\n".join(chance.choices(STEPS, k=3))
        text += f"\nlist(REMOVE_DUPLICATES x)\nforeach(one ${{x}})\nadd_test(NAME {number}.${{one}} COMMAND true)\n"
        text += "endforeach()\n"
    files = {"CMakeLists.txt": text}
    assert names(files) == printed(judges.write(tmp_path, files))


def test_a_wrapper_from_a_folder_above_is_followed_through_a_glob(tmp_path):
    assert names(COMPUTED, "gpu/CMakeLists.txt") == printed(judges.write(tmp_path, COMPUTED))
    assert ctest.sources_of(Workspace(MemoryTree(COMPUTED)), "gpu/device_folds") == ["gpu/folds.cpp"]


def test_each_configuration_gives_its_name():
    text = "if(FAST)\nset(kind fast)\nelse()\nset(kind slow)\nendif()\nadd_test(NAME sum_${kind} COMMAND true)\n"
    assert names({"CMakeLists.txt": text}) == {"sum_fast", "sum_slow"}


@pytest.mark.parametrize(
    "endless",
    [
        "function(f)\nf()\nf()\nendfunction()\nf()",
        "set(x a)\nforeach(i RANGE 200)\nset(x ${x}${x})\nendforeach()",
        "include(CMakeLists.txt)",
        'string(REGEX MATCH "(a+)+b" x aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa)',
    ],
)
def test_a_script_that_never_ends_is_left(endless):
    assert names({"CMakeLists.txt": f"add_test(NAME spins COMMAND true)\n{endless}\n"}) == {"spins"}
