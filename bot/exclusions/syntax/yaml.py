"""YAML with exact offsets, and edits that keep its layout.

The tree is built from the parser's events: an alias keeps its own place, and may name an anchor of another file.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml

from bot.exclusions.syntax import row_edits
from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.listing import Listing
from bot.exclusions.syntax.rows import Row, Rows
from bot.exclusions.syntax.text import BOM, Note, SourceText, Splice, Unreadable

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAX_DEPTH = 100
_KINDS = {"AliasEvent": "alias", "ScalarEvent": "scalar", "SequenceStartEvent": "list", "MappingStartEvent": "map"}


@dataclass(eq=False)
class Node:
    kind: str
    start: int
    end: int  # the end of its last child, without the comments that follow
    text: str = ""  # a scalar's value, or the anchor that an alias names
    flow: bool = False
    children: list["Node"] = field(default_factory=list)
    key: "Node | None" = None
    parent: "Node | None" = None
    index: int = 0  # among its parent's children

    @property
    def name(self) -> str:
        return self.key.text if self.key else ""

    @property
    def is_null(self) -> bool:
        return self.kind == "scalar" and self.start == self.end

    @property
    def values(self) -> dict[str, "Node"]:
        """Return a mapping's values by key. If a key is repeated the last value wins, as it does in a loader."""
        return {child.name: child for child in self.children if child.key}

    @property
    def strings(self) -> list["Node"]:
        return [child for child in self.children if self.kind == "list" and child.kind == "scalar" and child.text]


@dataclass(frozen=True)
class Document:
    source: SourceText
    root: Node
    anchors: dict[str, Node]
    _rows: dict[Node, Rows] = field(default_factory=dict, compare=False)
    _listings: dict[Node, Listing] = field(default_factory=dict, compare=False)

    def resolved(self, node: Node) -> Node:
        return self.anchors.get(node.text, node) if node.kind == "alias" else node

    def head(self, node: Node) -> int:
        return (node.key or node).start

    def last(self, node: Node) -> int:
        """Return an offset on the node's last line. A block scalar ends only after its line break."""
        return node.start + len(self.source.text[node.start : node.end].rstrip())

    def indent_below(self, node: Node) -> str:
        """Return the indentation for a new child of a node in block style."""
        if node.children:
            head = self.head(node.children[0])
            column = " " * (head - self.source.line_start(head))
            return column if node.kind == "map" else self.source.indent(head)
        return self.source.indent(self.head(node)) + self.step

    @property
    def step(self) -> str:
        nested = (child for child in self.root.children if child.kind == "map" and child.children and not child.flow)
        return next((self.indent_below(child) for child in nested), "  ")

    def _brackets(self, node: Node) -> Brackets:
        start = self.source.text.index("[", node.start) + 1
        return Brackets(self.source, start, node.end - 1, tuple((child.start, child.end) for child in node.children))

    def trailing(self, node: Node) -> str:
        rest = self.source.rest_of_line(node.end).strip()
        return rest if rest.startswith("#") else ""

    def _listing(self, node: Node) -> Listing:
        return self._listings.get(node) or self._listings.setdefault(node, Listing(self._brackets(node)))

    def rows(self, node: Node) -> Rows:
        """Return the children of a list or a mapping in block style."""
        if node not in self._rows:
            rows = [Row(own.name or own.text, self.head(own), self.last(own)) for own in node.children]
            self._rows[node] = Rows(self.source, rows, is_file=node is self.root)
        return self._rows[node]

    def note(self, item: Node) -> Note:
        assert item.parent
        if item.parent.flow:
            return self._listing(item.parent).note(item.index, item.text)
        return self.rows(item.parent).note(item.index)

    def enter(self, node: Node, entry: str, note: str, name: str) -> list[Splice]:
        """Return the splices that add a test to a list. It follows any alias, which may need an anchor above it."""
        if node.flow:
            return self._listing(node).add(entry, note, name)
        lines = (self.source.text[self.source.line_start(own.start) : own.start] for own in node.children)
        if not node.children or any(line.strip() != "-" for line in lines):
            return self.append(node, entry, note, name)
        first = max((at + 1 for at, own in enumerate(node.children) if own.kind != "scalar"), default=0)
        line, gaps = f"{self.indent_below(node)}- {entry}", range(first, len(node.children) + 1)
        return row_edits.inserted(self.rows(node), name, line, note, gaps)

    def withdraw(self, item: Node) -> list[Splice]:
        """Return the splices that remove a test from a list or a mapping, with what `enter` wrote around it."""
        assert item.parent
        if item.parent.flow:
            return self._listing(item.parent).remove(item.index, item.text)
        return row_edits.removed(self.rows(item.parent), item.index)

    def block(self, indent: str, entry: str, note: str) -> list[str]:
        item = f"{indent}- {entry}"
        return [f"{indent}# {note}", item] if note else [item]

    def append(self, node: Node, entry: str, note: str = "", name: str = "") -> list[Splice]:
        """Return the splices that append an item to a list, or give the first item to a key with no value."""
        if node.flow:
            return self._brackets(node).add(entry, note, name)
        return [self.source.lines_after(node.end, self.block(self.indent_below(node), entry, note))]

    def remove(self, item: Node) -> list[Splice]:
        """Return the splices that remove an item or a key, and its comment unless the next sibling shares it."""
        assert item.parent
        source, siblings = self.source, item.parent.children
        index = siblings.index(item)
        if item.parent.flow:
            return self._brackets(item.parent).remove(index, item.text)
        below = [source.line(self.head(sibling)) for sibling in siblings[index + 1 : index + 2]]
        comments = [] if below == [source.line(self.last(item)) + 1] else source.comments_above(self.head(item))
        return [source.without_lines(comments[0][0] if comments else self.head(item), self.last(item))]

    def walk(self, node: Node | None = None) -> Iterator[Node]:
        yield (node := node or self.root)
        for child in node.children:
            yield from self.walk(child)

    def quoted(self, entry: str, node: Node | None) -> str:
        """Return the entry quoted like the list's last string, or in double quotes if that would not be safe."""
        return self.quoted_like(entry, node.strings[-1] if node and node.strings else None)

    def quoted_like(self, entry: str, like: Node | None) -> str:
        quote = self.source.text[like.start : like.start + 1] if like else ""
        if quote == "'":
            return "'" + entry.replace("'", "''") + "'"
        plain = (
            quote != '"'
            and re.fullmatch(r"[A-Za-z_][\w./-]*(?: [\w./()-]+)*", entry)
            and yaml.safe_load(entry) == entry
        )
        return entry if plain else json.dumps(entry, ensure_ascii=False)


