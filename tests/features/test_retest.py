import pytest

from bot.sandbox.sample import gtest_log

RED = gtest_log("Rope.Rotate")


def queued(run):
    return [job.name for job in run.jobs if job.status == "queued"]


def test_one_platform_is_rerun_job_by_job(widgets):
    pull = widgets.pull()
    run = widgets.ci(pull, gfx942=RED, gfx941=RED, gfx90a=RED, gfx950=gtest_log())
    assert "one after another" in widgets.say(pull, "/retest gfx94X")
    assert queued(run) == ["test (gfx942)"]
    widgets.finish_rerun(run, RED)
    assert queued(run) == ["test (gfx941)"]
    widgets.finish_rerun(run, RED)
    assert run.attempt == 3 and not queued(run)


def test_it_waits_for_a_run_that_is_still_going(widgets):
    pull = widgets.pull()
    run = widgets.repo.start_run(pull=pull)
    failing, slow = run.add_job("test (gfx942)"), run.add_job("test (gfx90a)")
    failing.finish("failure", RED)
    assert "as soon as" in widgets.say(pull, "/retest")
    slow.finish("success", gtest_log())
    run.finish()
    widgets.stage.settle()
    assert queued(run) == ["test (gfx942)"]


def test_the_author_may_retest_a_commit_twice(widgets):
    pull = widgets.pull()
    run = widgets.ci(pull, gfx942=RED)
    assert "needs write access" in widgets.say(pull, "/retest", by="stranger")
    for _ in range(2):
        widgets.say(pull, "/retest", by="contributor")
        widgets.finish_rerun(run, RED)
    assert "2 times" in widgets.say(pull, "/retest", by="contributor") and run.attempt == 3
    assert "Re-running" in widgets.say(pull, "/retest")


def test_nothing_to_rerun(widgets):
    assert "no failed job" in widgets.say(widgets.pull(), "/retest")
    assert "works on a pull request" in widgets.say(widgets.repo.open_issue("Red"), "/retest")


@pytest.mark.slow
def test_known_flakes_are_retried_once_when_the_config_says_so(project):
    widgets = project(config="retest: {automatic: true}\nautomatic: {enabled: false}")
    widgets.flake("Rope.Rotate", pattern="F.F.")
    assert widgets.ci(widgets.pull(), gfx942=gtest_log("Rope.Rotate", "Pool.Trim")).attempt == 1
    run = widgets.ci(widgets.pull(), gfx942=RED)
    assert run.attempt == 2
    widgets.finish_rerun(run, RED)
    assert run.attempt == 2


def test_a_job_that_hit_its_time_limit_has_failed(widgets):
    pull = widgets.pull()
    run = widgets.repo.start_run(pull=pull)
    job = run.add_job("test (gfx942)")
    job.start()
    widgets.stage.settle()  # or the token would expire in the middle of a fetch
    widgets.stage.clock.advance(hours=1)
    message = "The job has exceeded the maximum execution time of 1h0m0s"
    job.annotations = [{"path": ".github", "annotation_level": "failure", "message": message}]
    job.finish("cancelled", "[ RUN      ] Rope.Rotate\n")
    run.finish()
    assert "❌" in widgets.summary(pull).body
    assert "Re-running" in widgets.say(pull, "/retest") and queued(run) == ["test (gfx942)"]
