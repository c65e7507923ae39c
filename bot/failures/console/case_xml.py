"""The XML reporters of Catch2 and doctest.

They write to standard output, among whatever the tests print and behind the CI system's prefixes, so they are read by
line and not as documents.
"""

import html
import re

from bot.failures.console.lines import Line
from bot.failures.console.running import Running
from bot.failures.console.scope import Ending, Reader, Scope
from bot.failures.evidence import Evidence, describe, describe_as

_CASE = re.compile(r'<TestCase name="([^"]+)"(?=.* filename=")')
_RESULT = re.compile(r"<(OverallResult|OverallResultsAsserts) ([^>]*)")
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_FAILURE = re.compile(
    r'<(?:Expression success="false"|Exception|Failure|FatalErrorCondition|Message type="(?:FATAL )?ERROR")'
)
_TAG = re.compile(r"</?[A-Z]\w*(?: [^<>]*)?>")


class CaseXml(Reader):
    CUES = ("<TestCase name=", "<OverallResult ", "<OverallResultsAsserts ", "<doctest ", "<Catch")

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._runner = "catch2"
        self._running: Running | None = None
        self._failed: set[str] = set()  # Within one run, a later pass does not cancel a failure.

    def read(self, line: Line) -> None:
        text = line.text
        if case := _CASE.search(text):
            test = html.unescape(case[1]).strip()
            # doctest also lists the cases that its filter leaves out as skipped.
            self._running = None if text.endswith("/>") else Running(test, line.start, line.prefix, text)
            if not self._running:
                self.collector.skip(test, self._runner)
        elif self._running and (result := _RESULT.search(text)):
            self._end(self._running, dict(_ATTRIBUTE.findall(result[2])), line)
        elif text.startswith(("<doctest ", "<Catch ", "<Catch2TestRun ")):
            self.finish(line, Ending.EXITED)
            self.collector.start_process()
            self._runner = "doctest" if text.startswith("<doctest") else "catch2"

    def finish(self, line: Line, ending: Ending) -> None:
        if self._running and self._running.is_to_blame(ending):
            self.collector.fail(self._running.test, self._runner, self._running.death(line, ending))
        self._running, self._failed = None, set()

    def _end(self, running: Running, result: dict[str, str], line: Line) -> None:
        self._running, test = None, running.test
        self.collector.ran = True
        has_failures = result.get("failures", "0") != "0"
        success = result.get("success") or result.get("test_case_success") or str(not has_failures).lower()
        if success != "true":
            self.collector.fail(test, self._runner, lambda: _evidence(running.lines(line)))
            if self.collector.has_failed(test):
                self._failed.add(test)
        elif result.get("skips", "0") != "0" or has_failures or _failed_as_allowed(running, line):
            self.collector.skip(test, self._runner)
        elif test not in self._failed:
            self.collector.succeed(test, self._runner)
            self.scope.last_success = line.start


def _failed_as_allowed(running: Running, line: Line) -> bool:
    return bool(re.search(r"!(?:may|should)fail", running.opening)) and any(map(_FAILURE.search, running.lines(line)))


def _evidence(lines: list[str]) -> Evidence:
    first = next((at for at, text in enumerate(lines) if _FAILURE.search(text)), None)
    words = [text for tagged in lines[first or 0 :] if (text := html.unescape(_TAG.sub("", tagged)).strip())]
    if first is None or not words:
        return describe(words)
    place = dict(_ATTRIBUTE.findall(lines[first]))
    file = html.unescape(place.get("filename", ""))
    return describe_as([f"{file}:{place.get('line', '')}", *words], f"{file} {words[0]}")
