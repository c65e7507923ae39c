"""A clock that several processes share and a test moves. `python moved_clock.py FILE serve` runs by it."""

import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path


class MovedClock:
    """The file's size is how many seconds the clock is ahead, so that no reader ever sees half of a change."""

    def __init__(self, file):
        self.file = Path(file)

    def __call__(self):
        return datetime.now(UTC) + timedelta(seconds=self.file.stat().st_size)

    def advance(self, seconds):
        with self.file.open("ab") as file:
            file.truncate(file.tell() + seconds)


if __name__ == "__main__":
    from bot.cli import main, serve

    serve.Server = partial(serve.Server, clock=MovedClock(sys.argv[1]))
    sys.exit(main(sys.argv[2:]))
