"""One table of conditions, read through each language's own format. The languages' real tools judge the evaluator."""

import ast
import itertools
import random
import sys
from typing import NamedTuple

import pytest

from bot import platforms
from bot.exclusions import RefusalKind, list_exclusions
from bot.exclusions.conditions import python
from bot.exclusions.conditions.cmake import CMAKE
from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.preprocessor import PREPROCESSOR
from bot.exclusions.conditions.shell import SHELL
from bot.exclusions.conditions.terms import Terms
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.syntax.text import SourceText
from bot.platforms import PlatformSet
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions.plans import after, disable, listed


class Language(NamedTuple):
    path: str
    template: str
    operators: str
    atoms: dict

    def condition(self, text):
        words = dict(zip(("or", "and", "not"), self.operators.split(), strict=True)) | self.atoms
        return " ".join(words.get(word, word) for word in text.split())

    def files(self, text):
        return {"t/lit.cfg.py": "", self.path: self.template.replace("CONDITION", self.condition(text))}


def atoms(*spellings):
    return dict(zip(("windows", "rocm", "gfx942", "old_rocm", "option"), spellings, strict=True))


PYTHON_ATOMS = atoms("sys.platform == 'win32'", "use_rocm", "arch == 'gfx942'", "rocm_version < 6", "slow")
LANGUAGES = {
    "cmake": Language(
        "CMakeLists.txt",
        "if(CONDITION)\n  list(APPEND SKIP_TESTS spins)\nendif()\n",
        "OR AND NOT",
        atoms("WIN32", "USE_ROCM", 'ARCH STREQUAL "gfx942"', "ROCM_VERSION LESS 6", "SLOW"),
    ),
    "preprocessor": Language(
        "test/skips.json",
        '{"DisabledTests": [\n#if CONDITION\n"spins",\n#endif\n"the end"]}\n',
        "|| && !",
        atoms("defined(_WIN32)", "USE_ROCM", "defined gfx942", "(ROCM_VERSION < 6)", "SLOW"),
    ),
    "shell test": Language(
        "run.sh",
        'if [[ CONDITION ]]; then\n  SKIPPED_TESTS+=(A.Spins)\nfi\nt --gtest_filter=-"${SKIPPED_TESTS[*]}"\n',
        "|| && !",
        atoms("$OSTYPE == msys*", '"$USE_ROCM" == 1', '"${ARCH}" = "gfx942"', '"$ROCM_VERSION" -lt 6', "$SLOW -eq 1"),
    ),
    "shell commands": Language(
        "run.sh",
        'if CONDITION; then\n  SKIPPED_TESTS+=(A.Spins)\nfi\nt --gtest_filter=-"${SKIPPED_TESTS[*]}"\n',
        "|| && !",
        atoms(
            "[[ $OSTYPE =~ ^(msys|cygwin) ]]",
            '[ "$USE_ROCM" -ne 0 ]',
            'test "$ARCH" = gfx942',
            "(( ROCM_VERSION < 6 ))",
            '[ "$SLOW" = 1 ]',
        ),
    ),
    "python list": Language(
        "ci/run_tests.py",
        "import sys\nif CONDITION:\n    TESTS_TO_SKIP = ['spins']\nrun('-k', TESTS_TO_SKIP)\n",
        "or and not",
        PYTHON_ATOMS,
    ),
    "python decorator": Language(
        "test_a.py", "@pytest.mark.skipif(CONDITION, reason='')\ndef test_spins(): ...\n", "or and not", PYTHON_ATOMS
    ),
    "lit": Language(
        "t/spins.cpp",
        "// UNSUPPORTED: CONDITION\n// RUN: true\n",
        "|| && !",
        atoms("system-windows", "hip", "arch-amd_gpu_gfx942", "{{rocm-[45]}}", "{{slow}}"),
    ),
}

NOT_WINDOWS = "linux,macos,wsl"
# A condition, where it is certain to be true, and where else it may be.
TABLE = [
    ("windows", "windows", ""),
    ("not windows", NOT_WINDOWS, ""),
    ("not ( not windows )", "windows", ""),
    ("rocm", "rocm", ""),
    ("not rocm", "cuda,intel", ""),
    ("gfx942 or windows", "gfx942,windows", ""),
    ("rocm and windows", "rocm+windows", ""),
    ("rocm and not windows", "rocm+linux,rocm+wsl", ""),
    ("( gfx942 or windows ) and rocm", "gfx942,rocm+windows", ""),
    ("not ( windows or rocm )", "cuda+linux,cuda+wsl,intel+linux,intel+wsl", ""),
    ("old_rocm", "", "all"),
    ("not old_rocm", "", "all"),
    ("rocm and old_rocm", "", "rocm"),
    ("windows or option", "windows", "all"),
    ("not ( windows and option )", NOT_WINDOWS, "windows"),
]


