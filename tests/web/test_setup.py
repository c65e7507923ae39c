import html
import json
import re
import socket
import threading
from contextlib import ExitStack
from functools import partial

import httpx
import pytest

from bot import settings
from bot.github.manifest import Choices, address_of, api_of, origin_of
from bot.github.permissions import EVENTS, PERMISSIONS
from bot.sandbox.sample import FILES
from bot.web.setup import Setup
from tests.processes import Serve, eventually
from tests.web.serving import PATIENCE, web_process

get = partial(httpx.get, timeout=PATIENCE)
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
        return get(f"{self.url}/setup/review", params=query)

    def return_url(self, **fields):
        form = re.search(r'action="([^"]*)">\s*<input [^>]*value="([^"]*)"', self.review(**fields).text)
        action, manifest = map(html.unescape, form.groups())
        assert action.startswith(self.github.url)
        return httpx.post(action, data={"manifest": manifest}, timeout=PATIENCE).headers["location"]


@pytest.fixture
def start(github):
    """Starts set-up in this process. Its socket stays open afterwards, as it does for the real server."""
    with ExitStack() as stack:

        def start(**overrides):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            visit = Visit(Setup(settings.load(**overrides), listener), github)
            visit.listener, visit.thread = listener, threading.Thread(target=visit.setup.serve, daemon=True)
            visit.thread.start()
            stack.callback(visit.thread.join)
            stack.callback(visit.setup.stop)
            return visit

        yield start


@pytest.fixture
def visit(start):
    return start()


@pytest.fixture
def page(page):
    page.context.set_default_timeout(PATIENCE * 1000)
    return page


@pytest.fixture
def process(github, tmp_path):
    """Starts `disablebot serve` without credentials, and kills it even if it never came to answer."""
    with ExitStack() as stack:

        def process(*arguments, **values):
            serve = Serve(github, tmp_path, *arguments, **NO_CREDENTIALS | values)
            serve.spawn()
            stack.callback(serve.kill)
            return serve

        yield process


def link_of(serve, start=1):
    def printed():
        assert serve.process.poll() is None, serve.log
        return re.findall(r"http://\S+/setup\?key=\S+(?=\n)", serve.log)[start - 1 :]

    return eventually(printed, PATIENCE)[0]


def create_app(page):
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Create the App on GitHub").click()


def heading(page):
    return page.get_by_role("heading", level=1).inner_text()


def despite_load(github, condition):
    """GitHub gives up on a delivery after ten seconds. Deliver those again, or the bot would take five minutes."""

    def holds():
        github.flush()
        for delivery in {delivery.guid: delivery for delivery in github.deliveries}.values():
            if delivery.status == "timed out":
                github.redeliver(delivery)
        return condition()

    eventually(holds, PATIENCE)


def answers_help(repo):
    pull = repo.open_pull({"kernel.hip": "//\n"})
    pull.comment("/help", by="maintainer")
    despite_load(repo.github, lambda: any(comment.author == repo.github.app.login for comment in pull.comments))


@pytest.mark.timeout(2 * PATIENCE)
def test_from_nothing_to_an_answer_and_then_anew(page, github, process, data):
    repo, serve = github.create_repo("acme/widgets", FILES, private=True, installed=False), process()
    public = github.create_repo("acme/gadgets", {"a": "1"}, installed=False)
    page.goto(link := link_of(serve))
    page.get_by_label("Organisation").fill("acme")
    page.get_by_label("GitHub cannot reach").uncheck()
    create_app(page)
    page.wait_for_url(f"{serve.url}/?installation_id=*")

    assert (github.app.owner, github.app.events) == ("acme", list(EVENTS))
    assert github.app.permissions == {name: level for name, (level, _) in PERMISSIONS.items()}
    assert github.webhook_url == f"{serve.url}/webhook"
    assert (data / "credentials.json").stat().st_mode & 0o777 == 0o600

    page.get_by_role("link", name="Sign in with GitHub").click()
    page.get_by_role("button", name="Sign out").wait_for()
    dashboard = f"{serve.url}/repos/acme/widgets"
    despite_load(github, lambda: "Legacy.Tiles" in page.request.get(dashboard).text())
    answers_help(repo)
    despite_load(github, lambda: public.full_name in get(serve.url).text)
    assert page.goto(link) and heading(page) == "Already set up"
    assert github.app.client_secret not in serve.log and github.app.webhook_secret not in serve.log

    serve.kill()
    (data / "credentials.json").unlink()
    github.webhook_url = None
    for each in (repo, public):
        each.uninstall()  # The server does not hear of it, as when the old App is deleted.
    github.flush()
    github.deliveries.clear()
    github.fail("GET", "^/app/installations$", times=1000)  # It must not need GitHub to find that out.
    serve.spawn()
    page.goto(link_of(serve, start=2))
    github.repositories.clear()  # The new App is installed nowhere.
    create_app(page)
    page.wait_for_url("**/installations/new")
    page.goto(serve.url)
    assert "No repositories to show" in page.inner_text("main")
    assert get(f"{serve.url}/repos/{public.full_name}").status_code == 404

    github.repositories.append(repo)
    repo.install()
    despite_load(github, lambda: "Legacy.Tiles" in page.request.get(dashboard).text())
    assert "/help" in page.request.get(f"{dashboard}/activity").text()


