"""Opens the PR for a command's request in one place, or says why not."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot import commands
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.events import Proposed
from bot.exclusions import Plan, Refusal, Why
from bot.features.disable import answers, questions, requests
from bot.github import Rejected
from bot.model.disable import ChangeRequest
from bot.model.history import TestRun
from bot.pulls import branches, lifecycle, proposals, tracking_issues
from bot.pulls.description import PullContext
from bot.pulls.plan import tree_at_pin, unconfirmed_lists
from bot.pulls.sync import Outcome
from bot.wording import Markdown, paragraphs, say


@dataclass(frozen=True)
class Asked:
    """A command, and what was found out on the way to its request."""

    invocation: Invocation
    command: commands.Selection
    failures: Sequence[TestRun] = ()
    remarks: Sequence[Markdown] = ()
    if_not_found: Sequence[Markdown] = ()  # what may explain why no edit was found
    unsearched: Sequence[Markdown] = ()  # the submodules that could not be searched, each with the reason

    def origin(self, request: ChangeRequest) -> int:
        """The PR or issue in the observed repository that the request comes from."""
        if request.observed.repo_id == self.invocation.repo.ref.id:
            return self.invocation.thread.number
        return next((run.job.pull for run in self.failures), 0)

    def context(self, request: ChangeRequest) -> PullContext:
        thread = self.invocation.thread
        own = [run for run in self.failures if any(target.is_logged_in(run) for target in request.targets)]
        why = say("description", "asked_by", thread=thread)
        return PullContext(self.invocation.key, why, thread.sender, self.origin(request), own)

    def refusal(self, request: ChangeRequest, refusal: Refusal, remarks: Sequence[Markdown] = ()) -> Declined:
        hints = [*self.if_not_found] if refusal.why is Why.NOT_FOUND and not self.unsearched else []
        hints += self.unsearched if refusal.why is not Why.ALREADY and not request.submodule else ()
        return Declined(paragraphs(answers.refused(request, refusal, self.command), *remarks, *self.remarks, *hints))

    def facts(self, request: ChangeRequest, plan: Plan, remarks: Sequence[Markdown] = ()) -> dict[str, object]:
        unconfirmed = unconfirmed_lists(plan) if request.action == "disable" else []
        remarks = [*remarks, *self.remarks, *(self.unsearched if unconfirmed and not request.submodule else ())]
        return {"request": request, "plan": plan, "unconfirmed": unconfirmed, "remarks": remarks}

    def is_dry_run(self, repo: Repo) -> bool:
        return repo.config.dry_run or self.invocation.repo.config.dry_run

    def check(self, repo: Repo, request: ChangeRequest) -> None:
        """Decline a disable that lacks a ticket which the repository wants, or whose scope is unclear."""
        if isinstance(self.command, commands.Disable) and request.action == "disable":
            if repo.config.trackers.require_ticket and not request.tracker:
                raise Declined(say("disable", "ticket_required"))
            questions.require_known_scope(repo, self.origin(request), self.command, request, self.failures)


def propose(repo: Repo, request: ChangeRequest, asked: Asked) -> Markdown:
    key = asked.invocation.key
    request, remarks = proposals.without_proposed(repo, request, key)
    if not request.targets:
        return paragraphs(*remarks)
    asked.check(repo, request)
    branches.prefetch_earlier_pulls(repo, request)
    opens_tracker = request.action == "disable" and not request.tracker and not asked.is_dry_run(repo)
    if opens_tracker:
        tracking_issues.look_ahead(repo, request)
    if isinstance(plan := lifecycle.prepare(repo, request), Plan):
        request, more = proposals.without_respelt(repo, request, plan, key)
        remarks += more
        if not request.targets:
            return paragraphs(*remarks)
        plan = lifecycle.prepare(repo, request) if more else plan
    if isinstance(plan, Plan) and opens_tracker:
        request, plan = lifecycle.with_tracker(repo, request, plan)
    if not isinstance(plan, Plan):
        if plan.why is Why.ALREADY and _awaits_bump(repo, request):
            remarks.append(say("other_repositories", "no_bump_yet", request=request))
        raise asked.refusal(request, plan, remarks)
    if request.edits_other_repository:
        sender = repo.of(request.observed).ref.full_name
        remarks.insert(0, say("other_repositories", "takes_effect", request=request, sender=sender))
    if asked.is_dry_run(repo):
        return answers.dry_run(asked.facts(request, plan, remarks), plan)
    try:
        terms = lifecycle.Terms(wait_days=requests.wait_days(asked.command))
        synced = lifecycle.propose(repo, request, plan, asked.context(request), terms)
    except Rejected:
        if opens_tracker:
            tracking_issues.release(repo, request, say("trackers", "no_pull"))
        raise
    if synced.outcome is Outcome.DUPLICATE:
        return say("disable", "already_open", url=synced.pull.html_url, number=synced.pull.number, tests=request.tests)
    if request.action == "disable":
        repo.later(Proposed(repo=repo.ref, number=synced.pull.number))
    elsewhere = "" if repo is asked.invocation.repo else repo.ref.full_name
    return say("disable", "opened", pull=synced.pull, elsewhere=elsewhere, **asked.facts(request, plan, remarks))


def _awaits_bump(repo: Repo, request: ChangeRequest) -> bool:
    """True if the submodule's branch has the entry, and the commit that the superproject pins does not."""
    if request.action != "disable" or request.is_off_branch or not (pinned := tree_at_pin(repo, request.pinned)):
        return False
    return isinstance(lifecycle.prepare(repo, request, pinned), Plan)
