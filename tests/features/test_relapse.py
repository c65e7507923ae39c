"""A test that fails again soon after it was re-enabled."""

import pytest

from bot.sandbox.github import Gitlink
from bot.sandbox.sample import CMAKE, gtest_log
from tests.features.project import NO_GPU
from tests.features.test_other_repositories import merged, pair  # noqa: F401

RED, GREEN = gtest_log("Rope.Rotate"), gtest_log()


def reenabled(widgets, command="/disable gfx942"):
    widgets.merged_disable(command)
    widgets.wait(days=1)
    widgets.repo.commit({"CMakeLists.txt": CMAKE})
    widgets.stage.settle()
    return widgets.repo.issues[0]


def told(issue):
    return [comment.body for comment in issue.comments if "disablebot:relapse" in comment.body]


@pytest.mark.slow
def test_it_reopens_the_tracker_and_proposes_the_disable_once_with_a_longer_wait(project):
    widgets = project(config="reenable: {max_runs: 1}")
    widgets.merged_disable()
    widgets.wait(days=31)
    widgets.ci(trial := widgets.opened[1], gfx942=GREEN)
    trial.merge()
    widgets.wait(days=29)
    [tracker] = widgets.repo.issues
    assert tracker.state == "closed"

    run = widgets.land(gfx942=RED)
    again, [comment] = widgets.opened[2], told(tracker)
    assert tracker.state == "open" and again.patch() and again.title == widgets.opened[0].title
    assert run.jobs[0].url in comment and again.url in comment and "60 days" in comment
    widgets.flake("Rope.Rotate", pattern=".F.F")
    again.merge()
    widgets.wait(days=59)
    assert (len(widgets.opened), len(told(tracker)), len(widgets.repo.issues)) == (3, 1, 1)
    widgets.wait(days=2)
    assert widgets.opened[3].draft


@pytest.mark.slow
def test_what_is_no_relapse(widgets):
    old = widgets.repo.start_run()
    tracker = reenabled(widgets)
    old.play("test (gfx942)", RED, "failure", ["linux"], None)
    widgets.failing_pull()
    widgets.land(gfx90a=RED, gfx942=NO_GPU)
    widgets.land(gfx942=gtest_log("Rope.Rotate", *(f"Mass.Case{number}" for number in range(25))))
    widgets.wait(days=31)
    widgets.land(gfx942=RED)
    assert (len(widgets.opened), tracker.state, told(tracker)) == (1, "closed", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "said"),
    [("automatic: {enabled: false}", "/disable gfx942 Rope.Rotate"), ("never_disable: [Rope.*]", "`never_disable`")],
)
def test_a_persons_issue_is_reopened_where_the_config_forbids_the_pull(widgets, config, said):
    issue = widgets.repo.open_issue("Rope.Rotate is flaky")
    assert reenabled(widgets) is issue
    issue.close()
    widgets.repo.commit({".github/disablebot.yml": config})
    widgets.land(gfx942=RED)
    widgets.land(gfx942=RED)
    [comment] = told(issue)
    assert issue.state == "open" and said in comment and len(widgets.opened) == 1


@pytest.mark.slow
def test_a_dry_run_writes_nothing(widgets):
    tracker = reenabled(widgets)
    widgets.repo.commit({".github/disablebot.yml": "dry_run: true"})
    widgets.land(gfx942=RED)
    assert (len(widgets.opened), tracker.state, told(tracker)) == (1, "closed", [])


def test_a_closed_pull_is_respected(widgets):
    tracker = reenabled(widgets)
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    widgets.opened[1].close()
    widgets.land(gfx942=RED)
    assert len(widgets.opened) == 2 and "turned that down" in told(tracker)[0]


@pytest.mark.slow
def test_the_daily_cap_defers_the_pull_but_not_the_news(project):
    widgets = project(config="automatic: {max_per_day: 1}")
    tracker = reenabled(widgets)
    widgets.flake("Pool.Trim")
    widgets.land(gfx942=RED)
    widgets.wait(hours=1)
    [comment] = told(tracker)
    assert tracker.state == "open" and "max_per_day" in comment and len(widgets.opened) == 2
    widgets.wait(days=1)
    assert "Rope.Rotate" in widgets.opened[2].title and widgets.opened[2].url in told(tracker)[1]


def test_a_persons_entry_is_watched_after_enable(widgets):
    widgets.say(widgets.pull(), "/enable Legacy.Tiles")
    widgets.opened[0].merge()
    widgets.land(gfx90a=gtest_log("Legacy.Tiles"))
    assert widgets.opened[1].title == "Disable Legacy.Tiles on gfx90a" and "relapse" in widgets.opened[1].body


def test_a_swept_entry_is_watched(project):
    widgets = project(config="reenable: {max_runs: 1}")
    widgets.land(gfx90a=gtest_log(without=["Legacy.Tiles"]))
    widgets.say(widgets.pull(), "/sweep gfx90a")
    widgets.ci(sweep := widgets.opened[0], gfx90a=GREEN)
    sweep.merge()
    widgets.land(gfx90a=gtest_log("Legacy.Tiles"))
    assert widgets.opened[1].title == "Disable Legacy.Tiles on gfx90a"


@pytest.mark.slow
def test_a_second_platform_that_the_new_pull_covers_gets_no_other(widgets):
    reenabled(widgets, "/disable gfx942,gfx941 Rope.Rotate")
    widgets.land(gfx942=RED)
    widgets.land(gfx941=RED)
    assert len(widgets.opened) == 2


@pytest.mark.slow
@pytest.mark.parametrize("is_invited", [True, False])
def test_a_submodule_relapses_only_at_a_pin_that_has_the_reenabling(pair, is_invited):  # noqa: F811
    config = "other_repositories: {accept_from: ['*/rock']}" if is_invited else None
    rock, library = pair(library={"config": config})
    merged(rock, library)
    library.wait(days=1)
    library.repo.commit({"CMakeLists.txt": CMAKE}, "develop")
    rock.land(gfx942=RED)
    [tracker] = rock.repo.issues
    assert tracker.state == "closed"
    rock.repo.commit({"libs/library": Gitlink(library.repo.head("develop"))})
    rock.land(gfx942=RED)
    [comment] = told(tracker)
    assert tracker.state == "open" and len(library.opened) == 1 + is_invited
    assert (library.opened[-1].url if is_invited else "accept_from") in comment
