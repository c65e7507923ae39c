"""YAML lists of names and maps from name to reason: a whole file or one key, perhaps with conditions as keys below."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from bot.exclusions import rule_matching
from bot.exclusions.conditions.terms import platforms_of_name
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.lists.consumption import matching_by, matching_of_key, readers, with_skip_keys
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import (
    SKIP_LITERALS,
    Item,
    NameList,
    Slot,
    holds_tests,
    is_list,
    matching_of,
    reach_of,
    says_failure,
    says_skip,
)
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference
from bot.exclusions.model import Effect
from bot.exclusions.syntax import row_edits
from bot.exclusions.syntax.text import Note, SourceText
from bot.exclusions.syntax.yaml import Document, Node, read
from bot.exclusions.workspace import Workspace, is_vendored
from bot.platforms import ALL, EVERYWHERE, NOWHERE, Platform, PlatformSet, exact
from bot.testnames import Shape, shape

_FILES = ("*.yaml", "*.yml")
_KEY = re.compile(r"(?m)^[ \t\ufeff]*([\w-]+):")


_FOR_ALL = re.compile(r"(?i)(all|any|every|common|default)([-_](host|platform|gpu|device|arch|os|backend)\w*)?")
_ONLY_GROUPS = re.compile(r"(?i)(by_|per_)?(device|platform|os|arch|gpu|backend)s?|tests")
_SKIP_SECTION = re.compile(r"(?m)^\ufeff?(skips?|skipped|xfails?):[ \t]*\r?$")
_NOT_A_NAME = re.compile(
    r"(?i)reason|name|id|test|description|comment|note|url|issue|ticket|version|enabled?|path|\S+ .*"
)
MAX_SECTIONED = 5000  # files that are searched for a section named `skip`


def is_skip_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    return (says_skip(name) or says_failure(name)) and bool(re.search("(?i)test|list", path))


def _with_section(workspace: Workspace, paths: tuple[str, ...]) -> list[str]:
    """The files with a top key such as `skip`, which has conditions below it, and which a script reads."""
    visible = sorted((path for path in paths if not is_vendored(path) and "/." not in f"/{path}"), key=len)
    sources = workspace.sources(workspace.search(["skip:", "skips:", "skipped:", "xfail"], visible[:MAX_SECTIONED]))
    found = (source.path for source in sources if _SKIP_SECTION.search(source.text))
    sectioned = (path for path in found if (own := workspace.parsed(read, path)) and any(_sections(own)))
    return [path for path in sectioned if any(user.reference.is_exact for user in readers(workspace, path))]


def _sections(document: Document) -> Iterator[Node]:
    for key, node in document.root.values.items():
        if _SKIP_SECTION.fullmatch(f"{key}:") and any(_guard(inner) for inner in node.values):
            yield node


def _search(workspace: Workspace) -> list[str]:
    ours = [path for path in workspace.select(*_FILES) if not path.startswith(".github/workflows/")]
    paths = [path for path in ours if re.search("(?i)test|skip|exclu|disable|(^|/).?ci/", path)]
    keyed = workspace.sources(workspace.search(SKIP_LITERALS, paths))
    return [
        *filter(is_skip_file, paths),
        *workspace.learned(_with_section, tuple(ours)),
        *(source.path for source in keyed if any(map(holds_tests, _KEY.findall(source.text)))),
        *with_skip_keys(workspace, ours, _KEY),
    ]


def _guard(key: str) -> PlatformSet:
    return EVERYWHERE if _FOR_ALL.fullmatch(key) else exact(key) or platforms_of_name(key, prefixed=False)


def _is_reason_map(node: Node) -> bool:
    """True for a mapping from tests to reasons, and false for one that holds settings or empty conditions."""
    if node.kind != "map" or node.flow or not all(child.kind == "scalar" for child in node.children):
        return False
    is_setting = any(re.fullmatch(r"(?i)true|false|[\d.]+", child.text) for child in node.children)
    not_names = sum(bool(_guard(key) or _NOT_A_NAME.fullmatch(key)) for key in node.values)
    return not is_setting and 2 * not_names < len(node.children) and not all(child.is_null for child in node.children)


def _kind(platform: Platform) -> tuple[str, bool, bool]:
    return platform.gpu[:3], platform.gpu.endswith("X"), bool(platform.os)


@dataclass(frozen=True)
class _List:
    document: Document
    top: Node
    reach: Truth
    is_open: bool  # all that it holds is about skipping, so a key that names no platform is some other condition

    def _parts(self, node: Node, where: Truth) -> Iterator[tuple[Node, Truth]]:
        yield node, where
        for key, child in node.values.items():
            guard = ALWAYS if _ONLY_GROUPS.fullmatch(key) else Truth.on(_guard(key))
            if (
                not guard
                and self.is_open
                and not (says_skip(key) or says_failure(key))
                and not _NOT_A_NAME.fullmatch(key)
            ):
                guard = Truth.unknown(key)
            if not node.flow and child.kind != "scalar" and (inner := where & guard):
                yield from self._parts(child, inner)

    def _lists(self) -> list[tuple[Node, Truth]]:
        parts = list(self._parts(self.top, self.reach))
        lists = [
            (node, where)
            for node, where in parts
            if (node.kind == "list" and node.children == node.strings) or (node.is_null and node is self.top)
        ]
        maps = [(node, where) for node, where in parts if _is_reason_map(node)]
        emptied = [(node, where) for node, where in parts if maps and node.kind == "map" and not node.children]
        return lists + maps + emptied

    def items(self) -> Iterator[Item]:
        for node, where in self._lists():
            for item in node.strings:
                yield Item(item.text, where, item.start, self.document.note(item), partial(self._without, item))
            for item in node.children if node.kind == "map" else ():
                stem = item.name.removesuffix(".*") if re.fullmatch(r"[\w-]+\.\*", item.name) else ""
                head, remove = self.document.head(item), partial(self._without, item)
                yield Item(item.name, where, head, Note.read(item.text), remove, stem=stem)

    def _without(self, item: Node) -> str:
        document, node = self.document, item.parent
        assert node
        if node.flow or len(node.children) > 1:
            return document.source.spliced(*document.withdraw(item))
        # A runner may look up a key such as `all` without asking whether it is there.
        if node is not self.top and node.parent and len(node.parent.children) > 1 and self._may_go(node):
            return document.source.spliced(*document.remove(node))
        # With no value at all, some runners would crash and others would skip everything.
        signs = "{}" if node.kind == "map" else "[]"
        start, empty = (node.key.end + 1, f" {signs}") if node.key else (node.start, signs)
        return document.source.spliced((start, document.source.line_end(node.end), empty))

    def _may_go(self, node: Node) -> bool:
        return node.parent is self.top and _guard(node.name) != EVERYWHERE and not node.name.isupper()

    def _pair(self, indent: str, like: Node, entry: str, note: str) -> str:
        """A line of a map, quoted like the last one of `like`."""
        document = self.document
        model = like.children[-1] if like.children else None
        key = document.quoted_like(entry, model and model.key)
        return f"{indent}{key}: {document.quoted_like(note, model)}"

    def _append(self, node: Node, entry: str, note: str) -> str:
        source = self.document.source
        if node.kind == "map" and node.key and not node.children:
            line = self._pair(self.document.indent_below(node), node, entry, note)
            return source.spliced((node.key.end + 1, node.end, ""), source.lines_after(node.end, [line]))
        if node.kind == "map":
            line = self._pair(self.document.indent_below(node), node, entry, note)
            gaps = range(not source.starts_line(self.document.head(node.children[0])), len(node.children) + 1)
            return source.spliced(*row_edits.inserted(self.document.rows(node), entry, line, "", gaps))
        return self.document.source.spliced(*self.document.enter(node, self.document.quoted(entry, node), note, entry))

    def _add_guard(self, like: Node, key: str, entry: str, note: str) -> str:
        """A new key always goes last. If git merged two PRs that each add it, one would override the other."""
        document, node = self.document, like.parent
        assert node
        indent = document.indent_below(node)
        inner = indent + document.step if like.flow else document.indent_below(like)
        below = document.block(inner, document.quoted(entry, like), note)
        lines = [f"{indent}{key}:", *([self._pair(inner, like, entry, note)] if like.kind == "map" else below)]
        return document.source.spliced(document.source.lines_after(document.last(node), lines))

    def slots(self, asked: PlatformSet, _: str) -> Iterator[Slot]:
        lists = [pair for pair in self._lists() if pair[0] not in self.document.anchors.values()]
        for node, where in lists:
            yield Slot(where, partial(self._append, node), "" if node is self.top else node.name)
        # Add a key only next to one of its kind: an existing `gfx90a` shows that the runner would look up `gfx942`.
        for like, _where in (pair for pair in lists if pair[0].parent is self.top):
            kinds = [
                _kind(platform) for platform in _guard(like.name) if str(platform) == like.name and platform != ALL
            ]
            for platform in (part for whole in asked for part in (Platform(whole.gpu), Platform(os=whole.os))):
                if _kind(platform) in kinds and str(platform) not in self.top.values:
                    yield Slot(self.reach & [platform], partial(self._add_guard, like, str(platform)), str(platform))


def _tops(workspace: Workspace, document: Document) -> Iterator[Node]:
    path = document.source.path
    rules = rule_matching.describing(workspace.rules, path)
    whole = not any(rule.list for rule in rules) and (bool(rules) or is_skip_file(path))
    if whole and not document.root.is_null:
        yield document.root
    is_told = path in workspace.named_files or path in workspace.learned(_search)
    sections = list(_sections(document)) if is_told and not any(rule.list for rule in rules) else []
    yield from sections
    for node in (node for node in document.walk() if node.kind != "scalar" or node.is_null):
        if node in sections or (whole and _ONLY_GROUPS.fullmatch(node.name) and node.parent is document.root):
            continue
        if node.parent and node.parent.parent and node.parent.parent.kind == "list" and node.name == "tests":
            continue  # a group with a reason
        named = holds_tests(node.name) or (whole and (says_skip(node.name) or says_failure(node.name)))
        named = named or bool(matching_of_key(workspace, path, node.name))
        if node.key and node.parent and not node.parent.flow and is_list(workspace, path, node.name, by_name=named):
            yield node


def _context(node: Node) -> Truth:
    """Return where the keys above a list make it apply. If sibling keys repeat the list, each is for some jobs only."""
    above = node.parent
    if not above or not above.parent:
        return ALWAYS
    repeated = sum(node.name in sibling.values for sibling in above.parent.children) > 1
    unknown = Truth.unknown(f"in {above.name or 'a group'}") if repeated else ALWAYS
    return _context(above) & (Truth.on(_guard(above.name)) or unknown)


def _has_cases(items: list[Item]) -> bool:
    """True if most entries are googletest's `Suite.Case`, beside which `Suite.*` is a glob and no regex."""
    return 2 * sum(bool(re.search(r"\w\.\w", item.text)) for item in items) > len(items)


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    document, found, path = read(source), [], source.path
    for top in () if "test_categories" in document.root.values else _tops(workspace, document):
        is_open = top in _sections(document) or (top is document.root and is_skip_file(path))
        names = _List(document, top, reach_of(workspace, path, top.name) & _context(top), is_open)
        items = list(names.items())
        globs = any("*" in item.text and shape(item.text) is Shape.CASE for item in items)
        used = None if holds_tests(top.name) else matching_of_key(workspace, source.path, top.name)
        has_words = any(shape(item.text) is Shape.WORD and "*" not in item.text for item in items)
        if has_words and any(re.search(r"\.\*|\\[dw]", item.text) for item in items) and not used:
            is_glob = matching_by(workspace, readers(workspace, path), top.name) is Matching.GLOB
            used = Matching.GLOB if is_glob or _has_cases(items) else Matching.WHOLE_REGEX
        matching = matching_of(workspace, path, top.name, used or (Matching.GLOB if globs else Matching.EXACT))
        items = [replace(item, stem="") for item in items] if matching is Matching.GLOB else items
        own = NameList(source, top.name, "yaml-skip-list", matching, names.reach, items, names.slots)
        if says_failure(top.name if says_skip(top.name) else f"{top.name} {path.rpartition('/')[2]}"):
            own = replace(own, effect=Effect.EXPECT_FAILURE, preference=Preference.FALLBACK)
        found += [own] if items or any(names.slots(NOWHERE, "")) else []
    return found


MECHANISM = ListMechanism(("yaml-skip-list",), "yaml", _FILES, _search, _read)
