"""The bot's open PRs for disables and enables, and whether one of them does already what a request asks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bot.context.repo import Repo
from bot.exclusions import Plan, Refusal, Why
from bot.github import Pull
from bot.model.disable import AppliedChange, ChangeRequest, Disable, State, Target
from bot.model.enable import EnablePull
from bot.policy import amendments
from bot.pulls import lifecycle
from bot.pulls.plan import NOTHING_TO_DO, applied_changes, plan_edits, with_placeholder_tracker
from bot.wording import Markdown, say


@dataclass(frozen=True)
class Proposal:
    pull: Pull
    stored: Disable | EnablePull

    @property
    def request(self) -> ChangeRequest:
        """What the PR does, without the tests that needed no edit."""
        done = self.stored.request.with_targets(change.target for change in self.stored.applied)
        return done.retargeted(self.pull.base_branch)


def on_pull(repo: Repo, pull: Pull) -> Proposal | None:
    """The proposal behind one of the bot's own PRs, if that is open."""
    if pull.author != repo.bot or not pull.is_open:
        return None
    stored = repo.disables.get(pull.number) or repo.records.get(EnablePull, pull.number)
    proposal = _current(repo, stored) if stored else None
    return proposal if proposal and proposal.pull.is_open else None


def _current(repo: Repo, stored: Disable | EnablePull) -> Proposal:
    if isinstance(stored, EnablePull):
        return Proposal(repo.github.pulls.one(int(stored.key)), stored)
    disable, pull = lifecycle.catch_up(repo, stored)
    return Proposal(pull, disable)


def _alike(repo: Repo, request: ChangeRequest, key: str) -> Iterator[Disable | EnablePull]:
    """The other PRs of the same kind for the request's branch. Some may have been closed since they were stored."""
    if request.action == "enable":
        stored = repo.records.all(EnablePull)
        yield from (own for own in stored if own.request.edited == request.edited and own.opened_by != key)
        return
    for disable in repo.disables.edited_on(request.edited.branch):
        is_proposed = disable.state is State.PROPOSED and not disable.in_persons_pull
        if is_proposed and disable.idempotency_key != key:
            yield disable


def _without(
    repo: Repo,
    request: ChangeRequest,
    key: str,
    may_cover: Callable[[AppliedChange, Target], bool],
    covers: Callable[[Pull, Target], bool] = lambda pull, target: True,
) -> tuple[ChangeRequest, list[Markdown]]:
    remarks = []
    for stored in _alike(repo, request, key):
        suspects = [target for target in request.targets if any(may_cover(own, target) for own in stored.applied)]
        if not suspects or not (pull := _current(repo, stored).pull).is_open:
            continue
        if pull.base_branch == request.edited.branch and (done := [own for own in suspects if covers(pull, own)]):
            request = request.with_targets(target for target in request.targets if target not in done)
            tests = [target.test for target in done]
            facts = {"url": pull.html_url, "number": pull.number, "tests": list(dict.fromkeys(tests))}
            if request.action == "disable" and stored.request.xfail != request.xfail:
                remarks.append(say("disable", "open_as_other_kind", xfail=request.xfail, **facts))
            else:
                remarks.append(say("disable", "already_open", **facts))
    return request, remarks


def without_proposed(repo: Repo, request: ChangeRequest, key: str) -> tuple[ChangeRequest, list[Markdown]]:
    """The request without the targets that an open PR names already, and a remark about each such PR."""

    def names(change: AppliedChange, target: Target) -> bool:
        return all(change.covers(target.test, platform, target.container) for platform in target.platforms)

    # Each platform is looked at alone, so that one which is new does not bring a second entry for the others.
    apart = [
        amendments.moved_to(own, [platform]) if own.on[1:] else own
        for own in request.targets
        for platform in own.platforms
    ]
    left, remarks = _without(repo, request.with_targets(apart), key, names)
    return request.with_targets(amendments.added([], left.targets)) if remarks else request, remarks


def without_respelt(repo: Repo, request: ChangeRequest, plan: Plan, key: str) -> tuple[ChangeRequest, list[Markdown]]:
    """The request without the targets that would need no edit on an open PR's head, however that PR spells them."""
    planned = {change.target.test: change for change in applied_changes(request, plan.changes)}

    def is_alike(change: AppliedChange, target: Target) -> bool:
        own = planned.get(target.test)
        return bool(own and {*own.files} & {*change.files} and _words(own) & _words(change))

    def needs_no_edit(pull: Pull, target: Target) -> bool:
        alone = with_placeholder_tracker(repo, request.with_targets([target]))
        found = plan_edits(repo, alone, on=repo.clone.tree_at(pull.head_sha))
        return isinstance(found, Refusal) and found.why in (
            NOTHING_TO_DO if alone.action == "enable" else [Why.ALREADY]
        )

    return _without(repo, request, key, is_alike, needs_no_edit)


def _words(change: AppliedChange) -> set[str]:
    """The last word of a name, which its spellings share, as `a.py::T::test_x[1]` and `T.test_x` do."""
    plain = (re.sub(r"\[.*| - .*|(?<=\w)\.[a-z]{1,4}$", "", name) for name in (change.target.test, change.subject))
    return {word for name in plain for word in re.findall(r"[^\W\d]\w*", name)[-1:]}
