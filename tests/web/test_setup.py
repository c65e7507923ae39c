import html
import json
import re
import socket
import threading

import httpx
import pytest

from bot import settings
from bot.github.manifest import Choices, api_of, origin_of
from bot.github.permissions import EVENTS, PERMISSIONS
from bot.sandbox.sample import FILES
from bot.web.setup import Setup
from tests.processes import Serve, eventually

NO_CREDENTIALS = dict.fromkeys(("app_id", "private_key", "webhook_secret"), "")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISABLEBOT_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


class Visit:
    """Goes through set-up as a browser would, against a server in this process."""

    def __init__(self, setup, github):
        self.setup, self.github = setup, github
        self.url, _, self.key = setup.link.partition("/setup?key=")

    def review(self, **fields):
        query = {"key": self.key, "site": self.github.url, "address": self.url} | fields
        return httpx.get(f"{self.url}/setup/review", params=query)

    def return_url(self, **fields):
        form = re.search(r'action="([^"]*)">\s*<input [^>]*value="([^"]*)"', self.review(**fields).text)
        action, manifest = map(html.unescape, form.groups())
        assert action.startswith(self.github.url)
        return httpx.post(action, data={"manifest": manifest}).headers["location"]


@pytest.fixture
def visit(github):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        setup = Setup(settings.load(), listener)
        thread = threading.Thread(target=setup.serve)
        thread.start()
        yield Visit(setup, github)
        setup.stop()
        thread.join()


@pytest.mark.parametrize("reachable", [True, False])
def test_from_nothing_to_an_answer_in_one_process(page, github, tmp_path, reachable):
    repo = github.create_repo("acme/widgets", FILES, private=True, installed=False)
    with Serve(github, tmp_path, **NO_CREDENTIALS) as serve:
        link = re.search(r"http://\S+/setup\?key=\S+", serve.log)[0]
        page.goto(link)
        page.get_by_label("Organisation").fill("acme")
        page.get_by_label("GitHub cannot reach").set_checked(not reachable)
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name="Create the App on GitHub").click()
        page.wait_for_url(f"{serve.url}/?installation_id=*", timeout=90_000)

        assert (github.app.owner, github.app.events) == ("acme", list(EVENTS))
        assert github.app.permissions == {name: level for name, (level, _) in PERMISSIONS.items()}
        assert (github.webhook_url == f"{serve.url}/webhook") == reachable
        assert (tmp_path / "data/credentials.json").stat().st_mode & 0o777 == 0o600

        page.get_by_role("link", name="Sign in with GitHub").click()
        eventually(lambda: page.goto(f"{serve.url}/repos/acme/widgets") and "Legacy.Tiles" in page.inner_text("main"))
        pull = repo.open_pull({"kernel.hip": "//\n"})
        pull.comment("/help", by="maintainer")
        eventually(lambda: any(comment.author == github.app.login for comment in pull.comments))
        assert page.goto(link).status == 404

        serve.kill()
        serve.start()
        assert page.goto(link).status == 404
        assert serve.log.count("/setup?key=") == 1
        assert github.app.client_secret not in serve.log and github.app.webhook_secret not in serve.log


@pytest.mark.parametrize("path", ["/", "/setup", "/setup/review", "/setup/done", "/repos/a/b"])
@pytest.mark.parametrize("key", ["", "wrong", "é"])
def test_closed_without_the_link(visit, path, key):
    response = httpx.get(visit.url + path, params={"key": key, "state": key, "code": "x"})
    assert response.status_code == 403 and visit.key not in response.text


def test_a_code_without_our_state_is_not_used(visit, github):
    back = httpx.URL(visit.return_url())
    assert httpx.get(back.copy_set_param("state", "other")).status_code == 403
    assert github.manifest_codes and not visit.setup.is_done


def test_a_lab_with_no_public_address(visit, github):
    assert httpx.get(visit.return_url(poll="on", workflows="on", members="on")).status_code == 303
    assert github.webhook_url.startswith(github.api_url)  # active, and at no third party
    assert (github.app.permissions["workflows"], github.app.permissions["members"]) == ("write", "read")
    stored = settings.load()
    assert (stored.poll, stored.github_api_url, stored.public_url) == (True, github.api_url, visit.url)
    assert stored.pem() == github.app.private_key and not stored.needs_setup and not stored.missing_credentials()


def test_an_outage_or_a_full_disk_loses_nothing(visit, github, data):
    back = visit.return_url(poll="on")
    github.fail("POST", "conversions")
    assert httpx.get(back).status_code == 502
    data.rmdir()
    assert "could not be saved" in httpx.get(back).text
    data.mkdir()
    assert httpx.get(back).status_code == 303
    assert settings.load().client_id == github.app.client_id


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"organisation": "a/../b"}, "Give only its name"),
        ({"site": "javascript://x/y"}, "Give only the server"),
        ({"site": "https://["}, "Give only the server"),
        ({"address": "https://bot.example.com/path"}, "with no path"),
        ({"address": "https://["}, "with no path"),
        ({"site": "github.com"}, "Tick this box"),
    ],
)
def test_a_wrong_answer_is_explained(visit, fields, advice):
    response = visit.review(**fields)
    assert response.status_code == 422 and advice in response.text


@pytest.mark.parametrize(
    ("typed", "organisation", "api", "form"),
    [
        ("https://GitHub.com/", "", "https://api.github.com", "https://github.com"),
        ("github.com", "ROCm", "https://api.github.com", "https://github.com/organizations/ROCm"),
        (" git.example.com ", "", "https://git.example.com/api/v3", "https://git.example.com"),
        ("https://git.example.com/api/v3/", "", "https://git.example.com/api/v3", "https://git.example.com"),
        ("acme.ghe.com", "", "https://api.acme.ghe.com", "https://acme.ghe.com"),
    ],
)
def test_where_the_manifest_goes(typed, organisation, api, form):
    choices = Choices(api_of(origin_of(typed)), "https://bot.example.com", organisation)
    assert (choices.api_url, choices.form_url, choices.faults) == (api, f"{form}/settings/apps/new", [])


def test_the_environment_wins(data, monkeypatch):
    data.mkdir()
    (data / "credentials.json").write_text(json.dumps({"app_id": "1", "client_id": "a", "public_url": "http://old"}))
    monkeypatch.setenv("DISABLEBOT_PUBLIC_URL", "https://new/")
    assert (settings.load().public_url, settings.load().client_id) == ("https://new", "a")
    monkeypatch.setenv("DISABLEBOT_APP_ID", "2")
    assert settings.load().client_id == ""  # they are another App's


def test_some_credentials_or_damaged_ones_start_no_set_up(data, monkeypatch):
    assert settings.load().needs_setup
    monkeypatch.setenv("DISABLEBOT_APP_ID", "2")
    assert not settings.load().needs_setup
    data.mkdir()
    (data / "credentials.json").write_text("{")
    with pytest.raises(settings.SettingsError, match="is damaged"):
        settings.load()
