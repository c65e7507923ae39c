"""The stored listing joined with the bot's own disables. All pure."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from bot import platforms
from bot.config import Config
from bot.features.dashboard_data.inventory import Line, Listing
from bot.model.blame import Blame
from bot.model.disable import AppliedChange, Disable, State
from bot.model.history import grouped
from bot.platforms import Platform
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
    is_everywhere: bool  # it holds wherever its file is read
    sha: str
    disable: Disable | None = None
    blame: Blame | None = None  # of a person's entry
    still_runs: bool = False  # it is an expected failure, and no skip

    @property
    def state(self) -> Literal["person", "bot", "proposed"]:
        if not self.disable:
            return "person"
        return "proposed" if self.disable.state is State.PROPOSED else "bot"

    @property
    def text(self) -> str:
        """What a search looks in."""
        kind = "xfail expected to fail" if self.still_runs else ""
        return " ".join((self.test, self.file, self.reason, self.tracker, *self.platforms, kind)).casefold()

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


def _own_part(row: Row, change: AppliedChange) -> tuple[str, ...]:
    """The platforms of an entry that lie within what this change added."""
    return tuple(name for name in row.platforms if any(own.covers(platform_of(name)) for own in change.platforms))


def _widened_part(row: Row, change: AppliedChange) -> tuple[str, ...]:
    return tuple(name for name in row.platforms if any(platform_of(name).overlaps(own) for own in change.platforms))


def _claims(rows: Mapping[int, Row], change: AppliedChange) -> dict[int, tuple[str, ...]]:
    """The bot's part of each entry. Where a person has widened or moved its entry, that one is still the bot's."""
    free = {index: row for index, row in rows.items() if not row.disable}
    in_place = {index: row for index, row in free.items() if not change.files or row.file in change.files}
    for among, part in product((in_place, free), (_own_part, _widened_part)):
        if claims := {index: claimed for index, row in among.items() if (claimed := part(row, change))}:
            return claims
    return {}


def joined(listing: Listing | None, disables: Iterable[Disable]) -> list[Row]:
    """A person's entry to which the bot added a platform becomes two rows, so that the bot claims only its own part."""
    lines: Sequence[Line] = listing.lines if listing else ()
    sha, everywhere = (listing.sha, {*listing.everywhere}) if listing else ("", set())
    running = {*listing.expected_failures} if listing else set()
    rows = [Row(*line, at in everywhere, sha, still_runs=at in running) for at, line in enumerate(lines)]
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
            claims = _claims({index: rows[index] for index in indices}, change)
            for index, claimed in claims.items():
                rows.append(_of_the_bot(rows[index]._replace(platforms=claimed), disable))
                others = tuple(name for name in rows[index].platforms if name not in claimed)
                rows[index] = rows[index]._replace(platforms=others)
                if (blame := rows[index].blame) and blame.pull == disable.number:  # but a person wrote this part
                    rows[index] = rows[index]._replace(since=lines[index].first_seen, blame=None)
            if not claims:  # the PR is still open, or was merged after the listing was made
                file = next(iter(change.files), "")
                row = Row(
                    change.subject, tuple(change.on), "", file, 0, "", "", disable.opened_at, "all" in change.on, ""
                )
                rows.append(_of_the_bot(row._replace(still_runs=disable.request.xfail), disable))
    return [row for row in rows if row.platforms]


@lru_cache(4096)
def _is_certain(names: tuple[str, ...], asked: tuple[Platform, ...]) -> bool:
    return entries.is_certain(map(platform_of, names), asked)


def count(rows: Iterable[Row], *states: str, on: tuple[Platform, ...] = ()) -> int:
    """The number of tests in these states. A test with several entries counts once, and so does a pattern.

    A person's entry under an unknown condition may disable nothing, and does not count.
    """
    own = (row for row in rows if row.state in states)
    return len({row.test for row in own if (row.disable and not on) or _is_certain(row.platforms, on)})
