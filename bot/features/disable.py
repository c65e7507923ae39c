"""`/disable` and `/enable`: open the PR that a maintainer would have made by hand."""

from collections.abc import Sequence
from dataclasses import replace

from bot import commands, exclusions
from bot.events import Proposed
from bot.exclusions import Plan, Refusal, Why
from bot.exclusions.table import usual_files
from bot.features import choosing, ledger, trackers, upkeep
from bot.features.ask import Ask
from bot.features.ci import heads
from bot.features.context import Declined, Repo
from bot.features.ledger import Disable, Item, State, Wish
from bot.features.pulls import planning, proposing, publishing
from bot.features.pulls.describing import Story
from bot.policy.history import Sighting
from bot.wording import Markdown, say

MAX_DIFF_CHARACTERS = 40_000
MAX_REASON = 500


def read_ahead(repo: Repo, ask: Ask, command: object) -> None:
    """The files and the jobs come from different places, so they are fetched side by side."""
    if isinstance(command, commands.Disable | commands.Enable):
        repo.ahead.submit(lambda: repo.tree(ask.base).download(usual_files(repo.tree(ask.base))))
    if isinstance(command, commands.Disable) and ask.pull and not command.job_url:
        heads.look_ahead(repo, ask.pull, command.platforms)


def on_disable(repo: Repo, ask: Ask, command: commands.Disable) -> Markdown:
    tracker = _tracker(repo, ask, command)
    if repo.config.trackers.require_ticket and not tracker:
        raise Declined(say("disable", "ticket_required"))
    chosen = choosing.choose(repo, ask, command)
    wish = _wish("disable", ask, command, chosen.items, tracker)
    wish.jobs = sorted({seen.job.name for seen in chosen.failures})
    wish = planning.rebased(repo, wish)

    waiting = _already_proposed(repo, ask, wish)
    remarks = [
        say("disable", "already_open", url=disable.url, number=disable.number, tests=tests)
        for disable, tests in waiting
    ]
    if not wish.items:
        return Markdown("\n\n".join(remarks))
    days = command.period.total_seconds() / 86400 if command.period else 0
    return _propose(repo, ask, wish, chosen.failures, [*remarks, *chosen.remarks], wait_days=days)


def on_enable(repo: Repo, ask: Ask, command: commands.Enable) -> Markdown:
    if not command.tests and (own := trackers.disables_at(repo, ask.thread.number)):
        return Markdown("\n\n".join(_undo(repo, ask, command, disable) for disable in _meant(own, command)))
    if not command.tests:
        if ask.thread.is_pull:
            raise Declined(say("disable", "enable_what"))
        command = replace(command, tests=choosing.tests_in_issue(repo, ask))
    on = list(map(str, command.platforms)) or ["all"]
    items = [Item(test=test.name, on=on, literal=test.literal) for test in command.tests]
    return _propose(
        repo, ask, planning.rebased(repo, _wish("enable", ask, command, items, _tracker(repo, ask, command)))
    )


def _meant(own: list[Disable], command: commands.Enable) -> list[Disable]:
    off = [disable for disable in own if disable.state is State.OFF] or own
    asked = command.platforms
    return [
        one for one in off if any(a.overlaps(b) for a in asked for item in one.wish.items for b in item.platforms)
    ] or off


def _undo(repo: Repo, ask: Ask, command: commands.Enable, disable: Disable) -> Markdown:
    wish = planning.undoing(disable.wish).model_copy(update={"reason": command.reason[:MAX_REASON]})
    for item in wish.items if command.platforms else ():
        item.on, wish.undoing = list(map(str, command.platforms)), False
    try:
        return _propose(repo, ask, wish)
    except Declined as declined:  # the other branches still get theirs
        return declined.answer


def _tracker(repo: Repo, ask: Ask, command: commands.Selection) -> str:
    if not command.tracker.startswith("#"):
        given = command.tracker
    else:  # in `broken by #12` that is the culprit's PR, which tracks nothing
        issue = repo.github.issues.one(int(command.tracker[1:10]))
        given = issue.html_url if issue and issue.pull_request is None else ""
    return given or ("" if ask.thread.is_pull else f"{repo.url}/issues/{ask.thread.number}")


def _wish(action: str, ask: Ask, command: commands.Selection, items: list[Item], tracker: str) -> Wish:
    said = {"reason": command.reason[:MAX_REASON], "files": command.files, "force": command.force}
    return Wish.model_validate(said | {"action": action, "base": ask.base, "items": items, "tracker": tracker})


def _already_proposed(repo: Repo, ask: Ask, wish: Wish) -> list[tuple[Disable, list[str]]]:
    """Takes out of the wish what open PRs already do."""
    found = []
    for disable in ledger.live(repo, wish.base):
        if disable.state is State.PROPOSED and disable.ask_key != ask.key:
            covered = [
                item
                for item in wish.items
                if all(
                    any(own.covers(item.test, one, item.container) for own in disable.wish.items)
                    for one in item.platforms
                )
            ]
            if covered and upkeep.catch_up(repo, disable).is_open:
                wish.items = [item for item in wish.items if item not in covered]
                found.append((disable, [item.test for item in covered]))
    return found


def _propose(
    repo: Repo,
    ask: Ask,
    wish: Wish,
    failures: Sequence[Sighting] = (),
    remarks: Sequence[Markdown] = (),
    wait_days: float = 0,
) -> Markdown:
    publishing.look_ahead(repo, wish)
    wish, plan = proposing.prepare(repo, wish)
    if not isinstance(plan, Plan):
        raise Declined(Markdown("\n\n".join([refusal_text(wish, plan), *remarks])))
    if repo.config.dry_run:
        diff = exclusions.patch(plan.edits).decode(errors="replace")[:MAX_DIFF_CHARACTERS]
        return say("disable", "dry_run", wish=wish, plan=plan, diff=diff, remarks=remarks)
    thread = ask.thread
    story = Story(ask.key, say("pulls", "asked_by", thread=thread), thread.sender, thread.number, failures)
    made = proposing.propose(repo, wish, plan, story, wait_days=wait_days)
    if not made.is_new:
        return say("disable", "already_open", url=made.pull.html_url, number=made.pull.number, tests=wish.tests)
    if wish.action == "disable":
        repo.later(Proposed(repo=repo.ref, number=made.pull.number))
    return say("disable", "opened", wish=wish, plan=plan, pull=made.pull, remarks=remarks)


def refusal_text(wish: Wish, refusal: Refusal) -> Markdown:
    ways = [commands.spell(wish.action, wish.platform_names, [choice.test], choice.file) for choice in refusal.choices]
    may_force = refusal.why is Why.ALREADY and wish.action == "disable" and not wish.force
    return say("disable", "refused", refusal=refusal, ways=ways[:10], may_force=may_force)
