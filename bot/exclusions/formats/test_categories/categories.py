"""`test_categories.yaml`: googletest globs that are left out of each category, or on a GPU."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from bot.exclusions.conditions.truth import ALWAYS, NEVER, Truth
from bot.exclusions.formats.test_categories.suites import Suites
from bot.exclusions.lists.model import Item, NameList, Slot, key_truth
from bot.exclusions.matching import Matching
from bot.exclusions.syntax.text import SourceText, Splice
from bot.exclusions.syntax.yaml import Document, Node, read
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, Platform, PlatformSet

_FILES = ("test_categories*.yaml", "test_categories*.yml")
_GPUS, _PATTERNS = "exclude_gpu", "test_patterns"
_BLOCK = re.compile(r"exclude_gpu_(gfx\w+?)(?:_(windows|linux))?")
_EXCLUDES = {"exclude": ALL, "exclude_linux": Platform(os="linux"), "exclude_windows": Platform(os="windows")}
_ALLOWED = re.compile(r"[\w*./]+")  # anything else stops the generator, or ends the filter


@dataclass(frozen=True)
class _File:
    document: Document

    @cached_property
    def categories(self) -> list[Node]:
        return [
            category
            for category in self.document.root.values["test_categories"].values.values()
            if _PATTERNS in category.values
        ]

    @cached_property
    def blocks(self) -> dict[Node, Truth]:
        section = self.document.root.values.get(_GPUS)
        keys = ((node, _BLOCK.fullmatch(name)) for name, node in (section.values if section else {}).items())
        return {
            node: (key_truth(key[1])) & [Platform(os=key[2] or "")]
            for node, key in keys
            if key and _PATTERNS in node.values
        }

    @cached_property
    def readers(self) -> dict[Node, Truth]:
        """Return each list of patterns with the GPUs of all the blocks that include it."""
        found: dict[Node, Truth] = {}
        for block, where in self.blocks.items():
            own = self.document.resolved(block.values[_PATTERNS])
            for node in (own, *map(self.document.resolved, own.children)):
                if node.kind == "list":
                    found[node] = found.get(node, NEVER) | where
        return found

    def items(self) -> Iterator[Item]:
        document = self.document
        for node, where in self.readers.items():
            for item in node.strings:
                yield Item(item.text, where, item.start, document.note(item), partial(self._without, [item]))
        for key, platform in _EXCLUDES.items():
            places: dict[str, dict[str, Node]] = {}
            for category in self.categories:
                for item in document.resolved(category.values[key]).strings if key in category.values else ():
                    places.setdefault(item.text, {})[category.name] = item
            for text, by_category in places.items():
                some = len(by_category) < len(self.categories)
                where = (Truth.unknown(f"in {' or '.join(by_category)}") if some else ALWAYS) & [platform]
                items = list(dict.fromkeys(by_category.values()))
                yield Item(text, where, items[0].start, document.note(items[0]), partial(self._without, items))

    def _without(self, items: list[Node]) -> str:
        return self.document.source.spliced(*(splice for item in items for splice in self._removal(item)))

    def _removal(self, item: Node) -> list[Splice]:
        document, source, node = self.document, self.document.source, item.parent
        assert node
        others = [child for child in node.children if child is not item]
        if node.flow or not node.key or not node.parent:
            return document.withdraw(item)
        if [child.kind for child in others] == ["alias"] and source.text[node.key.end : others[0].start].split() == [
            ":",
            "-",
        ]:
            return [(node.key.end + 1, others[0].start, " "), *document.withdraw(item)]
        if others:
            return document.withdraw(item)
        if anchor := next((name for name, anchored in document.anchors.items() if anchored is node), ""):
            return [(node.key.end + 1, node.end, f" &{anchor} []")]
        if node.parent in self.blocks and (section := node.parent.parent):
            whole = node.parent if len(section.children) > 1 else section
            above = source.line_start(source.line_start(document.head(whole)) - 1)
            blank = not source.rest_of_line(above).strip()
            return [source.without_lines(above, whole.end)] if blank else document.remove(whole)
        return [source.without_lines(node.key.start, node.end)]

    def _add(self, holders: list[Node], key: str, entry: str, note: str) -> str | None:
        document, source = self.document, self.document.source
        splices: list[Splice] = []
        for holder in holders:
            node = holder.values.get(key)
            if holder.flow or not _ALLOWED.fullmatch(entry):
                return None
            if not node:
                indent = document.indent_below(holder)
                lines = [f"{indent}{key}:", *document.block(indent + document.step, f'"{entry}"', note)]
                splices.append(source.lines_after(holder.values[_PATTERNS].end, lines))
            elif node.kind == "list" or node.is_null:
                splices += document.enter(node, f'"{entry}"', note, entry)
            elif node.kind == "alias" and node.key and key == _PATTERNS:  # appending to its anchor would affect others
                indent = document.indent_below(node)
                splices.append((node.key.end + 1, node.start, f"{source.newline}{indent}- "))
                splices.append(source.lines_after(node.end, document.block(indent, f'"{entry}"', note)))
            elif document.resolved(node).parent not in holders:
                return None
        return source.spliced(*splices)

    def _add_block(self, platform: Platform, entry: str, note: str) -> str | None:
        """Return the file with a new block for the GPU. Its labels keep the categories that the GPU runs today."""
        document, step, section = self.document, self.document.step, self.document.root.values.get(_GPUS)
        if not _ALLOWED.fullmatch(entry) or (section and not section.is_null and (section.flow or not section.values)):
            return None
        around = [block.values.get("labels") for block, where in self.blocks.items() if where.certain.covers(platform)]
        had = {label.text for labels in around if labels for label in document.resolved(labels).strings}
        labels = [
            category.name
            for category in self.categories
            if (category.name in had or not had) and _is_word(category.name)
        ]
        indent = document.indent_below(section) if section else step
        suffix = f"_{platform.os}" if platform.os else ""
        lines = [
            f"{indent}exclude_gpu_{platform.gpu}{suffix}:",
            f"{indent}{step}{_PATTERNS}:",
            *document.block(indent + 2 * step, f'"{entry}"', note),
            f"{indent}{step}labels:",
            *(f'{indent}{step}{step}- "{label}"' for label in (*labels, f"ex_gpu_{platform.gpu}")),
        ]
        head = ["", f"{_GPUS}:"]
        if section:
            head = [""] if section.children else []
        end = (section or document.root.values["test_categories"]).end
        return document.source.spliced(document.source.lines_after(end, head + lines))

    def slots(self, asked: PlatformSet, _: str) -> Iterator[Slot]:
        for block, block_where in self.blocks.items():
            where = self.readers.get(block.values[_PATTERNS], block_where)
            yield Slot(where, partial(self._add, [block], _PATTERNS), block.name)
        for wanted in asked:
            platform = Platform(wanted.gpu, wanted.os)
            if wanted.gpu.startswith("gfx") and wanted.os != "wsl" and Truth.on([platform]) not in self.blocks.values():
                yield Slot(Truth.on([platform]), partial(self._add_block, platform), f"exclude_gpu_{wanted.gpu}")
        for key, platform in _EXCLUDES.items():
            # These keys exclude a test on every GPU, so they are not offered if GPU blocks can express the request.
            if any(not wanted.gpu.startswith("gfx") for wanted in asked):
                yield Slot(Truth.on([platform]), partial(self._add, self.categories, key), key)


def _is_word(name: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]+", name))


def _search(workspace: Workspace) -> list[str]:
    return workspace.select(*_FILES)


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    if "test_categories" not in source.text or "test_categories" not in (document := read(source)).root.values:
        return []
    if not (file := _File(document)).categories:
        return []
    # The generator makes `<binary>_<category>_suite`, and `<binary>_<category>_<gpu>_suite` for each GPU block.
    suites = tuple(f"*?{category.name}?*suite" for category in file.categories)
    items = list(file.items())
    return [NameList(source, "", "test-categories-yaml", Matching.GLOB, ALWAYS, items, file.slots, containers=suites)]


MECHANISM = Suites(("test-categories-yaml",), "yaml", _FILES, _search, _read)
