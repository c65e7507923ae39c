"""Takes a trial one step further: a test that fails leaves it, and the job of the others is run again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from bot import markers
from bot.ci import head_status, origins
from bot.ci.provider import RerunOutcome, RerunRefused
from bot.ci.providers import registry
from bot.context import comments
from bot.context.repo import Repo
from bot.features.reenable import report, results
from bot.features.reenable.report import Ending
from bot.features.reenable.results import TrialResult
from bot.github import Pull
from bot.model.disable import Disable, TrialPull
from bot.model.history import CiJob, family_of
from bot.policy import evidence
from bot.pulls import branches, run_budget, trial_bumps, trial_members, trial_pulls
from bot.pulls.trial_pulls import LATE_JOB_HOURS, NO_CI_DAYS
from bot.wording import paragraphs, say

MERGE_LAG = timedelta(minutes=30)  # by then the merge has surely reached the copy of the branch that the bot reads


@dataclass(frozen=True)
class Trial:
    """A trial PR, and what CI has shown so far."""

    members: list[Disable]
    pull: Pull
    bump: Pull | None
    ci: Repo  # whose jobs run the tests
    tested: Pull  # the PR that they run on
    head: head_status.Head  # of `tested`
    attempts: list[CiJob]  # on that head, and on the earlier ones that count
    results: list[TrialResult]

    @property
    def stored(self) -> TrialPull:
        assert self.members[0].trial
        return self.members[0].trial


def advance(repo: Repo, number: int, *, has_news: bool) -> None:
    """Do nothing unless the PR is a trial."""
    if not (members := repo.disables.in_trial(number)):
        return
    pull = repo.github.pulls.one(number)
    if not pull.is_open:
        _end(repo, members, pull, has_news=has_news)
    elif pull.mergeable is False or trial_members.has_leavers(members):
        _refresh(repo, members, pull)
    elif has_news or not all(member.trial and member.trial.done for member in members):
        _judge(repo, _look(repo, members, pull))


def _end(repo: Repo, members: list[Disable], pull: Pull, *, has_news: bool) -> None:
    """After a merge, reconciliation ends each disable whose entry is gone. Whatever remains waits again."""
    merged_at = pull.merged_at if pull.base_branch == members[0].request.edited.branch else None
    if not merged_at or not (has_news or repo.now() < merged_at + MERGE_LAG):
        trial_bumps.close(repo, members[0])
        days = repo.config.reenable.after_days
        trial_members.save(repo, [member.trial_failed(repo.now(), days) for member in members])


def _refresh(repo: Repo, members: list[Disable], pull: Pull) -> None:
    members, current = trial_members.refresh(repo, members, pull)
    if not members:
        return
    trial = _look(repo, members, current)
    if current.head_sha != pull.head_sha:  # the new description has no results
        _show_new_head(repo, trial)
        trial = replace(trial, members=repo.disables.in_trial(pull.number))
    _judge(repo, trial)


def _show_new_head(repo: Repo, trial: Trial) -> None:
    ending = Ending.PASSED if trial.stored.passed else None
    if trial.stored.done and not ending:
        is_elsewhere = trial.members[0].request.edits_other_repository
        if trial.bump and not trial.bump.is_open:
            ending = Ending.BUMP_CLOSED
        elif is_elsewhere and not any(result.passes for result in trial.results):
            ending = Ending.NO_CI
        else:
            trial_members.save(repo, [member.trial_resumed() for member in trial.members])
    report.show(repo, trial.members, trial.pull, trial.results, ending, trial.bump)


def _look(repo: Repo, members: list[Disable], pull: Pull) -> Trial:
    first = members[0]
    # A person's commit may change the test, so the runs from before it do not count.
    earlier = first.trial.earlier if first.trial and first.trial.earlier and branches.is_untouched(repo, pull) else []
    ci, tested, head = repo, pull, head_status.look(repo, pull)
    runs = [*head.test_runs]
    if bump := trial_bumps.find(repo, first):
        runs = [run for run in runs if run.failed]
        if following := trial_bumps.follow(repo, members, bump, pull):
            ci, tested = repo.of(first.request.observed), following
            head = head_status.look(ci, tested)
            runs += head.test_runs
    source = repo.of(first.request.observed) if bump else repo
    earlier = [sha for sha in earlier if sha != head.sha]
    runs = [*(run for sha in earlier for run in source.history.test_runs_at(sha)), *runs]
    attempts = [*(job for sha in earlier for job in source.history.jobs_at(sha) if not job.fork), *head.attempts]
    return Trial(members, pull, bump, ci, tested, head, attempts, results.of(repo, members, runs))


def _judge(repo: Repo, trial: Trial) -> None:
    if failed := [result for result in trial.results if result.failures]:
        _take_out(repo, trial, failed)
    elif trial.stored.passed:
        return
    elif trial.bump and not trial.bump.is_open:
        has_passed = all(result.has_enough for result in trial.results)
        if has_passed or not trial.stored.done:
            _report(repo, trial, Ending.PASSED if has_passed else Ending.BUMP_CLOSED)
    elif not _must_wait(repo, trial):
        _go_on(repo, trial)


def _take_out(repo: Repo, trial: Trial, leavers: Sequence[TrialResult]) -> None:
    """These tests stay as they are and wait twice as long. The PR goes on if it has others."""
    now, default_days = repo.now(), repo.config.reenable.after_days
    after, rows = [], []
    for member in trial.members:
        own = {result.change.subject: result for result in leavers if result.disable.number == member.number}
        after.append(member.trial_failed(now, default_days, own) if own else member)
        rows += [(result, after[-1].wait(default_days) / timedelta(days=1)) for result in own.values()]
    goes_on = any(member.trial for member in after)
    text = say("reenable", "failed", rows=rows)
    if goes_on:
        about = markers.digest(*((result.disable.number, result.change.subject) for result, _ in rows))
        comments.say_once(repo, trial.pull.number, paragraphs(text, say("reenable", "others_go_on")), "left", about)
    else:
        branches.withdraw(repo, trial.pull, text)
        trial_bumps.close(repo, trial.members[0])
    if members := trial_members.save(repo, after):
        _refresh(repo, members, trial.pull)


def _must_wait(repo: Repo, trial: Trial) -> bool:
    """True while a job that runs a test is going or may still come. A draft that such a job skips is made ready."""
    ci, pull, head = trial.ci, trial.tested, trial.head
    known = (name for member in trial.members for name in member.request.jobs)
    passed = (job.name for result in trial.results for job in result.passes)
    families = {family_of(name) for name in (*known, *passed)}
    opened_at = trial.stored.opened_at or trial.members[0].due_at or repo.now()
    since = max(opened_at, trial.stored.pushed_at or opened_at, origins.pushed_at(ci, pull) or opened_at)
    if head.unheard or head.running_of(families):  # A job stays queued for as long as it has no runner.
        return max([since, *(job.finished_at for job in head.attempts)]) > repo.days_ago(NO_CI_DAYS)
    came = [job for job in head.attempts if family_of(job.name) in families]
    if all(any(evidence.is_on([result.platform], job) for job in came) for result in trial.results):
        return False
    # A skipped matrix job has its expressions in its name, unexpanded.
    skipped = (re.sub(r"\$\{\{.*?\}\}", "", name) for name in head.skipped)
    is_gated = pull.draft and any(head_status.is_of_families(name, families) for name in skipped)
    if is_gated and ci.config.reenable.draft is None and branches.is_untouched(ci, pull):
        trial_pulls.mark_by_title(ci, pull)
        return True
    patience = LATE_JOB_HOURS / 24 if head.attempts or head.stopped else NO_CI_DAYS
    return since > repo.days_ago(patience)


def _go_on(repo: Repo, trial: Trial) -> None:
    """Re-run the job of the test that has the fewest passes and can get more, or else end the trial."""
    endings: list[tuple[TrialResult, Ending]] = []
    refused: set[str] = set()
    for result in sorted(trial.results, key=lambda result: len(result.passes)):
        if not (ending := _run_again(trial, result, refused)):
            _report(repo, trial, None)
            return
        endings.append((result, ending))
    unproven = [result for result, ending in endings if ending is not Ending.PASSED]
    if not unproven:
        _report(repo, trial, Ending.PASSED)
    elif _subjects(trial.results) - _subjects(unproven):  # they must not hold up those that have passed
        _take_out(repo, trial, unproven)
    else:
        _report(repo, trial, next(ending for _, ending in endings if ending is not Ending.PASSED))


def _subjects(found: Sequence[TrialResult]) -> set[tuple[int, str]]:
    return {(result.disable.number, result.change.subject) for result in found}


def _run_again(trial: Trial, result: TrialResult, refused: set[str]) -> Ending | None:
    """Returns how the trial ends for this test, or None if another run follows. `refused` collects job names."""
    ci, head = trial.ci, trial.head
    # A job that hit an infrastructure failure has no pass to show yet, and is worth a retry.
    unreliable = [
        job
        for job in head.failed
        if evidence.is_on([result.platform], job) and job.is_unreliable(ci.config.automatic.mass_failure)
    ]
    names = {job.name for job in result.passes or unreliable}
    if result.has_enough or sum(job.name in names for job in trial.attempts) >= ci.config.reenable.max_runs:
        return Ending.PASSED if result.passes else Ending.NOT_COVERED
    # A test may be in another shard once others have left.
    names = {job.name for job in result.passes if job in head.attempts} or names
    if not (runs := [job for job in head.attempts if job.name in names]):
        return Ending.CANNOT_RERUN if result.passes else Ending.NOT_COVERED
    if runs[-1].name not in refused:
        try:
            outcome = registry.for_job(ci, runs[-1]).repeat(runs[-1], lambda: run_budget.spend_on_rerun(ci, runs[-1]))
        except RerunRefused:
            outcome = RerunOutcome.UNSUPPORTED
        if outcome is not RerunOutcome.UNSUPPORTED:
            return None
    refused.add(runs[-1].name)
    return Ending.CANNOT_RERUN


def _report(repo: Repo, trial: Trial, ending: Ending | None) -> None:
    members, pull = trial.members, trial.pull
    is_elsewhere = members[0].request.edits_other_repository and not trial.bump
    if ending is Ending.NOT_COVERED and is_elsewhere and not trial_bumps.runs_here(repo, members[0]):
        ending = Ending.NO_CI
    text = report.show(repo, members, pull, trial.results, ending, trial.bump)
    if ending is None:
        if trial.stored.done:
            trial_members.save(repo, [member.trial_resumed() for member in members])
        return
    if ending is Ending.PASSED:
        trial_pulls.offer(repo, pull)
    elif trial.stored.done:
        return
    else:
        comments.say_once(repo, pull.number, text, "probe-stuck")
    trial_bumps.close(repo, members[0])
    trial_members.save(repo, [member.trial_finished(passed=ending is Ending.PASSED) for member in members])
    repo.note("done", say("reenable", "ended_note", pull=pull, ready=ending is Ending.PASSED), pull.html_url)
