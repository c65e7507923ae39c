"""Re-enabling: a trial PR removes the disable, and its CI is re-run until enough passes show that the fault is gone."""

import re
from dataclasses import dataclass
from enum import StrEnum

from bot.ci import head_status, origins
from bot.ci.provider import RerunOutcome, RerunRefused
from bot.ci.providers import registry
from bot.context import comments
from bot.context.repo import Repo
from bot.events import CommitRead, PullChanged, ReadElsewhere, Reconcile
from bot.exclusions import Plan
from bot.github import Pull
from bot.model.disable import Disable, TrialPull
from bot.model.history import CiJob, TestRun, family_of
from bot.platforms import Platform
from bot.policy import confidence, evidence
from bot.pulls import branches, lifecycle, run_budget, tracking_issues, trial_bumps, trial_pulls
from bot.pulls.description import PullContext
from bot.pulls.plan import plan_edits
from bot.pulls.sync import Outcome, sync_pull
from bot.pulls.trial_pulls import LATE_JOB_HOURS, NO_CI_DAYS
from bot.wording import Markdown, paragraphs, say


class Ending(StrEnum):
    PASSED = "passed"
    NOT_COVERED = "not_covered"  # no job showed the test passing where it had failed
    CANNOT_RERUN = "cannot_rerun"


@dataclass(frozen=True)
class TrialResult:
    """The results of one test on one platform that it failed on."""

    test: str
    platform: Platform
    passes: list[CiJob]
    failures: list[TestRun]


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    if not repo.config.reenable.enabled or repo.config.dry_run:
        return
    for disable in repo.disables.live():
        if disable.trial:
            _advance(repo, disable, disable.trial, has_news=False)
    running = sum(1 for disable in repo.disables.live() if disable.trial and not disable.trial.done)
    for disable in repo.disables.due(repo.now()):
        if not disable.pinned and running < max(1, repo.config.automatic.max_open) and _start(repo, disable):
            running += 1


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.pull:
        _follow(repo, event.pull)


def on_results_elsewhere(repo: Repo, event: ReadElsewhere) -> None:
    for disable in repo.disables.received_from(event.sender_id):
        if event.pull and disable.trial and disable.trial.bump == event.pull:
            _advance(repo, disable, disable.trial, has_news=True)


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.action in ("closed", "ready_for_review") and event.head_branch.startswith(branches.BRANCH_PREFIX):
        _follow(repo, event.number)


def _follow(repo: Repo, number: int) -> None:
    if (disable := repo.disables.of_pull(number)) and disable.trial and disable.trial.number == number:
        _advance(repo, disable, disable.trial, has_news=True)


def _passes_needed(repo: Repo, disable: Disable) -> int:
    rules = repo.config.reenable
    return min(confidence.passes_needed(disable.failure_rate, rules.confidence) or rules.max_runs, rules.max_runs)


def _start(repo: Repo, disable: Disable) -> bool:
    """Open a trial PR. Returns False if the edit cannot be reverted or the day's budget is spent."""
    request = disable.undo()
    plan = plan_edits(repo, request)
    if not isinstance(plan, Plan):
        tracking_issues.tell(repo, disable, say("reenable", "cannot_start", refusal=plan), "no-probe", disable.number)
        _wait_again(repo, disable)
        return False
    if not run_budget.spend(repo):
        return False
    why = say("reenable", "why", disable=disable, needed=_passes_needed(repo, disable))
    as_draft = trial_pulls.may_be_draft(repo, disable)
    context = PullContext(f"probe-{disable.number}-{disable.trials}", why, as_draft=as_draft, is_trial=True)
    pull = lifecycle.propose(repo, request, plan, context).pull
    if not pull.draft:
        trial_pulls.mark_by_title(repo, pull)
    trial = TrialPull(number=pull.number, url=pull.html_url, branch=pull.head_branch, opened_at=repo.now())
    disable = disable.trial_started(trial)
    if trial_bumps.is_wanted(repo, disable) and (disable := trial_bumps.open_for(repo, disable, pull)).trial != trial:
        branches.revise(repo, pull.number, result=_where_it_runs(repo, disable, None))
    tracking_issues.update(repo, disable)
    return True


