"""What the hourly pass has examined on a branch, so that it leaves alone the tests for which nothing has changed."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from bot import markers
from bot.context.repo import Repo
from bot.features.auto_disable import issues
from bot.features.auto_disable.deferred import Deferred
from bot.features.auto_disable.issues import Concern
from bot.features.auto_disable.situation import Situation
from bot.model.disable import Disable
from bot.model.record import Record, Retention
from bot.policy.automatic import Limit
from bot.store import new_results
from bot.store.records import UnreadableRecord


class Examined(Record):
    """Only a cache: without it, every test is examined once."""

    kind = "examined"  # its key is the branch
    retention = Retention.WITH_HISTORY

    mark: new_results.Mark
    config: str  # a digest, as are the next two
    decisions: str  # of the disables and alarms
    room: str = ""  # of the limits that had been reached
    settled: list[str] = []  # the tests that a disable or an alarm deals with
    unfinished: list[str] = []  # the tests with findings that have not been acted on


def _endings(disable: Disable) -> list[datetime]:
    return [*filter(None, [disable.ended_at]), *(dropped.at for dropped in disable.dropped)]


def _decisions(here: Situation) -> str:
    respected = here.days_ago(here.rules.automatic.closed_days)
    disables = [
        (own.url, own.state, own.revision, len(own.applied), [at > respected for at in _endings(own)])
        for own in here.disables
    ]
    return markers.digest(disables, [(alarm.key, alarm.about) for alarm in here.alarms.values()])


def _room(repo: Repo, here: Situation) -> str:
    """Empty if no limit has been reached."""
    reached = (here.pull_cap(), issues.cap_of(repo))
    return markers.digest(reached) if any(reached) else ""


class Pass:
    """Chooses the tests of one hourly pass, and remembers how far it got."""

    def __init__(self, repo: Repo, here: Situation, mark: new_results.Mark) -> None:
        self._repo, self._here, self._branch, self._earlier = repo, here, here.branch, None
        with suppress(UnreadableRecord):
            self._earlier = repo.records.get(Examined, here.branch)
        self._now = Examined(key=here.branch, mark=mark, config=here.rules.digest, decisions=_decisions(here))

    def choose(self, suspects: Collection[str]) -> set[str]:
        repo, earlier, alarms = self._repo, self._earlier, self._here.alarms.values()
        if not earlier or earlier.config != self._now.config:
            return set(suspects)
        due = new_results.tests_since(repo.runtime.database, repo.ref.id, earlier.mark).union(earlier.unfinished)
        due.update(alarm.test for alarm in alarms if alarm.about is Concern.BROKEN)  # these become overdue
        due.update(alarm.test for alarm in alarms if alarm.is_outdated(self._now.config, self._here.now))
        if earlier.decisions != self._now.decisions:
            due.update(earlier.settled)
        if deferred := repo.records.get(Deferred, self._branch):
            has_room = (room := _room(repo, self._here)) != earlier.room or not room
            due.update(
                own.test
                for group, limit in deferred.groups
                for own in group
                if has_room or limit is Limit.OUTAGE or not own.hold
            )
        self._now.settled = [test for test in earlier.settled if test in suspects and test not in due]
        return due.intersection(suspects)

    def found(self, settled: Collection[str], with_findings: Collection[str]) -> None:
        """Reading the histories is the slow part, and a job that is stopped after it need not read all again."""
        self._now.settled = sorted({*self._now.settled, *settled})
        self._now.unfinished = sorted(with_findings)
        if with_findings:
            self._repo.records.put(self._now)

    def finish(self, deferred: Collection[str], failed: Collection[str]) -> None:
        acted_on = set(self._now.unfinished).difference(deferred)
        self._now.settled, self._now.unfinished = sorted(acted_on.union(self._now.settled)), sorted(failed)
        self._now.room = _room(self._repo, self._here) if self._repo.records.get(Deferred, self._branch) else ""
        if self._now != self._earlier:
            self._repo.records.put(self._now)
