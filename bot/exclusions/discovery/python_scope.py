"""Follows a name in a Python file to the statement that defines it, also through the repository's own imports."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from posixpath import normpath
from typing import NamedTuple

from bot.exclusions.syntax.python import parse
from bot.exclusions.syntax.text import SourceText, Unreadable
from bot.exclusions.workspace import MAX_PARSED, Workspace, folder_of

MAX_HOPS = 4  # from one module to the next


class Imported(NamedTuple):
    module: str  # with its leading dots
    name: str  # empty where the module itself is bound


class Binding(NamedTuple):
    node: ast.stmt | ast.expr  # a function, a class, or the value that a variable is given
    scope: "Scope"
    module: str = ""  # the name under which the asking file imports the binding's own module, if it does


def statements(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The statements of one scope, with those under `if`, `try` and `with`."""
    for node in body:
        yield node
        if isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            for branch in ("body", "orelse", "handlers", "finalbody"):
                yield from statements(getattr(node, branch, ()))


@dataclass(frozen=True, eq=False)
class Scope:
    """The names at the top of one module."""

    workspace: Workspace
    source: SourceText
    tree: ast.Module

    @cached_property
    def _names(self) -> dict[str, list[Imported | ast.stmt | ast.expr]]:
        found: dict[str, list[Imported | ast.stmt | ast.expr]] = {}
        for node in statements(self.tree.body):
            for name, meaning in _bound_by(node):
                found.setdefault(name, []).append(meaning)
        return found

    def imported(self) -> Iterator[tuple[str, Imported]]:
        """Each name that an import binds, with where it comes from."""
        return ((name, own) for name, all_ in self._names.items() for own in all_ if isinstance(own, Imported))

    def module(self, name: str) -> "Scope | None":
        """The repository's own module of this name, as this file would import it."""
        path = self.workspace.learned(_path_of, name, folder_of(self.source.path))
        return self.workspace.learned(_scope_at, path) if path else None

    def resolve(self, node: ast.expr, hops: int = MAX_HOPS) -> Binding | None:
        """What a name or a module's member is defined as. It is None if that is unknown, or is not one thing."""
        if isinstance(node, ast.Name):
            return self._named(node.id, hops)
        if isinstance(node, ast.Attribute) and (module := self._module_called(node.value)):
            return self._member(Imported(module, node.attr), hops)
        return None

    def _module_called(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            holder = self._module_called(node.value)
            return holder and f"{holder}.{node.attr}"
        match self._names.get(node.id) if isinstance(node, ast.Name) else None:
            case [Imported(module, name), *_]:
                return f"{module}{'.' if name and module.strip('.') else ''}{name}"
        return ""

    def _named(self, name: str, hops: int) -> Binding | None:
        match self._names.get(name):
            case None:
                stars = (star for star in self._names.get("*", ()) if isinstance(star, Imported))
                return next(filter(None, (self._member(star._replace(name=name), hops) for star in stars)), None)
            case [Imported() as imported, *_]:
                return self._member(imported, hops)
            case [ast.stmt() | ast.expr() as node]:
                return Binding(node, self)
        return None

    def _member(self, imported: Imported, hops: int) -> Binding | None:
        other = self.module(imported.module) if hops and imported.name else None
        found = other._named(imported.name, hops - 1) if other else None
        return found and found._replace(module=imported.module if found.scope is other else "")


def _bound_by(node: ast.AST) -> Iterator[tuple[str, Imported | ast.stmt | ast.expr]]:
    match node:
        case ast.Import(aliases):
            for alias in aliases:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, Imported(alias.name if alias.asname else top, "")
        case ast.ImportFrom(module, aliases, level):
            yield from ((own.asname or own.name, Imported("." * level + (module or ""), own.name)) for own in aliases)
        case ast.FunctionDef(name) | ast.ClassDef(name):
            yield name, node
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            yield name, value


def _modules(workspace: Workspace) -> dict[str, list[str]]:
    """Each Python file without its ending, or its folder for a package, by the last part of that."""
    found: dict[str, list[str]] = {}
    for path in workspace.select("*.py"):
        stem = path.removesuffix(".py").removesuffix("/__init__")
        found.setdefault(stem.rpartition("/")[2], []).append(stem)
    return found


def _path_of(workspace: Workspace, name: str, folder: str) -> str:
    tail = name.lstrip(".").replace(".", "/")
    if dots := len(name) - len(tail):
        stems = [normpath(folder + "../" * (dots - 1) + tail)]
    else:
        alike = workspace.learned(_modules).get(tail.rpartition("/")[2], [])
        roots = [stem.removesuffix(tail) for stem in alike if f"/{stem}".endswith(f"/{tail}")]
        # A folder inside a package is not on the path, unless the test runner puts the test's own folder there.
        roots = [root for root in roots if folder.startswith(root) or not workspace.has(f"{root}__init__.py")]
        stems = [root + tail for root in sorted(roots, key=lambda root: (-len(commonprefix([root, folder])), root))]  # noqa: RUF071
    return next((path for stem in stems for path in (f"{stem}.py", f"{stem}/__init__.py") if workspace.has(path)), "")


def _scope_at(workspace: Workspace, path: str) -> Scope | None:
    """A helper that does not parse only leaves its names unknown, so it is not reported as unreadable."""
    source = workspace.source(path)
    try:
        return Scope(workspace, source, parse(source)) if source and len(source.text) <= MAX_PARSED else None
    except Unreadable:
        return None
