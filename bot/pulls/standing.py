"""A disable as it is shown in one of the two repositories that it may concern."""

from typing import NamedTuple

from bot.config import Config, ConfigError
from bot.context.repo import Repo
from bot.model.disable import Disable


class Standing(NamedTuple):
    disable: Disable
    config: Config  # of the edited repository, which decides when the tests are tried again
    receiver: str = ""  # the name of the edited repository, where that is another one
    sender: str = ""  # the name of the repository whose CI failed, if there are two and it may be told


def of(repo: Repo, disable: Disable) -> Standing:
    """Raises `OutOfReach` if the disable's PR may not be shown in `repo`."""
    request = disable.request
    receiver = repo.of(request.edited)
    is_sent = request.edits_other_repository and repo.can_reach(request.observed)
    try:
        config = receiver.config
    except ConfigError:  # the other repository's own issue reports that
        config = Config()
    return Standing(
        disable,
        config,
        receiver="" if receiver is repo else receiver.ref.full_name,
        sender=repo.of(request.observed).ref.full_name if is_sent else "",
    )


def live_in(repo: Repo) -> list[Disable]:
    """The live disables of this repository, and those that it sent to others and may be told about."""
    return [*repo.disables.live(), *(sent for sent in repo.disables.sent() if repo.can_reach(sent.request.edited))]
