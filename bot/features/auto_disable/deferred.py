"""The findings that a limit or an outage keeps the bot from proposing for now."""

from collections.abc import Collection, Sequence

from bot.context.repo import Repo
from bot.features.auto_disable.holds import Hold
from bot.model.disable import State
from bot.model.record import Record, Retention, Stored
from bot.policy.automatic import Finding, Limit
from bot.pulls import branches
from bot.wording import Markdown, say


class Waiting(Stored):
    test: str
    platform: str
    kind: str
    hold: Hold | None = None  # earlier releases stored only its limit


class Deferred(Record):
    kind = "held"  # its key is the branch
    retention = Retention.WITH_HISTORY

    text: str
    groups: list[tuple[list[Waiting], Limit]] = []


def text_of(repo: Repo) -> Markdown:
    return Markdown("\n\n".join(deferred.text for deferred in repo.records.all(Deferred)))


def show(repo: Repo, branch: str, found: Sequence[tuple[list[Finding], Hold]], unchanged: Collection[str]) -> None:
    """List the findings in `/status` and the newest automatic PR. `unchanged` tests stay listed."""
    record = repo.records.get(Deferred, branch) or Deferred(key=branch, text="")
    groups = [
        ([Waiting(test=own.test, platform=str(own.platform), kind=own.kind, hold=hold) for own in group], hold.limit)
        for group, hold in found
    ]
    for group, limit in record.groups:
        if kept := [waiting for waiting in group if waiting.test in unchanged]:
            groups.append((kept, limit))
    groups.sort(key=lambda pair: pair[0][0].test)
    if groups == record.groups:
        return
    text = say("auto_disable", "deferred", groups=groups, branch=branch) if groups else ""
    live = [disable for disable in repo.disables.observed_on(branch) if not disable.request.edits_other_repository]
    if proposed := [disable for disable in live if disable.automatic and disable.state is State.PROPOSED]:
        branches.revise(repo, proposed[-1].number, held=say("description", "deferred", text=text) if text else "")
    if groups:
        record.text, record.groups = text, groups
        repo.records.put(record)
    else:
        repo.records.delete(Deferred, branch)
