import pytest

from bot.sandbox.sample import FILES


@pytest.fixture
def pull(github):
    with github.holding_webhooks() as held:
        pull = github.create_repo("acme/widgets", FILES).open_pull({"kernel.hip": ""})
        held.clear()
    return pull
