"""What the decisions about one branch's tests rest on. It all comes from the database, so a page can have it too."""

from datetime import datetime, timedelta
from typing import Self

from bot.context.repo import Repo
from bot.context.runtime import Runtime
from bot.events import RepoRef
from bot.features.auto_disable import holds
from bot.features.auto_disable.holds import Hold
from bot.features.auto_disable.issues import Alarm
from bot.features.auto_disable.rules import Rules
from bot.lazy import cached_property
from bot.model.disable import Disable
from bot.model.history import CiJob
from bot.store import History

OUTAGE_DAYS = 2


class Situation:
    """Each property is read once, when it is first needed. After opening a PR or an issue, make a new one."""

    def __init__(self, runtime: Runtime, ref: RepoRef, branch: str, rules: Rules) -> None:
        self.runtime, self.ref, self.branch, self.rules, self.now = runtime, ref, branch, rules, runtime.now()
        self.records, self._history = runtime.records(ref.id), History(runtime.database, ref.id)
        self.is_watched = branch == ref.default_branch or rules.is_release_branch(branch)
        self.since = self.days_ago(rules.automatic.flaky_days)

    @classmethod
    def of(cls, repo: Repo, branch: str) -> Self:
        return cls(repo.runtime, repo.ref, branch, Rules.of(repo.config))

    def days_ago(self, days: float) -> datetime:
        return self.now - timedelta(days=days)

    @cached_property
    def disables(self) -> list[Disable]:
        return self.runtime.disables(self.ref.id).observed_on(self.branch, ended_too=True)

    @cached_property
    def alarms(self) -> dict[str, Alarm]:
        return {alarm.key: alarm for alarm in self.records.all(Alarm) if alarm.branch == self.branch}

    @cached_property
    def jobs(self) -> list[CiJob]:
        return self._history.jobs_on(self.branch, self.since)

    @cached_property
    def latest_jobs(self) -> list[CiJob]:
        return self._history.jobs_on(self.branch, self.days_ago(OUTAGE_DAYS))

    def pull_cap(self) -> Hold | None:
        """This is read each time, since every PR that is opened changes it."""
        return holds.on_pulls(self.runtime.disables(self.ref.id), self.runtime.now(), self.rules.automatic)
