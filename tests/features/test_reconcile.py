"""A disable stays true to its PR and its branches."""

import pytest
import sqlalchemy as sa

from bot.sandbox.sample import CMAKE, SOURCE, gtest_log
from bot.store import Activity

RED, RELEASE = gtest_log("Rope.Rotate"), "release/7.0"
SKIP = 'skip_case("Rope.Rotate")'


def with_entry(test, arch="GFX950"):
    """The sample's list with one more block, just where the bot puts its own."""
    return CMAKE.replace("endif()\n", f'endif()\nif(WIDGETS_TEST_{arch})\n    skip_case("{test}")\nendif()\n')


def open_disable(widgets, *tests):
    widgets.say(widgets.failing_pull(*tests), "/disable gfx942")
    return widgets.opened[-1]


@pytest.fixture
def released(widgets):
    """The release branch and main have each moved on since the branch was made."""
    widgets.repo.create_branch(RELEASE)
    widgets.repo.commit({"CMakeLists.txt": with_entry("Sort.Radix")}, RELEASE)
    widgets.repo.commit({"ONLY_ON_MAIN": "text\n"})
    return widgets


@pytest.mark.slow
@pytest.mark.parametrize("heard", [True, False], ids=["heard", "webhook lost"])
def test_a_retargeted_pull_is_made_again_on_its_new_base_and_tracked_there(released, heard):
    widgets, disable = released, open_disable(released)
    with widgets.github.holding_webhooks() as held:
        disable.retarget(RELEASE)
        assert disable.mergeable is False
        if not heard:
            held.clear()
    widgets.repo.commit({"CMakeLists.txt": f"# only on main\n{CMAKE}"})
    widgets.stage.settle()

    edited = widgets.repo.read("CMakeLists.txt", disable.head_sha)
    assert 'skip_case("Sort.Radix")' in edited and SKIP in edited and "only on main" not in edited
    assert disable.changed_paths == ["CMakeLists.txt"] and disable.mergeable
    [tracker] = widgets.repo.issues
    assert f"| `{RELEASE}` |" in tracker.body and "| `main` |" not in tracker.body

    disable.merge()
    widgets.wait(days=31)
    assert [(pull.base, pull.draft) for pull in widgets.opened[1:]] == [(RELEASE, True)]


@pytest.mark.slow
def test_a_retargeted_pull_drops_the_old_bases_commits_even_without_a_conflict(widgets):
    widgets.repo.create_branch(RELEASE)
    widgets.repo.commit({"ONLY_ON_MAIN": "text\n"})
    disable = open_disable(widgets)
    disable.retarget(RELEASE)
    widgets.stage.settle()
    assert disable.changed_paths == ["CMakeLists.txt"]

    widgets.say(widgets.failing_pull(), "/disable gfx942")
    assert [pull.base for pull in widgets.opened] == [RELEASE, "main"]


def test_a_retargeted_pull_with_a_persons_commit_is_left_alone(released):
    disable = open_disable(released)
    theirs = disable.push({"NOTES": "mine\n"}, by="maintainer")
    disable.retarget(RELEASE)
    released.wait(hours=1)
    [told] = disable.comments
    assert disable.head_sha == theirs and f"conflicts with `{RELEASE}`" in told.body


@pytest.mark.slow
def test_a_retargeted_trial_keeps_the_lines_of_its_new_base(widgets):
    widgets.merged_disable()
    widgets.repo.create_branch(RELEASE)
    own_line = widgets.repo.read("CMakeLists.txt").replace(SKIP, f'{SKIP}\n    skip_case("Sort.Radix")')
    widgets.repo.commit({"CMakeLists.txt": own_line}, RELEASE)
    widgets.wait(days=31)
    trial = widgets.opened[1]
    trial.retarget(RELEASE)
    widgets.wait(hours=1)
    edited = widgets.repo.read("CMakeLists.txt", trial.head_sha)
    assert 'skip_case("Sort.Radix")' in edited and SKIP not in edited and trial.mergeable


