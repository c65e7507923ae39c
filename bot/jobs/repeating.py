"""A thread that does one thing over and over."""

import threading
from collections.abc import Callable

import structlog

log = structlog.get_logger()


class Repeating(threading.Thread):
    def __init__(self, name: str, seconds: float, task: Callable[[], None]) -> None:
        super().__init__(name=name, daemon=True)
        self.seconds, self._task, self._ending = seconds, task, False
        self._due = threading.Event()

    def run(self) -> None:
        while not self._ending:
            self._due.clear()
            try:
                self._task()
            except Exception:
                log.exception("a background task failed, and will run again", task=self.name)
            if not self._ending:
                self._due.wait(self.seconds)

    def hurry(self) -> None:
        """Run the task now, or again as soon as it has ended."""
        self._due.set()

    def stop(self) -> None:
        self._ending = True
        self._due.set()
        if self.is_alive():
            self.join(5)
