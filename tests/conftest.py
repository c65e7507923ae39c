import gc
import os
import sqlite3
from collections import Counter
from contextlib import ExitStack, suppress

import pytest
from hypothesis import HealthCheck, settings
from pydantic import SecretStr
from sqlalchemy import Engine, event

from tests import builds  # noqa: F401 (it makes the folder that the workers share)
from tests.postgres import postgres
from tests.processes import Serve
from tests.properties import examples

settings.register_profile(
    "seeded", examples(60), derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The files that take longest start first, so that no worker is left with one of them at the end.
# Those that mostly wait are kept apart, or the cores would be idle.
SLOWEST = (
    *("test_faults", "exclusions/test_laws", "jobs/test_durability", "cli/test_rehearse", "web/", "doctor/", "jobs/"),
    *("features/", "exclusions/formats/test_cpp", "git/test_damage", "failures/test_pytest"),
)

Serve.is_forked = True
gc.set_threshold(50_000)  # By default, the collector takes a twentieth of the time.
os.environ["GIT_TEST_FSYNC"] = "0"  # No test cuts the power.


@event.listens_for(Engine, "connect")
def _without_fsync(connection, _record):
    if isinstance(connection, sqlite3.Connection):
        with suppress(sqlite3.DatabaseError):  # A test may have damaged the file, for the bot to notice.
            connection.execute("PRAGMA synchronous=OFF")


def pytest_xdist_auto_num_workers():
    """Tests that wait for a server or a retry would otherwise leave a core idle."""
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ:
        return None
    return 2 + (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    def place(item):
        starts = (rank for rank, start in enumerate(SLOWEST) if item.nodeid.startswith(f"tests/{start}"))
        return next(starts, len(SLOWEST)), -sizes[item.path]

    if hasattr(config, "workerinput"):
        sizes = Counter(item.path for item in items)
        items.sort(key=place)
    gc.freeze()  # What has been imported stays, and need not be searched for garbage.


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish():
    gc.collect()
    gc.freeze()  # pytest collects five more times, which takes seconds.


def pytest_terminal_summary(terminalreporter):
    reasons = (report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    if tools := sorted({reason.partition("missing tool: ")[2] for reason in reasons} - {""}):
        terminalreporter.write_line(f"Skipped the tests that need: {', '.join(tools)}. `.ci/run` installs them all.")
    if terminalreporter.config.option.markexpr == "not slow":
        terminalreporter.write_line("Left out the tests that are marked slow. `make test-all` and CI run them.")


@pytest.fixture
def github(tmp_path):
    from bot.sandbox.github import GitHub

    with GitHub(tmp_path) as github:
        yield github


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    """One server for all conversations, each in a repository of its own. TEST_DATABASE=postgres runs them there."""
    from bot import logs
    from bot.sandbox.stage import Stage

    logs.configure("warning")
    with ExitStack() as stack:
        url = stack.enter_context(postgres()).url if os.environ.get("TEST_DATABASE") == "postgres" else ""
        yield stack.enter_context(Stage(tmp_path_factory.mktemp("stage"), database_url=SecretStr(url)))
