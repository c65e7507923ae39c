"""The way back: a draft PR that switches the test on, run until we are sure enough."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot import commands
from bot.events import CommitRead, PullChanged, Upkeep
from bot.exclusions import Plan
from bot.features import ledger, replies, trackers, upkeep
from bot.features.ask import Ask
from bot.features.ci import heads
from bot.features.context import Declined, Repo
from bot.features.ledger import Disable, Probe, State
from bot.features.pulls import planning, proposing, publishing
from bot.features.pulls.describing import Story
from bot.github import Pull, Rejected
from bot.platforms import Platform
from bot.policy import confidence, evidence
from bot.policy.history import CiJob, Sighting, Source
from bot.store import Record
from bot.wording import Markdown, say


class Spent(Record):
    kind = "probe_runs"

    at: list[datetime] = []


@dataclass(frozen=True)
class Trial:
    """One test on one platform that it failed on."""

    test: str
    platform: Platform
    passes: list[CiJob]
    failures: list[Sighting]


def on_upkeep(repo: Repo, _event: Upkeep) -> None:
    if not repo.config.reenable.enabled or repo.config.dry_run:
        return
    off = [disable for disable in ledger.live(repo) if disable.state is State.OFF and not disable.pinned]
    for disable in off:
        if disable.probe:
            _advance(repo, disable, disable.probe)
    for disable in off:
        trying = sum(bool(one.probe and not one.probe.done) for one in off)
        if (
            not disable.probe
            and disable.due_at
            and disable.due_at <= repo.now()
            and trying < max(1, repo.config.automatic.max_open)
        ):
            _start(repo, disable)


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.pull:
        _follow(repo, event.pull)


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.action == "closed" and event.head_branch.startswith(publishing.BRANCH_PREFIX):
        _follow(repo, event.number)


def _follow(repo: Repo, number: int) -> None:
    if (disable := ledger.of_pull(repo, number)) and disable.probe and disable.probe.number == number:
        _advance(repo, disable, disable.probe)


def on_keep(repo: Repo, ask: Ask, command: commands.Keep) -> Markdown:
    named = [
        one
        for one in ledger.live(repo)
        if any(item.is_about(test) for item in one.wish.items for test in command.tests)
    ]
    if not (chosen := named if command.tests else trackers.disables_at(repo, ask.thread.number)):
        raise Declined(say("trackers", "nothing_to_keep"))
    for disable in chosen:
        if command.pinned and disable.probe:
            publishing.withdraw(repo, repo.github.pulls.one(disable.probe.number), say("probes", "pinned"))
            disable.probe = None
        disable.pinned = command.pinned
        trackers.update(repo, disable)
    return say("trackers", "kept", disables=chosen, pinned=command.pinned)


def _spend(repo: Repo) -> bool:
    """Take one run from the day's budget, if one is left."""
    recent = [at for at in (repo.records.get(Spent, "day") or Spent(key="day")).at if at > repo.days_ago(1)]
    if len(recent) >= repo.config.reenable.runs_per_day:
        return False
    repo.remember(Spent(key="day", at=[*recent, repo.now()]))
    return True


def _needed(repo: Repo, disable: Disable) -> int:
    rules = repo.config.reenable
    return min(confidence.passes_needed(disable.failure_rate, rules.confidence) or rules.max_runs, rules.max_runs)


def _start(repo: Repo, disable: Disable) -> None:
    wish = planning.undoing(disable.wish)
    plan = planning.plan(repo, wish)
    if not isinstance(plan, Plan):
        trackers.tell(repo, disable, say("probes", "cannot_start", refusal=plan), "no-probe", disable.number)
        _wait_again(repo, disable)
    elif _spend(repo):
        why = say("probes", "why", disable=disable, needed=_needed(repo, disable))
        story = Story(f"probe-{disable.number}-{disable.probes}", why)
        pull = proposing.propose(repo, wish, plan, story, as_draft=True).pull
        disable.probes += 1
        disable.probe = Probe(number=pull.number, url=pull.html_url, branch=pull.head_branch)
        trackers.update(repo, disable)


def _wait_again(repo: Repo, disable: Disable) -> None:
    disable.probe, disable.failed_probes = None, disable.failed_probes + 1
    disable.due_at = repo.now() + timedelta(days=upkeep.wait_days(repo, disable))
    trackers.update(repo, disable)