def _where_it_runs(repo: Repo, disable: Disable, ending: Ending | None) -> Markdown:
    """For a disable that concerns two repositories, a sentence on which CI runs its trial."""
    if not disable.request.edits_other_repository or not disable.trial:
        return Markdown()
    sender = repo.of(disable.request.observed).ref.full_name
    if disable.trial.bump:
        return say("other_repositories", "runs_in_bump", sender=sender, trial=disable.trial)
    if ending is Ending.NOT_COVERED:
        return say("other_repositories", "no_ci_before_merge", sender=sender, request=disable.request)
    return Markdown()


def _wait_again(repo: Repo, disable: Disable) -> None:
    trial_bumps.close(repo, disable)
    tracking_issues.update(repo, disable.trial_failed(repo.now(), repo.config.reenable.after_days))


def _results(repo: Repo, disable: Disable, head: head_status.Head) -> list[TrialResult]:
    limit = repo.config.automatic.mass_failure
    results = []
    for change in disable.applied:
        runs = [run for run in head.test_runs if change.is_seen_in(run) and not run.job.fork]
        for platform in change.target.platforms:
            here = [run for run in runs if evidence.is_on([platform], run.job)]
            passes = list(dict.fromkeys(run.job for run in here if run.passed and not run.failed))
            failures = [run for run in here if run.failed and not run.job.is_unreliable(limit)]
            results.append(TrialResult(change.target.test, platform, passes, failures))
    return results


def _advance(repo: Repo, disable: Disable, trial: TrialPull, *, has_news: bool) -> None:
    pull = repo.github.pulls.one(trial.number)
    if not pull.is_open:
        # After a merge into the edited branch, reconciliation sees that the entry is gone and ends the disable.
        if not pull.merged_at or pull.base_branch != disable.request.edited.branch:
            _wait_again(repo, disable)
        return
    if (pull.mergeable is False and _resolve_conflict(repo, disable, pull)) or (trial.done and not has_news):
        return
    head = head_status.look(repo, pull)
    results = _results(repo, disable, head)
    failures = [run for result in results for run in result.failures]
    ci, tested = repo, pull
    if trial.bump and (bump := trial_bumps.current(repo, disable, pull)):
        ci, tested = repo.of(disable.request.observed), bump
        head = head_status.look(ci, bump)
        results = _results(ci, disable, head)
        failures += [run for result in results for run in result.failures]
    if failures:
        default_days = repo.config.reenable.after_days
        failed = disable.trial_failed(repo.now(), default_days)
        days = round(failed.wait(default_days).total_seconds() / 86400)
        branches.withdraw(repo, pull, say("reenable", "failed", seen=failures[0], days=days))
        trial_bumps.close(repo, disable)
        tracking_issues.update(repo, failed)
    elif not trial.passed and not (tested.is_open and _must_wait(ci, disable, tested, head, results)):
        weakest = min(results, key=lambda result: len(result.passes))
        needed = _passes_needed(repo, disable)
        if tested.is_open or len(weakest.passes) >= needed:
            _report(repo, disable, pull, results, _run_again(ci, head, weakest, needed))
        else:
            _report(repo, disable, pull, results, Ending.CANNOT_RERUN if weakest.passes else Ending.NOT_COVERED)


