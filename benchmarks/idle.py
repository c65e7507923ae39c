"""The CPU that a server with 200 quiet repositories uses in an hour, and `/help` while all their checks are due."""

import argparse
import os
import re
import statistics
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path

from benchmarks.bad_day import Watch, rest
from bot.events import Chore, Event, Reconcile
from bot.jobs.chores import CHORES
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.sandbox import sample
from bot.sandbox.github import GitHub
from bot.store import Database, Repositories
from tests.processes import Serve, eventually, serve

REPOSITORIES, CATCH_UP_SECONDS, IDLE_SECONDS, ROUNDS = 200, 20, 180, 5


def cpu(server: Serve) -> float:
    """The seconds that the server and its finished git commands have used. This needs Linux."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, GitHub(Path(folder)) as github:
        repos = [github.create_repo(f"owner{number % 10}/repo{number}", sample.FILES) for number in range(count)]
        watch, pull = Watch(github), repos[0].open_pull({"change.txt": "\n"})
        with serve(github, Path(folder)) as server:
            url = f"sqlite:///{server.settings['data_dir']}/disablebot.sqlite3"
            with closing(Database(url)) as database, closing(Queue(database)) as jobs:

                def submit(events: list[Event]) -> None:
                    for stored in [jobs.submit(Job(uuid.uuid4().hex, event)) for event in events]:
                        stored.result()

                eventually(lambda: len(Repositories(database).active()) == count, 600)
                checks: list[Event] = [Reconcile(repo=ref) for ref in Repositories(database).active()]
                # The schedule's own first round of checks must be over, or it would count as idling.
                checked = lambda: set(re.findall(r'"delivery": "upkeep-(\d+)-', server.log))  # noqa: E731
                eventually(lambda: time.sleep(1) or len(checked()) == count, 3600)
                time.sleep(CATCH_UP_SECONDS)
                rest(github, server)
                quiet = [watch.answer(pull, "/help") for _ in range(ROUNDS)]

                before, ran = cpu(server), server.log.count('"job started"')
                time.sleep(IDLE_SECONDS)
                idling, ran = cpu(server) - before, server.log.count('"job started"') - ran

                before = cpu(server)
                submit(
                    checks + [Chore(name=name) for name, (_, seconds) in CHORES.items() for _ in range(3600 // seconds)]
                )
                eventually(lambda: time.sleep(1) or not jobs.backlog(), 3600)
                working = cpu(server) - before

                submit(checks)
                busy = [watch.answer(pull, "/help") for _ in range(ROUNDS)]
                left = len(jobs.backlog())
    # The schedule went on in the idle minutes, so they hold their share of the hour's jobs.
    print(f"An hour's checks and chores, run at once: {working:.1f} s of CPU")
    hourly = idling * 3600 / IDLE_SECONDS
    print(f"{IDLE_SECONDS} s of idling with {ran} scheduled jobs: {idling:.2f} s, or {hourly:.0f} s an hour")
    usual, now = statistics.median(quiet), statistics.median(busy)
    print(f"/help with {left} jobs still waiting: {now:.3f} s against {usual:.3f} s, {now / usual:.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repositories", type=int, default=REPOSITORIES)
    main(parser.parse_args().repositories)
