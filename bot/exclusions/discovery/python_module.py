"""The tests that one Python file defines."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.exclusions.discovery.definition import Definition
from bot.exclusions.discovery.python_scope import Scope
from bot.exclusions.syntax.python import last_name, parse, span
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, TestId

Function = ast.FunctionDef | ast.AsyncFunctionDef
Holder = Function | ast.ClassDef


@dataclass(frozen=True, kw_only=True)
class PythonTest(Definition):
    """A function, a class or a whole file, and the part of it that was asked for."""

    holders: tuple[Holder, ...]  # the classes around it, outermost first, and then itself; none for a file
    generated: str = ""  # the name that a decorator or a loop gives the asked instance
    parameter: str = ""  # the id in the asked name's brackets
    heir: str = ""  # the class that it was asked for by, where that only inherits it or is made from its class
    is_attached: bool = False  # code at the top of the file passes it on, to make it a method of some class

    @property
    def function(self) -> Function | None:
        return self.holders[-1] if self.holders and not isinstance(self.holders[-1], ast.ClassDef) else None

    @property
    def classes(self) -> tuple[ast.ClassDef, ...]:
        return tuple(holder for holder in self.holders if isinstance(holder, ast.ClassDef))

    @property
    def node(self) -> str:
        return "::".join(self.id.path) or self.file

    @property
    def is_instance(self) -> bool:
        return bool(self.generated or self.parameter or self.heir)


@dataclass(frozen=True)
class Module:
    scope: Scope
    tests: list[PythonTest] = field(default_factory=list)
    classes: dict[tuple[str, ...], PythonTest] = field(default_factory=dict)

    @property
    def source(self) -> SourceText:
        return self.scope.source

    @property
    def tree(self) -> ast.Module:
        return self.scope.tree

    @property
    def whole(self) -> PythonTest:
        path = self.source.path
        return PythonTest(TestId(Framework.PYTEST, path, ()), path, path, holders=())

    @cached_property
    def calls(self) -> list[ast.Call]:
        """The calls that run when the file is imported."""
        plain = (node for node in self.tree.body if not isinstance(node, Holder))
        return [call for node in plain for call in ast.walk(node) if isinstance(call, ast.Call)]

    @cached_property
    def passed_on(self) -> set[str]:
        """The names that such calls are given, as `test_a` and `Cases` are in `attach(Cases, test_a)`."""
        given = (own for call in self.calls for own in (*call.args, *(named.value for named in call.keywords)))
        return {own.id for own in given if isinstance(own, ast.Name)}

    def top_line(self, test: PythonTest) -> int:
        """Where the module's statement that holds the test begins. For a whole file, that of its first test."""
        line, body = (test.holders or self.tests[0].holders)[0].lineno, self.tree.body
        return body[bisect_right(body, line, key=lambda node: node.lineno) - 1].lineno

    def heirs(self, test: PythonTest) -> list[str]:
        """The classes of this file that name the test's class as a base."""
        owners = {owner.name for owner in test.classes[-1:]}
        classes = (own.classes[-1] for own in self.classes.values())
        return [heir.name for heir in classes if owners.intersection(map(last_name, heir.bases))]


def _definitions(body: Sequence[ast.AST]) -> Iterator[Holder]:
    """The functions and classes of one scope, also those under `if`, `try` and `with`. A later one hides an earlier."""
    last = {node.name: node for node in body if isinstance(node, Holder)}
    for node in body:
        if isinstance(node, Holder):
            if last[node.name] is node:
                yield node
        elif isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            for branch in ("body", "orelse", "handlers", "finalbody"):
                yield from _definitions(getattr(node, branch, ()))


def _test(module: Module, holders: tuple[Holder, ...]) -> PythonTest:
    source, node = module.source, holders[-1]
    start, end = span(source, node)
    word = "class" if isinstance(node, ast.ClassDef) else "def"
    name = source.text.find(node.name, source.text.index(word, start) + len(word))
    return PythonTest(
        TestId(Framework.PYTEST, source.path, tuple(holder.name for holder in holders)),
        node.name,
        source.path,
        (name, name + len(node.name)),
        (span(source, node.body[0])[0], end),
        holders=holders,
        is_attached=word == "def" and len(holders) == 1 and node.name in module.passed_on,
    )


def _read(workspace: Workspace, source: SourceText) -> Module:
    module = Module(Scope(workspace, source, parse(source)))

    def collect(body: Sequence[ast.stmt], classes: tuple[Holder, ...]) -> None:
        for node in _definitions(body):
            if isinstance(node, ast.ClassDef):
                found = _test(module, (*classes, node))
                module.classes[found.id.path] = found
                collect(node.body, found.holders)
            elif node.name.startswith("test"):
                module.tests.append(_test(module, (*classes, node)))

    collect(module.tree.body, ())
    return module


def module_at(workspace: Workspace, path: str) -> Module | None:
    return workspace.interpreted(_read, path) if path.endswith(".py") else None
