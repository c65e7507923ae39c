"""What a limit or an outage keeps the bot from proposing, for now."""

from collections.abc import Sequence

from bot.features import ledger
from bot.features.context import Repo
from bot.features.ledger import State
from bot.features.pulls import publishing
from bot.policy.automatic import Finding
from bot.store import Record
from bot.wording import Markdown, say


class Held(Record):
    kind = "held"  # its key is the branch

    text: str


def text_of(repo: Repo) -> Markdown:
    return Markdown("\n\n".join(held.text for held in repo.records.all(Held)))


def show(repo: Repo, branch: str, held: Sequence[tuple[list[Finding], str]]) -> None:
    """In `/status`, the activity log, and the newest automatic PR."""
    text = say("watch", "held", held=held, branch=branch) if held else ""
    if text == (repo.records.get(Held, branch) or Held(key=branch, text="")).text:
        return
    if waiting := [one for one in ledger.live(repo, branch) if one.automatic and one.state is State.PROPOSED]:
        publishing.revise(repo, repo.github.pulls.one(waiting[-1].number), held=text)
    if held:
        repo.note("declined", text)
        repo.remember(Held(key=branch, text=text))
    else:
        repo.records.delete(Held, branch)