def machines(text):
    return PlatformSet(platforms.parse(text) if text else ())


def same(left, right):
    return left <= right <= left


@pytest.mark.parametrize("name", LANGUAGES)
@pytest.mark.parametrize(("text", "certain", "maybe"), TABLE)
def test_a_condition_means_the_same_in_every_language(name, text, certain, maybe):
    files = LANGUAGES[name].files(text)
    truth = Truth.from_output(p for row in list_exclusions(MemoryTree(files)) for p in row.platforms)
    if name == "python decorator" and (maybe or "rocm" in text.partition("not")[2]):
        # The part that says what the test needs is not listed, but a disable knows where it applies.
        assert truth.is_certain
        assert truth.certain <= machines(certain)
        assert all(disable(files, "test_spins", str(p)).why is RefusalKind.ALREADY for p in machines(certain))
    else:
        assert same(truth.certain, machines(certain))
        assert same(truth.possible, machines(certain) | machines(maybe))


def parsed(name, text):
    if name == "python list":
        return python.parse(SourceText("", text), ast.parse(text).body[0].value)
    dialect = {"cmake": CMAKE, "preprocessor": PREPROCESSOR}.get(name, SHELL)
    return dialect.parse(f"[[ {text} ]]" if name == "shell test" else text)


def really(name, conditions, tmp_path, *, windows, gpu, version, slow):
    """Return the indices of the conditions that the language's own tool finds true."""
    values = {"USE_ROCM": int(gpu.startswith("gfx")), "ARCH": gpu, "ROCM_VERSION": version, "SLOW": slow}
    numbered = list(enumerate(conditions))
    if name == "cmake":
        script = "".join(f"if({text})\nmessage(STATUS {at})\nendif()\n" for at, text in numbered)
        (tmp_path / "a.cmake").write_text(f"cmake_policy(VERSION 3.19)\nset(WIN32 {windows})\n{script}")
        output = judges.run("cmake", *(f"-D{key}={value}" for key, value in values.items()), "-P", tmp_path / "a.cmake")
    elif name == "preprocessor":
        macros = [f"{key}={value}" for key, value in values.items()] + [gpu] + (["_WIN32"] if windows else [])
        script = "".join(f"#if {text}\n{at}\n#endif\n" for at, text in numbered)
        output = judges.run("cpp", "-P", "-undef", *(f"-D{macro}" for macro in macros), stdin=script)
    elif name == "python list":
        head = f"import sys\nsys.platform = {'win32' if windows else 'linux'!r}\narch = {gpu!r}\n"
        head += f"use_rocm, rocm_version, slow = {values['USE_ROCM']}, {version}, {slow}\n"
        output = judges.run(sys.executable, stdin=head + "".join(f"if {text}: print({at})\n" for at, text in numbered))
    else:
        form = "[[ {} ]]" if name == "shell test" else "{}"
        script = "".join(f"if {form.format(text)}; then echo {at}; fi\n" for at, text in numbered)
        values["OSTYPE"] = "msys" if windows else "linux-gnu"
        output = judges.run("bash", stdin="".join(f"{key}={value}\n" for key, value in values.items()) + script)
    return {int(word) for word in output.split() if word.isdigit()}


def random_condition(rng, depth=2):
    def operand():
        text = (
            f"( {random_condition(rng, depth - 1)} )" if depth and rng.random() < 0.3 else rng.choice([*PYTHON_ATOMS])
        )
        return f"not {text}" if rng.random() < 0.3 else text

    return operand() + "".join(f" {rng.choice(['and', 'or'])} {operand()}" for _ in range(rng.randrange(4)))


