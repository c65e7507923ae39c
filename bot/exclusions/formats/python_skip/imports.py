"""Adds the import that a skip needs, and takes it away with its last use."""

import ast
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from bot.exclusions.discovery.python_scope import statements
from bot.exclusions.formats.python_skip.style import Style, formatted
from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.python import parse
from bot.exclusions.syntax.text import SourceText, Splice
from bot.exclusions.workspace import Workspace

_Statement = ast.Import | ast.ImportFrom
_Key = tuple[bool | str, ...]


@dataclass(frozen=True)
class Import:
    module: str  # with its leading dots; empty for `import name`
    name: str  # with any `as`
    otherwise: tuple[str, ...] = ()  # the modules that other branches of an `if` or a `try` take the name from

    @property
    def bound(self) -> str:
        return self.name.rpartition(" ")[2].partition(".")[0]

    def __str__(self) -> str:
        return f"from {self.module} import {self.name}" if self.module else f"import {self.name}"


def _imports(statement: _Statement) -> list[Import]:
    module = "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""
    return [Import(module, ast.unparse(alias)) for alias in statement.names]


def _statements(module: ast.Module) -> list[_Statement]:
    return [statement for statement in module.body if isinstance(statement, _Statement)]


def bindings(module: ast.Module, line: int) -> dict[str, Import | None]:
    """Return the names bound above this line, each with its import, or with None if the file defines it."""
    found: dict[str, Import | None] = {}
    for statement in (statement for statement in module.body if (statement.end_lineno or 0) < line):
        if isinstance(statement, _Statement):
            found |= {imported.bound: imported for imported in _imports(statement)}
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            found[statement.name] = None
        elif isinstance(statement, ast.Assign):
            found |= {target.id: None for target in statement.targets if isinstance(target, ast.Name)}
        else:
            found = {name: _in_branches(statement, name) for name in _surely_imported([statement])} | found
    return found


def _nested(body: list[ast.stmt]) -> list[_Statement]:
    """Return the imports of a scope, with those under `if` and `try`."""
    return [statement for statement in statements(body) if isinstance(statement, _Statement)]


def _in_branches(statement: ast.stmt, name: str) -> Import | None:
    first, *others = (own for each in _nested([statement]) for own in _imports(each) if own.bound == name)
    is_alike = others and all(own.module and own.name == first.name for own in (first, *others))
    return replace(first, otherwise=tuple(own.module for own in others)) if is_alike else None


def branches_for(module: ast.Module, new: Import) -> list[_Statement]:
    """Return one import from each of the name's modules, if one `if` or `try` chooses between just those."""
    for statement in module.body:
        for name in _surely_imported([statement]) if isinstance(statement, ast.If | ast.Try) else ():
            had = _in_branches(statement, name)
            if had and (had.module, had.otherwise) == (new.module, new.otherwise):
                return [own for own in _nested([statement]) if any(each.bound == name for each in _imports(own))]
    return []


def _surely_imported(body: list[ast.stmt]) -> set[str]:
    """Return the names that are imported whichever branch is taken."""
    found: set[str] = set()
    for statement in body:
        if isinstance(statement, _Statement):
            found |= {imported.bound for imported in _imports(statement)}
        elif isinstance(statement, ast.If):
            found |= _surely_imported(statement.body) & _surely_imported(statement.orelse)
        elif isinstance(statement, ast.Try):
            found |= _surely_imported(statement.body).intersection(
                *(_surely_imported(handler.body) for handler in statement.handlers)
            )
    return found


def names_in(node: ast.AST) -> Iterator[str]:
    return (child.id for child in ast.walk(node) if isinstance(child, ast.Name))


def _start(source: SourceText, node: ast.stmt | ast.alias) -> int:
    return source.at_byte(node.lineno, node.col_offset)


def _end(source: SourceText, node: ast.stmt | ast.alias) -> int:
    return source.at_byte(node.end_lineno or 1, node.end_col_offset or 0)


