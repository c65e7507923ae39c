import pytest

from bot.sandbox.sample import gtest_log
from tests.features.project import NO_GPU

RED = gtest_log("Rope.Rotate")


def test_a_flake_gets_one_pull_for_the_platform_that_fails(project):
    widgets = project({".github/CODEOWNERS": "* @acme/all\n*.cpp @acme/kernels\n"})
    widgets.flake("Rope.Rotate", pattern="F.F.")
    assert not widgets.opened
    widgets.flake("Rope.Rotate", pattern="F.F")

    [opened], [tracker] = widgets.opened, widgets.repo.issues
    assert opened.title == "Disable Rope.Rotate on gfx942"
    assert tracker.url in opened.body and tracker.url in opened.patch()
    assert "| `linux+gfx942` | 4 | 3 |" in opened.body and "| `linux+gfx90a` | 0 | 7 |" in opened.body
    assert tracker.body.count("@acme/kernels") == 1 and "@acme/all" not in tracker.body
    assert opened.url in tracker.body


@pytest.mark.slow
def test_an_open_issue_that_names_the_test_is_the_tracker(widgets):
    widgets.repo.open_issue("Rope.RotateTwice hangs", "Since Monday.")
    theirs = widgets.repo.open_issue("Rope.Rotate is flaky on MI300", "Seen twice.")
    widgets.flake("Rope.Rotate")
    assert theirs.url in widgets.opened[0].body and len(widgets.repo.issues) == 2


def test_it_works_with_issues_off(project):
    widgets = project(has_issues=False)
    widgets.flake("Rope.Rotate")
    assert "none besides this PR" in widgets.opened[0].body


@pytest.mark.slow
def test_only_configured_release_branches_are_watched(project):
    widgets = project(config="release_branches: ['release/*']")
    for branch in ("release/7.0", "topic"):
        widgets.repo.create_branch(branch)
        widgets.flake("Rope.Rotate", branch=branch)
    assert [pull.base for pull in widgets.opened] == ["release/7.0"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "log"),
    [
        (None, NO_GPU),
        (None, gtest_log("Rope.Rotate", *(f"Many.Case{n}" for n in range(25)))),
        (None, "Marketing Name: AMD Instinct\n  Name:                    gfx90a\n" + RED),
        ("never_disable: ['Rope.*']", RED),
        ("automatic: {enabled: false}", RED),
    ],
    ids=["no GPU", "mass failure", "wrong GPU", "never_disable", "not enabled"],
)
def test_what_is_never_proposed(project, config, log):
    widgets = project(config=config)
    for one in (log, gtest_log()) * 3:
        widgets.land(gfx942=one)
    assert not widgets.opened and not widgets.repo.issues


@pytest.mark.slow
def test_a_fork_that_calls_its_branch_main_does_not_count(widgets):
    pull = widgets.pull(fork=True, branch="main")
    widgets.flake("Rope.Rotate", pattern="F.")
    for log in (RED, gtest_log()) * 3:
        widgets.ci(pull, event="push", gfx942=log)
    assert not widgets.opened


@pytest.mark.slow
def test_a_broken_test_gets_an_issue_first_and_a_pull_two_days_later(widgets):
    good = widgets.land(gfx942=gtest_log())
    bad, *_ = [widgets.land(gfx942=RED) for _ in range(4)]
    [issue] = widgets.repo.issues
    assert f"{good.head_sha}...{bad.head_sha}" in issue.body and "/disable gfx942 Rope.Rotate" in issue.body
    widgets.wait(days=1)
    assert not widgets.opened
    widgets.wait(days=1, hours=1)
    assert issue.url in widgets.opened[0].body and len(widgets.repo.issues) == 1


def test_a_broken_test_that_is_fixed_gets_its_issue_closed(widgets):
    widgets.flake("Rope.Rotate", pattern=".FFF.")
    widgets.wait(days=3)
    [issue] = widgets.repo.issues
    assert issue.state == "closed" and "passes again" in issue.comments[0].body and not widgets.opened


