"""The questions that a lead asks of the dashboard, in a real browser."""

import json

import pytest

from bot.cli import main
from bot.features.rediscovery.texts import row_of
from bot.git import Git
from bot.sandbox.sample import CMAKE, FILES, gtest_log
from tests.exclusions.plans import listed
from tests.web.conftest import make_project
from tests.web.test_browser import names
from tests.web.test_dashboard import entries, root, skipping

LONG = "Unit_Coalesced_Group_Tiled_Partition_Getters_Positive_Basic"
CONFIGS = {
    "config_amd_linux": ["Unit_Both", "Unit_Linux", LONG],
    "config_amd_windows": ["Unit_Both", "Unit_Windows"],
    "config_amd_wsl": ["Unit_Wsl"],
    "config_nvidia_linux": ["Unit_Cuda"],
}
LISTS = {
    f"catch/hipTestMain/config/{name}.json": json.dumps({"DisabledTests": tests}, indent=1)
    for name, tests in CONFIGS.items()
}
ON_GFX94X = 'if(WIDGETS_TEST_GFX94X)\n    skip_case("Rope.Rotate")\nendif()\n\nadd_executable'


@pytest.fixture(scope="module")
def systems(stage, no_pause):
    """Lists for Linux, Windows and WSL, and one entry each for gfx90a and gfx94X."""
    return make_project(stage, LISTS | {"CMakeLists.txt": CMAKE.replace("add_executable", ON_GFX94X)})


@pytest.fixture
def visit(page, stage):
    def go(project, path=""):
        stage.settle()
        page.goto(f"{stage.server.url}{root(project)}{path}")
        return page

    return go


def tiles(page):
    return [int(text) for text in page.locator(".totals strong").all_inner_texts()]


def by_gpu(page):
    rows = page.locator(".gpus tbody tr").all()
    return [(row.locator(".name").inner_text(), *row.locator("td").all_inner_texts()[:2]) for row in rows]


@pytest.mark.parametrize(
    ("on", "tests"),
    [
        ("MI300", {"Unit_Both", "Unit_Linux", LONG, "Rope.Rotate"}),
        ("gfx1100", {"Unit_Both", "Unit_Linux", LONG, "Unit_Windows", "Unit_Wsl"}),
        ("all", {test for tests in CONFIGS.values() for test in tests}),
    ],
)
def test_a_platform_means_the_same_here_and_on_the_command_line(systems, visit, tmp_path, capsys, on, tests):
    Git(tmp_path).run("clone", "--quiet", str(systems.repo.git_dir), ".")
    assert main(["list", "-C", str(tmp_path), "--on", on, "--json"]) == 0
    printed = [entry["test"] for entry in json.loads(capsys.readouterr().out)]
    assert sorted(names(visit(systems, f"?on={on}"))) == sorted(printed) and set(printed) == tests


def test_a_gpu_is_found_by_its_name_or_its_product_and_a_misspelt_one_is_explained(systems, visit):
    for words in ("gfx942 rope", "MI300 rope", "mi300x+rotate"):
        assert names(visit(systems, f"?q={words}")) == ["Rope.Rotate"]
    assert names(visit(systems, "?q=Strix Halo")) and not names(visit(systems, "?q=MI250 rope"))
    page = visit(systems)
    page.get_by_label("Platform").select_option(label="MI300 (gfx942)")
    with page.expect_navigation():
        page.get_by_role("button", name="Filter").click()
    assert len(names(page)) == 4 and page.get_by_label("Platform").input_value() == "MI300"
    for path in ("/trend", "/grid", ""):
        assert "MI30 is no GPU" in visit(systems, f"{path}?on=MI30").inner_text("main")
        assert not tiles(page) and not page.locator(".chart").count()
    page.get_by_role("link", name="MI300", exact=True).click()
    assert len(names(page)) == 4


def test_the_tiles_the_badge_the_count_and_the_export_follow_a_filter(systems, visit, visitor):
    assert tiles(visit(systems))[0] == 8
    page = visit(systems, "?on=gfx942&q=unit")
    assert tiles(page) == [3, 0, 0, 3] and page.get_by_role("status").inner_text().startswith("3 entries")
    badge, export = page.get_by_role("img", name="badge"), page.get_by_role("link", name="JSON", exact=True)
    assert "disabled tests on gfx942: 3<" in visitor().get(badge.get_attribute("src")).text
    assert len(visitor().get(export.get_attribute("href")).json()["entries"]) == 3
    assert export.bounding_box()["y"] < page.locator("table").bounding_box()["y"]
    page.get_by_role("link", name="without a tracker").click()
    page.get_by_role("link", name="By GPU").click()
    assert by_gpu(page) == [("gfx94X", "3")]
    assert "unknown" in visitor().get(f"{root(systems)}/badge.svg?on=MI30").text


