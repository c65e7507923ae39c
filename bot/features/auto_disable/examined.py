"""What the hourly pass has examined on a branch, so that it leaves alone the tests for which nothing has changed."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime

from bot import markers
from bot.context.repo import Repo
from bot.features.auto_disable import issues
from bot.features.auto_disable.deferred import Deferred
from bot.features.auto_disable.issues import Alarm, Concern
from bot.model.disable import Disable
from bot.model.record import Record, Retention
from bot.policy.automatic import Limit
from bot.pulls import limits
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


def _decisions(repo: Repo, branch: str, alarms: Iterable[Alarm]) -> str:
    respected = repo.days_ago(repo.config.automatic.closed_days)
    disables = [
        (own.url, own.state, own.revision, len(own.applied), [at > respected for at in _endings(own)])
        for own in repo.disables.observed_on(branch, ended_too=True)
    ]
    return markers.digest(disables, [(alarm.key, alarm.about) for alarm in alarms])


def _room(repo: Repo) -> str:
    """Empty if no limit has been reached."""
    reached = (limits.reached(repo), issues.is_quota_spent(repo))
    return markers.digest(reached) if any(reached) else ""


class Pass:
    """Chooses the tests of one hourly pass, and remembers how far it got."""

    def __init__(self, repo: Repo, branch: str, mark: new_results.Mark, alarms: Collection[Alarm]) -> None:
        self._repo, self._branch, self._alarms, self._earlier = repo, branch, alarms, None
        with suppress(UnreadableRecord):
            self._earlier = repo.records.get(Examined, branch)
        config = markers.digest(repo.config.model_dump_json())
        self._now = Examined(key=branch, mark=mark, config=config, decisions=_decisions(repo, branch, alarms))

    def choose(self, suspects: Collection[str]) -> set[str]:
        repo, earlier = self._repo, self._earlier
        if not earlier or earlier.config != self._now.config:
            return set(suspects)
        due = new_results.tests_since(repo.runtime.database, repo.ref.id, earlier.mark).union(earlier.unfinished)
        due.update(alarm.test for alarm in self._alarms if alarm.about is Concern.BROKEN)  # these become overdue
        if earlier.decisions != self._now.decisions:
            due.update(earlier.settled)
        if deferred := repo.records.get(Deferred, self._branch):
            has_room = (room := _room(repo)) != earlier.room or not room
            due.update(
                own.test for group, limit in deferred.groups for own in group if has_room or limit is Limit.OUTAGE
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
        self._now.room = _room(self._repo) if self._repo.records.get(Deferred, self._branch) else ""
        if self._now != self._earlier:
            self._repo.records.put(self._now)
