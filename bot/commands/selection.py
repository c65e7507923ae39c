"""Reads tests, platforms, a ticket and a reason out of a command, in whatever order they were typed."""

import re
from collections.abc import Collection
from typing import TypeVar

from bot import failures
from bot.commands import options, prose
from bot.commands.markdown import Utterance
from bot.commands.model import Invalid, Selection
from bot.commands.reader import TEST_SHAPE, Reader, joined
from bot.commands.words import words_of
from bot.exclusions.model import Test

MAX_TESTS = 200
MAX_LINE = 5000

S = TypeVar("S", bound=Selection)

_PASTED = re.compile(
    r"(?:\d{4}-\d\d-\d\dT\S+ +)?(?:\[ +(?:FAILED|RUN) +\]|\b(?:FAIL|TIMEOUT|XPASS|UNRESOLVED): |\bFAILED )"
)
_SURELY_A_TEST = re.compile(r"(?<![\w/.:])(?:[A-Za-z_][\w/]+\.[A-Z_]\w|//\w|\w[\w/.]*::\w|(?:[Tt]est|Unit)_\w)[^\s,]*")
_PATH = re.compile(r"[\w.+-]+(?:/[\w.+-]+)+\.[a-z]+|[\w.+-]+\.test")
_TRAILING_PLACE = re.compile(r" (on [^()]{1,100})$")


def selection(kind: type[S], said: Utterance, features: Collection[str] = ()) -> S:
    if max(map(len, (said.rest, *said.items))) > MAX_LINE:
        raise Invalid("too_long", most=MAX_LINE)
    reader = Reader(features, said.job_urls)
    line, chosen = options.split(said.rest)
    reader.said |= chosen
    paste = _PASTED.search(line)
    reader.read(line[: paste.start()] if paste else line)
    pasted = [_without_place(reader, line[paste.start() :])] if paste else []
    named = bool(reader.tests)  # then what stands below may be the reason, or a log of many failures
    for item in said.items:
        if _PASTED.search(item):
            pasted.append(item.strip("`"))
        else:
            _read_item(reader, item, named)
    for text in filter(str.strip, (*pasted, "" if named else said.block)):
        lines = text.split("\n")
        names = failures.names_in(text) or (text.split() if all(len(row.split()) < 2 for row in lines) else [])
        if not names and not reader.tests:
            raise Invalid("nothing_in_paste")
        reader.tests += [Test(name, literal=True) for name in names]

    reason = reader.said.pop("reason", "")
    if not reader.is_reason_declared:
        if (
            not reader.tests
            and len(reason.split()) == 1
            and reason.lower() not in prose.ONE_WORD_REASONS
            and "://" not in reason
        ):
            reader.tests.append(Test(reason))
            reader.said.pop("doubtful", "")
            reason = ""
        if buried := _buried_test(reader.tests, reason, said.next_line[:MAX_LINE]):
            raise Invalid("buried_test", test=buried.strip("`.")[:200])
    tests = tuple({test.name: test for test in reader.tests if test.name}.values())
    if len(tests) > MAX_TESTS:
        raise Invalid("too_many_names", most=MAX_TESTS)
    reason = "; ".join(filter(None, (reason and reader.lead + reason, *reader.remarks)))
    return kind(tests, joined(reader.groups), tuple(reader.files), reason, **reader.said)


def _without_place(reader: Reader, paste: str) -> str:
    """The pasted line, after reading an `on gfx942` that was typed behind it."""
    place = _TRAILING_PLACE.search(paste)
    if not place or not reader.platforms_at(words_of(place[1])[1:])[0]:
        return paste
    reader.read(place[1])
    return paste[: place.start()]


def _read_item(reader: Reader, item: str, named: bool) -> None:
    """An item is one name, which may have spaces or a remark behind it. Below a named test it may be all remark."""
    if not (words := words_of(item)):
        return
    first = words[0]
    is_name = first.quoted or _SURELY_A_TEST.match(item) or _PATH.fullmatch(first.text)
    if named and not is_name and (words[1:] or prose.starts_a_reason(first.text)):
        reader.remarks.append(item)
        return
    remark = item[words[1].start :] if words[1:] else ""
    if not first.quoted and not (re.match(r"[(#]|\w+ \w", remark) and TEST_SHAPE.match(first.text)):
        reader.tests.append(Test(item))
        return
    if (place := re.match(r"\(?(?:only )?on ([^)]+)", remark)) and reader.platforms_at(words_of(place[1]))[0]:
        raise Invalid("unclear_platforms")  # one command has one set of platforms
    reader.tests.append(Test(first.text))
    reader.remarks += [remark] if remark else []


def _buried_test(tests: Collection[Test], reason: str, next_line: str) -> str:
    """A name that stands in the reason, but was probably meant as a test to disable."""
    if not tests and (sure := _SURELY_A_TEST.search(f"{reason} {next_line}")):
        return sure[0]  # without a question, all failing tests would be taken
    words, known = [word.text for word in words_of(reason)], {test.name for test in tests}
    for at, word in enumerate(words[1:], 1):
        before = words[at - 1].lower()
        is_listed = before not in prose.LINKS and (not tests or at == 1 or before in ("and", "also"))
        if is_listed and word not in known and (_PATH.fullmatch(word) or _SURELY_A_TEST.match(word)):
            return word
    return ""
