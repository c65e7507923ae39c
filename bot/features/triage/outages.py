"""Keeps one issue for each lasting outage, and closes it when the jobs work again."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from bot import markers
from bot.context import comments
from bot.context.repo import Repo
from bot.events import CommitRead, IssueChanged, Reconcile
from bot.features.auto_disable.issues import is_quota_spent
from bot.features.triage import own_issues
from bot.github import Rejected
from bot.model.history import CiJob, grouped
from bot.model.outage import Outage
from bot.policy import outages
from bot.policy.outages import Cause
from bot.wording import Markdown, Message, say

DAYS = 7  # enough for a nightly job to fail three times around a weekend
REVISE_AFTER = timedelta(minutes=5)


def current(repo: Repo) -> dict[str, Outage]:
    return {outage.key: outage for outage in repo.records.all(Outage) if not outage.is_over}


def on_results(repo: Repo, event: CommitRead) -> None:
    if current(repo) or outages.by_cause(repo.history.jobs_at(event.sha)):
        _examine(repo)


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    _examine(repo)


def on_issue(repo: Repo, event: IssueChanged) -> None:
    for outage in current(repo).values():
        if outage.issue == event.number and event.action == "closed":
            repo.records.put(outage.model_copy(update={"is_dismissed": True}))


def _examine(repo: Repo) -> None:
    since, enough = repo.days_ago(DAYS), repo.config.automatic.broken_failures
    known = {outage.key: outage for outage in repo.records.all(Outage)}
    live = {key: outage for key, outage in known.items() if not outage.is_over}
    failed = [job for job in repo.history.failed_with_cause(since) if not job.branch or repo.watches(job.branch)]
    found = {
        cause: jobs for cause, jobs in outages.by_cause(failed).items() if cause.key in live or len(jobs) >= enough
    }
    passes = repo.history.latest_working({job.name for jobs in found.values() for job in jobs}, since)
    for cause, jobs in found.items():
        still = outages.ongoing(cause, jobs, passes)
        outage, earlier = live.pop(cause.key, None), known.get(cause.key)
        before = set(outage.jobs if outage else ())
        stopped = outages.stopped_jobs(cause, still, enough) | (before & {job.name for job in still})
        if outage and not stopped:
            # A job whose failures have only grown too old has not shown that it works.
            recovered = [job for job in passes if job.name in before]
            is_shown = recovered and before <= {job.name for job in jobs}
            _end(repo, outage, recovered[-1] if is_shown else None)
        elif stopped:
            outage = outage or Outage(key=cause.key, opened_at=earlier.opened_at if earlier else None)
            changed = outage.model_copy(update={"jobs": sorted(stopped), "line": outage.line or cause.line})
            if changed.issue:
                _keep_current(repo, changed, _text(repo, cause, still))
            else:
                _open(repo, changed, cause, still, is_new=not before)
            if changed != outage:
                repo.records.put(changed)
    for outage in live.values():
        if not outage.revised_at or outage.revised_at < since:  # its jobs may only be crowded out of the list
            _end(repo, outage, None)


def _text(repo: Repo, cause: Cause, jobs: Sequence[CiJob]) -> Markdown:
    return say(
        "outages",
        "issue",
        cause=cause,
        jobs=jobs,
        latest=[own[-1] for own in grouped(jobs, lambda job: job.name).values()],
        branches=sorted({job.branch for job in jobs} - {""}),
        pulls=len({job.pull for job in jobs} - {0}),
    )


def _open(repo: Repo, outage: Outage, cause: Cause, jobs: Sequence[CiJob], *, is_new: bool) -> None:
    config, mark = repo.config, markers.marker("outage", cause.key)
    outage.is_held = False
    if not config.automatic.enabled or not config.trackers.create or outage.is_dismissed:
        return
    if config.dry_run or is_quota_spent(repo):
        if is_new:
            repo.note("declined", say("outages", "not_opened", cause=cause, dry_run=config.dry_run), jobs[-1].url)
        outage.is_held = not config.dry_run
        return
    text, title = _text(repo, cause, jobs), Message("outages", "title", {"cause": cause, "jobs": jobs})
    try:
        issue = own_issues.find(repo, mark) or own_issues.create(repo, mark, title, text)
    except Rejected as error:  # for example, the repository has no issues
        repo.note("declined", say("outages", "refused", cause=cause, error=str(error)), jobs[-1].url)
        outage.is_dismissed = True
    else:
        repo.note("done", say("outages", "opened", cause=cause), issue.html_url)
        outage.issue, outage.opened_at, outage.revised_at = issue.number, repo.now(), repo.now()


def _keep_current(repo: Repo, outage: Outage, text: Markdown) -> None:
    is_too_soon = outage.revised_at and repo.now() - outage.revised_at < REVISE_AFTER
    if markers.digest(text) != outage.digest and not is_too_soon:
        with suppress(Rejected):  # it is locked
            outage.is_dismissed = not own_issues.revise(repo, outage.issue, text)
        outage.digest, outage.revised_at = markers.digest(text), repo.now()


def _end(repo: Repo, outage: Outage, passed: CiJob | None) -> None:
    """The record stays, because its issue still counts against the daily limit."""
    with suppress(Rejected):
        if outage.issue and (issue := repo.github.issues.one(outage.issue)) and issue.is_open:
            comments.say_once(repo, issue.number, say("outages", "over", passed=passed, days=DAYS), "outage-over")
            repo.github.issues.update(issue.number, state="closed", state_reason="completed")
    repo.records.put(outage.model_copy(update={"is_over": True}))
