"""Check runs and commit statuses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from bot.sandbox.github.accounts import user_id
from bot.sandbox.github.locking import locked
from bot.sandbox.github.shapes import ci

if TYPE_CHECKING:
    from bot.sandbox.github.repository import Repository


@dataclass(frozen=True)
class Status:
    id: int
    sha: str
    context: str
    state: str
    target_url: str | None
    description: str
    creator: str
    created_at: datetime


@dataclass(eq=False)
class CheckRun:
    repo: Repository
    head_sha: str
    name: str
    app: str
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[Mapping[str, Any]] = field(default_factory=list)
    details_url: str | None = None
    status: str = "in_progress"
    conclusion: str | None = None
    completed_at: datetime | None = None

    def __post_init__(self) -> None:
        self.github = self.repo.github
        self.id: int = self.github.next_id()
        self.started_at: datetime = self.github.now()
        self.suite_id = user_id(f"{self.app} {self.head_sha}")
        own_pulls = (pull for pull in self.repo.pulls if pull.head_repo is self.repo)
        self.head_branch: str | None = next((p.branch for p in own_pulls if p.head_sha == self.head_sha), None)
        if not self.head_branch and self.head_sha == self.repo.head():
            self.head_branch = self.repo.default_branch

    @property
    def url(self) -> str:
        return f"{self.repo.url}/runs/{self.id}"

    @locked
    def conclude(self, conclusion: str) -> None:
        self.status, self.conclusion, self.completed_at = "completed", conclusion, self.github.now()
        self.announce_check("completed")

    def announce_check(self, action: str) -> None:
        self.repo.fire("check_run", f"{self.app}[bot]", lambda: {"action": action, "check_run": ci.check_run(self)})
