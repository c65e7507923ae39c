"""Commands and summaries while other work is stuck, or the rate limits run low."""

import re
import threading
import uuid
from contextlib import contextmanager

import httpx
import pytest

from bot.events import Reconcile
from bot.features import summary
from bot.jobs import waiting
from bot.jobs.job import Job
from bot.policy.write_budget import Limits
from bot.sandbox.sample import gtest_log
from bot.store import History, Repositories
from tests.features.project import Project
from tests.processes import answers, eventually


@contextmanager
def stuck(github, path, times=1):
    """Holds back the answers to the first requests for this path. Yields those that it holds."""
    held, release = [], threading.Event()

    def hold(request):
        if re.search(path, request.path) and len(held) < times:
            held.append(request)
            release.wait(300)

    github.before_request = hold
    try:
        yield held
    finally:
        release.set()
        github.before_request = None


def submit(stage, event):
    stage.server.jobs.submit(Job(uuid.uuid4().hex, event)).result()


def ref_of(project):
    return Repositories(project.stage.server.runtime.database).get(project.repo.id)


def answered(thread, command):
    """The answer, without waiting for the bot's other work."""
    mark = f"disablebot:reply {thread.comment(command).id} "
    return eventually(lambda: [text for text in answers(thread) if mark in text])[0]


def gauge(stage, name, queue):
    text = httpx.get(f"{stage.server.url}/metrics").text
    return float(re.search(rf'disablebot_{name}{{queue="{queue}"}} (\S+)', text)[1])


@pytest.fixture
def budget(stage, monkeypatch):
    """Sets the most writes in an hour, and spends all but `left` of an installation's."""

    def limit(project, most, left):
        project.stage.settle()
        project.stage.clock.advance(hours=1)
        writes = stage.server.runtime.writes
        monkeypatch.setattr(writes, "limits", Limits(10**6, most))
        for _ in range(most - left):
            writes.spend(project.repo.installation.id)

    return limit


def test_a_stuck_hourly_check_holds_up_no_command_shows_in_the_metrics_and_undoes_nothing(widgets):
    pull = widgets.failing_pull()
    widgets.say(pull, "/disable gfx942")
    [opened] = widgets.opened
    with widgets.github.holding_webhooks() as lost:
        opened.merge()
        lost.clear()
    with stuck(widgets.github, f"{widgets.repo.full_name}/pulls/{opened.number}$") as held:
        submit(widgets.stage, Reconcile(repo=ref_of(widgets)))
        eventually(lambda: held)
        assert "/disable" in answered(pull, "/help")
        answered(pull, "/keep Rope.Rotate")
        assert gauge(widgets.stage, "longest_run_seconds", "write") > 0
    widgets.stage.settle()
    disable = widgets.stage.server.runtime.disables(widgets.repo.id).get(opened.number)
    assert disable.pinned and disable.state == "off"
    assert gauge(widgets.stage, "longest_run_seconds", "write") == 0


@pytest.mark.slow
def test_a_sweep_that_is_still_choosing_holds_up_no_other_command(widgets):
    pull = widgets.failing_pull()
    with stuck(widgets.github, "/graphql") as held:  # It asks for the entries' ages.
        pull.comment("/sweep")
        eventually(lambda: held)
        assert "I opened" in answered(pull, "/disable gfx942")
    assert len(widgets.replies(pull)) == len(widgets.opened) == 2


@pytest.mark.slow
def test_one_installations_stuck_logs_hold_up_neither_its_commands_nor_another_installation(widgets):
    other = Project(widgets.stage, widgets.github.create_repo(f"beside-{widgets.repo.owner}/gadgets", {"a": ""}))
    read, pulls = widgets.failing_pull(), [widgets.pull() for _ in range(3)]
    with stuck(widgets.github, f"{widgets.repo.full_name}/actions/jobs/.*/logs", times=100) as held:
        for pull in pulls * 2:
            pull.run_job(f"test {uuid.uuid4().hex[:4]} (gfx942)", gtest_log("Pool.Trim"))
        eventually(lambda: len(held) >= 2 and gauge(widgets.stage, "longest_wait_seconds", "log") > 0)
        theirs = other.pull()
        theirs.run_job("test (gfx942)", gtest_log("Sort.Radix"))
        assert "Sort.Radix" in eventually(lambda: answers(theirs))[0]
        assert "I opened" in answered(read, "/disable gfx942")
    assert all("Pool.Trim" in widgets.summary(pull).body for pull in pulls)


