"""A re-enabled test that fails again gets its tracker reopened, and its disable proposed again.

These handlers run in the repository whose CI runs the test, just before those of the automatic rules. So the rules
find the PR, and never open a second one.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from bot import commands, markers, testnames
from bot.ci.start_times import started_after
from bot.config import ConfigError
from bot.context import other_repositories
from bot.context.repo import Declined, Repo
from bot.events import CommitRead, Proposed, PullChanged, Reconcile
from bot.exclusions import Plan, Refusal
from bot.features.auto_disable import holds
from bot.features.auto_disable.holds import Hold
from bot.git.clone import NoSuchBranch
from bot.git.dates import committed_at
from bot.model.disable import ChangeRequest, Disable, Target
from bot.model.enable import EnablePull
from bot.model.history import CiJob, TestRun, grouped
from bot.model.sweep import Sweep
from bot.model.watch import Watch
from bot.policy import relapses
from bot.pulls import lifecycle, tracking_issues, watches
from bot.pulls.description import PullContext
from bot.pulls.isolation import Isolation
from bot.pulls.plan import is_in_force, tree_at_pin
from bot.store import Repositories
from bot.wording import Markdown, paragraphs, say

NOTICE_LAG = timedelta(days=1)  # when a webhook is lost, a test may fail before the bot knows that it runs again


@dataclass(frozen=True)
class Relapse:
    watch: Watch
    failures: list[TestRun]

    @property
    def target(self) -> Target:
        return relapses.target_of(self.watch, self.failures)


def on_pull(repo: Repo, event: PullChanged) -> None:
    """Watch what a merged `/enable` or `/sweep` PR has re-enabled. The end of a disable starts its own watch."""
    if event.action != "closed" or not event.merged:
        return
    if stored := repo.records.get(EnablePull, event.number) or repo.records.get(Sweep, event.number):
        pull = repo.github.pulls.one(event.number)
        listed_at = committed_at(repo.clone, pull.head_sha)  # the base still had the entries then
        if isinstance(stored, Sweep):
            watches.after_sweep(repo, stored, pull.base_branch, listed_at)
        else:
            request = stored.request.retargeted(pull.base_branch)
            watches.after_enable(repo, request, stored.applied, listed_at, pull.html_url)


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.branch:
        _examine(repo, [watch for watch in repo.records.all(Watch) if watch.request.observed.branch == event.branch])


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    _examine(repo, repo.records.all(Watch))


def _examine(repo: Repo, watched: Sequence[Watch]) -> None:
    if not watched:
        return
    rules, since = repo.config.automatic, min(watch.since for watch in watched) - NOTICE_LAG
    failed = {(row.test, row.container) for row in repo.history.failed_tests(since, rules.mass_failure) if row.branch}
    # `/enable` may have ended one of the bot's disables, whose watch knows more and so goes first.
    ordered = sorted(watched, key=lambda watch: (not watch.was_followed, watch.since))
    handled: set[TestRun] = set()
    with Isolation(repo) as isolation:
        for same in grouped(ordered, lambda watch: watch.url).values():
            names = {test for test, container in failed for watch in same if watch.is_about(test, container)}
            runs = [run for own in repo.history.test_runs_of(names, since).values() for run in own]
            with isolation.of(), suppress(NoSuchBranch):
                receiver = _receiver(repo, same[0].request) if runs else None
                if receiver and (found := list(_relapses(repo, receiver, same, runs, handled))):
                    handled |= {run for relapse in found for run in relapse.failures}
                    _act(repo, receiver, found)


def _receiver(repo: Repo, request: ChangeRequest) -> Repo | None:
    """The repository that holds the list, if this one's failures may still be told there."""
    if not request.edits_other_repository:
        return repo
    ref = Repositories(repo.runtime.database).if_active(request.edited.repo_id)
    return repo.other(ref) if ref and repo.may_tell(repo.other(ref)) else None


