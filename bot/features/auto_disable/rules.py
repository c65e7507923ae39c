"""The part of the config that decides on automatic PRs. It is stored, because the dashboard reads only the database."""

from fnmatch import fnmatchcase
from typing import Self

from bot import markers
from bot.config import Config
from bot.config.schema import Automatic
from bot.context.repo import Repo
from bot.events import Pushed, RepoEvent
from bot.model.record import Record, Retention
from bot.store import Records
from bot.store.records import UnreadableRecord


class Rules(Record):
    kind = "automatic_rules"
    retention = Retention.UNTIL_DELETED

    key: str = "config"
    digest: str  # of the whole config
    automatic: Automatic
    dry_run: bool
    never_disable: tuple[str, ...]
    release_branches: tuple[str, ...]
    job_platforms: dict[str, str]

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(
            digest=markers.digest(config.model_dump_json()),
            automatic=config.automatic,
            dry_run=config.dry_run,
            never_disable=config.never_disable,
            release_branches=config.release_branches,
            job_platforms=config.job_platforms,
        )

    def is_release_branch(self, branch: str) -> bool:
        return any(fnmatchcase(branch, glob) for glob in self.release_branches)


def stored(records: Records) -> Rules | None:
    try:
        return records.get(Rules, "config")
    except UnreadableRecord:  # the next push or reconciliation replaces it
        return None


def store(repo: Repo, event: RepoEvent) -> None:
    if isinstance(event, Pushed) and event.branch != repo.ref.default_branch:
        return  # this job may have a cached config that is older than the stored one
    if (rules := Rules.of(repo.config)) != stored(repo.records):
        repo.records.change(rules, lambda _: rules)
