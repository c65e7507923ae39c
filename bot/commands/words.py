"""Splits a command's line into words. A quoted name is one word, and so is `AMD && Vulkan`."""

import re
from dataclasses import dataclass

_OPERAND = r"[(!]*+(?:(?<=[(!])\ [(!\ ]*+)?[\w.:=/+-]++(?>\ ?\))*+"
_WORD = re.compile(
    rf"""(?P<ticks>`++)(?P<code>.+?)(?P=ticks)
      | ["“”](?P<double>[^"“”]+)["“”] | (?<!\w)['\u2018](?P<single>[^'\u2018\u2019]+)['\u2019](?!\w)
      | (?P<bare>[\w.+-]+\ ::\ [^\s,]+ | https?://[^\s,]+
          | {_OPERAND}(?:(?:\ *+(?:&&|\|\|?)\ *+|\ ++\+\ ++){_OPERAND})+(?![^\s,.!;])
          | (?:<[^<>]*>|\[[^\[\]]*\]|[^\s,])+ | ,)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Word:
    text: str
    quoted: bool
    start: int


def words_of(line: str) -> list[Word]:
    return [
        Word(
            (match["code"] or match["double"] or match["single"] or _without_full_stop(match["bare"])).strip(),
            not match["bare"],
            match.start(),
        )
        for match in _WORD.finditer(line)
    ]


def _without_full_stop(word: str) -> str:
    return word if word == "!" else word.rstrip(".!;") or ","