def _relapses(
    repo: Repo, receiver: Repo, watched: Sequence[Watch], runs: Sequence[TestRun], handled: set[TestRun]
) -> Iterator[Relapse]:
    disables = repo.disables.observed_on(watched[0].request.observed.branch)
    for watch in watched:
        # A retry must find its own PR again, to finish telling of it.
        others = [disable for disable in disables if not _is_made_for(disable, watch)]
        suspects = relapses.suspects(watch, runs, repo.config.automatic)
        if not (failures := [run for run in suspects if _ran_reenabled(repo, receiver, watch, run.job)]):
            continue
        if failures[-1] in handled or relapses.is_disabled(failures[-1], others):
            repo.records.delete(Watch, watch.key)
        else:
            yield Relapse(watch, failures)


def _ran_reenabled(repo: Repo, receiver: Repo, watch: Watch, job: CiJob) -> bool:
    """True if the job read the list as it is since the re-enabling. A commit from before the entry lacks it too."""
    request, sha = watch.request, job.sha
    if request.submodule:
        sha = repo.clone.tree_at(job.sha).gitlinks().get(request.submodule, "")
    elif request.edits_elsewhere:  # the job's own commit does not hold the list
        tree = receiver.tree(request.edited.branch)
        return started_after(repo, job, watch.since) and not is_in_force(receiver, request, watch.change, tree)
    if not (read := tree_at_pin(receiver, sha)) or committed_at(receiver.clone, sha) <= watch.listed_at:
        return False
    return not is_in_force(receiver, request, watch.change, read)


def _key_of(found: Sequence[Relapse]) -> str:
    return "-".join(["relapse", *sorted(relapse.watch.key for relapse in found)])


def _is_made_for(disable: Disable, watch: Watch) -> bool:
    return watch.key in disable.idempotency_key.split("-")


def _request(found: Sequence[Relapse]) -> ChangeRequest:
    targets = []
    for same in grouped((relapse.target for relapse in found), lambda own: (own.test, own.container)).values():
        on = list(dict.fromkeys(name for target in same for name in target.on))
        jobs = list({job.name: job for target in same for job in target.jobs}.values())
        targets.append(same[0].model_copy(update={"on": on, "jobs": jobs}))
    request = found[0].watch.request.with_targets(targets).with_own_jobs()
    return request.model_copy(update={"pinned": "", "reason": request.reason or say("relapse", "reason")})


def _act(repo: Repo, receiver: Repo, found: Sequence[Relapse]) -> None:
    if repo.config.dry_run or _is_dry(receiver):
        repo.note("declined", say("relapse", "dry_run_note", found=found), found[0].failures[-1].job.url)
        _forget(repo, found)
        return
    disables = repo.disables.observed_on(found[0].watch.request.observed.branch, ended_too=True)
    for obstacle, same in grouped(found, lambda relapse: _obstacle(repo, receiver, relapse, disables)).items():
        outcome = paragraphs(obstacle, _by_hand(repo, same)) if obstacle else _propose(repo, receiver, same, disables)
        if not isinstance(outcome, Hold):
            _tell(repo, receiver, same, outcome, "outcome")
            _forget(repo, same)
        elif untold := [relapse for relapse in same if not relapse.watch.told]:
            _tell(repo, receiver, untold, say("relapse", "deferred", hold=outcome), "deferred")
            for relapse in untold:
                repo.records.put(relapse.watch.model_copy(update={"told": True}))


def _is_dry(receiver: Repo) -> bool:
    try:
        return receiver.config.dry_run
    except ConfigError:
        return True  # it is not known what may be written there


def _forget(repo: Repo, found: Sequence[Relapse]) -> None:
    for relapse in found:
        repo.records.delete(Watch, relapse.watch.key)


def _is_protected(repo: Repo, relapse: Relapse) -> bool:
    names = {relapse.target.test, *(name for run in relapse.failures for name in (run.test, run.container) if name)}
    return any(testnames.matches(pattern, name) for pattern in repo.config.never_disable for name in names)


