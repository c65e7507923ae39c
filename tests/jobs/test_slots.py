from typing import get_args

import pytest

from bot.events import QueueName
from bot.jobs.slots import SLOTS, ready, stored_name
from bot.store.queued_jobs import Lane


def test_every_queue_has_slots():
    assert {stored_name(name) for name in get_args(QueueName)} == set(SLOTS)


@pytest.mark.parametrize(
    ("running", "waiting", "can_start"),
    [
        ([], ("write", "1"), True),
        ([("write", "1", "other", 1)], ("write", "1"), False),
        ([("write", "1", "me", 1)], ("write", "2"), True),
        ([("write", "1", "me", 1)], ("command", "1"), True),
        ([("log", "1", "me", 3)], ("log", "1"), False),
        ([("log", "1", "other", 3)], ("log", "1"), True),
        ([("log", "1", "me", 3)], ("log", "2"), True),
        ([("log", "1", "me", 3), ("log", "2", "me", 1)], ("log", "3"), False),
        ([("read", None, "me", 2)], ("read", None), True),
        ([], ("of-a-later-release", "1"), False),
    ],
)
def test_a_queue_is_woken_only_if_a_job_can_start(running, waiting, can_start):
    lanes = [*(Lane(*lane) for lane in running), Lane(*waiting, None, 5)]
    assert ready(lanes, "me") == ({waiting[0]} if can_start else set())
