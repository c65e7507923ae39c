"""The issue that is opened in place of a PR, and closed when the test passes again."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from bot import commands, markers
from bot.ci import job_platforms
from bot.config.schema import Automatic
from bot.context import comments
from bot.context.repo import Repo
from bot.exclusions import Refusal
from bot.features.auto_disable import holds
from bot.features.auto_disable.holds import Hold
from bot.features.auto_disable.rules import Rules
from bot.features.triage import suspects
from bot.model.disable import ChangeRequest
from bot.model.history import CiJob, TestRun, grouped
from bot.model.outage import Outage
from bot.model.record import Record, Retention
from bot.platforms import Platform
from bot.policy import automatic
from bot.policy.automatic import Finding
from bot.pulls import tracking_issues
from bot.store import Records
from bot.wording import Markdown, say

PLAN_AGAIN_AFTER = timedelta(days=1)  # the files, or another repository's config, may have changed


class Concern(StrEnum):
    BROKEN = "broken"  # people have some days to fix it before a PR follows
    NEEDS_PERSON = "too_wide"  # the bot may not make this edit unasked, and has said so
    ALREADY_DISABLED = "needless"
    UNKNOWN_GPU = "unknown_gpu"  # the bot has asked where the job runs, and goes on once the config says so
    STALE_XFAIL = "stale_xfail"  # its `issue` may be the PR that removes the mark


class Alarm(Record):
    """What was done, other than a PR, about one test on one platform and branch."""

    kind = "alarm"
    retention = Retention.SET_BY_WRITER  # as long as the repository's config lets its failures count

    branch: str
    test: str
    platform: str
    at: datetime
    about: Concern
    issue: str = ""
    why: str = ""  # Markdown that says what stood in the way of a PR
    receiver: int = 0  # the repository whose files or config `why` tells of
    config: str = ""  # a digest of the config with which the edit was last planned
    planned_at: datetime | None = None
    is_cleared: bool = False  # the last plan met no obstacle

    def is_outdated(self, config: str, now: datetime) -> bool:
        """True if the edit was left to people, and should be planned again."""
        is_fresh = self.config == config and self.planned_at and now - self.planned_at < PLAN_AGAIN_AFTER
        return self.about is Concern.NEEDS_PERSON and not self.is_cleared and not is_fresh


class Obstacle(NamedTuple):
    why: Markdown
    refusal: Refusal | None = None
    receiver: int = 0
    in_submodule: bool = False


def key_of(branch: str, test: str, platform: Platform) -> str:
    return markers.digest(branch, test, platform)


def key_of_finding(branch: str, finding: Finding) -> str:
    """Two jobs on one platform may have different `XFAIL` terms, so a stale one is remembered for each job."""
    job = finding.failures[-1].job.name_pattern
    return key_of(branch, f"{finding.test} in {job}" if finding.kind == "stale" else finding.test, finding.platform)


def cap(records: Records, now: datetime, rules: Automatic) -> Hold | None:
    """A comment on an open issue notifies as many people as a new issue, so both count against the limit."""
    told = {alarm.at for alarm in records.all(Alarm) if alarm.issue}
    outages = [outage.opened_at for outage in records.all(Outage) if outage.opened_at]
    return holds.per_day("issues", [*told, *outages], now, rules)


def cap_of(repo: Repo) -> Hold | None:
    return cap(repo.records, repo.now(), repo.config.automatic)


def is_quota_spent(repo: Repo) -> bool:
    return cap_of(repo) is not None


def _last_good(repo: Repo, finding: Finding) -> CiJob | None:
    return finding.last_pass.job if finding.last_pass else repo.history.last_green(finding.failures[0].job)


def news_of(repo: Repo, branch: str, group: Sequence[Finding]) -> Markdown:
    """What the bot saw, with links to the runs."""
    first, good = group[0].failures[0].job, _last_good(repo, group[0])
    return say("auto_disable", group[0].kind, findings=group, branch=branch, good=good, first=first, url=repo.url)


def remember(
    repo: Repo, branch: str, group: Sequence[Finding], about: Concern, issue: str = "", obstacle: Obstacle | None = None
) -> None:
    now = repo.now()
    for finding in group:
        key, platform = key_of_finding(branch, finding), str(finding.platform)
        alarm = Alarm(key=key, branch=branch, test=finding.test, platform=platform, at=now, about=about, issue=issue)
        revise(repo, alarm, obstacle)


def revise(repo: Repo, alarm: Alarm, obstacle: Obstacle | None) -> Alarm:
    """Store the alarm with what a plan has just met."""
    rules = repo.config.automatic
    update = {"config": Rules.of(repo.config).digest, "planned_at": repo.now(), "is_cleared": not obstacle}
    update |= {"why": str(obstacle.why), "receiver": obstacle.receiver} if obstacle else {}
    alarm = alarm.model_copy(update=update)
    repo.records.put(alarm, alarm.at + timedelta(days=max(rules.closed_days, rules.flaky_days)))
    return alarm


def open_issue(
    repo: Repo, request: ChangeRequest, group: list[Finding], about: Concern, obstacle: Obstacle
) -> Hold | None:
    """Report the findings in an issue, with a command to copy. Returns the cap that deferred this, if any did."""
    if repo.config.dry_run:
        return None
    if hold := cap_of(repo):
        return hold
    why, refusal = obstacle.why, obstacle.refusal
    branch, on = request.observed.branch, [name for name in request.platform_names if name != "all"] or ["PLATFORM"]
    if job_platforms.with_unknown_gpu(repo, (run for finding in group for run in finding.failures)):
        on = ["PLATFORM"]
    choices = refusal.choices if refusal else ()
    suggestions = [commands.spell("disable", on, [choice.test], choice.file) for choice in choices[:10]]
    suggestions = suggestions or [commands.spell("disable", on, request.tests)]
    suggestions = [] if about is Concern.STALE_XFAIL else suggestions
    lineup = suspects.of(repo, _last_good(repo, group[0]), group[0].failures[0]) if about is Concern.BROKEN else None
    text = say(
        "auto_disable", "alarm", news=news_of(repo, branch, group), lineup=lineup, why=why, suggestions=suggestions
    )
    mark = ("alarm", about, markers.digest(branch, request.tests, request.platform_names, group[0].failures[0].job.sha))
    issue = request.tracker or tracking_issues.find_or_open(
        repo, request, Markdown(f"{text}\n\n{markers.marker(*mark)}")
    )
    if number := tracking_issues.number_of(repo, issue):
        found = repo.github.issues.one(number)
        if found and markers.marker(*mark) not in found.body:
            comments.say_once(repo, number, text, *mark)
    else:
        repo.note("declined", text)
    remember(repo, branch, group, about, issue, obstacle)
    return None


def close_fixed(repo: Repo, alarms: Sequence[Alarm]) -> None:
    """End the alarms of broken tests that pass again."""
    rules, broken = repo.config.automatic, [alarm for alarm in alarms if alarm.about is Concern.BROKEN]
    history = repo.history.test_runs_of({alarm.test for alarm in broken}, repo.days_ago(rules.flaky_days))
    for alarm in broken:
        runs = automatic.trusted(history[alarm.test], rules)
        here = [run for run in runs if run.job.branch == alarm.branch and str(run.job.platform) == alarm.platform]
        if here and not any(series[-1].failed for series in grouped(here, lambda run: run.job.configuration).values()):
            _close_issue(repo, alarm, here[-1])
            repo.records.delete(Alarm, alarm.key)


def _close_issue(repo: Repo, alarm: Alarm, passing: TestRun) -> None:
    """The issue stays open while another alarm or a disable needs it, and a person's issue only gets a comment."""
    number = tracking_issues.number_of(repo, alarm.issue)
    is_shared = any(other.issue == alarm.issue for other in repo.records.all(Alarm) if other.key != alarm.key)
    if not number or is_shared or tracking_issues.is_needed(repo, number):
        return
    if (issue := repo.github.issues.one(number)) and issue.is_open:
        comments.say_once(repo, number, say("auto_disable", "fixed", seen=passing), "mended", passing.job.external_id)
        if issue.author == repo.bot:
            repo.github.issues.update(number, state="closed", state_reason="completed")