def _obstacle(repo: Repo, receiver: Repo, relapse: Relapse, disables: Sequence[Disable]) -> Markdown | None:
    """Why the bot may not propose this unasked, or None if it may."""
    if _is_protected(repo, relapse):
        return say("relapse", "never_disable")
    return _forbidden(repo, receiver, relapse, disables) or _unfit(receiver, relapse)


def _by_hand(repo: Repo, found: Sequence[Relapse]) -> Markdown:
    """The command that proposes the disable all the same, where that needs no more than its words."""
    request = _request(found)
    if _is_protected(repo, found[0]) or request.observed.branch != repo.ref.default_branch:
        return Markdown()
    command = commands.spell("xfail" if request.xfail else "disable", request.platform_names, request.tests)
    return say("relapse", "by_hand", command=command)


def _forbidden(repo: Repo, receiver: Repo, relapse: Relapse, disables: Sequence[Disable]) -> Markdown | None:
    rules, last, request = repo.config.automatic, relapse.failures[-1], relapse.watch.request
    if not rules.enabled:
        return say("relapse", "not_automatic")
    if closed := relapses.refused_in(last, disables, repo.now(), rules):
        return say("relapse", "closed", disable=closed if repo.can_reach(closed.request.edited) else None)
    if receiver is not repo:
        try:
            other_repositories.readable_unasked(repo, receiver.ref.full_name)
            other_repositories.require_invitation(repo, receiver)
        except Declined as declined:
            return declined.answer
    trackers = receiver.config.trackers
    if trackers.require_ticket and not trackers.create and not request.tracker:
        return say("auto_disable", "ticket_required")
    return None


def _unfit(receiver: Repo, relapse: Relapse) -> Markdown | None:
    if isinstance(plan := lifecycle.prepare(receiver, _request([relapse])), Refusal):
        return say("relapse", "refused", refusal=plan)
    for change in plan.changes:
        if key := relapses.widening(relapse.watch, relapse.target, change, receiver.config.automatic):
            return say("auto_disable", "too_wide", change=change, key=key)
    return None


def _propose(repo: Repo, receiver: Repo, found: Sequence[Relapse], disables: Sequence[Disable]) -> Markdown | Hold:
    watch, key = found[0].watch, _key_of(found)
    if not (disable := next((own for own in disables if _is_made_for(own, watch)), None)):
        for own in (repo, receiver):
            if hold := holds.on_pulls(own.disables, own.now(), own.config.automatic):
                return hold if own is repo else hold.model_copy(update={"receiver": own.ref.id})
        request = _request(found)
        if isinstance(plan := lifecycle.prepare(receiver, request), Plan):
            request, plan = lifecycle.with_tracker(receiver, request, plan)
        if isinstance(plan, Refusal):
            return say("relapse", "refused", refusal=plan)
        context = PullContext(key, say("relapse", "why", found=found), failures=[own.failures[-1] for own in found])
        terms = lifecycle.Terms("flaky", wait_days=watch.wait_days, earlier_setbacks=watch.setbacks + 1)
        number = lifecycle.propose(receiver, request, plan, context, terms).pull.number
        if not (disable := receiver.disables.get(number)):
            return Markdown()  # its row cannot be read, which is reported
    repo.later(Proposed(repo=receiver.ref, number=disable.number))
    return say("relapse", "proposed", disable=disable, wait=disable.wait(receiver.config.reenable.after_days))


def _tell(repo: Repo, receiver: Repo, found: Sequence[Relapse], outcome: Markdown, stage: str) -> None:
    """Say it on the tracking issue, and reopen that. With no such issue it goes into the activity log."""
    request = _request(found)
    news = Markdown() if all(relapse.watch.told for relapse in found) else say("relapse", "news", found=found)
    about = markers.digest(_key_of(found))
    if not tracking_issues.reopen(receiver, request, text := paragraphs(news, outcome), "relapse", stage, about):
        repo.note("declined", text, found[0].failures[-1].job.url)
