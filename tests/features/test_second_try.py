"""A disable PR whose own CI still runs the test."""

import pytest

from bot.sandbox.sample import gtest_log
from tests.features.scripted import FULL, GREEN, QUICK, RED, WIDE, WITHOUT, script, scripted, workflow


def remarks(widgets, pull):
    widgets.stage.settle()
    return [comment.body for comment in pull.comments if "disablebot:still-ran" in comment.body]


def proposed(widgets, *tests):
    widgets.say(widgets.failing_pull(*tests), "/disable gfx942")
    return widgets.opened[0]


def other_than(pull):
    [other] = {QUICK, FULL} - set(pull.changed_paths)
    return other


@pytest.fixture
def two_lists(project):
    """The workflow leads to one list, and has a step that may read the other."""
    return scripted(project, {".github/workflows/ci.yml": workflow(QUICK, "bash ci/$SUITE.sh")})


@pytest.mark.slow
def test_the_edit_moves_once_and_then_the_pull_becomes_a_draft(two_lists):
    widgets, pull = two_lists, proposed(two_lists)
    second = other_than(pull)
    run = widgets.ci(pull, gfx942=GREEN)
    [moved] = remarks(widgets, pull)
    assert f"`Rope.Rotate` still ran in [`test (gfx942)`]({run.jobs[0].url})" in moved and f"in `{second}`" in moved
    assert pull.changed_paths == [second] and not pull.draft
    assert f"`{second}:" in pull.body and "CI has not confirmed this yet" in pull.body

    head = pull.head_sha
    widgets.ci(pull, gfx942=RED)
    assert pull.draft and pull.head_sha == head
    assert "second place that I tried" in remarks(widgets, pull)[1]

    pull.mark_ready()
    widgets.ci(pull, gfx942=RED)
    assert not pull.draft and len(remarks(widgets, pull)) == 2


def test_a_moved_edit_stays_there_through_a_conflict_a_backport_and_an_enable(two_lists):
    widgets = two_lists
    widgets.repo.create_branch("release/7.0")
    pull = proposed(widgets)
    second = other_than(pull)
    widgets.ci(pull, gfx942=RED)
    widgets.repo.commit({second: script("Old.Case\n    New.Case")})
    widgets.wait(minutes=1)
    widgets.ci(pull, gfx942=WITHOUT)
    assert pull.changed_paths == [second] and "✅ Not run on" in pull.body and len(remarks(widgets, pull)) == 1

    pull.add_label("cherry-pick-candidate")
    pull.merge()
    widgets.say(pull, "/enable")
    assert [opened.changed_paths for opened in widgets.opened[1:]] == [[second], [second]]


@pytest.mark.slow
def test_only_the_test_that_still_ran_moves(two_lists):
    widgets, pull = two_lists, proposed(two_lists, "Rope.Rotate", "Pool.Trim")
    [first], second = pull.changed_paths, other_than(pull)
    widgets.ci(pull, gfx942=WITHOUT)

    texts = [widgets.repo.read(path, pull.head_sha) for path in (first, second)]
    assert [("Rope.Rotate" in text, "Pool.Trim" in text) for text in texts] == [(True, False), (False, True)]


@pytest.mark.slow
@pytest.mark.parametrize("drafts", [True, False])
def test_with_no_other_place_the_pull_becomes_a_draft(project, drafts):
    widgets = scripted(project)
    widgets.repo.commit({FULL: None})
    widgets.repo.allows_drafts = drafts
    widgets.say(widgets.failing_pull(), f"/disable gfx942 in {QUICK}")
    [pull] = widgets.opened
    for _ in range(2):
        widgets.ci(pull, gfx942=RED)

    [said] = remarks(widgets, pull)
    assert pull.draft == drafts and "I found no other place" in said
    assert ("I made this PR a draft" if drafts else "Don't merge this PR") in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "path"), [("PATCH", "/git/refs/"), ("PATCH", r"/pulls/\d+$"), ("POST", "/comments$")]
)
@pytest.mark.parametrize("after_effect", [False, True])
def test_a_move_that_is_interrupted_is_finished_with_one_comment(two_lists, method, path, after_effect):
    widgets, pull = two_lists, proposed(two_lists)
    second, first_head = other_than(pull), pull.head_sha

    def arm(request):
        if request.path.endswith("/git/commits") and pull.head_sha == first_head and not widgets.github.faults:
            widgets.github.fail(method, path, after_effect=after_effect)

    widgets.github.after_request = arm
    widgets.ci(pull, gfx942=GREEN)
    widgets.stage.settle(retries=True)

    assert [fault.times for fault in widgets.github.faults] == [0]
    assert pull.changed_paths == [second] and f"`{second}:" in pull.body and not pull.draft
    assert len(remarks(widgets, pull)) == 1


@pytest.mark.slow
def test_a_persons_commit_is_left_alone(two_lists):
    widgets, pull = two_lists, proposed(two_lists)
    head = pull.push({"NOTES": "mine\n"}, by="maintainer")
    for _ in range(2):
        widgets.ci(pull, gfx942=RED)

    [said] = remarks(widgets, pull)
    assert pull.head_sha == head and not pull.draft and "Someone has pushed" in said


