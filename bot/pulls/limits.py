"""The caps on the PRs that the bot opens unasked."""

from bot.context.repo import Repo
from bot.model.disable import State
from bot.policy import automatic
from bot.policy.automatic import Limit


def reached(repo: Repo) -> Limit | None:
    """A PR in another repository counts against the limits of both."""
    ours = [disable for disable in (*repo.disables.all(), *repo.disables.sent(ended_too=True)) if disable.automatic]
    open_pulls = sum(disable.state is State.PROPOSED for disable in ours)
    return automatic.limit_reached(
        open_pulls, [disable.opened_at for disable in ours], repo.now(), repo.config.automatic
    )
