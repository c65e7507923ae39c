"""One repository's disables. Each row holds a JSON document, and copies of the fields that queries filter on."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from bot import attempt
from bot.model.disable import LIVE_STATES, BranchRef, Disable, State
from bot.store.database import Database
from bot.store.documents import Documents
from bot.store.tables import disables
from bot.wording import Message

# A row in a state that this release does not know is selected too, so that it gets reported.
_LIVE = disables.c.state.not_in([state for state in State if state not in LIVE_STATES])
_NUMBERS_PER_QUERY = 500


@lru_cache(maxsize=4096)
def _parsed(document: str) -> Disable | None:
    """A disable is immutable, so all jobs can share the value of a document that has not changed."""
    try:
        return Disable.model_validate_json(document)
    except ValidationError:
        return None


def _stamp(document: str) -> int:
    return zlib.crc32(document.encode())


def stamp_of(disable: Disable) -> int:
    """What `Disables.stamps` gives once this value is stored."""
    return _stamp(disable.to_json())


class Disables:
    """Queries return the disables that can be read, oldest first. `unreadable` names the others."""

    def __init__(self, database: Database, repo_id: int, now: Callable[[], datetime]) -> None:
        self._database, self._repo_id = database, repo_id
        self._documents = Documents(database, disables, now)
        self._disabled_names: frozenset[str] | None = None

    def _rows(self, *conditions: sa.ColumnElement[bool]) -> list[sa.Row[Any]]:
        query = sa.select(disables).where(disables.c.repo_id == self._repo_id, *conditions)
        return self._database.rows(query.order_by(disables.c.number))

    def _read(self, row: sa.Row[Any]) -> Disable | None:
        if not row.unreadable and (known := _parsed(row.document)):
            return known
        return self._documents.read(Disable, row, Message("store", "unreadable_disables", {"numbers": [row.number]}))

    def _where(self, *conditions: sa.ColumnElement[bool]) -> list[Disable]:
        return [disable for row in self._rows(*conditions) if (disable := self._read(row))]

    def get(self, number: int) -> Disable | None:
        return next(iter(self._where(disables.c.number == number)), None)

    def of_pull(self, number: int) -> Disable | None:
        """The disable whose own PR has this number, or the first of those whose trial PR has."""
        return next(iter(self._where((disables.c.number == number) | (disables.c.trial_pull == number))), None)

    def in_trial(self, number: int) -> list[Disable]:
        """The disables that share this trial PR."""
        return self._where(disables.c.trial_pull == number)

    def all(self) -> list[Disable]:
        return self._where()

    def live(self) -> list[Disable]:
        return self._where(_LIVE)

    def stamps(self) -> dict[int, int]:
        """A checksum of each disable that is live or was once merged, by its number. No document is parsed."""
        followed = disables.c.state.not_in([State.CLOSED, State.WITHDRAWN])
        query = sa.select(disables.c.number, disables.c.document).where(disables.c.repo_id == self._repo_id, followed)
        return {row.number: _stamp(row.document) for row in self._database.rows(query)}

    def numbered(self, numbers: Sequence[int]) -> list[Disable]:
        parts = (numbers[start : start + _NUMBERS_PER_QUERY] for start in range(0, len(numbers), _NUMBERS_PER_QUERY))
        return [disable for part in parts for disable in self._where(disables.c.number.in_(part))]

    def proposed(self, observed: BranchRef | None = None) -> list[Disable]:
        """The disables whose PR is open here: all, or those of tests that failed on that branch."""
        there = (
            (disables.c.observed_repo_id == observed.repo_id, disables.c.observed_branch == observed.branch)
            if observed
            else ()
        )
        return self._where(disables.c.state == State.PROPOSED, *there)

    def on_trial(self) -> list[Disable]:
        return self._where(disables.c.trial_pull.is_not(None), _LIVE)

    def edited_branches(self) -> set[str]:
        """The branches that the PRs of live disables target."""
        query = sa.select(disables.c.edited_branch).where(disables.c.repo_id == self._repo_id, _LIVE).distinct()
        return {row.edited_branch for row in self._database.rows(query)}

    def disabled_names(self) -> frozenset[str]:
        """The names in logs of the tests that merged disables stop. They are read once for all plans of a job."""
        if self._disabled_names is None:
            merged = (own for own in self._where(disables.c.state == State.DISABLED) if not own.given_up)
            self._disabled_names = frozenset(name for disable in merged for name in disable.watched)
        return self._disabled_names

    def _observed(self, *conditions: sa.ColumnElement[bool]) -> list[Disable]:
        query = sa.select(disables).where(disables.c.observed_repo_id == self._repo_id, *conditions)
        rows = self._database.rows(query.order_by(disables.c.repo_id, disables.c.number))
        return [disable for row in rows if (disable := self._read(row))]

    def observed_on(self, branch: str, *, ended_too: bool = False) -> list[Disable]:
        """The live disables of tests that failed on this branch, in whichever repository their PRs are."""
        return self._observed(disables.c.observed_branch == branch, *([] if ended_too else [_LIVE]))

    def received_from(self, repo_id: int) -> list[Disable]:
        """The live disables here of tests that failed in that other repository."""
        return self._where(disables.c.observed_repo_id == repo_id, _LIVE)

    def sent(self, *, ended_too: bool = False) -> list[Disable]:
        """The live disables of tests that failed here, and whose PRs are in other repositories."""
        return self._observed(disables.c.repo_id != self._repo_id, *([] if ended_too else [_LIVE]))

    def edited_on(self, branch: str) -> list[Disable]:
        """The live disables whose PR targets this branch."""
        return self._where(disables.c.edited_branch == branch, _LIVE)

    def due(self, now: datetime) -> list[Disable]:
        """The merged disables whose wait is over and that have no trial PR."""
        return self._where(
            disables.c.state == State.DISABLED, disables.c.due_at <= now, disables.c.trial_pull.is_(None)
        )

    def tracked_by(self, issue: int) -> list[Disable]:
        """The disables made here or sent from here, live or ended, whose tracker is an issue with this number."""
        tracked = disables.c.tracking_issue == issue
        return [*self._where(tracked), *self._observed(tracked, disables.c.repo_id != self._repo_id)]

    def unreadable(self, tracking_issue: int | None = None) -> list[int]:
        """The PR numbers of the disables that may be live but cannot be read."""
        conditions = [] if tracking_issue is None else [disables.c.tracking_issue == tracking_issue]
        return [row.number for row in self._rows(_LIVE, *conditions) if self._read(row) is None]

    def add(self, disable: Disable) -> None:
        """Store a new disable. A row that exists already stays as it is, even if it cannot be read."""
        attempt.current().before_store()
        self._database.execute(self._database.insert(disables).values(self._values(disable)).on_conflict_do_nothing())

    def save(self, disable: Disable, expires_at: datetime | None = None) -> None:
        self.save_together([disable], expires_at)

    def save_together(self, changed: Iterable[Disable], expires_at: datetime | None = None) -> None:
        """Store all of these disables, or none."""
        attempt.current().before_store()
        with self._database.engine.begin() as connection:
            for disable in changed:
                values = self._values(disable) | {"expires_at": expires_at}
                connection.execute(self._database.upsert(disables, ["repo_id", "number"], values), values)

    def _values(self, disable: Disable) -> dict[str, Any]:
        if disable.state is not State.PROPOSED:
            self._disabled_names = None
        request = disable.request
        issue = re.search(r"(?i)/issues/(\d{1,9})$", request.tracker)
        return {
            "repo_id": self._repo_id,
            "number": disable.number,
            "state": disable.state,
            "observed_repo_id": request.observed.repo_id,
            "observed_branch": request.observed.branch,
            "edited_branch": request.edited.branch,
            "tracking_issue": int(issue[1]) if issue else None,
            "trial_pull": disable.trial.number if disable.trial else None,
            "due_at": disable.due_at,
            "document": disable.to_json(),
            "unreadable": False,
        }
