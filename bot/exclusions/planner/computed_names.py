"""The names that macros, build scripts and generators could give to tests, without running any of them."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from bot.exclusions.planner.mentions import BUILDS, COMPILED, DATA, INCLUDED, SCRIPTS, Mentions, words_in

MAX_PIECES = 8

_DEFINE = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)((?:.*\\\r?\n)*.*)")
_TEST_MACRO = r"\b(?:\w+_)?(?:TEST(?:_[FP])?|TEST_CASE\w*|TEST_SUITE\w*|SCENARIO)\s*\("
_DEFINES_TEST = re.compile(_TEST_MACRO)
# A name that is a call, as in `TEST(JOIN(Rnn, Half), Forward)`, or a string beside a macro.
_NAME_IS_COMPUTED = re.compile(_TEST_MACRO + r'\s*(?:(?:\w+\s*,\s*)?\w+\s*[("]|"[^"\n]*"\s*["\w])')
_REGISTERS = re.compile(r"RegisterTest\w*\s*\(|REGISTER_TEST_CASE|MakeAndRegisterTestInfo|make_test_case|AutoReg\b")
_WRITES_TESTS = re.compile(
    _TEST_MACRO + r"""|["'](?:def )?test\w*(?:[{%$]|["']\s*[+%])|def test\w*[{%$]|\b(?:setattr|exec|type)\(.*[Tt]est"""
    r"|globals\(\)\[|pytest_collect_file"
)
_PLACEHOLDER = re.compile(r"%\d*[sdi]|\\[nt]")


class Pieces:
    """The words that one piece of code has at hand."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = {word.strip("_") for word in words} - {""}

    @cached_property
    def _joined(self) -> str:
        return f" {' '.join(self._words)} "

    def can_make(self, name: str, *, is_loose: bool) -> bool:
        """True if a few of the words, with numbers and separators, spell the name. A loose one may cut into words."""
        name, reached = name.lower(), {0}
        for _ in range(MAX_PIECES):
            starts = {at + len(re.split(r"[a-z]", name[at:], maxsplit=1)[0]) for at in reached} | reached
            starts |= {at + 1 for at in reached if name[at : at + 1] in "_-." and at < len(name)}
            if len(name) in starts or (is_loose and any(f" {name[at:]}" in self._joined for at in starts)):
                return True
            ends = {end for at in starts for end in range(at + 1, len(name) + 1) if name[at:end] in self._words}
            if is_loose and 0 in starts:
                ends |= {end for end in range(1, len(name)) if f"{name[:end]} " in self._joined}
            if not (reached := ends):
                return False
        return len(name) in reached


def generators(mentions: Mentions) -> list[Pieces]:
    paths, data = mentions.path_words, mentions.words_of(*(f"*{suffix}" for suffix in DATA))
    found = [Pieces(mentions.words_of(*(f"*{name}" for name in BUILDS)) | paths), *_macros(mentions)]
    for path, text in mentions.texts.items():
        registers = path.endswith((*COMPILED, *INCLUDED)) and _REGISTERS.search(text)
        if registers or (path.endswith(SCRIPTS) and _WRITES_TESTS.search(text)):
            found.append(Pieces(words_in(_PLACEHOLDER.sub(" ", text)) | mentions.words[path] | data | paths))
    return found


def _macros(mentions: Mentions) -> Iterator[Pieces]:
    """For each file that defines tests through a macro, its words and those of every macro that it comes to use."""
    sources = {path: text for path, text in mentions.texts.items() if path.endswith((*COMPILED, *INCLUDED))}
    bodies: dict[str, set[str]] = {}
    defining, pasting = set(), set()
    for text in sources.values():
        for name, body in _DEFINE.findall(text) if "define" in text else ():
            bodies.setdefault(name.lower(), set()).update(words_in(body))
            defining |= {name.lower()} if _DEFINES_TEST.search(body) else set()
            pasting |= {name.lower()} if "#" in body else set()
    for marked in (defining, pasting):
        while more := {name for name, words in bodies.items() if name not in marked and not marked.isdisjoint(words)}:
            marked |= more
    for path, text in sources.items():
        words = mentions.words[path]
        if not words.isdisjoint(defining & pasting) or ("TEST" in text and _NAME_IS_COMPUTED.search(text)):
            reached = set(words)
            while more := {word for name in reached & bodies.keys() for word in bodies[name]} - reached:
                reached |= more
            yield Pieces(reached)
