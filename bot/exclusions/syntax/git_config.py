"""The syntax of git's configuration files, which `.gitmodules` shares."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_GAP = re.compile(r"(?>[ \t\r\n]++|[#;][^\n]*+)*+")
_HEADER = re.compile(r'\[([A-Za-z0-9.-]++)(?:[ \t]++"((?>[^"\\\n]|\\[^\n])*+)")?\]')
_KEY = re.compile(r"([A-Za-z][A-Za-z0-9-]*+)[ \t]*+(?:(=)|(?=\n))")
_ESCAPES = {"\n": "", "t": "\t", "b": "\b", "n": "\n", "\\": "\\", '"': '"'}


class Setting(NamedTuple):
    section: str  # in lower case, as is the key
    subsection: str
    key: str
    value: str | None  # None for a key that stands alone


def _value(text: str, start: int) -> tuple[str, int] | None:
    """The value that begins here and the position after it, or None if git would reject it."""
    pieces: list[str] = []
    spaces, is_quoted, at = 0, False, start
    while (character := text[at]) != "\n":
        at += 1
        if not is_quoted and character in "#;":
            return "".join(pieces), at - 1
        if not is_quoted and character in " \t\r":
            spaces += bool(pieces)
            continue
        pieces += " " * spaces
        spaces = 0
        if character == '"':
            is_quoted = not is_quoted
        elif character != "\\":
            pieces.append(character)
        elif text[at] in _ESCAPES:
            pieces += _ESCAPES[text[at]]
            at += 1
        else:
            return None
    return None if is_quoted else ("".join(pieces), at)


def settings(text: str) -> Iterator[Setting]:
    """Each setting in order, up to the first line that git would reject."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n") + "\n\n"
    section, subsection, at = "", "", 0
    while gap := _GAP.match(text, at):
        if header := _HEADER.match(text, gap.end()):
            section, _, dotted = header[1].lower().partition(".")
            subsection, at = dotted or re.sub(r"\\(.)", r"\1", header[2] or ""), header.end()
        elif (key := _KEY.match(text, gap.end())) and (read := _value(text, key.end())):
            yield Setting(section, subsection, key[1].lower(), read[0] if key[2] else None)
            at = read[1]
        else:
            return
