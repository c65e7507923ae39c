"""A consistent copy of the database, made while the server runs."""

import os
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from bot.store.database import Database

_HEADERS = (b"SQLite format 3\0", b"PGDMP")
_BESIDE_SQLITE = ("-wal", "-shm", "-journal", ".lock", ".worker")


class BackupFailed(Exception):
    """The text names the cause and the next step."""


def write(database: Database, file: Path) -> None:
    """Only its owner can read the copy. It takes the place of an earlier one once it is whole and on disk."""
    file = Path(os.path.realpath(file))
    _check_target(database, file)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".disablebot-backup-") as folder:
        copy = Path(folder, "copy")
        copy.touch(mode=0o600)
        (_copy_sqlite if database.is_sqlite else _dump_postgres)(database, copy)
        _flush(copy)
        copy.replace(file)
    _flush(file.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _check_target(database: Database, file: Path) -> None:
    if database.is_sqlite:
        live = database.file.resolve()
        if (file.exists() and file.samefile(live)) or str(file) in (f"{live}{end}" for end in _BESIDE_SQLITE):
            raise BackupFailed(f"{file} belongs to the live database; name another file")
    if Path(f"{file}-wal").exists():
        raise BackupFailed(f"{file} is a database in use, since {file.name}-wal is beside it; name another file")
    if file.exists() and not _is_replaceable(file):
        raise BackupFailed(f"{file} exists and is not a backup; name another file")


def _is_replaceable(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        start = opened.read(16)
    return not start or start.startswith(_HEADERS)


def _copy_sqlite(database: Database, copy: Path) -> None:
    try:
        with (
            closing(sqlite3.connect(f"{database.file.resolve().as_uri()}?mode=rw", uri=True, timeout=30)) as live,
            closing(sqlite3.connect(copy)) as target,
        ):
            live.backup(target)  # In one step, because a write between two steps would start it again.
            target.execute("PRAGMA journal_mode=DELETE")  # so that the copy is one file, whoever opens it
            verdict = target.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.OperationalError as error:
        raise BackupFailed(f"SQLite could not write the copy ({error}); check the free space at its place") from None
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise BackupFailed(f"the live database is damaged ({' '.join(verdict.split())}); see docs/backups.md")


def _dump_postgres(database: Database, copy: Path) -> None:
    from psycopg.conninfo import make_conninfo

    _require_pg_dump(int(database.rows(sa.text("SHOW server_version_num"))[0][0]) // 10_000)
    given = database.engine.dialect.create_connect_args(database.engine.url)[1]
    options = {"connect_timeout": "10"} | {name: str(value) for name, value in given.items() if name != "context"}
    # Every user of the machine can read a command's arguments, so the secrets go another way.
    secrets = {name: options.pop(name) for name in ("password", "sslpassword") if name in options}
    environment = dict(os.environ) | ({"PGPASSWORD": secrets["password"]} if "password" in secrets else {})
    if "sslpassword" in secrets:  # libpq has no variable for it
        (services := copy.with_name("services")).write_text(f"[backup]\nsslpassword={secrets['sslpassword']}\n")
        environment |= {"PGSERVICEFILE": str(services), "PGSERVICE": "backup"}
    command = ["pg_dump", "--format=custom", "--no-password", f"--file={copy}", f"--dbname={make_conninfo(**options)}"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        cause = done.stderr
        for secret in filter(None, secrets.values()):
            cause = cause.replace(secret, "***")
        raise BackupFailed(f"pg_dump ended with status {done.returncode}: {' '.join(cause.split())[:500]}")


def _require_pg_dump(server: int) -> None:
    remedy = f"install the client tools of Postgres {server} or later (postgresql-client-{server} on Debian)"
    try:
        answer = subprocess.run(["pg_dump", "--version"], capture_output=True, text=True, check=False).stdout
    except OSError:
        answer = ""
    if not (version := re.search(r"\d+", answer)):
        raise BackupFailed(f"there is no working pg_dump on the PATH; {remedy}")
    if int(version[0]) < server:
        raise BackupFailed(f"pg_dump {version[0]} is too old for this server; {remedy}")
