"""A PR that goes through the merge queue more than once, and the bot's own PRs where GPU jobs run only there."""

import pytest

from tests.features.test_gated_ci import lint, trial_of
from tests.features.test_real_ci import GREEN, JOB, RED, WITHOUT, history, on_main


def enqueue(widgets, pull):
    widgets.stage.settle()
    widgets.stage.clock.advance(minutes=10)
    return pull.enqueue()


def run_queue(widgets, pull, log):
    return widgets.ci(branch=enqueue(widgets, pull), event="merge_group", gfx942=log)


def test_a_pass_on_the_head_does_not_hide_a_failure_in_the_queue(widgets):
    pull = widgets.pull()
    run_queue(widgets, pull, RED)
    widgets.ci(pull, gfx942=GREEN)
    assert "It failed in the merge queue" in widgets.summary(pull).body


def test_a_job_that_runs_on_the_head_does_not_hide_a_failure_in_the_queue(widgets):
    pull = widgets.pull()
    widgets.repo.start_run(None, pull).add_job(JOB, ["linux"]).start()
    run_queue(widgets, pull, RED)
    assert "It failed in the merge queue" in widgets.summary(pull).body


def test_a_second_try_in_the_queue_is_not_green_while_it_runs(widgets):
    pull = widgets.pull()
    run_queue(widgets, pull, RED)
    branch = enqueue(widgets, pull)
    widgets.repo.start_run(branch, None, "merge_group").add_job(JOB, ["linux"]).start()
    widgets.repo.start_run(branch, None, "merge_group", "Lint").play("lint", "ok\n", "success", ["linux"], None)
    assert f"Still running: `{JOB}`" in widgets.summary(pull).body
    widgets.say(pull, "/disable gfx942")
    assert [own.title for own in widgets.opened] == ["Disable Rope.Rotate on gfx942"]


def test_a_status_that_overtakes_the_queues_push_belongs_to_the_pull_and_is_not_retried(widgets):
    pull = widgets.pull()
    sha = widgets.repo.head(enqueue(widgets, pull))
    widgets.repo.set_status(sha, "jenkins/gfx942", "failure", "https://ci.example/job/a/2/")
    assert "It failed in the merge queue" in widgets.summary(pull).body
    widgets.say(pull, "/retest")
    assert "add the PR to the queue again" in pull.comments[-1].body


@pytest.mark.slow
def test_a_failed_try_counts_for_the_branch_only_if_it_had_the_code_that_was_merged(widgets):
    pull = widgets.pull()
    run_queue(widgets, pull, RED)
    widgets.repo.commit({"NEWS": "The base has moved.\n"})
    run_queue(widgets, pull, RED)
    run_queue(widgets, pull, GREEN)
    pull.merge()
    jobs = on_main(widgets)
    assert sorted(job.failed for job in jobs) == [False, True]
    assert {job.sha for job in jobs} == {widgets.repo.head("main")}


@pytest.mark.slow
def test_a_test_that_flakes_only_in_the_queue_is_disabled(widgets):
    for _ in range(4):
        pull = widgets.pull()
        widgets.stage.settle()
        widgets.stage.clock.advance(hours=2)
        run_queue(widgets, pull, RED)
        run_queue(widgets, pull, GREEN)
        pull.merge()
    assert len(on_main(widgets)) == 8
    assert [own.title for own in widgets.opened] == ["Disable Rope.Rotate on gfx942"]


@pytest.mark.slow
def test_the_queue_confirms_a_disable(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    lint(widgets, disable)
    run_queue(widgets, disable, WITHOUT)
    assert "✅ Not run on `linux+gfx942`" in disable.body


def test_a_trial_does_not_repeat_a_run_of_the_queue(widgets):
    trial = trial_of(widgets)
    trial.mark_ready()
    run = run_queue(widgets, trial, GREEN)
    widgets.wait(hours=1)
    assert run.attempt == 1 and "I can't re-run that job" in trial.body


def test_a_log_that_was_being_read_at_the_merge_leaves_its_job_on_the_branch(widgets):
    pull = widgets.pull()
    run = run_queue(widgets, pull, GREEN)
    [before] = history(widgets).jobs_at(run.head_sha)
    pull.merge()
    history(widgets).save(before, [])
    assert [job.ref for job in on_main(widgets)] == [before.ref]