def _must_wait(repo: Repo, disable: Disable, pull: Pull, head: head_status.Head, results: list[TrialResult]) -> bool:
    """True while a job that runs the test is going or may still come. A draft that such a job skips is made ready."""
    assert disable.trial
    passed = (job.name for result in results for job in result.passes)
    families = {family_of(name) for name in (*disable.request.jobs, *passed)}
    opened_at = disable.trial.opened_at or disable.due_at or repo.now()
    since = max(opened_at, origins.pushed_at(repo, pull) or opened_at)
    if head.unheard or head.running_of(families):  # A job stays queued for as long as it has no runner.
        return max([since, *(job.finished_at for job in head.attempts)]) > repo.days_ago(NO_CI_DAYS)
    came = [job for job in head.attempts if family_of(job.name) in families]
    if all(result.passes or any(evidence.is_on([result.platform], job) for job in came) for result in results):
        return False
    # A skipped matrix job has its expressions in its name, unexpanded.
    skipped = (re.sub(r"\$\{\{.*?\}\}", "", name) for name in head.skipped)
    is_gated = pull.draft and any(head_status.is_of_families(name, families) for name in skipped)
    if is_gated and repo.config.reenable.draft is None and branches.is_untouched(repo, pull):
        trial_pulls.mark_by_title(repo, pull)
        return True
    patience = LATE_JOB_HOURS / 24 if head.attempts or head.stopped else NO_CI_DAYS
    return since > repo.days_ago(patience)


def _resolve_conflict(repo: Repo, disable: Disable, pull: Pull) -> bool:
    """Revert the disable again on the trial PR's current base. Returns True if the PR has a new commit."""
    request = disable.undo().retargeted(pull.base_branch)
    plan = plan_edits(repo, request)
    return isinstance(plan, Plan) and sync_pull(repo, request, plan, PullContext(), pull).outcome is Outcome.UPDATED


def _run_again(repo: Repo, head: head_status.Head, weakest: TrialResult, needed: int) -> Ending | None:
    """Re-run the job that has the fewest passes. Returns how the trial ends, or None while it goes on."""
    # A job that hit an infrastructure failure has no pass to show yet, and is worth a retry.
    unreliable = [
        job
        for job in head.failed
        if evidence.is_on([weakest.platform], job) and job.is_unreliable(repo.config.automatic.mass_failure)
    ]
    names = {job.name for job in weakest.passes or unreliable}
    runs = [job for job in head.attempts if job.name in names]
    if len(weakest.passes) >= needed or len(runs) >= repo.config.reenable.max_runs:
        return Ending.PASSED if weakest.passes else Ending.NOT_COVERED
    if not runs:
        return Ending.NOT_COVERED
    try:
        outcome = registry.for_job(repo, runs[-1]).repeat(runs[-1], lambda: run_budget.spend(repo))
    except RerunRefused:
        return Ending.CANNOT_RERUN
    return Ending.CANNOT_RERUN if outcome is RerunOutcome.UNSUPPORTED else None


def _report(repo: Repo, disable: Disable, pull: Pull, results: list[TrialResult], ending: Ending | None) -> None:
    rate = disable.failure_rate
    text = say(
        "reenable",
        "result",
        outcomes=results,
        needed=_passes_needed(repo, disable),
        rate=rate,
        sure=confidence.confidence(rate, min(len(result.passes) for result in results)) if rate else None,
        ending=ending,
        wanted=repo.config.reenable.confidence,
    )
    text = paragraphs(_where_it_runs(repo, disable, ending), text)
    branches.revise(repo, pull.number, result=text)
    was_done = bool(disable.trial and disable.trial.done)
    if ending is None:
        if was_done:
            tracking_issues.update(repo, disable.trial_resumed())
        return
    if ending is Ending.PASSED:
        trial_pulls.offer(repo, pull)
    elif was_done:
        return
    else:
        comments.say_once(repo, pull.number, text, "probe-stuck")
    trial_bumps.close(repo, disable)
    tracking_issues.update(repo, disable.trial_finished(passed=ending is Ending.PASSED))
    repo.note("done", say("reenable", "ended_note", pull=pull, ready=ending is Ending.PASSED), pull.html_url)
