"""Conversations in repositories that are not the CMake sample."""

import pytest

from bot.sandbox.sample import SOURCE, gtest_log
from tests.exclusions.marked_samples import HIP, LIT
from tests.exclusions.samples import JSON_CPP

NO_SAMPLE = {"CMakeLists.txt": None}
LIT_LOG = "FAIL: SYCL :: Basic/spins.cpp (1 of 2)\nFailed Tests (1):\n  SYCL :: Basic/spins.cpp\n"
LINT = """\
// RUN: grep -rI "UNSUPPORTED:" %S/../e2e -A 1 | grep -v "UNSUPPORTED:" | grep -v "UNSUPPORTED-TRACKER:" > %t
// NUMBER-OF-UNSUPPORTED-WITHOUT-INFO: 0
"""
BUILD = """\
cc_test(
    name = "widget_test",
    srcs = ["widget_test.cpp"],
)

cc_test(
    name = "other_test",
    tags = ["cuda-only"],
)
"""
BAZEL = NO_SAMPLE | {"BUILD": BUILD, ".bazelrc": "test:rocm --test_tag_filters=-cuda-only\n"}
CASE_IN_TARGET = (
    f"==================== Test output for //:widget_test:\n{gtest_log('Rope.Rotate')}{'=' * 80}\n"
    "//:widget_test      FAILED in 1.2s\n"
)


def test_a_nightly_lit_failure_is_disabled_from_its_issue(widgets):
    """The course of intel/llvm#14058."""
    widgets.repo.commit(NO_SAMPLE | LIT | {"checks/no-unsupported-without-info.cpp": LINT})
    job = widgets.repo.run_job("E2E NVIDIA/CUDA", LIT_LOG, event="schedule")
    issue = widgets.repo.open_issue("`SYCL :: Basic/spins.cpp` fails at night")
    widgets.stage.settle()
    widgets.say(issue, "/disable cuda")
    [opened] = widgets.opened
    assert f"+// UNSUPPORTED: cuda\n+// UNSUPPORTED-TRACKER: {issue.url}\n" in opened.patch() and job.url in opened.body

    widgets.stage.clock.advance(days=1)
    widgets.repo.run_job("E2E NVIDIA/CUDA", "PASS: SYCL :: Basic/spins.cpp (1 of 2)\n", "success", event="schedule")
    widgets.stage.settle()
    assert f"]({job.url}) | 1 |" in opened.body


def test_a_tracker_is_opened_first_where_the_lint_demands_one(widgets):
    widgets.repo.commit(NO_SAMPLE | LIT | {"checks/no-unsupported-without-info.cpp": LINT})
    widgets.say(widgets.pull(), "/disable Basic/spins.cpp on Clang")
    [issue] = widgets.repo.issues
    assert f"+// UNSUPPORTED: Clang\n+// UNSUPPORTED-TRACKER: {issue.url}\n" in widgets.opened[0].patch()


def test_a_case_that_only_its_target_can_stand_for(widgets):
    widgets.repo.commit(BAZEL)
    pull = widgets.pull()
    widgets.ci(pull, gfx942=CASE_IN_TARGET)
    assert "`/disable gfx942 //:widget_test`" in widgets.say(pull, "/disable gfx942 Rope.Rotate")
    reply = widgets.say(pull, "/disable gfx942")
    assert "wider than you asked" in reply and "ROCm" in reply
    assert widgets.opened[0].title == "Disable //:widget_test on rocm"
    body = widgets.opened[0].body
    assert "Disables `//:widget_test` on `rocm`." in body and "Disables `Rope.Rotate`" not in body
    assert "`Rope.Rotate` [failed]" in body

    widgets.opened[0].merge()
    widgets.wait(days=31)
    trial = widgets.opened[1]
    assert widgets.repo.read("BUILD", trial.head_sha) == BUILD
    run = widgets.ci(trial, gfx942="//:widget_test      PASSED in 1.2s\n")
    assert run.attempt == 2


@pytest.mark.slow
@pytest.mark.parametrize("command", ["/disable gfx942", None], ids=["asked", "unasked"])
def test_a_rule_sends_the_pull_to_the_branch_that_keeps_the_list(project, command):
    rule = "rules: [{file: ci.sh, list: EXCLUDED, match: glob, platforms: rocm, base: infra}]"
    widgets = project(config=f"{rule}\nautomatic: {{widen_to_vendor: true}}")
    widgets.repo.commit(NO_SAMPLE)
    widgets.repo.create_branch("infra")
    widgets.repo.commit({"widget_test.cpp": None, "ci.sh": 'EXCLUDED=(\n    "Old.Case"\n)\n'}, "infra")
    if command:
        widgets.say(widgets.failing_pull(), command)
    else:
        widgets.flake("Rope.Rotate", pattern="F.F.F.F")
    [opened] = widgets.opened
    assert opened.base == "infra" and '+    "Rope.Rotate"' in opened.patch()
    assert widgets.repo.read("widget_test.cpp") == SOURCE


