"""Opens the PR or the issue for a group of related findings."""

from collections.abc import Iterable, Sequence

from bot.ci import job_platforms
from bot.context.repo import Repo
from bot.events import Proposed
from bot.exclusions import Plan
from bot.exclusions.model import RefusalKind
from bot.features.auto_disable import decision, holds, issues, stale
from bot.features.auto_disable.explanation import Cause, Setback
from bot.features.auto_disable.holds import Hold
from bot.features.auto_disable.issues import Alarm, Concern, Obstacle
from bot.features.auto_disable.obstacles import place_for, request_for
from bot.features.auto_disable.situation import Situation
from bot.model.history import grouped
from bot.policy.automatic import Finding
from bot.policy.reasons import Why
from bot.pulls import lifecycle, tracking_issues
from bot.pulls.description import PullContext
from bot.pulls.destinations import Place
from bot.pulls.plan import plan_edits
from bot.wording import say


def act(repo: Repo, here: Situation, group: list[Finding]) -> Hold | None:
    """Returns what has held them up, if anything has."""
    branch = here.branch
    if group[0].kind == "stale":
        return stale.propose(repo, branch, group)
    tracker = next((alarm.issue for alarm in decision.alarms_of(group, here) if alarm.issue), "")
    if not (delay := decision.delay(group, here)):
        return _propose_or_report(repo, here, group, tracker)
    if delay.why is Why.ISSUE_FIRST:
        why = Obstacle(say("auto_disable", "revert_first", days=repo.config.automatic.broken_days))
        return issues.open_issue(repo, request_for(repo, branch, group, tracker), group, Concern.BROKEN, why)
    return hold if isinstance(hold := delay.facts.get("hold"), Hold) else None


def plan_again(repo: Repo, alarm: Alarm, findings: Sequence[Finding]) -> Alarm:
    """The alarm with what stands in the way now. People have been told once, so nothing is written on GitHub."""
    found = place_for(repo, request_for(repo, alarm.branch, findings, alarm.issue), findings)
    return issues.revise(repo, alarm, found if isinstance(found, Obstacle) else None)


def note_setback(repo: Repo, branch: str, findings: Iterable[Finding], cause: Cause, receiver: int = 0) -> None:
    for finding in findings:
        key = issues.key_of(branch, finding.test, finding.platform)
        repo.records.put(Setback(key=key, at=repo.now(), cause=cause, receiver=receiver))


def _ask_for_gpu(repo: Repo, branch: str, group: list[Finding], tracker: str) -> tuple[list[Finding], Hold | None]:
    """Ask once about all findings in jobs with an unknown GPU. Returns the rest, and any hold that deferred this."""
    jobs = job_platforms.with_unknown_gpu(repo, (run for finding in group for run in finding.failures))
    names = {job.name_pattern for job in jobs}
    unknown = [finding for finding in group if any(run.job.name_pattern in names for run in finding.failures)]
    if not unknown:
        return group, None
    why = say("auto_disable", "unknown_gpu", jobs=jobs, lines=job_platforms.config_lines(jobs))
    hold = issues.open_issue(
        repo, request_for(repo, branch, unknown, tracker), unknown, Concern.UNKNOWN_GPU, Obstacle(why)
    )
    return [finding for finding in group if finding not in unknown], hold


def _propose_or_report(repo: Repo, here: Situation, group: list[Finding], tracker: str) -> Hold | None:
    """Each test is planned alone, so that a test which cannot be edited does not block the others' PR."""
    ready: list[tuple[Place, list[Finding]]] = []
    branch = here.branch
    group, hold = _ask_for_gpu(repo, branch, group, tracker)
    for own in grouped(group, lambda finding: finding.test).values():
        request = request_for(repo, branch, own, tracker)
        if not isinstance(found := place_for(repo, request, own), Obstacle):
            ready.append((found, own))
        elif _is_needless(repo, branch, own, found):
            issues.remember(repo, branch, own, Concern.ALREADY_DISABLED, obstacle=found)
        else:
            hold = issues.open_issue(repo, request, own, Concern.NEEDS_PERSON, found) or hold
    for same in grouped(ready, lambda pair: (pair[0].repo, pair[0].request.edited.branch)).values():
        receiver, findings = same[0][0].repo, [finding for _, own in same for finding in own]
        request = same[0][0].request.with_targets(target for place, _ in same for target in place.request.targets)
        if cap := here.pull_cap() or _cap_of_receiver(repo, receiver):
            hold = cap
        else:
            _propose(repo, Place(receiver, request.with_own_jobs()), findings)
    return hold


def _is_needless(repo: Repo, branch: str, findings: Sequence[Finding], obstacle: Obstacle) -> bool:
    """A test that looks disabled and fails enough for a second finding is not disabled, unless a bump is awaited."""
    if not obstacle.refusal or obstacle.refusal.why is not RefusalKind.ALREADY:
        return False
    alarms = (repo.records.get(Alarm, issues.key_of(branch, finding.test, finding.platform)) for finding in findings)
    return obstacle.in_submodule or not any(alarm and alarm.about is Concern.ALREADY_DISABLED for alarm in alarms)


def _cap_of_receiver(repo: Repo, receiver: Repo) -> Hold | None:
    if receiver is repo or not (cap := holds.on_pulls(receiver.disables, repo.now(), receiver.config.automatic)):
        return None
    return cap.model_copy(update={"receiver": receiver.ref.id})


def _propose(repo: Repo, place: Place, ready: list[Finding]) -> None:
    receiver, request = place
    branch = request.observed.branch
    if repo.config.dry_run:
        return
    if receiver.config.dry_run:
        note_setback(repo, branch, ready, "receiver_dry_run", receiver.ref.id)
        return
    news = issues.news_of(repo, branch, ready)
    request = request.with_tracker(request.tracker or tracking_issues.find_or_open(receiver, request, news))
    if not isinstance(plan := plan_edits(receiver, request), Plan):
        note_setback(repo, branch, ready, "refused", receiver.ref.id)
        repo.note("declined", say("auto_disable", "needless_note", findings=ready, refusal=plan))
        return
    failures = [finding.failures[-1] for finding in ready]
    context = PullContext(f"{ready[0].kind}-{failures[0].job.external_id}", news, failures=failures)
    synced = lifecycle.propose(
        receiver, request, plan, context, lifecycle.Terms(cause="flaky" if ready[0].kind == "flaky" else "broken")
    )
    repo.later(Proposed(repo=receiver.ref, number=synced.pull.number))
    for finding in ready:
        repo.records.delete(Alarm, issues.key_of(branch, finding.test, finding.platform))
