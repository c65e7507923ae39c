"""Jobs that are stopped half-way and start again, with commands in between."""

import pytest

from bot.attempt import Deferred
from bot.jobs.attempt import JobAttempt
from bot.sandbox.sample import gtest_log
from tests.features.test_sweep import OLD, old  # noqa: F401


@pytest.fixture
def stop(monkeypatch):
    """Puts a job off for ten minutes, at its first write once the condition holds."""

    def arm(kind, condition):
        real, stopped = JobAttempt.before_write, []

        def before_write(self):
            if self._job.event.kind == kind and not stopped and condition():
                stopped.append(self)
                raise Deferred("the budget is spent", 600)
            real(self)

        monkeypatch.setattr(JobAttempt, "before_write", before_write)
        return stopped

    return arm


def merged(project, test="Rope.Rotate"):
    project.say(project.pull(), f"/disable gfx942 {test}")
    project.opened[-1].merge()
    project.stage.settle()
    return project.repo.issues[-1]


@pytest.mark.slow
def test_a_trial_that_waits_for_writes_pays_for_one_run(project, stop):
    widgets = project(config="reenable: {runs_per_day: 1}")
    merged(widgets)
    stopped = stop("upkeep", lambda: True)
    widgets.wait(days=31)
    widgets.stage.skip(minutes=11)
    assert stopped and widgets.opened[-1].draft


def test_a_sweep_that_took_the_days_last_run_is_finished(old, stop):  # noqa: F811
    widgets = old(*OLD[:2], config="reenable: {runs_per_day: 1}")
    widgets.land(gfx950=gtest_log(tests=["New.Works"]))
    pull, stopped = widgets.pull(), stop("commented", lambda: len(widgets.repo.pulls) > 1)
    pull.comment("/sweep gfx950")
    widgets.stage.settle()
    widgets.stage.skip(minutes=11)
    [answer], [sweep] = widgets.replies(pull), widgets.opened
    assert stopped and sweep.url in answer


@pytest.mark.slow
@pytest.mark.parametrize("others", [[], ["Pool.Trim"]])
def test_a_pin_takes_its_test_out_of_a_trial_that_was_not_stored_yet(widgets, monkeypatch, others):
    tracker, *_ = [merged(widgets, test) for test in ["Rope.Rotate", *others]]
    real, before = JobAttempt.before_store, len(widgets.repo.pulls)

    def before_store(self):
        if len(widgets.repo.pulls) > before:
            monkeypatch.undo()
            raise Deferred("a command goes first", 600)
        real(self)

    monkeypatch.setattr(JobAttempt, "before_store", before_store)
    widgets.wait(days=31)
    trial = widgets.opened[-1]
    widgets.say(tracker, "/keep")
    widgets.stage.skip(minutes=11)
    assert trial.draft and trial.state == ("open" if others else "closed")
    if others:
        entries = widgets.repo.read("CMakeLists.txt", trial.head_sha)
        assert "Rope.Rotate" in entries and "Pool.Trim" not in entries


def test_a_command_does_not_overtake_one_that_waits_for_writes(widgets, stop):
    tracker = merged(widgets)
    stop("commented", lambda: "pinned" in tracker.body)
    tracker.comment("/keep")
    widgets.stage.settle()
    tracker.comment("/unkeep")
    assert "/backport" in widgets.say(tracker, "/help")
    widgets.stage.skip(minutes=11)
    assert ["stays disabled" in answer for answer in widgets.replies(tracker)[1:]] == [True, False]
    assert "pinned" not in tracker.body


def test_a_command_that_has_closed_its_pull_says_so_when_it_goes_on(widgets, stop):
    widgets.say(widgets.pull(), "/disable gfx942 Rope.Rotate")
    [pull] = widgets.opened
    stopped = stop("commented", lambda: pull.state == "closed")
    pull.comment("/enable")
    widgets.stage.settle()
    widgets.stage.skip(minutes=11)
    [answer] = widgets.replies(pull)
    assert stopped and "closed" in answer and widgets.repo.issues[0].state == "closed"


def test_a_trial_keeps_the_mark_in_its_title_at_each_step_of_a_change(project):
    widgets = project(config="reenable: {draft: false}")
    tracker, _ = merged(widgets), merged(widgets, "Pool.Trim")
    widgets.wait(days=31)
    trial, titles = widgets.opened[-1], set()
    widgets.github.before_request = lambda _: titles.add(trial.title) and None
    widgets.say(tracker, "/keep")
    assert trial.title == "[Trial] Enable Pool.Trim on gfx94X"
    assert titles and all(title.startswith("[Trial] ") for title in titles)


@pytest.mark.slow
def test_a_withdrawal_that_is_stopped_is_not_taken_for_a_persons_refusal(widgets, stop):
    widgets.flake("Rope.Rotate")
    [pull] = widgets.opened
    stopped = stop("pushed", lambda: pull.state == "closed")
    widgets.repo.commit({"widget_test.cpp": widgets.repo.read("widget_test.cpp").replace("Rotate", "Spin")})
    widgets.stage.settle()
    widgets.stage.skip(minutes=11)
    assert stopped and widgets.repo.issues[0].state == "closed"


def test_a_trial_that_is_stopped_before_its_mark_is_not_taken_for_one_that_passed(project, stop):
    widgets = project(config="reenable: {draft: false}")
    tracker, before = merged(widgets), len(widgets.repo.pulls)
    stopped = stop("upkeep", lambda: len(widgets.repo.pulls) > before)
    widgets.wait(days=31)
    widgets.stage.skip(minutes=11)
    [trial] = widgets.opened[1:]
    assert stopped and trial.title.startswith("[Trial] ") and trial.labels and "is being tried again" in tracker.body


def test_a_retest_that_is_stopped_before_its_reply_reports_its_one_rerun(widgets, stop):
    pull = widgets.failing_pull()
    first = len(widgets.github.requests)
    reruns = lambda: sum("rerun" in request.path for request in widgets.github.requests[first:])  # noqa: E731
    stopped = stop("commented", reruns)
    pull.comment("/retest")
    widgets.stage.settle()
    widgets.stage.skip(minutes=11)
    assert stopped and reruns() == 1 and "no failed job" not in widgets.replies(pull)[-1]


def test_an_old_tracker_is_closed_though_the_command_that_replaced_it_was_stopped(widgets, stop):
    widgets.say(widgets.pull(), "/disable gfx942 Rope.Rotate")
    [opened], disables = widgets.opened, widgets.stage.server.runtime.disables(widgets.repo.id)
    stopped = stop("commented", lambda: disables.get(opened.number).request.tracker == "ROCM-99")
    opened.comment("/disable ROCM-99")
    widgets.stage.settle()
    widgets.stage.skip(minutes=11)
    assert stopped and widgets.repo.issues[0].state == "closed"
