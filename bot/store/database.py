"""The connection to SQLite or Postgres, and migrations."""

import fcntl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, InterfaceError, OperationalError, TimeoutError

from bot.settings import SettingsError

_MIGRATION_LOCK = 0x64697361626C65
_MIGRATIONS = str(Path(__file__).parent / "migrations")

# These mean that the database is restarting, locked or out of disk, so a retry may work.
DATABASE_TROUBLE = (OperationalError, InterfaceError, TimeoutError)

Insert = postgresql.Insert | sqlite.Insert


class UnusableDatabase(SettingsError):
    """No retry can help. The text is one sentence, with the cause and the next step."""


class NewerDatabase(UnusableDatabase):
    def __init__(self, sign: str) -> None:
        super().__init__(
            f"a newer release of disablebot has upgraded this database ({sign}), "
            "so install that release again, or restore a backup from before the upgrade (docs/backups.md)"
        )


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        self.is_sqlite = url.startswith("sqlite")
        try:
            self.engine = sa.create_engine(
                url,
                pool_pre_ping=not self.is_sqlite,
                max_overflow=20,
                hide_parameters=True,
                connect_args={"timeout": 30} if self.is_sqlite else {"connect_timeout": 10},
            )
        except (ArgumentError, ValueError, ImportError):  # Their texts may quote the password.
            raise UnusableDatabase("DISABLEBOT_DATABASE_URL must be postgresql://... or sqlite:///...") from None
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)

    @property
    def file(self) -> Path:
        """Where a SQLite database is."""
        return Path(self.engine.url.database or "")

    def revision(self) -> str | None:
        """The last migration that was run, or None before the first. Changes nothing. Raises `UnusableDatabase`."""
        if self.is_sqlite and not self.file.exists():
            return None
        try:
            with self.engine.connect() as connection:
                is_begun = sa.inspect(connection).has_table("alembic_version")
                found = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if is_begun else None
        except DatabaseError as error:
            if not self.is_sqlite or isinstance(error, DATABASE_TROUBLE):
                raise
            raise UnusableDatabase(
                f"{self.file} is damaged or is not a SQLite database ({error.orig}), "
                "so restore a backup, or move the file away to start without one (docs/backups.md)"
            ) from None
        if found and found not in {script.revision for script in ScriptDirectory(_MIGRATIONS).walk_revisions()}:
            raise NewerDatabase(f"its tables are at revision {found}")
        return str(found) if found else None

    @contextmanager
    def migration_lock(self) -> Iterator[None]:
        """One process holds this lock at a time, so several may start at once."""
        if self.is_sqlite:
            file = self.file
            file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with Path(f"{file}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not file.exists():
                    file.touch(mode=0o600)
                yield
        else:
            with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                # A waiting statement would hold up an index that the lock's owner builds concurrently.
                while not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_MIGRATION_LOCK))):
                    connection.execute(sa.select(sa.func.pg_sleep(0.1)))
                try:
                    yield
                finally:
                    connection.execute(sa.select(sa.func.pg_advisory_unlock(_MIGRATION_LOCK)))

    def migrate(self, revision: str = "head") -> None:
        self.revision()  # It refuses a database that must stay as it is.
        config = Config()
        config.set_main_option("script_location", _MIGRATIONS.replace("%", "%%"))
        with self.migration_lock(), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # or a crash would leave half of the tables
            config.attributes["connection"] = connection
            command.upgrade(config, revision)

    def insert(self, table: sa.Table) -> Insert:
        """An insert that can be told what to do on a conflict."""
        return _insert(table, is_sqlite=self.is_sqlite)

    def upsert(
        self, table: sa.Table, identity: Iterable[str], replaced: Iterable[str], returning: str = ""
    ) -> sa.Executable:
        """An insert that only sets the `replaced` columns if a row has this identity. Run it with the row's values."""
        return _upsert(table, tuple(identity), tuple(replaced), returning, is_sqlite=self.is_sqlite)

    def rows(self, query: sa.Executable, **values: object) -> list[sa.Row[Any]]:
        with self.engine.connect() as connection:
            return list(connection.execute(query, values))

    def execute(self, statement: sa.Executable, **values: object) -> int:
        with self.engine.begin() as connection:
            return connection.execute(statement, values).rowcount

    def close(self) -> None:
        self.engine.dispose()


def _insert(table: sa.Table, *, is_sqlite: bool) -> Insert:
    return sqlite.insert(table) if is_sqlite else postgresql.insert(table)


@cache  # Building a statement costs more than running it.
def _upsert(
    table: sa.Table, identity: tuple[str, ...], replaced: tuple[str, ...], returning: str, *, is_sqlite: bool
) -> sa.Executable:
    insert = _insert(table, is_sqlite=is_sqlite)
    changes = {name: insert.excluded[name] for name in replaced}
    upsert = insert.on_conflict_do_update(index_elements=identity, set_=changes)
    return upsert.returning(table.c[returning]) if returning else upsert


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    connection.execute("PRAGMA foreign_keys=ON")
