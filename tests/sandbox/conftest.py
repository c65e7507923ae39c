import pytest

from bot.sandbox.github import GitHub
from tests.sandbox.clients import Clock, app_client, installation_client


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def github(tmp_path, clock):
    with GitHub(tmp_path, clock) as github:
        yield github


@pytest.fixture
def repo(github):
    return github.create_repo("acme/widgets", {"README.md": "one\n", "src/a.txt": "a\n", "src/b.txt": "b\n"})


@pytest.fixture
def app(github):
    with app_client(github) as client:
        yield client


@pytest.fixture
def api(repo):
    """The App as installed, with paths relative to the repository."""
    with installation_client(repo) as client:
        yield client
