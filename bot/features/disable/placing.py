"""Where a command's edit goes, whether the asker may have it made there, and what the reply may say of that place."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from bot import commands
from bot.config import ConfigError
from bot.context import other_repositories
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.exclusions import submodules
from bot.git.clone import NoSuchBranch
from bot.github import Rejected
from bot.model.disable import BranchRef, ChangeRequest
from bot.model.history import CiJob
from bot.pulls import plan
from bot.pulls.destinations import Place, Router
from bot.wording import Markdown, say


def source_of(repo: Repo, invocation: Invocation, command: commands.Selection) -> Repo:
    """The repository whose CI the command is about. That is another one if it links to a job there."""
    host = re.escape(repo.runtime.settings.github_url)
    if not (link := re.match(rf"(?i){host}/([\w-]+/(?!\.+/)[\w.-]+)/(?:actions/)?runs/", command.job_url, re.ASCII)):
        return repo
    source = other_repositories.readable_by(repo, invocation.thread.sender, link[1])
    other_repositories.require_sharing(source, repo, asked_in=repo)
    return source


def observed_branch(source: Repo, invocation: Invocation, jobs: Sequence[CiJob]) -> BranchRef:
    if source is invocation.repo:
        return source.branch(invocation.base)
    job = next(iter(jobs), None)
    on_pull = source.github.pulls.one(job.pull).base_branch if job and job.pull and not job.branch else ""
    return source.branch((job.branch if job else "") or on_pull or source.ref.default_branch)


def router_for(source: Repo, invocation: Invocation, jobs: Sequence[CiJob] = ()) -> Router:
    return Router(source, partial(other_repositories.readable_by, invocation.repo, invocation.thread.sender), jobs)


def places(router: Router, invocation: Invocation, command: commands.Selection, request: ChangeRequest) -> list[Place]:
    source, here = router.repo, invocation.repo
    if command.repo:
        named = router.find(command.repo)
        request = _on_base(source, request, command.base) if named is source else request
        return [router.into(named, request, command.base)]
    if source is not here and not _is_submodule(source, of=here, on=invocation.base):
        return [router.into(here, request, command.base or (invocation.base if invocation.pull else ""))]
    found = router.places(_on_base(source, request, command.base))
    return [Place(repo, own.edited_on(command.base) if command.base else own) for repo, own in found]


def _is_submodule(repo: Repo, *, of: Repo, on: str) -> bool:
    host = repo.runtime.settings.github_url
    return any(repo.is_called(own.repository(host, of.ref.full_name)) for own in submodules.submodules_of(of.tree(on)))


def _on_base(repo: Repo, request: ChangeRequest, base: str) -> ChangeRequest:
    """The request for the branch that `--base` names, unless that only holds lists or is a submodule's."""
    holds_lists = any(rule.base == base for rule in repo.config.rules)
    if base in ("", request.observed.branch) or holds_lists or not repo.has_branch(base):
        return request
    # The log shows that the test exists where it failed, which says nothing of this branch.
    first = repo.tree(request.observed.branch)
    targets = [
        target.only_if_defined() if request.action == "disable" and plan.is_defined(first, target) else target
        for target in request.targets
    ]
    return request.with_targets(targets).retargeted(base)


def act_in(place: Place, invocation: Invocation, act: Callable[[], Markdown]) -> Markdown:
    """Run `act` if the asker may have the edit made in this place, and return what may be said of it here."""
    here, receiver = invocation.repo, place.repo
    if receiver is here:
        return act()
    try:
        answer = _act_elsewhere(place, invocation, act)
    except Declined:
        if receiver.may_tell(here):
            raise
        raise Declined(say("other_repositories", "refused_privately")) from None
    return answer if receiver.may_tell(here) else say("other_repositories", "done_privately")


def _act_elsewhere(place: Place, invocation: Invocation, act: Callable[[], Markdown]) -> Markdown:
    here, receiver = invocation.repo, place.repo
    name = receiver.ref.full_name
    try:
        other_repositories.require_write_access(receiver, invocation.thread.sender)
        for told in {here, here.of(place.request.observed)}:
            other_repositories.require_sharing(told, receiver, asked_in=here)
        try:
            return act()
        except Declined as declined:
            text = declined.answer
    except ConfigError as error:
        text = say("commands", "broken_config", error=error)
    except NoSuchBranch as error:
        text = say("commands", "no_such_branch", branch=error.branch)
    except Rejected as error:
        text = say("commands", "rejected", cause=str(error))
    raise Declined(say("other_repositories", "in_repository", name=name, text=text))
