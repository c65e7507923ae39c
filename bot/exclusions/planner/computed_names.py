"""The names that macros, build scripts and generators could give to tests, without running any of them."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from bot.exclusions.planner.mentions import BUILDS, COMPILED, DATA, INCLUDED, SCRIPTS, Mentions, words_in
from bot.testnames import glob_matches

MAX_PIECES = 8
MAX_NAME = 200

_DEFINE = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)((?:.*\\\r?\n)*.*)")
_TEST_MACRO = r"(?:TEST(?:_[FP])?|TEST_CASE\w*|TEST_SUITE\w*|TEST_|SCENARIO)\s*\("
_DEFINES_TEST = re.compile(_TEST_MACRO)
_PASTES = re.compile(r"#|\b[A-Z_]*(?:CAT|JOIN|PASTE|STRINGI)\w*\s*\(")
_FRAMEWORKS_INSIDE = re.compile(r"define\s+(?:INTERNAL_CATCH_|CATCH_|GTEST_\w+_\(|DOCTEST_)")
_IDENTIFIER = re.compile(r"\w+", re.ASCII)
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*[\s\S]*?\*/')
# A name that is a call, as in `TEST(JOIN(Rnn, Half), Forward)`, or a string beside a macro.
_NAME_IS_COMPUTED = re.compile(_TEST_MACRO + r'\s*(?:(?:\w+\s*,\s*)?\w+\s*[("]|"[^"\n]*"\s*["\w+])')
_REGISTERS = re.compile(r"RegisterTest\w*\s*\(|REGISTER_TEST_CASE|MakeAndRegisterTestInfo|make_test_case|AutoReg\b")
_WRITES_TESTS = re.compile(
    _TEST_MACRO + r"""|["'](?:def )?[Tt]est\w*(?:[{%$]|["']\s*[+%])|def test\w*[{%$]|(?:setattr|exec)\(.*[Tt]est"""
    r"|globals\(\)\[|pytest_collect_file|add_test\("
)
_FORMAT = re.compile(r"%\d*[sdi]|\\[nt]")
# A name's fixed start, as in `f"Rnn_{kind}"`, `"Rnn_" + kind`, `Rnn_@KIND@` and `add_test(NAME rnn_${ARCH})`.
_START_IN_SCRIPT = re.compile(r"""\b(\w+)(?:[{@$]|%\d*[sd]|["']\s*(?:\+|<<))""")
_CTEST_NAME = re.compile(r"""(?i)add_\w*test\w*\s*\(\s*(?:NAME\s+)?"?([^\s")]*\$[^\s")]*)""")
# A build is told these from outside, so no file has to spell them.
_FROM_OUTSIDE = re.compile(r"[\d_.-]|gfx[\da-f]+|sm_?\d+a?|linux|windows|cuda|hip|rocm|amd|nvidia|debug|release|exe")


@lru_cache(maxsize=2**12)
def _skips(name: str) -> tuple[tuple[int, ...], ...]:
    """For each place in the name, the places that need no word to be reached from there."""
    ends: list[tuple[int, ...]] = [(at,) for at in range(len(name) + 1)]
    for at in reversed(range(len(name))):
        if found := _FROM_OUTSIDE.match(name, at):
            ends[at] = (at, *ends[found.end()])
    return tuple(ends)


class Pieces:
    """The words that one piece of code has at hand, and the globs for the names that it fills with anything."""

    def __init__(self, words: Iterable[str], globs: Iterable[str] = (), *, runs: bool = False) -> None:
        self._words = {word.strip("_") for word in words} - {""}
        self._globs = {glob.lower() for glob in globs if len(re.sub(r"(?i)tests?|[\W\d_]", "", glob)) >= 3}
        self._runs = runs

    @cached_property
    def _joined(self) -> str:
        return f" {' '.join(self._words)} "

    def may_fill(self, suite: str) -> bool:
        """True if this is a program that knows the suite. It may take the names of its cases from anywhere."""
        return self._runs and suite.lower().strip("_") in self._words

    def fits(self, name: str) -> bool:
        return any(glob_matches(glob, name.lower()) for glob in self._globs)

    def can_make(self, name: str, *, is_loose: bool, most: int = MAX_PIECES) -> bool:
        """True if a few of the words, with numbers and separators, spell the name. A loose one may cut into words."""
        if len(name) > MAX_NAME or self.fits(name):
            return True
        name = name.lower()
        skips, seen = _skips(name), set[int]()
        reached = {0, *(end for end in range(1, len(name)) if is_loose and f"{name[:end]} " in self._joined)}
        for _ in range(most + 1):
            starts = {start for at in reached for start in skips[at]} - seen
            if len(name) in starts or (is_loose and any(f" {name[at:]}" in self._joined for at in starts)):
                return True
            seen |= starts
            reached = {end for at in starts for end in range(at + 1, len(name) + 1) if name[at:end] in self._words}
        return False


