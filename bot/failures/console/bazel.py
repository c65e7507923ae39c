"""Bazel. Only its closing summary tells a flaky target from a failed one."""

import re

from bot.failures.console.lines import Line
from bot.failures.console.scope import Passes, Reader, Scope
from bot.failures.evidence import describe

LABEL = r"(?:@@?[\w.~+-]*)?//[^\s:]*:[^\s:]+"
SUMMARY = re.compile(
    rf"\s*({LABEL}) +(\((?:\d+/\d+ )?cached\) )?(PASSED|FAILED TO BUILD|FAILED|TIMEOUT|FLAKY|SKIPPED|NO STATUS)\b"
)
PROGRESS = re.compile(rf"(FAIL|FAILED|TIMEOUT|FLAKY|PASS): ({LABEL})(?: \(|$)")
_OUTPUT = re.compile(rf"={{20}} Test output for ({LABEL})")
_RULE = "=" * 80

_PLAIN = r"(?:@@?[\w.~+-]{0,100}+|)//[\w/.+-]{0,400}+:[\w/.+-]{1,400}+"
_PASSES = Passes(
    passed=rf"{_PLAIN} {{1,200}}+PASSED in [\d.]{{1,20}}+s",
    test=rf"<noise><line>{_PLAIN} {{1,200}}+(?:\(cached\) |)PASSED in [\d.]{{1,20}}+s<end>",
    passed_name=r"<line>(\S++) ++PASSED",
    example="//a:b PASSED in 0.1s",
    skipped_name=r"<line>(\S++) ++\(cached\) PASSED",
    skip_word="(",
)


def _ends_output(text: str) -> object:
    return text == _RULE or _OUTPUT.match(text) or SUMMARY.match(text) or PROGRESS.match(text)


def _ends_block(line: Line) -> object:
    if line.text == _RULE:  # Catch2 prints the same line above its totals.
        return not "".join(line.following(limit=1)).startswith(("test cases:", "All tests passed"))
    return _ends_output(line.text)


class Bazel(Reader):
    CUES = (
        *("PASSED", "FAILED", "FAIL: ", "PASS: ", "TIMEOUT", "FLAKY", "SKIPPED", "NO STATUS"),
        *(" Test output for ", "=====\n", "=====\r", "Streamed test output"),
    )
    PASSES = (_PASSES,)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._streamed = False
        self._unclaimed = self.collector.apart()

    def read(self, line: Line) -> None:
        text = line.text
        if "//" not in text:
            if "Streamed test output requested" in text:
                self._streamed = True
                self._await_streamed()
        elif output := _OUTPUT.match(text):
            target = output[1]
            if self.collector.has_failed(target):
                self.collector.fail(target, "bazel", lambda: describe([text, *line.following(_ends_output)]))
            self.scope.open_block(target, self.collector.inside(target), _ends_block)
        elif summary := SUMMARY.match(text):
            self._claim_streamed(None)
            self._conclude(summary[1], summary[3], summary[2] == "(cached) ", line)
        elif progress := PROGRESS.match(text):
            status, target = progress.groups()
            self._claim_streamed(target)
            if status == "FLAKY":
                self.collector.flaky(target, "bazel")
            elif status != "PASS":  # A PASS may be for one shard only.
                self.collector.fail(target, "bazel", lambda: describe([text]))

    def _conclude(self, target: str, status: str, cached: bool, line: Line) -> None:
        if status in ("FAILED", "TIMEOUT"):
            self.collector.fail(target, "bazel", lambda: describe([line.text]))
        elif status == "FLAKY":
            self.collector.flaky(target, "bazel")
        elif status == "PASSED" and not cached:
            self.collector.succeed(target, "bazel")
            self.scope.last_success = line.start
        else:
            self.collector.skip(target, "bazel")

    def _await_streamed(self) -> None:
        """With --test_output=streamed, a target is named only after its output."""
        self._unclaimed = self.collector.apart()
        self.scope.open_block("", self._unclaimed, lambda line: PROGRESS.match(line.text) or SUMMARY.match(line.text))

    def _claim_streamed(self, target: str | None) -> None:
        if self._streamed:
            (self.collector.inside(target) if target else self.collector).absorb(self._unclaimed)
            self._streamed = target is not None
            if target:
                self._await_streamed()
