"""The job around the tests: the steps of each CI system, and why one of them failed."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.failures import causes
from bot.failures.causes import Cause
from bot.failures.console.lines import Line
from bot.failures.console.scope import Ending, Scope
from bot.failures.console.steps import Step
from bot.failures.evidence import excerpt
from bot.failures.model import Kind

HUNG_AFTER = timedelta(minutes=5)  # A job that was silent this long before it was cancelled has hung.

_ACTIONS_STEP, _AZURE_STEP = "##[group]Run ", "##[section]Starting: "
_OWN_STEPS = (
    *("Post job cleanup.", "Cleaning up orphan processes", "Download action repository '"),
    "~~~ Uploading artifacts",
)
_STEP_STARTS = (_ACTIONS_STEP, _AZURE_STEP, *_OWN_STEPS, 'Executing "step_script"', "~~~ Running ")
_BUILDKITE_STEP = re.compile(r"~~~ Running (?:commands?|(?:batch )?script|.*?(post-\w+|pre-exit|pre-artifact)? hook)$")
_CONTAINER_HOOK = re.compile(r"'[^']+\.js'$")  # A Kubernetes runner echoes its hook inside each step.
# GitLab says how a job ended only after these.
_AFTER_SCRIPT = ("Running after_script", "Uploading artifacts for failed job", "Saving cache for failed job")
_EXITS = (
    *("Process completed with exit code", "exited with code", "script returned exit code"),
    *("Finished: FAILURE", "Finished: UNSTABLE", "marked build as failure"),
    *("The command exited with status", "ERROR: Job failed", "program finished with exit code"),
)
_TIMEOUTS = (
    *("has timed out", "exceeded the maximum execution time", "ran longer than the maximum time", "exit code 124"),
    *("Cancelling nested steps due to timeout", "Timeout has been exceeded", "Build timed out", "DUE TO TIME LIMIT"),
    *("command timed out: ", "execution took longer than", "exited with status 124"),
)
_CANCELS = (
    *("The operation was canceled", "The Operation will be canceled", "Finished: ABORTED", "Aborted by "),
    *("Received cancellation signal", "Job failed: canceled", "]received SIGINT", "Step cancelled by"),
)
_SUCCESSES = ("Finished: SUCCESS", "Job succeeded")
_RECOVERIES = (
    *("Successfully installed", "Status: Downloaded newer image", "Status: Image is up to date"),
    *("Build completed successfully", "Build files have been written", "HEAD is now at"),
)
_RETRIED = re.compile(r"Command completed after (?!1 )\d+ attempt\(s\)")  # the action nick-fields/retry
_BY_CI = re.compile(
    r"##\[error\]|(?:🚨 )?Error: |ERROR: |Finished: |Build |Cancelling |Timeout has|Aborted by|slurmstepd|The "
    r"|# Received cancel|command timed out: \d+ seconds|program finished with exit code (?!0)"
)
_MISSING = re.compile(r"(?i)no such (?:file|container)|not found|no module named|does not exist|cannot (?:find|open)")
_ECHO_ENDS = re.compile(rb"##\[(?:end)?group\]")
_ECHO = re.compile(rb"(?m)^(?:\S+ )?(?:shell: |with:\r?$|env:\r?$|\x1b\[36;1m)|Z (?:shell: |with:\r?$)")
_TIME = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_BUILDKITE_TIME = re.compile(rb"_bk;t=(\d{13})")


class Echo(NamedTuple):
    text: bytes
    is_whole: bool


def echo_after(title: Line) -> Echo | None:
    """Return the rest of the group in which Actions echoes a step, or None if a step's output opened the group."""
    group, *later = _ECHO_ENDS.split(title.raw(title.end, title.end + 60_000), maxsplit=1)
    return Echo(group, is_whole=bool(later)) if _ECHO.search(group) else None


