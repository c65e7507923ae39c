"""Finds the tests of pytest, unittest and absltest by the names that these print."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot import testnames
from bot.exclusions.discovery.definition import Finder
from bot.exclusions.discovery.python_module import Module, PythonTest, module_at
from bot.exclusions.syntax.python import last_name, string
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, TestId, glob_matches

TEST_FILES = ("test*.py", "*_test.py", "*_tests.py")
MAX_ANCESTORS = 20

# Decorators that leave a test one test, with its own name.
_PLAIN = re.compile(r"(?i)(.*\.)?mark\..*|.*(skip|xfail|expectedFail|requir|patch|no_grad|inference_mode)[\w.]*")


def named(workspace: Workspace, module: Module, test: TestId) -> list[PythonTest]:
    """What a runner's name for a test comes from. A function has several definitions under `if` and `else`."""
    if not test.path:
        return [module.whole] if module.tests or module.classes else []
    *owner, last = test.path
    if not owner and not test.file and last.startswith("test"):  # a bare function name may be a method of any class
        found = _exact(module.tests, last) or _templates(module, module.tests, last)
    elif whole := _class(module, test.path, may_be_nested=not test.file):
        found = [whole]
    elif owner:
        found = _methods(workspace, module, tuple(owner), last, may_be_nested=not test.file)
    else:
        functions = [own for own in module.tests if not own.classes]
        found = _exact(functions, last) or _templates(module, functions, last)
    return [replace(own, parameter=test.parameter) for own in found]


def _class(module: Module, path: tuple[str, ...], *, may_be_nested: bool) -> PythonTest | None:
    """Without a file, `Inner.test_a` may leave out the classes around `Inner`."""
    nested = (own for whole, own in module.classes.items() if may_be_nested and whole[-len(path) :] == path)
    return module.classes.get(path) or next(nested, None)


def _methods(
    workspace: Workspace, module: Module, owner: tuple[str, ...], name: str, *, may_be_nested: bool
) -> list[PythonTest]:
    written = _class(module, owner, may_be_nested=may_be_nested)
    if not (start := written or _template_class(module, owner)):
        return []
    lineage = list(_lineage(workspace, module, start))
    for is_exact in (True, False):
        for home, ancestor in lineage:
            methods = [test for test in home.tests if test.id.path[:-1] == ancestor.id.path]
            expands = _is_expanded(home, ancestor) or _is_expanded(module, start)
            if found := _exact(methods, name) if is_exact else _templates(home, methods, name, any_method=expands):
                # A generated method's name tells it from its siblings in the other classes that were made with it.
                is_own = ancestor is start and (written or not is_exact)
                return [replace(test, heir="" if is_own else owner[-1]) for test in found]
    return _attached(module, start, name)


def _is_expanded(module: Module, owner: PythonTest) -> bool:
    """True if a decorator or a later call may make other classes and methods from this class."""
    return owner.name in module.passed_on or _has_generator(owner)


def _has_generator(test: PythonTest) -> bool:
    heads = (node.func if isinstance(node, ast.Call) else node for node in test.holders[-1].decorator_list)
    return not all(_PLAIN.fullmatch(ast.unparse(head)) for head in heads)


def _template_class(module: Module, owner: tuple[str, ...]) -> PythonTest | None:
    """PyTorch makes `TestRnnCUDA` from `TestRnn`, and `parameterized_class` makes `TestRnn_0_fp16`."""
    alike = (own for path, own in module.classes.items() if len(path) == len(owner) and owner[-1].startswith(path[-1]))
    return max((own for own in alike if _is_expanded(module, own)), key=lambda own: len(own.name), default=None)


def _lineage(workspace: Workspace, module: Module, start: PythonTest) -> Iterator[tuple[Module, PythonTest]]:
    """The class, and then those of its ancestors that the repository defines."""
    lineage = [(module, start)]
    for home, owner in lineage:
        yield home, owner
        for base in owner.classes[-1].bases if len(lineage) < MAX_ANCESTORS else ():
            binding = home.scope.resolve(base)
            other = module_at(workspace, binding.scope.source.path) if binding else home
            name = getattr(binding.node, "name", "") if binding else last_name(base)
            found = _class(other, (name,), may_be_nested=True) if other else None
            if other and found and all(found is not seen for _, seen in lineage):
                lineage.append((other, found))


