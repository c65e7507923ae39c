"""Servers that sign no commits, organisations with teams, and an API that answers 410."""

import pytest

from bot.jobs.runner import FailedJob
from bot.store import Records
from tests.features.test_installations import active
from tests.features.test_reconcile import open_disable, with_entry


@pytest.fixture
def unsigning(widgets, monkeypatch):
    monkeypatch.setattr(widgets.github, "signs_commits", False)
    return widgets


@pytest.mark.slow
def test_an_unsigned_commit_of_the_bots_own_is_refreshed(unsigning):
    disable = open_disable(unsigning)
    first = disable.head_sha
    unsigning.repo.commit({"CMakeLists.txt": with_entry("Sort.Radix")})
    unsigning.wait(hours=1)
    assert not {first, disable.head_sha} & unsigning.repo.signed_commits
    assert disable.head_sha != first and disable.mergeable and not disable.comments


@pytest.mark.slow
def test_an_amendment_in_the_bots_name_is_still_a_persons(unsigning):
    disable = open_disable(unsigning)
    theirs = disable.push({"NOTES": "mine\n"}, by=unsigning.github.app.login, force=True, message=disable.title)
    unsigning.repo.commit({"CMakeLists.txt": with_entry("Sort.Radix")})
    unsigning.wait(hours=1)
    assert disable.head_sha == theirs and "Someone has pushed" in disable.comments[0].body


@pytest.mark.slow
@pytest.mark.parametrize("granted", [False, True])
def test_a_team_is_asked_only_with_the_permission_and_people_either_way(project, stage, monkeypatch, granted):
    if granted:
        monkeypatch.setitem(stage.github.app.permissions, "members", "read")
    widgets = project(config="pull_request: {reviewers: [acme/kernels, maintainer]}")
    disable = open_disable(widgets)
    assert (disable.reviewers, disable.team_reviewers) == (["maintainer"], ["kernels"] if granted else [])
    assert ["`members: read`" in comment.body for comment in disable.comments] == ([] if granted else [True])


def test_a_410_is_a_failed_job_and_the_repository_stays(widgets):
    widgets.say(widgets.pull(), "/help")
    widgets.github.fail("GET", f"/repos/{widgets.repo.full_name}$", 410, message="This API version is retired.")
    widgets.wait(hours=1)
    records = Records(widgets.stage.server.runtime.database)
    [failed] = records.all(FailedJob)
    records.delete(FailedJob, failed.key)
    assert failed.cause == "GitHub answered 410: This API version is retired."
    assert active(widgets) and widgets.say(widgets.pull(), "/help")