class Job:
    CUES = (
        *("##[error]", "Script contents:", "Command completed after ", *_STEP_STARTS, *_AFTER_SCRIPT),
        *(*_EXITS, *_TIMEOUTS, *_CANCELS, *_SUCCESSES, *_RECOVERIES, *causes.CUES),
    )

    def __init__(self, root: Scope) -> None:
        self.echo_ends = 0  # Up to this position, the log only repeats a step's script.
        self._root = root
        self._marks_failure = False  # True if this CI system prints a marker when a step fails.
        self._is_after_script = False
        self._step = Step()
        self._blamed: Step | None = None  # The earlier step that made the job red.

    @property
    def red(self) -> bool:
        return self._step.failed or self._blamed is not None

    def read(self, line: Line, nested: bool) -> None:
        text = line.text
        if text.startswith(_STEP_STARTS):
            self._start_step(line)
        elif text in _AFTER_SCRIPT:
            self._is_after_script = True
        elif text == "Script contents:":
            ahead = line.raw(line.end, line.end + 4096)
            self.echo_ends = line.end + max(0, ahead.find(b"= Starting Command Output ="))
        elif _RETRIED.match(text):
            self._root.finish(line, Ending.EXITED)
            self._root.collector.recover(self._step.mark)
            self._step.causes, self._step.failed = {}, False
        elif not line.prefix and _BY_CI.match(text) and self._read_ending(line):
            return
        elif not nested and not self._is_after_script:
            self._read_output(line)

    def finish(self, line: Line) -> None:
        self._end_step(line)
        if self._marks_failure and not self.red and Cause.BUILD_STOPPED not in self._step.causes:
            self._step.causes = {cause: shown for cause, shown in self._step.causes.items() if cause > Cause.COMPILER}

    def verdict(self) -> tuple[Kind, str]:
        step = self._blamed or self._step
        if step.cause is None:
            return Kind.NONE, ""
        is_build = step.cause in (Cause.BUILD_STOPPED, Cause.COMPILER)
        return Kind.BUILD if is_build else Kind.INFRA, step.causes[step.cause][1]

    def _start_step(self, line: Line) -> None:
        text = line.text
        step = Step(text.removeprefix(_ACTIONS_STEP).removeprefix(_AZURE_STEP), is_cleanup=text.startswith(_OWN_STEPS))
        if text.startswith(_ACTIONS_STEP):
            if (echo := echo_after(line)) is None:
                return
            self.echo_ends, step.group = line.end + len(echo.text), echo.text
            if _CONTAINER_HOOK.match(step.title):
                if self._step.group and not self._step.failed:
                    return
                step.is_cleanup = True
        elif text.startswith("~~~ Running "):
            if not (hook := _BUILDKITE_STEP.match(text)):
                return
            step.is_cleanup = bool(hook[1])
        self._end_step(line)
        step.start, step.mark = line.start, self._root.collector.mark
        self._step, self._marks_failure, self._is_after_script = step, True, False

    def _end_step(self, line: Line) -> None:
        self._root.finish(line, Ending.EXITED)
        self._forget_overcome()
        step, collector = self._step, self._root.collector
        all_passed = self._root.last_success > step.start and collector.mark == step.mark
        if step.failed:
            if self._blamed is None or step.overrules(self._blamed):
                self._blamed = step
        elif self._blamed and all_passed and step.repeats(self._blamed):
            collector.recover(self._blamed.mark)
            self._blamed = None

    def _read_ending(self, line: Line) -> bool:
        text = line.text
        cause = causes.cause_of(text.removeprefix("##[error]"))
        if cause is Cause.RUNNER_LOST or (cause is Cause.EXHAUSTED and "137" in text):
            ending = Ending.STOPPED
        elif any(words in text for words in _TIMEOUTS):
            ending, cause = Ending.TIMED_OUT, Cause.ENVIRONMENT
        elif any(words in text for words in _CANCELS) or text.endswith("exit code 143."):
            ending, cause = Ending.TIMED_OUT if _ran_out_of_time(line) else Ending.STOPPED, Cause.ENVIRONMENT
        elif any(words in text for words in _EXITS):
            ending = Ending.EXITED
        else:
            self._step.failed |= text.startswith("##[error]")
            return False
        self._step.failed = True
        if self._blamed:
            self._step.lacks_input |= "code 127" in text or any(map(_MISSING.search, line.previous(8)))
        self._root.finish(line, ending)
        self._note(cause, line)
        return True

    def _read_output(self, line: Line) -> None:
        text = line.text.removeprefix("##[error]")
        if text in _SUCCESSES:
            self._step.causes, self._step.failed, self._blamed = {}, False, None
        elif any(words in text for words in _RECOVERIES):
            if not self._step.failed:
                self._step.causes.pop(Cause.ENVIRONMENT, None)
        elif cause := causes.cause_of(text):
            if cause is Cause.RUNNER_LOST or (cause is Cause.EXHAUSTED and "kill" in text.lower()):
                self._root.finish(line, Ending.STOPPED)
            if cause is not Cause.ENVIRONMENT or not self._is_aftermath(line):
                self._note(cause, line)

    def _is_aftermath(self, line: Line) -> bool:
        """True if the line is from an upload or a clean-up that a script tried after it had failed."""
        if self._step.winds_up or Cause.ENVIRONMENT in self._step.causes:
            return False
        if not any(map(causes.is_about_winding_up, [*line.previous(2), line.text])):
            return False
        before = line.since(max(self._step.start, self.echo_ends, line.start - 8000))
        return causes.shows_own_failure(before[1:] if self._step.title else before)

    def _note(self, cause: Cause | None, line: Line) -> None:
        if cause:
            self._forget_overcome()
            noted = self._step.causes
            if cause in noted:
                noted[cause] = line.start, noted[cause][1]
            else:
                before = line.previous(3)
                after = line.following(lambda text: text.startswith(_STEP_STARTS), limit=10)
                noted[cause] = line.start, excerpt([*before, line.text, *after], len(before))

    def _forget_overcome(self) -> None:
        """A cause that passing tests followed was only a message, unless it is a build failure."""
        noted = self._step.causes
        broken = (Cause.BUILD_STOPPED, Cause.COMPILER, Cause.EXHAUSTED) if Cause.BUILD_STOPPED in noted else ()
        self._step.causes = {
            cause: shown for cause, shown in noted.items() if shown[0] > self._root.last_success or cause in broken
        }


def _ran_out_of_time(line: Line) -> bool:
    """Actions and Buildkite report a time limit like a cancellation, so only a long silence before it shows a hang."""
    if any(words in text for text in line.following(limit=5) for words in _TIMEOUTS):
        return True
    nearby = line.raw(line.start - 2000, line.start + 30)
    if len(stamps := _BUILDKITE_TIME.findall(nearby)) > 1:
        return timedelta(milliseconds=int(stamps[-1]) - int(stamps[-2])) >= HUNG_AFTER
    try:
        before, now = (datetime.fromisoformat(time.decode()) for time in _TIME.findall(nearby)[-2:])
    except ValueError:
        return False
    return now - before >= HUNG_AFTER
