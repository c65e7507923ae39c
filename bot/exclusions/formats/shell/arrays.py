"""Arrays in shell scripts, such as `EXCLUDED_TESTS=( ... )`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.shell import SHELL
from bot.exclusions.conditions.shell_guards import guard_of
from bot.exclusions.conditions.terms import Terms
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.lists.consumption import is_left_out
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import (
    SKIP_LITERALS,
    Item,
    NameList,
    Slot,
    consumed_as,
    is_list,
    matching_of,
    reach_of,
    says_skip,
)
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference
from bot.exclusions.syntax import placement
from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.listing import Listing
from bot.exclusions.syntax.text import SourceText, Span, Unreadable
from bot.exclusions.syntax.trees import parse, span
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, Platform, PlatformSet, mentioned_in

if TYPE_CHECKING:
    from tree_sitter import Node

SCRIPTS = ("*.sh", "*.bash")
_OSTYPES = {"windows": "msys", "macos": "darwin", "linux": "linux"}
_IS_OFF = re.compile(r'(\[\[? "?\$\{?\w+\}?"? )==?( "?(?i:0|false|off|no)"? \]\]?)')  # as `USE_ROCM == 0`
_MAX_ARRAYS = 20  # whose use is looked up, in one script


class _Array(NamedTuple):
    node: "Node"  # the assignment
    items: Brackets
    guard: Truth
    listing: Listing


def _search(workspace: Workspace) -> list[str]:
    found = workspace.sources(
        workspace.search([*SKIP_LITERALS, "test_filter", "deselect", "DESELECT"], workspace.select(*SCRIPTS))
    )
    return [source.path for source in found if _skip_arrays(source)]


def _skip_arrays(source: SourceText) -> set[str]:
    """Return the arrays that are named like skip lists, or that are used as such whatever their names."""
    names = dict.fromkeys(re.findall(r"\b(\w+)\+?=\(", source.text))
    candidates = [name for name in names if re.search("(?i)test|case|filter", name)][:_MAX_ARRAYS]
    return {*filter(says_skip, names), *(name for name in candidates if is_left_out(source.text, name))}


def _function(source: SourceText, node: "Node") -> str:
    """Return the name of the function that holds the statement, or an empty string at the top level."""
    while node.parent and node.type != "function_definition":
        node = node.parent
    name = node.child_by_field_name("name")
    return source.text[slice(*span(source, name))] if name else ""


def _by_function(source: SourceText, arrays: list[_Array]) -> list[_Array]:
    """Return the arrays, each narrowed to the platform that its function is named after, as in `skip_gfx942()`.

    If any function names a platform, a function that names none counts as a condition that we cannot evaluate.
    """
    names = [_function(source, array.node) for array in arrays]
    if all(mentioned_in(name) == ALL for name in names):
        return arrays
    places = {name: Truth.on([mentioned_in(name)]) for name in names}
    places |= {name: Truth.unknown(name) for name in names if name and places[name] == ALWAYS}
    return [array._replace(guard=array.guard & places[name]) for array, name in zip(arrays, names, strict=True)]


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


def _word(prefix: str, entry: str) -> str | None:
    # Scripts often expand these arrays unquoted, where white space would split a name.
    if re.search(r"[\s'\"`!]|\$.", entry):
        return None
    return f"'{prefix}{entry}'" if "\\" in entry else f'"{prefix}{entry}"'


def _is_name(text: str, prefix: str) -> bool:
    return text.startswith(prefix) and not text.removeprefix(prefix).startswith(("-", "$", "!"))


def _add(listing: Listing, prefix: str, entry: str, note: str) -> str | None:
    word, array = _word(prefix, entry), listing.brackets
    is_bare = array.spans and not any(array.source.text[start] in "'\"" for start, _ in array.spans)
    word = prefix + entry if word and is_bare and re.fullmatch(r"[\w/.:@+-]+", entry) else word
    # Order matters beside anything but a plain name: a pattern that selects tests, or an option with its value.
    texts = [_unquoted(array.source.text[start:end]) for start, end in array.spans]
    others = (
        at + text.startswith("-") for at, text in enumerate(own or "$" for own in texts) if not _is_name(text, prefix)
    )
    return word and array.source.spliced(*listing.add(word, note, entry, min(max(others, default=-1), len(texts) - 1)))


def _removable_statement(node: "Node", parent: "Node") -> "Node | None":
    """Return the assignment, or its `if` or `elif` if that holds nothing else. None if a block would be left empty."""
    remaining = [
        child for child in parent.named_children if child.type != "comment" and child.start_byte >= node.start_byte
    ]
    earlier = [child for child in parent.children if child.type != "comment" and child.end_byte <= node.start_byte]
    opens_block = bool(earlier) and earlier[-1].type in ("then", "else", "do", "{", ")")
    alone_in_block = opens_block and (len(remaining) == 1 or remaining[1].type.endswith("_clause"))
    if not alone_in_block:
        return node
    if len(remaining) > 1 or parent.type not in ("if_statement", "elif_clause"):
        return None
    nested = parent.type == "if_statement" and parent.parent and parent.parent.type != "program"
    return None if nested else parent


def _without(array: _Array, index: int, name: str) -> str:
    """Return the file without the item. An `+=` that would be left empty is removed too, where that is safe."""
    source, node = array.items.source, array.node
    appends_only_this = len(array.items.spans) == 1 and "+=" in source.text[span(source, node)[0] : array.items.open]
    if appends_only_this and node.parent and (statement := _removable_statement(node, node.parent)):
        start, end = span(source, statement)
        if source.starts_line(start):
            return source.spliced(source.without_lines(start, len(source.text[:end].rstrip())))
    return source.spliced(*array.listing.remove(index, name))


def _new_guard(source: SourceText, asked: Platform) -> str:
    """Return a condition for the platform, modelled on one in the script. Empty if the script has no model."""
    if asked.gpu.startswith("gfx") and not asked.gpu.endswith("X"):
        model = re.search(r'\[\[? "?\$\{?\w+\}?"? ==? "?(gfx[0-9a-f]+)"? \]\]?', source.text)
        if model:
            return model[0].replace(model[1], asked.gpu)
    for model in _IS_OFF.finditer(source.text) if asked.gpu else ():
        if evaluate(SHELL.parse(guard := f"{model[1]}!={model[2]}"), Terms()).certain.covers(asked):
            return guard
    known = asked.os in _OSTYPES and not asked.gpu and "OSTYPE" in source.text
    return f'[[ "${{OSTYPE}}" =~ ^{_OSTYPES[asked.os]} ]]' if known else ""


def _statement(array: _Array) -> "Node":
    node = array.node
    while node.parent and node.parent.type in ("if_statement", "elif_clause", "else_clause", "declaration_command"):
        node = node.parent
    return node


def _places_for_guard(arrays: list[_Array], name: str) -> Iterator[Span]:
    """Yield the statements that a new guard may follow: the last, and earlier ones as long as the rest only append."""
    source, later = arrays[0].items.source, None
    for start, end in sorted({span(source, _statement(array)) for array in arrays}, reverse=True):
        if later is not None and re.sub(r"(?m)#.*|\s", "", source.text[end:later]):
            return
        yield start, end
        if {*re.findall(r"\b(\w+\+?)=(?![=~])", source.text[start:end])} != {f"{name}+"} or re.search(
            rf"\$\{{?#?{name}\b|\b(?:unset|return|exit|source)\b", source.text[start:end]
        ):
            return
        later = start


def _add_guarded(arrays: list[_Array], name: str, guard: str, prefix: str, entry: str, note: str) -> str | None:
    last, source = arrays[-1], arrays[-1].items.source
    places = [*_places_for_guard(arrays, name)][: 1 if prefix else None]
    start, end = min(places, key=lambda place: placement.draw(entry, source.rest_of_line(place[0])))
    indent = source.indent(start)
    step = (
        next((source.indent(at).removeprefix(source.indent(last.items.open)) for at, _ in last.items.spans), "") or "  "
    )
    word = _word(prefix, entry) or ""
    inner = [f"# {note}", word] if note else [word]
    lines = [f"if {guard}; then", f"{step}{name}+=(", *(2 * step + line for line in inner), f"{step})", "fi"]
    return source.spliced(source.lines_after(end, [indent + line for line in lines])) if word else None


def _consumed_elsewhere(workspace: Workspace, source: SourceText, name: str) -> Matching | None:
    """Return how other scripts match the array's names, where this one only sets it for them."""
    if f"${{{name}[" in source.text:
        return None
    users = workspace.sources(workspace.search([f"${{{name}["], workspace.select(*SCRIPTS, ".github/workflows/*")))
    return next(filter(None, (consumed_as(user.text, name) for user in users)), None)


