"""Keeps one comment on each PR that says which of its failures are new, flaky or already broken."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache

from bot import commands, markers
from bot.attempt import Deferred
from bot.ci import head_status, job_platforms, pending
from bot.context import comments
from bot.context.invocation import Invocation
from bot.context.repo import Repo
from bot.events import CommitRead, PullChanged, SummaryDue
from bot.failures import Kind, Outcome
from bot.features import retest
from bot.features.triage import links
from bot.features.triage.clues import Clues
from bot.github import Pull
from bot.github.resource import MAX_BODY
from bot.model.disable import Disable, State
from bot.model.history import CiJob, TestRun, grouped
from bot.model.record import Record, Retention
from bot.model.sweep import Sweep
from bot.platforms import ALL
from bot.policy.verdicts import Judgement, Verdict, judge
from bot.pulls import stale_xfail, standing, trial_bumps
from bot.pulls.standing import Standing
from bot.wording import Markdown, say

MARK = markers.marker("summary")
ROWS_PER_GROUP = (30, 10, 3, 1)  # each is tried in turn until the comment fits
LONGEST_HOLD = timedelta(minutes=10)  # while writes are in demand, an update waits this long for the PR's other logs


class Sticky(Record):
    kind = "summary"  # its key is the PR's number
    retention = timedelta(days=365)

    comment_id: int = 0
    digest: str = ""
    written_at: datetime | None = None
    wanted: bool | None = None  # what `/summary` said on this PR


class OptOut(Record):
    kind = "summary_opt_out"  # its key is a login, and it applies in every repository
    retention = Retention.UNTIL_DELETED


@dataclass(frozen=True)
class Row:
    seen: TestRun
    judgement: Judgement
    command: str
    disable: Standing | None
    victims: list[str]
    history: list[TestRun]


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.pull and (_has_comment(repo, event.pull) or any(job.failed for job in repo.history.jobs_at(event.sha))):
        repo.later(SummaryDue(repo=repo.ref, pull=event.pull, look_up=True))


def on_due(repo: Repo, event: SummaryDue) -> None:
    """While this job waits for the budget, the results that arrive are merged into it."""
    writes, installation = repo.runtime.writes, repo.ref.installation_id
    writes.check(installation)
    last, gap = _sticky(repo, event.pull).written_at, writes.gap_between_updates(installation)
    age = repo.now() - last if last and gap else timedelta.max
    if age < gap:
        raise Deferred("this summary was written a moment ago", (gap - age).total_seconds())
    pull = repo.github.pulls.one(event.pull)
    if age > LONGEST_HOLD or not _has_logs_in_the_queue(repo, pull):
        refresh(repo, pull, look_up=event.look_up)


def _has_logs_in_the_queue(repo: Repo, pull: Pull) -> bool:
    """Each of them asks for an update once it is read, or once its first try has failed."""
    failed = [job for job in repo.history.jobs_at(pull.head_sha) if job.failed]
    return any(not log.cause for log in pending.among(repo, failed).values())


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.action == "synchronize" and _has_comment(repo, event.number):
        repo.later(SummaryDue(repo=repo.ref, pull=event.number, look_up=True))


def on_command(repo: Repo, invocation: Invocation, command: commands.Summary) -> Markdown:
    person = invocation.thread.sender.lower()
    if command.for_good and command.wanted:
        repo.runtime.records().delete(OptOut, person)
    elif command.for_good:
        repo.runtime.records().put(OptOut(key=person))
    if not command.for_good or invocation.thread.sender == invocation.thread.opener:
        _store(repo, invocation.thread.number, wanted=command.wanted)
        if invocation.pull:
            repo.later(CommitRead(repo=repo.ref, sha=invocation.pull.head_sha, pull=invocation.pull.number))
    return say("summary", "choice", command=command, enabled=repo.config.summary.enabled)


def _sticky(repo: Repo, number: int) -> Sticky:
    return repo.records.get(Sticky, number) or Sticky(key=str(number))


def _store(repo: Repo, number: int, **changes: object) -> None:
    """`/summary` runs beside the job that writes the summary, so each changes only its own fields."""
    repo.records.change(Sticky(key=str(number)), lambda sticky: sticky.model_copy(update=changes))


def _has_comment(repo: Repo, number: int) -> bool:
    return bool(_sticky(repo, number).comment_id)


def _is_wanted(repo: Repo, pull: Pull, sticky: Sticky) -> bool:
    rules = repo.config.summary
    if not rules.enabled or rules.opt_out_label.lower() in map(str.lower, pull.labels):
        return False
    return not repo.runtime.records().get(OptOut, pull.author.lower()) if sticky.wanted is None else sticky.wanted


def refresh(repo: Repo, pull: Pull, *, look_up: bool = True) -> None:
    sticky = _sticky(repo, pull.number)
    own = repo.disables.of_pull(pull.number)
    if (
        not pull.is_open or (own and own.number != pull.number) or _is_other_trial(repo, pull)
    ):  # a trial has its own report
        return
    wanted = _is_wanted(repo, pull, sticky)
    if not wanted and not repo.config.retest.automatic:
        if sticky.comment_id:  # the comment must not go on showing an old result
            _write(repo, pull, sticky, say("summary", "stopped"))
        return
    head = head_status.look(repo, pull)
    failed = [job for job in head.failed if not head.is_rerunning(job)]
    rows = _rows(repo, pull, head, failed)
    silent = [job for job in failed if not any(row.seen.job == job for row in rows)]
    can_rerun = not head.running_of() and all(job.sha == head.sha for job in failed)
    if rows and not silent and can_rerun and all(row.judgement.verdict is Verdict.FLAKY for row in rows):
        retest.once_for_flakes(repo, pull, failed)
    if wanted and (failed or sticky.comment_id):
        clues = Clues(repo, pull)
        _write(repo, pull, sticky, _text(repo, pull, head, rows, silent, clues))
        if failed and look_up:
            clues.ask_for_the_rest()


def _is_other_trial(repo: Repo, pull: Pull) -> bool:
    is_bump = pull.head_branch.startswith(trial_bumps.BRANCH_PREFIX)
    return pull.author == repo.bot and (is_bump or repo.records.get(Sweep, pull.number) is not None)


def _rows(repo: Repo, pull: Pull, head: head_status.Head, failed: list[CiJob]) -> list[Row]:
    rules = repo.config.automatic
    healthy = {job for job in failed if job.kind is not Kind.INFRA and job.failures <= rules.mass_failure}
    failures = [seen for seen in head.test_runs if seen.outcome is Outcome.FAILED and seen.job in healthy]
    since = repo.days_ago(rules.flaky_days)
    history = repo.history.test_runs_of({seen.test for seen in failures}, since)
    job_names = {seen.job.name for seen in failures}
    on_base = {name: repo.history.latest_on(pull.base_branch, name, repo.days_ago(3)) for name in job_names}
    disables = repo.disables.observed_on(pull.base_branch)
    by_job = grouped(failures, lambda seen: seen.job)
    harmed = grouped((seen for seen in head.test_runs if seen.victim_of), lambda seen: (seen.job, seen.victim_of))
    is_gpu_unknown = cache(lambda job: bool(job_platforms.with_unknown_gpu(repo, by_job[job])))
    rows = []
    for seen in failures:
        platform = seen.job.platform
        judgement = judge(seen, history[seen.test], pull.base_branch, on_base[seen.job.name], rules.mass_failure)
        if judgement.verdict is Verdict.BROKEN and (good := repo.history.last_green(judgement.failures[0])):
            judgement = replace(judgement, passes=judgement.passes or (good,))  # that green log was never read
        victims = [other.test for other in harmed.get((seen.job, seen.test), ())]
        command = _command(repo, pull, seen, judgement.verdict, is_gpu_unknown)
        covering = (disable for disable in disables if disable.covers(seen.test, platform, seen.container))
        shown = (standing.of(repo, disable) for disable in covering if _may_show(repo, disable, seen))
        rows.append(Row(seen, judgement, command, next(shown, None), victims, history[seen.test]))
    return rows


def _may_show(repo: Repo, disable: Disable, seen: TestRun) -> bool:
    """An edit in a person's own PR helps no other PR until it is merged, nor an expected failure a test that passes."""
    is_theirs = disable.in_persons_pull and disable.state is State.PROPOSED
    is_stale = disable.request.xfail and seen.passed_unexpectedly
    return not is_theirs and not is_stale and repo.can_reach(disable.request.edited)


