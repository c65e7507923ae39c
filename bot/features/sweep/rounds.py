"""Follows a sweep's PR: after each run it puts entries back, runs CI again, or offers what has passed."""

from typing import Literal

from bot import platforms
from bot.ci import head_status
from bot.ci.provider import RerunOutcome, RerunRefused
from bot.ci.providers import registry
from bot.context import comments
from bot.context.repo import Repo
from bot.events import CommitRead, PullChanged, Reconcile
from bot.exclusions import Plan
from bot.features.sweep import batch
from bot.github import Pull
from bot.model.history import CiJob
from bot.model.sweep import Item, Pin, Sweep, Verdict
from bot.policy import sweep_rounds
from bot.policy.sweep_rounds import Round
from bot.pulls import branches, run_budget, trial_pulls
from bot.pulls.description import PullContext
from bot.pulls.plan import plan_edits
from bot.pulls.sync import Outcome, sync_pull
from bot.pulls.trial_pulls import LATE_JOB_HOURS, NO_CI_DAYS
from bot.wording import say

MAX_DEATHS = 8  # in a row; halving 100 entries takes 7, so more than that is no entry's fault

Ending = Literal["passed", "none_left", "no_ci", "keeps_dying", "cannot_rerun", "pushed_to", "cannot_edit"]


def sweeps(repo: Repo) -> list[Sweep]:
    return repo.records.all(Sweep)


def passes_needed(repo: Repo) -> int:
    """Nobody knows how often these tests used to fail, so they get all the runs that a trial may use."""
    return repo.config.reenable.max_runs


def is_open(repo: Repo, sweep: Sweep) -> bool:
    return repo.github.pulls.one(int(sweep.key)).is_open


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.pull and (sweep := repo.records.get(Sweep, event.pull)):
        _advance(repo, sweep)


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.action == "closed" and (sweep := repo.records.get(Sweep, event.number)):
        _advance(repo, sweep)


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    for sweep in sweeps(repo) if not repo.config.dry_run else ():
        if not sweep.closed:
            _advance(repo, sweep)


def _advance(repo: Repo, sweep: Sweep) -> None:
    pull = repo.github.pulls.one(int(sweep.key))
    if not pull.is_open:
        _closed(repo, sweep, pull)
        return
    if sweep.done and not any(item.verdict is Verdict.PASSED for item in sweep.items):
        return  # it was left to a person
    if pull.base_branch != sweep.base or not branches.is_untouched(repo, pull):
        if not sweep.done:
            _end(repo, sweep, pull, "pushed_to")
        return
    pins = repo.records.all(Pin)
    items = [
        _as(item, Verdict.PINNED) if item in sweep.running and batch.is_pinned(item.test, pins) else item
        for item in sweep.items
    ]
    sweep = sweep.model_copy(update={"items": items})
    head = None
    if sweep.wanted == sweep.pushed and pull.mergeable is not False:
        head = head_status.look(repo, pull, thorough=True)
        if not (after := _after_run(repo, sweep, pull, head)):
            return
        repo.records.put(sweep := after)
    if sweep.deaths >= MAX_DEATHS:
        _end(repo, sweep, pull, "keeps_dying")
    elif not sweep.running and not any(item.verdict is Verdict.PARKED for item in sweep.items):
        _end(repo, sweep, pull, "none_left")
    elif head is None or sweep.wanted != sweep.pushed:
        _push(repo, sweep, pull)
    elif not sweep.done:
        _run_again(repo, sweep, pull, head)


def _as(item: Item, verdict: Verdict) -> Item:
    return item.model_copy(update={"verdict": verdict})


def _test_jobs(repo: Repo, sweep: Sweep, head: head_status.Head) -> list[CiJob]:
    known = {job.name for job in repo.history.jobs_on(sweep.base, repo.days_ago(14)) if job.passes}
    return [job for job in head.attempts if sweep_rounds.runs_tests(job, known)]


def _after_run(repo: Repo, sweep: Sweep, pull: Pull, head: head_status.Head) -> Sweep | None:
    """The sweep with the new results counted, or None while there is nothing to act on."""
    jobs = _test_jobs(repo, sweep, head)
    stopped = {f"{head.sha} {name}": platforms.of_job(name).platform for name in head.stopped}
    stopped = {key: platform for key, platform in stopped.items() if platform.gpu}
    since = max([sweep.pushed_at, *(job.finished_at for job in head.attempts)])
    if head.unheard or head.running_of() or not (jobs or stopped):
        is_gated = any(platforms.of_job(name).platform.gpu for name in head.skipped) and not head.running_of()
        if is_gated and pull.draft and repo.config.reenable.draft is None:
            trial_pulls.mark_by_title(repo, pull)
        patience = LATE_JOB_HOURS / 24 if head.attempts and not head.running_of() else NO_CI_DAYS
        if since < repo.days_ago(patience) and not sweep.done:
            _end(repo, sweep, pull, "no_ci")
        return None
    fresh = [job for job in jobs if _id(job) not in sweep.judged]
    cancelled = [platform for key, platform in stopped.items() if key not in sweep.judged]
    if not fresh and not cancelled:
        return sweep
    now = Round(fresh, head.test_runs, repo.config.automatic.mass_failure, cancelled, len(fresh) == len(jobs))
    # After the PR was offered, a late failure still takes its test out.
    items = [_as(item, Verdict.RUNNING) if item.verdict is Verdict.PASSED else item for item in sweep.items]
    has_died = sweep_rounds.has_died(items, now)
    if not (has_died and _is_outage(repo, sweep, now)):
        items = sweep_rounds.judged(items, now)
    counted = {"judged": [*sweep.judged, *map(_id, fresh), *stopped], "deaths": sweep.deaths + 1 if has_died else 0}
    return sweep.model_copy(update={"items": items, "done": False, **counted})