def generators(mentions: Mentions) -> list[Pieces]:
    builds = {path: text for path, text in mentions.texts.items() if path.endswith(BUILDS)}
    build_words = mentions.words_of(builds)
    globs = (re.sub(r"\$[{<].*[}>]", "*", name) for text in builds.values() for name in _CTEST_NAME.findall(text))
    # `file(STRINGS cases.txt ...)` takes names from a file.
    lists = mentions.named_by([path for path, text in builds.items() if re.search(r"\(\s*(STRINGS|READ)\b", text)])
    found = [Pieces(build_words | mentions.words_of(lists) | mentions.path_words, globs)]
    given = {name for text in builds.values() for name in re.findall(r"(?:-D|\b)([A-Z][A-Z\d_]+)=", text)}
    found += _macros(mentions, dict.fromkeys(given, build_words))
    programs = [
        path
        for path, text in mentions.texts.items()
        if (path.endswith((*COMPILED, *INCLUDED)) and _REGISTERS.search(text) and not _is_framework(text))
        or (path.endswith(SCRIPTS) and _WRITES_TESTS.search(text))
    ]
    if programs:  # they share one set of words, because each may read any data file
        data = [*mentions.named_by(programs), *(path for path in mentions.texts if path.endswith(DATA))]
        texts = [mentions.texts[path] for path in programs]
        own = mentions.words_of(programs).union(*(words_in(_FORMAT.sub(" ", text)) for text in texts))
        starts = (f"{start}*" for text in texts for start in _START_IN_SCRIPT.findall(text))
        found += [Pieces(own, starts, runs=True), Pieces(own | mentions.words_of(data) | mentions.path_words)]
    return found


def _is_framework(text: str) -> bool:
    """True for a vendored test framework. It pastes tokens too, but leaves a test's name as it is."""
    return len(_FRAMEWORKS_INSIDE.findall(text)) >= 3


def _identifiers(code: str) -> set[str]:
    return set(_IDENTIFIER.findall(_COMMENT.sub(lambda found: found[1] or " ", code)))


def _macros(mentions: Mentions, given: dict[str, set[str]]) -> Iterator[Pieces]:
    """For each file that defines tests through a macro, its words and those of every macro that it comes to use.

    `given` has the macros that the build defines, with the words that they may stand for.
    """
    texts = mentions.texts.items()
    sources = {path: text for path, text in texts if path.endswith((*COMPILED, *INCLUDED)) and not _is_framework(text)}
    bodies: dict[str, set[str]] = {}
    defining, pasting = set(), set()
    for text in sources.values():
        for name, body in _DEFINE.findall(text):
            bodies.setdefault(name, set()).update(_identifiers(body))
            if _DEFINES_TEST.search(body) or _REGISTERS.search(body):
                defining.add(name)
            if _PASTES.search(body) or _NAME_IS_COMPUTED.search(body):
                pasting.add(name)
    for marked in (defining, pasting):
        while more := {name for name, words in bodies.items() if name not in marked and not marked.isdisjoint(words)}:
            marked |= more
    making = {name.lower() for name in defining & pasting}
    for path, text in sources.items():
        if not mentions.words[path].isdisjoint(making) or _NAME_IS_COMPUTED.search(text):
            reached: set[str] = set()
            more = _identifiers("\n".join([text, *(mentions.texts[table] for table in mentions.fragments_in(path))]))
            while more:
                reached |= more
                more = set().union(*(bodies[name] for name in more & bodies.keys())) - reached
            yield Pieces(set(map(str.lower, reached)).union(*(given[name] for name in reached & given.keys())))
