"""GitHub Actions as real projects run it: re-runs, reporters, merge queues, nightlies and `pull_request_target`."""

import threading

import pytest

from bot.ci.origins import Origin
from bot.sandbox.sample import gtest_log
from bot.store import History
from tests.processes import eventually

RED, GREEN, WITHOUT = gtest_log("Rope.Rotate"), gtest_log(), gtest_log(without=["Rope.Rotate"])
JOB = "test (gfx942)"


def history(widgets):
    widgets.stage.settle()
    return History(widgets.stage.server.runtime.database, widgets.repo.id)


def on_main(widgets):
    return history(widgets).jobs_on("main", widgets.stage.clock().replace(year=2000))


def play(widgets, run, log):
    widgets.finish(run.add_job(JOB, ["linux"]), log)
    run.finish()
    widgets.stage.settle()
    return run


@pytest.mark.parametrize("is_late", [False, True])
def test_a_failure_that_partial_reruns_carry_over_counts_once(widgets, is_late):
    run = widgets.land(gfx942=RED, gfx90a=gtest_log("Pool.Trim"))
    with widgets.github.courier.holding() as held:
        for _ in range(2):
            widgets.stage.clock.advance(minutes=10)
            [again] = run.rerun([run.jobs[1]])
            widgets.stage.clock.advance(minutes=10)
            again.finish("success", GREEN)
            run.finish()
            if not is_late:
                break
    carried = [own for own in held if own.event == "workflow_job" and own.payload["workflow_job"]["name"] == JOB]
    assert [own.payload["workflow_job"]["conclusion"] for own in carried] == ["failure"] * (1 + is_late)
    assert [job.name for job in on_main(widgets) if job.failed] == [JOB, "test (gfx90a)"]


@pytest.mark.parametrize("conclusion", ["failure", "success"])
def test_a_test_reporters_check_run_is_no_job(widgets, conclusion):
    pull = widgets.pull()
    run = widgets.ci(pull, gfx942=RED)
    run.add_report("Test results", conclusion)
    assert "Test results" not in widgets.summary(pull).body
    widgets.say(pull, "/disable gfx942")

    [disable] = widgets.opened
    first = disable.run_job("lint", "All is well.\n", "success", workflow="Lint").run
    widgets.stage.settle()
    first.add_report("Test results", conclusion)
    play(widgets, widgets.repo.start_run(None, disable), WITHOUT)
    assert "✅ Not run on `linux+gfx942`" in disable.body
    assert widgets.summary(disable) is None


@pytest.mark.slow
def test_a_failure_in_the_merge_queue_belongs_to_its_pull(widgets):
    pull = widgets.pull()
    widgets.ci(pull, gfx942=GREEN)
    widgets.ci(branch=pull.enqueue(), event="merge_group", gfx942=RED)
    summary = widgets.summary(pull).body
    assert "`Rope.Rotate`" in summary and "It failed in the merge queue" in summary
    assert "add the PR to the queue again" in widgets.say(pull, "/retest")
    assert "`Rope.Rotate`" in widgets.say(pull, "/disable gfx942") and len(widgets.opened) == 1
    assert on_main(widgets) == []

    pull.push({"kernel.hip": "// fixed\n"})
    assert "Rope.Rotate" not in widgets.summary(pull).body


def test_a_queue_run_of_an_older_head_is_not_the_new_heads(widgets):
    pull = widgets.pull()
    run = widgets.repo.start_run(pull.enqueue(), None, "merge_group")
    widgets.stage.settle()
    widgets.stage.clock.advance(minutes=5)
    pull.push({"kernel.hip": "// fixed\n"})
    play(widgets, run, RED)
    assert widgets.summary(pull) is None


@pytest.mark.parametrize("ends_first", [True, False])
@pytest.mark.parametrize("has_push_ci", [False, True])
def test_a_merged_queue_run_counts_for_a_branch_without_push_ci(widgets, has_push_ci, ends_first):
    pushed = [widgets.land(gfx942=GREEN).head_sha] if has_push_ci else []
    merged = []
    for _ in range(2):
        pull = widgets.pull()
        widgets.stage.clock.advance(hours=1)
        run = widgets.repo.start_run(pull.enqueue(), None, "merge_group")
        if ends_first:
            play(widgets, run, GREEN)
        merged.append(pull.merge())
        widgets.stage.settle()
        if not ends_first:
            play(widgets, run, GREEN)
    assert [job.sha for job in on_main(widgets)] == (pushed or merged)


