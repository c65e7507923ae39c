"""Commands on the bot's own open PR change that PR."""

import pytest

from bot.sandbox.sample import CMAKE, SOURCE, TESTS, gtest_log
from tests import judges

# The real program, built once, stands in for the one that each configuration would compile again.
PREBUILT = "add_executable(widget_test IMPORTED)\nset_target_properties(widget_test PROPERTIES IMPORTED_LOCATION {})"


def stopped(pull, tmp_path, architecture):
    """The tests that real cmake and ctest no longer run on the PR's head."""
    root = pull.checkout(tmp_path / f"{pull.head_sha}-{architecture}")
    text = (root / "CMakeLists.txt").read_text().replace("project(widgets CXX)", "project(widgets NONE)")
    build = text[text.index("add_executable") : text.index("\nadd_test")]
    (root / "CMakeLists.txt").write_text(text.replace(build, PREBUILT.format(judges.gtest_program(SOURCE))))
    return {*TESTS} - judges.gtest_cases(judges.ctest_output(root, f"-DWIDGETS_TEST_{architecture}=ON"))


@pytest.fixture
def pull(widgets):
    widgets.say(widgets.failing_pull("Rope.Rotate", "Rope.Scale"), "/disable gfx942 ROCM-1 wrong results")
    return widgets.opened[0]


@pytest.mark.slow
def test_one_pull_takes_a_gpu_a_test_a_drop_and_a_ticket(widgets, pull, tmp_path):
    assert "I updated this PR" in widgets.say(pull, "/disable gfx950")
    widgets.say(pull, "/disable Pool.Trim")
    widgets.say(pull, "/enable Rope.Scale")
    assert "Its tracker is now ROCM-2" in widgets.say(pull, "/disable ROCM-2")

    assert widgets.opened == [pull] and pull.state == "open"
    assert stopped(pull, tmp_path, "GFX94X") == stopped(pull, tmp_path, "GFX950") == {"Rope.Rotate", "Pool.Trim"}
    assert stopped(pull, tmp_path, "GFX90A") == {"Legacy.Tiles"}
    assert pull.title == "[ROCM-2] Disable Rope.Rotate and Pool.Trim on gfx942, gfx950"
    assert "ROCM-2" in pull.patch() and "ROCM-1" not in pull.patch() + pull.body and "Rope.Scale" not in pull.body
    assert "wrong results" in pull.body
    assert widgets.repo.storage.commit(pull.head_sha).parents == [widgets.repo.head()]


@pytest.mark.slow
def test_a_platform_is_dropped_from_one_test_or_from_all(widgets, pull, tmp_path):
    widgets.say(pull, "/disable gfx950")
    widgets.say(pull, "/enable Rope.Scale gfx950")
    assert stopped(pull, tmp_path, "GFX950") == {"Rope.Rotate"}
    widgets.say(pull, "/enable MI300")
    assert (stopped(pull, tmp_path, "GFX94X"), stopped(pull, tmp_path, "GFX950")) == (set(), {"Rope.Rotate"})


def test_replace_narrows_and_a_new_reason_replaces_the_old(widgets, pull):
    widgets.say(pull, "/disable gfx950 Rope.Scale --replace reason: hangs at start")
    assert pull.title == "[ROCM-1] Disable Rope.Scale on gfx950"
    assert "Rope.Rotate" not in pull.patch() and "wrong results" not in pull.patch() + pull.body
    assert "hangs at start" in pull.patch() and "hangs at start" in pull.body


def test_in_file_moves_the_edit(widgets, pull):
    widgets.say(pull, "/disable all --replace in widget_test.cpp")
    assert "widget_test.cpp" in pull.patch() and "CMakeLists.txt" not in pull.patch()
    assert "CMakeLists.txt:" not in pull.body


