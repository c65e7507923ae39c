"""`/disable` and `/enable`: open the PR that a maintainer would have made by hand."""

from collections.abc import Sequence

from bot import commands, exclusions
from bot.ci import head_status
from bot.commands import doubt
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.events import Proposed
from bot.exclusions import Plan, Refusal, Why
from bot.exclusions.formats.registry import usual_files
from bot.features.disable import questions, select_tests, unexpected_passes
from bot.model.disable import Action, ChangeRequest, Disable, State, Target
from bot.model.history import TestRun
from bot.pulls import branches, lifecycle, stale_xfail, tracking_issues
from bot.pulls.description import PullContext
from bot.pulls.plan import routed, unconfirmed_lists
from bot.pulls.sync import Outcome
from bot.wording import Markdown, say

MAX_DIFF_CHARACTERS = 40_000
MAX_REASON = 500


def prefetch(repo: Repo, invocation: Invocation, command: object) -> None:
    """The files and the CI results come from different places, so they are fetched in parallel."""
    if isinstance(command, commands.Disable | commands.Enable):
        repo.ahead.submit(lambda: repo.tree(invocation.base).download(usual_files(repo.tree(invocation.base))))
    if isinstance(command, commands.Disable) and invocation.pull and not command.job_url:
        head_status.look_ahead(repo, invocation.pull, command.platforms)


def on_disable(repo: Repo, invocation: Invocation, command: commands.Disable) -> Markdown:
    tracker = _tracker(repo, invocation, command)
    if repo.config.trackers.require_ticket and not tracker:
        raise Declined(say("disable", "ticket_required"))
    chosen = select_tests.choose(repo, invocation, command)
    chosen, stale = unexpected_passes.split(repo, invocation.base, command, chosen)
    if not (removal := _remove_stale(repo, invocation, command, stale)):
        return _disable(repo, invocation, command, chosen, tracker)
    try:
        rest = [_disable(repo, invocation, command, chosen, tracker)] if chosen.targets else chosen.remarks
    except Declined as declined:
        rest = [declined.answer]
    return Markdown("\n\n".join([removal, *rest]))


def _remove_stale(
    repo: Repo, invocation: Invocation, command: commands.Selection, stale: unexpected_passes.Stale
) -> Markdown:
    if not stale.targets:
        return Markdown("\n\n".join(stale.remarks))
    request = stale_xfail.request_for(repo, invocation.base, stale.targets, command.reason[:MAX_REASON])
    try:
        return _propose(
            repo, invocation, request.with_tracker(_tracker(repo, invocation, command)), stale.runs, stale.remarks
        )
    except Declined as declined:  # the tests that really failed still get their PR
        return declined.answer


def _disable(
    repo: Repo, invocation: Invocation, command: commands.Disable, chosen: select_tests.Chosen, tracker: str
) -> Markdown:
    request = _request("disable", invocation, command, chosen.targets, tracker, chosen.failures)
    request, remarks = _without_proposed(repo, invocation, request)
    if not request.targets:
        return Markdown("\n\n".join(remarks))
    questions.require_known_scope(repo, invocation.thread.number, command, request, chosen.failures)
    days = command.period.total_seconds() / 86400 if command.period else 0
    return _propose(
        repo,
        invocation,
        request,
        chosen.failures,
        [*remarks, *chosen.remarks],
        days,
        questions.how_it_was_read(command),
    )


def on_enable(repo: Repo, invocation: Invocation, command: commands.Enable) -> Markdown:
    if doubt.looks_like_a_name(command):
        raise commands.Invalid("unknown_word", word=command.doubtful[:80])
    if stale := unexpected_passes.named_by(repo, invocation, command):
        return _remove_stale(repo, invocation, command, stale)
    if not command.tests and (own := tracking_issues.disables_at(repo, invocation.thread.number)):
        return Markdown("\n\n".join(_undo(repo, invocation, command, disable) for disable in _meant(own, command)))
    if not command.tests and invocation.thread.is_pull:
        raise Declined(say("disable", "enable_what"))
    on = list(map(str, command.platforms)) or ["all"]
    tests = command.tests or select_tests.tests_in_issue(repo, invocation)
    targets = [Target(test=test.name, on=on, literal=test.literal) for test in tests]
    tracker = _tracker(repo, invocation, command)
    request = _request("enable", invocation, command, targets, tracker)
    return _propose(repo, invocation, request, if_not_found=questions.how_it_was_read(command))


def _meant(own: list[Disable], command: commands.Enable) -> list[Disable]:
    """The disables that a bare `/enable` means: the merged ones, and of those the ones on its platforms."""
    merged = [disable for disable in own if disable.state is State.DISABLED] or own

    def is_on_asked_platform(disable: Disable) -> bool:
        disabled = [platform for change in disable.applied for platform in change.target.platforms]
        return any(asked.overlaps(platform) for asked in command.platforms for platform in disabled)

    return list(filter(is_on_asked_platform, merged)) or merged


