"""The bot's own PRs where GPU CI skips drafts, starts late, needs a label, or stands beside a merge gate."""

import pytest

from bot.sandbox.sample import gtest_log

RED, GREEN, WITHOUT = gtest_log("Rope.Rotate"), gtest_log(), gtest_log(without=["Rope.Rotate"])
SKIPS_DRAFTS = "on: pull_request\njobs:\n  test:\n    if: ${{ !github.event.pull_request.draft }}\n    steps: []\n"
FEW_RUNS = "reenable: {max_runs: 2}\npull_request: {reviewers: [maintainer]}\n"


def trial_of(widgets):
    widgets.merged_disable()
    widgets.wait(days=31)
    return widgets.opened[1]


def lint(widgets, pull, skipped=()):
    run = widgets.repo.start_run(None, pull, None, "Lint")
    run.add_job("lint", ["linux"]).finish("success", "All is well.\n")
    for name in skipped:
        run.add_job(name, ["linux"]).finish("skipped")
    run.finish()
    widgets.stage.settle()


def pass_twice(widgets, trial):
    widgets.finish_rerun(widgets.ci(trial, gfx942=GREEN), GREEN)


@pytest.mark.slow
def test_gpu_jobs_that_start_after_lint_has_ended_are_waited_for(project):
    widgets = project(config=FEW_RUNS)
    trial = trial_of(widgets)
    lint(widgets, trial)
    widgets.wait(hours=1)
    assert trial.draft and not trial.comments
    pass_twice(widgets, trial)
    assert not trial.draft and trial.reviewers == ["maintainer"]


@pytest.mark.slow
@pytest.mark.parametrize("log", [RED, GREEN])
def test_a_trial_that_no_job_covered_is_still_watched(project, log):
    widgets = project(config=FEW_RUNS)
    trial = trial_of(widgets)
    lint(widgets, trial)
    widgets.wait(hours=7)
    [stuck] = trial.comments
    assert "carry on if such a job runs here later" in stuck.body

    trial.mark_ready()
    run = widgets.ci(trial, gfx942=log)
    if log == RED:
        assert trial.state == "closed" and "still fails" in trial.comments[1].body
    else:
        widgets.finish_rerun(run, GREEN)
        assert "2 passes of 2" in trial.body and trial.reviewers == ["maintainer"]


def test_a_failure_in_the_jobs_that_readiness_starts_ends_a_passed_trial(project):
    widgets = project(config=FEW_RUNS)
    pass_twice(widgets, trial := trial_of(widgets))
    widgets.ci(trial, gfx942=RED)
    assert trial.state == "closed"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "config"),
    [
        ({".github/workflows/ci.yml": SKIPS_DRAFTS}, FEW_RUNS),
        ({".github/copy-pr-bot.yaml": "enabled: true\nauto_sync_draft: false\n"}, FEW_RUNS),
        ({}, FEW_RUNS.replace("{max_runs", "{draft: false, max_runs")),
    ],
)
def test_where_drafts_get_no_gpu_job_the_trial_is_an_ordinary_pull_with_a_mark(project, files, config):
    widgets = project(files, config)
    trial = trial_of(widgets)
    assert (trial.draft, trial.reviewers) == (False, []) and trial.title.startswith("[Trial] Enable")
    pass_twice(widgets, trial)
    assert trial.title.startswith("Enable") and trial.reviewers == ["maintainer"]


@pytest.mark.slow
@pytest.mark.parametrize(("draft", "stays"), [("null", False), ("true", True)])
def test_a_draft_that_the_gpu_job_skips_becomes_an_ordinary_pull(project, draft, stays):
    widgets = project(config=f"reenable: {{draft: {draft}}}")
    lint(widgets, trial := trial_of(widgets), skipped=["test (${{ matrix.gpu }})"])
    assert (trial.draft, trial.title.startswith("[Trial] ")) == (stays, not stays)


@pytest.mark.slow
def test_a_merge_gate_holds_up_neither_the_proof_nor_the_trial(project):
    widgets = project(config=FEW_RUNS)
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    widgets.repo.set_status(disable.head_sha, "tide", "pending")
    widgets.ci(disable, gfx942=WITHOUT)
    assert "✅ Not run on" in disable.body

    disable.merge()
    widgets.wait(days=31)
    trial = widgets.opened[1]
    widgets.repo.set_status(trial.head_sha, "tide", "pending")
    widgets.repo.add_check_run(trial.head_sha, "Approvals", None)
    pass_twice(widgets, trial)
    assert not trial.draft


def test_the_proof_waits_for_a_job_that_runs_the_test(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    widgets.repo.start_run(None, disable).add_job("test (gfx942)", ["linux"]).start()
    lint(widgets, disable)
    assert "CI has not confirmed this yet" in disable.body


def test_the_label_and_the_comment_that_start_ci_are_given_for_the_bots_commits_alone(project):
    widgets = project(config='start_ci: {labels: [run-gpu], comment: "/ok to test {sha}"}')
    widgets.say(theirs := widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    first = disable.head_sha
    disable.push({"NOTES": "mine\n"}, by="maintainer")
    widgets.stage.settle()
    assert [comment.body for comment in disable.comments] == [f"/ok to test {first}"]
    assert "run-gpu" in disable.labels and "run-gpu" not in theirs.labels


@pytest.mark.slow
@pytest.mark.parametrize("conclusion", ["cancelled", "skipped"])
def test_a_trial_stops_at_a_rerun_that_did_not_run(widgets, conclusion):
    trial = trial_of(widgets)
    run = widgets.ci(trial, gfx942=GREEN)
    widgets.stage.settle()
    widgets.stage.clock.advance(minutes=10)
    run.jobs[0].finish(conclusion)
    run.finish()
    widgets.wait(hours=25)
    assert run.attempt == 2
    assert ["I can't re-run that job" in own.body for own in trial.comments] == [True]


@pytest.mark.slow
def test_a_job_on_another_gpu_does_not_end_the_wait(widgets):
    trial = trial_of(widgets)
    widgets.ci(trial, gfx90a=GREEN)
    widgets.wait(hours=1)
    assert not trial.comments


def test_a_draft_on_which_only_its_gpu_is_skipped_is_made_ready(widgets):
    trial = trial_of(widgets)
    widgets.ci(trial, gfx90a=GREEN)
    lint(widgets, trial, skipped=["test (gfx942)"])
    assert not trial.draft and trial.title.startswith("[Trial]")


@pytest.mark.slow
def test_a_push_starts_the_wait_again(widgets):
    trial = trial_of(widgets)
    widgets.wait(hours=8)
    trial.push({"NOTES": "A note.\n"}, by="maintainer")
    widgets.stage.settle()
    lint(widgets, trial)
    widgets.wait(hours=1)
    assert not trial.comments


@pytest.mark.slow
def test_a_job_that_never_gets_a_runner_is_reported(widgets):
    trial = trial_of(widgets)
    widgets.repo.start_run(None, trial).add_job("test (gfx942)", ["linux"])
    widgets.wait(days=1)
    assert not trial.comments
    widgets.wait(days=2)
    assert "No job of this PR showed the test passing" in trial.comments[0].body
