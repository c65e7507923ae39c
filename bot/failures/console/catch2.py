"""Catch2 2 and 3, with the console and compact reporters.

The compact reporter names no case. With the other, a case gets the same heading for a failure, a skip and a warning.
"""

import re
from collections import Counter
from itertools import combinations

from bot.failures.collector import MAX_EXCERPTS
from bot.failures.console.lines import Line
from bot.failures.console.scope import Ending, Reader, Scope
from bot.failures.evidence import Evidence, describe, describe_as

WIDTH = 79
MAX_TOLD_APART = 12
_DOTS, _DASHES = "." * WIDTH, "-" * WIDTH
_VERDICT = re.compile(r"(?::\d+|\(\d+\)): (FAILED|SKIPPED):$")
_FILTER = re.compile(r'Filters: "?(.+?)"?$')
_TOTALS = re.compile(r"test cases: +\d+ \||All tests passed \(.* in (\d{1,9}) test cases?\)|No tests ran$")
_COMPACT_FAILURE = re.compile(r"\S+\.(?:c|cc|cpp|cxx|cu|cuh|hip|h|hh|hpp|mm)(?::\d+|\(\d+\)): (?:failed|FAILED): ")
_COMPACT_TOTALS = re.compile(
    r"(Passed|Failed) (?:all |(both) )?(\d{1,9})? ?test cases?(?:, failed| with| \(no) "
)  # Catch2 2
_FAILED = re.compile(r"\b([1-9]\d{0,8}) failed(?! as expected)")
_EXPECTED = re.compile(r"(\d{1,9}) failed as expected")


class Catch2(Reader):
    CUES = (
        *(f"{_DOTS}{ending}" for ending in "\n\r\x1b \t"),
        *("FAILED:", "SKIPPED:", "Filters: ", "test cases: ", "All tests passed", "No tests ran"),
        *(": failed: ", " failed:\x1b", " test case"),
    )

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._case, self._heading = "", [""]
        self._filter = ""
        self._failed: dict[str, Evidence] = {}  # These wait for the totals, which may show expected failures.
        self._assertions: Counter[str] = Counter()  # The number of failed assertions in each case.
        self._unnamed: Evidence | None = None
        self._shown: dict[str, bool] = {}  # The relevant cases that had a heading, and whether each was skipped.

    def read(self, line: Line) -> None:
        text = line.text
        if text == _DOTS:
            self._read_heading(line.previous(24))
        elif (verdict := _VERDICT.search(text)) and self._case:
            if verdict[1] == "SKIPPED":
                if self._case in self._shown:
                    self._shown[self._case] = True
                return
            self._assertions[self._case] += 1
            if self._case not in self._failed:
                message = line.following(lambda later: not later, limit=24)
                self._failed[self._case] = describe([*self._heading, text, *message])
                if len(self._failed) >= MAX_EXCERPTS:
                    self.finish(line, Ending.EXITED)
        elif chosen := _FILTER.match(text):
            self.finish(line, Ending.EXITED)
            self._filter = chosen[1]
        elif totals := _TOTALS.match(text):
            passed = re.search(r"(\d{1,9}) passed", text)
            failed = _FAILED.search(text)
            self._conclude(line, int(totals[1] or (passed[1] if passed else 0)), int(failed[1]) if failed else 0)
        elif totals := _COMPACT_TOTALS.match(text):
            count = 2 if totals[2] else int(totals[3] or 0)
            self._conclude(line, *((count, 0) if totals[1] == "Passed" else (0, count)))
        elif not self._unnamed and _COMPACT_FAILURE.match(text):
            self._unnamed = describe_as([text], text.partition(" for: ")[0])

    def finish(self, line: Line, ending: Ending) -> None:
        for case, evidence in self._failed.items():
            self.collector.fail(case, "catch2", evidence)
        if self._unnamed and not self._failed:
            self.collector.fail_unnamed(self._unnamed)
        self.collector.start_process()
        self._failed, self._shown, self._case, self._filter = {}, {}, "", ""
        self._assertions, self._unnamed = Counter(), None

    def _read_heading(self, lines: list[str]) -> None:
        rules = [at for at, text in enumerate(lines) if text.endswith(_DASHES)]
        if len(rules) >= 2 and (heading := lines[rules[-2] + 1 : rules[-1]]):
            self._heading, self._case = heading, self._unwrap(heading)
            if self._case in self.collector.watch or self._case in self.collector.entries:
                self._shown.setdefault(self._case, False)

    def _unwrap(self, heading: list[str]) -> str:
        """Catch2 wraps a long name, and indents sections by two. A wrapped name hangs under its first `: `."""
        hang = heading[0].find(": ") + 2 if ": " in heading[0] else 0
        name = previous = heading[0]
        for text in heading[1:]:
            rest = text.lstrip()
            if len(text) - len(rest) not in (0, hang) or not rest:
                break
            if len(previous) == WIDTH and re.search(r"\w-$", previous):
                name = name[:-1] + rest
            else:
                name += rest if re.search(r"\S[:./\\=*+-]$", previous) or rest[0] in "<(" else f" {rest}"
            previous = text
        if name == heading[0]:
            return name
        # Wrapping hides whether there was a space, so we prefer a spelling that was seen elsewhere.
        known = (self.scope.name, self._filter, *self.collector.watch)
        return next((other for other in known if other.replace(" ", "") == name.replace(" ", "")), name)

    def _conclude(self, line: Line, passed: int, failed: int) -> None:
        self.collector.passed += passed
        self.collector.ran = True
        if passed == 1 and self._filter and line.text.startswith(("All", "Passed")):
            self._shown.setdefault(self._filter, False)
        for case, skipped in self._shown.items():
            if skipped:
                self.collector.skip(case, "catch2")
            elif case not in self._failed:
                self.collector.succeed(case, "catch2", count=False)
        if not failed:
            self._failed, self._unnamed = {}, None
            self.scope.last_success = line.start
        elif self._failed:
            self._drop_expected(line, failed)
        else:
            self._unnamed = self._unnamed or describe([*line.previous(12), line.text])
            if re.fullmatch(r"test cases: 1 \| 1 failed", line.text) and re.fullmatch(r'[^*\[~,"#]+', self._filter):
                self._failed[self._filter] = self._unnamed
        self.finish(line, Ending.EXITED)

    def _drop_expected(self, line: Line, failed: int) -> None:
        """A `[!mayfail]` case is printed like any failure, so only the totals of assertions can tell it apart."""
        cases, assertions = _EXPECTED.search(line.text), _EXPECTED.search("".join(line.following(limit=1)))
        if cases and assertions and failed + int(cases[1]) == len(self._failed) <= MAX_TOLD_APART:
            choices = combinations(self._failed, int(cases[1]))
            fitting = [
                set(some) for some in choices if sum(self._assertions[case] for case in some) == int(assertions[1])
            ]
            for case in set.intersection(*fitting) if fitting else ():
                del self._failed[case]
