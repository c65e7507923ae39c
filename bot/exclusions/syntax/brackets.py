"""Adds and removes the items between two brackets, in the layout that they have."""

import re
from dataclasses import dataclass

from bot.exclusions.syntax import placement
from bot.exclusions.syntax.text import Note, SourceText, Span, Splice, Unshared

_COMMENTED_OUT = re.compile(r"""\s*#+\s*("[^"]*"|'[^']*'),?\s*(#.*)?""")
_NAMED = re.compile(r"(?!(?i:todo|note|fixme)\b)(\S+): (.+)")
_SHARING = re.compile(r"\S+,")


@dataclass(frozen=True)
class Brackets:
    source: SourceText
    open: int  # just after the opening bracket
    close: int  # at the closing bracket
    spans: tuple[Span, ...]
    comma: str = ","  # empty where white space separates
    last_comma: bool = True  # True if the syntax allows a comma after the last item

    def end_of(self, index: int) -> int:
        """Return the offset just after the item and its comma."""
        end = self.spans[index][1]
        found = re.compile(r"[ \t]*,").match(self.source.text, end) if self.comma else None
        return found.end() if found else end

    def _ends_line(self, index: int) -> bool:
        return self.source.rest_of_line(self.end_of(index)).lstrip()[:1] in ("", "#")

    def is_alone(self, index: int) -> bool:
        return self.source.starts_line(self.spans[index][0]) and self._ends_line(index)

    def _comments(self, start: int) -> list[Span]:
        """Return the comments above an item, leaving out any commented-out item and the comments above that."""
        comments = self.source.comments_above(start)
        out = [at for at, (a, b) in enumerate(comments) if _COMMENTED_OUT.fullmatch(self.source.text[a:b])]
        return comments[out[-1] + 1 :] if out else comments

    def note(self, index: int, name: str = "") -> Note:
        source, start = self.source, self.spans[index][0]
        if self.is_alone(index):
            trailing = source.rest_of_line(self.end_of(index)).strip()
            return Note.read(trailing or source.words(self._comments(start)))
        return named_note(source, self.open, name)

    def add(self, text: str, note: str = "", name: str = "", index: int | None = None) -> list[Splice]:
        """Return the splices that append an item, or insert it before `index`.

        If the item shares its line, the note goes above the opening bracket as `# name: note`.
        """
        source, count = self.source, len(self.spans)
        above = comment_above(source, self.open, name, note)
        if index is not None and index < count:
            start = self.spans[index][0]
            if not source.starts_line(start):
                return [*above, (start, start, f"{text}{self.comma} ")]
            top = next(iter(source.comments_above(start)), (start,))[0]
            comment = f"  # {note}" if note else ""
            return [source.lines_before(top, [source.indent(start) + text + self.comma + comment])]
        if not count:
            if source.line(self.open) == source.line(self.close):
                return [*above, (self.open, self.open, text)]
            indent = source.indent(self.close) + "    "
            item = text + self.comma if self.last_comma else text
            lines = [f"# {note}", item] if note else [item]
            return [source.lines_after(self.open, [indent + line for line in lines])]
        start, end = self.spans[-1]
        if not self.is_alone(count - 1):
            if source.starts_line(start) and not note:
                return [(end, end, self.comma + source.newline + source.indent(start) + text)]
            return [*above, (end, end, f"{self.comma} {text}")]
        trailing = self.end_of(count - 1) > end
        item = text + self.comma if trailing else text
        lines = [f"# {note}", item] if note and not self._under(note) else [item]
        joint = [] if trailing else [(end, end, self.comma)]
        return [*joint, source.lines_after(end, [source.indent(start) + line for line in lines])]

    def _under(self, note: str) -> bool:
        comments = (self.source.comments_above(start) for start, _ in reversed(self.spans))
        return self.source.words(next(filter(None, comments), [])) == note

    def remove(self, index: int, name: str = "") -> list[Splice]:
        """Return the splices that remove the item, and its comment unless the next item shares that comment."""
        source, (start, end), last = self.source, self.spans[index], index == len(self.spans) - 1
        if not self.is_alone(index):
            if index and (last or not source.starts_line(start)):
                before = self.spans[index - 1][1]
                cut = (start, end) if "#" in source.text[before:start] else (before, end)
            else:
                cut = (start, self.end_of(index) if last or self._ends_line(index) else self.spans[index + 1][0])
            return [*without_comment_above(source, self.open, name), (*cut, "")]
        shared = not last and source.line(self.spans[index + 1][0]) == source.line(end) + 1
        comments = [] if shared else self._comments(start)
        return [source.without_lines(comments[0][0] if comments else start, end), *self.without_last_comma(index)]

    def without_last_comma(self, index: int) -> list[Splice]:
        """Return the splice that hands the lack of a comma on, when the last item is removed."""
        is_bare = index and index == len(self.spans) - 1 and self.comma and self.end_of(index) == self.spans[index][1]
        return [(self.spans[index - 1][1], self.end_of(index - 1), "")] if is_bare else []


def comment_above(source: SourceText, offset: int, name: str, note: str) -> list[Splice]:
    """Return the splice for `# name: note`. Names that share a note stand above it as `# name,`, one on each line."""
    if not note or source.text[: source.line_start(offset)].rstrip("\r\n").endswith("\\"):
        return []
    indent, above = source.indent(offset), source.comments_above(offset)
    heads = {span: found for span in above if (found := _NAMED.fullmatch(source.words([span])))}
    same = [span for span, found in heads.items() if found[2] == note]
    if same and _SHARING.fullmatch(f"{name},") and not isinstance(note, Unshared):
        return [source.lines_before(same[0][0], [f"{indent}# {name},"])]
    # Below any note of this form is as good as below the last, and two new notes seldom meet there.
    ends = {source.next_line(span[1]): found[1] for span, found in heads.items() if _is_whole(source, span, above)}
    start = min({source.line_start(offset): "", **ends}.items(), key=lambda end: placement.draw(name, end[1]))[0]
    return [source.lines_before(start, [f"{indent}# {name}: {note}"])]


def _is_whole(source: SourceText, comment: Span, among: list[Span]) -> bool:
    """False if the next comment line may continue this one."""
    following = (source.words([span]) for span in among if span > comment)
    return (words := next(following, None)) is None or bool(_NAMED.fullmatch(words) or _SHARING.fullmatch(words))


def _comments_naming(source: SourceText, offset: int, name: str) -> list[Span]:
    named = re.compile(rf"{re.escape(name)}(:(?!:)|\s+\(|\s+is\b|,?$)")
    return [span for span in source.comments_above(offset) if name and named.match(source.words([span]))]


def named_note(source: SourceText, offset: int, name: str) -> Note:
    own = _comments_naming(source, offset, name)
    if source.words(own) != f"{name},":
        return Note.read(source.words(own).removeprefix(name).lstrip(": "))
    below = (source.words([span]) for span in source.comments_above(offset) if span > own[0])
    found = _NAMED.fullmatch(next((words for words in below if not _SHARING.fullmatch(words)), ""))
    return Note.read(found[2] if found else "")


def without_comment_above(source: SourceText, offset: int, name: str) -> list[Splice]:
    """Return the splices that remove a name's comment. A note that it shares goes to the name above it."""
    splices, above = [], source.comments_above(offset)
    for span in _comments_naming(source, offset, name):
        found, before = _NAMED.fullmatch(source.words([span])), above[: above.index(span)][-1:]
        if found and _SHARING.fullmatch(source.words(before)):
            splices.append((source.text.rindex(",", *before[0]), before[0][1], f": {found[2]}"))
        splices.append(source.without_lines(*span))
    return splices
