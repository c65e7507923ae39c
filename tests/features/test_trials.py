"""How many passes a trial asks for, and trials that several tests share."""

import pytest

from bot.sandbox.sample import CMAKE, gtest_log

GREEN = gtest_log()
THREE_RUNS = "reenable: {max_runs: 3}\nautomatic: {enabled: false}"


def disabled(widgets, *commands, days_apart=0):
    """Each command gives a disable of its own."""
    for command in commands:
        widgets.ci(thread := widgets.pull(), gfx942=gtest_log(*command.split()[2:], without=skipped_at(widgets)))
        reply = widgets.say(thread, command)
        assert widgets.opened[-1].state == "open", reply
        widgets.opened[-1].merge()
        widgets.stage.settle()
        widgets.stage.clock.advance(days=days_apart)


def shared_trial(widgets, *tests):
    disabled(widgets, *(f"/disable gfx942 {test}" for test in tests))
    widgets.wait(days=31)
    [trial] = widgets.opened[len(tests) :]
    return trial


def skipped_at(widgets, ref=None):
    text = widgets.repo.read("CMakeLists.txt", *filter(None, [ref]))
    return {test for test in ("Rope.Rotate", "Pool.Trim", "Sort.Radix") if f'"{test}"' in text}


@pytest.mark.slow
@pytest.mark.parametrize(("pattern", "passes"), [("...F", 20), ("......FFFFFF", 4)], ids=["once", "every time"])
def test_the_passes_follow_from_the_failures_that_did_not_lead_to_the_disable(project, pattern, passes):
    widgets = project(config="automatic: {enabled: false}")
    for mark in pattern:
        widgets.land(gfx942=gtest_log(*["Rope.Rotate"] * (mark == "F")))
    widgets.repo.create_branch("release/7.0")
    widgets.say(widgets.pull(), "/disable gfx942 Rope.Rotate")
    widgets.opened[0].add_label("cherry-pick-candidate")
    widgets.opened[0].merge()
    widgets.opened[1].merge()
    widgets.wait(days=31)
    assert [f"passed {passes} times" in trial.body for trial in widgets.opened[2:]] == [True, True]


@pytest.mark.slow
def test_a_pass_in_another_build_of_the_platform_does_not_count(project):
    widgets = project(config=THREE_RUNS)
    trial = shared_trial(widgets, "Rope.Rotate")
    widgets.ci(trial, **{"gfx942": GREEN, "gfx942, debug": GREEN})
    assert "1 pass of 3" in trial.body


@pytest.mark.slow
def test_one_that_fails_leaves_and_the_others_keep_their_passes(project):
    widgets = project(config=THREE_RUNS)
    disabled(widgets, "/disable gfx942 Rope.Rotate", "/disable gfx942 Pool.Trim Sort.Radix", days_apart=2)
    widgets.wait(days=26, hours=1)
    [trial], (first, second) = widgets.opened[2:], widgets.repo.issues
    assert skipped_at(widgets, trial.head_sha) == set() and first.url in trial.body and second.url in trial.body

    widgets.finish_rerun(widgets.ci(trial, gfx942=GREEN), gtest_log("Pool.Trim"))
    [told] = trial.comments
    assert "`Pool.Trim` still fails" in told.body and "60 days" in told.body
    assert skipped_at(widgets, trial.head_sha) == {"Pool.Trim"} and "Pool.Trim" not in trial.title + trial.body
    assert trial.draft and "2 passes of 3" in trial.body

    run = widgets.ci(trial, gfx942=gtest_log(without=["Pool.Trim"]))
    assert not trial.draft and run.attempt == 1 and "3 passes in a row" in trial.body
    trial.merge()
    widgets.wait(days=58)
    assert (first.state, second.state, len(widgets.opened)) == ("closed", "open", 3)
    widgets.wait(days=3)
    assert widgets.opened[3].title.startswith("Enable Pool.Trim")


