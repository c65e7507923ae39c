import os
from typing import NamedTuple

import pytest

from bot.cli import main
from tests.sandbox.openapi import PACKAGES, violations


class Answer(NamedTuple):
    status: int
    text: str


@pytest.fixture
def doctor(github, tmp_path, monkeypatch, capsys):
    """Runs `disablebot doctor` against the stand-in. Afterwards every request must fit GitHub's description."""
    for name in [name for name in os.environ if name.startswith("DISABLEBOT_")]:
        monkeypatch.delenv(name)
    settings = {
        "APP_ID": github.app.id,
        "PRIVATE_KEY": github.app.private_key,
        "WEBHOOK_SECRET": github.app.webhook_secret,
        "GITHUB_API_URL": github.api_url,
        "DATA_DIR": tmp_path / "data",
        "WRITES_PER_MINUTE": 10**6,
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"DISABLEBOT_{name}", str(value))
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["doctor", *arguments])
        return Answer(status, "".join(capsys.readouterr()))

    yield run
    if PACKAGES.exists():  # tests/sandbox reports it when the description is missing
        assert not violations(github.requests)
