"""The state of a repository, for whoever looks after its CI next."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import NamedTuple

from bot.context.repo import Repo
from bot.features.auto_disable.deferred import Deferred
from bot.features.auto_disable.issues import Alarm, Concern
from bot.features.triage import links, outages
from bot.github import Issue, Rejected
from bot.model.disable import State
from bot.model.history import CiJob, TestRun, grouped
from bot.policy import branch_health
from bot.policy import outages as causes
from bot.policy.branch_health import Red
from bot.pulls import standing
from bot.pulls.standing import Standing
from bot.wording import Markdown, say

DAYS = 7  # how far the report looks back for new flakes, and ahead for what is due
MOST_TESTS = 500
MOST_OPEN = 300
TESTS_AT_A_TIME = 50


class RedJobs(NamedTuple):
    """Jobs that fail for one reason, with no test to blame."""

    first: CiJob
    latest: Sequence[CiJob]
    issue: int


class Branch(NamedTuple):
    name: str
    has_runs: bool
    jobs: Sequence[RedJobs]
    tests: Sequence[Sequence[Red]]  # those that began to fail at one commit are together


def text_of(repo: Repo, without_issue: int = 0) -> Markdown:
    """The text has no count of runs and no time of writing, so that it changes only when the state does."""
    rules = repo.config.automatic
    since = repo.days_ago(rules.flaky_days)
    rows = [
        row for row in repo.history.failed_tests(since, rules.mass_failure) if row.branch and repo.watches(row.branch)
    ]
    tests = list(dict.fromkeys(row.test for row in sorted(rows, key=lambda row: (row.last, row.test), reverse=True)))
    reds, flakes = [], []
    for history in _histories(repo, sorted(tests[:MOST_TESTS]), since):
        reds += branch_health.reds(history, rules)
        if flake := branch_health.new_flake(history, repo.days_ago(DAYS), rules):
            flakes.append(flake)
    followed = [standing.of(repo, disable) for disable in standing.live_in(repo)]
    opened = _opened(repo, without_issue)
    return say(
        "handover",
        "state",
        url=links.root_of(repo),
        quiet=links.quiet,
        is_onset=partial(_is_onset, repo, since),
        days=DAYS,
        history_days=rules.flaky_days,
        branches=_branches(repo, reds, since),
        unexamined=max(0, len(tests) - MOST_TESTS),
        flakes=sorted(flakes, key=lambda flake: flake.first.at, reverse=True),
        opened=opened,
        is_cut=len(opened or ()) >= MOST_OPEN,
        sent=[row for row in followed if row.receiver and row.disable.state is State.PROPOSED],
        held=[(record.key, *group) for record in repo.records.all(Deferred) for group in record.groups],
        held_outages=[outage for outage in outages.current(repo).values() if outage.is_held],
        overdue=_due_pulls(repo),
        due=_due_trials(repo, followed),
        disabled=sum(row.disable.state is State.DISABLED for row in followed),
        unreadable=repo.disables.unreadable(),
    )


def _histories(repo: Repo, tests: Sequence[str], since: datetime) -> Iterator[list[TestRun]]:
    for start in range(0, len(tests), TESTS_AT_A_TIME):
        for history in repo.history.test_runs_of(tests[start : start + TESTS_AT_A_TIME], since).values():
            yield [seen for seen in history if seen.job.branch and repo.watches(seen.job.branch)]


def _branches(repo: Repo, reds: Sequence[Red], since: datetime) -> list[Branch]:
    with_runs = set(filter(repo.watches, repo.history.branches(since)))
    reds = branch_health.current(reds, repo.history.latest_working({red.last.name for red in reds}, since))
    streaks = grouped(repo.history.failed_since_green(since), branch_health.series_of)
    # A test that passed on a retry leaves its job green.
    reds = sorted(
        (red for red in reds if branch_health.series_of(red.last) in streaks), key=lambda red: red.first.order
    )
    explained = {red.last for red in reds}
    branches = []
    for name in [repo.ref.default_branch, *sorted(with_runs - {repo.ref.default_branch})]:
        others = [streak for streak in streaks.values() if streak[-1].branch == name and streak[-1] not in explained]
        tests = grouped((red for red in reds if red.first.branch == name), lambda red: red.first.sha)
        branches.append(Branch(name, name in with_runs, _red_jobs(repo, others), list(tests.values())))
    return branches


def _red_jobs(repo: Repo, streaks: Sequence[Sequence[CiJob]]) -> list[RedJobs]:
    issues = {key: outage.issue for key, outage in outages.current(repo).items() if not outage.is_dismissed}
    found = []
    for alike in grouped(streaks, lambda streak: causes.cause_of(streak[-1]) or streak[-1].name_pattern).values():
        cause = causes.cause_of(alike[0][-1])
        first = min((streak[0] for streak in alike), key=lambda job: job.order)
        latest = sorted((streak[-1] for streak in alike), key=lambda job: job.name)
        found.append(RedJobs(first, latest, issues.get(cause.key, 0) if cause else 0))
    return sorted(found, key=lambda red: red.first.order)


def _is_onset(repo: Repo, since: datetime, job: CiJob) -> bool:
    """True if the job's run before this one lies in the report's days, so that its failure did not begin earlier."""
    earlier = (repo.history.last_green(job), repo.history.previous(job))
    return any(run and run.finished_at >= since for run in earlier)


def _opened(repo: Repo, without_issue: int) -> list[Issue] | None:
    """The bot's open issues and PRs, oldest first, or None if GitHub refuses to list them."""
    try:
        listed = islice(repo.github.issues.and_pulls_by(repo.bot), MOST_OPEN + 1)
        return [item for item in listed if item.number != without_issue][:MOST_OPEN]
    except Rejected:
        return None


def _due_pulls(repo: Repo) -> list[tuple[datetime, list[Alarm]]]:
    """The broken tests that get a disable PR if they go on failing, by the time from which they may."""
    rules = repo.config.automatic
    alarms = [alarm for alarm in repo.records.all(Alarm) if alarm.about is Concern.BROKEN and rules.enabled]
    return sorted(grouped(alarms, lambda alarm: alarm.at + timedelta(days=rules.broken_days)).items())


def _due_trials(repo: Repo, followed: Sequence[Standing]) -> list[Standing]:
    soon = repo.now() + timedelta(days=DAYS)

    def is_due(row: Standing) -> bool:
        disable = row.disable
        is_planned = row.config.reenable.enabled and disable.due_at and disable.due_at <= soon
        return disable.state is State.DISABLED and not disable.pinned and bool(disable.trial or is_planned)

    return sorted(filter(is_due, followed), key=lambda row: row.disable.due_at or soon)