def test_a_disable_in_yaml_arrives_on_a_branch_that_uses_json(widgets):
    widgets.repo.commit(NO_SAMPLE | JSON_CPP | {"catch/unit/widget.cc": HIP["catch/unit/widget.cc"]})
    widgets.repo.create_branch("release/rocm-rel-7.0")
    widgets.repo.commit(dict.fromkeys(JSON_CPP) | HIP)
    widgets.say(widgets.pull(), "/disable gfx942 Unit_Spins")
    widgets.opened[0].add_label("cherry-pick-candidate")
    widgets.opened[0].merge()
    disable, backport = widgets.opened
    assert "+    disabled: [gfx942]" in disable.patch()
    assert "+    #if defined gfx942" in backport.patch() and '+        "Unit_Spins",' in backport.patch()


@pytest.mark.parametrize("by_hand", [False, True], ids=["force", "by hand"])
def test_a_disable_that_overrode_another_tag_is_backported(widgets, by_hand):
    """The course of ROCm/xla#617."""
    build = BUILD.replace("    srcs =", '    tags = ["no_oss"],\n    srcs =')
    filters = "test:rocm --test_tag_filters=-cuda-only,-no_oss\ntest:cuda --test_tag_filters=-no_oss\n"
    widgets.repo.commit(BAZEL | {"BUILD": build, ".bazelrc": filters})
    widgets.repo.create_branch("release/7.0")
    if by_hand:
        pull = widgets.repo.open_pull({"BUILD": build.replace('"no_oss"', '"cuda-only", "no_oss"')})
    else:
        assert "already does not run" in widgets.say(widgets.pull(), "/disable rocm //:widget_test")
        widgets.say(widgets.pull(), "/disable rocm //:widget_test force")
        [pull] = widgets.opened
    pull.add_label("cherry-pick-candidate")
    pull.merge()
    backport = widgets.opened[-1]
    assert backport.base == "release/7.0" and widgets.repo.read("BUILD", backport.head_sha).count("cuda-only") == 2


def test_two_names_of_one_test_in_an_issue_do_not_cite_the_pulls_own_line(widgets):
    widgets.repo.commit(NO_SAMPLE | LIT)
    issue = widgets.repo.open_issue("`SYCL :: Basic/spins.cpp` fails", "FAIL: SYCL :: e2e/Basic/spins.cpp (1 of 2)")
    reply = widgets.say(issue, "/disable cuda")
    assert "I opened" in reply and "already" not in reply + widgets.opened[0].body


def test_a_test_and_its_instance_in_an_issue_do_not_cite_the_pulls_own_line(widgets):
    source = "TEST_P(Band, Solve) {}\nINSTANTIATE_TEST_SUITE_P(Smoke, Band, testing::Values(1, 2));\n"
    widgets.repo.commit({"widget_test.cpp": SOURCE + source})
    issue = widgets.repo.open_issue("Band.Solve fails", "[  FAILED  ] Smoke/Band.Solve/1 (3 ms)")
    reply = widgets.say(issue, "/disable gfx942")
    assert "I opened" in reply and "already" not in reply + widgets.opened[0].body


def test_an_entry_that_the_base_has_in_the_edited_file_is_still_cited(widgets):
    reply = widgets.say(widgets.repo.open_issue("Rope.Rotate and Legacy.Tiles fail"), "/disable gfx90a")
    assert "I opened" in reply and "`Legacy.Tiles` already does not run" in reply


@pytest.mark.slow
def test_an_edit_for_one_platform_is_not_cited_for_the_next(widgets):
    widgets.repo.commit(BAZEL)
    pull = widgets.pull()
    # Each job runs only its failing case, so that neither loses a case that it passes.
    only = [gtest_log(test, tests=()) for test in ("Rope.Rotate", "Pool.Trim")]
    first, second = (CASE_IN_TARGET.replace(gtest_log("Rope.Rotate"), log) for log in only)
    widgets.ci(pull, gfx942=first, gfx90a=second)
    reply = widgets.say(pull, "/disable")
    assert "I opened" in reply and "already" not in reply + widgets.opened[0].body
