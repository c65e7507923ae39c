"""The rules for one attempt at a job: its share of the rate limits, its turn, and the fence."""

from bot.attempt import Attempt, Deferred
from bot.context.runtime import Runtime
from bot.events import RepoEvent
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.jobs.turn import TurnTaker

AFTER_SECONDS = 0.1


class JobAttempt(Attempt):
    def __init__(self, runtime: Runtime, jobs: Queue, job: Job, start: int) -> None:
        self._jobs, self._job, self._start = jobs, job, start
        self._turn = TurnTaker(runtime.records(job.repo_id), (job.queue_id, start), jobs.is_running)
        self._writes, self._has_room = runtime.writes, False
        self.reserve, self.may_sleep = job.event.reserve, job.event.queue == "command"

    def begin(self) -> None:
        if self._job.event.queue == "write" and self._job.repo_id:
            self._turn.begin_in_background()

    def before_read(self) -> None:
        self._turn.give_way()

    def before_write(self) -> None:
        # A worker that was frozen or cut off from the database is declared dead, but goes on when it wakes.
        if not self._jobs.is_running(self._job.queue_id, self._start):
            raise TakenOver("another worker has taken over")
        if self._job.event.queue == "write":
            self._require_room()
        self._turn.before_change()

    def before_store(self) -> None:
        self._turn.before_change()

    def take_turn(self) -> None:
        # A command that was put off runs again from its start, and would undo a later one that had overtaken it.
        if self._job.event.queue == "command" and (seconds := self._jobs.held_before(self._job)) is not None:
            raise Deferred("an earlier command goes first", seconds + AFTER_SECONDS)
        self._require_room()
        self._turn.take_for_command()

    def _require_room(self) -> None:
        if not self._has_room and isinstance(event := self._job.event, RepoEvent):
            self._writes.require_room(event.repo.installation_id)
            self._has_room = True


class TakenOver(Deferred):
    """The job is another worker's now, so this attempt ends without a retry."""
