import pytest

from tests.web.conftest import HOSTILE

TABS = {
    "By GPU": "Tests by GPU",
    "Flakiest": "Flakiest tests",
    "Trend": "Disabled tests over time",
    "Activity": "Activity",
    "Disabled": "Disabled tests",
}


@pytest.fixture
def home(stage, busy):
    yield f"{stage.server.url}/repos/{busy.repo.full_name}"
    stage.github.browser_user = "maintainer"


@pytest.fixture
def inside(page, stage, home):
    stage.github.browser_user = "reader"
    page.goto(home)
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.wait_for_url(home)
    return page


def heading(page):
    return page.get_by_role("heading", level=1).inner_text()


def names(page):
    return page.locator("a.name").all_inner_texts()


def test_sign_in_and_out(inside, home, busy):
    assert heading(inside) == "Disabled tests"
    assert inside.evaluate("document.cookie") == ""
    inside.get_by_role("link", name="disablebot", exact=True).click()
    assert "3 tests disabled" in inside.get_by_role("link", name=busy.repo.full_name).inner_text()
    inside.get_by_role("button", name="Sign out").click()
    assert inside.goto(home).status == 404


def test_a_stranger_who_signs_in(page, stage, home):
    stage.github.browser_user = "stranger"
    page.goto(home)
    page.get_by_role("link", name="Sign in with GitHub").click()
    assert "stranger cannot read it" in page.inner_text("main")


@pytest.mark.parametrize("width", [1280, 340])
def test_every_page_fits_and_keeps_foreign_text_as_text(inside, stage, width):
    asked = []
    inside.on("request", lambda request: asked.append(request.url))
    inside.set_viewport_size({"width": width, "height": 800})

    def check(title):
        inside.wait_for_load_state()
        assert heading(inside) == title
        assert inside.locator("script, main img[src=x], main b").count() == 0
        assert inside.evaluate("document.documentElement.scrollWidth") <= width

    for tab, title in TABS.items():
        inside.get_by_role("navigation", name="Repository").get_by_role("link", name=tab).click()
        check(title)
    assert "<img src=x onerror=alert(2)>" in inside.inner_text("main")
    inside.get_by_role("link", name=HOSTILE).click()
    check(HOSTILE)
    assert HOSTILE in inside.locator("pre").first.inner_text()
    assert all(url.startswith(stage.server.url) for url in asked)


def test_search_by_keyboard(inside):
    inside.keyboard.press("Tab")
    inside.keyboard.press("Enter")  # the link that skips the header
    for _ in range(10):
        if inside.evaluate("document.activeElement.name") != "q":
            inside.keyboard.press("Tab")
    inside.keyboard.type("rope")
    with inside.expect_navigation():
        inside.keyboard.press("Enter")
    assert names(inside) == ["Rope.Rotate"]
    with inside.expect_download() as download:
        inside.get_by_role("link", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 2


def test_the_grid(inside, home):
    inside.goto(f"{home}/grid")
    assert inside.locator(".grid").get_by_role("columnheader").all_inner_texts() == ["Test", "gfx90a", "gfx942"]
    cells = {
        test: [cell.get_attribute("title") for cell in inside.get_by_role("row", name=test).get_by_role("img").all()]
        for test in ("Legacy.Tiles", "Rope.Rotate", "Pool.Trim")
    }
    assert cells == {
        "Legacy.Tiles": ["disabled", "no entry"],
        "Rope.Rotate": ["no entry", "disabled"],
        "Pool.Trim": ["no entry", "proposed"],
    }


def test_a_flakes_runs_are_drawn_in_order(inside, home):
    inside.goto(f"{home}/flaky")
    inside.get_by_role("link", name="Scan.Prefix").click()
    marks = inside.get_by_role("img", name="gfx942: failed 2 of 4 runs").locator("rect").all()
    drawn = sorted((mark.bounding_box()["x"], mark.get_attribute("class")) for mark in marks)
    assert [outcome for _, outcome in drawn] == ["failed", "passed", "failed", "passed"]


def test_light_and_dark(inside):
    def brightness(scheme):
        inside.emulate_media(color_scheme=scheme)
        return int(inside.evaluate("getComputedStyle(document.body).backgroundColor")[4:].partition(",")[0])

    assert brightness("dark") < 50 and brightness("light") > 200


def test_every_link_to_the_stand_in_leads_to_a_readable_page(inside, home, stage, busy):
    links = set()
    for path in ("", "/activity", "/test?name=Scan.Prefix", busy.opened[0].url, busy.repo.issues[0].url):
        inside.goto(path if "://" in path else home + path)
        links |= set(inside.eval_on_selector_all("a", "all => all.map(link => link.href)"))
    theirs = {link for link in links if link.startswith(stage.github.url)}
    assert {"pull", "issues", "commit", "blob", "actions"} <= {part for link in theirs for part in link.split("/")}
    for link in {link.partition("#")[0] for link in theirs}:
        assert inside.goto(link).status == 200 and heading(inside) and not inside.locator("script").count(), link
    inside.goto(busy.opened[0].url)
    said = inside.inner_text("main")
    assert "Test Plan" in said and '+    skip_case("Rope.Rotate")' in said and "<b>often</b>" in said
    assert "<!--" not in said and "<details>" not in said
    inside.goto(next(link for link in theirs if "#L" in link))
    assert "skip_case" in inside.locator(":target").inner_text()
    stage.github.browser_user = "stranger"
    assert inside.goto(busy.opened[0].url).status == 404 and heading(inside) == "Nothing is here"
