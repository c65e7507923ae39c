"""`/disable`, `/xfail` and `/enable` on one of the bot's own open PRs, which change that PR."""

from collections.abc import Sequence

from bot import commands
from bot.commands import doubt
from bot.context import other_repositories
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.exclusions import Refusal, Test
from bot.features.disable import answers, placing, questions, requests, select_tests
from bot.model.disable import AppliedChange, ChangeRequest, Disable, Target
from bot.platforms import PlatformSet
from bot.policy import amendments, evidence
from bot.pulls import amending, lifecycle, proposals
from bot.pulls.description import history_of
from bot.pulls.plan import NOTHING_TO_DO, applied_changes, plan_again, unconfirmed_lists
from bot.pulls.proposals import Proposal
from bot.wording import Markdown, paragraphs, say


def proposal_for(repo: Repo, invocation: Invocation, command: commands.Selection) -> Proposal | None:
    """The PR that the command was written on, if it is the bot's own and open."""
    proposal = proposals.on_pull(repo, invocation.pull) if invocation.pull else None
    if command.replace and not (proposal and is_meant(repo, invocation, proposal, command)):
        raise Declined(say("amend", "nothing_to_replace"))
    return proposal


def is_meant(repo: Repo, invocation: Invocation, proposal: Proposal, command: commands.Selection) -> bool:
    """False if the command asks for another PR: elsewhere, or about tests that this one has nothing to do with."""
    request = proposal.request
    if (command.repo and not repo.is_called(command.repo)) or command.base not in ("", request.edited.branch):
        return False
    if _is_adding(request, command) or proposal.stored.last_command == invocation.key:
        return True
    if command.tests:
        return any(amendments.named(request.targets, test.name) for test in command.tests)
    return not command.job_url and (bool(command.platforms) or request.action == "disable")


def carry_out(repo: Repo, invocation: Invocation, proposal: Proposal, command: commands.Selection) -> Markdown:
    before, is_retry = proposal.request, proposal.stored.last_command == invocation.key
    sender, is_adding = repo.of(before.observed), _is_adding(before, command)
    if sender is not repo:  # the PR quotes that repository's logs, and its tracker is there
        other_repositories.require_read_access(sender, invocation.thread.sender)
    remarks: Sequence[Markdown] = ()
    if is_retry:  # an earlier attempt at this job got as far as the reply
        request = before
    elif is_adding:
        request, remarks = _with_more(repo, invocation, proposal, command)
    else:
        request = _with_less(before, command)
    plan = plan_again(repo, request) if request.targets and not is_adding else None
    if not is_adding and (plan is None or (isinstance(plan, Refusal) and plan.why in NOTHING_TO_DO)):
        return _close(repo, invocation, proposal)
    if isinstance(plan := plan or lifecycle.prepare(repo, request), Refusal):
        raise Declined(say("amend", "refused", refusal=plan, suggestions=answers.suggestions(request, plan)))
    # A test that needs no entry must not stay in the request, where the next command would give it more platforms.
    changes = applied_changes(request, plan.changes)
    request = _with_targets(request, [change.target for change in changes])
    if not is_adding and not is_retry:
        _require_dropped(before, changes, command)
    unconfirmed = unconfirmed_lists(plan) if request.action == "disable" else []
    facts = {"request": request, "plan": plan, "unconfirmed": unconfirmed, "remarks": remarks}
    if repo.config.dry_run:
        return answers.dry_run(facts, plan)
    days = requests.wait_days(command)
    if not is_retry:
        if request == _with_targets(before, before.targets) and not days:
            return say("amend", "unchanged", **facts)
        amending.amend(repo, proposal, request, plan, invocation, days)
    # One entry may stand for several tests, so that dropping a test does not always bring it back.
    still = [
        target.test
        for target in before.targets
        if target.test not in request.tests and any(own.subject == target.container and own.widened for own in changes)
    ]
    return say("amend", "amended", before=before, still=still, days=days, **facts)


def _close(repo: Repo, invocation: Invocation, proposal: Proposal) -> Markdown:
    amending.close(repo, proposal, invocation)
    return say("amend", "closed", request=proposal.request)


def finish_closing(repo: Repo, invocation: Invocation) -> Markdown | None:
    """The answer, if an earlier attempt at this command has closed the PR and was stopped."""
    proposal = amending.closed_by(repo, invocation)
    return _close(repo, invocation, proposal) if proposal else None


def _require_dropped(before: ChangeRequest, changes: Sequence[AppliedChange], command: commands.Selection) -> None:
    """Decline if the edit that remains would still cover a platform that was dropped, as a tag for all of ROCm does."""
    for change in changes:
        old = (target for target in before.targets if target.test == change.target.test)
        gone = PlatformSet(platform for target in old for platform in target.platforms) - change.target.platforms
        if gone and gone <= change.platforms:
            raise Declined(say("amend", "still_covered", change=change, platforms=command.platforms))


def _is_adding(request: ChangeRequest, command: commands.Selection) -> bool:
    return isinstance(command, commands.Disable) == (request.action == "disable")


