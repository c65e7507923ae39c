"""Removes, unasked, the `XFAIL` of lit tests that pass run after run."""

from bot.context.repo import Repo
from bot.exclusions import Refusal
from bot.features.auto_disable import issues
from bot.features.auto_disable.holds import Hold
from bot.features.auto_disable.issues import Concern, Obstacle
from bot.model.disable import Target
from bot.policy.automatic import Finding
from bot.pulls import lifecycle, stale_xfail
from bot.pulls.description import PullContext
from bot.pulls.plan import plan_edits


def propose(repo: Repo, branch: str, group: list[Finding]) -> Hold | None:
    """Open one PR for the findings, and an issue for each that needs a person. Returns the hold that deferred any."""
    ready, targets, hold = [], [], None
    for finding in group:
        found = stale_xfail.target_for(repo, branch, finding.failures[-1])
        own = found if isinstance(found, Target) else Target(test=finding.test, on=[str(finding.platform.plain)])
        request = stale_xfail.request_for(repo, branch, [own])
        if isinstance(found, Target) and isinstance(plan := plan_edits(repo, request), Refusal):
            found = plan.message.markdown()
        if isinstance(found, Target):
            ready.append(finding)
            targets.append(found)
        elif found:
            hold = issues.open_issue(repo, request, [finding], Concern.STALE_XFAIL, Obstacle(found)) or hold
        else:  # someone has removed it since those runs
            issues.remember(repo, branch, [finding], Concern.STALE_XFAIL)
    if not ready or repo.config.dry_run:
        return hold
    if cap := issues.cap_of(repo):
        return cap
    request = stale_xfail.request_for(repo, branch, targets)
    if isinstance(plan := plan_edits(repo, request), Refusal):
        return issues.open_issue(repo, request, ready, Concern.STALE_XFAIL, Obstacle(plan.message.markdown()))
    runs = [finding.failures[-1] for finding in ready]
    context = PullContext(f"stale-{runs[0].job.external_id}", issues.news_of(repo, branch, ready), failures=runs)
    synced = lifecycle.propose(repo, request, plan, context)
    issues.remember(repo, branch, ready, Concern.STALE_XFAIL, synced.pull.html_url)
    return hold
