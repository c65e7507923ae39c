"""`cargo test`. A test is named by its path in its crate, as in `copy::wide`."""

import re
from collections.abc import Collection, Sequence

from bot.failures.console.lines import Line
from bot.failures.console.running import Running
from bot.failures.console.scope import MAX_STREAMS, Ending, Passes, Reader, Scope
from bot.failures.evidence import TIMED_OUT, Evidence, describe, describe_as, excerpt

_NAME = r"\S+\.(?:rs|md) - .*?\(line \d+\)|[\w#]+(?:::[^\s:]+)*"
RESULT = re.compile(rf"test ({_NAME})(?: - should panic| - compile(?: fail)?)? +\.\.\.(?: (.*)|$)")
_OUTPUT = re.compile(rf"---- ({_NAME}) stdout ----$")
_LISTED = re.compile(rf"    ({_NAME})$")
_SLOW = re.compile(rf"test ({_NAME}) has been running for over \d+ seconds")
_BINARY = re.compile(r" *(?:Running (?:unittests )?\S+ \((.+)\)|Doc-tests (\S+))$")
_TOTALS = re.compile(r"test result: (ok|FAILED)\. (\d{1,9}) passed")
_DIED = re.compile(r" *process didn't exit successfully: .*\((?:signal: (\d+)|exit code: 0x)")
_PANIC = re.compile(r"\s*thread '.*?' (?:\(\d+\) )?panicked at (.*)")
_OVERFLOW = re.compile(r"thread '(\S+::\S+)' (?:\(\d+\) )?has overflowed its stack")
_SIGKILL = "9"

_PLAIN = r"\w{1,200}+(?>::\w{1,200}+){0,12}+"
_PASSES = Passes(
    passed=rf"test {_PLAIN} \.\.\. ok",
    test=rf"<line>test {_PLAIN} \.\.\. (?:ok|ignored)<end>",  # Noise could make the next line look like unittest's.
    passed_name=r"test (\S++) \.\.\. ok",
    example="test a::b ... ok",
    skipped_name=r"test (\S++) \.\.\. ignored",
)


def evidence_of(lines: list[str]) -> Evidence:
    """A panic's place and message identify it. The thread's name is the test's, and so is left out."""
    for at, text in enumerate(lines):
        if panic := _PANIC.match(text):
            return describe_as(lines, " ".join([panic[1], *lines[at + 1 : at + 2]]), at)
    return describe(lines)


class Cargo(Reader):
    CUES = (
        *(" ... ", " ...\n", " ...\r", " stdout ----", "failures:", "test result: ", "has been running for over"),
        *("     Running ", "Running\x1b", "Doc-tests", "process didn't exit successfully", "has overflowed its stack"),
    )
    PASSES = (_PASSES,)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._binary = ""
        self._running: Running | None = None  # With one thread, a test's name comes before its result.
        self._slow: dict[str, str] = {}
        self._passes = 0
        self._shows_failures = False  # With --show-output, passed tests have their output shown in the same way.

    def read(self, line: Line) -> None:
        text = line.text
        if result := RESULT.match(text):
            self._read_result(result[1], result[2] or "", line)
        elif (output := _OUTPUT.match(text)) and self._shows_failures:
            self._fail(output[1], [text, *line.following(lambda later: _OUTPUT.match(later) or later == "failures:")])
        elif text == "failures:":
            self._shows_failures = True
            self._read_list(line)
        elif totals := _TOTALS.match(text):
            self.collector.passed += max(0, int(totals[2]) - self._passes)
            self.collector.ran = True
            self.collector.start_process()
            self._running, self._slow, self._passes = None, {}, 0
            self._shows_failures = False
            if totals[1] == "ok":
                self.scope.last_success = line.start
        elif binary := _BINARY.match(text):
            self._binary = binary[1] or binary[2]
        elif (slow := _SLOW.match(text)) and len(self._slow) < MAX_STREAMS:
            self._slow[slow[1]] = text
        elif overflow := _OVERFLOW.match(text):
            self._running = Running(overflow[1], line.start, line.prefix, text)
        elif (died := _DIED.match(text)) and self._binary and "/deps/" in text.replace("\\", "/"):
            self._read_death(line, is_killed=died[1] == _SIGKILL)

    def finish(self, line: Line, ending: Ending) -> None:
        if self._running and self._running.is_to_blame(ending):
            self.collector.fail(self._running.test, "cargo", self._running.death(line, ending), self._binary)
        for test, text in self._slow.items() if ending is Ending.TIMED_OUT else ():
            self.collector.fail(test, "cargo", Evidence(excerpt([text, line.text]), TIMED_OUT), self._binary)
        self._running, self._slow, self._passes = None, {}, 0
        self._shows_failures = False

    def is_idle(self) -> bool:
        return not self._running

    def remembered(self) -> Sequence[Collection[str]]:
        return [self._slow]

    def _read_result(self, test: str, status: str, line: Line) -> None:
        self._end_noisy(line)
        self._slow.pop(test, None)
        if status == "ok" or status.startswith(("ok <", "ok (")):
            self._pass(test, line)
        elif status.startswith("FAILED"):
            self.collector.fail(test, "cargo", Evidence(), self._binary)
        elif status.startswith("ignored"):
            self.collector.skip(test, "cargo")
        elif not status.startswith("bench:") and (self._binary or "::" in test):
            self._running = Running(test, line.start, line.prefix, line.text)

    def _end_noisy(self, line: Line) -> None:
        """Under --nocapture, the status follows what the test printed."""
        if running := self._running:
            self._running, lines = None, running.lines(line)
            status = next((text for text in reversed(lines) if text in ("ok", "FAILED")), "")
            if status == "FAILED":
                self._fail(running.test, lines)
            elif status:
                self._pass(running.test, line)

    def _read_list(self, line: Line) -> None:
        """Only the closing list is sure to name every failure, and the tests' output comes before it."""
        self._end_noisy(line)
        listed = line.following(lambda text: text and not _LISTED.match(text))
        if not "".join(line.following(limit=len(listed) + 1)[-1:]).startswith("test result: FAILED"):
            return
        for test in filter(None, map(str.strip, listed)):
            self.collector.fail(test, "cargo", Evidence(), self._binary)

    def _read_death(self, line: Line, is_killed: bool) -> None:
        if not self._running and not is_killed:  # With several threads, nothing says which test it was.
            self.collector.fail_unnamed(lambda: describe([*line.previous(12), line.text]))
        elif self._running:
            self._running.note_fault(line)
        self.finish(line, Ending.STOPPED if is_killed else Ending.EXITED)

    def _pass(self, test: str, line: Line) -> None:
        self._passes += 1
        self.collector.succeed(test, "cargo", variant=self._binary)
        self.scope.last_success = line.start

    def _fail(self, test: str, lines: list[str]) -> None:
        self.collector.fail(test, "cargo", lambda: evidence_of(lines), self._binary)
