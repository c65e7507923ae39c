"""pytest, with xdist, rerunfailures, subtests, and PyTorch's retries in a new process."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bot.failures.collector import MAX_DESCRIBED, MAX_EXCERPTS, Collector
from bot.failures.console import pytest_progress
from bot.failures.console.lines import REACH, Line
from bot.failures.console.running import Running
from bot.failures.console.scope import Ending, Passes, Reader, Scope
from bot.failures.evidence import FAULT_CUES, Evidence, describe
from bot.failures.victims import sticky_fault

_WORDS = r"PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN|SUBFAIL(?:ED)?"
_NODE = re.compile(r"[^\s:\[\]'\"]+\.\w+::[^\s\[]+|[^\s:\[\]'\"]+\.py(?= - |$)")
STATUS_FIRST = re.compile(
    rf"(?:\[gw\d+\] (?:\[[ \d%/]+\] )?|(?:\[.*\] )?(?:\(.*\) )?(?=SUBFAIL ))?({_WORDS})"
    r"(?:(?:\[.*?\] ?)?(?:\(.*?\))?)? (?:\[[\d.]+s\] )?(?=[^\s:]+\.\w+(?:::| - |$))"
)
_STATUS = re.compile(rf"(?:^|[ ']|(?<=[^A-Z_]))({_WORDS})(?:[(\[].*|', \{{.*| \(.*| +\[.*\])?$")
_SESSION_END = re.compile(r"(?:=+ )?((?:\d+ [a-z ]+|no tests \w+)(?:, \d+ [a-z ]+)*) in [\d.]+ ?s")
_SECTION = re.compile(r"_+ (?:ERROR (?:at \w+ of|collecting) )?(\S.*?) _+$")
_BANNER = re.compile(r"=+ (.+?) =+$")
_PLACE = re.compile(r"(\S+\.py):\d+:")
_FRAME = re.compile(r'\s*File "(.+\.py)", line \d+,? in (test\w*)')
_CONSISTENT = re.compile(r"FAILED CONSISTENTLY: (.+)")
_RETRY = re.compile(
    r"(?i)\bre-?(?:try|trying|run|running)\b|\battempt\b| --(?:lf|last-failed)\b|run-last-failure: rerun"
)

_PLAIN = r"\w[\w/.-]{0,300}\.py(?>::\w{1,200}+){1,4}+(?:\[[\w.,:=+()<>/-]{0,500}+\]|)"
_SHARE = r"(?: {1,200}+\[[ \d%/]{1,20}+\]|)"
_SECONDS = r"(?: \[[\d.]{1,20}+s\]|)"  # PyTorch
_WORKER = r"\[gw\d{1,3}+\] \[[ \d%/]{1,20}+\] "
_PASSES = Passes(
    passed=rf"{_PLAIN} PASSED{_SECONDS}{_SHARE}",
    test=rf"<noise><line>{_PLAIN} (?:PASSED{_SECONDS}|SKIPPED{_SECONDS}(?: \([\w .,-]{{0,200}}+\)|)){_SHARE}<end>",
    passed_name=r"<line>(\S++) PASSED",
    example="a.py::b PASSED",
    skipped_name=r"<line>(\S++) SKIPPED",
    skip_word="SKIPPED",
    skip_example="a.py::b SKIPPED",
)
_XDIST_PASSES = Passes(
    passed=rf"{_WORKER}PASSED {_PLAIN} ?",
    test=rf"<noise><line>(?:{_WORKER}(?:PASSED|SKIPPED) |){_PLAIN} ?<end>",
    passed_name=r"\] PASSED (\S++)",
    example="a.py::b \n[gw0] [  1%] PASSED a.py::b",
    skipped_name=r"\] SKIPPED (\S++)",
    skip_example="[gw0] [  1%] SKIPPED a.py::b",
)


def split_node(text: str) -> tuple[str, str]:
    """Split the text into its leading node id and the rest. A parameter may hold spaces, brackets and ` - `."""
    if not (node := _NODE.match(text)):
        return "", text
    end = node.end()
    if text[end : end + 1] == "[":
        closings = [each.end() for each in re.finditer(r"\](?= |$)", text)][:50]
        balanced = (at for at in closings if text.count("[", end, at) == text.count("]", end, at))
        end = next(balanced, closings[0] if closings else len(text))
    return text[:end], text[end:]


def _title(node: str) -> str:
    """Return the heading of pytest's section about a test."""
    path, bracket, parameters = node.partition("[")
    return (".".join(path.split("::")[1:]) or path) + bracket + parameters


def _ends_section(text: str) -> object:
    return _BANNER.match(text) or (_SECTION.match(text) and not text.startswith("_ _ ")) or _SESSION_END.match(text)


@dataclass(slots=True)
class _Section:
    file: str
    evidence: Evidence
    inner: Collector  # This holds what another runner reported in the test's captured output.


