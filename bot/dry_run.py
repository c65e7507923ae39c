"""What a dry run may write. The GitHub client, git and each CI provider ask here before they change anything.

The job's own rules are asked here too, so they cover every kind of write.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from bot import attempt


class Write(StrEnum):
    COMMENT = "comment"  # Comments and reactions.
    UPDATE_ISSUE = "update_issue"
    EDIT_PULL_TEXT = "edit_pull_text"
    OPEN_ISSUE = "open_issue"
    CHANGE_PULL = "change_pull"  # Opening, closing, labelling, marking as ready and asking for reviews.
    PUSH = "push"  # Commits and branches, through the API or git.
    RERUN = "rerun"


# A dry run answers commands, and keeps current the issues and descriptions that the bot wrote before it began.
ALLOWED = frozenset({Write.COMMENT, Write.UPDATE_ISSUE, Write.EDIT_PULL_TEXT})


class DryRunRefused(Exception):
    def __init__(self, write: Write) -> None:
        super().__init__(f"a dry run does not allow this write: {write}")
        self.write = write


@dataclass(frozen=True)
class WriteGuard:
    """Guards one repository. `is_dry_run` is not called for an allowed write, so a reply never needs the config."""

    is_dry_run: Callable[[], bool]

    def check(self, write: Write) -> None:
        if write not in ALLOWED and self.is_dry_run():
            raise DryRunRefused(write)
        attempt.current().before_write()


UNGUARDED = WriteGuard(lambda: False)
