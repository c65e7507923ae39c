"""When an installation may write again, given the times of its recent writes."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

MINUTE, HOUR = 60, 3600
BURST = 20  # What a minute may hold beyond the pace. An hour may hold a quarter more.
BUSY_GAP_SECONDS = 30
FULL_GAP_SECONDS = 600


@dataclass(frozen=True)
class Limits:
    """The most writes in any minute and in any hour. `times` are always in seconds, oldest first."""

    in_a_minute: int
    in_an_hour: int

    @classmethod
    def at_pace(cls, per_minute: int, per_hour: int) -> "Limits":
        return cls(per_minute + BURST, per_hour + per_hour // 4)

    def wait(self, times: Sequence[float], now: float, reserve: float = 0, writes: int = 1) -> float:
        """The seconds until this many more writes fit, leaving the share `reserve` of each limit unused."""
        waits = [0.0]
        for limit, span in ((self.in_a_minute, MINUTE), (self.in_an_hour, HOUR)):
            may_stay = max(0, round(limit * (1 - reserve)) - writes)
            if len(times) > may_stay:
                waits.append(times[-may_stay - 1] + span - now)
        return max(waits)

    def gap_between_updates(self, times: Sequence[float], now: float) -> float:
        """The seconds for which a comment is left alone after a write. They grow as the budget is used up."""
        is_busy = _within(times, now, MINUTE) * 4 >= self.in_a_minute
        gap = FULL_GAP_SECONDS * (_within(times, now, HOUR) / self.in_an_hour) ** 2
        return max(gap, BUSY_GAP_SECONDS) if is_busy or gap >= BUSY_GAP_SECONDS else 0


def _within(times: Sequence[float], now: float, span: int) -> int:
    return len(times) - bisect_right(times, now - span)


def recent(times: Sequence[float], now: float) -> list[float]:
    """The times that still count. One that a faster clock has put in the future counts as now."""
    return sorted(min(at, now) for at in times if at > now - HOUR)
