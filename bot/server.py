"""Puts the App together: the door, the queue and a worker."""

import socket
from collections.abc import Callable
from concurrent.futures import Future
from datetime import UTC, datetime

import uvicorn

from bot.events import Event
from bot.features.context import Runtime
from bot.github.app import App
from bot.jobs.engine import Queue, Worker
from bot.jobs.job import Job
from bot.jobs.runner import Runner
from bot.jobs.schedule import Schedule
from bot.settings import Settings
from bot.store import Database
from bot.web.app import application
from bot.web.door import Door

DRAIN_SECONDS = 25


def utc_now() -> datetime:
    return datetime.now(UTC)


class Server:
    def __init__(self, settings: Settings, clock: Callable[[], datetime] = utc_now) -> None:
        app = App(settings, lambda: clock().timestamp())
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        self.socket = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
        self.url = f"http://{settings.host}:{self.socket.getsockname()[1]}"
        database = Database(settings.database)
        database.migrate()
        self.runtime = Runtime(settings, app, database, clock)
        self.jobs = Queue(database)
        self.runner = Runner(self.runtime, self.jobs)
        self.worker = Worker(database, self.jobs, "local", self.runner.run)
        self.schedule = Schedule(self.runtime, self.jobs)
        self.door = Door(settings.webhook_secret.get_secret_value(), self._store)
        self.web = uvicorn.Server(uvicorn.Config(application(self.door), log_config=None, access_log=False))

    def _store(self, delivery: str, event: Event) -> Future[None]:
        return self.jobs.submit(Job(delivery, event, delivery))

    def serve(self) -> None:
        """Answer requests until a signal comes or `web.should_exit` is set, then stop everything."""
        try:
            self.web.run([self.socket])
        finally:
            self.schedule.stop()
            self.worker.stop(DRAIN_SECONDS)
            self.jobs.close()
            self.runtime.app.close()
            self.runtime.database.close()