def test_dropping_the_last_test_closes_the_pull_and_its_issue(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [pull], [issue] = widgets.opened, widgets.repo.issues
    assert "I closed this PR" in widgets.say(pull, "/enable Rope.Rotate")
    assert (pull.state, issue.state) == ("closed", "closed") and pull.branch not in widgets.repo.branches()


@pytest.mark.slow
def test_the_bots_own_issue_follows_the_tests_and_gives_way_to_a_ticket(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [pull], [issue] = widgets.opened, widgets.repo.issues
    widgets.say(pull, "/disable Pool.Trim --replace")
    assert issue.title == "Get Pool.Trim passing on gfx942" and "Rope.Rotate" not in issue.body
    widgets.say(pull, "/disable ROCM-7")
    assert issue.state == "closed" and "ROCM-7" in issue.comments[-1].body and issue.url not in pull.patch()


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("/disable MI300", "I changed nothing"),
        ("/enable gfx90a", "has nothing of that on `gfx90a`"),
        ("/enable Rope.Rotate Pool.Trim", "does not have `Pool.Trim`"),
        ("/enable the second test, it passes now", "which tests you mean"),
        ("/enable gfx942 scale is fixed", "which tests you mean"),
        ("/enable ROCM-9", "which tests you mean"),
        ("/disable gfx90a Legacy.Tiles", "I changed nothing"),
        ("/enable linux", "can't take just a part"),
        ("/xfail gfx950", "one PR does only one of the two"),
        ("/disable Pool.Trim in nowhere.txt", "I left this PR as it is"),
    ],
)
def test_what_cannot_be_done_leaves_the_pull_alone(widgets, pull, command, answer):
    before = (pull.head_sha, pull.title, pull.body)
    assert answer in widgets.say(pull, command)
    assert (pull.head_sha, pull.title, pull.body) == before and widgets.opened == [pull]


def test_a_change_that_is_not_in_the_file_does_not_restart_ci(project):
    widgets = project(config="trackers: {in_files: false}")
    widgets.say(widgets.failing_pull(), "/disable gfx942 ROCM-1")
    [pull] = widgets.opened
    head = pull.head_sha
    widgets.say(pull, "/disable ROCM-2")
    assert pull.head_sha == head and pull.title.startswith("[ROCM-2]")


@pytest.mark.slow
def test_a_test_that_needed_no_entry_gains_no_platform(widgets):
    widgets.say(widgets.pull(), "/disable gfx90a Rope.Rotate Legacy.Tiles")
    [pull] = widgets.opened
    widgets.say(pull, "/disable gfx950")
    assert '+    skip_case("Legacy.Tiles")' not in pull.patch()
    assert "I closed this PR" in widgets.say(pull, "/enable Rope.Rotate")


def test_a_platform_that_the_edit_would_still_cover_is_not_called_dropped(widgets, pull):
    widgets.say(pull, "/disable gfx940")
    assert "would stay as it is" in widgets.say(pull, "/enable gfx942")


def test_an_entry_is_proposed_once_and_again_after_it_was_dropped(widgets, pull):
    thread = widgets.pull()
    assert pull.url in widgets.say(thread, "/disable gfx942,gfx950 Rope.Rotate")
    second = widgets.opened[1]
    assert "GFX94X" not in second.patch() and pull.url in widgets.say(second, "/disable gfx942")
    assert second.url in widgets.say(thread, "/enable Rope.Rotate")
    widgets.say(second, "/disable Pool.Trim --replace")
    assert "I opened" in widgets.say(thread, "/disable gfx950 Rope.Rotate")


def test_a_persons_issue_is_told_when_it_is_no_longer_the_tracker(widgets):
    widgets.say(issue := widgets.repo.open_issue("Rope.Rotate fails"), "/disable gfx942")
    widgets.say(widgets.opened[0], "/disable ROCM-1")
    assert issue.state == "open" and "no longer tracks" in issue.comments[-1].body


@pytest.mark.slow
def test_an_amended_backport_says_what_it_does_now(widgets, pull):
    widgets.repo.create_branch("release/1")
    widgets.say(pull, "/backport release/1")
    pull.merge()
    widgets.say(backport := widgets.opened[1], "/enable Rope.Scale")
    assert "Rope.Scale" not in backport.title + backport.body and "the same change" not in backport.body


def test_replace_elsewhere_and_a_stranger_change_nothing(widgets, pull):
    assert "changes one of my own open PRs" in widgets.say(widgets.pull(), "/disable gfx950 Pool.Trim --replace")
    assert "write access" in widgets.say(pull, "/enable", by="stranger")
    assert widgets.opened == [pull] and pull.state == "open"


