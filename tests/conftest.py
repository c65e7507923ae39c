import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings
from pydantic import SecretStr

from tests.postgres import postgres

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter):
    reasons = (report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    if tools := sorted({reason.partition("missing tool: ")[2] for reason in reasons} - {""}):
        terminalreporter.write_line(f"Skipped the tests that need: {', '.join(tools)}. `.ci/run` installs them all.")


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
