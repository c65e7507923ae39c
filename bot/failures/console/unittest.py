"""Python's unittest. A test is named as `python -m unittest` takes it: module.Class.method."""

import re
from itertools import starmap

from bot.failures.console.lines import Line
from bot.failures.console.running import Running
from bot.failures.console.scope import Ending, Passes, Reader, Scope
from bot.failures.evidence import FAULT_CUES, Evidence, describe

TEST = r"([\w.]+) \((\w+(?:\.\w+)*)\)"
_ANY_TEST = r"([\w.]+|test\S.{0,500}?) \((\w+(?:\.\w+)*)\)"  # absltest puts parameters into a name.
HEADING = re.compile(rf"(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: {_ANY_TEST}(?:$| [(\[])")
_PROGRESS = re.compile(rf"\s*{TEST}(?: [(\[].*[)\]])?$")
_STATUS = re.compile(r"(ok|FAIL|ERROR|skipped|expected failure|unexpected success)(?:$| ['\"(])")
_RAN = re.compile(r"Ran (\d{1,9}) tests? in ")
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")
_RULES = ("=" * 70, "-" * 70)


def dotted(method: str, owner: str) -> str:
    """Before Python 3.11 the brackets held only the class."""
    if owner.startswith("unittest.loader."):  # The module failed to import.
        return owner.partition("_FailedTest.")[2] or method
    return owner if method in _FIXTURES or owner.endswith(f".{method}") else f"{owner}.{method}"


_PLAIN = r"test\w{0,400}+ \(\w{1,200}+(?>\.\w{1,200}+){1,12}+\)"
_PASSES = Passes(
    passed=rf"{_PLAIN} \.\.\. ok",
    test="<noise><line><passed><end>",
    passed_name=r"(test\w*+) \(([\w.]++)\) \.\.\. ok",
    example="test_a (b.C) ... ok",
    names=lambda found: list(starmap(dotted, found)),
)


class Unittest(Reader):
    CUES = (" ... ", " ...\n", " ...\r", "FAIL", "ERROR", "UNEXPECTED SUCCESS", "Ran ", *FAULT_CUES)
    PASSES = (_PASSES,)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._running: Running | None = None
        self._passes = 0

    def read(self, line: Line) -> None:
        text = line.text
        if heading := HEADING.match(text):
            self._read_failure(dotted(heading[2], heading[3]), line)
        elif ran := _RAN.match(text):
            self._conclude(int(ran[1]), line)
        elif " ..." in text and (test := self._started(line)):
            self._end_noisy(line)
            self._running = Running(test, line.start, line.prefix, text)
            self._running.note_fault(line)
            self._end(text.rpartition(" ... ")[2], line)
        elif self._running:
            self._running.note_fault(line)

    def finish(self, line: Line, ending: Ending) -> None:
        self._end_noisy(line)
        if self._running and self._running.is_to_blame(ending):
            self.collector.fail(self._running.test, "unittest", self._running.death(line, ending))

    def is_idle(self) -> bool:
        return not self._running

    @staticmethod
    def _started(line: Line) -> str:
        """A test with a docstring has its name on the line before."""
        test = _PROGRESS.match(line.text.partition(" ...")[0]) or _PROGRESS.match("".join(line.previous(1)))
        is_test = test and "." in test[2] and (test[1].startswith(("test", "runTest")) or test[2].endswith(test[1]))
        return dotted(test[1], test[2]) if test and is_test else ""

    def _end(self, text: str, line: Line) -> None:
        if not self._running or not (status := _STATUS.match(text)):
            return
        test, self._running = self._running.test, None
        if status[1] == "ok":
            self._passes += 1
            self.collector.succeed(test, "unittest")
            self.scope.last_success = line.start
        elif status[1] in ("skipped", "expected failure"):
            self.collector.skip(test, "unittest")
        else:
            self.collector.fail(test, "unittest", Evidence())

    def _end_noisy(self, line: Line) -> None:
        """A test that prints has its status on a later line."""
        if self._running:
            for text in reversed(self._running.lines(line)):
                self._end(text, line)

    def _read_failure(self, test: str, line: Line) -> None:
        self._end_noisy(line)
        self._running = None
        # absltest has already named it Class.method, as it names passes too.
        short = re.sub(r"^(?:\w+\.)*?(?=\w+\.\w+(?:$|[^\w.]))", "", test)
        self.collector.fail(
            short if self.collector.has_failed(short) else test, "unittest", lambda: self._evidence(line)
        )

    @staticmethod
    def _evidence(line: Line) -> Evidence:
        lines = line.following(lambda text: text == _RULES[0] or _RAN.match(text))
        return describe([line.text, *(text for text in lines if text not in _RULES)])

    def _conclude(self, ran: int, line: Line) -> None:
        self._end_noisy(line)
        verdict = next((text for text in line.following(limit=3) if text.startswith(("OK", "FAILED"))), None)
        if verdict is not None:
            others = sum(map(int, re.findall(r"=(\d{1,9})", verdict)))
            self.collector.passed += max(0, ran - others - self._passes)
            self.collector.ran = True
            if verdict.startswith("OK"):
                self.scope.last_success = line.start
        self._running, self._passes = None, 0
        self.collector.start_process()