def test_a_queue_run_that_is_read_while_its_pull_is_being_stored_still_counts(widgets, monkeypatch):
    to_json, is_storing, is_linked = Origin.to_json, threading.Event(), threading.Event()

    def slowly(origin):
        if origin.since and not is_storing.is_set():
            is_storing.set()
            is_linked.wait(120)
        return to_json(origin)

    monkeypatch.setattr(Origin, "to_json", slowly)
    pull = widgets.pull()
    assert is_storing.wait(120)
    run = widgets.repo.start_run(pull.enqueue(), None, "merge_group")
    widgets.finish(run.add_job("test (gfx942)", ["linux"]), GREEN)
    run.finish()
    eventually(lambda: widgets.stage.server.runtime.records(widgets.repo.id).get(Origin, run.head_sha))
    is_linked.set()
    widgets.stage.settle()
    merged = pull.merge()
    widgets.stage.settle()
    assert [job.sha for job in on_main(widgets)] == [merged]


@pytest.mark.slow
@pytest.mark.parametrize(("config", "opened"), [(None, 0), ("branch_workflows: [night*.yml]", 1)])
def test_named_nightlies_count_whatever_starts_them_and_whatever_their_runs_are_called(project, config, opened):
    widgets = project(config=config)
    for night, log in enumerate([RED, GREEN, RED, GREEN, RED]):
        widgets.stage.clock.advance(days=1)
        widgets.repo.commit({"NEWS": f"{night}\n"})
        run = widgets.repo.start_run(None, None, "workflow_dispatch", "Nightly")
        run.run_name = f"Nightly of day {night}"
        play(widgets, run, log)
    assert len(widgets.opened) == opened
    assert len({job.configuration for job in on_main(widgets)}) == opened


@pytest.mark.parametrize("names", ["the head", "the base and the branch", "only the base"])
def test_a_pull_request_target_run_belongs_to_its_pull_whichever_commit_it_names(widgets, names):
    widgets.pull(title="Something else")
    pull = widgets.pull(title="Tile the kernel")
    run = widgets.repo.start_run(None, pull, "pull_request_target")
    if names != "the head":
        run.head_sha = widgets.repo.head()
    if names == "only the base":
        run.branch = "main"
    play(widgets, run, RED)
    assert "`Rope.Rotate`" in widgets.summary(pull).body
    assert "`Rope.Rotate`" in widgets.say(pull, "/disable gfx942")
    assert on_main(widgets) == []


def start_on_base(widgets, pull, base="main"):
    widgets.stage.settle()
    widgets.stage.clock.advance(minutes=10)
    run = widgets.repo.start_run(None, pull, "pull_request_target")
    run.head_sha = widgets.repo.head(base)
    return run


@pytest.mark.parametrize("base", ["main", "rocm-jaxlib-v0.8"])
def test_a_pull_request_target_run_may_name_an_older_commit_of_any_base(widgets, base):
    widgets.repo.create_branch("rocm-jaxlib-v0.8")
    pull = widgets.pull(base=base)
    run = start_on_base(widgets, pull, base)
    widgets.repo.commit({"NEWS": "The base has moved.\n"}, base)
    play(widgets, run, RED)
    assert "`Rope.Rotate`" in widgets.summary(pull).body


def test_the_run_of_a_closed_pull_does_not_go_to_another_with_its_title(widgets):
    other, pull = (widgets.pull(title="Update dependencies", by=author) for author in ("alice", "bob"))
    run = start_on_base(widgets, pull)
    pull.close()
    play(widgets, run, RED)
    assert not widgets.summary(other)


def test_ci_is_not_green_while_a_job_that_is_reported_on_the_base_runs(widgets):
    pull = widgets.pull()
    play(widgets, start_on_base(widgets, pull), RED)
    pull.push({"kernel.hip": "// Another try.\n"})
    run = start_on_base(widgets, pull)
    job = run.add_job(JOB, ["linux"])
    job.start()
    widgets.repo.start_run(None, pull, None, "Lint").play("lint", "ok\n", "success", ["linux"], None)
    assert f"Still running: `{JOB}`" in widgets.summary(pull).body
    widgets.finish(job, GREEN)
    run.finish()
    assert "CI is green" in widgets.summary(pull).body


@pytest.mark.slow
def test_a_job_that_may_check_out_the_base_does_not_disprove_an_edit(widgets):
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [disable] = widgets.opened
    play(widgets, widgets.repo.start_run(None, disable, "pull_request_target"), RED)
    assert "checked out this PR or its base" in disable.body and "does not work" not in disable.body


@pytest.mark.parametrize("links_run", [False, True])
def test_a_link_to_a_job_that_was_carried_over_does_not_count_it_again(widgets, links_run):
    pull = widgets.pull()
    run = widgets.repo.start_run(None, pull)
    jobs = [run.add_job(name, ["linux"]) for name in (JOB, "test (gfx90a)")]
    for job in jobs:
        job.start()
        widgets.finish(job, RED)
    run.finish()
    widgets.stage.settle()
    widgets.stage.clock.advance(minutes=10)
    run.rerun([run.jobs[1]])
    widgets.finish_rerun(run, GREEN)
    widgets.say(pull, f"/disable gfx942 {(run if links_run else run.jobs[0]).url}")
    assert widgets.opened
    assert [job.name for job in history(widgets).jobs_at(pull.head_sha)].count(JOB) == 1
