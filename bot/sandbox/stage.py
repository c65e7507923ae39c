"""The real server and the stand-in GitHub, joined, with a clock that can be moved."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

from pydantic import SecretStr

from bot.events import Reconcile
from bot.jobs.job import Job
from bot.sandbox.github import GitHub, Repository
from bot.server import Server
from bot.settings import Settings
from bot.store import Repositories

SETTLE_SECONDS = 600
RETRY_SECONDS = 15
TICK_SECONDS = 0.01
MAX_TICKS = 16


class Clock:
    def __init__(self) -> None:
        self._ahead = timedelta()

    def __call__(self) -> datetime:
        return datetime.now(UTC) + self._ahead

    def advance(self, **span: float) -> None:
        self._ahead += timedelta(**span)


def settings_for(github: GitHub, directory: Path, **overrides: Any) -> Settings:
    """Settings that ignore the environment, so that a rehearsal can never reach a real App or database."""
    values: dict[str, Any] = {
        "app_id": str(github.app.id),
        "private_key": SecretStr(github.app.private_key),
        "webhook_secret": SecretStr(github.app.webhook_secret),
        "client_id": github.app.client_id,
        "client_secret": SecretStr(github.app.client_secret),
        "github_api_url": github.api_url,
        "data_dir": directory,
        "port": 0,
        "writes_per_minute": 10**6,  # a scripted day takes a moment, and need not move the clock
        "writes_per_hour": 10**8,
    }
    return Settings.model_construct(**values | overrides)


class Stage:
    """A process can run only one stage at a time, because it can run only one server."""

    def __init__(self, directory: Path, **settings: Any) -> None:
        self.clock = Clock()
        self._closing = ExitStack()
        self.github = self._closing.enter_context(GitHub(directory, self.clock))
        self.server = Server(settings_for(self.github, directory / "data", **settings), self.clock)
        self.github.webhook_url = f"{self.server.url}/webhook"
        self._thread = threading.Thread(target=self.server.serve, name="server", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.github.webhook_url = None
        self.server.web.should_exit = True
        self._thread.join()
        self._closing.close()

    def settle(self, *, retries: bool = False) -> None:
        """Wait until the bot has nothing left to do. With `retries`, also for jobs that it has put off briefly."""
        deadline, pauses = time.monotonic() + SETTLE_SECONDS, self._pauses()
        while time.monotonic() < deadline:
            self.github.flush()
            delivered = len(self.github.deliveries)
            if not self.server.jobs.backlog(within=RETRY_SECONDS * retries):
                self.github.flush()
                if delivered == len(self.github.deliveries):
                    return
            next(pauses)
        raise TimeoutError(f"the bot is still busy after {SETTLE_SECONDS} seconds")

    def _pauses(self) -> Iterator[None]:
        """Each look at the queue costs a query. So the pauses grow, until a job ends and it may have been the last."""
        outcomes, ticks = self.server.runner.outcomes, 1
        while True:
            before = dict(outcomes)
            for _ in range(ticks):
                time.sleep(TICK_SECONDS)
                if dict(outcomes) != before:
                    time.sleep(TICK_SECONDS)  # The queue has yet to record it.
                    ticks = 1
                    break
            else:
                ticks = min(2 * ticks, MAX_TICKS)
            yield

    def skip(self, **span: float) -> None:
        """Move the clock, and run the jobs that were put off until then."""
        self.clock.advance(**span)
        self.server.jobs.bring_forward(timedelta(**span).total_seconds())
        self.settle(retries=True)

    def wait(self, repo: Repository, **span: float) -> None:
        """Move the clock, and reconcile the repository as the schedule would."""
        self.settle()
        self.clock.advance(**span)
        if ref := Repositories(self.server.runtime.database).get(repo.id):
            self.server.jobs.submit(Job(uuid.uuid4().hex, Reconcile(repo=ref))).result()
        self.settle()
