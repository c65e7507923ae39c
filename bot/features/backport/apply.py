"""Backports one PR to one branch. A change of exclusions is made again there, and anything else is cherry-picked."""

import re
import shlex
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from bot import markers
from bot.context import comments
from bot.context.repo import Repo
from bot.events import Proposed
from bot.exclusions import Plan, Refusal, Why
from bot.features.backport import signing
from bot.features.backport.merged_pull import MergedPull
from bot.features.backport.record import Outcome
from bot.git import cherry_pick
from bot.git.cherry_pick import PushRefused
from bot.git.clone import NoSuchBranch
from bot.github import Pull, Rejected
from bot.github.errors import DiffTooLarge
from bot.model.disable import ChangeRequest, Target
from bot.pulls import branches, description, lifecycle, own_commits, template
from bot.pulls.description import PullContext
from bot.pulls.plan import NOTHING_TO_DO, is_defined, plan_edits
from bot.redaction import redact
from bot.wording import say


def branch_for(number: int, target: str) -> str:
    slug = re.sub(r"[^A-Za-z0-9]+", "-", target)[:60].strip("-")
    return f"{branches.BRANCH_PREFIX}backport-{number}-to-{slug}-{markers.digest(target)[:4]}"


def backport_to(repo: Repo, source: MergedPull, target: str) -> Outcome:
    branch = branch_for(source.pull.number, target)
    try:
        repo.tree(target)
        # A closed backport is not opened again, because whoever closed it has decided.
        earlier = [pull for pull in repo.github.pulls.from_branch(branch) if pull.author == repo.bot]
        if earlier and not (earlier[0].is_open and source.requests):
            return _opened(earlier[0])
        return _by_meaning(repo, source, target, branch) or _by_picking(repo, source, target, branch)
    except NoSuchBranch:
        return Outcome(kind="missing")
    except (Rejected, PushRefused) as error:
        if isinstance(error, Rejected) and error.status == 410:
            raise  # This is the operator's to fix, so the job must fail where they see it.
        needs_workflows = error.needs_workflows if isinstance(error, PushRefused) else "workflows" in error.permissions
        cause = redact(str(error))
        return Outcome(kind="refused", cause=cause, commands=_by_hand(source, target), needs_workflows=needs_workflows)


def _opened(pull: Pull, remarks: list[str] | None = None) -> Outcome:
    return Outcome(
        kind="opened" if pull.is_open or pull.merged_at else "closed",
        number=pull.number,
        url=pull.html_url,
        remarks=remarks or [],
    )


def _title(pull: Pull, target: str) -> str:
    own = template.without_closing_words(pull.title.removeprefix(f"[{pull.base_branch}] "))
    return template.title("[{target}] {title}", {"target": target, "title": own})


def _moved_to(repo: Repo, request: ChangeRequest, branch: str) -> ChangeRequest:
    """The request for another branch, without what was true only of the first one."""
    request = request.without_sender() if request.edits_other_repository else request
    original = repo.tree(request.edited.branch)
    targets = []
    for target in request.targets:
        # A list would take any name, but an entry for a test that the branch lacks is only clutter.
        typed = target.model_copy(update={"literal": False})
        must_exist = request.action == "disable" and "*" not in target.test and is_defined(original, typed)
        targets.append(target.without_logs().model_copy(update={"literal": must_exist, "really_ran": False}))
    files = request.files if set(request.files) <= set(repo.tree(branch).paths()) else []
    there = repo.branch(branch)
    return request.model_copy(update={"observed": there, "edited": there, "targets": targets, "files": files})


def _plan_alone(repo: Repo, request: ChangeRequest, target: Target) -> tuple[Target, Plan | Refusal]:
    """A file that did not work on the first branch is the last resort here, where the jobs may still read it."""
    plan = plan_edits(repo, request.with_targets([target]))
    if isinstance(plan, Refusal) and plan.why is not Why.ALREADY and target.ineffective:
        return _plan_alone(repo, request, target.model_copy(update={"ineffective": []}))
    return target, plan