BAZEL = {
    "CMakeLists.txt": None,
    "BUILD": 'cc_test(\n    name = "widget_test",\n    srcs = ["widget_test.cpp"],\n)\n\n'
    'cc_test(\n    name = "other_test",\n    tags = ["cuda-only"],\n)\n',
    ".bazelrc": "test:rocm --test_tag_filters=-cuda-only\ntest:cuda --test_tag_filters=-rocm-only\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("allowed", [False, True])
def test_widening_to_a_vendor_takes_the_configs_leave(project, allowed):
    widgets = project(config=f"automatic: {{widen_to_vendor: {allowed}}}")
    widgets.repo.commit(BAZEL)
    for status in ("FAILED", "PASSED") * 3:
        widgets.land(gfx942=f"//:widget_test      {status} in 1.2s\n")
    [issue] = widgets.repo.issues
    assert len(widgets.opened) == allowed
    assert ("/disable gfx942 //:widget_test" in issue.body) != allowed


@pytest.mark.slow
def test_related_flakes_share_a_pull_and_the_rest_is_held_back(widgets):
    tests = ["Rope.Rotate", "Rope.Scale", "Pool.Trim", "Scan.Prefix", "Sort.Radix"]
    widgets.flake(*tests)
    assert len(widgets.opened) == 3
    assert any("Rope.Rotate and Rope.Scale" in pull.title for pull in widgets.opened)
    assert "Sort.Radix" in widgets.opened[-1].body.partition("Deferred tests")[2]
    for _ in range(2):  # the second run is no news of it
        widgets.land(gfx942=gtest_log())
        assert "Sort.Radix" in widgets.opened[-1].body.partition("Deferred tests")[2]
    assert "automatic.max_per_day" in widgets.say(widgets.pull(), "/status")
    widgets.wait(days=1, hours=1)
    assert len(widgets.opened) == 4


@pytest.mark.slow
def test_a_closed_pull_is_respected_for_thirty_days(widgets):
    widgets.flake("Rope.Rotate")
    widgets.opened[0].close()
    widgets.wait(days=20)
    widgets.flake("Rope.Rotate")
    assert len(widgets.opened) == 1
    widgets.wait(days=11)
    assert len(widgets.opened) == 2


def test_a_flake_inside_a_quiet_ctest_is_not_called_broken(widgets):
    red = f"    Start 1: widget_test\n1/1 Test #1: widget_test ......***Failed    0.5 sec\n{RED}"
    green = "    Start 1: widget_test\n1/1 Test #1: widget_test ......   Passed    0.5 sec\n"
    for log in (red, green, red, green, red):
        widgets.land(gfx942=log)
    [opened] = widgets.opened
    assert "fail intermittently" in opened.body
    widgets.ci(opened, gfx942=green)
    assert "can't tell whether it ran" in opened.body


@pytest.mark.slow
def test_nothing_is_opened_while_the_job_fails_as_a_whole(project):
    widgets = project(config="automatic: {max_per_day: 1}")
    widgets.flake("Rope.Rotate", "Pool.Trim")
    widgets.land(gfx942=NO_GPU)
    widgets.wait(days=1, hours=1)
    assert len(widgets.opened) == 1
    widgets.land(gfx942=gtest_log())
    assert len(widgets.opened) == 2


@pytest.mark.slow
def test_a_test_that_looks_off_and_goes_on_failing_gets_an_issue(project):
    widgets = project()
    widgets.say(widgets.pull(), "/disable gfx942 Rope.Rotate")
    edited = widgets.repo.read("CMakeLists.txt", widgets.opened[0].head_sha)
    widgets = project({"CMakeLists.txt": edited}, name="other")
    widgets.flake("Rope.Rotate")  # these runs may be of older commits
    assert not widgets.opened and not widgets.repo.issues

    widgets.flake("Rope.Rotate")
    [issue] = widgets.repo.issues
    assert "CMakeLists.txt" in issue.body and not widgets.opened


def test_related_flakes_that_cannot_be_edited_are_told_within_the_days_limit(widgets):
    def told():
        widgets.stage.settle()
        return sum(1 + len(issue.comments) for issue in widgets.repo.issues)

    tests = [f"Unknown.Case{number}" for number in range(8)]
    for mark in "F.F.F":
        widgets.land(gfx942=gtest_log(*tests * (mark == "F"), tests=tests))
    assert told() == 3
    widgets.wait(hours=1)
    assert told() == 3
    widgets.wait(days=1)
    assert told() == 6 and not widgets.opened
