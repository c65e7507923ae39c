"""Compares the causes of failed jobs that name no test, and decides when one has become an outage."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from bot import markers
from bot.failures import causes, evidence
from bot.failures.model import Kind
from bot.model.history import CiJob, Reading, family_of, grouped

LASTING = timedelta(hours=1)

_TIMEOUT = re.compile(
    r"(?i)timed out|timeout|time limit|maximum (?:execution )?time|took longer than|(?:code|status) 124\b"
)
_STOPPED = re.compile(r"(?i)\bcancel|\baborted\b|received SIGINT")
_RUNNER_NAME = re.compile(r"(?i)\b(runner:|agent|node|pod) \S+")
_HOST = re.compile(r"\w+://([^/\s:'\"]+)[^\s'\"]*")
_PATH = re.compile(r"(?<![^\s'\"`(=])[^\s'\"`(=]*[\\/][^\s'\"`):]*")
_NAME_WITH_DIGIT = re.compile(r"(?<![\w-])[\w-]*\d[\w-]*")


@dataclass(frozen=True)
class Cause:
    key: str
    kind: Literal["timeout", "machine", "build", "other"]
    line: str = field(compare=False)  # as one job's log has it


def cause_of(job: CiJob) -> Cause | None:
    """None if the job passed, blames a test, or shows no cause."""
    blames_tests = job.failures and job.kind is not Kind.INFRA
    if not job.failed or not job.cause.strip() or job.reading is Reading.UNREAD or blames_tests:
        return None
    return _cause(job.cause, job.kind, family_of(job.name))


@lru_cache(maxsize=4096)
def _cause(excerpt: str, kind: Kind, family: str) -> Cause:
    """A message that says little, such as a timeout's, is the same cause only in the same family of jobs."""
    lines = [line.removeprefix("##[error]").strip() for line in excerpt.splitlines() if line.strip()]
    ranks = [causes.cause_of(line) or 0 for line in lines]
    at = ranks.index(max(ranks))
    if kind is Kind.BUILD:
        is_vague = max(ranks) <= causes.Cause.BUILD_STOPPED
        text = " ".join([family, *lines[max(0, at - 1) : at + 2]]) if is_vague else lines[at]
        return Cause(evidence.signature(text), "build", lines[at])
    if kind is Kind.INFRA and max(ranks):
        is_vague = len(lines[at].split()) < 3 or "137" in lines[at]
        return Cause(markers.digest(family if is_vague else "", _steady(lines[at])), "machine", lines[at])
    if kind is Kind.INFRA and (line := next(filter(_TIMEOUT.search, reversed(lines)), "")):
        return Cause(markers.digest(family, _steady(line)), "timeout", line)
    if kind is Kind.INFRA and (line := next(filter(_STOPPED.search, reversed(lines)), "")):
        return Cause(markers.digest(family, _steady(line)), "other", line)
    return Cause(markers.digest(family, evidence.describe(lines, excerpt).signature), "other", lines[-1])


def _steady(line: str) -> str:
    """The line without the times, ids, paths and names of machines that differ from run to run."""
    line = _PATH.sub("", _HOST.sub(r"\1", _RUNNER_NAME.sub(r"\1", line)))
    return evidence.signature(_NAME_WITH_DIGIT.sub("0", line))


def by_cause(jobs: Iterable[CiJob]) -> dict[Cause, list[CiJob]]:
    """The failed jobs of each cause, oldest first. A fork writes its own logs, so its jobs are left out."""
    own = sorted((job for job in jobs if not job.fork), key=lambda job: job.order)
    return {cause: alike for cause, alike in grouped(own, cause_of).items() if cause}


def _ends(passed: CiJob, failed: CiJob, cause: Cause) -> bool:
    """A working machine shows on any branch or PR. A build or a timeout may depend on the branch's code."""
    is_same_job = (passed.workflow, passed.name) == (failed.workflow, failed.name)
    is_same_code = cause.kind == "machine" or not failed.branch or passed.branch == failed.branch
    return is_same_job and is_same_code and not passed.fork and passed.order > failed.order


def ongoing(cause: Cause, failures: Sequence[CiJob], passes: Iterable[CiJob]) -> list[CiJob]:
    """The failures after which the same job has not worked again."""
    by_name = grouped(passes, lambda job: job.name)
    return [job for job in failures if not any(_ends(passed, job, cause) for passed in by_name.get(job.name, ()))]


def stopped_jobs(cause: Cause, failures: Iterable[CiJob], enough: int) -> set[str]:
    """The names of the jobs that are out. One failure in each of many jobs is only a busy day's noise."""
    streaks = grouped(failures, lambda job: (job.workflow, job.name))
    return {name for (_, name), streak in streaks.items() if _is_lasting(cause, streak, enough)}


def _is_lasting(cause: Cause, streak: Sequence[CiJob], enough: int) -> bool:
    """True after `enough` runs over an hour or more. A PR counts once, and PRs may share a fault in their code."""
    runs = {job.run if job.branch else job.pull for job in streak}
    is_no_pulls_fault = cause.kind in ("machine", "timeout") or any(job.branch for job in streak)
    return is_no_pulls_fault and len(runs) >= enough and streak[-1].finished_at - streak[0].finished_at >= LASTING


class Spread(NamedTuple):
    """Where else a PR's failure was seen."""

    cause: Cause
    on_base: CiJob | None
    is_over_on_base: bool
    pulls: int


def spread(job: CiJob, cause: Cause, base: str, failures: Sequence[CiJob], passes: Sequence[CiJob]) -> Spread:
    on_base = [other for other in failures if other.branch == base]
    still = ongoing(cause, on_base, (passed for passed in passes if passed.branch == base))
    shown = max(still or on_base, key=lambda other: (other.name == job.name, other.order), default=None)
    return Spread(cause, shown, not still, len({other.pull for other in failures} - {0, job.pull}))
