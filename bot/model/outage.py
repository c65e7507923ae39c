"""What was done about a cause that keeps jobs from running their tests."""

from datetime import datetime, timedelta

from bot.model.record import Record


class Outage(Record):
    kind = "outage"  # its key is that of the cause
    retention = timedelta(days=30)

    line: str = ""
    jobs: list[str] = []  # the names of the jobs that it put out, and that have not worked since
    issue: int = 0
    opened_at: datetime | None = None  # when the bot last opened an issue for this cause
    is_held: bool = False  # the daily limit keeps its issue from being opened
    is_dismissed: bool = False  # a person closed its issue, or GitHub refused one
    is_over: bool = False
    digest: str = ""
    revised_at: datetime | None = None