def _exact(tests: Sequence[PythonTest], name: str) -> list[PythonTest]:
    return [test for test in tests if test.name == name]


def _extends(name: str, stem: str) -> bool:
    """True for a name that was made from the stem, as `test_sum_fp16` or absltest's `test_sum0` is."""
    return name.startswith(stem) and bool(re.match(r"[\W_\d]", name[len(stem) :]))


def _templates(module: Module, tests: Sequence[PythonTest], name: str, *, any_method: bool = False) -> list[PythonTest]:
    """The function with the longest name from which a decorator or a loop can have made this one."""
    stems = [test for test in tests if _extends(name, test.name)]
    longest = max((len(test.name) for test in stems), default=0)
    return [
        replace(test, generated=name)
        for test in stems
        if len(test.name) == longest
        and (any_method or test.is_attached or _has_generator(test) or {*test.id.path[:-1]} & module.passed_on)
    ]


def _attached(module: Module, owner: PythonTest, name: str) -> list[PythonTest]:
    """The function that a call such as `attach(Cases, "test_a", check)` makes a method of the class."""
    functions = {test.name: test for test in module.tests if test.is_attached}
    found: dict[str, PythonTest] = {}
    for call in module.calls:
        given = [*call.args, *(named.value for named in call.keywords)]
        names = [own.id for own in given if isinstance(own, ast.Name)]
        titles = [title for title in map(string, given) if title and title.startswith("test")]
        for function in (functions[own] for own in names if own in functions and owner.name in names):
            found |= dict.fromkeys(titles or [function.name], function)
    title = max((title for title in found if title == name or _extends(name, title)), key=len, default="")
    return [replace(found[title], generated="" if name == found[title].name else name)] if title else []


def _files(workspace: Workspace, test: TestId) -> Iterator[list[str]]:
    """The files that may define the test, in groups from the likeliest to the least likely."""
    if test.file:
        ends = [path for path in workspace.select("*.py") if f"/{path}".endswith(f"/{test.file}")]
        yield [test.file] if test.file in ends else ends
        if not ends:  # pytest may have been given an installed copy, or run from a folder above the checkout
            alike = workspace.select(test.file.rpartition("/")[2])
            yield [path for path in alike if "/" in path and test.file.endswith(f"/{path}")]
        return
    among, (*owner, last) = workspace.select(*TEST_FILES), test.path
    if not last.startswith("test"):
        yield workspace.search([f"class {last}(", f"class {last}:"], among)
        return
    if owner:
        yield workspace.search([f"class {owner[-1]}(", f"class {owner[-1]}:"], among)
    yield workspace.search([f"def {last}("], among)
    cuts = [found.start() for found in re.finditer(r"[\W_]|(?<!\d)\d", last)][1:]
    yield workspace.search([f"def {last[:cut]}(" for cut in cuts], among) if cuts else []


class PytestFinder(Finder):
    framework = Framework.PYTEST

    def defined_in(self, workspace: Workspace, path: str) -> list[PythonTest]:
        return module.tests if (module := module_at(workspace, path)) else []

    def find(self, workspace: Workspace, name: str) -> list[PythonTest]:
        if not (test := testnames.parse(name, self.framework)):
            return []
        for paths in _files(workspace, test):
            modules = filter(None, (module_at(workspace, source.path) for source in workspace.sources(paths)))
            if found := [own for module in modules for own in named(workspace, module, test)]:
                return [replace(own, name=name if own.holders else own.file) for own in found]
        return []

    def matching(self, workspace: Workspace, pattern: str) -> list[PythonTest]:
        paths = workspace.search(testnames.words_of_glob(pattern)[:1], workspace.select(*TEST_FILES))
        tests = (test for source in workspace.sources(paths) for test in self.defined_in(workspace, source.path))
        return [test for test in tests if glob_matches(pattern, test.name)]


FINDER = PytestFinder()
