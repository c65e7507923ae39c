"""How many jobs of each queue run at once, and which queues can start one now."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from bot.events import QueueName
from bot.store.queued_jobs import Lane


class Slots(NamedTuple):
    in_a_worker: int
    in_a_lane: int | None = None  # A lane with one slot has it for all workers together. Any other has them in each.

    def as_options(self) -> dict[str, Any]:
        per_lane = "partition_concurrency" if self.in_a_lane == 1 else "partition_worker_concurrency"
        return {"worker_concurrency": self.in_a_worker, per_lane: self.in_a_lane}


def stored_name(name: QueueName) -> str:
    """Chores keep the name of the queue that also held logs, so that those which a release left there still run."""
    return "read" if name == "chore" else name


_SLOTS: dict[QueueName, Slots] = {
    "command": Slots(16, 1),
    "write": Slots(8, 1),
    "summary": Slots(8, 1),
    "log": Slots(4, 3),  # One slot is always left for another installation.
    "survey": Slots(3, 2),
    "chore": Slots(3),
}
SLOTS = {stored_name(name): slots for name, slots in _SLOTS.items()}


def ready(lanes: Sequence[Lane], worker: str) -> set[str]:
    """The queues in which this worker can start a job. Asking DBOS to look costs far more than this does."""
    known = [lane for lane in lanes if lane.queue in SLOTS]
    in_queue, in_lane = Counter[str](), Counter[tuple[str, str | None]]()
    for lane in known:
        if lane.worker == worker:
            in_queue[lane.queue] += lane.jobs
        if lane.worker == worker or (lane.worker and SLOTS[lane.queue].in_a_lane == 1):
            in_lane[lane.queue, lane.name] += lane.jobs
    return {
        lane.queue
        for lane in known
        if not lane.worker
        and in_queue[lane.queue] < (slots := SLOTS[lane.queue]).in_a_worker
        and in_lane[lane.queue, lane.name] < (slots.in_a_lane or slots.in_a_worker)
    }
