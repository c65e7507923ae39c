"""Decides which repository and branch get the edit for each test: this one, a submodule's, or one that is named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.context.repo import Declined, Repo
from bot.exclusions import Evidence, Plan, Refusal, Why, rule_matching, submodules
from bot.exclusions.rules import Rule
from bot.exclusions.submodules import Submodule
from bot.git import CommitTree
from bot.lazy import cached_property
from bot.model.disable import ChangeRequest, Target
from bot.model.history import CiJob, grouped
from bot.pulls import plan
from bot.wording import Markdown, say

MAX_SUBMODULES = 4  # that are searched for one test; each needs a clone


class Place(NamedTuple):
    repo: Repo  # the repository that receives the PR
    request: ChangeRequest


@dataclass
class Router:
    """Routes the requests of one repository, whose CI saw the tests fail."""

    repo: Repo
    find: Callable[[str], Repo]  # another repository by its name; it raises `Declined` for one that is out of bounds
    jobs: Sequence[CiJob] = ()  # the failed jobs, whose commit pins the submodules
    unsearched: list[Markdown] = field(default_factory=list)  # why a submodule that may hold a test was not searched
    _found: dict[str, Repo | None] = field(default_factory=dict)

    def places(self, request: ChangeRequest) -> list[Place]:
        """One place for each repository and branch that gets some of the request's tests."""
        single = [self._place(request.with_targets([target])) for target in request.targets]
        places = [
            Place(same[0].repo, same[0].request.with_targets(place.request.targets[0] for place in same))
            for same in grouped(single, lambda place: (place.repo.ref.id, place.request.edited.branch)).values()
        ]
        return [Place(repo, plan.routed(repo, own)) if repo is self.repo else Place(repo, own) for repo, own in places]

    def into(self, other: Repo, request: ChangeRequest, branch: str = "") -> Place:
        """The place in a repository that a person or a rule has named."""
        if other is self.repo:
            return Place(other, request.edited_on(branch) if branch else plan.routed(other, request))
        tree = self.repo.tree(request.observed.branch)
        pinned = tree.gitlinks()
        modules = (module for module in submodules.submodules_of(tree) if module.path in pinned)
        if module := next((module for module in modules if other.is_called(self._name(module))), None):
            request = self._into_submodule(other, request, module).request
        else:
            request = request.sent_to(other.branch(other.ref.default_branch))
        rules = (rule for rule in self.repo.config.rules if rule.base and other.is_called(rule.repo))
        by_rule = (rule.base for rule in rules if all(_applies(rule, request, target) for target in request.targets))
        branch = branch or next(by_rule, "")
        return Place(other, request.edited_on(branch) if branch else plan.routed(other, request))

    def _place(self, request: ChangeRequest) -> Place:
        [target], here = request.targets, Place(self.repo, request)
        rules = (rule for rule in self.repo.config.rules if rule.repo or rule.base)
        if rule := next((rule for rule in rules if _applies(rule, request, target)), None):
            return self.into(self.find(rule.repo), request) if rule.repo else here
        tree = self.repo.tree(request.observed.branch)
        if ".gitmodules" not in tree.paths() or any(file in tree.paths() for file in request.files):
            return here
        if plan.is_defined(tree, target) or _is_settled(request, plan.plan_edits(self.repo, request)):
            return here
        return self._in_submodule(tree, request) or here

    def _in_submodule(self, tree: CommitTree, request: ChangeRequest) -> Place | None:
        [target], found, gitlinks = request.targets, [], tree.gitlinks()
        likely = submodules.likely_homes(tree, plan.with_jobs(self.repo, target))
        modules = [module for module in likely if module.path in gitlinks and self._name(module)]
        for module in modules[:MAX_SUBMODULES]:
            if not (other := self._repository(module)):
                continue
            place = self._into_submodule(other, request, module)
            if other.has_branch(branch := place.request.edited.branch) and plan.is_defined(other.tree(branch), target):
                if len(modules) > 1 and _is_confirmed(plan.plan_edits(other, place.request)):
                    return place
                found.append(place)
            elif (pinned := plan.tree_at_pin(other, place.request.pinned)) and plan.is_defined(pinned, target):
                # The branch has lost the test since, so no entry is to be written for it there.
                gone = target.only_if_defined()
                found.append(Place(other, place.request.with_targets([gone])))
        if len(found) > 1:
            names = [place.repo.ref.full_name for place in found if place.repo.may_tell(self.repo)]
            raise Declined(say("other_repositories", "two_submodules", test=target.test, names=names))
        return next(iter(found), None)

    def _name(self, module: Submodule) -> str:
        return module.repository(self.repo.runtime.settings.github_url, self.repo.ref.full_name)

    def _repository(self, module: Submodule) -> Repo | None:
        if (name := self._name(module)) not in self._found:
            self._found[name] = None
            try:
                self._found[name] = other if (other := self.find(name)) is not self.repo else None
            except Declined as declined:
                self.unsearched.append(say("other_repositories", "unsearched", path=module.path, why=declined.answer))
        return self._found[name]

    def _into_submodule(self, other: Repo, request: ChangeRequest, module: Submodule) -> Place:
        branch = module.followed_branch(request.observed.branch, other.ref.default_branch)
        sent = request.sent_to(other.branch(branch), module.path, self._pin(request, module))
        return Place(other, sent.with_files(file.removeprefix(f"{module.path}/") for file in request.files))

    def _pin(self, request: ChangeRequest, module: Submodule) -> str:
        return self._pins_of_jobs.get(module.path) or self.repo.tree(request.observed.branch).gitlinks()[module.path]

    @cached_property
    def _pins_of_jobs(self) -> dict[str, str]:
        """A fork can pin any commit of its own, so only the repository's own jobs count."""
        own = max((job for job in self.jobs if not job.fork), key=lambda job: job.order, default=None)
        return self.repo.clone.tree_at(own.sha).gitlinks() if own else {}


def _applies(rule: Rule, request: ChangeRequest, target: Target) -> bool:
    return rule_matching.applies(rule, target.test, target.platforms, request.jobs)


def _is_confirmed(made: Plan | Refusal) -> bool:
    return isinstance(made, Plan) and all(change.evidence >= Evidence.TRACED for change in made.changes)


def _is_settled(request: ChangeRequest, made: Plan | Refusal) -> bool:
    """True if a list in the superproject governs the test, so that no bump has to be waited for."""
    if request.action == "enable":
        return isinstance(made, Plan)
    return _is_confirmed(made) or (isinstance(made, Refusal) and made.why is Why.ALREADY)