def _undo(repo: Repo, invocation: Invocation, command: commands.Enable, disable: Disable) -> Markdown:
    request = disable.undo().model_copy(update={"reason": command.reason[:MAX_REASON]})
    if on := list(map(str, command.platforms)):
        targets = [target.model_copy(update={"on": on}) for target in request.targets]
        request = request.model_copy(update={"targets": targets, "undoing": False})
    try:
        return _propose(repo, invocation, request)
    except Declined as declined:  # the disables on other branches still get their PRs
        return declined.answer


def _tracker(repo: Repo, invocation: Invocation, command: commands.Selection) -> str:
    """The ticket or issue that the command names, or else the issue that it was written on."""
    if not command.tracker.startswith("#"):
        given = command.tracker
    else:  # in "broken by #12" the number is the PR at fault, which tracks nothing
        issue = repo.github.issues.one(int(command.tracker[1:10]))
        given = issue.html_url if issue and issue.pull_request is None else ""
    return given or ("" if invocation.thread.is_pull else f"{repo.url}/issues/{invocation.thread.number}")


def _request(
    action: Action,
    invocation: Invocation,
    command: commands.Selection,
    targets: list[Target],
    tracker: str,
    failures: Sequence[TestRun] = (),
) -> ChangeRequest:
    branch = invocation.repo.branch(invocation.base)
    request = ChangeRequest(
        action=action,
        observed=branch,
        edited=branch,
        targets=[target.failed_in(failures, invocation.base) for target in targets],
        reason=command.reason[:MAX_REASON],
        tracker=tracker,
        files=list(command.files),
        jobs=sorted({run.job.name for run in failures}),
        force=command.force,
    )
    return routed(invocation.repo, request)


def _without_proposed(
    repo: Repo, invocation: Invocation, request: ChangeRequest
) -> tuple[ChangeRequest, list[Markdown]]:
    """The request without the targets that an open PR covers already, and a remark about each such PR."""
    remarks = []
    for disable in repo.disables.edited_on(request.edited.branch):
        if disable.state is not State.PROPOSED or disable.idempotency_key == invocation.key:
            continue
        covered = [
            target
            for target in request.targets
            if all(disable.covers(target.test, platform, target.container) for platform in target.platforms)
        ]
        if not covered:
            continue
        _, pull = lifecycle.catch_up(repo, disable)
        if pull.is_open and pull.base_branch == request.edited.branch:
            request = request.with_targets(target for target in request.targets if target not in covered)
            tests = [target.test for target in covered]
            remarks.append(say("disable", "already_open", url=disable.url, number=disable.number, tests=tests))
    return request, remarks


def _propose(
    repo: Repo,
    invocation: Invocation,
    request: ChangeRequest,
    failures: Sequence[TestRun] = (),
    remarks: Sequence[Markdown] = (),
    wait_days: float = 0,
    if_not_found: Sequence[Markdown] = (),
) -> Markdown:
    branches.prefetch_earlier_pulls(repo, request)
    request, plan = lifecycle.prepare(repo, request)
    if not isinstance(plan, Plan):
        remarks = [*remarks, *if_not_found] if plan.why is Why.NOT_FOUND else remarks
        raise Declined(Markdown("\n\n".join([_refusal_text(request, plan), *remarks])))
    unconfirmed = unconfirmed_lists(plan) if request.action == "disable" else []
    facts = {"request": request, "plan": plan, "unconfirmed": unconfirmed, "remarks": remarks}
    if repo.config.dry_run:
        diff = exclusions.patch(plan.edits).decode(errors="replace")[:MAX_DIFF_CHARACTERS]
        return say("disable", "dry_run", diff=diff, **facts)
    thread = invocation.thread
    why = say("description", "asked_by", thread=thread)
    context = PullContext(invocation.key, why, thread.sender, thread.number, failures)
    synced = lifecycle.propose(repo, request, plan, context, lifecycle.Terms(wait_days=wait_days))
    if synced.outcome is Outcome.DUPLICATE:
        return say("disable", "already_open", url=synced.pull.html_url, number=synced.pull.number, tests=request.tests)
    if request.action == "disable":
        repo.later(Proposed(repo=repo.ref, number=synced.pull.number))
    return say("disable", "opened", pull=synced.pull, **facts)


def _refusal_text(request: ChangeRequest, refusal: Refusal) -> Markdown:
    on = request.platform_names
    suggestions = [commands.spell(request.action, on, [choice.test], choice.file) for choice in refusal.choices]
    may_force = refusal.why is Why.ALREADY and request.action == "disable" and not request.force
    return say("disable", "refused", refusal=refusal, suggestions=suggestions[:10], may_force=may_force)