def _with_less(request: ChangeRequest, command: commands.Selection) -> ChangeRequest:
    if command.replace:
        raise Declined(say("amend", "replace_with", action=request.action))
    if unknown := [test.name for test in command.tests if not amendments.named(request.targets, test.name)]:
        raise Declined(say("amend", "not_here", tests=unknown, request=request))
    which = [target for test in command.tests for target in amendments.named(request.targets, test.name)]
    try:
        targets = amendments.dropped(request.targets, which or request.targets, command.platforms)
    except amendments.CannotDrop as error:
        raise Declined(say("amend", "cannot_drop", target=error.target, action=request.action)) from None
    has_other_words = bool(command.reason or command.tracker or command.files)
    if not command.tests and (doubt.tells_tests_apart(command, request.tests) or (has_other_words and not targets)):
        raise Declined(
            say("amend", "which_to_drop", request=request, word="enable" if request.action == "disable" else "disable")
        )
    if targets == request.targets:
        raise Declined(say("amend", "not_there", platforms=command.platforms, request=request))
    return _with_targets(request, targets)


def _with_targets(request: ChangeRequest, targets: Sequence[Target]) -> ChangeRequest:
    changed = request.with_targets(targets)
    # Targets that the first release stored have no jobs, so there the request's own names are all that is known.
    return changed.with_own_jobs() if any(target.jobs for target in request.targets) else changed


def _with_more(
    repo: Repo, invocation: Invocation, proposal: Proposal, command: commands.Selection
) -> tuple[ChangeRequest, Sequence[Markdown]]:
    before = proposal.request
    if isinstance(command, commands.Disable):
        command = questions.with_doubt_settled(repo, invocation.base, command, (), ())
    names_scope = bool(command.tests or command.platforms or command.job_url)
    if command.xfail != before.xfail and not command.replace and (names_scope or command.xfail):
        raise Declined(say("amend", "other_kind", xfail=before.xfail))
    tracker = requests.tracker(repo, invocation, command)
    says_more = bool(tracker or command.reason or command.files or command.period or command.force or command.replace)
    remarks: Sequence[Markdown] = ()
    if (
        isinstance(command, commands.Disable)
        and not command.tests
        and (command.job_url or not (names_scope or says_more))
    ):
        source = placing.source_of(repo, invocation, command)
        if source.ref.id != before.observed.repo_id:
            raise Declined(say("amend", "other_ci"))
        chosen = select_tests.choose(source, invocation, command)
        questions.require_known_scope(repo, 0, command, before.with_targets(chosen.targets), chosen.failures)
        more = [target.failed_in(chosen.failures, before.observed.branch) for target in chosen.targets]
        remarks = chosen.remarks
    else:
        more = _named(repo, proposal, command)
    own = proposal.stored
    fresh = [target for target in more if target not in before.targets]
    wanted, open_already = proposals.without_proposed(
        repo, before.with_targets(fresh), own.idempotency_key if isinstance(own, Disable) else own.opened_by
    )
    more, remarks = [*(target for target in more if target not in fresh), *wanted.targets], [*remarks, *open_already]
    if not more:
        raise Declined(paragraphs(*remarks))
    targets = more if command.replace else amendments.added(before.targets, more)
    if command.files:  # the person's word outweighs an earlier try
        targets = [target.model_copy(update={"ineffective": []}) for target in targets]
    is_related = any(target.test in before.tests for target in targets)
    said = {
        "tracker": tracker or before.tracker,
        "reason": command.reason[: requests.MAX_REASON] or (before.reason if is_related else ""),
        "files": list(command.files) or ([] if command.replace else before.files),
        "force": command.force or before.force,
        "xfail": command.xfail if command.replace else before.xfail,
    }
    return _with_targets(before, targets).model_copy(update=said), remarks


def _named(repo: Repo, proposal: Proposal, command: commands.Selection) -> list[Target]:
    """The command's tests, or else the PR's, each on the command's platforms, or else on those that it has."""
    request, targets = proposal.request, []
    for test in command.tests or [None]:
        own = amendments.named(request.targets, test.name) if test else request.targets
        if test and ("*" in test.name or not own) and test.name not in request.tests:
            targets.append(_new(repo, proposal, command, test))
        else:
            targets += [amendments.moved_to(target, command.platforms or target.platforms) for target in own]
    return [_with_failures(repo, proposal, target) for target in targets] if command.platforms else targets


def _origin(proposal: Proposal) -> int:
    return proposal.stored.origin if isinstance(proposal.stored, Disable) else 0


def _with_failures(repo: Repo, proposal: Proposal, target: Target) -> Target:
    request = proposal.request
    if target.jobs or request.action != "disable":
        return target
    runs = history_of(repo.of(request.observed), target, _origin(proposal))
    failures = [run for run in runs if run.failed and evidence.is_on(target.platforms, run.job)]
    return target.failed_in(failures, request.observed.branch) if failures else target


def _new(repo: Repo, proposal: Proposal, command: commands.Selection, test: Test) -> Target:
    """A test that the PR does not have yet. It gets the PR's platforms, unless it was seen to fail only on others."""
    request = proposal.request
    shared = command.platforms or amendments.shared_platforms(request.targets)
    runs = []
    if request.action == "disable":
        runs = history_of(repo.of(request.observed), Target(test=test.name, on=[]), _origin(proposal))
    failed = [run for run in runs if run.failed]
    fits = command.platforms or not failed or any(evidence.is_on(shared, run.job) for run in failed)
    asked = commands.Disable((test,), shared if fits else ())
    chosen = select_tests.named(asked, failed)
    if not asked.platforms and (not failed or "all" in chosen.targets[0].on):
        example = commands.spell(request.action, ["PLATFORM"], [test.name])
        raise Declined(say("amend", "which_platform", test=test.name, example=example))
    return chosen.targets[0].failed_in(chosen.failures, request.observed.branch)