@pytest.mark.parametrize("own_title", [None, "Quarantine two tests"])
def test_a_refresh_rewrites_the_bots_text_and_keeps_a_persons(widgets, own_title):
    disable = open_disable(widgets, "Rope.Rotate", "Pool.Trim")
    assert disable.title == "Disable Pool.Trim and Rope.Rotate on gfx942"
    disable.edit(f"My note.\n\n{disable.body}", title=own_title)
    without_pool = SOURCE.replace("TEST(Pool, Trim) {}\n", "")
    widgets.repo.commit({"CMakeLists.txt": with_entry("Sort.Radix"), "widget_test.cpp": without_pool})
    widgets.stage.settle()

    assert disable.title == (own_title or "Disable Rope.Rotate on gfx942")
    assert disable.body.startswith("My note.") and disable.body.count("`CMakeLists.txt:") == 1
    assert "Disables `Rope.Rotate` on" in disable.body and "`maintainer` asked" in disable.body
    assert "Pool.Trim" not in disable.patch() and SKIP in disable.patch() and disable.mergeable


class TestARuleWithBase:
    @pytest.fixture
    def widgets(self, project):
        widgets = project(config="rules: [{file: ci.sh, list: EXCLUDED, match: glob, platforms: rocm, base: infra}]")
        widgets.repo.commit({"CMakeLists.txt": None})
        widgets.repo.create_branch("infra")
        widgets.repo.commit({"widget_test.cpp": None, "ci.sh": 'EXCLUDED=(\n    "Old.Case"\n)\n'}, "infra")
        return widgets

    @pytest.mark.slow
    def test_summaries_point_to_the_open_pull(self, widgets):
        disable = open_disable(widgets)
        assert disable.base == "infra"
        assert f"{disable.url}) would disable it" in widgets.summary(widgets.failing_pull()).body

    @pytest.mark.slow
    def test_a_failure_after_the_merge_reaches_the_tracker(self, widgets):
        disable = open_disable(widgets)
        late = widgets.repo.start_run().add_job("test (gfx942)", ["linux"])
        late.start()
        widgets.stage.clock.advance(minutes=1)
        disable.merge()
        widgets.stage.clock.advance(minutes=1)
        late.finish("failure", RED)
        widgets.stage.settle()
        [tracker] = widgets.repo.issues
        assert not tracker.comments

        widgets.ci(gfx942=RED)
        [told] = tracker.comments
        assert "still ran and failed" in told.body and "`infra`" in told.body
        assert "`ci.sh:4`" in widgets.say(tracker, "/status")

    def test_deleting_the_test_ends_the_disable(self, widgets):
        widgets.merged_disable()
        widgets.repo.commit({"widget_test.cpp": SOURCE.replace("TEST(Rope, Rotate) {}\n", "")})
        widgets.stage.settle()
        assert widgets.repo.issues[0].state == "closed"


def test_one_unreadable_disable_is_reported_and_the_rest_work(widgets):
    tracker = widgets.repo.open_issue("Flaky tests")
    for test in ("Rope.Rotate", "Pool.Trim"):
        widgets.say(tracker, f"/disable gfx942 {test}")
    damaged, intact = widgets.opened
    database = widgets.stage.server.runtime.database
    damage = sa.text("UPDATE disables SET document = '{' WHERE repo_id = :repo AND number = :number")
    database.execute(damage.bindparams(repo=widgets.repo.id, number=damaged.number))

    intact.merge()
    widgets.wait(days=31)
    widgets.wait(hours=1)
    assert widgets.opened[2].title.startswith("Enable Pool.Trim")
    status = widgets.say(tracker, "/status")
    assert "disabled since" in status and f"can't read what I stored about the disable in PR {damaged.number}" in status
    assert sum("can't read" in entry.text for entry in Activity(database, widgets.repo.id).latest(100)) == 1