def _id(job: CiJob) -> str:
    return f"{job.provider}:{job.external_id}"


def _is_outage(repo: Repo, sweep: Sweep, now: Round) -> bool:
    """True if the same job dies on the base branch too, so that no entry is to blame."""
    on_base = (repo.history.latest_on(sweep.base, job.name, repo.days_ago(1)) for job in now.jobs if now.is_dead(job))
    return any(job and now.is_dead(job) for job in on_base)


def _push(repo: Repo, sweep: Sweep, pull: Pull) -> None:
    """Make the PR re-enable just the running items. The push starts a run, so it waits for the day's budget."""
    if not sweep.running:  # each of them was ruled out, and others are parked
        sweep = sweep.model_copy(update={"items": sweep_rounds.judged(sweep.items, Round((), (), 0))})
    if not run_budget.is_left(repo):
        repo.records.put(sweep)
        _report(repo, sweep, pull, None)
        return
    request = batch.request_for(repo, sweep.base, sweep.running, sweep.files)
    if not isinstance(plan := plan_edits(repo, request), Plan):
        alone = (item for item in sweep.running if not batch.can_be_enabled(repo, sweep, item))
        if not (stuck := list(alone)):
            _end(repo, sweep, pull, "cannot_edit")
            return
        items = [_as(item, Verdict.NO_EDIT) if item in stuck else item for item in sweep.items]
        repo.records.put(sweep := sweep.model_copy(update={"items": items}))
        _advance(repo, sweep)
        return
    pull = trial_pulls.without_mark(repo, pull)
    if sync_pull(repo, request, plan, PullContext(), pull).outcome is Outcome.UPDATED:
        run_budget.spend(repo)
        repo.records.put(sweep := sweep.model_copy(update={"pushed": sweep.wanted, "pushed_at": repo.now()}))
        _report(repo, sweep, pull, "passed" if sweep.done else None)
    if not pull.draft and not sweep.done:
        trial_pulls.mark_by_title(repo, repo.github.pulls.one(pull.number))


def _run_again(repo: Repo, sweep: Sweep, pull: Pull, head: head_status.Head) -> None:
    weakest = min(sweep.running, key=lambda item: item.fewest_passes)
    if weakest.fewest_passes >= passes_needed(repo):
        _end(repo, sweep, pull, "passed")
        return
    on = min(weakest.passes, key=lambda name: len(weakest.passes[name]), default="")
    ran_it = {
        run.job.name
        for run in head.test_runs
        if sweep_rounds.is_run_of(weakest.test, run.test) and run.passed and str(run.job.platform) == on
    }
    latest = [job for job in _test_jobs(repo, sweep, head) if job in head.jobs]
    job = next((job for job in latest if job.name in ran_it), None) or next((job for job in latest if job.failed), None)
    try:
        outcome = registry.for_job(repo, job).repeat(job, lambda: run_budget.spend(repo)) if job else None
    except RerunRefused:
        outcome = None
    if outcome in (None, RerunOutcome.UNSUPPORTED):
        _end(repo, sweep, pull, "cannot_rerun")
    else:
        _report(repo, sweep, pull, None)


def _report(repo: Repo, sweep: Sweep, pull: Pull, ending: Ending | None) -> None:
    text = say("sweep", "result", sweep=sweep, needed=passes_needed(repo), ending=ending)
    branches.revise(repo, pull.number, result=text)


def _end(repo: Repo, sweep: Sweep, pull: Pull, ending: Ending) -> None:
    items = sweep.items
    if ending == "passed":
        items = [_as(item, Verdict.PASSED) if item in sweep.running else item for item in items]
    elif ending == "keeps_dying":  # no entry is to blame, whatever the halving came to
        items = [_as(item, Verdict.PARKED) if item.verdict is Verdict.KILLED_JOB else item for item in items]
    sweep = sweep.model_copy(update={"items": items, "done": True})
    _report(repo, sweep, pull, ending)
    text = say("sweep", "ended", sweep=sweep, ending=ending)
    if ending == "passed":
        trial_pulls.offer(repo, pull)
        repo.note("done", text, sweep.url)
    elif ending in ("none_left", "no_ci", "keeps_dying", "cannot_edit"):
        branches.withdraw(repo, pull, text)
        sweep = sweep.model_copy(update={"closed": True})
    else:
        comments.say_once(repo, pull.number, text, "sweep-stuck")
    _remember(repo, sweep)


def _remember(repo: Repo, sweep: Sweep) -> None:
    for item in sweep.items:
        if item.verdict not in (Verdict.RUNNING, Verdict.PARKED, Verdict.PINNED):
            batch.remember(repo, sweep.base, item, sweep.url)
    repo.records.put(sweep)


def _closed(repo: Repo, sweep: Sweep, pull: Pull) -> None:
    """A person who closes the PR does not want its entries proposed again at once."""
    if not sweep.closed:
        items = [
            _as(item, Verdict.DECLINED) if item in sweep.running and not pull.merged_at else item
            for item in sweep.items
        ]
        _remember(repo, sweep.model_copy(update={"items": items, "done": True, "closed": True}))
