"""Follows a sweep's PR: after each run it puts entries back, runs CI again, or offers what has passed."""

from collections.abc import Sequence
from typing import Literal

from bot import markers, platforms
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
from bot.platforms import Platform
from bot.policy import sweep_rounds
from bot.policy.sweep_rounds import Round
from bot.pulls import branches, run_budget, trial_pulls
from bot.pulls.description import PullContext
from bot.pulls.plan import plan_edits
from bot.pulls.sync import Outcome, sync_pull
from bot.pulls.trial_pulls import LATE_JOB_HOURS, NO_CI_DAYS
from bot.wording import say

MAX_DEATHS = 10  # in a row; finding one of 100 entries takes 9, so more than that is no entry's fault
MAX_STALLS = 3  # runs in a row that tell nothing new

Ending = Literal["passed", "none_left", "no_ci", "keeps_dying", "stalled", "cannot_rerun", "pushed_to", "cannot_edit"]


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
    elif sweep.stalls >= MAX_STALLS:
        _end(repo, sweep, pull, "stalled")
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
    now = _round(repo, sweep, fresh, head, cancelled, is_whole_run=len(fresh) == len(jobs))
    # After the PR was offered, a late failure still takes its test out.
    before = [_as(item, Verdict.RUNNING) if item.verdict is Verdict.PASSED else item for item in sweep.items]
    items = sweep_rounds.judged(before, now)
    counted = {
        "judged": [*sweep.judged, *map(_id, fresh), *stopped],
        "deaths": sweep.deaths + 1 if sweep_rounds.has_died(before, now) else 0,
        "stalls": 0 if _progress(items) != _progress(before) else sweep.stalls + 1,
    }
    is_stuck = counted["stalls"] == MAX_STALLS and any(item.passes for item in sweep.running)
    if is_stuck and (rest := sweep_rounds.without_the_unseen(items)) != items:
        items, counted["stalls"] = rest, 0
    return sweep.model_copy(update={"items": items, "done": False, **counted})


def _progress(items: Sequence[Item]) -> object:
    """More passes of some tests are no progress while another gets none."""
    running = (item for item in items if item.verdict is Verdict.RUNNING)
    counts = [len(urls) for item in running for urls in item.passes.values() or [[]]]
    fewest = min(counts, default=0)
    return [(item.verdict, item.strikes) for item in items], fewest, counts.count(fewest)


def _round(
    repo: Repo,
    sweep: Sweep,
    jobs: Sequence[CiJob],
    head: head_status.Head,
    cancelled: Sequence[Platform] = (),
    *,
    is_whole_run: bool = False,
) -> Round:
    limit = repo.config.automatic.mass_failure
    on_base = (repo.history.latest_on(sweep.base, job.name, repo.days_ago(3)) for job in jobs if job.failed)
    broken = {job.name for job in on_base if job and Round((), (), limit).is_dead(job)}
    return Round(jobs, head.test_runs, limit, cancelled, is_whole_run, broken, {item.test for item in sweep.items})


def _id(job: CiJob) -> str:
    return f"{job.provider}:{job.external_id}"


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
    if not pull.draft and not sweep.done:
        trial_pulls.mark_by_title(repo, pull)
    if sync_pull(repo, request, plan, PullContext(), pull).outcome is Outcome.UPDATED:
        run_budget.spend(repo)
        repo.records.put(sweep := sweep.model_copy(update={"pushed": sweep.wanted, "pushed_at": repo.now()}))
        _report(repo, sweep, pull, "passed" if sweep.done else None)


def _run_again(repo: Repo, sweep: Sweep, pull: Pull, head: head_status.Head) -> None:
    weakest = min(sweep.running, key=lambda item: item.fewest_passes)
    latest = [job for job in _test_jobs(repo, sweep, head) if job in head.jobs]
    now, reach = _round(repo, sweep, latest, head), [platform for item in sweep.running for platform in item.reach]
    # A PR is never offered while a job that it may have killed is red.
    killed = [job for job in latest if now.was_killed(job) and sweep_rounds.reaches(reach, job.platform)]
    if weakest.fewest_passes >= passes_needed(repo) and not killed:
        _end(repo, sweep, pull, "passed")
        return
    on = min(weakest.passes, key=lambda name: len(weakest.passes[name]), default="")
    ran_it = {
        run.job.name
        for run in head.test_runs
        if sweep_rounds.is_run_of(weakest.test, run.test) and run.passed and str(run.job.platform) == on
    }
    red = (job for job in latest if job.failed and sweep_rounds.reaches([weakest.platform], job.platform))
    job = next(iter([*killed, *(job for job in latest if job.name in ran_it), *red]), None)
    try:
        outcome = registry.for_job(repo, job).repeat(job, lambda: run_budget.spend_on_rerun(repo, job)) if job else None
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
    elif ending in ("none_left", "no_ci", "keeps_dying", "stalled", "cannot_edit"):
        branches.withdraw(repo, pull, text)
        sweep = sweep.model_copy(update={"closed": True})
    else:
        comments.say_once(repo, pull.number, text, "sweep-stuck")
    _remember(repo, sweep)


def _remember(repo: Repo, sweep: Sweep) -> None:
    for item in sweep.items:
        if item.verdict not in (Verdict.RUNNING, Verdict.PARKED, Verdict.PINNED) and (
            item.url or item.verdict is not Verdict.UNSEEN
        ):
            batch.remember(repo, sweep.base, item, sweep.url)
    repo.records.put(sweep)


def _closed(repo: Repo, sweep: Sweep, pull: Pull) -> None:
    """A person who closes the PR does not want its entries proposed again at once."""
    if not sweep.closed:
        is_declined = not pull.merged_at and not comments.find(repo, pull.number, markers.marker("withdrawn"))
        items = [_as(item, Verdict.DECLINED) if is_declined and item in sweep.running else item for item in sweep.items]
        _remember(repo, sweep.model_copy(update={"items": items, "done": True, "closed": True}))