def read(source: SourceText) -> Document:
    """Return the file's first document."""
    skipped = int(source.text.startswith(BOM))
    top, anchors = Node("list", 0, 0), dict[str, Node]()
    stack, keys = [top], dict[Node, Node]()
    try:
        for event in yaml.parse(source.text[skipped:].encode(errors="replace").decode(), _LOADER):
            assert event.start_mark and event.end_mark
            anchor = getattr(event, "anchor", "")
            start, end, parent = event.start_mark.index + skipped, event.end_mark.index + skipped, stack[-1]
            if isinstance(event, yaml.CollectionEndEvent):
                stack.pop().end = end if parent.flow else parent.children[-1].end
            elif kind := _KINDS.get(type(event).__name__):
                text = anchor if kind == "alias" else getattr(event, "value", "")
                node = Node(kind, start, end, text, bool(getattr(event, "flow_style", False)), parent=parent)
                if anchor and kind != "alias":
                    anchors[anchor] = node
                if parent.kind == "map" and parent not in keys:
                    keys[parent] = node
                else:
                    node.key, node.index = keys.pop(parent, None), len(parent.children)
                    parent.children.append(node)
                if kind in ("list", "map"):
                    stack.append(node)
                if len(stack) > _MAX_DEPTH:
                    raise Unreadable(source.path, source.line(start), "nested too deeply")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Unreadable(source.path, line, error.problem or "not YAML") from None
    except yaml.YAMLError as error:
        raise Unreadable(source.path, source.line(getattr(error, "position", 0)), "a control character") from None
    return Document(source, top.children[0] if top.children else top, anchors)