@pytest.mark.timeout(2 * PATIENCE)
def test_polling_without_a_dashboard(page, github, process):
    repo, serve = github.create_repo("acme/widgets", FILES, installed=False), process("--poll", dashboard=False)
    page.goto(link_of(serve))
    assert page.get_by_label("GitHub cannot reach").is_checked()
    create_app(page)
    page.wait_for_url(f"{serve.url}/?installation_id=*")
    assert heading(page) == "Set-up is finished" and github.webhook_url.startswith(github.api_url)
    answers_help(repo)

    serve.kill()
    assert "FAIL  server: polling is on" in serve.run("doctor").stdout


def test_every_way_back_into_set_up(page, visit, github):
    def is_told(of_a_second_app):
        assert heading(page) == "Already set up" and page.get_by_role("alert").count() == of_a_second_app
        assert page.get_by_role("link", name="Install the App").get_attribute("href") == install
        assert page.get_by_role("link", name="list of Apps").get_attribute("href") == apps

    install, apps = f"{github.url}/apps/disablebot/installations/new", f"{github.url}/organizations/acme/settings/apps"
    first, second = (visit.return_url(organisation="acme") for _ in range(2))
    ways = {first: False, second: True, visit.setup.link: False, str(visit.review().url): False}
    with pytest.MonkeyPatch.context() as patch:  # Hold the hand-over open.
        patch.setattr(visit.setup, "stop", lambda: None)
        tab = threading.Thread(target=get, args=[first], daemon=True)
        tab.start()
        eventually(lambda: visit.setup.is_done, PATIENCE)
        for address, of_a_second_app in ways.items():
            page.goto(address)
            is_told(of_a_second_app)
    visit.setup.stop()
    tab.join()
    visit.thread.join()

    github.down = True
    with web_process(settings.load(), listener=visit.listener):
        for address, of_a_second_app in ways.items():
            page.goto(address)
            is_told(of_a_second_app)
        page.get_by_role("link", name="Open the dashboard").click()
        assert page.get_by_role("link", name="Install the App").get_attribute("href") == install
    assert len(github.manifest_codes) == 1  # The second App's keys were never asked for.


def test_an_address_without_a_scheme_or_with_the_wrong_one(page, start, github):
    visit = start(github_api_url=github.api_url)
    address, host = page.get_by_label("This server's address"), visit.url.removeprefix("http://")
    page.goto(visit.setup.link)
    address.fill(f"https://{host}")
    page.get_by_role("button", name="Continue").click()
    assert f"reaches that port as {visit.url}" in page.get_by_role("alert").inner_text()

    address.fill("bot.example.com")
    page.get_by_role("button", name="Continue").click()
    assert "Check that https://bot.example.com/healthz answers" in page.get_by_role("status").inner_text()
    page.get_by_role("link", name="Back").click()

    address.fill(host)
    page.get_by_role("button", name="Continue").click()
    page.get_by_text(f"This server's address is {visit.url}.").wait_for()
    assert not page.get_by_role("status").count()
    page.get_by_role("button", name="Create the App on GitHub").click()
    page.wait_for_url("**/installations/new")
    assert settings.load().public_url == visit.url


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("127.0.0.1:8000", "http://127.0.0.1:8000"),
        ("Localhost:9/", "http://localhost:9"),
        ("[::1]:8000", "http://[::1]:8000"),
        ("10.1.2.3", "http://10.1.2.3"),
        ("lab-box:8000", "http://lab-box:8000"),
        ("bot.corp.internal", "https://bot.corp.internal"),
        ("bot.example.com", "https://bot.example.com"),
        ("in-use.example.com:8000", "http://in-use.example.com:8000"),
    ],
)
def test_the_scheme_that_an_address_gets(typed, address):
    assert address_of(typed, "http://in-use.example.com:8000") == address


