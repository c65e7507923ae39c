"""One Python variable that holds names, flat or in dicts whose keys name platforms, and edits to it."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from posixpath import normpath

from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.formats.python_list.scripts import family_names
from bot.exclusions.lists.model import (
    Item,
    Slot,
)
from bot.exclusions.lists.relevance import shared_prefix
from bot.exclusions.syntax import row_edits
from bot.exclusions.syntax.listing import Listing
from bot.exclusions.syntax.python import brackets, span, string
from bot.exclusions.syntax.rows import Row, Rows
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace, folder_of
from bot.platforms import EVERYWHERE, Platform, PlatformSet, exact

_Sequence = ast.List | ast.Set | ast.Tuple
_REMARK = re.compile(r"(?i)reason|why|comment|note|issue|ticket|bug|url")


def _name_in(node: ast.expr) -> str | None:
    """Return a string item, or the first field of a record such as `{"deny": "test_conv"}`."""
    is_record = isinstance(node, ast.Dict) and node.keys and string(node.keys[0])
    return string(node.values[0]) if isinstance(node, ast.Dict) and is_record else string(node)


@dataclass(frozen=True)
class _Leaf:
    node: _Sequence
    where: Truth
    path: tuple[tuple[ast.Dict, int], ...]  # the dicts around it, outermost first

    @property
    def keys(self) -> list[str]:
        return [string(holder.keys[index]) or "" for holder, index in self.path]

    @property
    def file(self) -> str:
        """Return the test file that one of the enclosing keys names, or an empty string."""
        return next((key for key in self.keys if ".py" in key), "")


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    where: Truth
    extent: ast.stmt | None  # the statement to delete in order to remove this one; None when `pass` must take its place


def leaves_of(node: ast.expr, where: Truth, path: tuple[tuple[ast.Dict, int], ...] = ()) -> Iterator[_Leaf]:
    if isinstance(node, _Sequence):
        yield _Leaf(node, where, path)
    elif isinstance(node, ast.Dict):
        names = [string(key) for key in node.keys]
        tells = any(exact(name) for name in names if name)
        for index, name in enumerate(names):
            if name and name not in names[index + 1 :]:  # a repeated key overrides the earlier one
                # Below the top, a key such as "cuda" is a module's name.
                own = Truth.on(
                    platform for platform in exact(name) if not path or platform.os or platform.gpu != platform.vendor
                )
                unknown = tells and not path and name not in ("common", "default", "generic", "*")
                own = own or (Truth.unknown(name) if unknown else ALWAYS)
                yield from leaves_of(node.values[index], where & own, (*path, (node, index)))


@dataclass
class Variable:
    workspace: Workspace
    source: SourceText
    name: str
    leaves: list[_Leaf]
    appended: list[tuple[str, Statement]]
    root: ast.Dict | None = None  # the outermost dict, which may be empty
    models: list[_Leaf] = field(default_factory=list)  # the same variable's leaves in the files beside an empty one

    @property
    def holds_names(self) -> bool:
        """True if the variable holds strings or is empty. A name does not belong among objects, such as paths."""
        nodes = [node for leaf in self.leaves for node in leaf.node.elts]
        texts = (isinstance(node, ast.JoinedStr) or _name_in(node) for node in nodes)
        return bool(self.appended or any(texts) or ((self.leaves or self.models) and not nodes))

    def _within(self, leaf: _Leaf) -> str:
        beside = normpath(folder_of(self.source.path) + leaf.file)
        return beside if leaf.file and self.workspace.has(beside) else leaf.file.lstrip("./")

    def items(self) -> Iterator[Item]:
        for leaf in self.leaves:
            items = self._listing(leaf)
            for index, node in enumerate(leaf.node.elts):
                if text := _name_in(node):
                    # A record's further fields, as in `{"deny": "conv", "unless": [...]}`, may narrow it.
                    fields = [string(key) or "" for key in node.keys[1:]] if isinstance(node, ast.Dict) else []
                    narrowing = [name for name in fields if not _REMARK.search(name)]
                    where = leaf.where & Truth.unknown(f"not under its {narrowing[0]}") if narrowing else leaf.where
                    remove = partial(self._without, leaf, index, text)
                    start, note = items.brackets.spans[index][0], items.note(index, text)
                    yield Item(text, where, start, note, remove, self._within(leaf))
        for text, statement in self.appended:
            start = span(self.source, statement.node)[0]
            rows, at = self._calls(statement)
            yield Item(text, statement.where, start, rows.note(at), partial(_without_statement, statement, rows, at))

    def _listing(self, leaf: _Leaf) -> Listing:
        return Listing(brackets(self.source, leaf.node), may_be_blank=False)  # black and ruff remove blank lines there

    def _calls(self, statement: Statement) -> tuple[Rows, int]:
        """Return the `append` calls that follow each other around this one, and its index among them."""
        return self._runs_of_calls[statement.node]

    @cached_property
    def _runs_of_calls(self) -> dict[ast.stmt, tuple[Rows, int]]:
        source, runs = self.source, list[dict[ast.stmt, Row]]()
        for text, statement in self.appended:
            row, last = Row(text, *span(source, statement.node)), next(reversed(runs[-1].values())) if runs else None
            is_next = last and not re.sub(r"#.*|\s", "", source.text[last.end : row.start])
            if not (
                last
                and is_next
                and source.starts_line(last.start)
                and source.indent(last.start) == source.indent(row.start)
            ):
                runs.append({})
            runs[-1][statement.node] = row
        every = ((run, Rows(source, [*run.values()])) for run in runs)
        return {node: (rows, at) for run, rows in every for at, node in enumerate(run)}

    def _append_below(self, statement: Statement, entry: str, note: str) -> str:
        rows, at = self._calls(statement)
        line = f"{self.source.indent(rows.rows[at].start)}{self.name}.append({self._quoted(entry)})"
        return self.source.spliced(*row_edits.inserted(rows, entry, line, note))

    def _without(self, leaf: _Leaf, index: int, name: str) -> str:
        source = self.source
        if len(leaf.node.elts) == 1 and leaf.path and not leaf.file:  # A file's key stays: it may make the file run.
            holder, at = next((step for step in reversed(leaf.path) if len(step[0].keys) > 1), leaf.path[0])
            if len(holder.keys) == 1 and "#" not in source.text[span(source, holder)[0] : span(source, leaf.node)[0]]:
                return source.spliced((*span(source, holder), "{}"))
            return source.spliced(*brackets(source, holder).remove(at))
        if len(leaf.node.elts) == 1 and isinstance(leaf.node, ast.Set):
            return source.spliced((*span(source, leaf.node), "set()"))
        items = brackets(source, leaf.node)
        splices = self._listing(leaf).remove(index, name)
        if isinstance(leaf.node, ast.Tuple) and len(items.spans) == 2:
            # Without a comma, what is left would be a string, and each of its letters an entry.
            end, last = items.spans[1 - index][1], items.spans[1][1]
            if not source.text[last : items.close + 1].lstrip().startswith(","):
                splices.append((end, end, ","))
        return source.spliced(*sorted(splices))

    def _quoted(self, entry: str) -> str:
        first = next(
            (self.source.text[span(self.source, node)[0]] for leaf in self.leaves for node in leaf.node.elts), '"'
        )
        return repr(entry) if first == "'" else json.dumps(entry, ensure_ascii=False)

    def _item(self, entry: str) -> str:
        """Return the entry as an item: a record like the other items if they are records, and else a string."""
        nodes = [node for leaf in self.leaves or self.models for node in leaf.node.elts]
        keys = {string(node.keys[0]) if isinstance(node, ast.Dict) and node.keys else None for node in nodes}
        key = keys.pop() if len(keys) == 1 else None
        return f"{{{self._quoted(key)}: {self._quoted(entry)}}}" if key else self._quoted(entry)

    def _append(self, leaf: _Leaf, entry: str, note: str) -> str:
        items = brackets(self.source, leaf.node)
        inline = self.source.line(items.open) == self.source.line(items.close)
        comma = "," if isinstance(leaf.node, ast.Tuple) and inline and not items.spans else ""
        return self.source.spliced(*self._listing(leaf).add(self._item(entry) + comma, note, entry))

    def _branch(self, holder: ast.Dict, keys: list[str], entry: str, note: str) -> str:
        source, pairs = self.source, brackets(self.source, holder)
        is_empty_root = holder is self.root and not pairs.spans and source.line(pairs.open) == source.line(pairs.close)
        if not is_empty_root and (not pairs.spans or not source.starts_line(pairs.spans[-1][0])):
            nested = ": {".join(map(self._quoted, keys)) + f": [{self._item(entry)}]" + "}" * (len(keys) - 1)
            return source.spliced(*pairs.add(nested))
        indent = source.indent(pairs.close) + "    " if is_empty_root else source.indent(pairs.spans[-1][0])
        step = indent.removeprefix(source.indent(pairs.close)) or "    "
        item = self._item(entry) + ","
        lines = [f"# {note}", item] if note else [item]
        for depth, key in enumerate(reversed(keys)):
            opener, closer = "{}" if depth else "[]"
            lines = [f"{self._quoted(key)}: {opener}", *(step + line for line in lines), closer + ","]
        if is_empty_root:
            body = (
                "".join(source.newline + indent + line for line in lines) + source.newline + source.indent(pairs.close)
            )
            return source.spliced((pairs.open, pairs.close, body))
        return source.spliced(*pairs.add((source.newline + indent).join(lines).removesuffix(",")))

    def slots(self, asked: PlatformSet, name: str) -> Iterator[Slot]:
        module = re.sub(r"^test_|_test$", "", name.partition(".py::")[0].rpartition("/")[2])

        def kin(leaf: _Leaf) -> tuple[bool, int, int]:
            names = filter(None, map(_name_in, leaf.node.elts))
            return module in leaf.keys, shared_prefix(name.rpartition("::")[2], names), len(leaf.node.elts)

        for _, statement in reversed(self.appended):
            yield Slot(statement.where, partial(self._append_below, statement))
        leaves = sorted(self.leaves, key=kin, reverse=True)
        for leaf in leaves:
            if self.source.text[span(self.source, leaf.node)[0]] in "[{(":
                yield Slot(leaf.where, partial(self._append, leaf), " / ".join(leaf.keys), self._within(leaf))
        if model := next((leaf for leaf in (*leaves, *self.models) if leaf.path and not leaf.file), None):
            yield from self._new_keys(model.path[0][0] if leaves or not self.root else self.root, model, asked)

    def _new_keys(self, root: ast.Dict, model: _Leaf, asked: PlatformSet) -> Iterator[Slot]:
        """Yield slots that add a key for each asked platform, nested in the same way as `model`."""
        tops = [string(key) or "" for key in root.keys]
        by_system = any(platform.os for key in model.keys[1:] for platform in exact(key))
        spellings = [*tops, *(leaf.keys[0] for leaf in self.models if leaf.path)]
        if not any(map(exact, spellings)) and "common" not in spellings:
            return
        for platform in asked:
            if platform.gpu != platform.vendor:
                # A key that CI never passes would have no effect, so use the spelling of the CI scripts.
                # A section applies if its key is part of the family's name: gfx94 matches gfx94X-dcgpu and gfx942.
                families = self.workspace.learned(family_names)
                known = [*spellings, *(key if by_system else key.partition("-")[0].rstrip("X") for key in families)]
                fitting = [key for key in known if exact(key).covers(Platform(platform.gpu))]
                keys = fitting[:1] or ([] if by_system else [platform.gpu])
            else:
                keys = [platform.os] if platform.os and not by_system else []
            for key in keys:
                rest = [platform.os or "linux"] if by_system else model.keys[1:]
                where = Truth.on(exact(key) & (exact(rest[0]) if by_system else EVERYWHERE))
                holder = root.values[len(tops) - 1 - tops[::-1].index(key)] if key in tops else root
                if isinstance(holder, ast.Dict) and (
                    holder is root or (rest[:1] and rest[0] not in map(string, holder.keys))
                ):
                    add = partial(self._branch, holder, [key, *rest] if holder is root else rest)
                    yield Slot(where, add, " / ".join([key, *rest]))


def _without_statement(statement: Statement, rows: Rows, at: int) -> str:
    source = rows.source
    start, end = span(source, statement.extent or statement.node)
    if not statement.extent or not source.starts_line(start) or ";" in source.rest_of_line(end).partition("#")[0]:
        return source.spliced((*span(source, statement.node), "pass"))
    if statement.extent is statement.node:
        return source.spliced(*row_edits.removed(rows, at))
    comments = source.comments_above(start)
    return source.spliced(source.without_lines(comments[0][0] if comments else start, end))
