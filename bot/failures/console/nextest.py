"""cargo-nextest. A test has the name that `cargo test` gives it, without its binary."""

import re
from dataclasses import replace

from bot.failures.console.cargo import evidence_of
from bot.failures.console.lines import Line
from bot.failures.console.scope import Passes, Reader
from bot.failures.evidence import TIMED_OUT, Evidence

_TIMEOUTS = ("TIMEOUT", "TMT")
# A retry's line shortens the status. SIGINT and SIGTERM are left out, because they come from a cancellation.
_SIGNALS = ("SEGV", "ABRT", "BUS", "ILL", "FPE", "TRAP", "KILL")
FAILURES = (
    *("FAIL", "FAIL + LEAK", "FL+LK", "LEAK-FAIL", "LKFAIL", "XFAIL", "ABORT", *_TIMEOUTS),
    *(*_SIGNALS, *(f"SIG{signal}" for signal in _SIGNALS)),
)
_PASSES = ("PASS", "LEAK")
RESULT = re.compile(
    r" *(?:TRY (\d+) )?([A-Z][A-Z+ -]{1,14}?)(?: \d+/\d+)? \[[ >\d.]{8,}s?\] (?:\([ \d/─-]+\) )?([\w:/-]+) +(\S+)$"
)
_SUMMARY = re.compile(r" *Summary \[[ \d.]+s\] .*?(\d{1,9}) passed")

_PLAIN_PASSES = Passes(
    passed=r" {0,12}+PASS \[[ \d.]{8,12}+s\] (?:\([ \d/]{1,20}+\) |)[\w:/-]{1,200}+ [\w:]{1,900}+",
    test="<noise><line><passed><end>",
    passed_name=r"PASS \[[^\]]++\] (?:\([^)]++\) |)\S++ (\S+)",
    example="PASS [   0.004s] a b",
)


def _ends_output(text: str) -> object:
    return RESULT.match(text) or _SUMMARY.match(text) or text.startswith(("error: test run failed", "##["))


class Nextest(Reader):
    CUES = (
        *(f"{status}{after}" for status in (*FAILURES, *_PASSES, "SKIP", "Summary") for after in (" [", "\x1b")),
        *("FLAKY ", "test run failed"),
    )
    PASSES = (_PLAIN_PASSES,)

    def read(self, line: Line) -> None:
        if result := RESULT.match(line.text):
            self._record(result[4], result[3], result[2], line, is_retry=bool(result[1]))
        elif summary := _SUMMARY.match(line.text):
            self.collector.passed += max(0, int(summary[1]) - self._passes)
            self.collector.ran, self._passes = True, 0
            if not re.search(r"failed|timed out", line.text):
                self.scope.last_success = line.start

    def _record(self, test: str, binary: str, status: str, line: Line, is_retry: bool) -> None:
        if status in FAILURES:
            self.collector.fail(test, "nextest", lambda: _evidence(status, line), binary)
            # The test's own output follows, and would be read as that of `cargo test`.
            self.scope.open_block("", self.collector.apart(), lambda later: _ends_output(later.text))
        elif status == "FLAKY" or (status in _PASSES and is_retry):
            self.collector.flaky(test, "nextest")
        elif status in _PASSES:
            self._passes += 1
            self.collector.succeed(test, "nextest", variant=binary)
            self.scope.last_success = line.start
        elif status == "SKIP":
            self.collector.skip(test, "nextest")


def _evidence(status: str, line: Line) -> Evidence:
    output = [text for text in line.following(_ends_output) if text.strip("─-")]
    evidence = evidence_of([line.text, *output])
    if status in _TIMEOUTS:
        return replace(evidence, signature=TIMED_OUT)
    return evidence if output or evidence.fault else replace(evidence, signature="")
