import pytest

from bot.sandbox.github import GitHub
from bot.sandbox.sample import FILES


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path) as github:
        yield github


@pytest.fixture
def pull(github):
    with github.holding_webhooks() as held:
        pull = github.create_repo("acme/widgets", FILES).open_pull({"kernel.hip": ""})
        held.clear()
    return pull
