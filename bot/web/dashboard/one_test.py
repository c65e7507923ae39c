"""A test's page: why it has no PR, its runs, the entries that disable it on each branch, and its latest failures."""

from collections.abc import Iterable
from datetime import timedelta

from starlette.responses import Response

from bot import testnames
from bot.model.history import TestRun, grouped
from bot.policy import automatic, evidence
from bot.store import History
from bot.web.dashboard import charts, why_no_pull
from bot.web.dashboard.rows import Row
from bot.web.dashboard.visit import Absent, RepoVisit

MAX_FAILURES = 20


def _is_about(row: Row, name: str) -> bool:
    changes = row.disable.applied if row.disable else ()
    return testnames.matches(row.test, name) or any(name in own.watched and row.test == own.subject for own in changes)


def caused_by_their_pull(runs: Iterable[TestRun]) -> set[TestRun]:
    """The failures in PRs that no pass of the same job at the same commit shows to be flaky, as in `Flakiness`."""
    in_pulls = grouped((run for run in runs if not run.job.branch), lambda run: (run.job.configuration, run.job.sha))
    return {run for alike in in_pulls.values() if not any(run.passed for run in alike) for run in alike}


def page(here: RepoVisit) -> Response:
    if not (name := here.query.get("name", "")):
        raise Absent("no_test")
    found = ((branch, [row for row in here.rows_on(branch) if _is_about(row, name)]) for branch in here.branches)
    entries = {branch: rows for branch, rows in sorted(found, key=lambda own: own[0] != here.branch) if rows}
    history = History(here.database, here.repo.id).test_runs_of([name], here.now - timedelta(days=here.days))
    runs = automatic.trusted(history[name], here.config.automatic)
    left_out = caused_by_their_pull(runs)
    counted = [run for run in runs if run not in left_out]
    start, end = (counted[0].at, counted[-1].at) if counted else (here.now, here.now)
    by_platform = grouped(counted, lambda run: run.job.platform)
    strips = [
        (tally, len(by_platform[tally.platform]), charts.strip(by_platform[tally.platform], start, end))
        for tally in evidence.by_platform(counted)
    ]
    return here.page(
        "test",
        test=name,
        answers=why_no_pull.answers(here, name, is_listed=bool(entries)),
        entries=entries,
        strips=strips,
        span=(start, end),
        failures=[run for run in reversed(counted) if run.failed][:MAX_FAILURES],
        left_out=[run for run in reversed(runs) if run in left_out][:MAX_FAILURES],
    )
