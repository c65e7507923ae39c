import httpx
import pytest
import sqlalchemy

from bot.store import Records
from bot.web.dashboard.sessions import SESSION
from tests.processes import eventually
from tests.sandbox.openapi import PACKAGES, violations
from tests.web.conftest import make_project
from tests.web.serving import PATIENCE, web_process


@pytest.fixture(scope="module")
def export(stage, no_pause):
    return f"/repos/{make_project(stage, private=True).repo.full_name}/disabled.csv"


def status(server, path, cookie):
    return httpx.get(server.url + path, headers={"Cookie": f"{SESSION}={cookie}"}, timeout=PATIENCE).status_code


def test_no_copy_of_the_cookie_works_in_any_process(page, stage, visitor, export):
    page.goto(f"{stage.server.url}/sign-in", timeout=PATIENCE * 1000)
    [copy] = [cookie["value"].strip('"') for cookie in page.context.cookies() if cookie["name"] == SESSION]
    elsewhere = visitor("maintainer")
    with web_process(stage.server.runtime.settings, stage.clock) as other:
        assert status(other, export, copy) == 200
        stage.github.down = True  # so the token is not revoked
        page.get_by_role("button", name="Sign out").click()
        page.get_by_role("link", name="Sign in", exact=True).wait_for()
        stage.github.down = False
        for spelling in (copy, f"{copy}=="):  # both decode to the same bytes
            assert status(stage.server, export, spelling) == status(other, export, spelling) == 404
    with web_process(stage.server.runtime.settings, stage.clock) as restarted:
        assert status(restarted, export, copy) == 404
    assert elsewhere.get(export).status_code == 200


def test_github_revokes_that_one_token(stage, visitor):
    visitor("maintainer")
    client, first = visitor("maintainer"), len(stage.github.requests)
    *_, other, token = (secret for secret in stage.github.tokens if secret.startswith("ghu_"))
    client.post("/sign-out")
    [sent] = eventually(lambda: [r for r in stage.github.requests[first:] if r.method == "DELETE" and r.status])
    assert (sent.status, token in stage.github.tokens, other in stage.github.tokens) == (204, False, True)
    assert not PACKAGES.exists() or not violations([sent])


def test_signing_in_again_ends_the_session_that_it_replaces(stage, visitor, export):
    client = visitor("maintainer")
    copy = client.cookies[SESSION]
    client.get("/sign-in", follow_redirects=True)
    assert (status(stage.server, export, copy), client.get(export).status_code) == (404, 200)


def test_a_sign_out_that_cannot_be_stored_says_so(visitor, monkeypatch):
    def refuse(*_):
        raise sqlalchemy.exc.OperationalError("", None, OSError())

    client = visitor("maintainer")
    monkeypatch.setattr(Records, "put", refuse)
    response = client.post("/sign-out")
    assert response.status_code == 503 and "this browser only" in response.text and SESSION not in client.cookies
