import pytest

from bot.sandbox.sample import CMAKE, SOURCE, gtest_log

RED, GREEN, WITHOUT = gtest_log("Rope.Rotate"), gtest_log(), gtest_log(without=["Rope.Rotate"])


def result(pull):
    return pull.body.split("## Test Result")[1]


def test_from_first_flake_to_the_first_bytes_and_a_closed_tracker(project):
    widgets = project(config="reenable: {max_runs: 5}")
    widgets.flake("Rope.Rotate")
    [disable], [tracker] = widgets.opened, widgets.repo.issues

    run = widgets.ci(disable, gfx942=WITHOUT, gfx90a=GREEN)
    assert f"✅ not run on `linux+gfx942` | [`test (gfx942)`]({run.jobs[0].url})" in result(disable)
    assert "✅ Still ran on `linux+gfx90a`" in result(disable)
    disable.merge()
    widgets.wait(days=29)
    assert len(widgets.opened) == 1 and disable.branch not in widgets.repo.branches()
    assert "disabled since" in tracker.body and "will be tried again on" in widgets.say(tracker, "/status")

    widgets.wait(days=1, hours=1)
    failed_trial = widgets.opened[1]
    assert failed_trial.draft and failed_trial.title.startswith("Enable Rope.Rotate")
    widgets.finish_rerun(widgets.ci(failed_trial, gfx942=GREEN, gfx90a=GREEN), RED)
    assert failed_trial.state == "closed" and "try again in 60 days" in failed_trial.comments[0].body
    widgets.wait(days=59)
    assert len(widgets.opened) == 2

    widgets.wait(days=2)
    trial = widgets.opened[2]
    run = widgets.ci(trial, gfx942=GREEN, gfx90a=GREEN)
    while trial.draft:
        assert [job.name for job in run.jobs if job.status == "queued"] == ["test (gfx942)"]
        widgets.finish_rerun(run, GREEN)
    assert run.attempt == 5  # its three failures are what got it disabled, so its rate is unknown
    assert "5 passes in a row: a test that still failed 1 run in 2 would be caught 96 times in 100." in result(trial)
    assert "sure" not in trial.body and tracker.state == "open"

    trial.merge()
    widgets.wait(hours=1)
    assert widgets.repo.read("CMakeLists.txt") == CMAKE
    assert tracker.state == "closed" and len(widgets.opened) == 3


