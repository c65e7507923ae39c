"""Decides whether an expected failure can keep a job green, and whether it did."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from bot.failures.model import Outcome, Result
from bot.failures.symptoms import symptom_of
from bot.model.history import CiJob, TestRun, grouped, in_order


class Shown(NamedTuple):
    """What one job shows of a test that is expected to fail."""

    test: str
    job: CiJob
    outcome: Literal["expected", "failed", "passed", "skipped"]


def died(run: TestRun) -> bool:
    """True if the test crashed or hung."""
    result = Result(run.test, run.outcome, run.runner, excerpt=run.excerpt, signature=run.signature)
    return run.outcome is Outcome.FAILED and bool(symptom_of(result))


def is_unsteady(runs: Sequence[TestRun]) -> bool:
    """True if the test has passed in some configuration after it first failed there."""
    for series in grouped(in_order(runs), lambda run: run.job.configuration).values():
        first = next((at for at, run in enumerate(series) if run.failed), len(series))
        if any(run.passed for run in series[first:]):
            return True
    return False


def shown_by(run: TestRun) -> Shown:
    if run.failed_as_expected or (run.failed and not run.job.failed):
        return Shown(run.test, run.job, "expected")
    if run.passed or run.passed_unexpectedly:
        return Shown(run.test, run.job, "passed")
    return Shown(run.test, run.job, "failed" if run.failed else "skipped")
