"""An open PR that re-enables tests because a person asked for it."""

from datetime import timedelta

from bot.model.disable import AppliedChange, ChangeRequest
from bot.model.record import Record


class EnablePull(Record):
    """It is kept so that comments can amend the PR, and is deleted when the PR is merged."""

    kind = "enable_pull"  # Its key is the PR's number.
    retention = timedelta(days=180)

    request: ChangeRequest
    applied: list[AppliedChange]
    opened_by: str = ""  # the idempotency key of the command that opened it
    last_command: str = ""  # and that of the last command that changed it
