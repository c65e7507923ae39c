"""The stored listing joined with the bot's own disables, and the searches over them. All pure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from bot import platforms
from bot.config import Config
from bot.exclusions.conditions.truth import Truth
from bot.features.dashboard_data.inventory import Line, Listing
from bot.model.blame import Blame
from bot.model.disable import AppliedChange, Disable, State
from bot.model.history import grouped
from bot.policy import entries
from bot.wording import Message

platform_of = lru_cache(4096)(platforms.from_stored)


class Row(NamedTuple):
    test: str
    platforms: tuple[str, ...]
    mechanism: str
    file: str
    line: int  # 0 where the entry is not in the listing
    reason: str
    tracker: str
    since: datetime
    sha: str
    disable: Disable | None = None
    blame: Blame | None = None  # of a person's entry

    @property
    def state(self) -> Literal["person", "bot", "proposed"]:
        if not self.disable:
            return "person"
        return "proposed" if self.disable.state is State.PROPOSED else "bot"

    def next(self, config: Config) -> Message | None:
        return Message("trackers", "next", {"disable": self.disable, "config": config}) if self.disable else None


def _of_the_bot(row: Row, disable: Disable) -> Row:
    request, since = disable.request, disable.merged_at or disable.opened_at
    return row._replace(
        reason=request.reason or row.reason,
        tracker=request.tracker or row.tracker,
        since=since,
        disable=disable,
        blame=None,
    )


def _claimed(row: Row, change: AppliedChange) -> tuple[str, ...]:
    """The platforms of an entry that this change added."""
    if row.disable or (change.files and row.file not in change.files):
        return ()
    added = [platform_of(name) for name in change.on]
    return tuple(name for name in row.platforms if any(platform.covers(platform_of(name)) for platform in added))


def joined(listing: Listing | None, disables: Iterable[Disable]) -> list[Row]:
    """A person's entry to which the bot added a platform becomes two rows, so that the bot claims only its own part."""
    lines: Sequence[Line] = listing.lines if listing else ()
    rows = [Row(*line, listing.sha if listing else "") for line in lines]
    for index, blame in enumerate(listing.blames if listing else ()):
        if blame:  # an entry that was seen before its line last changed is that much older
            rows[index] = rows[index]._replace(since=min(blame.at, rows[index].since), blame=blame)
    by_test = grouped(range(len(rows)), lambda index: rows[index].test)
    by_file = grouped(range(len(rows)), lambda index: rows[index].file)

    def candidates(change: AppliedChange) -> list[int]:
        named = by_test.get(change.subject) or by_test.get(change.target.test)
        return named or [i for file in change.files for i in by_file.get(file, ()) if change.is_about(rows[i].test)]

    for disable in disables:
        for change in disable.applied:
            indices = candidates(change) if disable.state is State.DISABLED else []
            claims = [(index, claimed) for index in indices if (claimed := _claimed(rows[index], change))]
            for index, claimed in claims:
                rows.append(_of_the_bot(rows[index]._replace(platforms=claimed), disable))
                others = tuple(name for name in rows[index].platforms if name not in claimed)
                rows[index] = rows[index]._replace(platforms=others)
            if not claims:  # the PR is still open, or was merged after the listing was made
                file = next(iter(change.files), "")
                row = Row(change.subject, tuple(change.on), "", file, 0, "", "", disable.opened_at, "")
                rows.append(_of_the_bot(row, disable))
    return [row for row in rows if row.platforms]


@lru_cache(4096)
def _is_certain(names: tuple[str, ...]) -> bool:
    return entries.is_certain(map(platform_of, names))


def count(rows: Iterable[Row], *states: str) -> int:
    """The number of tests in these states. A test with several entries counts once, and so does a pattern.

    A person's entry under an unknown condition may disable nothing, and does not count.
    """
    return len({row.test for row in rows if row.state in states and (row.disable or _is_certain(row.platforms))})


class Filters(NamedTuple):
    """The filters, named like the URL's query parameters."""

    q: str = ""
    on: str = ""
    show: str = ""
    sort: str = ""


_SHOWN: dict[str, Callable[[Row], bool]] = {
    "bot": lambda row: row.state == "bot",
    "person": lambda row: row.state == "person",
    "proposed": lambda row: row.state == "proposed",
    "untracked": lambda row: not row.tracker and row.state != "proposed",
}
_ORDERS: dict[str, Callable[[Row], Any]] = {
    "": lambda row: (-row.since.timestamp(), row.test),
    "oldest": lambda row: (row.since, row.test),
    "name": lambda row: row.test.casefold(),
    "file": lambda row: (row.file, row.line),
}


def _on(rows: Iterable[Row], name: str) -> Iterator[Row]:
    asked = platforms.lookup(name) or (platform_of(name),)

    @lru_cache(None)
    def is_about(stored: str) -> bool:
        entry = platform_of(stored)
        return entry == platforms.ALL if platforms.ALL in asked else Truth.from_output([entry]).is_about(asked)

    return (row for row in rows if any(map(is_about, row.platforms)))


def chosen(rows: Iterable[Row], filters: Filters) -> list[Row]:
    if words := filters.q.casefold().split():
        texts = ((row, " ".join((row.test, row.file, row.reason, row.tracker, *row.platforms))) for row in rows)
        rows = (row for row, text in texts if all(map(text.casefold().__contains__, words)))
    if filters.on:
        rows = _on(rows, filters.on)
    return sorted(filter(_SHOWN.get(filters.show), rows), key=_ORDERS.get(filters.sort, _ORDERS[""]))


def platform_choices(rows: Iterable[Row]) -> list[str]:
    named = [
        Truth.from_output([platform_of(name)]).possible[0] for name in {name for row in rows for name in row.platforms}
    ]
    return sorted({part for platform in named for part in (platform.gpu, platform.os, *platform.features) if part})