@pytest.mark.parametrize("width", [1280, 380])
def test_a_long_name_breaks_only_after_a_separator_and_empty_columns_are_left_out(systems, visit, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    link = visit(systems).get_by_role("link", name=LONG)
    lines_of_each_word = """link => [...link.childNodes].filter(node => node.data).map(node => {
        const range = document.createRange(); range.selectNode(node); return range.getClientRects().length })"""
    assert set(link.evaluate(lines_of_each_word)) == {1}
    assert page.locator("thead th").count() == 3 and page.evaluate("document.documentElement.scrollWidth") <= width


def test_each_gpu_has_a_total_and_a_trend_in_its_repository_and_across_all(installed, visit, page, visitor):
    project = installed(skipping("Legacy.Tiles", "Sort.Radix", "Scan.Prefix", "Gemm.Tiled"), private=True)
    project.repo.grant("reader", "read")
    project.stage.clock.advance(days=3)
    grown = ON_GFX94X.replace("GFX94X", "GFX950").replace("endif", '    skip_case("Pool.Trim")\nendif')
    project.repo.commit({"CMakeLists.txt": CMAKE.replace("add_executable", grown)})
    project.stage.settle()
    assert project.repo.full_name not in visitor().get("/gpus").text
    project.github.browser_user = "reader"
    page.goto(overview := f"{project.stage.server.url}/gpus")
    page.get_by_role("link", name="Sign in", exact=True).click()
    assert page.url == overview
    assert by_gpu(visit(project, "/grid")) == [("gfx950", "2", "+2"), ("gfx90a", "1", "-3")]
    assert "From 4 on" in visit(project, "/trend").locator(".chart .steps").get_attribute("aria-label")
    page.get_by_role("link", name="gfx950").click()
    assert page.locator(".chart .steps").get_attribute("aria-label").split()[1::4] == ["0", "2"]
    page.set_viewport_size({"width": 380, "height": 800})
    page.goto(project.stage.server.url)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.get_by_role("link", name="By GPU").click()
    row = page.get_by_role("row", name="gfx950")
    assert f"{project.repo.full_name}\xa02" in row.inner_text()
    row.get_by_role("link", name=project.repo.full_name).click()
    assert sorted(names(page)) == ["Pool.Trim", "Rope.Rotate"]


def test_a_frozen_list_says_so_and_why_until_it_is_read_again(installed, visit, visitor):
    project = installed({".github/disablebot.yml": "enabled: false\n"})
    assert "enabled: false" in visit(project).locator(".notice").inner_text()
    project.repo.commit({".github/disablebot.yml": None})
    project.stage.settle()
    for config, why in (("enabled: maybe\n", "has a fault in line 1"), ("enabled: false\n", "enabled: false")):
        project.repo.commit({".github/disablebot.yml": config} | skipping("Sort.Radix"))
        for path in ("/flaky", ""):
            notice = (page := visit(project, path)).locator(".notice").inner_text()
            assert "This list is frozen" in notice and why in notice
        assert names(page) == ["Legacy.Tiles"]
    assert "(frozen)" in visitor().get(f"{root(project)}/badge.svg").text
    assert visitor().get(f"{root(project)}/disabled.json").json()["frozen"]
    project.repo.commit({".github/disablebot.yml": None})
    assert names(page := visit(project)) == ["Sort.Radix"] and not page.locator(".notice").count()


def test_shards_are_one_job_and_a_pulls_own_breakage_is_no_flakiness(installed, visit):
    project = installed({".github/disablebot.yml": "automatic: {enabled: false}\n"})
    for shard, failed in ((1, ["Rope.Rotate"]), (2, []), (1, ["Pool.Trim"])):
        project.stage.clock.advance(hours=1)
        project.repo.commit({"NEWS": f"{shard} {failed}"})
        tests = ["Pool.Trim"] if "Pool.Trim" in failed else ["Rope.Rotate"]
        project.repo.run_job(f"test (gfx942, {shard}/2)", gtest_log(*failed, tests=tests))
        project.stage.settle()
    pull = project.pull()
    for attempt in range(2):
        pull.push({"kernel.hip": f"// {attempt}\n"})
        project.ci(pull, gfx90a=gtest_log("Rope.Rotate"))
    page = visit(project, "/flaky")
    flake = page.get_by_role("row", name="Rope.Rotate").inner_text()
    assert "Passed since" in flake and "1 of 2 runs" in flake and "gfx90a" not in flake
    assert "No pass since" in page.get_by_role("row", name="Pool.Trim").inner_text()
    page.get_by_role("link", name="Rope.Rotate").click()
    assert page.locator(".strips .chip").all_inner_texts() == ["gfx942"]
    assert page.locator("h2:has-text('their PR may have caused') ~ ol > li").count() == 2


@pytest.mark.parametrize("change", ["moved", "widened"])
def test_an_entry_that_a_person_moves_or_widens_is_one_row_and_still_followed(installed, visit, visitor, change):
    project = installed()
    project.merged_disable()
    text = project.repo.read("CMakeLists.txt")
    start, end = text.index("if(WIDGETS_TEST_GFX94X)"), text.index("add_executable")
    if change == "moved":
        files = {
            "CMakeLists.txt": text.replace(text[start:end], "include(skips.cmake)\n"),
            "skips.cmake": text[start:end],
        }
    else:
        files = {"CMakeLists.txt": text.replace(text[start:end], 'skip_case("Rope.Rotate")\n')}
    project.repo.commit(files)
    assert sorted(names(visit(project))) == ["Legacy.Tiles", "Rope.Rotate"]
    row = entries(visitor(), project)["Rope.Rotate"]
    assert (row["by"], row["file"], row["platforms"]) == (
        ("bot", "skips.cmake", ["gfx94X"]) if change == "moved" else ("bot", "CMakeLists.txt", ["all"])
    )
    project.wait(days=31)
    if change == "moved":
        assert "Rope.Rotate" not in project.repo.read("skips.cmake", project.opened[-1].branch)
    else:
        [tracker], [_] = project.repo.issues, project.opened
        assert "I can't take only gfx94X out of that" in tracker.comments[-1].body
        assert "after 1 trial that failed or could not start" in visit(project).inner_text("main")
        assert row_of(tracker.body, project.opened[0].number, bool).failed_trials == 1


def test_a_gpu_that_a_person_adds_to_the_bots_guard_stays_theirs_and_disabled(installed, visit):
    project = installed()
    project.merged_disable()
    guard = "if(WIDGETS_TEST_GFX94X"
    text = project.repo.read("CMakeLists.txt").replace(guard, f"{guard} OR WIDGETS_TEST_GFX950")
    project.repo.commit({"CMakeLists.txt": text})
    theirs = visit(project, "?on=gfx950").get_by_role("row", name="Rope.Rotate").inner_text()
    assert "since first seen" in theirs and project.github.app.login not in theirs
    project.wait(days=31)
    tried = FILES | {"CMakeLists.txt": project.repo.read("CMakeLists.txt", project.opened[1].branch)}
    assert listed(tried, "Rope.Rotate") == [("Rope.Rotate", "gfx950")]


def test_a_test_shows_every_branch_a_foreign_tracker_and_its_refusals(installed, visit):
    theirs = "https://github.com/other/lib/issues/12"
    files = {"CMakeLists.txt": FILES["CMakeLists.txt"].replace('"Legacy.Tiles")', f'"Legacy.Tiles") # {theirs}')}
    project = installed(files | {".github/disablebot.yml": "release_branches: [release/*]"})
    project.repo.create_branch("release/7.0")
    page = visit(project, "/test?name=Legacy.Tiles")
    assert page.locator("h2:has-text('Entries')").all_inner_texts() == ["Entries on main", "Entries on release/7.0"]
    assert page.get_by_role("link", name="other/lib#12").count() == 2
    pull = project.pull()
    for test in ("No_Such.Test", "Other.Missing"):
        project.say(pull, f"/disable gfx942 {test}")
    page = visit(project, "/activity")
    page.get_by_role("searchbox").fill("no_such.test")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    [refusal] = page.locator(".feed > li").all_inner_texts()
    assert f"/disable gfx942 No_Such.Test by maintainer on PR {pull.number}" in refusal


def test_an_expected_failure_is_told_from_a_skip(installed, visit, visitor):
    marks = {"test_skipped": ["skip"], "test_runs": ["xfail"], "test_both": ["xfail", "skip"]}
    tests = ("".join(f"@pytest.mark.{mark}\n" for mark in own) + f"def {name}(): ...\n" for name, own in marks.items())
    project = installed({"tests/test_ops.py": "import pytest\n" + "".join(tests)})
    page = visit(project)
    assert tiles(page)[0] == 4 and "1 is only expected to fail, and still runs" in page.inner_text("main")
    assert page.locator(".entries .tag").all_inner_texts() == ["Expected to fail"] * 2
    found = entries(visitor(), project, q="xfail test_runs") | entries(visitor(), project, q="test_skipped")
    effects = {test.rpartition(":")[2]: entry["effect"] for test, entry in found.items()}
    assert effects == {"test_runs": "xfail", "test_skipped": "skip"}
    assert "expected to fail" not in visit(project, "?q=Legacy").inner_text("main").lower()
