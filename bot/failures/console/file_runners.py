"""Runners that start a process for each test file: PyTorch's `run_test.py`, and SGLang's `run_suite.py`.

A file is named only if it failed and no test in it did.
"""

import re
from dataclasses import replace

from bot.failures.console.lines import Line
from bot.failures.console.scope import Ending, Reader, Scope
from bot.failures.evidence import TIMED_OUT, Evidence, describe

MAX_LINES = 200

_SHARD = r"([\w./-]+) \d+/\d+"
_STARTS = re.compile(rf"Running {_SHARD} \.\.\.|PRINTING LOG FILE of {_SHARD}|Begin \(\d+/\d+\):$")
_TORCH_FAILED = re.compile(rf"(?:RuntimeError: )?{_SHARD} failed!(?: Received signal: \w+)?$")
_TORCH_PASSED = re.compile(rf"{_SHARD} was successful")
_SGLANG_FAILED = re.compile(
    r"\W{0,3} ?FAILED: (\S+\.py) returned exit code|AssertionError: expected return code 0, but (\S+\.py) returned"
)
_SGLANG_TIMEOUT = re.compile(r"\W{0,3} ?TIMEOUT: (\S+\.py) after|Timeout after [\d.]+ seconds when running (\S+\.py)")
_SGLANG_LISTED = re.compile(r"  (\S+\.py) \((?:exit code -?\d+|(timeout) after [\d.]+s)\)$")
_SGLANG_RETRY = re.compile(r"Attempt \d+/\d+ for \S+\.py$")  # Its `[CI Retry]` is removed as a prefix.
_SGLANG_RECOVERED = re.compile(r"\W{0,3} ?PASSED on retry \(attempt \d+\): (\S+\.py)")
_CHECKOUT = re.compile(r"^.*/_{0,2}w(?:ork)?/([^/]+)/\1/|^/.*?/(?=tests?/)")
_OWN_LINE = re.compile(
    r"Got exit code|No stepcurrent|(?:FINISHED )?PRINTING LOG|Failed to .*upload|End \(|filename=|\.?$"
)


class FileRunners(Reader):
    CUES = (
        *(" ... [", "PRINTING LOG FILE of ", " failed!", " was successful", "Begin (", "[CI Retry] Attempt"),
        *(".py returned ", "TIMEOUT: ", " seconds when running ", ".py (exit code ", ".py (timeout after "),
        "PASSED on retry",
    )

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._start, self._mark = 0, scope.mark
        self._is_retry = False
        self._reported: set[str] = set()

    def read(self, line: Line) -> None:
        text = line.text
        if _STARTS.match(text):
            self._start = line.start
            self._mark, self._is_retry = self._mark if self._is_retry else self.collector.mark, False
        elif _SGLANG_RETRY.search(text):
            self.scope.finish(line, Ending.EXITED, keep=self)
            self._is_retry = True
        elif failed := _TORCH_FAILED.match(text):
            self._fail(_torch_file(failed[1]), Ending.EXITED, line)
        elif passed := _TORCH_PASSED.match(text):
            self.scope.last_success = line.start
            if self.collector.has_failed(file := _torch_file(passed[1])) and file not in self._reported:
                self.collector.succeed(file, "pytest")
        elif failed := _SGLANG_FAILED.match(text):
            self._fail(failed[1] or failed[2], Ending.EXITED, line)
        elif timeout := _SGLANG_TIMEOUT.match(text):
            self._fail(timeout[1] or timeout[2], Ending.TIMED_OUT, line)
        elif listed := _SGLANG_LISTED.match(text):
            self._fail(listed[1], Ending.TIMED_OUT if listed[2] else Ending.EXITED, line)
        elif recovered := _SGLANG_RECOVERED.match(text):
            self.scope.finish(line, Ending.EXITED, keep=self)
            self.scope.last_success = line.start
            if not self.collector.recover(self._mark):
                self.collector.flaky(_CHECKOUT.sub("", recovered[1]), "pytest")

    def _fail(self, path: str, ending: Ending, line: Line) -> None:
        file = _CHECKOUT.sub("", path)
        if file in self._reported:  # The runner repeats its failures at the end.
            return
        self.scope.finish(line, ending, keep=self)
        # Files run in parallel, so a test of this one may have been shown before another file started.
        own = (test for test in self.collector.failed_since(0) if f"/{test}".partition("::")[0].endswith(f"/{file}"))
        if not self.collector.failed_since(self._mark) and not any(own):
            self.collector.fail(file, "pytest", lambda: self._evidence(ending, line))
        if self.collector.allowance.tests > len(self._reported):
            self._reported.add(file)
        self._start, self._mark = line.end + 1, self.collector.mark

    def _evidence(self, ending: Ending, line: Line) -> Evidence:
        output = [text for text in line.since(self._start)[-MAX_LINES:] if not _OWN_LINE.match(text)]
        evidence = describe([*output, line.text])
        if ending is Ending.TIMED_OUT or any(text.startswith("Command took >") for text in output):
            return replace(evidence, signature=TIMED_OUT)
        has_symptom = evidence.fault or any(text.startswith("Traceback (most") for text in output)
        return evidence if has_symptom else replace(evidence, signature="")


def _torch_file(module: str) -> str:
    """`cpp/test_api` is a program, and any other name is a Python file's."""
    return module if module.startswith("cpp/") or module.endswith(".py") else f"{module}.py"
