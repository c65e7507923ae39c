"""Tells whether a statement may leave a script. A block with no statement is a syntax error."""

import re

from bot.exclusions.syntax.text import SourceText

_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*")


def is_alone_in_block(source: SourceText, start: int, end: int) -> bool:
    before = _COMMENT.sub("", source.text[: source.line_start(start)]).rstrip()
    after = _COMMENT.sub("", source.text[source.line_end(end) :]).lstrip()
    return bool(re.search(r"(\b(then|else|do)|[{(])$", before[-10:]) and re.match(r"(fi|else|elif|done)\b|[})]", after))
