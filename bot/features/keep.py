"""`/keep` and `/unkeep`: a pinned test is not tried again."""

from collections.abc import Sequence

from bot import commands, exclusions, markers, testnames
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.events import Reconcile
from bot.model.disable import Disable
from bot.model.sweep import Pin, Sweep
from bot.pulls import standing, tracking_issues, trial_members
from bot.wording import Markdown, paragraphs, say


def on_command(repo: Repo, invocation: Invocation, command: commands.Keep) -> Markdown:
    if command.tests:
        chosen = [disable for disable in standing.live_in(repo) if disable.is_about(command.tests)]
    else:
        chosen = tracking_issues.disables_at(repo, invocation.thread.number)
    theirs = _peoples_entries(repo, invocation, command, chosen)
    if not chosen and not theirs:
        raise Declined(say("trackers", "nothing_to_keep"))
    owners = [repo.of(disable.request.edited) for disable in chosen]
    for other in {*owners} - {repo}:
        if not other.can_write(invocation.thread.sender):
            raise Declined(say("trackers", "not_yours_to_keep", name=other.ref.full_name))
    for owner, disable in zip(owners, chosen, strict=True):
        if command.pinned and disable.trial:
            trial_members.leave(owner, disable, say("reenable", "pinned"))
        tracking_issues.update(owner, disable.with_pin(command.pinned))
    for test in theirs:
        if command.pinned:
            repo.records.put(Pin(key=markers.digest(test), test=test, by=invocation.thread.sender))
        else:
            repo.records.delete(Pin, markers.digest(test))
    if theirs and any(not sweep.closed for sweep in repo.records.all(Sweep)):
        repo.later(Reconcile(repo=repo.ref))  # which takes a pinned test out of the open sweep
    return paragraphs(
        say("trackers", "kept", disables=chosen, pinned=command.pinned),
        say("sweep", "kept", tests=theirs, pinned=command.pinned) if theirs else Markdown(),
    )


def _peoples_entries(repo: Repo, invocation: Invocation, command: commands.Keep, own: Sequence[Disable]) -> list[str]:
    """The named tests that the bot did not disable, as their entries or their pins name them."""
    if not (names := [name for name in command.tests if not any(disable.is_about([name]) for disable in own)]):
        return []
    listed = exclusions.list_exclusions(repo.tree(invocation.base), names, (), repo.config.own_rules)
    tests = [entry.test.encode(errors="replace").decode() for entry in listed]
    if not command.pinned:
        pins = (pin.test for pin in repo.records.all(Pin))
        return [test for test in pins if test in tests or any(testnames.matches(name, test) for name in names)]
    return list(dict.fromkeys(tests))
