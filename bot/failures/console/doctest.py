"""doctest for C++, with the console reporter. A case gets a heading whenever it has anything to show."""

import re

from bot.failures.collector import MAX_EXCERPTS
from bot.failures.console.lines import Line
from bot.failures.console.scope import Ending, Reader, Scope
from bot.failures.evidence import TIMED_OUT, Evidence, describe, describe_as

HEADING = re.compile(r"TEST CASE:  (.+)|  (Scenario: .+)")
ERROR = re.compile(r"(\S.*?)(?::\d+|\(\d+\)): (?:FATAL )?ERROR: (.*)")
_ABOVE_HEADING = re.compile(r"TEST SUITE: |DESCRIPTION: |.*(?::\d+|\(\d+\)):$")
_TOTALS = re.compile(r"\[doctest\] test cases: +(\d{1,9}) \| +(\d{1,9}) passed \| +(\d{1,9}) failed")
_TOO_SLOW = "Test case exceeded time limit"


class Doctest(Reader):
    CUES = ("TEST CASE:  ", "  Scenario: ", "ERROR: ", "arking it as ", _TOO_SLOW, "[doctest] ")

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._case = ""
        self._failed: dict[str, Evidence] = {}  # A later line may say that the case was allowed to fail.
        self._shown: set[str] = set()  # The relevant cases that had a heading.

    def read(self, line: Line) -> None:
        text = line.text
        if heading := HEADING.match(text):
            if heading[1] or _ABOVE_HEADING.match("".join(line.previous(1))):
                self._case = heading[1] or heading[2]
                if self._case in self.collector.watch or self._case in self.collector.entries:
                    self._shown.add(self._case)
        elif totals := _TOTALS.match(text):
            self._conclude(line, *map(int, totals.groups()))
        elif text.startswith("[doctest] doctest version"):
            self.finish(line, Ending.EXITED)
        elif self._case:
            self._read_verdict(line)

    def finish(self, line: Line, ending: Ending) -> None:
        for case, evidence in self._failed.items():
            self.collector.fail(case, "doctest", evidence)
        if self._failed:
            self.collector.start_process()
        self._case, self._failed, self._shown = "", {}, set()

    def _read_verdict(self, line: Line) -> None:
        text, case = line.text, self._case
        if "so marking it as not failed" in text:
            self._failed.pop(case, None)
            self._shown.discard(case)
        elif case in self._failed:
            return
        elif error := ERROR.match(text):
            lines = [case, text, *line.following(lambda later: not later or later.startswith("=" * 20), limit=24)]
            self._failed[case] = describe_as(lines, f"{error[1]} {error[2]}")
        elif text.startswith(_TOO_SLOW):
            self._failed[case] = Evidence(describe([case, text]).excerpt, TIMED_OUT)
        elif text.endswith("arking it as failed!"):
            self._failed[case] = describe_as([case, text], text)
        if len(self._failed) >= MAX_EXCERPTS:
            self.finish(line, Ending.EXITED)

    def _conclude(self, line: Line, _ran: int, passed: int, failed: int) -> None:
        self.collector.passed += passed
        self.collector.ran = True
        for case in sorted(self._shown - self._failed.keys()):
            self.collector.succeed(case, "doctest", count=False)
        if not failed:
            self._failed = {}
            self.scope.last_success = line.start
        elif not self._failed:
            self.collector.fail_unnamed(lambda: describe([*line.previous(12), line.text]))
        self.finish(line, Ending.EXITED)
