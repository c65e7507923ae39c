"""The client on a machine whose clock is wrong."""

import time
from contextlib import closing

import pytest

from bot.github import Rejected, Unavailable, clock
from bot.github.app import App
from bot.github.repository import Repository
from bot.sandbox.stage import settings_for


@pytest.fixture
def api(github, tmp_path):
    repo = github.create_repo("acme/widgets", {"a": "1"})
    with closing(App(settings_for(github, tmp_path))) as app:
        yield Repository(app.installation(repo.installation.id), repo.full_name)


def test_a_wrong_clock_costs_one_request_each_time_that_it_is_set(github, api, monkeypatch):
    for ahead in (120, -600, 600, 0, 86_400):
        monkeypatch.setattr(clock, "time", lambda ahead=ahead: time.time() + ahead)
        github.requests.clear()
        for _ in range(2):
            api.installation.forget_token()
            assert api.describe()
        assert [request.status for request in github.requests] == [401, 201, 200, 201, 200]


def test_a_refused_time_that_cannot_be_corrected_is_retried_and_a_wrong_id_is_not(github, api, monkeypatch):
    github.fail("POST", "access_tokens", 401, 2, message="'Expiration time' claim ('exp') is too far in the future")
    with pytest.raises(Unavailable, match="clock"):
        api.describe()
    monkeypatch.setattr(github.app, "id", 7)
    with pytest.raises(Rejected, match="Issuer"):
        api.describe()


@pytest.mark.parametrize("ahead", [600, -600])
def test_the_end_of_a_rate_limit_is_given_by_this_machines_clock(github, api, monkeypatch, ahead):
    monkeypatch.setattr(clock, "time", lambda: time.time() + ahead)
    answer = api.installation.send("GET", api.root)
    assert int(answer.headers["x-ratelimit-reset"]) - clock.time() == pytest.approx(3600, abs=60)
