"""What all jobs and web requests of one process share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from bot.config import Config
from bot.context.write_budget import WriteBudget
from bot.events import Event, RepoRef
from bot.github.app import App
from bot.settings import Settings
from bot.store import Database, Records
from bot.store.disables import Disables
from bot.store.records import NO_REPOSITORY

# Queues an event to run after this many seconds.
Later = Callable[[Event, float], None]


@dataclass
class Runtime:
    settings: Settings
    app: App
    database: Database
    now: Callable[[], datetime]
    configs: dict[int, tuple[float, Config]] = field(default_factory=dict)
    organisations: dict[str, tuple[float, RepoRef | None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.writes = WriteBudget(self.database, self.settings, self.now)

    def records(self, repo_id: int = NO_REPOSITORY) -> Records:
        return Records(self.database, repo_id, self.now, self.settings.history_days)

    def disables(self, repo_id: int) -> Disables:
        return Disables(self.database, repo_id, self.now)
