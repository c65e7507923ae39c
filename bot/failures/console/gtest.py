"""googletest, and absltest, which imitates it."""

import re
from collections.abc import Collection, Sequence

from bot.failures.console.lines import REACH, Line
from bot.failures.console.running import Running
from bot.failures.console.scope import Ending, Passes, Reader, Scope
from bot.failures.evidence import FAULT_CUES, Evidence, describe

MAX_RUNNING = 64  # Processes that share one console interleave their tests.

# absltest puts parameters into a name, as in `ScanTest.testNorm_shape=(5, 5)_float32[5,5]`.
NAME = r"[^\s,.'\"]+\.(?>[^\s,'\"(\[]++|\([^()]{0,200}+\)|\[[^\[\]]{0,200}+\]|[(\[]|,(?=[^\s'\"]))++"
# A test's own output may lack its last newline, so a marker can start mid-line.
_MARKER = re.compile(rf"\[ +(RUN|OK|FAILED|SKIPPED|DISABLED) +\] ({NAME})(.*)")
_TIMED = re.compile(r"\(\d+ ms\)$")
_SUITE_FAILED = re.compile(r"\[  FAILED  \] ([\w/]+): SetUpTestSuite or TearDownTestSuite")
_BANNER = re.compile(r"\[==========\] (?:(Running) \d+ test|\d+ tests? from \d+ test \w+ ran)")
_TOTAL = re.compile(r"\[ +PASSED +\] (\d{1,9}) tests?\.")
_QUOTED = ("# |", "E  ", "[  DEATH   ]", "> ")

_PLAIN = r"[\w/]{1,400}+\.[\w/]{1,500}+"


def _passes(colour: str) -> Passes:
    return Passes(
        passed=rf"{colour}\[       OK \] {colour}{_PLAIN} \(\d{{1,9}} ms\)",
        test=rf"<noise><line>{colour}\[ RUN      \] {colour}(?P<name>{_PLAIN})<end><noise><line>{colour}"
        rf"\[(?:       OK \] |  SKIPPED \] (?![^\n]*DISABLED_)){colour}(?P=name) \(\d{{1,9}}+ ms\)<end>",
        passed_name=rf" OK \] {colour}(\S++)",
        example="[ RUN      ] A.B\n[       OK ] A.B (1 ms)\n",
        skipped_name=rf"SKIPPED \] {colour}(\S+)",
        skip_word="SKIPPED",
        skip_example="[  SKIPPED ] A.B (1 ms)\n",
    )


class GoogleTest(Reader):
    CUES = (
        *("[ RUN ", " OK ]", "[  FAILED ", "[ FAILED ", "SKIPPED ]", "[ DISABLED ]", "[  PASSED ", "[ PASSED "),
        *("[==========]", "Repeating all tests", *FAULT_CUES),
    )
    PASSES = (_passes(""), _passes(r"\x1b\[[\d;]{0,8}+m"))

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._running: dict[str, Running] = {}
        self._failed: set[str] = set()  # Within one process, a later pass does not cancel a failure.
        self._repeating = False
        self._process_start = 0
        self._last_end = 0
        self._passes = 0

    def read(self, line: Line) -> None:
        text = line.text
        if text.startswith(_QUOTED):
            return
        if marker := _MARKER.search(text):
            status, test, tail = marker.groups()
            if status == "RUN":
                self._start(test, line)
            elif test in self._running or not text[: marker.start()].strip() or _TIMED.search(tail):
                self._end(status, test, line, timed=tail.endswith(" ms)"))
        elif banner := _BANNER.search(text):
            self._begin_process(line) if banner[1] else self._end_process()
        elif total := _TOTAL.match(text):
            self.collector.passed += max(0, int(total[1]) - self._passes)  # --gtest_brief prints no passes.
            self.collector.ran, self._passes = True, 0
            self.scope.last_success = line.start
        elif suite := _SUITE_FAILED.match(text):
            self.collector.fail(suite[1], "gtest", lambda: describe([*line.since(self._process_start), text]))
        elif text.startswith("Repeating all tests"):
            self._repeating = "(iteration 1)" not in text
        elif self._running:
            next(reversed(self._running.values())).note_fault(line)

    def finish(self, line: Line, ending: Ending) -> None:
        for running in self._running.values():
            if running.is_to_blame(ending):
                self._died(running, line, ending)

    def is_idle(self) -> bool:
        return len(self._running) < MAX_RUNNING

    def remembered(self) -> Sequence[Collection[str]]:
        return self._running, self._failed

    def _start(self, test: str, line: Line) -> None:
        earlier = self._running.pop(test, None)
        if earlier and earlier.faults:
            self._died(earlier, line, Ending.EXITED)
        elif len(self._running) >= MAX_RUNNING:
            del self._running[next(iter(self._running))]
        self._running[test] = Running(test, line.start, line.prefix, line.text)

    def _end(self, status: str, test: str, line: Line, timed: bool) -> None:
        running = self._running.pop(test, None)
        if status == "FAILED":
            self.collector.fail(test, "gtest", lambda: self._evidence(running, line, timed))
            if self.collector.has_failed(test):
                self._failed.add(test)
        else:
            self.scope.last_success = line.start
            if status != "OK":
                self.collector.skip(test, "gtest")
                self.collector.skip(re.sub(r"(?<![^./])DISABLED_", "", test), "gtest")
            elif test not in self._failed:
                self._passes += 1
                self.collector.succeed(test, "gtest")
        self._last_end = line.end + 1

    def _evidence(self, running: Running | None, line: Line, timed: bool) -> Evidence:
        if running:
            lines = running.lines(line)
        else:  # --gtest_brief prints no RUN line, and the closing list has no times.
            lines = line.since(max(self._last_end, self._process_start, line.start - REACH)) if timed else []
        return describe([*lines, line.text])

    def _begin_process(self, line: Line) -> None:
        for running in self._running.values():
            running.output = running.output or running.lines(line)[:100]
        if not self._repeating:
            self._failed.clear()
            self.collector.start_process()
        self._repeating, self._process_start, self._passes = False, line.start, 0

    def _end_process(self) -> None:
        """The process ended normally, so a test that looks unfinished has only lost its result line."""
        self._running = {
            test: running
            for test, running in self._running.items()
            if running.start < self._process_start or running.faults
        }

    def _died(self, running: Running, line: Line, ending: Ending) -> None:
        if running.start < self._process_start:  # Its death is noticed only now, but its process ended long ago.
            self.collector.start_process()
        self.collector.fail(running.test, "gtest", lambda: running.death(line, ending))
        self.collector.start_process()