def test_the_proof_says_when_the_test_still_ran_or_no_job_covered_it(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    widgets.ci(disable, gfx90a=GREEN)
    assert "No job confirms it on `gfx942`" in result(disable)
    widgets.ci(disable, gfx942=GREEN)
    assert "**Still ran** on `linux+gfx942`" in result(disable)


def test_what_a_person_wrote_in_the_body_stays(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    edited = disable.body.replace("CI has not confirmed this yet.", "Checked by hand.").replace("\n", "\r\n")
    disable.edit(f"My note.\r\n{edited}")
    widgets.ci(disable, gfx942=WITHOUT)
    assert (
        disable.body.startswith("My note.")
        and "Checked by hand." in result(disable)
        and "Not run on" in result(disable)
    )


def test_a_failure_after_the_merge_is_told_once(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    late = widgets.repo.start_run()
    widgets.opened[0].merge()
    late.play("test (gfx942)", RED, "failure", ["linux"], None)
    widgets.stage.settle()
    assert not widgets.repo.issues[0].comments
    widgets.flake("Rope.Rotate", pattern="FF")
    [told] = widgets.repo.issues[0].comments
    assert "still ran and failed" in told.body


CONFLICTING = CMAKE.replace("endif()\n", 'endif()\nif(WIDGETS_TEST_GFX950)\n    skip_case("Pool.Trim")\nendif()\n')


@pytest.mark.slow
def test_a_conflict_is_resolved_by_making_the_edit_again(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    widgets.repo.commit({"CMakeLists.txt": CONFLICTING})
    widgets.stage.settle()
    disable.merge()
    assert all(f'skip_case("{test}")' in widgets.repo.read("CMakeLists.txt") for test in ("Pool.Trim", "Rope.Rotate"))


@pytest.mark.slow
def test_a_persons_commit_is_never_overwritten(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    theirs = disable.push({"NOTES": "mine\n"}, by="maintainer")
    widgets.repo.commit({"CMakeLists.txt": CONFLICTING})
    widgets.wait(hours=1)
    [told] = disable.comments
    assert disable.head_sha == theirs and "leave the conflict to you" in told.body


@pytest.mark.slow
def test_an_automatic_pull_is_withdrawn_when_the_test_recovers(project):
    widgets = project(config="automatic: {recovered_passes: 3}")
    widgets.flake("Rope.Rotate", pattern="F.F.F.....")
    [disable] = widgets.opened
    assert disable.state == "open" and "| 5 |\n" in disable.body
    widgets.flake("Rope.Rotate", pattern=".")
    widgets.wait(hours=1)
    assert disable.state == "closed" and "recovered" in disable.comments[0].body
    assert len(widgets.opened) == 1 and widgets.repo.issues[0].state == "closed"


def test_an_automatic_pull_is_withdrawn_when_the_test_is_gone_or_disabled(widgets):
    widgets.flake("Rope.Rotate", "Pool.Trim")
    skipped = CMAKE.replace("if(WIDGETS_TEST_GFX90A)", 'skip_case("Pool.Trim")\nif(WIDGETS_TEST_GFX90A)')
    widgets.repo.commit({"CMakeLists.txt": skipped, "widget_test.cpp": SOURCE.replace("TEST(Rope, Rotate) {}\n", "")})
    widgets.wait(hours=1)
    assert [(pull.state, "no longer needed" in pull.comments[0].body) for pull in widgets.opened] == [
        ("closed", True)
    ] * 2


def test_for_sets_the_time_and_keep_pins(widgets):
    widgets.merged_disable("/disable gfx942 for 2w")
    widgets.wait(days=14, hours=1)
    trial, [tracker] = widgets.opened[1], widgets.repo.issues
    assert "stays disabled" in widgets.say(tracker, "/keep")
    widgets.wait(days=400)
    assert trial.state == "closed" and len(widgets.opened) == 2 and "pinned" in tracker.body
    widgets.say(tracker, "/unkeep")
    widgets.wait(hours=1)
    assert len(widgets.opened) == 3


@pytest.mark.slow
def test_closing_the_tracker_starts_a_trial(widgets):
    widgets.merged_disable()
    widgets.repo.issues[0].close()
    assert widgets.opened[1].draft


def test_a_skip_or_another_platforms_pass_is_no_pass(widgets):
    widgets.merged_disable()
    widgets.wait(days=31)
    trial = widgets.opened[1]
    run = widgets.ci(trial, gfx942=gtest_log(skipped=["Rope.Rotate"]), gfx90a=GREEN)
    assert trial.draft and run.attempt == 1 and "can't vouch" in result(trial)


@pytest.mark.slow
def test_trials_keep_to_the_daily_budget_and_the_cap(project):
    widgets = project(config="reenable: {runs_per_day: 2, max_runs: 3}")
    widgets.merged_disable()
    widgets.wait(days=31)
    trial = widgets.opened[1]
    run = widgets.ci(trial, gfx942=GREEN)
    widgets.finish_rerun(run, GREEN)
    assert (run.attempt, run.status) == (2, "completed")
    widgets.wait(days=1, hours=1)
    widgets.finish_rerun(run, GREEN)
    assert not trial.draft and "7 runs in 10" in result(trial) and "limit of runs is reached" in result(trial)


@pytest.mark.slow
def test_a_persons_own_reenable_ends_the_tracking(widgets):
    widgets.merged_disable()
    widgets.repo.commit({"CMakeLists.txt": CMAKE})
    widgets.wait(days=40)
    assert widgets.repo.issues[0].state == "closed" and len(widgets.opened) == 1


def test_a_file_that_does_not_parse_does_not_end_the_tracking(widgets):
    widgets.merged_disable()
    widgets.repo.commit({"CMakeLists.txt": widgets.repo.read("CMakeLists.txt") + "if((\n"})
    widgets.wait(hours=1)
    assert widgets.repo.issues[0].state == "open"


def test_status_tells_of_a_persons_entry_too(widgets):
    pull = widgets.pull()
    assert "`CMakeLists.txt:15`" in widgets.say(pull, "/status Legacy.Tiles")
    assert "I found nothing" in widgets.say(pull, "/status Rope.Rotate")


def test_a_renamed_default_branch_keeps_its_disables(widgets):
    widgets.merged_disable()
    widgets.repo.create_branch("trunk")
    widgets.repo.default_branch = "trunk"
    widgets.repo.delete_branch("main")
    widgets.wait(days=31)
    assert widgets.repo.issues[0].state == "open" and widgets.opened[1].base == "trunk"


def test_a_run_of_another_kind_does_not_hold_up_the_proof(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    scanning = widgets.repo.start_run(pull=disable, event="dynamic", workflow="Scanning")
    job = scanning.add_job("analyse")
    widgets.ci(disable, gfx942=WITHOUT)
    job.finish()
    scanning.finish()
    widgets.stage.settle()
    assert "Not run on" in result(disable)


def test_a_culprit_is_no_tracker_and_a_stranger_cannot_start_a_trial(widgets):
    widgets.merged_disable(f"/disable gfx942 Rope.Rotate broken by #{widgets.pull().number}")
    [tracker] = widgets.repo.issues
    tracker.close(by="stranger")
    assert len(widgets.opened) == 1


def test_a_trial_is_a_plain_pull_where_the_plan_has_no_drafts(widgets):
    widgets.repo.allows_drafts = False
    widgets.merged_disable()
    widgets.wait(days=31)
    assert [(pull.title.split()[0], pull.draft) for pull in widgets.opened] == [("Disable", False), ("[Trial]", False)]


@pytest.mark.slow
def test_reenabling_leaves_an_expected_failure_that_a_person_wrote(widgets):
    path, text = "e2e/spins.cpp", "// XFAIL: hip\n// RUN: true\n"
    widgets.repo.commit({"e2e/lit.cfg.py": "", path: text})
    widgets.say(widgets.pull(), f"/disable rocm {path}")
    widgets.opened[0].merge()
    widgets.wait(days=31)
    trial = widgets.opened[1]
    trial.draft = False
    trial.merge()
    widgets.wait(hours=1)
    assert widgets.repo.read(path) == text
    assert widgets.repo.issues[0].state == "closed"
