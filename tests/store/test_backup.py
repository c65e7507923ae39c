"""`disablebot backup`, the documented restore, and databases that this release must leave alone."""

import os
import shutil
import stat
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa

from bot.cli import main
from bot.events import Chore
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.store import Database, Records
from bot.store.repositories import FormerName
from tests.restoring import restore
from tests.tools import require

PASSWORD = "s3cret-word"


@pytest.fixture
def live(new_database):
    with closing(new_database()) as database:
        database.migrate()
        with closing(Queue(database)) as queue:
            queue.submit(Job("queued", Chore(name="sweep"))).result()
        yield database


@pytest.fixture
def command(live, tmp_path, monkeypatch, capsys):
    if not live.is_sqlite:
        require("pg_dump")
    for name in [name for name in os.environ if name.startswith("DISABLEBOT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DISABLEBOT_DATABASE_URL", live.url.replace("//bot@", f"//bot:{PASSWORD}@"))
    monkeypatch.setenv("DISABLEBOT_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr("bot.logs.configure", lambda level: None)  # it would keep the captured stream
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(list(words)), "".join(capsys.readouterr()))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def keys(database):
    return [int(record.key) for record in Records(database).all(FormerName)]


def test_a_backup_made_during_writes_is_restored_by_the_documented_steps(live, command, tmp_path):
    stop, begun = threading.Event(), threading.Event()

    def write():
        for number in range(10**6):
            Records(live).put(FormerName(key=f"{number:07}"))
            begun.set()
            if stop.wait(0.002):
                return

    (writer := threading.Thread(target=write)).start()
    try:
        assert begun.wait(30)
        assert command("backup", "copy") == command("backup", "copy") == (0, "Wrote copy.\n")
    finally:
        stop.set()
        writer.join()
    assert names(tmp_path) == ["copy"] and stat.S_IMODE((tmp_path / "copy").stat().st_mode) == 0o600

    Records(live).put(FormerName(key="-1"))
    left_by_a_crash = {path: path.read_bytes() for path in live.file.parent.glob("*.sqlite3-*") if live.is_sqlite}
    assert len(left_by_a_crash) == 2 * live.is_sqlite
    live.close()
    for path, data in left_by_a_crash.items():
        path.write_bytes(data)
    with closing(Database(restore(live.url, tmp_path / "copy"))) as restored:
        restored.migrate()
        assert (found := keys(restored)) and found == list(range(len(found)))
        with closing(Queue(restored)) as queue:
            assert queue.knows(["queued"]) and queue.backlog()


def test_a_backup_that_fails_destroys_nothing(live, command, tmp_path, monkeypatch):
    def refused(target, words):
        status, text = command("backup", str(target))
        assert status == 1 and words in text and text.count("\n") == 1 and PASSWORD not in text

    assert command("backup", "good")[0] == 0
    good = (tmp_path / "good").read_bytes()
    (tmp_path / "key.pem").write_text("a key")
    (tools := tmp_path / "tools").mkdir()
    refused("key.pem", "is not a backup")
    refused("tools", "is not a backup")
    refused("missing/copy", "cannot write missing/copy: No such file")
    if live.is_sqlite:
        (tools / "link").symlink_to(live.file)
        os.link(live.file, tools / "twin")
        for target in (live.file, f"{live.file}-wal", f"{live.file}.worker", tools / "link", tools / "twin"):
            refused(target, "belongs to the live database")
        [(page,)] = live.rows(sa.text("SELECT rootpage FROM sqlite_master WHERE name = 'records'"))
        live.close()
        with live.file.open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
        refused("good", "the live database is damaged")
        monkeypatch.delenv("DISABLEBOT_DATABASE_URL")
        refused("good", "there is no database")
    else:
        real = shutil.which("pg_dump")
        monkeypatch.setenv("PATH", str(tools))
        refused("good", "no working pg_dump")
        (tools / "pg_dump").touch(mode=0o755)
        (tools / "pg_dump").write_text("#!/bin/sh\necho 'pg_dump (PostgreSQL) 9.6.1'")
        refused("good", "pg_dump 9 is too old")
        script = f'echo "$@" >tools/arguments; PATH={os.defpath} {real} "$@"; echo "lost $PGPASSWORD" >&2; exit 1'
        (tools / "pg_dump").write_text(f"#!/bin/sh\n{script}")
        monkeypatch.setenv("DISABLEBOT_DATABASE_URL", f"{live.url}?password={PASSWORD}&sslpassword={PASSWORD}")
        refused("good", "status 1: lost ***")
        assert "--dbname" in (arguments := (tools / "arguments").read_text()) and PASSWORD not in arguments
    assert names(tmp_path) == ["good", "key.pem", "tools"]
    assert (tmp_path / "good").read_bytes() == good and (tmp_path / "key.pem").read_text() == "a key"


def test_every_command_refuses_a_newer_database_in_one_sentence(live, command, monkeypatch):
    def all_refuse(words):
        live.close()
        before = live.is_sqlite and live.file.read_bytes()
        status, text = command("doctor")
        assert status == 1 and any(line.startswith("FAIL  storage") and words in line for line in text.splitlines())
        with monkeypatch.context() as patch:
            for name in ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET"):
                patch.setenv(f"DISABLEBOT_{name}", "1")
            for arguments in (["serve"], ["jobs"], ["jobs", "retry", "--all"], ["backup", "copy"]):
                status, text = command(*arguments)
                assert status == 1 and words in text and text.count("\n") == 1
        assert before == (live.is_sqlite and live.file.read_bytes())

    live.execute(sa.text(f"UPDATE {'' if live.is_sqlite else 'dbos.'}dbos_migrations SET version = version + 1"))
    all_refuse("has upgraded this database (the job queue's tables")
    live.execute(sa.text("UPDATE alembic_version SET version_num = '999'"))
    all_refuse("has upgraded this database (its tables are at revision 999)")
    if live.is_sqlite:
        live.file.write_text("These are my notes.\n" * 100)
        all_refuse("is not a SQLite database")
    monkeypatch.setenv("DISABLEBOT_DATABASE_URL", f"nonsense {PASSWORD}")
    all_refuse("must be postgresql://")
