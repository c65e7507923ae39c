import httpx
import pytest

from bot.sandbox.stage import settings_for
from tests.web.conftest import make_project
from tests.web.serving import PATIENCE, web_process


@pytest.mark.parametrize("dashboard", [True, False])
def test_the_page_is_styled_and_an_empty_server_offers_to_install(page, github, tmp_path, dashboard):
    with web_process(settings_for(github, tmp_path / "data", dashboard=dashboard)) as server:
        for path, status, title in (("/nothing", 404, "no such page"), ("/webhook", 405, "does not take")):
            assert page.goto(server.url + path, timeout=PATIENCE * 1000).status == status
            assert title in page.get_by_role("heading").inner_text()
            assert page.evaluate("getComputedStyle(document.querySelector('.card')).textAlign") == "center"
        assert httpx.put(f"{server.url}/webhook", timeout=PATIENCE).headers["allow"] == "POST"

        for _ in range(2):
            page.goto(server.url)
            install = page.get_by_role("link", name="Install the App").get_attribute("href")
            assert install == f"{github.url}/apps/disablebot/installations/new"
        assert [request.path for request in github.requests] == ["/app"]


def test_without_github_the_link_leads_to_the_list_of_apps(github, tmp_path):
    github.down = True
    with web_process(settings_for(github, tmp_path / "data")) as server:
        for path in ("/", "/setup"):
            assert f'"{github.url}/settings/apps">Install' in httpx.get(server.url + path, timeout=PATIENCE).text
    assert len(github.requests) == 1


def test_it_does_not_tell_which_private_repositories_exist(stage, no_pause, visitor):
    name, client = make_project(stage, private=True).repo.full_name, visitor()
    for method, path, status in (("GET", "/nothing", 404), ("POST", "", 405), ("DELETE", "/grid", 405)):
        real, made_up = (client.request(method, f"/repos/{one}{path}") for one in (name, "no/such"))
        assert (real.status_code, real.text) == (made_up.status_code, made_up.text) and real.status_code == status
