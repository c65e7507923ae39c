"""From a wish to an open PR that the bot will follow."""

from dataclasses import dataclass

from bot import markers
from bot.exclusions import Plan, Refusal, Why
from bot.features import ledger, trackers
from bot.features.context import Repo
from bot.features.ledger import Disable, Wish
from bot.features.pulls import describing, planning, publishing
from bot.features.pulls.describing import Story
from bot.github import Pull
from bot.policy import confidence, evidence
from bot.wording import say


@dataclass(frozen=True)
class Proposal:
    wish: Wish
    plan: Plan
    pull: Pull
    is_new: bool  # False when an earlier request's PR is still open


def prepare(repo: Repo, wish: Wish) -> tuple[Wish, Plan | Refusal]:
    """Plan the wish, first finding it a tracker if the repository's own lint demands one."""
    plan = planning.plan(repo, wish)
    if isinstance(plan, Refusal) and plan.why is Why.NEEDS_TRACKER and not wish.tracker:
        trial = planning.with_any_tracker(repo, wish)
        if isinstance(tried := planning.plan(repo, trial), Refusal) or repo.config.dry_run:
            return trial, tried
        if tracker := trackers.find_or_open(repo, wish):
            wish = wish.model_copy(update={"tracker": tracker})
            plan = planning.plan(repo, wish)
    return wish, plan


def base_files(plan: Plan) -> str:
    return markers.digest(*((edit.path, edit.before) for edit in plan.edits))


def propose(repo: Repo, wish: Wish, plan: Plan, story: Story, *, as_draft: bool = False, **facts: object) -> Proposal:
    """`facts` go into the record of a disable."""
    branch = story.branch or publishing.branch_for(wish)
    wish = planning.settled(wish, plan.changes)
    title, body = describing.describe(repo, wish, plan, story)
    pull, is_new = publishing.publish(
        repo, publishing.Draft(branch, wish.base, title, body, plan.edits, story.occasion, as_draft)
    )
    if is_new:  # before the record, which would make a retry think that all is done
        publishing.dress(repo, pull)
        repo.note("done", say("pulls", "opened_note", pull=pull), pull.html_url)
    if wish.action == "disable" and not repo.records.get(Disable, pull.number):
        record = {
            "key": str(pull.number),
            "wish": wish,
            "url": pull.html_url,
            "branch": pull.head_branch,
            "requester": story.requester,
            "ask_key": story.occasion,
            "origin": story.origin,
            "opened_at": repo.now(),
            "base_files": base_files(plan),
            "failure_rate": failure_rate(repo, wish, story.origin),
        }
        ledger.save(repo, Disable.model_validate(record | facts))
    return Proposal(wish, plan, pull, is_new)


def failure_rate(repo: Repo, wish: Wish, origin: int = 0) -> float | None:
    """That of the rarest failure, which takes the most passes to rule out."""
    rates = [
        confidence.failure_rate(
            [seen for seen in describing.history_of(repo, item, origin) if evidence.is_on([platform], seen.job)]
        )
        for item in wish.items
        for platform in item.platforms
    ]
    return min(filter(None, rates), default=None)