def test_a_push_at_the_last_moment_undoes_the_move(two_lists):
    widgets, pull = two_lists, proposed(two_lists)
    [first] = pull.changed_paths

    def push(request):
        if request.path.endswith("/git/commits"):
            pull.push({"NOTES": "mine\n"}, by="maintainer")

    widgets.github.after_request = push
    widgets.ci(pull, gfx942=GREEN)
    widgets.wait(hours=1)

    assert sorted(pull.changed_paths) == ["NOTES", first] and not pull.comments
    assert not widgets.stage.server.runtime.disables(widgets.repo.id).get(pull.number).needs_sync


@pytest.mark.slow
def test_a_dry_run_moves_nothing(two_lists):
    widgets, pull = two_lists, proposed(two_lists)
    head = pull.head_sha
    widgets.repo.commit({".github/disablebot.yml": "dry_run: true"})
    widgets.ci(pull, gfx942=GREEN)
    assert "**Still ran**" in pull.body

    widgets.repo.commit({".github/disablebot.yml": None})
    widgets.wait(hours=1)
    assert pull.head_sha == head and not pull.draft and not remarks(widgets, pull)


@pytest.mark.slow
def test_runs_in_which_the_test_may_still_run_change_nothing(two_lists):
    widgets, pull = two_lists, proposed(two_lists)
    head = pull.head_sha
    widgets.ci(pull, gfx90a=GREEN)
    pull.run_job("prebuilt (gfx942)", GREEN, "success")
    pull.run_job("test (gfx942)", GREEN, "success", workflow="Nightly")
    widgets.ci(pull, event="pull_request_target", gfx942=RED)
    pull.run_job("test (gfx942)", "1/1 Test #1: Rope.Rotate ....   Passed    0.01 sec\n", "success")
    widgets.stage.settle()
    pull.run_job("test (gfx942)", RED, "success")  # The failure is expected.

    assert not remarks(widgets, pull) and pull.head_sha == head and not pull.draft


@pytest.mark.slow
def test_a_run_of_an_earlier_head_changes_nothing(two_lists):
    widgets, pull = two_lists, proposed(two_lists)
    run = widgets.repo.start_run(pull=pull)
    widgets.repo.commit({pull.changed_paths[0]: script("Old.Case\n    New.Case")})
    widgets.wait(minutes=1)
    run.add_job("test (gfx942)").finish("failure", RED)
    run.finish()

    assert not remarks(widgets, pull) and pull.head_sha != run.head_sha


def test_an_edit_that_works_in_one_failing_job_is_not_moved(two_lists):
    widgets, origin = two_lists, two_lists.pull()
    for name in ("test (gfx942)", "debug (gfx942)"):
        origin.run_job(name, RED)
    widgets.say(origin, "/disable gfx942")
    [pull] = widgets.opened
    head, run = pull.head_sha, widgets.repo.start_run(pull=pull)
    test, debug = run.add_job("test (gfx942)"), run.add_job("debug (gfx942)")
    test.finish("success", WITHOUT)
    debug.finish("failure", RED)
    run.finish()

    assert "It does work in [`test (gfx942)`]" in remarks(widgets, pull)[0]
    assert pull.draft and pull.head_sha == head


@pytest.mark.slow
def test_without_a_known_failure_any_job_on_the_platform_decides(project):
    widgets = project({QUICK: script("Old.Quick")})
    widgets.say(widgets.pull(), "/disable gfx942 Rope.Rotate")
    [pull] = widgets.opened
    assert pull.changed_paths == ["CMakeLists.txt"]
    widgets.ci(pull, gfx942=GREEN, gfx90a=GREEN)

    assert pull.changed_paths == [QUICK] and "gfx90a" not in remarks(widgets, pull)[0]


def test_an_automatic_pull_does_not_move_to_a_wider_edit(project):
    widgets = project({QUICK: script("Old.Quick")})
    widgets.flake("Rope.Rotate")
    [pull] = widgets.opened
    widgets.ci(pull, gfx942=gtest_log())

    assert pull.draft and pull.changed_paths == ["CMakeLists.txt"]
    assert "I won't edit that unasked" in remarks(widgets, pull)[0]


@pytest.mark.slow
@pytest.mark.parametrize("passes_there", [False, True])
def test_an_automatic_pull_does_not_move_to_an_edit_that_a_passing_job_would_obey(project, passes_there):
    widgets = project({QUICK: script("Old.Quick")}, config=WIDE)
    widgets.flake("Rope.Rotate")
    [pull] = widgets.opened
    if passes_there:
        widgets.repo.run_job("test (gfx942, linux)", GREEN, "success")
    widgets.ci(pull, gfx942=GREEN)

    assert (pull.draft, pull.changed_paths) == ((True, ["CMakeLists.txt"]) if passes_there else (False, [QUICK]))
    assert ("would lose the test" in remarks(widgets, pull)[0]) == passes_there


@pytest.mark.slow
def test_a_list_on_another_branch_is_not_judged_by_its_pull(project):
    widgets = project(config=f"rules: [{{file: {QUICK}, list: EXCLUDED_TESTS, match: glob, base: infra}}]")
    widgets.repo.create_branch("infra")
    widgets.repo.commit({QUICK: script("Old.Quick")}, "infra")
    pull = proposed(widgets)
    widgets.ci(pull, gfx942=RED)

    assert pull.base == "infra" and not pull.draft and not remarks(widgets, pull)
