"""What each release stored or printed, frozen in `formats/`. Later releases must read it, so never edit it."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from importlib import import_module

import pytest

from bot import commands, config, markers
from bot.cli import main
from bot.events import KINDS
from bot.features import summary
from bot.features.backport import apply
from bot.features.backport import handlers as backport
from bot.git import Git
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.model.disable import Disable
from bot.model.invocation import LoggedInvocation
from bot.pulls import branches, seal
from bot.sandbox import sample
from bot.store import Activity, Database, History, Record, Records, Repositories
from bot.store.disables import Disables
from bot.store.tables import ci_jobs, disables, records
from tests.tools import ROOT

FORMATS = ROOT / "tests/formats"


def each(name):
    """Runs a test on the file of this name in each format that has one. A format has only the files that changed."""
    return pytest.mark.parametrize("frozen", sorted(FORMATS.glob(f"*/{name}")), ids=lambda file: file.parent.name)


@pytest.fixture
def database(frozen, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite3")) as connection:
        connection.executescript((frozen if frozen.suffix == ".sql" else frozen.with_name("database.sql")).read_text())
    with closing(Database(f"sqlite:///{tmp_path}/old.sqlite3")) as database:
        database.migrate()
        yield database


def disables_in(database):
    return Disables(database, Repositories(database).active()[0].id, lambda: datetime.now(UTC)).all()


def holds(new, old):
    """Whether nothing of the old value is lost or changed. Fields may be added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


@pytest.fixture
def kinds():
    import_module("bot.server")  # which brings every kind of record
    return {kind.kind: kind for kind in Record.__subclasses__() if kind.__module__.startswith("bot.")}


@each("records.json")
def test_records_that_the_sample_database_lacks_are_read(frozen, kinds):
    for kind, stored in json.loads(frozen.read_text()).items():
        assert holds(kinds[kind].model_validate_json(json.dumps(stored)).model_dump(mode="json", by_alias=True), stored)


def test_every_kind_of_record_has_a_frozen_sample(kinds):
    apart = {kind for file in FORMATS.glob("*/records.json") for kind in json.loads(file.read_text())}
    dumps = "".join(file.read_text() for file in FORMATS.glob("*/database.sql"))
    # In format 1 a disable was a record too.
    assert {*kinds, "disable"} == apart | set(re.findall(r"""INSERT INTO "records" VALUES\(\d+,'(\w+)'""", dumps))


def test_every_kind_of_record_declares_its_retention(kinds):
    assert not [name for name, kind in kinds.items() if "retention" not in vars(kind)]


@each("database.sql")
def test_the_database_opens_whole(database, kinds):
    for row in database.rows(records.select()):
        assert holds(
            Records(database, row.repo_id).get(kinds[row.kind], row.key).model_dump(mode="json", by_alias=True),
            json.loads(row.document),
        )
    [repo] = Repositories(database).active()
    assert [disable.state for disable in disables_in(database)][:3] == ["back", "off", "proposed"]
    for disable, row in zip(disables_in(database), database.rows(disables.select().order_by("number")), strict=True):
        assert holds(json.loads(disable.to_json()), json.loads(row.document))
    history = History(database, repo.id).test_runs_of(["Rope.Rotate"], datetime(2000, 1, 1, tzinfo=UTC))
    assert sum(seen.failed for seen in history["Rope.Rotate"]) == 3 and Activity(database, repo.id).latest(1)


@each("jobs.json")
def test_queued_jobs_are_still_there_and_read(database, frozen):
    with closing(Queue(database)) as queue:
        queue.hurry_retries()
        assert len(queue.backlog(within=1)) == 1
    for stored in json.loads(frozen.read_text()):
        assert holds(Job.from_json(stored).to_json(), stored)


@each("ci_history.sql")
def test_the_jobs_of_every_provider_open_with_their_runners(database):
    [(repo_id, sha)] = {(row.repo_id, row.sha) for row in database.rows(ci_jobs.select())}
    history = History(database, repo_id)
    jobs = history.jobs_at(sha)
    assert {job.provider for job in jobs} == {"actions", "jenkins", "check", "status", "carousel"}
    assert [job.external_id for job in jobs if job.result == jobs[-1].result] == ["zeta-gfx90a", "zeta-gfx942"]
    assert [test_run.runner for test_run in history.test_runs_at(sha) if test_run.failed] == ["gtest"] * 4


@each("disables.json")
def test_disables_that_the_sample_database_lacks_are_read(frozen):
    for stored in json.loads(frozen.read_text()):
        assert holds(json.loads(Disable.model_validate(stored).to_json()), stored)


def test_a_stored_invocation_unpacks():
    stored = json.loads((FORMATS / "2/records.json").read_text())["invocation"]
    shown = LoggedInvocation.model_validate(stored).unpacked()
    assert (shown.commands, shown.has_all_steps, shown.ran) == (("ci/test.sh",), True, ("Rope.Rotate", "Pool.Trim"))
    assert (shown.environment, shown.filters) == ((("ARCH", "gfx942"),), ("--gtest_filter=-Old.Case",))


@each("ci_events.json")
def test_queued_retries_of_late_logs_are_read(frozen):
    for stored in json.loads(frozen.read_text()):
        assert holds(Job.from_json(stored).to_json(), stored)


def test_every_kind_of_event_has_a_frozen_sample():
    files = (*FORMATS.glob("*/jobs.json"), *FORMATS.glob("*/ci_events.json"))
    assert {stored["kind"] for file in files for stored in json.loads(file.read_text())} == set(KINDS)


@each("sealed_request.json")
def test_the_request_in_a_pulls_body_is_read(frozen):
    old = json.loads(frozen.read_text())
    sealed = seal.read(bytes.fromhex(old["key"]), old["repo_id"], old["marker"])
    assert holds(json.loads(sealed.to_json()), old["holds"])


@each("markers.json")
def test_markers_and_branches_are_recognised(database, frozen):
    old = json.loads(frozen.read_text())
    assert summary.MARK in old["summary"] and backport.MARK in old["backport"]
    assert f" {commands.parse('/disable gfx942', 'disablebot')[0].key} -->" in old["reply"]
    for text, block, gone in [
        ("pull", "result", "Not run on"),
        ("pull", "evidence", "Last failed"),
        ("tracker", "states", " since "),
    ]:
        assert gone in old[text] and gone not in markers.revise(old[text], block, "new")
    disable = disables_in(database)[0]
    assert branches.branch_for(disable.request) == old["branch"]
    assert apply.branch_for(disable.number, "release/7.0") == old["backport_branch"]


@each("disablebot.json")
def test_a_config_with_every_key_means_the_same(frozen):
    data = frozen.read_bytes()
    assert holds(config.parse(data).model_dump(mode="json"), json.loads(data))


@each("output.json")
def test_json_output_keeps_its_fields(frozen, tmp_path, monkeypatch, capsys):
    for name, text in (sample.FILES | {"job.log": sample.gtest_log("Rope.Rotate")}).items():
        (tmp_path / name).write_text(text)
    Git(tmp_path).run("init", "--quiet")
    monkeypatch.chdir(tmp_path)
    for case in json.loads(frozen.read_text()):
        assert main(case["arguments"]) == 0
        assert holds(json.loads(capsys.readouterr().out), case["prints"])