@pytest.mark.parametrize("name", ["cmake", "preprocessor", "shell test", "shell commands", "python list"])
def test_the_real_tool_agrees_with_what_is_certain_and_what_is_impossible(name, tmp_path):
    rng = random.Random(12)
    conditions = [LANGUAGES[name].condition(random_condition(rng)) for _ in range(150)]
    truths = [evaluate(parsed(name, text), Terms()) for text in conditions]
    decided = 0
    for windows, gpu, version, slow in itertools.product((0, 1), ("gfx942", "gfx1100", "sm_90"), (5, 7), (0, 1)):
        true = really(name, conditions, tmp_path, windows=windows, gpu=gpu, version=version, slow=slow)
        (machine,) = platforms.parse(f"{gpu}+{'windows' if windows else 'linux'}")
        for at, truth in enumerate(truths):
            if truth.certain.covers(machine) or not truth.possible.covers(machine):
                assert (at in true) == truth.certain.covers(machine), (conditions[at], machine)
                decided += 1
    assert decided > 24 * len(conditions) / 3


CASES = {"widget_test.cc": "TEST(A, Spins) {}\nTEST(A, Folds) {}\n", "test_a.py": "def test_folds(): ...\n"}
RUN = 't --gtest_filter=-"${SKIPPED_TESTS[*]}"\n'


@pytest.mark.parametrize(
    "guarded",
    [
        'if [[ "$USE_ROCM" == 0 ]]; then\n  BODY\nfi',
        'if [[ "$ROCM_VERSION" -lt 6 ]]; then\n  BODY\nfi',
        'if [[ -n "$ROCM_PATH" ]]; then\n  BODY\nfi',
        'if [[ -z "$USE_ROCM" ]]; then\n  BODY\nfi',
        'if [[ "$SKIP_ROCM" == 1 ]]; then\n  BODY\nfi',
        "if grep -q rocm-5 /etc/issue; then\n  BODY\nfi",
        '[[ "$USE_ROCM" == 1 ]] || BODY',
        "case $GPU in\n  gfx*) ;;\n  *)\n    BODY\n    ;;\nesac",
    ],
)
def test_a_shell_guard_that_only_mentions_rocm_is_not_true_there(guarded):
    block = guarded.replace("BODY", "SKIPPED_TESTS+=(A.Spins)")
    files = CASES | {"run.sh": f"SKIPPED_TESTS=()\n{block}\n{RUN}"}
    for test in ("A.Spins", "A.Folds"):
        turned = f'if [[ "$USE_ROCM" != 0 ]]; then\n  SKIPPED_TESTS+=(\n    "{test}"\n  )\nfi\n'
        listing, more = ("", turned) if '"$USE_ROCM" == 0 ]]; then' in block else (f'"{test}"', "")
        assert (
            after(files, disable(files, test, "rocm"))["run.sh"] == f"SKIPPED_TESTS=({listing})\n{block}\n{more}{RUN}"
        )


@pytest.mark.parametrize("guard", ["rocm_version < 6", "os.getenv('USE_ROCM') == '0'", "not use_rocm", "no_rocm"])
def test_a_python_guard_that_only_mentions_rocm_is_not_true_there(guard):
    rest = f"\nif {guard}:\n    TESTS_TO_SKIP += ['test_folds']\nrun('-k', TESTS_TO_SKIP)\n"
    files = CASES | {"ci/run_tests.py": f"import os\nTESTS_TO_SKIP = []{rest}"}
    edited = after(files, disable(files, "test_folds", "rocm"))
    assert edited["ci/run_tests.py"] == f"import os\nTESTS_TO_SKIP = ['test_folds']{rest}"


@pytest.mark.parametrize(
    ("guard", "platforms"),
    [
        ("any(name in arch for name in ['gfx942', 'gfx90a'])", {"gfx942", "gfx90a"}),
        ("all(name == arch for name in ['gfx942'])", {"gfx942"}),
    ],
)
def test_a_python_loop_over_written_out_names_is_evaluated(guard, platforms):
    files = {"ci/run_tests.py": f"import sys\nif {guard}:\n    TESTS_TO_SKIP = ['spins']\nrun('-k', TESTS_TO_SKIP)\n"}
    assert {*listed(files)[0][1].split(",")} == platforms


def test_in_pytorch_cuda_may_be_an_amd_gpu():
    files = {"test_a.py": "import torch\n@unittest.skipIf(not TEST_CUDA, 'needs a GPU')\ndef test_a(): ...\n"}
    assert listed(files) == []
    assert listed(after(files, disable(files, "test_a", "rocm"))) == [("test_a.py::test_a", "rocm")]