def _list(workspace: Workspace, source: SourceText, name: str, arrays: list[_Array]) -> NameList | None:
    reach = reach_of(workspace, source.path, name)
    words = [
        (array, at, _unquoted(source.text[a:b])) for array in arrays for at, (a, b) in enumerate(array.items.spans)
    ]
    targets = [text for *_, text in words if text and re.match("-?(//|@)", text)]
    prefix = "-" if any(text.startswith("-") for text in targets) else ""
    learned = (
        Matching.TARGET if targets else consumed_as(source.text, name) or _consumed_elsewhere(workspace, source, name)
    )
    texts = [text for *_, text in words]
    if (
        texts
        and all(text and workspace.has(text) and "test" in text for text in texts)
        and f"${{{name}[" in source.text
    ):
        learned = learned or Matching.EXACT  # The items are paths of test files, which the script compares itself.
    about_tests = learned and re.search("(?i)test|case|target|filter", name)
    if not about_tests and not is_list(workspace, source.path, name, by_name=False):
        return None
    items = [
        Item(
            entry,
            reach & array.guard,
            array.items.spans[at][0],
            array.listing.note(at, entry),
            partial(_without, array, at, entry),
        )
        for array, at, text in words
        if text and text.startswith(prefix) and (entry := text.removeprefix(prefix))
    ]

    per_platform = any(mentioned_in(_function(source, array.node)) != ALL for array in arrays)

    def slots(asked: PlatformSet, _: str) -> Iterator[Slot]:
        for array in sorted(arrays, key=lambda array: -len(array.items.spans)):
            yield Slot(reach & array.guard, partial(_add, array.listing, prefix))
        for platform in asked:
            if (guard := _new_guard(source, platform)) and not per_platform:
                add = partial(_add_guarded, arrays, name, guard, prefix)
                yield Slot(reach & evaluate(SHELL.parse(guard), Terms()), add, guard)

    mechanism, preference = (
        ("bazel-target-pattern", Preference.FALLBACK) if targets else ("shell-array", Preference.CUSTOM)
    )
    matching = matching_of(workspace, source.path, name, learned or Matching.EXACT)
    return NameList(source, name, mechanism, matching, reach, items, slots, preference)


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    root = parse(source, "bash")
    arrays: dict[str, list[_Array]] = defaultdict(list)
    skip_arrays = _skip_arrays(source)
    for node, name_node, value in _assignments(root):
        name, (start, end) = source.text[slice(*span(source, name_node))], span(source, value)
        if (
            is_list(workspace, source.path, name, by_name=name in skip_arrays)
            and f"${{{name}[" not in source.text[start:end]
        ):
            if value.has_error:
                raise Unreadable(source.path, source.line(start), f"the array {name} is not closed, or a quote in it")
            spans = tuple(span(source, child) for child in value.named_children if child.type != "comment")
            items = Brackets(source, start + 1, end - 1, spans, comma="")
            arrays[name].append(_Array(node, items, evaluate(guard_of(source, node), Terms()), Listing(items)))
    # The grammar rejects some valid scripts, so a syntax error is reported only if it hides a skip list.
    for found in re.finditer(r"(?m)^[ \t]*(\w+)\+?=\(", source.text) if root.has_error else ():
        if is_list(workspace, source.path, found[1]) and found[1] not in arrays:
            raise Unreadable(
                source.path, source.line(found.start()), f"the array {found[1]} is not closed, or a quote in it"
            )
    return [
        names for name, own in arrays.items() if (names := _list(workspace, source, name, _by_function(source, own)))
    ]


MECHANISM = ListMechanism(("shell-array", "bazel-target-pattern"), "shell", SCRIPTS, _search, _read)
