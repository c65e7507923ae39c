"""What is known about the test that gets a skip: which runner obeys what, and which names can be used there."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property

from bot.exclusions.discovery import pytest_ids
from bot.exclusions.discovery.pytest_ids import Axis, Choice
from bot.exclusions.discovery.python_module import Module, PythonTest
from bot.exclusions.discovery.python_scope import Scope
from bot.exclusions.formats.python_skip import imports, instances, marks
from bot.exclusions.formats.python_skip.guards import Context
from bot.exclusions.formats.python_skip.imports import Import
from bot.exclusions.formats.python_skip.queries import STACKS
from bot.exclusions.formats.python_skip.sites import arguments_of, local_names
from bot.exclusions.model import Effect
from bot.exclusions.syntax.python import last_name, span

MAX_ANCESTORS = 5

_RUNS_UNITTEST = re.compile(r"\b(unittest|absltest|googletest|test)\.main\(|\brun_tests\(")
_USES_A_CASE = r"\b{}\.(assert[A-Z]\w+|skipTest|subTest)\("
# Decorators of well-known libraries, which hand a pytest mark on.
_KEEPS_MARKS = re.compile(
    r"(.*\.)?mark\.\w+|(unittest|mock|torch|hypothesis|parameterized|jax)\..*|patch(\.\w+)?|given|settings|example"
)
_IS_COMPILED = re.compile(r"(?i)kernel|jit|script|func$|vectorize")


def _derives_from_case(scope: Scope, owner: ast.ClassDef, depth: int) -> bool | None:
    def of_base(base: ast.expr) -> bool | None:
        binding = scope.resolve(base) if depth else None
        if binding and isinstance(binding.node, ast.ClassDef) and binding.node is not owner:
            return _derives_from_case(binding.scope, binding.node, depth - 1)
        return True if last_name(base).endswith("Case") else False if last_name(base) in ("object", "ABC") else None

    found = [of_base(base) for base in owner.bases]
    return True if True in found else None if None in found else False


@dataclass(frozen=True)
class Target:
    module: Module
    test: PythonTest
    effect: Effect = Effect.SKIP  # of what is to be written
    is_run_by_pytest: bool | None = None  # as the failing job shows; only an expected failure depends on it

    @property
    def expects_failure(self) -> bool:
        return self.effect is Effect.EXPECT_FAILURE

    @cached_property
    def _text(self) -> str:
        source, classes = self.module.source, self.test.classes
        return source.text[slice(*span(source, classes[-1]))] if classes else source.text

    @cached_property
    def arguments(self) -> list[str]:
        return arguments_of(self.test.function) if self.test.function else []

    @cached_property
    def bound(self) -> dict[str, Import | None]:
        return imports.bindings(self.module.tree, self.module.top_line(self.test))

    @cached_property
    def is_case(self) -> bool | None:
        """Whether the test's class is a `unittest.TestCase`. None if nothing shows that."""
        if re.search(_USES_A_CASE.format("self"), self._text):
            return True
        owner = self.test.classes[-1]
        # A class that pytest does not collect by its name is a `TestCase`, or is mixed into one.
        is_mixin = self.module.heirs(self.test) or not owner.name.startswith("Test")
        found = _derives_from_case(self.module.scope, owner, MAX_ANCESTORS)
        return None if is_mixin and not found else found

    @cached_property
    def case(self) -> str:
        """The argument that is a `unittest.TestCase`, if there is one."""
        first = "".join(self.arguments[:1])
        if self.test.classes:
            return first if first == "self" and self.is_case else ""
        return first if self.test.is_attached and first and re.search(_USES_A_CASE.format(first), self._text) else ""

    @cached_property
    def heeds_marks(self) -> bool:
        """False if unittest may run the test, because unittest ignores pytest's marks."""
        test, text = self.test, self.module.source.text
        if not test.holders:
            classes = (Target(self.module, own) for own in self.module.classes.values())
            return not _RUNS_UNITTEST.search(text) and not any(own.is_case for own in classes)
        if not test.classes:
            return not test.is_attached or ("pytest" in self.bound and not self.case)
        if self.is_case is None:
            return "pytest" in self.bound and not _RUNS_UNITTEST.search(text)
        return not self.is_case

    @cached_property
    def heeds_xfail(self) -> bool:
        """True if pytest runs the test. A `TestCase` is known for that by its job, or by the marks in its file."""
        if self.is_run_by_pytest is not None:
            return self.is_run_by_pytest
        text = self.module.source.text
        return self.heeds_marks or ("@pytest.mark." in text and not _RUNS_UNITTEST.search(text))

    @cached_property
    def fails_if(self) -> str:
        """A decorator such as `xfailIf`, if the file uses one with nothing but a condition."""
        used = re.findall(r"(?m)^[ \t]*@([\w.]+)\([^,\n]+\)[ \t]*(?:#|\r?$)", self.module.source.text)
        own = (name for name in used if marks.FAILS_IF.fullmatch(name.rpartition(".")[2]))
        return next((name for name in own if name.partition(".")[0] in self.bound), "")

    @cached_property
    def can_mark_itself(self) -> bool:
        """True if the body has pytest's `request` fixture, or if that can be added to the arguments."""
        function = self.test.function
        if not function or not self.has_body or not (self.heeds_marks and self.heeds_xfail):
            return False
        if "request" in self.arguments:
            return all("request" not in axis.names for axis in self.axes)
        given = function.args
        is_plain = not (given.defaults or given.vararg or given.kwarg or given.kwonlyargs or given.posonlyargs)
        # Any other decorator may pass arguments by position, and so may a caller.
        only_marks = all("mark." in ast.unparse(node).partition("(")[0] for node in function.decorator_list)
        is_taken = re.search(r"\brequest\b", ast.unparse(function)) or self.test.is_attached or self.test.generated
        is_called = len(re.findall(rf"\b{function.name}\(", self.module.source.text)) > self.module.source.text.count(
            f"def {function.name}("
        )
        return is_plain and only_marks and not is_taken and not is_called

    @cached_property
    def keeps_marks(self) -> bool:
        """False if a decorator or a loop may put another function in the test's place, without its marks."""
        test = self.test
        if test.is_attached or test.generated:
            return False
        return not test.function or all(map(self._keeps_marks, test.function.decorator_list))

    def _keeps_marks(self, node: ast.expr) -> bool:
        head, context = node.func if isinstance(node, ast.Call) else node, Context(self.module.scope)
        if _KEEPS_MARKS.fullmatch(ast.unparse(head)) or marks.definition(node, context):
            return True
        binding = self.module.scope.resolve(head)
        code = ast.unparse(binding.node) if binding else ""
        makes_tests = re.search(r"globals|f_locals|setattr", code)
        return not makes_tests and ("wraps(" in code or ("mark." in code and code.count("def ") <= 1))

    @property
    def has_body(self) -> bool:
        """True if a statement can be put at the start of the function, and runs there as Python."""
        function = self.test.function
        if not function or not self.module.source.starts_line(span(self.module.source, function.body[0])[0]):
            return False
        return not self.is_compiled

    @property
    def is_compiled(self) -> bool:
        """True for a function that is itself a GPU kernel."""
        decorators = self.test.function.decorator_list if self.test.function else []
        own = (node for node in decorators if not re.search(r"(?i)mark\.|skip|requir|patch", ast.unparse(node)))
        return any(_IS_COMPILED.search(last_name(node)) for node in own)

    @property
    def is_run_by_its_script(self) -> bool:
        """True if a file that knows nothing of any runner calls the test itself, so that no skip is obeyed."""
        test, text = self.test, self.module.source.text
        names = {own.name for own in ([test] if test.holders else self.module.tests) if not own.classes}
        others = (node for node in self.module.tree.body if not getattr(node, "name", "").startswith("test"))
        is_used = any(names.intersection(imports.names_in(node)) for node in others)
        return is_used and not re.search("pytest|unittest", text)

    def can_use(self, needed: Import, *, in_body: bool) -> bool:
        """False if the name that the import binds means something else where the skip would stand."""
        name, function = needed.bound, self.test.function
        if in_body and function and name in local_names(function):
            return False
        everywhere = imports.bindings(self.module.tree, len(self.module.source.line_starts) + 1)
        if needed.otherwise and name not in everywhere:
            return bool(imports.branches_for(self.module.tree, needed))
        had = everywhere.get(name, needed)
        is_same_module = not needed.module and had and not had.module and " " not in had.name + needed.name
        return had == needed or bool(is_same_module) or (name in ("pytest", "unittest", *STACKS) and name in self.bound)

    @cached_property
    def axes(self) -> list[Axis]:
        return pytest_ids.axes(self.module.scope, self.test.holders)

    @cached_property
    def choice(self) -> Choice:
        return instances.choice_of(self.test, self.axes)

    @cached_property
    def picker(self) -> tuple[list[str], tuple[Import, ...]]:
        """The conditions that hold for the asked instance alone, with their imports. A whole test has none."""
        test, name = self.test, instances.full_name(self.test)
        found = [f"type(self).__name__ == {test.heir!r}"] if test.heir and self.arguments[:1] == ["self"] else []
        if not test.generated and not test.parameter:
            return found, ()
        if by_arguments := instances.by_arguments(self.choice, self.arguments):
            return [*found, *by_arguments], ()
        if not test.parameter and not self.heeds_marks:
            return ([*found, f"{self.case}._testMethodName == {name!r}"] if self.case else []), ()
        if "request" in self.arguments or self.expects_failure:
            return [*found, f"request.node.name == {name!r}"], ()
        needle = f"::{name} ("
        return [*found, f"{needle!r} in os.getenv({instances.CURRENT_TEST!r}, '')"], (Import("", "os"),)
