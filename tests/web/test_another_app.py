"""A server that goes on with another App, in the same database."""

import pytest

from bot.context.runtime import Runtime
from bot.events import InstallationChanged, RepoRef
from bot.features.installations import leave_old_app, on_installation
from bot.github.app import App
from bot.sandbox.stage import settings_for
from bot.store import Database, Repositories

REPOS = [RepoRef(id=n, full_name=f"acme/r{n}", installation_id=7, default_branch="main", private=False) for n in (1, 2)]


@pytest.fixture
def start(github, tmp_path):
    database = Database(settings_for(github, tmp_path).database)
    database.migrate()
    for repo in REPOS:
        Repositories(database).save(repo)

    def start(app_id, client_id, is_new=False):
        settings = settings_for(github, tmp_path, app_id=app_id, client_id=client_id)
        leave_old_app(runtime := Runtime(settings, App(settings), database, github.now), is_new=is_new)
        return runtime

    yield start
    database.close()


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        (("1", "Iv1"), ("1", ""), True),
        (("1", "Iv1"), ("Iv1", ""), True),
        (("Iv1", ""), ("1", "Iv1"), True),
        (("1", ""), ("2", ""), False),
        (("1", "Iv1"), ("2", "Iv1"), False),
        (("1", "Iv1"), ("1", "Iv1", True), False),  # another GitHub may give the same id
    ],
)
def test_only_another_app_unlists_the_repositories(start, before, after, is_same):
    assert Repositories(start(*before).database).active() == REPOS
    assert Repositories(start(*after).database).active() == (REPOS if is_same else [])


def test_repositories_return_together_and_stay_closed_until_github_is_asked(start):
    runtime, queued = start("2", "", is_new=True), []
    added = tuple(repo.model_copy(update={"installation_id": 8, "default_branch": ""}) for repo in REPOS)
    event = InstallationChanged(installation_id=8, action="created", added=added)
    on_installation(runtime, event, lambda later, _: queued.append(later.repo))
    back = [
        (repo.installation_id, repo.default_branch, repo.private) for repo in Repositories(runtime.database).active()
    ]
    assert back == [(8, "main", True)] * 2 and tuple(queued) == added
