"""gtest-parallel, which starts a process for each test. It shows a pass only as a line of progress."""

import re

from bot.failures.console.gtest import NAME
from bot.failures.console.lines import Line
from bot.failures.console.scope import Ending, Reader, Scope
from bot.failures.evidence import TIMED_OUT, Evidence, describe

_PROGRESS = re.compile(
    rf"\[(\d{{1,9}})/(\d{{1,9}})\] ({NAME}) (?:(returned with|killed by|aborted after).*|\(\d+ ms\))$"
)
_TIMEOUT = re.compile(rf"\[  TIMEOUT \] ({NAME}) timed out")
_LIST = re.compile(r"(?:FAILED|PASSED|TIMED OUT|INTERRUPTED) TESTS \(\d+/\d+\):$")


class GtestParallel(Reader):
    CUES = (" ms)", " aborted after ", "[  TIMEOUT ]", " TESTS (")

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._ended = ""  # A test's line of progress is followed by its output and another line only if it failed.
        self._position = self._mark = 0
        self._recovered: list[str] = []
        self._retries = False  # With --retry_failed, more tests end than were announced. With --repeat, no more do.

    def read(self, line: Line) -> None:
        text = line.text
        if progress := _PROGRESS.match(text):
            if progress[4]:
                self._fail(progress[3], Ending.EXITED, line)
            else:
                self._pass_last()
                self._ended, self._position, self._mark = progress[3], line.start, self.collector.mark
                self._retries |= int(progress[1]) > int(progress[2])
        elif self._ended and (timeout := _TIMEOUT.match(text)):
            self._fail(timeout[1], Ending.TIMED_OUT, line)
        elif self._ended and _LIST.match(text):
            self.finish(line, Ending.EXITED)

    def finish(self, line: Line, ending: Ending) -> None:
        self._pass_last()
        for test in self._recovered if self._retries else ():
            if not self.collector.has_failed(test):
                self.collector.flaky(test, "gtest")
        self._recovered, self._retries = [], False

    def _pass_last(self) -> None:
        test, self._ended = self._ended, ""
        if test and self.collector.mark == self._mark:
            if self.collector.has_failed(test):
                self._recovered.append(test)
            self.collector.succeed(test, "gtest")
            self.scope.last_success = self._position

    def _fail(self, test: str, ending: Ending, line: Line) -> None:
        self._ended = ""
        self.scope.finish(line, ending, keep=self)
        timed_out = Evidence(describe([line.text]).excerpt, TIMED_OUT)
        self.collector.fail(test, "gtest", timed_out if ending is Ending.TIMED_OUT else Evidence(timed_out.excerpt))
