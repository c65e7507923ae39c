"""Which tests are failing on a branch now, and which have lately begun to flake."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from bot.config.schema import Automatic
from bot.model.history import CiJob, TestRun, grouped
from bot.policy.automatic import trusted
from bot.policy.verdicts import SURE_OF_A_REGRESSION, is_flaky, red_streak


class Red(NamedTuple):
    """A test whose latest run in one configuration failed."""

    failures: Sequence[TestRun]  # those since the last pass
    last_pass: TestRun | None
    is_flaky: bool  # it has come and gone before, so the last pass bounds nothing

    @property
    def first(self) -> CiJob:
        return self.failures[0].job

    @property
    def last(self) -> CiJob:
        return self.failures[-1].job


class Flake(NamedTuple):
    first: TestRun
    platforms: Sequence[str]


def _series(history: Iterable[TestRun], rules: Automatic) -> list[list[TestRun]]:
    on_branches = (seen for seen in trusted(history, rules) if seen.job.branch)
    return list(grouped(on_branches, lambda seen: (seen.job.branch, seen.job.configuration)).values())


def reds(history: Iterable[TestRun], rules: Automatic) -> list[Red]:
    """Where one test is failing, the oldest streak first."""
    found = []
    for series in _series(history, rules):
        if streak := red_streak(series):
            last_pass = next((seen for seen in reversed(series) if seen.passed), None)
            flaky = len(streak) < SURE_OF_A_REGRESSION and is_flaky(series, streak[-1].signature)
            found.append(Red(streak, last_pass, flaky))
    return sorted(found, key=lambda red: red.first.order)


def series_of(job: CiJob) -> tuple[str, str, str]:
    return job.branch, job.workflow, job.name


def current(found: Iterable[Red], working: Iterable[CiJob]) -> list[Red]:
    """Leaves out a test whose job has worked without it since. It has no later pass if it was disabled or deleted."""
    latest = {series_of(job): job for job in working}
    return [red for red in found if latest.get(series_of(red.last), red.last).order <= red.last.order]


def new_flake(history: Iterable[TestRun], since: datetime, rules: Automatic) -> Flake | None:
    """The test as a flake, if its failure has come and gone on a branch and was not seen there before `since`."""
    failures = [
        seen
        for series in _series(history, rules)
        for signature in {seen.signature for seen in series if seen.failed}
        if is_flaky(series, signature)
        for seen in series
        if seen.failed and seen.signature == signature
    ]
    first = min(failures, key=lambda seen: seen.job.order, default=None)
    if not first or first.at < since:
        return None
    return Flake(first, sorted({str(seen.job.platform) for seen in failures}))
