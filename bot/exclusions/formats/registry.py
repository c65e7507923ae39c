"""Every mechanism. A module is imported only for a tree that has its kind of file, so that commands start fast."""

from importlib import import_module
from typing import Any, NamedTuple

from bot.exclusions.mechanism import Mechanism
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, Shape, parse, shape
from bot.tree import Tree

MAX_USUAL_FILES = 5000


class Row(NamedTuple):
    module: str  # below bot.exclusions.formats; it has a `MECHANISM`
    files: tuple[str, ...]  # globs, one of which the tree must match; empty for a format that any tree may have
    labels: bool = False  # whether it can hold Bazel labels
    framework: Framework = Framework.UNKNOWN  # the only one whose tests it can hold

    def may_hold(self, name: str) -> bool:
        if shape(name) is Shape.LABEL:
            return self.labels
        return not name or "*" in name or parse(name, self.framework) is not None

    @property
    def mechanism(self) -> Mechanism[Any]:
        mechanism: Mechanism[Any] = import_module(f"bot.exclusions.formats.{self.module}").MECHANISM
        return mechanism


_BAZEL = ("BUILD", "BUILD.bazel")
_CMAKE = ("CMakeLists.txt", "*.cmake")
_CPP = ("*.cc", "*.cpp", "*.cxx", "*.cu", "*.hip")
_YAML = ("*.yaml", "*.yml")

TABLE: tuple[Row, ...] = (
    Row("cmake.lists", _CMAKE),
    Row("cmake.keywords", _CMAKE),
    Row("cmake.disabled_property", _CMAKE),
    Row("cmake.labels", _CMAKE),
    Row("cmake.selected_labels", _CMAKE),
    Row("makefile.variables", ("Makefile",)),
    Row("shell.arguments", ("*.sh", "*bazelrc"), labels=True),
    Row("text_list.lines", (), labels=True),
    Row("expectations.files", ()),
    Row("shell.arrays", ("*.sh", "*.bash"), labels=True),
    Row("shell.filter_strings", ("*.sh", "*.exclude")),
    Row("shell.name_strings", ("*.sh", "*.bash")),
    Row("shell.test_files", ("*.sh", "*.bash")),
    Row("runner_options.lists", ("*.sh", "*.bash", *_YAML)),
    Row("json_list.arrays", ("*.json", "config_*")),
    Row("python_list.lists", ("*.py",)),
    Row("bazel.marks", _BAZEL, labels=True),
    Row("lit.directives", ("lit.cfg*", "lit.site.cfg*")),
    Row("lit.local_config", ("lit.local.cfg*", "lit.cfg*")),
    Row("tensile.marks", _YAML),
    Row("hip_tests.cases", ("definitions.yaml",)),
    Row("test_categories.categories", ("test_categories*",)),
    Row("yaml_list.lists", _YAML),
    Row("yaml_list.groups", _YAML),
    Row("test_table.fields", ("*.py", *_YAML)),
    Row("gtest_skip.prefix", _CPP),
    Row("cpp_skip.skips", _CPP),
    Row("python_skip.skips", ("*.py",), framework=Framework.PYTEST),
    Row("commented_out.tests", (*_CPP, "*.py")),
)

# Nearly every plan reads some of these, one kind after the other. Downloading them all at once is quicker.
_USUAL_FILES = (*_BAZEL, *_CMAKE, "*.bzl", "*bazelrc", "*.sh", "lit.*cfg*", ".github/*")


def usual_files(tree: Tree) -> list[str]:
    """The files that are worth downloading before a plan asks for them."""
    found = tree.paths().select(*_USUAL_FILES)
    return sorted(found, key=lambda path: path.count("/"))[:MAX_USUAL_FILES]


def mechanisms(workspace: Workspace, name: str = "") -> list[Mechanism[Any]]:
    """The mechanisms that may matter in this tree, for a test of this name or for any test."""
    rows = (row for row in TABLE if row.may_hold(name))
    is_told = bool(workspace.rules or workspace.named_files)  # a rule can give any file any syntax
    return [row.mechanism for row in rows if is_told or not row.files or workspace.select(*row.files)]


def mechanism_ids() -> list[str]:
    return sorted({name for row in TABLE for name in row.mechanism.ids})
