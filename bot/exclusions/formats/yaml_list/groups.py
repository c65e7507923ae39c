"""YAML lists of records, each with one or several tests, a reason, and perhaps the platforms that it is for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import and_

from bot.exclusions import rule_matching
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.formats.yaml_list.lists import is_skip_file
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import Item, NameList, Slot, key_truth, matching_of, reach_of, says_failure
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference
from bot.exclusions.model import Effect
from bot.exclusions.syntax import row_edits
from bot.exclusions.syntax.text import Note, SourceText
from bot.exclusions.syntax.yaml import Document, Node, read
from bot.exclusions.workspace import Workspace
from bot.platforms import PlatformSet, exact

_FILES = ("*.yaml", "*.yml")
_TESTS = re.compile(r"tests?|test_?(names?|ids?|cases?)|names?|ids?|node_?ids?")
_REASON = re.compile(r"reason|why|comment|description|note")
_TRACKER = re.compile(r"issue|ticket|bug|url|link|tracker")
_PLATFORMS = re.compile(r"(platform|device|arch|gpu|backend|system|target)s?|os")
_REMARKS = re.compile(r"marker|strict|run|owner|date|category")  # keys that do not limit where a record applies


def _search(workspace: Workspace) -> list[str]:
    return [path for path in workspace.select(*_FILES) if is_skip_file(path) and ".github/workflows/" not in path]


def _field(group: Node, key: re.Pattern[str]) -> Node | None:
    return next((node for name, node in group.values.items() if key.fullmatch(name)), None)


def _scalars(node: Node | None) -> list[Node]:
    return [] if not node else [node] if node.kind == "scalar" and node.text else node.strings


def _conditions(group: Node) -> list[Node]:
    plain = (_TESTS, _REASON, _TRACKER, _REMARKS)
    return [node for node in group.children if not any(key.fullmatch(node.name) for key in plain)]


def _truth(node: Node) -> Truth:
    if _PLATFORMS.fullmatch(node.name) and _scalars(node):
        return Truth.union(key_truth(value.text) for value in _scalars(node))
    return Truth.unknown(node.text or node.name)


@dataclass(frozen=True)
class _Groups:
    document: Document
    top: Node
    reach: Truth

    def _where(self, conditions: list[Node]) -> Truth:
        return reduce(and_, map(_truth, conditions), self.reach)

    def items(self) -> Iterator[Item]:
        for group in self.top.children:
            note, where = self._note(group), self._where(_conditions(group))
            for test in _scalars(_field(group, _TESTS)):
                yield Item(test.text, where, test.start, note, partial(self._without, group, test))

    def _note(self, group: Node) -> Note:
        reason, tracker = (" ".join(own.text for own in _scalars(_field(group, key))) for key in (_REASON, _TRACKER))
        note = Note.read(reason)
        return Note(note.reason, tracker or note.tracker)

    def _without(self, group: Node, test: Node) -> str:
        document, source = self.document, self.document.source
        if test.parent and test.parent is not group and len(test.parent.children) > 1:
            return source.spliced(*document.withdraw(test))
        if len(self.top.children) > 1:
            return source.spliced(*document.withdraw(group))
        start, empty = (self.top.key.end + 1, " []") if self.top.key else (self.top.start, "[]")
        return source.spliced((start, document.last(group), empty))

    def _lines(self, field: Node, value: str) -> list[str]:
        """A field with this one value, laid out like the neighbour's."""
        document, source = self.document, self.document.source
        quoted = document.quoted_like(value, next(reversed(_scalars(field)), None))
        if field.kind != "list" or field.flow:
            return [f"{field.name}: [{quoted}]" if field.flow else f"{field.name}: {quoted}"]
        key = document.head(field)
        deeper = len(document.indent_below(field)) - (key - source.line_start(key))
        return [f"{field.name}:", f"{' ' * deeper}- {quoted}"]

    def _add(self, like: Node, platform: str, entry: str, note: Note) -> str | None:
        """A new record with the fields of `like` that it needs. One that differs between records cannot be guessed."""
        document, source, lines = self.document, self.document.source, []
        if tests := self._sharing(platform, note):
            return source.spliced(*document.enter(tests, document.quoted(entry, tests), "", entry))
        words = Note(note.reason) if _field(like, _TRACKER) else note
        for field in like.children:
            others = [group.values.get(field.name) for group in self.top.children]
            if _TESTS.fullmatch(field.name):
                lines += self._lines(field, entry)
            elif _REASON.fullmatch(field.name):
                lines += self._lines(field, str(words))
            elif _TRACKER.fullmatch(field.name) and (note.tracker or all(others)):
                lines += self._lines(field, str(Note("", note.tracker)))
            elif _PLATFORMS.fullmatch(field.name) and platform:
                lines += self._lines(field, platform)
            elif all(others):
                written = {source.text[other.start : other.end] for other in others if other}
                if len(written) > 1 or "\n" in min(written) or not _REMARKS.fullmatch(field.name):
                    return None
                lines.append(f"{field.name}: {min(written)}")
        dash, indent = source.text[source.line_start(like.start) : like.start], document.indent_below(like)
        new = [dash + lines[0], *(indent + line for line in lines[1:])]
        names = ("".join(own.text for own in _scalars(_field(group, _TESTS))[:1]) for group in self.top.children)
        rows = document.rows(self.top)
        rows = replace(rows, rows=[row._replace(name=name) for row, name in zip(rows.rows, names, strict=True)])
        return source.spliced(*row_edits.inserted(rows, entry, source.newline.join(new), "")) if "-" in dash else None

    def _sharing(self, platform: str, note: Note) -> Node | None:
        """The list of tests of a record that has just this platform and this note."""
        for group in self.top.children if str(note) else ():
            tests, conditions = _field(group, _TESTS), _conditions(group)
            is_there = [own.text for node in conditions for own in _scalars(node) or [node]] == (
                [platform] if platform else []
            )
            if tests and tests.kind == "list" and is_there and str(self._note(group)) == str(note):
                return tests
        return None

    def slots(self, asked: PlatformSet, _: str) -> Iterator[Slot]:
        groups = [group for group in self.top.children[::-1] if not group.flow]
        if plain := next((group for group in groups if not _conditions(group)), None):
            yield Slot.with_fields(self.reach, partial(self._add, plain, ""), "", None)
        values = {
            value.text: group
            for group in groups
            if len(conditions := _conditions(group)) == 1 and _PLATFORMS.fullmatch(conditions[0].name)
            for value in _scalars(conditions[0])
        }
        # A record for `gfx90a` shows that the runner would know `gfx942`.
        for value, group in list(values.items()):
            is_chip = re.search(r"\d", value) and [*map(str, exact(value))] == [value]
            values |= {own.gpu: group for own in asked if is_chip and own.gpu[:3] == value[:3]}
        for value, group in values.items():
            yield Slot.with_fields(self.reach & key_truth(value), partial(self._add, group, value), value, None)


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    path = source.path
    if not is_skip_file(path) and not rule_matching.describing(workspace.rules, path):
        return []
    document, found = read(source), []
    for top in (document.root, *document.root.values.values()):
        records = top.children if top.kind == "list" and not top.flow else []
        if not records or not all(_field(group, _TESTS) for group in records):
            continue
        if not any(_field(group, _REASON) or _field(group, _TRACKER) for group in records):
            continue
        groups = _Groups(document, top, reach_of(workspace, path, top.name))
        items, fails = list(groups.items()), says_failure(f"{path.rpartition('/')[2]} {top.name}")
        has_globs = any("*" in item.text and "::" not in item.text for item in items)
        matching = matching_of(workspace, path, top.name, Matching.GLOB if has_globs else Matching.EXACT)
        preference, effect = (Preference.FALLBACK, Effect.EXPECT_FAILURE) if fails else (Preference.CUSTOM, Effect.SKIP)
        found.append(
            NameList(
                source, top.name, "yaml-groups", matching, groups.reach, items, groups.slots, preference, effect=effect
            )
        )
    return found


MECHANISM = ListMechanism(("yaml-groups",), "yaml", _FILES, _search, _read)
