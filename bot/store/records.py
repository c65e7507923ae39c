"""Caches, counters and other small documents, by repository, kind and key."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import ValidationError

from bot import attempt
from bot.model.record import Record
from bot.settings import Settings
from bot.store.database import Database
from bot.store.documents import Documents
from bot.store.tables import records
from bot.wording import Message

NO_REPOSITORY = 0
_IDENTITY = ("repo_id", "kind", "key")
_CONTENT = ("document", "expires_at", "unreadable")
# Every job runs these many times, and building a query costs more than running it.
_ALL = sa.select(records).filter_by(repo_id=sa.bindparam("repo_id"), kind=sa.bindparam("kind")).order_by(records.c.key)
_ONE = _ALL.filter_by(key=sa.bindparam("key"))

R = TypeVar("R", bound=Record)


class UnreadableRecord(ValueError):
    """The record exists, so the caller must not go on as if it did not."""


class Records:
    def __init__(
        self,
        database: Database,
        repo_id: int = NO_REPOSITORY,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
        history_days: int = Settings.model_fields["history_days"].default,
    ) -> None:
        self._database, self._repo_id, self._now, self._history_days = database, repo_id, now, history_days
        self._documents = Documents(database, records, now)

    def _of(self, kind: type[Record]) -> sa.ColumnElement[bool]:
        return (records.c.repo_id == self._repo_id) & (records.c.kind == kind.kind)

    def _read(self, kind: type[R], row: sa.Row[Any]) -> R | None:
        return self._documents.read(kind, row, Message("store", "unreadable_record", {"row": row}))

    def get(self, kind: type[R], key: object) -> R | None:
        """None if there is no such record. Raises `UnreadableRecord`."""
        if not (rows := self._database.rows(_ONE, repo_id=self._repo_id, kind=kind.kind, key=str(key))):
            return None
        if (record := self._read(kind, rows[0])) is None:
            raise UnreadableRecord(f"the {kind.kind} record {key} cannot be read")
        return record

    def get_or(self, empty: R) -> R:
        """For a record that can start afresh: `empty` names it, and stands in if it is missing or cannot be read."""
        try:
            return self.get(type(empty), empty.key) or empty
        except UnreadableRecord:
            return empty

    def all(self, kind: type[R]) -> list[R]:
        """The records of this kind that can be read, ordered by key."""
        rows = self._database.rows(_ALL, repo_id=self._repo_id, kind=kind.kind)
        return [record for row in rows if (record := self._read(kind, row))]

    def put(self, record: Record, expires_at: datetime | None = None) -> None:
        """Store the record until `expires_at`, or else for as long as its kind declares."""
        attempt.current().before_store()
        self._database.execute(self._database.upsert(records, _IDENTITY, _CONTENT), **self._row(record, expires_at))

    def add(self, record: Record) -> None:
        """Store the record, unless one with its key is stored already."""
        self.change(record, lambda _: None)

    def _row(self, record: Record, expires_at: datetime | None = None) -> dict[str, Any]:
        identity = (self._repo_id, record.kind, record.key)
        content = (record.to_json(), expires_at or record.expiry(self._now(), self._history_days), False)
        return dict(zip(_IDENTITY + _CONTENT, identity + content, strict=True))

    def change(self, empty: R, change: Callable[[R], R | None]) -> bool:
        """Replace a record in one step, whatever other jobs do. Returns False if `change` returned None.

        `empty` is as for `get_or`.
        """
        lock = self._database.upsert(records, _IDENTITY, ["unreadable"], returning="document")
        with self._database.engine.begin() as connection:
            document = connection.scalar(lock, self._row(empty))
            try:
                changed = change(empty.model_validate_json(document))
            except ValidationError:
                changed = change(empty)
            if changed is not None:
                connection.execute(self._database.upsert(records, _IDENTITY, _CONTENT), self._row(changed))
        return changed is not None

    def renew(self, kind: type[Record], keys: Collection[str]) -> None:
        """Keep these records for as long as if they had been written now."""
        update = sa.update(records).where(self._of(kind), records.c.key.in_(keys))
        self._database.execute(update.values(expires_at=kind.expiry(self._now(), self._history_days)))

    def delete(self, kind: type[Record], key: object) -> None:
        attempt.current().before_store()
        self._database.execute(sa.delete(records).where(self._of(kind), records.c.key == str(key)))
