"""What a PR's summary can add to a verdict: an open issue, the same cause elsewhere, or the suspects on the base.

The summary uses only what is stored. A job in the log queue then asks GitHub for the rest, and has it revised.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bot.context.repo import Repo
from bot.events import Breakage, LookUp, SummaryDue
from bot.features.triage import issue_index, outages, suspects
from bot.github import Pull
from bot.lazy import cached_property
from bot.model.history import CiJob, TestRun
from bot.policy import known_issues
from bot.policy import outages as causes
from bot.policy.known_issues import Candidate, Match
from bot.policy.outages import Cause, Spread
from bot.policy.verdicts import Judgement, Verdict

BASE_DAYS = 3
PULL_DAYS = 1
MOST_BREAKAGES = 5  # for one summary


class JobClues(NamedTuple):
    spread: Spread | None = None
    outage: int = 0  # the bot's issue for it
    issue: Match | None = None
    red_on_base: CiJob | None = None  # the same job, where the causes cannot be compared


class Clues:
    """The clues for one revision of one summary."""

    def __init__(self, repo: Repo, pull: Pull) -> None:
        self._repo, self._pull = repo, pull
        self._index = issue_index.state_of(repo)
        self._breakages: list[Breakage] = []
        self._lineups: list[suspects.Lineup] = []
        self._due: list[Breakage] = []

    @cached_property
    def _issues(self) -> list[Candidate]:
        return issue_index.candidates(self._repo)

    @cached_property
    def _failures(self) -> dict[Cause, list[CiJob]]:
        recent = self._repo.days_ago(PULL_DAYS)
        jobs = self._repo.history.failed_with_cause(self._repo.days_ago(BASE_DAYS))
        return causes.by_cause(job for job in jobs if job.branch or job.finished_at >= recent)

    def issues_of(self, seen: TestRun) -> list[Match]:
        return known_issues.of_test(seen.test, seen.excerpt, self._issues)

    def suspects_of(self, judgement: Judgement, history: Sequence[TestRun]) -> suspects.Lineup | None:
        if judgement.verdict is not Verdict.BROKEN or not judgement.passes or len(self._breakages) >= MOST_BREAKAGES:
            return None
        first = next(seen for seen in history if seen.job == judgement.failures[0])
        if not (broken := suspects.breakage(judgement.passes[-1], first)) or broken in self._breakages:
            return None
        self._breakages.append(broken)
        if suspects.is_due(self._repo, broken):
            self._due.append(broken)
        if (lineup := suspects.lineup(self._repo, broken, in_summary=True)) in self._lineups:
            return None  # the tests that one commit broke need its suspects only once
        self._lineups.append(lineup)
        return lineup

    def of_job(self, job: CiJob) -> JobClues:
        repo, base, since = self._repo, self._pull.base_branch, self._repo.days_ago(BASE_DAYS)
        if not (cause := causes.cause_of(job)):
            on_base = repo.history.latest_on(base, job.name, since)
            return JobClues(red_on_base=on_base if on_base and on_base.failed else None)
        alike = self._failures.get(cause, [])
        passes = repo.history.latest_working({other.name for other in alike if other.branch == base}, since)
        outage = outages.current(repo).get(cause.key)
        number = outage.issue if outage and not outage.is_dismissed else 0
        # Every timeout reads the same, so an issue that quotes one says nothing of this job.
        is_telling = cause.kind in ("machine", "build") and not number
        issue = known_issues.of_cause(cause.line, self._issues) if is_telling else None
        return JobClues(causes.spread(job, cause, base, alike, passes), number, issue)

    def ask_for_the_rest(self) -> None:
        if self._due or issue_index.is_stale(self._repo, self._index):
            pull, revision = self._pull.number, self._index.revision
            self._repo.later(LookUp(repo=self._repo.ref, pull=pull, revision=revision, breakages=tuple(self._due)))


def on_look_up(repo: Repo, event: LookUp) -> None:
    index = issue_index.refresh(repo)
    for broken in event.breakages:
        suspects.look_up(repo, broken)
    if event.breakages or index.revision != event.revision:
        repo.later(SummaryDue(repo=repo.ref, pull=event.pull))
