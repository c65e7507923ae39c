import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.jobs.job import backoff
from bot.sandbox.github import GitHub
from tests.features.project import FILES
from tests.processes import Serve, eventually


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path) as github:
        yield github


@pytest.fixture
def pull(github):
    return github.create_repo("acme/widgets", FILES).open_pull({"kernel.hip": ""})


def serve(github, tmp_path, **settings):
    server = Serve(github, tmp_path / "server", **settings)
    github.flush()
    github.webhook_url = f"{server.url}/webhook"
    return server


def answers(pull):
    return [comment.body for comment in pull.comments if comment.author != "maintainer"]


@pytest.mark.parametrize("last_request", ["/reactions", "/git/refs", "/pulls"])
def test_an_acknowledged_command_survives_kill_9(github, pull, tmp_path, last_request):
    with serve(github, tmp_path) as server:
        github.after_request = lambda request: (
            request.method == "POST" and request.path.endswith(last_request) and server.process.kill()
        )
        pull.comment("/disable gfx942 Rope.Rotate")
        server.process.wait(60)
        github.after_request = None
        server.start()
        [answer] = eventually(lambda: answers(pull))
        [opened] = pull.repo.pulls[1:]
        assert opened.url in answer


def test_jobs_wait_out_an_outage_also_over_a_restart(github, pull, tmp_path):
    with serve(github, tmp_path) as server:
        github.down = True
        pull.comment("/help")
        eventually(lambda: server.log.count('"job retried"') > 1)
        server.kill()
        github.down = False
        server.start()
        eventually(lambda: answers(pull))
        github.redeliver(next(one for one in github.deliveries if one.event == "issue_comment"))
        github.flush()
        time.sleep(0.5)
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert len(answers(pull)) == 1
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert all(
        line["delivery"] and line["repository"] == "acme/widgets" for line in lines if line.get("job") == "commented"
    )
    assert not any(secret in server.log for secret in (*github.tokens, github.app.webhook_secret))


def test_the_one_who_asked_is_told_when_a_job_fails_for_good(github, pull, tmp_path):
    github.fail("POST", "/git/trees", times=100)
    with serve(github, tmp_path, retry_hours=0.0005):
        pull.comment("/disable gfx942 Rope.Rotate")
        [answer] = eventually(lambda: answers(pull))
    assert "stopped trying: GitHub answered 502" in answer


@given(st.integers(0, 10_000), st.floats(0, 10**6))
def test_the_first_retries_come_quickly_and_none_is_far_off(retries, waited):
    assert 0 < backoff(retries, waited) <= (10 if retries < 3 or waited < 50 else 600)