def test_with_few_writes_left_logs_are_read_commands_are_answered_and_updates_are_merged(widgets, budget):
    pull = widgets.pull()
    budget(widgets, most=100, left=20)
    first = len(widgets.github.requests)
    for arch in ("gfx90a", "gfx942", "gfx950"):
        widgets.ci(pull, **{arch: gtest_log("Rope.Rotate")})
    history = History(widgets.stage.server.runtime.database, widgets.repo.id)
    assert sum(run.failed for run in history.test_runs_at(pull.head_sha)) == 3 and not widgets.summary(pull)
    assert "I opened" in widgets.say(pull, "/disable gfx942")
    widgets.stage.skip(hours=2)
    writes = [request.body["body"] for request in widgets.github.requests[first:] if summary.MARK in str(request.body)]
    assert all(arch in writes[0] for arch in ("gfx90a", "gfx942", "gfx950"))
    assert len(writes) == 2 and f"/issues/{widgets.repo.issues[0].number}" in writes[1]  # A known issue is added.


def test_a_summary_is_left_alone_for_a_while_once_the_budget_is_in_demand(widgets, budget):
    pull = widgets.pull()
    budget(widgets, most=100, left=50)
    pull.run_job("test (gfx942)", gtest_log("Rope.Rotate"))
    assert "Rope.Rotate" in widgets.summary(pull).body
    pull.run_job("test (gfx90a)", gtest_log("Pool.Trim"))
    assert "Pool.Trim" not in widgets.summary(pull).body
    widgets.stage.skip(minutes=5)
    assert "Pool.Trim" in widgets.summary(pull).body


def test_while_the_budget_is_in_demand_an_update_waits_for_the_pulls_other_logs(widgets, budget):
    pull = widgets.pull()
    budget(widgets, most=100, left=50)
    with widgets.github.holding_webhooks() as lost:
        late = pull.run_job("test (gfx950)", gtest_log("Sort.Radix"))
        lost.clear()
    with stuck(widgets.github, f"/jobs/{late.id}/logs") as held:
        pull.run_job("test (gfx942)", gtest_log("Rope.Rotate"))
        only_that_is_left = lambda: widgets.github.flush() or len(widgets.stage.server.jobs.backlog(1)) == 1  # noqa: E731
        eventually(lambda: held and answers(pull) and only_that_is_left())
        widgets.stage.clock.advance(minutes=5)
        widgets.stage.server.jobs.bring_forward(300)
        first = len(widgets.github.requests)
        pull.run_job("test (gfx90a)", gtest_log("Pool.Trim"))
        eventually(only_that_is_left)
    assert "Sort.Radix" in widgets.summary(pull).body and "Pool.Trim" in widgets.summary(pull).body
    assert sum(request.method == "PATCH" for request in widgets.github.requests[first:]) == 1


def test_a_command_that_must_wait_for_the_budget_says_so_once_and_is_then_carried_out(widgets, budget):
    pull = widgets.pull()
    budget(widgets, most=100, left=5)
    pull.comment("/disable gfx942 Rope.Rotate")
    [notice] = eventually(lambda: answers(pull))
    assert re.search(r"I will go on at about \d\d:\d\d UTC", notice)
    assert not widgets.opened and not widgets.repo.issues
    widgets.stage.skip(hours=1)
    assert [opened.url in answers(pull)[-1] for opened in widgets.opened] == [True]
    assert len(answers(pull)) == 2 and len(widgets.repo.issues) == 1


@pytest.mark.slow
def test_a_slow_command_says_that_it_is_still_at_work_and_a_remark_gets_no_notice(widgets, monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", -1)
    pull = widgets.pull()
    with stuck(widgets.github, f"{widgets.repo.full_name}/git/trees$") as held:
        pull.comment("/disable gfx942 Rope.Rotate")
        pull.comment("@someone could you look?")
        assert "still on it" in eventually(lambda: held and answers(pull))[0]
    assert len(widgets.replies(pull)) == 1 and len(answers(pull)) == 2


def test_a_repository_whose_webhook_came_first_gets_a_first_read_that_leaves_requests_for_commands(widgets):
    github, installation = widgets.github, widgets.repo.installation.id
    with github.holding_webhooks() as before_the_app:
        for _ in range(6):
            run = widgets.repo.start_run()
            run.add_job("test (gfx942)").finish("failure", gtest_log("Rope.Rotate"))
            run.finish()
        before_the_app.clear()
    pull = widgets.pull()
    widgets.stage.settle()
    github.limits.spend(installation, 2492 - github.limits.budget(installation)["used"])
    widgets.wait(seconds=1)
    history = History(widgets.stage.server.runtime.database, widgets.repo.id)
    read = lambda: len(history.test_runs_at(widgets.repo.head()))  # noqa: E731
    assert read() < 6 and 2490 < github.limits.budget(installation)["remaining"] < 2500
    assert "/disable" in widgets.say(pull, "/help")
    widgets.stage.skip(hours=1)
    assert read() == 6
