"""What several workers keep in one database: the budget of writes, and each repository's turn."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from bot import attempt
from bot.context.write_budget import WriteBudget
from bot.jobs import turn
from bot.jobs.turn import TurnTaker
from bot.settings import Settings
from bot.store import Records
from tests.processes import eventually

_ids = itertools.count(7000)


class Background(attempt.Attempt):
    reserve, may_sleep = 0.2, False


def test_workers_share_one_budget_and_leave_the_reserve(database):
    noon, installation = datetime(2026, 1, 5, 12, tzinfo=UTC), next(_ids)

    def write_all(_worker):
        budget = WriteBudget(database, Settings.model_construct(), lambda: noon)
        written = 0
        with attempt.working_for(Background()), pytest.raises(attempt.Deferred) as deferred:
            while written < 100:
                budget.spend(installation)
                written += 1
        assert deferred.value.seconds == 60
        return written

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(write_all, range(3))) == 64
    WriteBudget(database, Settings.model_construct(), lambda: noon).spend(installation)


class Jobs:
    def __init__(self, database):
        self.records, self.running = Records(database, next(_ids)), set()

    def start(self, name, *, background=False):
        self.running.add(name)
        taker = TurnTaker(self.records, (name, 1), lambda job, _start: job in self.running)
        if background:
            taker.begin_in_background()
        return taker

    def take_in_a_thread(self, name):
        thread = threading.Thread(target=self.start(name).take_for_command, daemon=True)
        thread.start()
        return thread


@pytest.fixture
def jobs(database):
    return Jobs(database)


def is_deferred(action):
    try:
        action()
    except attempt.Deferred:
        return True
    return False


def test_a_job_that_has_only_read_holds_up_no_command_and_then_starts_again(jobs):
    reader = jobs.start("check", background=True)
    jobs.start("command").take_for_command()
    jobs.running.remove("command")
    assert is_deferred(reader.before_change)
    assert not is_deferred(jobs.start("check#1", background=True).before_change)


def test_a_job_that_has_written_gives_way_only_when_a_command_waits(jobs, monkeypatch):
    monkeypatch.setattr(turn, "FINISH_SECONDS", -1)
    writer = jobs.start("check", background=True)
    writer.before_change()
    assert not is_deferred(writer.give_way)
    command = jobs.take_in_a_thread("command")
    eventually(lambda: is_deferred(writer.give_way))
    assert command.is_alive()
    jobs.running.remove("check")
    eventually(lambda: not command.is_alive())


def test_a_stuck_job_loses_the_turn_and_can_change_nothing_more(jobs, monkeypatch):
    monkeypatch.setattr(turn, "GIVE_WAY_SECONDS", 0.05)
    writer = jobs.start("check", background=True)
    writer.before_change()
    jobs.start("command").take_for_command()
    assert is_deferred(writer.before_change)


def test_a_command_keeps_the_turn_until_it_ends(jobs, monkeypatch):
    monkeypatch.setattr(turn, "GIVE_WAY_SECONDS", 0)
    monkeypatch.setattr(turn, "SLOT_SECONDS", 0.1)
    first = jobs.start("sweep")
    first.take_for_command()
    second = jobs.take_in_a_thread("command")
    assert is_deferred(lambda: jobs.start("check", background=True))
    assert second.is_alive() and not is_deferred(first.before_change)
    jobs.running.remove("sweep")
    eventually(lambda: not second.is_alive())
