"""Boost.Test. A case is named by its path below the master suite, as in `scan/typed<int>`."""

import re

from bot.failures.collector import MAX_EXCERPTS
from bot.failures.console.lines import Line
from bot.failures.console.running import Running
from bot.failures.console.scope import Ending, Reader, Scope
from bot.failures.evidence import FAULT_CUES, Evidence, describe, describe_as

MAX_SUITE_DEPTH = 20

ERROR = re.compile(r'(?:\(\d+\)|:\d+): (?:fatal )?error:? in "([^"]+)": (.*)')
_STARTS = re.compile(r"Running (\d{1,9}) test cases?\.\.\.$")
_PROGRESS = re.compile(r'(?:^|: )(Entering|Leaving) test (suite|case) "([^"]+)"')
_REPORTED = re.compile(r'(?:^ +|: )Test case "([^"]+)" (has passed|has failed|was aborted|has timed out|\w+ skipped)')
_ENDS = re.compile(
    r"\*\*\* (?:(No errors detected)|(?:\d+ failures? (?:is|are)|Errors were) detected.* test (?:module|suite))"
)


class Boost(Reader):
    CUES = (
        *('error: in "', 'error in "', " test case", ' test suite "', 'Test case "', 'Test module "'),
        *("*** No errors detected", " detected in ", " expected) in "),
    )

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._reset()

    def _reset(self) -> None:
        self._announced = 0
        self._suites: list[str] = []
        self._running: Running | None = None
        self._failed: dict[str, Evidence] = {}  # These wait for the report, which may show expected failures.

    def read(self, line: Line) -> None:
        text = line.text
        if error := ERROR.search(text):
            self._note_error(error[1], f"{text[: error.start()]} {error[2]}", line)
        elif progress := _PROGRESS.search(text):
            self._read_progress(progress[1] == "Entering", progress[2], progress[3], line)
        elif reported := _REPORTED.search(text):
            self._read_reported(reported[1], reported[2], line)
        elif starts := _STARTS.match(text):
            self.finish(line, Ending.EXITED)
            self._announced = int(starts[1])
        elif ends := _ENDS.match(text):
            self._conclude(line, is_green=bool(ends[1]))
        elif re.match(r'Test module "[^"]+" has passed', text):
            self._conclude(line, is_green=True)

    def finish(self, line: Line, ending: Ending) -> None:
        if running := self._running:
            # Boost.Test's own lines are all that this reader is shown, so a fault is looked for only now.
            has_faulted = any(cue in text for text in running.lines(line) for cue in FAULT_CUES)
            if has_faulted or running.is_to_blame(ending):
                self._failed.setdefault(running.test, running.death(line, ending))
        for case, evidence in self._failed.items():
            self.collector.fail(case, "boost", evidence)
        if self._failed:
            self.collector.start_process()
        self._reset()

    def _note_error(self, case: str, symptom: str, line: Line) -> None:
        if case not in self._failed:
            context = line.following(lambda text: not text.startswith((" ", "Failure occurred")), limit=12)
            self._failed[case] = describe_as([line.text, *context], symptom)
            if len(self._failed) >= MAX_EXCERPTS:
                self.finish(line, Ending.EXITED)

    def _read_progress(self, enters: bool, unit: str, name: str, line: Line) -> None:
        case = "/".join([*self._suites, name])
        if unit == "suite":
            self._suites = [*self._suites[:MAX_SUITE_DEPTH], name] if enters else self._suites[:-1]
        elif enters:
            self._running = Running(case, line.start, line.prefix, line.text)
        elif self._running:
            self._running = None
            if case not in self._failed:
                self.collector.succeed(case, "boost", count=False)

    def _read_reported(self, case: str, verdict: str, line: Line) -> None:
        if verdict.endswith("skipped"):
            self.collector.skip(case, "boost")
        elif verdict != "has passed":
            self.collector.fail(case, "boost", self._failed.get(case) or describe([line.text]))
        elif not self._failed.pop(case, None):  # Otherwise its failures were expected.
            self.collector.succeed(case, "boost", count=False)

    def _conclude(self, line: Line, is_green: bool) -> None:
        self.collector.passed += max(0, self._announced - len(self._failed)) if is_green or self._failed else 0
        self.collector.ran |= bool(self._announced)
        self._running = None
        if is_green:
            self._failed = {}
            self.scope.last_success = line.start
        elif not self._failed:
            self.collector.fail_unnamed(lambda: describe([*line.previous(12), line.text]))
        self.finish(line, Ending.EXITED)