def _names(source: SourceText, statement: _Statement) -> Brackets | None:
    spans = tuple((_start(source, alias), _end(source, alias)) for alias in statement.names)
    continued = "\\" in source.text[_start(source, statement) : spans[-1][1]]
    return None if continued or statement.names[0].name == "*" else Brackets(source, spans[0][0], spans[-1][1], spans)


def _section(workspace: Workspace, style: Style, imported: Import) -> int:
    """The place of the import's block among isort's: future, standard, third-party, first-party, relative."""
    module = imported.module or imported.name.partition(" ")[0]
    top = module.partition(".")[0]
    if not top or top == "__future__" or top in sys.stdlib_module_names:
        return 4 if not top else int(top != "__future__")
    homes = [f"{style.root}{folder}{module.replace('.', '/')}" for folder in ("", "src/")]
    is_here = any(workspace.has(f"{home}.py") or home in workspace.learned(_folders) for home in homes)
    return 3 if top in style.first_party or (is_here and top not in style.third_party) else 2


def _folders(workspace: Workspace) -> set[str]:
    paths = workspace.select("*.py")
    return {path[: slash.start()] for path in paths for slash in re.finditer("/", path)}


def _by_module(imported: Import) -> _Key:
    return ((imported.module or imported.name).lower(),)


def _plain_imports_first(imported: Import) -> _Key:
    return bool(imported.module), *_by_module(imported)


def _by_name(imported: Import) -> _Key:
    return (imported.name.lower(),)


def _constants_and_classes_first(imported: Import) -> _Key:
    name = imported.name.partition(" ")[0]
    return not (len(name) > 1 and name.isupper()), not name[0].isupper(), name.lower()


def _habit(runs: list[list[Import]], *orders: Callable[[Import], _Key]) -> Callable[[Import], _Key]:
    """Return the sort order that the file breaks least often. The first of `orders` is isort's and ruff's default."""
    return min(orders, key=lambda key: sum(key(left) > key(right) for run in runs for left, right in pairwise(run)))


def _is_blank(source: SourceText, line: int) -> bool:
    return 0 < line < len(source.line_starts) and not source.rest_of_line(source.line_starts[line - 1]).strip()


def _with_name(
    source: SourceText, statement: _Statement, new: Import, order: Callable[[Import], _Key], style: Style
) -> str:
    index = next((at for at, imported in enumerate(_imports(statement)) if order(imported) > order(new)), None)
    names = _names(source, statement)
    return _edited(source, statement, names.add(new.name, index=index), style) if names else source.text


def added(workspace: Workspace, source: SourceText, new: Import, line: int, style: Style) -> str:
    """Return the file with the import added above this line, where an import sorter would put it."""
    module = parse(source)
    if new.otherwise:
        for at in range(len(branches_for(module, new))):
            statement = branches_for(parse(source), new)[at]
            source = SourceText(source.path, _with_name(source, statement, new, _constants_and_classes_first, style))
        return source.text
    above = [statement for statement in _statements(module) if statement.lineno < line]
    if not above:
        return _as_first(source, module, new)
    modules = [_imports(statement)[0].module for statement in above]
    is_one_a_line = style.one_import_a_line or any(left and left == right for left, right in pairwise(modules))
    by_module = [list(run) for _, run in groupby((own for each in above for own in _imports(each)), _module)]
    by_name = _habit([run for run in by_module if run[0].module], _constants_and_classes_first, _by_name)
    for statement in () if is_one_a_line or not new.module else above:
        had = _imports(statement)
        has_own_line = " " in new.name or all(" " in own.name for own in had)  # as sorters give each `as`
        if had[0].module == new.module and not has_own_line and _names(source, statement):
            return _with_name(source, statement, new, by_name, style)

    sections = {statement: _section(workspace, style, _imports(statement)[0]) for statement in above}
    section, lines = _section(workspace, style, new), formatted(str(new), "", style)
    touching = [(left, right) for left, right in pairwise(above) if (left.end_lineno or 0) + 1 == right.lineno]
    if any({sections[left], sections[right]} == {2, 3} for left, right in touching):  # the file keeps these together
        sections, section = {own: 2 if at == 3 else at for own, at in sections.items()}, 2 if section == 3 else section
    peers = [statement for statement in above if sections[statement] == section]
    runs = [[_imports(own)[0] for own in run] for _, run in groupby(above, sections.get)]
    order = _habit(runs, _plain_imports_first, _by_module)

    def key(imported: Import) -> _Key:
        return *order(imported), *(by_name(imported) if imported.module else ())

    earlier = [own for own in peers if key(_imports(own)[0]) <= key(new)]
    lower = earlier if peers else [own for own in above if sections[own] < section]
    gap = [] if peers or any(sections[left] != sections[right] for left, right in touching) else [""]
    if lower:
        return source.spliced(source.lines_after(_end(source, lower[-1]), [*gap, *lines]))
    first = next(own for own in peers or above)
    return source.spliced(source.lines_before(_start(source, first), [*lines, *gap]))


