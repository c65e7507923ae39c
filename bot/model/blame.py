"""Who last changed an entry's line."""

from datetime import datetime
from typing import NamedTuple


class Blame(NamedTuple):
    """Stored as a JSON array, so a new field goes last and needs a default."""

    at: datetime  # when the commit was authored
    author: str  # a login, or the name in the commit where GitHub knows no account for it
    sha: str
    pull: int | None = None  # the PR of this repository that merged the commit