class _RedSession(NamedTuple):
    end: int
    mark: int  # The collector's mark before it began.
    counts: tuple[int, int]  # The number of tests that failed, and the number that ran.


class Pytest(Reader):
    CUES = (
        *(".py::", "PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "RERUN", "SUBFAIL", "rootdir: "),
        *("= test session starts", "= FAILURES =", "= ERRORS =", "= PASSES =", "= XFAILURES =", " summary "),
        *(" passed", " failed", " error in ", " errors in ", " skipped", " deselected", " collected in ", " ran in "),
        *(" xfailed", " xpassed", "___ ", "_\n", "_\r", "_\x1b", "in new process", "Fatal Python error", *FAULT_CUES),
    )
    PASSES = (_PASSES, _XDIST_PASSES)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._last_failed = ""
        self._red: _RedSession | None = None
        self._reset()

    def _reset(self) -> None:
        self._part, self._root = "", ""
        self._running: Running | None = None
        self._failed: dict[str, bool] = {}  # This session's failures, each with whether its section was found.
        self._rerun: set[str] = set()
        self._sections: dict[str, list[_Section]] = {}
        self._section_count = self._passes = 0
        self._parallel = self._lost_sections = False
        self._start, self._mark = 0, self.collector.mark
        self._progress: list[str] = []
        self._in_order: list[_Section] = []  # The sections under FAILURES.

    def read(self, line: Line) -> None:
        text = line.text
        if end := _SESSION_END.match(text):
            self._end_session(end[1], line)
        elif banner := _BANNER.match(text):
            if banner[1] == "test session starts":
                self.finish(line, Ending.EXITED)
                self._start = line.start
            elif banner[1] == "FAILURES":
                self._progress = pytest_progress.failing_files(line.since(self._start))
            self._part = banner[1]
            if self._part != "test session starts":
                self._running = None
        elif self._part in ("FAILURES", "ERRORS") and (section := _SECTION.match(text)):
            if not text.startswith("_ _ "):
                self._read_section(section[1], line)
        elif first := STATUS_FIRST.match(text):
            self._parallel |= text.startswith("[gw")
            node, message = split_node(text[first.end() :])
            if "::" in node or (node and first[1] == "ERROR"):
                self._record(node, first[1], line, message.removeprefix(" - ") if message[:3] == " - " else "")
        elif ".py::" in text and (started := split_node(text))[0]:
            self._read_progress(*started, line)
        elif self._running and (status := _STATUS.search(text)) and not self._parallel:
            self._record(self._running.test, status[1], line)  # Under -s, the status follows the output.
        else:
            self._read_other(line)

    def finish(self, line: Line, ending: Ending) -> None:
        if self._running and not self._parallel and self._running.is_to_blame(ending):
            self._last_failed = self._running.test
            self.collector.fail(self._running.test, "pytest", self._running.death(line, ending))
        self._claim_sections()
        self.collector.start_process()
        self._reset()

    def is_idle(self) -> bool:
        return not self._running and "summary" not in self._part

    def remembered(self) -> Sequence[Collection[str]]:
        return self._failed, self._rerun

    def _read_progress(self, node: str, rest: str, line: Line) -> None:
        if status := _STATUS.search(rest) or re.match(rf"(?: <- \S+)? ({_WORDS})\b", rest):
            self._record(node, status[1], line)
        elif self._part == "test session starts" or any(cue in rest for cue in FAULT_CUES):
            self._running = Running(node, line.start, line.prefix, line.text)
            self._running.note_fault(line)

    def _read_other(self, line: Line) -> None:
        text = line.text
        if text.startswith("rootdir: "):
            self._root = text.removeprefix("rootdir: ").partition(", ")[0]
        elif consistent := _CONSISTENT.match(text):  # The path may have an extra leading directory.
            node, self._last_failed = consistent[1], ""
            known = node.partition("/")[2]
            self.collector.fail(known if known in self.collector.entries else node, "pytest", Evidence())
        elif text.startswith("Test succeeded in new process") and self._last_failed:
            self.collector.flaky(self._last_failed, "pytest")
            self._last_failed = ""
        elif self._running:
            self._running.note_fault(line)
        elif "Fatal Python error" in text or "+ Timeout +" in text:
            self._blame_frame(line)

    def _blame_frame(self, line: Line) -> None:
        """Without -v, only the dump of the stack names a test that killed the interpreter."""
        stack = line.following(limit=200)
        if not self._root and not any("_pytest" in text for text in stack):
            return
        for frame in filter(None, map(_FRAME.match, stack)):
            if frame[1].startswith(self._root) and "site-packages" not in frame[1]:
                file = frame[1].removeprefix(self._root).replace("\\", "/").lstrip("/")
                if not self._root:  # -q prints no rootdir
                    file = re.sub(r"^.*/(?=tests?/)", "", file)
                self._running = Running(f"{file}::{frame[2]}", line.start, line.prefix, line.text)
                self._running.note_fault(line)
                return

    def _record(self, node: str, status: str, line: Line, message: str = "") -> None:
        self._running = None
        if status in ("FAILED", "ERROR", "SUBFAIL", "SUBFAILED"):
            self._last_failed = node
            self.collector.fail(node, "pytest", Evidence())
            if self.collector.has_failed(node):
                self._failed.setdefault(node, False)
                self._claim_section(node)
                self.collector.fail(node, "pytest", lambda: describe([line.text], message))
        elif status == "RERUN":
            if len(self._rerun) < MAX_EXCERPTS:
                self._rerun.add(node)
        elif status != "PASSED":
            self._rerun.discard(node)
            self.collector.skip(node, "pytest")
        elif node in self._rerun:
            self.collector.flaky(node, "pytest")
        elif node not in self._failed:
            is_repeat = "summary" in self._part
            self._passes += not is_repeat
            self.collector.succeed(node, "pytest", count=not is_repeat)
            self.scope.last_success = line.start

    def _read_section(self, title: str, line: Line) -> None:
        inner = self.collector.apart()
        self.scope.open_block("", inner, lambda later: _ends_section(later.text))
        if self._section_count < MAX_EXCERPTS:
            self._section_count += 1
            lines = line.following(_ends_section)
            file = next((place[1] for place in map(_PLACE.match, lines) if place), "")
            title = re.sub(r"^([\w.]+) [(\[].*", r"\1", title)  # Drop a subtest's parameters.
            is_described = self._section_count <= MAX_DESCRIBED or sticky_fault(lines) or title in self._watched_titles
            section = _Section(file, describe([line.text, *lines]) if is_described else Evidence(), inner)
            self._sections.setdefault(title, []).append(section)
            if self._part == "FAILURES":
                self._in_order.append(section)
        elif not self._failed:  # So far only the sections have named the failures.
            self._lost_sections = True

    @cached_property
    def _watched_titles(self) -> set[str]:
        return set(map(_title, self.collector.watch))

    def _claim_section(self, node: str) -> None:
        sections = self._sections.get(_title(node))
        if sections and not self._failed[node]:
            self._failed[node] = True
            section = next((each for each in sections if node.startswith(f"{each.file}::")), sections[0])
            sections.remove(section)
            self.collector.fail(node, "pytest", section.evidence)
            if section.inner.entries:
                self.collector.inside(node).absorb(section.inner)

    def _claim_sections(self) -> None:
        self.collector.allowance.exceeded |= self._lost_sections and not self._failed
        for node in self._failed:
            self._claim_section(node)
        named = {*map(_title, self._failed), *(node.partition("::")[0] for node in self._failed)}
        known = [section.file for section in self._in_order]
        for at, section in enumerate(self._in_order):
            section.file = section.file or pytest_progress.file_of(at, known, self._progress)
        for title, sections in self._sections.items():  # With -rN or -rs, no line holds the whole id.
            for section in sections if title not in named else ():
                name, bracket, parameters = title.partition("[")
                node = f"{section.file}::{name.replace('.', '::')}{bracket}{parameters}"
                if title.endswith(".py"):
                    self.collector.fail(title, "pytest", section.evidence)
                elif (section.file and " " not in name) or re.fullmatch(r"(?:\w+\.)*test\w*", name):
                    self.collector.fail(node.removeprefix("::"), "pytest", section.evidence)

    def _end_session(self, totals: str, line: Line) -> None:
        if not re.search(r"passed|failed|error|skipped|deselected|collected|no tests", totals):
            return
        if passed := re.search(r"(\d{1,9}) passed", totals):
            self.collector.passed += max(0, int(passed[1]) - self._passes)
        self.collector.ran = True
        for node in sorted(self._rerun - self._failed.keys()):
            self.collector.flaky(node, "pytest")
        self._running, mark = None, self._mark
        self.finish(line, Ending.EXITED)
        passes = int(passed[1]) if passed else 0
        if failures := sum(map(int, re.findall(r"(\d{1,9}) (?:failed|error)", totals))):
            if self.collector.mark == mark and re.search(r"\d failed", totals):  # as under `--tb=no -rN`
                self.collector.fail_unnamed(lambda: describe([*line.previous(12), line.text]))
            is_again = self._red and self._is_retry(self._red, failures + passes, line)
            mark = self._red.mark if self._red and is_again else mark
            self._red = _RedSession(line.end + 1, mark, (failures, failures + passes))
            return
        self.scope.last_success = line.start
        if self._red and self._is_retry(self._red, passes, line):
            self.collector.recover(self._red.mark)
        self._red = None

    @staticmethod
    def _is_retry(red: _RedSession, ran: int, line: Line) -> bool:
        """Without -v no pass is named. A retry is announced, and runs the failed tests or all of them again."""
        if ran not in red.counts or line.start - red.end > REACH:
            return False
        return any(_RETRY.search(text) for text in line.since(red.end) if not text.startswith("plugins: "))
