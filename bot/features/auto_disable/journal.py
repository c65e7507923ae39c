"""Notes in the activity log when a test's reason for having no PR changes. Tests with one reason share an entry."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from bot import markers
from bot.features.auto_disable.decision import Decision
from bot.features.auto_disable.explanation import Explainer
from bot.features.auto_disable.situation import Situation
from bot.model.history import TestRun, grouped
from bot.model.record import Record, Retention
from bot.policy import reasons
from bot.policy.reasons import Reason
from bot.store import Activity, Entry
from bot.wording import say

MAX_TESTS = 10_000  # that are remembered for one branch
MAX_CAUGHT_UP = 1000  # in one hour
MAX_NAMES = 500  # in one entry


class Noted(NamedTuple):
    failed_at: datetime
    config: str  # a digest
    reasons: tuple[str, ...]  # a digest for each platform


class Journal(Record):
    """Only a cache: without it, each test's reason is noted once more."""

    kind = "noted_reasons"  # its key is the branch
    retention = Retention.WITH_HISTORY

    tests: dict[str, Noted] = {}


def _read(here: Situation) -> dict[str, Noted]:
    return here.records.get_or(Journal(key=here.branch)).tests


def note(here: Situation, decisions: Iterable[Decision], failed_at: Mapping[str, datetime]) -> None:
    """`failed_at` has the time of each test's last failure that counts."""
    explainer = Explainer(here)
    if found := [(own.failure, explainer.reason_for(own)) for own in decisions if own.failure.job.branch]:
        _write(here, _read(here), found, failed_at)


def outdated(here: Situation, failed_at: Mapping[str, datetime]) -> list[str]:
    """The tests that have failed, or whose config has changed, since their reason was last looked at."""
    noted = _read(here) if failed_at else {}
    latest = sorted(failed_at, key=failed_at.__getitem__, reverse=True)[:MAX_TESTS]
    due = [test for test in latest if test not in noted or noted[test][:2] != (failed_at[test], here.rules.digest)]
    return due[:MAX_CAUGHT_UP]


def note_discounted(here: Situation, runs: Iterable[TestRun]) -> None:
    """A job that fails as a whole gets one entry, for its tests that have no reason yet. No history is read."""
    rules = here.rules.automatic
    failures = (run for run in runs if run.job.branch == here.branch and reasons.has_failed(run))
    if found := [(run, reason) for run in failures if (reason := reasons.discounted(run, rules))]:
        noted = _read(here)
        new = {run.test: (run, reason) for run, reason in found if run.test not in noted}
        _write(here, noted, list(new.values()), {test: run.at for test, (run, _) in new.items()})


def _digest(failure: TestRun, reason: Reason) -> str:
    return markers.digest(failure.job.platform, reason.why, reason.about)


def _is_news(failure: TestRun, reason: Reason, earlier: Noted | None) -> bool:
    """A PR has an entry of its own. It gets this one only to end an earlier reason."""
    return _digest(failure, reason) not in earlier.reasons if earlier else reason.why not in reasons.WITH_PULL


def _write(
    here: Situation,
    noted: Mapping[str, Noted],
    found: Sequence[tuple[TestRun, Reason]],
    failed_at: Mapping[str, datetime],
) -> None:
    fresh = {
        test: Noted(failed_at[test], here.rules.digest, tuple(sorted(_digest(*pair) for pair in own)))
        for test, own in grouped(found, lambda pair: pair[0].test).items()
    }
    if all(noted.get(test) == own for test, own in fresh.items()):
        return
    _add_entries(here, [(run, reason) for run, reason in found if _is_news(run, reason, noted.get(run.test))])

    def merged(journal: Journal) -> Journal:
        kept = [(test, own) for test, own in (journal.tests | fresh).items() if own.failed_at >= here.since]
        kept.sort(key=lambda pair: pair[1].failed_at)
        return journal.model_copy(update={"tests": dict(kept[-MAX_TESTS:])})

    here.records.change(Journal(key=here.branch), merged)


def _add_entries(here: Situation, changed: Sequence[tuple[TestRun, Reason]]) -> None:
    explainer, log = Explainer(here), Activity(here.runtime.database, here.ref.id)
    alike = grouped(changed, lambda pair: (pair[0].job.platform, explainer.words(pair[1], pair[0].job.platform)))
    for (platform, words), same in alike.items():
        (failure, reason), tests = same[-1], sorted(run.test for run, _ in same)
        why = words if tests[1:] else explainer.words(reason, platform, failure.test)
        for start in range(0, len(tests), MAX_NAMES):
            names = tests[start : start + MAX_NAMES]
            text = say("reasons", "entry", tests=names, platform=platform, branch=here.branch, at=here.now, why=why)
            log.add(Entry(here.now, "done" if reason.why in reasons.WITH_PULL else "declined", text, failure.job.url))