def _module(imported: Import) -> str:
    return imported.module


def _as_first(source: SourceText, module: ast.Module, new: Import) -> str:
    first = module.body[0]
    if ast.get_docstring(module) is not None:
        return source.spliced(source.lines_after(_end(source, first), ["", str(new)]))
    start = min(_start(source, node) for node in (first, *getattr(first, "decorator_list", ())))
    is_definition = isinstance(first, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    return source.spliced(source.lines_before(start, [str(new), "", *([""] if is_definition else [])]))


def _edited(source: SourceText, statement: _Statement, splices: list[Splice], style: Style) -> str:
    """Return the file with a statement's names changed. It is wrapped if it outgrows its line, and unwrapped."""
    start, end = _start(source, statement), _end(source, statement)
    text = source.spliced(*splices)
    new = text[start : end + len(text) - len(source.text)]
    indent = source.indent(start)
    width = style.width - len(indent)
    was_too_long = len(ast.unparse(statement)) > width
    wrapped = (own for own in _statements(parse(source)) if own.end_lineno != own.lineno)
    if was_too_long and any(len(ast.unparse(own)) <= style.width for own in wrapped):  # the file wraps short ones too
        return text
    if "#" in new or (len(one_line := ast.unparse(ast.parse(new))) > width) == was_too_long:
        return text
    return source.spliced((start, end, source.newline.join(formatted(one_line, indent, style)).removeprefix(indent)))


def _without_statement(source: SourceText, module: ast.Module, statement: _Statement) -> str:
    """Return the file without an import, and without the blank lines that only set it apart."""
    first, last = statement.lineno, statement.end_lineno or statement.lineno
    if statement is module.body[0]:
        while _is_blank(source, last + 1):
            last += 1
    elif _is_blank(source, first - 1) and _is_blank(source, last + 1):
        first -= 1
    return source.spliced((source.line_starts[first - 1], source.next_line(source.line_starts[last - 1]), ""))


def dropped_if_unused(source: SourceText, name: str, style: Style) -> str:
    module = parse(source)
    if name in names_in(module) or re.search(rf"""["']{name}["']""", source.text):
        return source.text
    for statement in _nested(module.body):
        bound = [imported.bound for imported in _imports(statement)]
        is_alone = (
            source.starts_line(_start(source, statement)) and not source.rest_of_line(_end(source, statement)).strip()
        )
        if name not in bound or not is_alone:
            continue
        if len(bound) == 1 and statement in module.body:
            return _without_statement(source, module, statement)
        if bound[1:] and (names := _names(source, statement)):
            text = _edited(source, statement, names.remove(bound.index(name)), style)
            return dropped_if_unused(SourceText(source.path, text), name, style)  # another branch may import it too
    return source.text
