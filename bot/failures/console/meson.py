"""`meson test`. A test has the name that `meson test` takes, without its project and suites."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.failures.console.lines import Line
from bot.failures.console.scope import MAX_STREAMS, Ending, Passes, Reader, Scope
from bot.failures.evidence import TIMED_OUT, Evidence, describe, excerpt

FAILURES = ("FAIL", "ERROR", "TIMEOUT", "UNEXPECTEDPASS")
_STATUSES = (*FAILURES, "OK", "SKIP", "EXPECTEDFAIL", "IGNORED", "INTERRUPT")
RESULT = re.compile(rf" *\d+/\d+ (\S.*?) ++(?:({'|'.join(_STATUSES)}) ++\d+\.\d+ ?s(?: ++(.*))?|RUNNING)$")
# Meson 1.12 prints `gpu+slow - project:name`, and Meson 1.0 `project:gpu+slow / name`.
_QUALIFIER = re.compile(r"[^\s:/]+(?::\S+)? / |(?:\S+ - )?[^\s:]+:(?!:)")
_NOISE = (">>> ", "―", "-----", "stdout:", "stderr:")


def name_of(printed: str) -> str:
    qualifier = _QUALIFIER.match(printed)
    return (qualifier and printed[qualifier.end() :]) or printed


_PASSES = Passes(
    passed=r" {0,6}+\d{1,7}+/\d{1,7}+ [\w:+.-]{1,400}+(?: [/-] [\w:+.-]{1,400}+|) {1,400}+OK {4,40}+\d{1,9}+\.\d\ds",
    test="<noise><line><passed><end>",
    passed_name=r"/\d++ (\S++(?: [/-] \S++|)) ++OK    ",
    example="1/2 a OK      0.01s",
    names=lambda found: list(map(name_of, found)),
)


def _ends_output(text: str) -> object:
    return RESULT.match(text) or text.startswith(("Summary of Failures:", "Ok:  ", "##["))


class Meson(Reader):
    CUES = (
        *(f"{status}{after}" for status in _STATUSES for after in ("    ", "\x1b")),
        *("UNEXPECTEDPASS ", "RUNNING", "Summary of Failures:", "Ok:  "),
    )
    PASSES = (_PASSES,)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._running: dict[str, None] = {}

    def read(self, line: Line) -> None:
        if not (result := RESULT.match(line.text)):
            return
        printed, status = result[1], result[2]
        test = name_of(printed)
        self._running.pop(test, None)
        if status == "OK":
            self.collector.succeed(test, "meson", variant=printed)
            self.scope.last_success = line.start
            return
        if status in FAILURES:
            self.collector.fail(test, "meson", lambda: _evidence(status, result[3] or "", line), printed)
        elif status:
            self.collector.skip(test, "meson")
        elif len(self._running) < MAX_STREAMS:
            self._running[test] = None
        inner = self.collector.inside(test) if status in (*FAILURES, None) else self.collector.apart()
        self.scope.open_block(test, inner, lambda later: _ends_output(later.text))

    def remembered(self) -> Sequence[Collection[str]]:
        return [self._running]

    def finish(self, line: Line, ending: Ending) -> None:
        if ending is Ending.TIMED_OUT and len(self._running) == 1:
            (test,) = self._running
            self.collector.fail(test, "meson", lambda: Evidence(excerpt([*line.previous(10), line.text]), TIMED_OUT))
        self._running = {}


def _evidence(status: str, detail: str, line: Line) -> Evidence:
    """The `>>>` line is left out, because it holds the test's environment."""
    output = [text for text in line.following(_ends_output) if text and not text.startswith(_NOISE)]
    evidence = describe(output or [detail])
    evidence = replace(evidence, excerpt=excerpt([line.text]) + (f"\n{evidence.excerpt}" if output else ""))
    if status == "TIMEOUT":
        return replace(evidence, signature=TIMED_OUT)
    return evidence if output or evidence.fault else replace(evidence, signature="")