def _trials(repo: Repo, disable: Disable, head: heads.Head) -> list[Trial]:
    limit = repo.config.automatic.mass_failure
    trials = []
    for item in disable.wish.items:
        for platform in item.platforms:
            here = [
                s for s in head.sightings if item.is_seen_in(s) and evidence.is_on([platform], s.job) and not s.job.fork
            ]
            passes = list(dict.fromkeys(seen.job for seen in here if seen.passed and not seen.failed))
            trials.append(
                Trial(item.test, platform, passes, [s for s in here if s.failed and not s.job.is_sick(limit)])
            )
    return trials


def _advance(repo: Repo, disable: Disable, probe: Probe) -> None:
    pull = repo.github.pulls.one(probe.number)
    if not pull.is_open:
        if not pull.merged_at:  # a merge is noticed in the branch's files
            _wait_again(repo, disable)
        return
    if pull.mergeable is False:
        plan = planning.plan(repo, planning.undoing(disable.wish))
        if isinstance(plan, Plan) and publishing.refresh(repo, pull, plan.edits):
            return
    if probe.done:
        return
    head = heads.look(repo, pull)
    trials = _trials(repo, disable, head)
    if failures := [seen for trial in trials for seen in trial.failures]:
        days = upkeep.wait_days(repo, disable.model_copy(update={"failed_probes": disable.failed_probes + 1}))
        publishing.withdraw(repo, pull, say("probes", "failed", seen=failures[0], days=round(days)))
        _wait_again(repo, disable)
    elif not head.running and not head.unheard and (head.attempts or head.stopped or _is_stale(repo, disable)):
        weakest = min(trials, key=lambda trial: len(trial.passes))
        _report(repo, disable, pull, trials, _run_again(repo, head, weakest, _needed(repo, disable)))


def _is_stale(repo: Repo, disable: Disable) -> bool:
    return bool(disable.due_at and disable.due_at < repo.days_ago(2))


def _run_again(repo: Repo, head: heads.Head, weakest: Trial, needed: int) -> str:
    """Returns how the probe ends, or nothing while it goes on."""
    # A job that was sick the first time has no pass to show yet, and deserves another go.
    sick = [
        job
        for job in head.failed
        if evidence.is_on([weakest.platform], job) and job.is_sick(repo.config.automatic.mass_failure)
    ]
    names = {job.name for job in weakest.passes or sick}
    runs = [job for job in head.attempts if job.name in names]
    job = next((job for job in reversed(runs) if job.source is Source.ACTIONS), None)
    if len(weakest.passes) >= needed or len(runs) >= repo.config.reenable.max_runs:
        return "passed" if weakest.passes else "not_covered"
    if job is None:
        return "cannot_rerun" if runs else "not_covered"
    if (run := repo.github.checks.run(job.run_id)).status == "completed" and _spend(repo):
        # Only the ids of a run's latest attempt can be re-run.
        current = [one for one in repo.github.checks.jobs(run.id, run.run_attempt) if one.name == job.name]
        try:
            repo.github.checks.rerun_job(current[0].id if current else job.external_id)
        except Rejected as error:
            return "" if "already running" in error.message else "cannot_rerun"
    return ""


def _report(repo: Repo, disable: Disable, pull: Pull, trials: list[Trial], ending: str) -> None:
    rate = disable.failure_rate
    sure = confidence.confidence(rate, min(len(trial.passes) for trial in trials)) if rate else None
    result = say(
        "probes",
        "result",
        trials=trials,
        needed=_needed(repo, disable),
        rate=rate,
        sure=sure,
        ending=ending,
        wanted=repo.config.reenable.confidence,
    )
    publishing.revise(repo, repo.github.pulls.one(pull.number), result=result)
    if ending and disable.probe:
        if ending == "passed" and pull.draft:
            repo.github.pulls.mark_ready(pull)
            publishing.dress(repo, pull.model_copy(update={"draft": False}))
        elif ending != "passed":
            replies.say_once(repo, pull.number, result, "probe-stuck")
        disable.probe.done = True
        trackers.update(repo, disable)
        repo.note("done", say("probes", "ended_note", pull=pull, ready=ending == "passed"), pull.html_url)
