"""CTest: plain, with --output-on-failure, and with -V, where each line of output starts with its test's number."""

import re

from bot.failures.console.lines import Line
from bot.failures.console.scope import MAX_STREAMS, Ending, Passes, Reader, Scope
from bot.failures.evidence import TIMED_OUT, Evidence, describe, excerpt

_START = re.compile(r"\s*Start +(\d+): (.+)")
RESULT = re.compile(r"\s*(?:\d+/\d+ +)?(?:Test|MemCheck) +#(\d+): (.+?) \.++ *(Passed|[\w ]{0,40}\*\*\*.*)")
_FAILURES = (
    *("Failed", "Timeout", "SEGFAULT", "ILLEGAL", "INTERRUPT", "NUMERICAL", "OTHER_FAULT", "Exit code"),
    *("Subprocess aborted", "Subprocess killed", "Subprocess terminated", "Child aborted", "Child killed"),
    *("Bus error", "SIGTRAP"),
)
LISTED = re.compile(rf"\s*\d+ - (.+) \(({'|'.join(_FAILURES)})(?: 0x\w+\)?|\))(?: .*)?$")
_LISTED_SKIP = re.compile(r"\s*\d+ - (.+) \((?:Disabled|Skipped|Not Run)\)")
_TOTAL = re.compile(r"\d+% tests passed")
_NEVER_RAN = ("***Not Run", "***Skipped")

_PLAIN = r"\w[\w/.:,<>=+-]{0,900}+"
_PASSES = Passes(
    passed=rf" {{0,6}}+\d{{1,7}}+/\d{{1,7}}+ Test {{1,5}}+#\d{{1,7}}+: {_PLAIN} "
    r"\.{1,900}+   Passed [ \d.]{1,20} sec",
    test=rf"<line>(?:<passed>| {{1,20}}+Start {{1,7}}+\d{{1,7}}+: {_PLAIN})<end>",
    passed_name=r"#\d++: (\S+)",
    example="    Start 1: a\n1/2 Test #1: a ....   Passed\nTest  # Test   # Test    # Test     #",
    skip_example="the longest name ... ",
)
_NUMBERED = re.compile(r"t ++(#?)(\d++): (\S+)", re.ASCII)  # This follows `Start` or `Test`.


def _ends_output(text: str) -> object:
    return _START.match(text) or RESULT.match(text) or _TOTAL.match(text) or text.startswith("##[")


def _last_start(text: str, number: str) -> int:
    at = text.rindex(f" {number}: ")
    while not text[max(0, at - 12) : at].rstrip().endswith("Start"):  # The prefix of a stream looks the same.
        at = text.rindex(f" {number}: ", 0, at)
    return at


class CTest(Reader):
    CUES = (
        *(" Start ", "Test #", "Test  #", "Test   #", "Test    #", "Test     #", "MemCheck ", "% tests passed"),
        *(f"({status}" for status in (*_FAILURES, "Disabled)", "Skipped)", "Not Run)")),
    )
    PASSES = (_PASSES,)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._started: dict[str, int] = {}

    def read(self, line: Line) -> None:
        if start := _START.match(line.text):
            if len(self._started) < MAX_STREAMS:
                self._started[start[1]] = line.start
                self.scope.stream_names[start[1]] = start[2]
        elif result := RESULT.match(line.text):
            self._end(result[1], result[2], result[3], line)
        elif listed := LISTED.match(line.text):
            self.collector.fail(listed[1], "ctest", lambda: describe([line.text]))
        elif skipped := _LISTED_SKIP.match(line.text):
            self.collector.skip(skipped[1], "ctest")

    def finish(self, line: Line, ending: Ending) -> None:
        if ending is Ending.TIMED_OUT and len(self.scope.stream_names) == 1:
            (test,) = self.scope.stream_names.values()
            self.collector.fail(test, "ctest", lambda: Evidence(excerpt([*line.previous(10), line.text]), TIMED_OUT))
        self.scope.stream_names.clear()

    def is_idle(self) -> bool:
        return not self.scope.streams

    def note_stretch(self, passes: int, text: str, position: int) -> None:
        """With -j, tests that began before the stretch end in it, and others are still running after it."""
        started, names = self._started, self.scope.stream_names
        for is_result, number, test in _NUMBERED.findall(text):
            if is_result:
                started.pop(number, None)
                names.pop(number, None)
            elif len(started) < MAX_STREAMS:
                started[number], names[number] = -1, test
        for number in [number for number, at in started.items() if at < 0]:
            started[number] = position + text.rfind("\n", 0, _last_start(text, number)) + 1

    def _end(self, number: str, test: str, status: str, line: Line) -> None:
        started = self._started.pop(number, line.start)
        self.scope.stream_names.pop(number, None)
        self.scope.close_stream(number, line, test)
        if status == "Passed":
            self.collector.succeed(test, "ctest", retried=line.text.lstrip().startswith("Test"))
            self.scope.last_success = line.start
        elif status.startswith(_NEVER_RAN):
            self.collector.skip(test, "ctest")
        else:
            reason = re.sub(r"\*\*\*(?:Failed)?|(?<![\d.])[\d.]+ sec$", "", status)
            self.collector.fail(test, "ctest", lambda: describe(self._output(number, started, line), reason))
            self.scope.open_block(test, self.collector.inside(test), lambda later: _ends_output(later.text))

    @staticmethod
    def _output(number: str, started: int, line: Line) -> list[str]:
        if streamed := line.since(started, f"{line.prefix}{number}: "):
            return [*streamed, line.text]
        return [line.text, *line.following(_ends_output)]
