"""Which failures of a re-enabled test count as a relapse, and what may be proposed for one unasked."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from bot.config.schema import Automatic
from bot.exclusions.model import Change
from bot.model.disable import Disable, State, Target
from bot.model.history import TestRun
from bot.model.watch import Watch
from bot.policy import automatic, evidence

RECOVERY_FACTOR = 5  # A test that has passed a trial and relapsed needs far more passes to count as recovered.


def suspects(watch: Watch, runs: Iterable[TestRun], rules: Automatic) -> list[TestRun]:
    """The failures that are a relapse if their commits have the re-enabling, oldest first."""
    return [
        run
        for run in automatic.trusted(runs, rules)
        if run.failed
        and not (run.passed_unexpectedly or run.failed_as_expected)
        and run.job.branch == watch.request.observed.branch
        and watch.listed_at < run.at <= watch.until
        and watch.is_about(run.test, run.container)
        and evidence.is_on(watch.change.target.platforms, run.job)
    ]


def target_of(watch: Watch, failures: Sequence[TestRun]) -> Target:
    """What the bot had disabled is asked for again. Of a person's entry, only what has failed is."""
    target, last = watch.change.target, failures[-1]
    if not watch.was_followed:
        where = [last.job.platform.plain] if last.job.platform.gpu else target.platforms
        target = Target(test=last.test, on=[*map(str, where)], literal=True, container=last.container, really_ran=True)
    return target.failed_in(failures, watch.request.observed.branch)


def is_disabled(failure: TestRun, disables: Iterable[Disable]) -> bool:
    """True if a disable is in force or proposed. An edit in a person's PR may never land."""
    return any(
        disable.covers(failure.test, failure.job.platform, failure.container) or _asks_for(disable, failure)
        for disable in disables
        if disable.state is State.DISABLED or (disable.is_live and not disable.in_persons_pull)
    )


def _asks_for(disable: Disable, failure: TestRun) -> bool:
    """A job labelled `gfx94X` is wider than a disable for `gfx942`, and still what that was made for."""
    return any(
        change.is_about(failure.test) and evidence.is_on(change.target.platforms, failure.job)
        for change in disable.applied
    )


def refused_in(failure: TestRun, disables: Iterable[Disable], now: datetime, rules: Automatic) -> Disable | None:
    """The PR that a person has lately closed, or taken this test out of."""
    since, spot = now - timedelta(days=rules.closed_days), (failure.test, failure.job.platform, failure.container)
    for disable in disables:
        is_closed = disable.state is State.CLOSED and not disable.in_persons_pull and (disable.ended_at or now) > since
        if is_closed and (disable.covers(*spot) or _asks_for(disable, failure)):
            return disable
        if any(gone.at > since and gone.change.covers(*spot) for gone in disable.dropped):
            return disable
    return None


def widening(watch: Watch, target: Target, change: Change, rules: Automatic) -> str:
    """As `automatic.widening`, except that an edit may be as wide as the one that people had merged."""
    before = watch.change
    is_within = all(any(old.covers(new) for old in before.platforms) for new in change.platforms)
    if is_within and (before.widened or not change.takes_other_tests):
        return ""
    return automatic.widening(change, target.platforms, rules)