def _command(repo: Repo, pull: Pull, seen: TestRun, verdict: Verdict, is_gpu_unknown: Callable[[CiJob], bool]) -> str:
    """The command to offer for a failure, or "" where the PR may be its cause."""
    platform = seen.job.platform.plain
    if not seen.passed_unexpectedly:
        if verdict not in (Verdict.FLAKY, Verdict.BROKEN):
            return ""
    elif not stale_xfail.comes_and_goes(repo, pull.base_branch, seen):
        if verdict is Verdict.NEW:
            return ""
        # Without a platform `/enable` would remove every mark, while `/disable` removes only the stale one.
        action, on = ("enable", [platform]) if platform != ALL else ("disable", [])
        return commands.spell(action, on, [seen.test])
    return commands.spell("disable", ["PLATFORM" if is_gpu_unknown(seen.job) else platform], [seen.test])


def _text(repo: Repo, pull: Pull, head: head_status.Head, rows: list[Row], silent: list[CiJob], clues: Clues) -> str:
    limit = repo.config.automatic.mass_failure
    unreliable = [job for job in silent if job.kind is Kind.INFRA or job.failures > limit]
    others = [job for job in silent if job not in unreliable]
    groups, most = grouped(rows, lambda row: row.judgement.verdict), ROWS_PER_GROUP[0]
    shown = [row for own in groups.values() for row in own[:most]]
    facts = {
        "head": head,
        "base": pull.base_branch,
        "url": repo.url,
        "groups": {str(verdict): own for verdict, own in groups.items()},
        "quiet_url": links.root_of(repo),
        "issues": {row.seen: clues.issues_of(row.seen) for row in shown},
        "lineups": {row.seen: clues.suspects_of(row.judgement, row.history) for row in shown},
        "job_clues": {job: clues.of_job(job) for job in (*unreliable[:most], *others[:most])},
        "unreliable": [
            (job, [seen.test for seen in head.test_runs if seen.failed and seen.job == job]) for job in unreliable
        ],
        "others": others,
    }
    texts = (say("summary", "summary", most=most, **facts) for most in ROWS_PER_GROUP)
    return next((text for text in texts if len(text) < MAX_BODY - 3000), None) or say(
        "summary", "summary", most=0, **facts
    )


def _write(repo: Repo, pull: Pull, sticky: Sticky, text: str) -> None:
    if markers.digest(text) != sticky.digest:
        if comment_id := comments.keep_current(repo, pull.number, text, MARK, sticky.comment_id):
            _store(repo, pull.number, comment_id=comment_id, digest=markers.digest(text), written_at=repo.now())
        else:  # whoever deleted it does not want another
            _store(repo, pull.number, comment_id=0, digest="", wanted=False)
