"""Plans the edit for one test's findings, and says what keeps it from becoming an automatic PR."""

from collections.abc import Sequence
from functools import partial

from bot.ci import job_platforms
from bot.config import ConfigError
from bot.context import other_repositories
from bot.context.repo import Declined, Repo
from bot.exclusions import Plan, Refusal
from bot.exclusions.model import Evidence
from bot.features.auto_disable.issues import Obstacle
from bot.model.disable import ChangeRequest, Target
from bot.model.history import grouped
from bot.policy import automatic, bystanders
from bot.policy.automatic import Finding
from bot.pulls.description import history_of
from bot.pulls.destinations import Place, Router
from bot.pulls.plan import plan_edits, with_placeholder_tracker
from bot.wording import Markdown, paragraphs, say


def request_for(repo: Repo, branch: str, group: Sequence[Finding], tracker: str) -> ChangeRequest:
    targets = [
        Target(
            test=test,
            on=[str(finding.platform.plain) for finding in own],
            literal=True,
            container=own[0].failures[-1].container,
            may_widen=repo.config.automatic.widen_to_binary,
            really_ran=True,  # findings come only from trusted logs
        ).failed_in((run for finding in own for run in finding.failures), branch)
        for test, own in grouped(group, lambda finding: finding.test).items()
    ]
    return ChangeRequest(
        action="disable",
        observed=repo.branch(branch),
        edited=repo.branch(branch),
        targets=targets,
        jobs=sorted({run.job.name for finding in group for run in finding.failures}),
        reason=say("auto_disable", f"{group[0].kind}_reason"),
        tracker=tracker,
    )


def place_for(repo: Repo, request: ChangeRequest, group: Sequence[Finding]) -> Place | Obstacle:
    """Where one test's edit goes, or why it cannot be made unasked."""
    jobs, receiver = [finding.failures[-1].job for finding in group], repo
    router = Router(repo, partial(other_repositories.readable_unasked, repo), jobs)
    try:
        [place] = router.places(request)
        if (receiver := place.repo) is not repo:
            _require_consent(repo, place)
    except Declined as declined:
        return Obstacle(declined.answer, receiver=receiver.ref.id)
    found = _obstacle(repo, place, group)
    if isinstance(found, Refusal):
        why = paragraphs(found.message.markdown(), *(router.unsearched if receiver is repo else ()))
        return Obstacle(why, found, receiver.ref.id, in_submodule=bool(place.request.submodule))
    return Obstacle(found, receiver=receiver.ref.id) if found else place


def _require_consent(repo: Repo, place: Place) -> None:
    other_repositories.require_sharing(repo, place.repo, asked_in=repo)
    try:
        other_repositories.require_invitation(repo, place.repo)
        place.repo.tree(place.request.edited.branch)
    except ConfigError as error:
        text = say("commands", "broken_config", error=error)
        raise Declined(say("other_repositories", "in_repository", name=place.repo.ref.full_name, text=text)) from None


def _obstacle(repo: Repo, place: Place, group: Sequence[Finding]) -> Refusal | Markdown | None:
    """The reason why the request cannot be an automatic PR, or None if it can. The receiver says how wide it may be."""
    receiver, request = place
    if receiver.config.trackers.require_ticket and not repo.config.trackers.create:
        return say("auto_disable", "ticket_required")
    plan = plan_edits(receiver, with_placeholder_tracker(receiver, request))
    if isinstance(plan, Refusal):
        return plan
    for change in plan.changes:
        if change.evidence is Evidence.UNKNOWN:
            return say("auto_disable", "unconfirmed", change=change)
        asked = [finding.platform for finding in group if finding.test == change.test]
        if key := automatic.widening(change, asked, receiver.config.automatic):
            return say("auto_disable", "too_wide", change=change, key=key)
    return _bystanders(repo, request, group, plan)


def _bystanders(repo: Repo, request: ChangeRequest, group: Sequence[Finding], plan: Plan) -> Markdown | None:
    """The question to ask if jobs that pass the test would lose it. `widen_to_vendor` accepts that of other GPUs."""
    failures = [run for finding in group for run in finding.failures]
    passes = bystanders.passing_only(history_of(repo, request.targets[0]), failures)
    if repo.config.automatic.widen_to_vendor:
        passes = [run for run in passes if any(finding.platform.covers(run.job.platform) for finding in group)]
    for change in plan.changes:
        if jobs := bystanders.losing(change, passes, failures):
            lines = job_platforms.config_lines(run.job for run in failures)
            return say("auto_disable", "others_pass", change=change, jobs=jobs, lines=lines)
    return None
