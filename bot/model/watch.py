"""A test that runs again, and is watched for a relapse."""

from datetime import datetime, timedelta

from bot import testnames
from bot.model.disable import AppliedChange, ChangeRequest
from bot.model.record import Record

WATCH_DAYS = 30


class Watch(Record):
    """One test on one platform. It is stored with the repository whose CI runs the test."""

    kind = "watch"
    retention = timedelta(days=WATCH_DAYS + 15)  # a relapse on the last day may still have to wait for a cap

    request: ChangeRequest  # would disable the test again; it has one target, on one platform
    change: AppliedChange  # what the entry did
    listed_at: datetime  # a time at which the entry was in the file
    since: datetime
    url: str  # of the PR that had disabled the test, or else of the one that re-enabled a person's entry
    was_followed: bool = True  # False for a person's own entry
    setbacks: int = 0
    wait_days: float = 0
    told: bool = False  # the relapse has been reported, and a limit defers its PR

    @property
    def until(self) -> datetime:
        return self.since + timedelta(days=WATCH_DAYS)

    def is_about(self, test: str, container: str) -> bool:
        target = self.request.targets[0]
        if container in target.log_names:
            return True
        is_named = test in target.log_names or (not target.literal and testnames.matches(target.test, test))
        return is_named and (not container or target.container in ("", container))