class TestAfterAPersonsPush:
    def test_commits_go_on_top_and_are_never_forced_away(self, widgets, pull, tmp_path):
        theirs = pull.push({"CMakeLists.txt": widgets.repo.read("CMakeLists.txt", pull.head_sha) + "# mine\n"})
        widgets.say(pull, "/disable gfx950 Pool.Trim\n/enable Rope.Scale\n/disable ROCM-2")
        assert stopped(pull, tmp_path, "GFX94X") == {"Rope.Rotate"}
        assert stopped(pull, tmp_path, "GFX950") == {"Pool.Trim"} and "ROCM-1" not in pull.patch()

        head = pull.head_sha
        widgets.repo.commit({"CMakeLists.txt": CMAKE.replace("endif()\n", "endif()\n\nset(NEW 1)\n", 1)})
        widgets.wait(hours=1)
        assert pull.head_sha == head and widgets.repo.storage.merge_base(theirs, head) == theirs

    def test_an_entry_that_the_person_rewrote_is_not_called_dropped(self, widgets, pull):
        pull.push({"CMakeLists.txt": CMAKE.replace("add_executable", 'skip_case("Rope.*")\nadd_executable')})
        head = pull.head_sha
        assert "remove that entry by hand" in widgets.say(pull, "/enable Rope.Scale")
        assert pull.head_sha == head and "Rope.Scale" in pull.title

    def test_an_import_that_the_base_has_stays(self, project):
        source = "import pytest\nimport torch\n\n\ndef test_a():\n    pass\n\n\ndef test_b():\n    pass\n"
        widgets = project({"tests/test_x.py": source})
        widgets.say(widgets.pull(), "/disable gfx942 tests/test_x.py::test_a")
        widgets.say(pull := widgets.opened[0], "/disable windows tests/test_x.py::test_b")
        pull.push({"NOTES": "mine\n"})
        widgets.say(pull, "/enable test_a")
        assert "-import torch" not in pull.patch() and "gfx942" not in pull.patch()

    def test_closing_keeps_their_branch(self, widgets, pull):
        pull.push({"NOTES": "mine\n"}, by="maintainer")
        widgets.say(pull, "/enable")
        assert pull.state == "closed" and pull.branch in widgets.repo.branches()


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/git/refs/heads/", r"/pulls/\d+$", "/comments$"])
@pytest.mark.parametrize("is_pushed_to", [False, True])
def test_a_job_that_runs_twice_amends_once(widgets, pull, path, is_pushed_to):
    if is_pushed_to:
        pull.push({"NOTES": "mine\n"}, by="maintainer")
    widgets.stage.settle()
    widgets.github.fail("POST" if "comments" in path else "PATCH", path, after_effect="comments" not in path)
    pull.comment("/enable Rope.Scale")
    widgets.stage.settle(retries=True)
    [reply] = widgets.replies(pull)
    assert "I updated this PR" in reply and "Rope.Scale" not in pull.patch() + pull.title
    assert len(widgets.repo.storage.commits(f"main..{pull.head_sha}")) == (3 if is_pushed_to else 1)


@pytest.mark.slow
def test_a_test_dropped_from_an_automatic_pull_is_not_proposed_again(widgets):
    widgets.flake("Rope.Rotate", "Rope.Scale")
    [pull] = widgets.opened
    widgets.say(pull, "/enable Rope.Scale")
    widgets.land(gfx942=gtest_log("Rope.Scale"))
    widgets.wait(hours=1)
    assert widgets.opened == [pull] and "Rope.Scale" not in pull.patch() + pull.body


def test_an_enable_pull_is_amended_too(project):
    both = 'skip_case("Legacy.Tiles")\n    skip_case("Pool.Trim")'
    widgets = project({"CMakeLists.txt": CMAKE.replace('skip_case("Legacy.Tiles")', both)})
    thread = widgets.pull()
    widgets.say(thread, "/enable Legacy.Tiles")
    [pull] = widgets.opened
    assert "already does that" in widgets.say(thread, "/enable Legacy.Tiles gfx90a")
    widgets.say(pull, "/enable Pool.Trim")
    widgets.say(pull, "/disable Legacy.Tiles")
    left = widgets.repo.read("CMakeLists.txt", pull.head_sha)
    assert widgets.opened == [pull] and "Legacy.Tiles" in left and "Pool.Trim" not in left


PYTEST = "import pytest\n\n\nclass TestRope:\n    def test_rotate(self):\n        pass\n"


@pytest.mark.parametrize("again", ["test_rotate", "tests.test_rope.TestRope.test_rotate", "TestRope::test_rotate"])
def test_two_spellings_make_one_pull(project, again):
    widgets = project({"tests/test_rope.py": PYTEST, "CMakeLists.txt": None})
    widgets.say(widgets.pull(), "/disable windows tests/test_rope.py::TestRope::test_rotate")
    assert "already does that" in widgets.say(widgets.pull(), f"/disable windows {again}")
    assert len(widgets.opened) == len(widgets.repo.issues) == 1


@pytest.mark.slow
def test_open_pulls_for_other_tests_of_a_suite_cost_no_request(widgets):
    thread = widgets.pull()
    widgets.say(thread, "/disable gfx942 Rope.Rotate")
    before = len(widgets.github.requests)
    widgets.say(thread, "/disable gfx942 Rope.Scale")
    assert not any(own.path.endswith(f"/pulls/{widgets.opened[0].number}") for own in widgets.github.requests[before:])
