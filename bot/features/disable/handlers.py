"""`/disable`, `/xfail` and `/enable`: make the edit that a maintainer would have made by hand."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from bot import commands
from bot.ci import head_status
from bot.commands import doubt
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.exclusions.formats.registry import usual_files
from bot.features.disable import amend, here, placing, proposing, questions, requests, select_tests, unexpected_passes
from bot.features.disable.proposing import Asked
from bot.model.disable import ChangeRequest, Disable, State, Target
from bot.policy import amendments
from bot.pulls import stale_xfail, standing, tracking_issues
from bot.pulls.destinations import Place
from bot.pulls.proposals import Proposal
from bot.wording import Markdown, paragraphs, say


def prefetch(repo: Repo, invocation: Invocation, command: object) -> None:
    """The files and the CI results come from different places, so they are fetched in parallel."""
    if isinstance(command, commands.Disable | commands.Enable):
        repo.ahead.submit(lambda: repo.tree(invocation.base).download(usual_files(repo.tree(invocation.base))))
    pull = invocation.pull if isinstance(command, commands.Disable) and not command.job_url else None
    if isinstance(command, commands.Disable) and pull and pull.author != repo.bot:
        head_status.look_ahead(repo, pull, command.platforms)


def on_disable(repo: Repo, invocation: Invocation, command: commands.Disable) -> Markdown:
    if answer := amend.finish_closing(repo, invocation):
        return answer
    proposal = amend.proposal_for(repo, invocation, command)
    if proposal and amend.is_meant(repo, invocation, proposal, command):
        return amend.carry_out(repo, invocation, proposal, command)
    tracker = requests.tracker(repo, invocation, command)
    if proposal and proposal.request.action == "disable" and not (command.tests or command.job_url):
        return _repeat_elsewhere(invocation, command, proposal, tracker)
    if repo.config.trackers.require_ticket and not tracker:
        raise Declined(say("disable", "ticket_required"))
    source = placing.source_of(repo, invocation, command)
    chosen = select_tests.choose(source, here.as_written(repo, invocation) if command.here else invocation, command)
    branch = placing.observed_branch(source, invocation, [run.job for run in chosen.failures])
    chosen, stale = unexpected_passes.split(source, branch.branch, command, chosen)
    request = requests.request(command, branch, chosen.targets, tracker, chosen.failures)
    remarks = [*chosen.remarks, *questions.against_xfail(source, request, chosen.failures)]
    asked = Asked(invocation, command, chosen.failures, remarks, questions.how_it_was_read(command))
    steps = [partial(_remove_stale, source, branch.branch, asked, stale)] if stale.targets or stale.remarks else []
    return _each([*steps, partial(_route, source, request, asked) if chosen.targets else partial(paragraphs, *remarks)])


def on_enable(repo: Repo, invocation: Invocation, command: commands.Enable) -> Markdown:
    if doubt.looks_like_a_name(command):
        raise commands.Invalid("unknown_word", word=command.doubtful[:80])
    if command.xfail:
        raise commands.Invalid("xfail_in_enable")
    if answer := amend.finish_closing(repo, invocation):
        return answer
    proposal = amend.proposal_for(repo, invocation, command)
    if proposal and amend.is_meant(repo, invocation, proposal, command):
        return amend.carry_out(repo, invocation, proposal, command)
    asked = Asked(invocation, command, if_not_found=questions.how_it_was_read(command))
    if stale := unexpected_passes.named_by(repo, invocation, command):
        return _remove_stale(repo, invocation.base, asked, stale)
    if not command.tests and (own := tracking_issues.disables_at(repo, invocation.thread.number)):
        return _each(partial(_undo, asked, disable) for disable in _meant(repo, own, command))
    if not command.tests and invocation.thread.is_pull:
        raise Declined(say("disable", "enable_what"))
    names = [test.name for test in command.tests]
    followed = [own for own in standing.live_in(repo) if own.is_about(names)] if names else []
    if elsewhere := _kept_elsewhere(repo, invocation, command, followed):
        return _each(partial(_undo, asked, disable, names) for disable in elsewhere)
    unmerged = [own for own in followed if own.state is State.PROPOSED and not command.here]
    here_url = f"{repo.url}/pull/{invocation.thread.number}"
    remarks = [say("amend", "open_elsewhere", disable=own, is_here=own.url == here_url) for own in unmerged[:3]]
    asked = replace(asked, remarks=remarks)
    on = list(map(str, command.platforms)) or ["all"]
    tests = command.tests or select_tests.tests_in_issue(repo, invocation)
    targets = [Target(test=test.name, on=on, literal=test.literal) for test in tests]
    tracker = requests.tracker(repo, invocation, command)
    return _route(repo, requests.request(command, repo.branch(invocation.base), targets, tracker), asked)


def _each(steps: Iterable[Callable[[], Markdown]]) -> Markdown:
    """Take every step, even after one is declined. The command counts as declined only if all of them are."""
    texts, is_declined = [], True
    for step in steps:
        try:
            texts.append(step())
            is_declined = False
        except Declined as declined:
            texts.append(declined.answer)
    if is_declined:
        raise Declined(paragraphs(*texts))
    return paragraphs(*texts)


def _route(source: Repo, request: ChangeRequest, asked: Asked) -> Markdown:
    router = placing.router_for(source, asked.invocation, [run.job for run in asked.failures])
    places = placing.places(router, asked.invocation, asked.command, request)
    asked = replace(asked, unsearched=router.unsearched)
    # The remarks are about the whole command, so they follow the last answer only.
    return _each(partial(_act, place, asked if place is places[-1] else replace(asked, remarks=())) for place in places)


def _act(place: Place, asked: Asked) -> Markdown:
    act = here.commit if asked.command.here else proposing.propose
    return placing.act_in(place, asked.invocation, partial(act, *place, asked))


def _repeat_elsewhere(invocation: Invocation, command: commands.Disable, proposal: Proposal, tracker: str) -> Markdown:
    """`/disable --base BRANCH` on the bot's own PR asks for that PR's tests on another branch."""
    earlier, repo = proposal.request, invocation.repo
    targets = [amendments.moved_to(target, command.platforms or target.platforms) for target in earlier.targets]
    request = requests.request(command, earlier.observed, targets, tracker or earlier.tracker).with_own_jobs()
    request = request.model_copy(
        update={"reason": request.reason or earlier.reason, "xfail": earlier.xfail or command.xfail}
    )
    return _route(repo.of(earlier.observed), request, Asked(invocation, command))


def _remove_stale(repo: Repo, branch: str, asked: Asked, stale: unexpected_passes.Stale) -> Markdown:
    if not stale.targets:
        return paragraphs(*stale.remarks)
    invocation, command = asked.invocation, asked.command
    request = stale_xfail.request_for(repo, branch, stale.targets, command.reason[: requests.MAX_REASON])
    request = request.with_tracker(requests.tracker(invocation.repo, invocation, command))
    place = Place(repo, request.retargeted(command.base or branch))
    return _act(place, Asked(invocation, command, stale.runs, stale.remarks))


def _meant(repo: Repo, own: Sequence[Disable], command: commands.Enable) -> list[Disable]:
    """The disables that a bare `/enable` means: the merged ones, and of those the ones in its place and platforms."""
    there = [
        disable
        for disable in own
        if command.base in ("", disable.request.edited.branch)
        and (not command.repo or repo.of(disable.request.edited).is_called(command.repo))
    ]
    if not there:
        raise Declined(say("disable", "enable_what"))
    merged = [disable for disable in there if disable.state is State.DISABLED] or there

    def is_on_asked_platform(disable: Disable) -> bool:
        disabled = [platform for change in disable.applied for platform in change.target.platforms]
        return any(asked.overlaps(platform) for asked in command.platforms for platform in disabled)

    return list(filter(is_on_asked_platform, merged)) or merged


def _kept_elsewhere(
    repo: Repo, invocation: Invocation, command: commands.Enable, followed: Sequence[Disable]
) -> list[Disable]:
    """The bot's disables of all the named tests, where their entries are on another branch than the tests.

    A rule that sent them there applies to some platforms only, so it would not be found without one.
    """
    if command.platforms or command.files or command.base or command.repo or command.here:
        return []
    here = repo.branch(invocation.base)
    sent = [
        own for own in followed if own.state is State.DISABLED and own.request.edited != here == own.request.observed
    ]
    return sent if all(any(own.is_about([test.name]) for own in sent) for test in command.tests) else []


def _undo(asked: Asked, disable: Disable, names: Sequence[str] = ()) -> Markdown:
    request = disable.undo([change for change in disable.applied if any(map(change.is_about, names))]).model_copy(
        update={"reason": asked.command.reason[: requests.MAX_REASON]}
    )
    if on := list(map(str, asked.command.platforms)):
        targets = [target.model_copy(update={"on": on}) for target in request.targets]
        request = request.model_copy(update={"targets": targets, "undoing": False})
    return _act(Place(asked.invocation.repo.of(request.edited), request), asked)