def _by_meaning(repo: Repo, source: MergedPull, base: str, branch: str) -> Outcome | None:
    """Make the same change of exclusions in the branch's own files. Returns None to fall back to a cherry-pick."""
    requests, remarks, reasons = [], [], set()
    for request in [_moved_to(repo, request, base) for request in source.requests]:
        doable = []
        for target in request.targets:  # each alone, so that a test which the branch lacks does not block the others
            possible, plan = _plan_alone(repo, request, target)
            if isinstance(plan, Plan):
                doable.append(possible)
            else:
                reasons.add(plan.why)
                remarks.append(str(plan.message.markdown()))
        requests += [request.with_targets(doable)] if doable else []
    own = source.own_disable
    if not source.requests or (reasons.difference(NOTHING_TO_DO) and not own):
        return None  # a person's own edit may still apply as it is
    if not requests:
        return Outcome(kind="already" if reasons == {Why.ALREADY} else "nothing", remarks=remarks)
    if not isinstance(plan := plan_edits(repo, *requests), Plan):
        return None
    if repo.config.dry_run:
        return Outcome(kind="dry_run")
    pull = source.pull
    why = say("backport", "why", pull=pull, target=base, by_meaning=True)
    context = PullContext(f"backport-{pull.number}", why, origin=pull.number, title=_title(pull, base), branch=branch)
    terms = lifecycle.Terms("backport", pull.base_branch, expires=own is not None)
    if own:
        terms = replace(terms, cautious_rate=own.cautious_rate, earlier_setbacks=own.earlier_setbacks)
        terms = replace(terms, wait_days=own.wait_days, pinned=own.pinned)
    opened = lifecycle.propose(repo, requests[-1], plan, context, terms).pull
    if own:
        repo.later(Proposed(repo=repo.ref, number=opened.number))
    return _opened(opened, remarks)


def _by_hand(source: MergedPull, target: str) -> str:
    pull, commits = source.pull, source.commits
    mainline = "-m 1 " if len(commits[0].parents) > 1 else ""
    branch = f"backport-{pull.number}-to-{re.sub(r'[^A-Za-z0-9.]+', '-', target)}"
    return "\n".join(
        [
            shlex.join(
                ["git", "fetch", "origin", f"+refs/heads/{target}:refs/remotes/origin/{target}", pull.merge_commit_sha]
            ),
            shlex.join(["git", "switch", "--no-track", "-c", branch, f"origin/{target}"]),
            f"git cherry-pick -x {mainline}{' '.join(commit.sha for commit in commits)}",
            "# resolve the conflicts, then: git add -u && git cherry-pick --continue",
            f"git push origin {branch}",
        ]
    )


def _is_known_to_hold(repo: Repo, head: str, pull: Pull) -> bool:
    try:
        return repo.github.commits.holds(head, pull.merge_commit_sha)
    except DiffTooLarge:  # The conflict is real either way, and is all that can be reported.
        return False


def _is_own(repo: Repo, sha: str) -> bool:
    return cherry_pick.committer_of(repo.clone, sha) == repo.bot or own_commits.is_own(repo, sha)


def _by_picking(repo: Repo, source: MergedPull, target: str, branch: str) -> Outcome:
    pull, onto, git = source.pull, repo.tree(target).sha, repo.clone.git
    committer = (repo.bot, f"{repo.bot}@users.noreply.{urlsplit(repo.url).hostname}")
    head = cherry_pick.cherry_pick(git, source.commits, onto, committer, template.without_closing_words)
    if head == onto or (isinstance(head, cherry_pick.Conflict) and _is_known_to_hold(repo, onto, pull)):
        return Outcome(kind="already")
    if isinstance(head, cherry_pick.Conflict):
        return Outcome(kind="conflict", files=list(head.files), commands=_by_hand(source, target))
    if repo.config.dry_run:
        return Outcome(kind="dry_run")
    left_by_a_crash = repo.github.commits.head(branch) or ""
    if left_by_a_crash and not _is_own(repo, left_by_a_crash):
        return Outcome(kind="taken", cause=branch)
    sign = partial(signing.signed_copy, repo, head, onto, source.commits)
    signed = sign() if (needs_signatures := signing.is_required(repo, target, branch)) else None
    try:
        if not signed:
            cherry_pick.push(git, head, branch, left_by_a_crash)
    except PushRefused as refusal:  # Classic branch protection shows only in the refusal.
        if needs_signatures or not (refusal.needs_signatures and (signed := sign())):
            raise
    if signed and not branches.claim(repo, branch, signed):
        return Outcome(kind="taken", cause=branch)

    sections = {
        "Motivation": say("backport", "why", pull=pull, target=target, by_meaning=False),
        "Technical Details": say("backport", "details", commits=source.commits, url=repo.url, signed=bool(signed)),
        "Test Plan": say("backport", "test_plan", pull=pull, target=target),
        "Test Result": say("backport", "test_result"),
    }
    body = comments.fitted(description.in_template(repo, sections))
    opened = branches.open_pull(repo, branches.NewPull(branch, target, _title(pull, target), body))
    repo.note("done", say("pulls", "opened_note", pull=opened), opened.html_url)
    return _opened(opened, [say("backport", "unsigned")] if needs_signatures and not signed else [])
