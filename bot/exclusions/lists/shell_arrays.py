"""Arrays in shell scripts, such as `EXCLUDED_TESTS=( ... )`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from bot.exclusions import scope
from bot.exclusions.brackets import Brackets
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import (
    SKIP_LITERALS,
    Item,
    NameList,
    Slot,
    consumed_as,
    guard_failing,
    guard_platforms,
    is_list,
    matching_of,
    reach_of,
    says_skip,
)
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Standing
from bot.exclusions.repository import Repository
from bot.exclusions.scope import Scope
from bot.exclusions.source import Source, Unreadable
from bot.exclusions.syntax_trees import parse, span

if TYPE_CHECKING:
    from tree_sitter import Node

SCRIPTS = ("*.sh", "*.bash")


def _search(repo: Repository) -> list[str]:
    found = repo.sources(repo.search(SKIP_LITERALS, repo.select(*SCRIPTS)))
    return [one.path for one in found if any(map(says_skip, re.findall(r"\b(\w+)\+?=\(", one.text)))]


def _guard(source: Source, node: "Node") -> Scope:
    """Where the statement runs."""

    def test(clause: "Node") -> str:
        then = next(child for child in clause.children if child.type == "then")
        return source.text[span(source, clause.children[0])[1] : span(source, then)[0]].strip(" \t\r\n;")

    platforms = scope.spelt("all")
    while parent := node.parent:
        if parent.type == "elif_clause" or (parent.type == "if_statement" and not node.type.endswith("_clause")):
            platforms = scope.both(platforms, guard_platforms(test(parent)))
        elif parent.type == "if_statement":
            for earlier in [
                parent,
                *(one for one in parent.children if one.type == "elif_clause" and one.end_byte <= node.start_byte),
            ]:
                platforms = scope.both(platforms, guard_failing(test(earlier)))
        elif parent.type == "case_item":
            patterns = (source.text[slice(*span(source, one))] for one in parent.children_by_field_name("value"))
            platforms = scope.both(platforms, guard_platforms("|".join(patterns)))
        node = parent
    return platforms


def _assignments(root: "Node") -> Iterator[tuple["Node", "Node", "Node"]]:
    stack = [root]
    while stack:
        node = stack.pop()
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if node.type == "variable_assignment" and name and value and value.type == "array":
            yield node, name, value
        else:
            stack += node.children[::-1]


def _unquoted(word: str) -> str | None:
    if found := re.fullmatch(r"'([^']*)'", word):
        return found[1]
    found = re.fullmatch(r'"((?:[^"$`\\]|\\.|\$(?="))*)"|([^"\'$`\\]+)', word)
    return found and re.sub(r'\\([$`"\\])', r"\1", found[1] or found[2] or "")


def _add(array: Brackets, prefix: str, entry: str, note: str) -> str | None:
    # Scripts often expand these arrays unquoted, where white space would split a name.
    if re.search(r"[\s'\"`!]|\$.", entry):
        return None
    quoted = f"'{prefix}{entry}'" if "\\" in entry else f'"{prefix}{entry}"'
    return array.source.spliced(*array.add(quoted, note, entry))


def _without(array: Brackets, index: int, name: str) -> str:
    return array.source.spliced(*array.remove(index, name))


def _list(repo: Repository, source: Source, name: str, arrays: list[tuple[Brackets, Scope]]) -> NameList | None:
    reach = reach_of(repo, source.path, name)
    words = [
        (array, guard, at, _unquoted(source.text[a:b]))
        for array, guard in arrays
        for at, (a, b) in enumerate(array.spans)
    ]
    targets = [text for *_, text in words if text and re.match("-?(//|@)", text)]
    prefix = "-" if any(text.startswith("-") for text in targets) else ""
    learned = Matching.TARGET if targets else consumed_as(source.text, name)
    if not (learned and re.search("(?i)test|case|target|filter", name)) and not is_list(
        repo, source.path, name, by_name=False
    ):
        return None
    items = [
        Item(
            text.removeprefix(prefix),
            scope.both(reach, guard),
            array.spans[at][0],
            array.note(at, text),
            partial(_without, array, at, text.removeprefix(prefix)),
        )
        for array, guard, at, text in words
        if text and text.startswith(prefix)
    ]
    fullest = sorted(arrays, key=lambda pair: -len(pair[0].spans))
    slots = [
        Slot(scope.both(reach, guard), partial(_add, array, prefix))
        for array, guard in fullest
        if array.spans
        or len(arrays) == 1
        or guard != scope.spelt("all")
        or not any(one.spans and other == guard for one, other in arrays)
    ]
    mechanism, standing = ("bazel-target-pattern", Standing.FALLBACK) if targets else ("shell-array", Standing.CUSTOM)
    matching = matching_of(repo, source.path, name, learned or Matching.EXACT)
    return NameList(source, name, mechanism, matching, reach, items, lambda *_: slots, standing)


def _read(repo: Repository, source: Source) -> list[NameList]:
    root = parse(source, "bash")
    arrays: dict[str, list[tuple[Brackets, Scope]]] = defaultdict(list)
    for node, name_node, value in _assignments(root):
        name, (start, end) = source.text[slice(*span(source, name_node))], span(source, value)
        if is_list(repo, source.path, name) and f"${{{name}[" not in source.text[start:end]:
            if value.has_error:
                raise Unreadable(source.path, source.line(start), f"the array {name} is not closed, or a quote in it")
            spans = tuple(span(source, one) for one in value.named_children if one.type != "comment")
            arrays[name].append((Brackets(source, start + 1, end - 1, spans, comma=""), _guard(source, node)))
    # The grammar stumbles over some valid scripts, so only an error that hides a list counts.
    for found in re.finditer(r"(?m)^[ \t]*(\w+)\+?=\(", source.text) if root.has_error else ():
        if is_list(repo, source.path, found[1]) and found[1] not in arrays:
            raise Unreadable(
                source.path, source.line(found.start()), f"the array {found[1]} is not closed, or a quote in it"
            )
    return [names for name, own in arrays.items() if (names := _list(repo, source, name, own))]


MECHANISM = ListMechanism("shell", SCRIPTS, _search, _read)
