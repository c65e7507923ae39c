"""`/keep` and `/unkeep`: a pinned test is not tried again."""

from bot import commands
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.pulls import branches, standing, tracking_issues, trial_bumps
from bot.wording import Markdown, say


def on_command(repo: Repo, invocation: Invocation, command: commands.Keep) -> Markdown:
    if command.tests:
        chosen = [disable for disable in standing.live_in(repo) if disable.is_about(command.tests)]
    else:
        chosen = tracking_issues.disables_at(repo, invocation.thread.number)
    if not chosen:
        raise Declined(say("trackers", "nothing_to_keep"))
    owners = [repo.of(disable.request.edited) for disable in chosen]
    for other in {*owners} - {repo}:
        if not other.can_write(invocation.thread.sender):
            raise Declined(say("trackers", "not_yours_to_keep", name=other.ref.full_name))
    for owner, disable in zip(owners, chosen, strict=True):
        if command.pinned and disable.trial:
            branches.withdraw(owner, owner.github.pulls.one(disable.trial.number), say("reenable", "pinned"))
            trial_bumps.close(owner, disable)
        tracking_issues.update(owner, disable.with_pin(command.pinned))
    return say("trackers", "kept", disables=chosen, pinned=command.pinned)
