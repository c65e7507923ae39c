"""A call of a function that registers tests: its tests, and the keywords with which it leaves some of them out."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_

from bot.exclusions.conditions.terms import platforms_of_value
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery.cmake_project import commands_of
from bot.exclusions.discovery.cmake_reading.folder import Keyword, Registration, list_file_of, other_calls, read_folder
from bot.exclusions.discovery.cmake_reading.values import HOLE
from bot.exclusions.syntax.cmake import Command
from bot.exclusions.workspace import Workspace

LITERALS = ("SKIP", "DISABLE", "EXCLUDE", "UNSUPPORTED", "BROKEN", "NO_", "NOT_", "EXCEPT")
_OFF = {"SKIP", "SKIPPED", "DISABLE", "DISABLED", "EXCLUDE", "EXCLUDED", "UNSUPPORTED", "BROKEN"}
_NEGATIONS = {"NO", "NOT", "EXCEPT"}
_FILLERS = {"ON", "FOR", "IF", "IN", "TO", "TEST"}
_KINDS_OF_PLATFORM = re.compile(
    r"(BACKEND|EXECUTOR|PLATFORM|DEVICE|TARGET|ARCH|ARCHITECTURE|GPU|OS|SYSTEM|ADAPTER|DRIVER|SPACE|API|RUNTIME)(E?S)?"
)
_DECIDES = re.compile(r"(?im)^\s*(return|continue|(?!set_|get_)\w*test\w*)\s*\(|\bDISABLED\s+[\w\"$]")


def _subject(keyword: str) -> list[str] | None:
    """What a keyword leaves out, such as `BACKENDS` for `SKIP_BACKENDS`. It is None for any other keyword."""
    if not (keyword.isupper() and keyword.isidentifier()):
        return None
    words = keyword.split("_")
    rest = [word for word in words if word not in _OFF | _NEGATIONS | _FILLERS]
    is_off = _OFF.intersection(words) or (words[0] in _NEGATIONS and words[1:])
    return rest if is_off else None


def takes_platforms(keyword: str) -> bool:
    return (rest := _subject(keyword)) is not None and all(map(_KINDS_OF_PLATFORM.fullmatch, rest))


def flag_meaning(keyword: str) -> Truth | None:
    """Where a flag such as `NO_WINDOWS` or `DISABLED` leaves a test out."""
    if (rest := _subject(keyword)) is None:
        return None
    return (Truth.on(platforms_of_value("_".join(rest).lower())) or None) if rest else ALWAYS


def value_meaning(value: str) -> Truth:
    return Truth.on(platforms_of_value(value)) or Truth.unknown(value)


def _words(name: str) -> Counter[str]:
    return Counter(re.findall(rf"[A-Za-z0-9]+|{HOLE}", name))


@dataclass
class Call:
    command: Command
    tests: list[Registration]
    keywords: dict[str, Keyword]
    bodies: list[Command]  # of the functions between the call and `add_test`

    @cached_property
    def variants(self) -> dict[str, list[str]]:
        """Each test's name, with the words that tell it from the call's other tests."""
        words = {test.name: _words(test.name) for test in self.tests}
        shared = reduce(and_, words.values())
        return {name: [*(own - shared)] or [HOLE] * (HOLE in name) for name, own in words.items()}

    def left_out(self, where: Truth, value: str = "") -> list[str]:
        """The tests that go when the call leaves out this backend. With one test for each backend, that is one."""
        variants = self.variants
        own = [
            name.replace(HOLE, value)
            for name, words in variants.items()
            if any(word.lower() == value.lower() or value_meaning(word) == where for word in words)
            or (value and name.count(HOLE) == 1)
        ]
        is_by_backend = any(platforms_of_value(word) for words in variants.values() for word in words)
        is_backend = not where.is_certain or all(one.gpu and one.gpu == one.vendor for one in where.certain)
        every = [] if is_by_backend and is_backend else list(variants)
        return [name for name in dict.fromkeys(own or every) if HOLE not in name]

    def uses(self, keyword: str) -> list[Command]:
        """The commands in which the functions look at a keyword."""
        variable = re.compile(rf"\w_{re.escape(keyword)}\b")
        return [command for command in self.bodies if variable.search(command.text)]

    def obeys(self, keyword: str) -> bool:
        """True if the keyword decides whether a test is added or disabled, and not only how it is built."""
        for use in self.uses(keyword):
            block = next((own for inner in self.bodies for own in inner.blocks if own.opener is use), None)
            is_lookup = use.name == "list" and use.values[0] in ("FIND", "REMOVE_ITEM")
            if is_lookup or _DECIDES.search(use.source.text[use.end : block.end] if block else use.text):
                return True
        return False

    def values_of(self, keyword: str) -> range:
        """The indices of the keyword's values among the call's arguments."""
        words = self.command.values
        first = words.index(keyword) + 1 if keyword in words else len(words)
        last = next((at for at in range(first, len(words)) if words[at] in self.keywords), len(words))
        return range(first, min(last, first + 1) if self.keywords[keyword] is Keyword.ONE_VALUE else last)


def calls_in(workspace: Workspace, path: str, focus: str = "") -> list[Call]:
    """The calls in a file that register tests through functions with keywords."""
    list_file, tests = list_file_of(workspace, path), dict[Command, list[Registration]]()
    folder = read_folder(workspace, list_file, other_calls(workspace, list_file, focus))
    for test in folder.tests:
        if test.site.source.path == path and test.site in folder.keywords:
            tests.setdefault(test.site, []).append(test)
    bodies: dict[frozenset[object], list[Command]] = {}
    found = []
    for command, own in tests.items():
        blocks = {call.function: call.source.path for test in own for call in test.calls if call.function}
        if (key := frozenset(blocks)) not in bodies:
            every = (inner for file in set(blocks.values()) for inner in commands_of(workspace, file))
            bodies[key] = [inner for inner in every if inner.function in blocks]
        found.append(Call(command, own, folder.keywords[command], bodies[key]))
    return found
