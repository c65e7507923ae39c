"""The disables of format 1 move into their own table, on SQLite and on Postgres."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from bot.model.disable import BranchRef, State
from bot.store import Activity, tables
from bot.store.disables import Disables
from tests.tools import ROOT

REPO, NOW = 1001, datetime(2027, 2, 1, tzinfo=UTC)
APPLIED_FIELDS = ("subject", "off", "files", "widened", "defined")


@pytest.fixture(scope="module")
def frozen_rows():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript((ROOT / "tests/formats/1/database.sql").read_text())
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute("SELECT * FROM records")]


@pytest.fixture
def migrate(new_database):
    """Stores rows as format 1 did, and migrates them."""

    def run(rows):
        database.migrate("001")
        with database.engine.begin() as connection:
            connection.execute(
                sa.text("INSERT INTO records VALUES (:repo_id, :kind, :key, :document, :expires_at)"), rows
            )
        database.migrate()
        return database

    with closing(new_database()) as database:
        yield run


def pop_later_fields(document, model, names):
    """Fields that format 1 does not have must hold their defaults."""
    stored_as = {field.alias or name: name for name, field in type(model).model_fields.items()}
    for key in document.keys() - names:
        assert getattr(model, stored_as[key]) == type(model).model_fields[stored_as[key]].default, key
        del document[key]


def as_format_1(disable, old):
    """The inverse of the migration. Of the `old` document, only the names of the fields are used."""
    document = json.loads(disable.to_json())
    request, applied = document["wish"], document.pop("applied")
    assert request.pop("items") == [change["target"] for change in applied]
    assert request.pop("observed") == request["edited"]
    for change, model, item in zip(applied, disable.applied, old["wish"]["items"], strict=True):
        pop_later_fields(change["target"], model.target, item)
    if disable.trial:
        pop_later_fields(document["probe"], disable.trial, old["probe"])
    request["base"] = request.pop("edited")["branch"]
    request["items"] = [change["target"] | {name: change[name] for name in APPLIED_FIELDS} for change in applied]
    document["key"] = str(document.pop("number"))
    pop_later_fields(request, disable.request, old["wish"])
    pop_later_fields(document, disable, old)
    return document


def test_nothing_of_a_disable_is_lost(migrate, frozen_rows):
    database = migrate(frozen_rows)
    disables = Disables(database, REPO, lambda: NOW)
    old = [row for row in frozen_rows if row["kind"] == "disable"]
    documents = [json.loads(row["document"]) for row in old]
    assert list(map(as_format_1, disables.all(), documents)) == documents
    assert len(database.rows(tables.records.select())) == len(frozen_rows) - len(old)

    ended, on_trial, _ = disables.all()
    assert on_trial.request.observed == BranchRef(repo_id=REPO, branch="release/7.0")
    assert disables.of_pull(6) == on_trial and disables.tracked_by(3) == [ended, on_trial]
    migrated = database.rows(tables.disables.select().order_by("number"))
    assert [bool(row.expires_at) for row in migrated] == [True, False, False]
    for disable, row in zip(disables.all(), migrated, strict=True):
        disables.save(disable, row.expires_at)  # the store must work out the same columns as the migration did
    rewritten = database.rows(tables.disables.select().order_by("number"))
    assert [row._asdict() | {"document": ""} for row in rewritten] == [
        row._asdict() | {"document": ""} for row in migrated
    ]


def test_unreadable_rows_are_moved_as_they_are_and_unknown_fields_are_kept(migrate, frozen_rows):
    good = next(row for row in frozen_rows if (row["kind"], row["key"]) == ("disable", "8"))
    document = json.loads(good["document"])
    changes = [{"state": ["off"]}, {"probe": {"number": 2**40}}, {"due_at": "soon"}, {"wish": {"base": "main"}}]
    damaged = [good["document"][:99], "", "null", "[]", *(json.dumps(document | change) for change in changes)]
    rows = [good | {"key": str(number), "document": text} for number, text in enumerate(damaged, 20)]
    rows += [
        good | {"document": json.dumps(document | {"later": 1})},
        good | {"key": "9", "document": json.dumps(document | {"state": "paused"})},
        good | {"key": "no number"},
    ]
    database = migrate(rows)

    disables = Disables(database, REPO, lambda: NOW)
    [readable] = disables.live()
    assert readable.state is State.PROPOSED and readable.model_extra == {"later": 1}
    assert disables.unreadable() == [9, *range(20, 20 + len(damaged))]
    assert len(Activity(database, REPO).latest(50)) == 1 + len(damaged)
    assert [row.document for row in database.rows(tables.disables.select().order_by("number"))][2:] == damaged
    assert [row.key for row in database.rows(tables.records.select())] == ["no number"]
