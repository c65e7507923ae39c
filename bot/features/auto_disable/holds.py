"""What holds up a PR or an issue that is otherwise due: a cap, with its number and when it frees up, or an outage."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

from bot.config.schema import Automatic
from bot.model.disable import State
from bot.model.record import Stored
from bot.policy import automatic
from bot.policy.automatic import Limit
from bot.store.disables import Disables

DAY = timedelta(days=1)


class Hold(Stored):
    limit: Limit
    counts: Literal["pulls", "issues"] = "pulls"
    most: int = 0
    frees_at: datetime | None = None  # None if time alone does not end it
    receiver: int = 0  # the other repository whose cap it is


def per_day(
    counts: Literal["pulls", "issues"], times: Iterable[datetime], now: datetime, rules: Automatic
) -> Hold | None:
    """After the cap was lowered, several of the day's PRs or issues must age before there is room."""
    today, most = sorted(at for at in times if now - at < DAY), rules.max_per_day
    if len(today) < most:
        return None
    return Hold(limit=Limit.MAX_PER_DAY, counts=counts, most=most, frees_at=today[-most] + DAY if most else None)


def on_pulls(disables: Disables, now: datetime, rules: Automatic) -> Hold | None:
    """A PR in another repository counts against the caps of both."""
    ours = [disable for disable in (*disables.all(), *disables.sent(ended_too=True)) if disable.automatic]
    open_pulls, times = sum(own.state is State.PROPOSED for own in ours), [own.opened_at for own in ours]
    if automatic.limit_reached(open_pulls, times, now, rules) is Limit.MAX_OPEN:
        return Hold(limit=Limit.MAX_OPEN, most=rules.max_open)
    return per_day("pulls", times, now, rules)
