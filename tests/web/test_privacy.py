"""A webhook is enough to close a repository's pages, and never enough to open them."""

import hmac
import json
import uuid
from urllib.parse import urlencode

import httpx
import pytest

from bot.events import RepoRef
from bot.features import installations
from bot.github import Unavailable
from bot.sandbox.github import GitHub
from bot.sandbox.github.shapes import accounts
from bot.sandbox.stage import settings_for
from bot.store import Repositories
from bot.webhooks import to_event
from tests.web.serving import PATIENCE, web_process


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has no worker, which is as if the queue were busy for ever. Tests run the handlers themselves."""
    folder = tmp_path_factory.mktemp("privacy")
    with GitHub(folder) as github, web_process(settings_for(github, folder / "data")) as server:
        github.webhook_url, server.github = f"{server.url}/webhook", github
        yield server


@pytest.fixture
def repo(server):
    repo = server.github.create_repo(f"acme/{uuid.uuid4().hex}", {"a": "1"})
    yield repo
    server.github.down, server.github.after_request = False, None


def ref_of(repo):
    return RepoRef.model_validate(accounts.repository(repo) | {"installation_id": repo.installation.id})


def is_open(server, repo):
    def get(path):
        return httpx.get(server.url + path, timeout=PATIENCE)

    seen = {get(f"/repos/{repo.full_name}/disabled.json").is_success, repo.full_name in get("/").text}
    assert len(seen) == 1
    return seen.pop()


def announce(repo, private):
    repo.private = private
    repo.fire("repository", "maintainer", lambda: {"action": "privatized" if private else "publicized"})
    repo.github.flush()
    return to_event("repository", repo.github.deliveries[-1].payload)


def test_it_closes_when_the_webhook_arrives(page, server, repo):
    installations.look_up(server.runtime, ref_of(repo))
    assert page.goto(f"{server.url}/repos/{repo.full_name}").status == 200
    repo.github.down = True
    announce(repo, private=True)
    assert page.reload().status == 404 and not is_open(server, repo)


@pytest.mark.parametrize("event", ["workflow_job", "star", "installation_repositories"])
@pytest.mark.parametrize("as_form", [False, True])
def test_any_signed_event_closes_it(server, repo, event, as_form):
    installations.look_up(server.runtime, ref_of(repo))
    repo.private = True
    about = accounts.repository(repo)
    named = {"repositories_added": [about]} if event == "installation_repositories" else {"repository": about}
    text = json.dumps({"action": "queued", "installation": {"id": repo.installation.id}} | named)
    body = (urlencode({"payload": text}) if as_form else text).encode()
    for secret in ("wrong", repo.github.app.webhook_secret):
        assert is_open(server, repo)
        signature = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
        headers = {"X-Hub-Signature-256": signature, "X-GitHub-Event": event, "X-GitHub-Delivery": uuid.uuid4().hex}
        httpx.post(f"{server.url}/webhook", content=body, headers=headers, timeout=PATIENCE)
    assert not is_open(server, repo)


def test_only_githubs_word_opens_it(server, repo):
    late = announce(repo, private=False)
    installations.look_up(server.runtime, late.repo)
    announce(repo, private=True)
    repo.github.redeliver(repo.github.deliveries[-2])
    repo.github.flush()
    Repositories(server.runtime.database).save(late.repo)  # as a job that listed it before the change
    assert not is_open(server, repo)
    installations.on_repository(server.runtime, late, None)
    assert installations.current(server.runtime, late.repo, recheck=False).private and not is_open(server, repo)

    installations.on_repository(server.runtime, announce(repo, private=False), None)
    assert is_open(server, repo)


def test_an_answer_from_before_the_change_does_not_open_it(server, repo):
    def make_private(request):
        if request.path == f"/repos/{repo.full_name}":
            announce(repo, private=True)

    repo.github.after_request = make_private
    assert not installations.look_up(server.runtime, ref_of(repo)).private
    assert not is_open(server, repo)


@pytest.mark.parametrize("is_known", [True, False])
def test_polled_events_follow_the_same_rule(server, repo, is_known):
    """A known repository gets an event that says private, and an unknown one gets a late event that says public."""
    ref = ref_of(repo)
    if is_known:
        installations.look_up(server.runtime, ref)
    repo.private = repo.github.down = True
    with pytest.raises(Unavailable, match="503"):
        installations.current(server.runtime, ref_of(repo) if is_known else ref, recheck=False)
    assert not is_open(server, repo)


def test_a_late_webhook_closes_a_public_repository_only_until_its_next_job(server, repo):
    installations.look_up(server.runtime, ref_of(repo))
    announce(repo, private=True)
    repo.private = False
    installations.current(server.runtime, ref_of(repo), recheck=False)
    assert is_open(server, repo)
