"""The parts of a reply that opening, amending and committing to a PR share."""

from collections.abc import Mapping

from bot import commands, exclusions
from bot.exclusions import Plan, Refusal, Why
from bot.model.disable import ChangeRequest
from bot.wording import Markdown, say

MAX_DIFF_CHARACTERS = 40_000


def diff(plan: Plan) -> str:
    return exclusions.patch(plan.edits).decode(errors="replace")[:MAX_DIFF_CHARACTERS]


def dry_run(facts: Mapping[str, object], plan: Plan) -> Markdown:
    return say("disable", "dry_run", diff=diff(plan), **facts)


def suggestions(request: ChangeRequest, refusal: Refusal, options: str = "") -> list[str]:
    """The commands that would work. `options` are those of the refused one that chose its place."""
    word, on = "xfail" if request.xfail else request.action, request.platform_names
    spelt = (commands.spell(word, on, [choice.test], choice.file) for choice in refusal.choices[:10])
    return [f"{command} {options}".rstrip() for command in spelt]


def refused(request: ChangeRequest, refusal: Refusal, command: commands.Selection) -> Markdown:
    chosen = {"--base": command.base, "--repo": command.repo}
    options = " ".join(
        [*(f"{name} {value}" for name, value in chosen.items() if value), "--here" if command.here else ""]
    )
    may_force = refusal.why is Why.ALREADY and request.action == "disable" and not request.force
    offered = suggestions(request, refusal, options.strip())
    return say("disable", "refused", refusal=refusal, suggestions=offered, may_force=may_force)
