import hmac
import json

import pytest

from bot.sandbox.loopback import Listener, Response


@pytest.fixture
def received(github):
    requests = []
    listener = Listener(lambda request: requests.append(request) or Response(202))
    github.webhook_url = f"{listener.url}/webhook"
    yield requests
    listener.stop()


def test_only_subscribed_events_arrive_and_are_signed(github, repo, received):
    github.app.events = ["issue_comment"]
    repo.open_pull({"x": "1"}).comment("/disable gfx942")
    github.flush()
    [request] = received
    signature = hmac.digest(github.app.webhook_secret.encode(), request.body, "sha256").hex()
    assert (request.path, request.headers["x-hub-signature-256"]) == ("/webhook", f"sha256={signature}")
    assert "pull_request" in json.loads(request.body)["issue"]


def test_held_webhooks_go_as_rearranged(github, repo, received):
    with github.holding_webhooks() as held:
        repo.open_issue("T").close()
        github.flush()
        assert received == []
        held[:] = [held[1], held[0], held[1]]
    github.flush()
    assert [json.loads(request.body)["action"] for request in received] == ["closed", "opened", "closed"]


def test_a_failed_delivery_is_listed_and_can_be_sent_again(github, repo, app, received, clock):
    url, github.webhook_url = github.webhook_url, None
    repo.open_issue("T").close()
    github.flush()
    github.webhook_url = url
    newest = app.get("/app/hook/deliveries?per_page=1")
    [failed] = app.get(newest.links["next"]["url"]).json()
    assert (failed["action"], failed["status_code"]) == ("opened", 502)
    github.redeliver(github.deliveries[0])
    github.flush()
    assert [request.headers["x-github-delivery"] for request in received] == [failed["guid"]]
    clock.advance(days=4)
    assert app.get("/app/hook/deliveries").json() == []
