"""LLVM's lit. A test is named by its path in the suite, without the suite's name."""

import re
from dataclasses import replace

from bot.failures.collector import Collector
from bot.failures.console.lines import Line
from bot.failures.console.scope import Passes, Reader, Scope
from bot.failures.evidence import EXPECTED_FAILURE, TIMED_OUT, Evidence, describe, signature

FAILURES = ("FAIL", "XPASS", "UNRESOLVED", "TIMEOUT")
_HEADINGS = {
    "Failed": "FAIL",
    "Failing": "FAIL",
    "Unexpectedly Passed": "XPASS",
    "Unexpected Passing": "XPASS",
    "Unresolved": "UNRESOLVED",
    "Timed Out": "TIMEOUT",
    "Passed With Retry": "FLAKYPASS",
    "Passed": "PASS",
    "Unsupported": "UNSUPPORTED",
    "Expectedly Failed": "XFAIL",
    "Skipped": "SKIPPED",
    "Excluded": "EXCLUDED",
}
MAX_SHARDS = 100

_SUITE = r"(?:[^\s:'][^:']{0,200}? :: ){1,3}"  # A suite's name may have parts, as `libomptarget :: amdgcn` has.
RESULT = re.compile(
    rf"(?:Testing:[ \d.]*)?({'|'.join(dict.fromkeys(_HEADINGS.values()))}): {_SUITE}(.+?)(?: \(\d+ of \d+[^()]*\))?$"
)
_OUTPUT = re.compile(rf"\*{{20}} TEST '{_SUITE}(.+)' FAILED \*{{20}}")
_HEADING = re.compile(r"([A-Z][A-Za-z ]{1,30}) Tests \((\d{1,9})\):$")
LISTED = re.compile(rf"\s*{_SUITE}(.+)")
_TOTAL = re.compile(r" +(?:Passed|Expected Passes) *: +(\d{1,9})(?: \(|$)")
_RULE = "*" * 20

_PLAIN = r"(?>[\w.-]{1,100}+ :: ){1,3}+[\w/.+-]{1,900}+ \(\d{1,9}+ of \d{1,9}+\)"
_NAME = r"(?>\S++ :: )++(\S+)"
_PASSES = Passes(
    passed=f"PASS: {_PLAIN}",
    test=f"<noise><line>(?:PASS|UNSUPPORTED): {_PLAIN}<end>",
    passed_name=f"PASS: {_NAME}",
    example="PASS: suite :: a.c (1 of 2)",
    skipped_name=f"UNSUPPORTED: {_NAME}",
)


def _ends_output(text: str) -> object:
    return text == _RULE or RESULT.match(text) or _HEADING.match(text)


def _evidence(status: str, line: Line, is_result: bool) -> Evidence:
    has_output = is_result and any(map(_OUTPUT.match, [line.text, *line.following(limit=1)]))
    evidence = describe([line.text, *line.following(_ends_output)] if has_output else [line.text])
    if status == "TIMEOUT":
        return replace(evidence, signature=TIMED_OUT)
    if status != "FAIL":
        return replace(evidence, signature=signature(status))
    return evidence if has_output else replace(evidence, signature="")


class Lit(Reader):
    CUES = (" :: ", " Tests (", "  Passed", "Expected Passes", "*****\n", "*****\r")
    PASSES = (_PASSES,)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._listing, self._left = "", 0
        self._shards: list[Collector] = []
        self._passes = 0

    def read(self, line: Line) -> None:
        text = line.text
        if result := RESULT.match(text):
            self._left = 0
            self._passes += result[1] == "PASS"
            self._record(result[2], result[1], line, count=True)
        elif output := _OUTPUT.match(text):
            self._read_output(output[1], line)
        elif heading := _HEADING.match(text):
            self._listing, self._left = _HEADINGS.get(heading[1], ""), int(heading[2])
        elif self._left and (listed := LISTED.match(text)):
            self._left -= 1
            if not self._is_named_inside(listed[1]):
                self._record(listed[1], self._listing, line, count=False)
        elif total := _TOTAL.match(text):
            self.collector.passed += max(0, int(total[1]) - self._passes)
            self._passes = 0
            self.scope.last_success = line.start

    def _record(self, test: str, status: str, line: Line, count: bool) -> None:
        suite = line.text.rpartition(f" :: {test}")[0].rpartition(f"{status}: ")[2].strip()
        if status in FAILURES:
            self.collector.fail(test, "lit", lambda: _evidence(status, line, is_result=count), suite)
        elif status == "FLAKYPASS":
            self.collector.flaky(test, "lit")
        elif status == "PASS":
            self.collector.succeed(test, "lit", count=count, variant=suite)
            self.scope.last_success = line.start
        elif status:
            self.collector.skip(test, "lit", EXPECTED_FAILURE if status == "XFAIL" else "")

    def _read_output(self, test: str, line: Line) -> None:
        self.collector.fail(test, "lit", lambda: _evidence("FAIL", line, is_result=True))
        if re.search(r"/\d+/\d+$", test) and len(self._shards) < MAX_SHARDS:
            self._shards.append(shard := self.collector.inside(test))
            # lit repeats each failed case of a googletest shard under the command that would run it.
            for part in "\n".join(line.following(_ends_output)).split("\nScript:\n")[1:]:
                if case := re.search(r"--gtest_filter=(\S+)", part):
                    shard.fail(case[1], "gtest", describe(part.splitlines()))
        self.scope.open_block(test, self.collector.inside(test), lambda later: _ends_output(later.text))

    def _is_named_inside(self, path: str) -> bool:
        """For googletest binaries, lit reports a shard as it runs, and then lists `binary/Suite/Case`."""
        parts = path.split("/")[-5:]
        cases = [
            f"{'/'.join(parts[start:dot])}.{'/'.join(parts[dot:])}" for dot in range(len(parts)) for start in range(dot)
        ]
        return any(case in shard.entries for shard in self._shards for case in cases)
