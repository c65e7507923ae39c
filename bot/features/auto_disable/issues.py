"""The issue that is opened in place of a PR, and closed when the test passes again."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum

from bot import commands, markers
from bot.ci import job_platforms
from bot.context import comments
from bot.context.repo import Repo
from bot.exclusions import Refusal
from bot.features.triage import suspects
from bot.model.disable import ChangeRequest
from bot.model.history import CiJob, TestRun, grouped
from bot.model.outage import Outage
from bot.model.record import Record, Retention
from bot.platforms import Platform
from bot.policy import automatic
from bot.policy.automatic import Finding, Limit
from bot.pulls import tracking_issues
from bot.wording import Markdown, say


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


def key_of(branch: str, test: str, platform: Platform) -> str:
    return markers.digest(branch, test, platform)


def key_of_finding(branch: str, finding: Finding) -> str:
    """Two jobs on one platform may have different `XFAIL` terms, so a stale one is remembered for each job."""
    job = finding.failures[-1].job.name_pattern
    return key_of(branch, f"{finding.test} in {job}" if finding.kind == "stale" else finding.test, finding.platform)


def is_quota_spent(repo: Repo) -> bool:
    """A comment on an open issue notifies as many people as a new issue, so both count against the limit."""
    today = {alarm.at for alarm in repo.records.all(Alarm) if alarm.issue and alarm.at > repo.days_ago(1)}
    outages = [
        outage for outage in repo.records.all(Outage) if outage.opened_at and outage.opened_at > repo.days_ago(1)
    ]
    return len(today) + len(outages) >= repo.config.automatic.max_per_day


def _last_good(repo: Repo, finding: Finding) -> CiJob | None:
    return finding.last_pass.job if finding.last_pass else repo.history.last_green(finding.failures[0].job)


def news_of(repo: Repo, branch: str, group: Sequence[Finding]) -> Markdown:
    """What the bot saw, with links to the runs."""
    first, good = group[0].failures[0].job, _last_good(repo, group[0])
    return say("auto_disable", group[0].kind, findings=group, branch=branch, good=good, first=first, url=repo.url)


def remember(repo: Repo, branch: str, group: Sequence[Finding], about: Concern, issue: str = "") -> None:
    now, rules = repo.now(), repo.config.automatic
    for finding in group:
        key, platform = key_of_finding(branch, finding), str(finding.platform)
        alarm = Alarm(key=key, branch=branch, test=finding.test, platform=platform, at=now, about=about, issue=issue)
        repo.records.put(alarm, now + timedelta(days=max(rules.closed_days, rules.flaky_days)))


def open_issue(
    repo: Repo,
    request: ChangeRequest,
    group: list[Finding],
    about: Concern,
    why: Markdown,
    refusal: Refusal | None = None,
) -> Limit | None:
    """Report the findings in an issue, with a command to copy. Returns the limit that deferred this, if any did."""
    if repo.config.dry_run:
        repo.note("declined", say("auto_disable", "dry_run_note", findings=group))
        return None
    if is_quota_spent(repo):
        return Limit.MAX_PER_DAY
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
    remember(repo, branch, group, about, issue)
    return None


def close_fixed(repo: Repo, alarms: Sequence[Alarm]) -> dict[str, Alarm]:
    """End the alarms of broken tests that pass again. Returns the remaining alarms by key."""
    rules, broken = repo.config.automatic, [alarm for alarm in alarms if alarm.about is Concern.BROKEN]
    history = repo.history.test_runs_of({alarm.test for alarm in broken}, repo.days_ago(rules.flaky_days))
    remaining = {alarm.key: alarm for alarm in alarms}
    for alarm in broken:
        runs = automatic.trusted(history[alarm.test], rules)
        here = [run for run in runs if run.job.branch == alarm.branch and str(run.job.platform) == alarm.platform]
        if here and not any(series[-1].failed for series in grouped(here, lambda run: run.job.configuration).values()):
            _close_issue(repo, alarm, here[-1])
            repo.records.delete(Alarm, alarm.key)
            del remaining[alarm.key]
    return remaining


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
