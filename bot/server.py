"""Puts the App together: the webhook endpoint, the queue and a worker."""

import fcntl
import socket
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import uvicorn

from bot.context.runtime import Runtime
from bot.events import Event
from bot.github.app import App
from bot.jobs.heartbeat import Heartbeat
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.jobs.recovery import take_over
from bot.jobs.runner import Runner
from bot.jobs.schedule import Schedule
from bot.jobs.waiting import WaitingCommands
from bot.jobs.worker import Worker
from bot.settings import Settings, SettingsError
from bot.store import Database
from bot.web.app import application
from bot.web.health import Metrics
from bot.web.webhook import WebhookEndpoint

DRAIN_SECONDS = 25

Role = Literal["all", "web", "worker"]


def utc_now() -> datetime:
    return datetime.now(UTC)


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    return socket.create_server((settings.host, settings.port), family=family, backlog=2048)


class Server:
    def __init__(
        self,
        settings: Settings,
        clock: Callable[[], datetime] = utc_now,
        role: Role = "all",
        listener: socket.socket | None = None,
    ) -> None:
        self._closing = ExitStack()
        app = self._closing.enter_context(closing(App(settings, lambda: clock().timestamp())))
        self.socket = listener or listen(settings)
        self.url = f"http://{settings.host}:{self.socket.getsockname()[1]}"
        database = self._closing.enter_context(closing(Database(settings.database)))
        database.migrate()
        self.runtime = Runtime(settings, app, database, clock)
        app.before_write = self.runtime.writes.spend
        self.jobs = self._closing.enter_context(closing(Queue(database)))
        self.runner = Runner(self.runtime, self.jobs)
        self.webhook = WebhookEndpoint(settings.webhook_secret.get_secret_value(), self._store)
        metrics = Metrics(self.runtime, self.jobs, self.runner, self.webhook)
        routes = application(self.runtime, self.webhook, metrics, public=role != "worker")
        self.web = uvicorn.Server(
            uvicorn.Config(
                routes, ws="none", log_config=None, access_log=False, server_header=False, timeout_graceful_shutdown=10
            )
        )
        if role != "web":
            self._start_worker(database, role)

    def _start_worker(self, database: Database, role: Role) -> None:
        waiting = WaitingCommands(self.jobs, self.runtime.now)
        if database.is_sqlite:
            # The only worker, under a fixed name: a restart resumes its jobs at once.
            lock = self._closing.enter_context(Path(f"{database.engine.url.database}.worker").open("w"))  # noqa: SIM115
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SettingsError("another worker uses this SQLite file; several need Postgres") from None
            worker = Worker(database, self.jobs, "local", self.runner.run, waiting, is_alone=role == "all")
        else:
            heartbeat = Heartbeat(database, self.runtime.settings.worker_timeout_seconds)
            self._closing.callback(heartbeat.stop)
            worker = Worker(database, self.jobs, heartbeat.name, self.runner.run, waiting)
            heartbeat.start(take_over)
        self._closing.callback(worker.stop, DRAIN_SECONDS)

    def keep_schedule(self, *, poll: bool) -> None:
        schedule = Schedule(self.runtime, self.jobs, poll=poll)
        self._closing.callback(schedule.stop)
        schedule.start()

    def _store(self, delivery: str, event: Event) -> Future[None]:
        return self.jobs.submit(Job(delivery, event, delivery))

    def serve(self) -> None:
        """Answer requests until a signal comes or `web.should_exit` is set, then let running jobs finish."""
        with self._closing:
            self.web.run([self.socket])