@pytest.mark.slow
def test_a_pin_and_a_persons_own_reenable_take_out_only_their_tests(project):
    widgets = project(config="reenable: {max_runs: 3, draft: false}")
    trial = shared_trial(widgets, "Rope.Rotate", "Pool.Trim", "Sort.Radix")
    widgets.ci(trial, gfx942=GREEN)
    widgets.say(trial, "/keep Pool.Trim")
    assert skipped_at(widgets, trial.head_sha) == {"Pool.Trim"} and "because of `/keep`" in trial.comments[-1].body

    text = widgets.repo.read("CMakeLists.txt")
    widgets.repo.commit({"CMakeLists.txt": "".join(line for line in text.splitlines(True) if "Radix" not in line)})
    widgets.stage.settle()
    assert trial.state == "open" and trial.mergeable and trial.title.startswith("[Trial] Enable Rope.Rotate on")
    assert "1 pass of 3" in trial.body
    widgets.say(trial, "/keep")
    widgets.wait(days=100)
    assert trial.state == "closed" and len(widgets.opened) == 4


@pytest.mark.slow
def test_a_conflict_is_resolved_for_all_and_costs_no_passes(project):
    widgets = project(config=THREE_RUNS)
    trial = shared_trial(widgets, "Rope.Rotate", "Pool.Trim")
    widgets.ci(trial, gfx942=GREEN)
    text, entry = widgets.repo.read("CMakeLists.txt"), 'skip_case("Pool.Trim")'
    widgets.repo.commit({"CMakeLists.txt": text.replace(entry, f'{entry}\n    skip_case("Sort.Radix")')})
    widgets.wait(hours=1)
    assert trial.mergeable and skipped_at(widgets, trial.head_sha) == {"Sort.Radix"} and "1 pass of 3" in trial.body


@pytest.mark.slow
def test_closing_makes_all_wait_and_reenabling_all_closes_it(project):
    widgets = project(config=THREE_RUNS)
    shared_trial(widgets, "Rope.Rotate", "Pool.Trim").close()
    widgets.stage.settle()
    assert all("after 1 failed trial" in issue.body for issue in widgets.repo.issues)
    widgets.wait(days=61)
    [trial] = widgets.opened[3:]
    widgets.repo.commit({"CMakeLists.txt": CMAKE})
    widgets.stage.settle()
    assert trial.state == "closed" and len(trial.comments) == 1


@pytest.mark.slow
def test_a_test_that_never_runs_does_not_hold_up_the_others(project):
    widgets = project(config="reenable: {max_runs: 2}")
    trial = shared_trial(widgets, "Rope.Rotate", "Pool.Trim")
    log = gtest_log(skipped=["Pool.Trim"])
    widgets.finish_rerun(widgets.ci(trial, gfx942=log), log)
    assert "only 0 passes of 2 for `Pool.Trim`" in trial.comments[0].body
    widgets.ci(trial, gfx942=log)
    assert not trial.draft and skipped_at(widgets, trial.head_sha) == {"Pool.Trim"}


def test_a_pull_that_a_person_pushed_to_is_never_offered_with_a_failing_test(project):
    widgets = project(config=THREE_RUNS)
    trial = shared_trial(widgets, "Rope.Rotate", "Pool.Trim")
    theirs = trial.push({"NOTES": "mine\n"}, by="maintainer")
    widgets.ci(trial, gfx942=gtest_log("Pool.Trim"))
    assert (trial.head_sha, trial.draft) == (theirs, True)
    assert any("don't merge it as it is" in comment.body for comment in trial.comments)
    widgets.wait(hours=1)
    assert skipped_at(widgets, widgets.opened[3].head_sha) == {"Pool.Trim"}


@pytest.mark.slow
def test_an_expected_failure_has_a_trial_of_its_own_that_never_calls_it_disabled(project):
    widgets = project({"e2e/lit.cfg.py": "", "e2e/spins.cpp": "// RUN: true\n"})
    disabled(widgets, "/disable gfx942 Rope.Rotate")
    widgets.say(widgets.pull(), "/xfail all e2e/spins.cpp")
    widgets.opened[1].merge()
    widgets.wait(days=31)
    _, trial = widgets.opened[2:]
    widgets.ci(trial, gfx942="FAIL: e2e :: e2e/spins.cpp (1 of 1)\nFailed Tests (1):\n  e2e :: e2e/spins.cpp\nFAILED\n")
    assert "as expected to fail" in trial.body and "disabled" not in trial.body
    [told] = trial.comments
    assert "still expected to fail" in told.body and "disabled" not in told.body