@pytest.mark.parametrize(
    ("headers", "origin"),
    [
        ({"Host": "bot.example.com"}, "https://bot.example.com"),
        ({"Host": "bot.example.com", "Referer": "http://bot.example.com/"}, "http://bot.example.com"),
        ({"Host": "upstream:8000", "Referer": "https://bot.example.com/"}, "https://bot.example.com"),
        ({"Host": "localhost:9000", "Referer": "https://other.example.com/"}, "http://localhost:9000"),
    ],
)
def test_github_returns_to_where_the_browser_is(visit, headers, origin):
    query = {"key": visit.key, "address": "https://bot.example.com"}
    text = html.unescape(get(f"{visit.url}/setup/review", params=query, headers=headers).text)
    assert f'"redirect_url": "{origin}/setup/done"' in text


@pytest.mark.parametrize("poll", [True, False])
def test_the_form_follows_the_setting_for_polling(page, start, github, monkeypatch, poll):
    monkeypatch.setenv("DISABLEBOT_POLL", str(poll))
    visit = start()
    page.goto(visit.setup.link)
    box = page.get_by_label("GitHub cannot reach")
    assert box.is_disabled() and box.is_checked() == poll and "DISABLEBOT_POLL" in page.inner_text("main")
    assert ("start the server again with" in visit.review(site="github.com", poll="on").text) != poll
    get(visit.return_url(**{} if poll else {"poll": "on"}))
    assert github.webhook_url.startswith(github.api_url) == settings.load().created().poll == poll


def test_an_unknown_address_or_attempt_during_set_up(visit):
    for method, path, status in (("GET", "/nothing", 404), ("PUT", "/setup", 405), ("GET", "/setup/done?code=x", 403)):
        response = httpx.request(method, visit.url + path, timeout=PATIENCE)
        assert response.status_code == status and "disablebot serve</code> printed" in response.text
    assert "If GitHub has just created an App for you, delete it" in response.text


@pytest.mark.parametrize("path", ["/", "/setup", "/setup/review", "/setup/done", "/repos/a/b"])
@pytest.mark.parametrize("key", ["", "wrong", "é"])
def test_closed_without_the_link(visit, path, key):
    response = get(visit.url + path, params={"key": key, "state": key, "code": "x"})
    assert response.status_code == 403 and visit.key not in response.text


def test_a_code_without_our_state_is_not_used(visit, github):
    back = httpx.URL(visit.return_url())
    assert get(back.copy_set_param("state", "other")).status_code == 403
    assert github.manifest_codes and not visit.setup.is_done


def test_a_lab_with_no_public_address(visit, github):
    assert get(visit.return_url(poll="on", workflows="on", members="on")).status_code == 303
    assert github.webhook_url.startswith(github.api_url)  # active, and at no third party
    assert (github.app.permissions["workflows"], github.app.permissions["members"]) == ("write", "read")
    stored = settings.load()
    assert (stored.poll, stored.github_api_url, stored.public_url) == (True, github.api_url, visit.url)
    assert stored.pem() == github.app.private_key and not stored.needs_setup and not stored.missing_credentials()


def test_an_outage_or_a_full_disk_loses_nothing(visit, github, data):
    back = visit.return_url(poll="on")
    github.fail("POST", "conversions")
    assert get(back).status_code == 502
    data.rmdir()
    assert "could not be saved" in get(back).text
    data.mkdir()
    assert get(back).status_code == 303
    assert settings.load().client_id == github.app.client_id


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"organisation": "a/../b"}, "Give only its name"),
        ({"site": "javascript://x/y"}, "Give only the server"),
        ({"site": "https://["}, "Give only the server"),
        ({"address": "https://bot.example.com/path"}, "with no path"),
        ({"address": "https://["}, "with no path"),
        ({"address": "localhost:99999"}, "with no path"),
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
