"""Strings of names in shell scripts, such as `SKIP="$SKIP a b"` and `SKIPPED+="|a"`."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.shell_guards import guard_at
from bot.exclusions.conditions.terms import Terms
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.formats.shell.arrays import SCRIPTS
from bot.exclusions.formats.shell.blocks import is_alone_in_block
from bot.exclusions.lists.consumption import is_left_out, matching_by, readers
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
from bot.exclusions.syntax.brackets import comment_above, named_note, without_comment_above
from bot.exclusions.syntax.shell_words import WORD, Joined, Word, is_plain, quoted
from bot.exclusions.syntax.text import SourceText, Span
from bot.exclusions.syntax.trees import parse
from bot.exclusions.workspace import Workspace

_ASSIGNMENT = re.compile(
    rf"(?m)^[ \t\ufeff]*(?:(?:export|local|readonly) +)?(\w+)(\+?)=(?=[\"'])({WORD})[ \t]*(?=#|\r?$)"
)
_SEPARATORS = {"|": r"\|(?:\\\r?\n)?|(?<=\w)\\\r?\n\|", ",": ",", " ": r"(?:\s|\\\r?\n)+"}
_REGEXES = (Matching.REGEX, Matching.WHOLE_REGEX)
_NAME = re.compile(r"(?!(?i:true|false|yes|no|on|off|none|not|and|or)$)[\^.(]*[A-Za-z_*][^\s=]*")


def _is_named(name: str) -> bool:
    return says_skip(name.replace("REGEX", "").replace("regex", ""))


def _search(workspace: Workspace) -> list[str]:
    found = workspace.sources(workspace.search(SKIP_LITERALS, workspace.select(*SCRIPTS)))
    return [source.path for source in found if any(_is_named(own[1]) for own in _ASSIGNMENT.finditer(source.text))]


@dataclass(frozen=True)
class _Assignment:
    word: Word
    variable: str
    adds: bool  # it keeps what the variable held
    joint: str
    where: Truth

    @property
    def joined(self) -> Joined:
        return Joined(self.word.source, *self.word.inner, _SEPARATORS[self.joint])

    @property
    def names(self) -> list[Span]:
        joined = self.joined
        return [part for part in joined.parts if is_plain(text := joined.text(part)) and _NAME.fullmatch(text)]

    def add(self, entry: str, note: str) -> str | None:
        source, joined = self.word.source, self.joined
        if re.search(rf"[\s{self.joint}]", entry) or not _NAME.fullmatch(entry) or not quoted(entry, self.word.quote):
            return None
        if not self.adds or len(self.names) != 1:
            return source.spliced(
                *comment_above(source, self.word.start, entry, note), joined.append(entry, self.joint)
            )
        # Each name has a line of its own.
        start, end = self.names[0]
        line = source.text[source.line_start(self.word.start) : start] + entry + source.text[end : self.word.end]
        lines = [f"{source.indent(self.word.start)}# {entry}: {note}", line] if note else [line]
        return source.spliced(source.lines_after(self.word.end, lines))

    def without(self, part: Span) -> str:
        source, word, joined = self.word.source, self.word, self.joined
        comments = without_comment_above(source, word.start, joined.text(part))
        others = [own for own in joined.parts if own != part and self.variable not in joined.text(own)]
        if not self.adds or others:
            return source.spliced(*comments, joined.without(part))
        if is_alone_in_block(source, word.start, word.end):
            return source.spliced(
                *comments, (source.line_start(word.start) + len(source.indent(word.start)), word.end, ":")
            )
        return source.spliced(*comments, source.without_lines(word.start, word.end))


def _matching(workspace: Workspace, source: SourceText, name: str, joint: str) -> Matching | None:
    """How the names are compared, or None if nothing shows that they are tests which are left out."""
    text = source.text
    if joint == "|":
        if is_left_out(text, name):
            return consumed_as(text, name)
        is_printed = re.search(rf"\b(echo|printf)\b.*\$\{{?{name}\b", text)
        handed_on = is_printed or f"export {name}" in text
        users = readers(workspace, source.path) if handed_on else []
        found = matching_by(workspace, users, source.path.rpartition("/")[2])
        return found if found in _REGEXES else None
    loop = re.search(rf"\bfor +(\w+) +in +\$\{{?{name}\b", text)
    is_compared = loop or re.search(rf"\$\{{?{name}\b.*(=~|== *\*|\| *grep)", text)
    if is_left_out(text, name):
        return consumed_as(text, name) or Matching.EXACT
    return Matching.EXACT if is_compared and re.search("(?i)test|case", f"{name} {loop[1] if loop else ''}") else None


def _list(workspace: Workspace, source: SourceText, name: str, found: list[re.Match[str]]) -> NameList | None:
    words = [Word(source, *own.span(3)) for own in found]
    joint = next((sign for sign in "|," if any(sign in word.text for word in words)), "")
    is_one_name = not joint and not any(" " in word.text for word in words)
    joint = "|" if is_one_name and _matching(workspace, source, name, "|") in _REGEXES else joint or " "
    learned = _matching(workspace, source, name, joint)
    if learned is Matching.GLOB or not (learned or is_list(workspace, source.path, name, by_name=False)):
        return None
    root, reach = parse(source, "bash"), reach_of(workspace, source.path, name)
    assignments = [
        _Assignment(
            word,
            name,
            bool(own[2] or re.search(rf"\$\{{?{name}\b", word.text)),
            joint,
            reach & evaluate(guard_at(source, root, own.start(1)), Terms()),
        )
        for own, word in zip(found, words, strict=True)
        if not word.is_in_pieces
    ]
    items, slots = [], []
    for index, own in enumerate(assignments):
        # A later assignment that does not add to the variable replaces these names.
        where = own.where - Truth.union(later.where for later in assignments[index + 1 :] if not later.adds)
        for part in own.names:
            text = own.joined.text(part)
            items.append(
                Item(text, where, part[0], named_note(source, own.word.start, text), partial(own.without, part))
            )
        is_replaced = any(not later.adds and not later.where.is_certain for later in assignments[index + 1 :])
        slots += [Slot(where, own.add)] if (own.names or joint == " ") and not is_replaced else []
    matching = matching_of(workspace, source.path, name, learned or Matching.EXACT)
    return NameList(source, name, "shell-string", matching, reach, items, lambda *_: slots[::-1]) if items else None


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    found: dict[str, list[re.Match[str]]] = defaultdict(list)
    for own in _ASSIGNMENT.finditer(source.text):
        if is_list(workspace, source.path, own[1], by_name=_is_named(own[1])):
            found[own[1]].append(own)
    return [names for name, own in found.items() if (names := _list(workspace, source, name, own))]


MECHANISM = ListMechanism(("shell-string",), "shell", SCRIPTS, _search, _read)
