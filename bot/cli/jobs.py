"""`disablebot jobs`"""

import argparse
import json
import uuid
from contextlib import closing

from bot import settings
from bot.cli.database import opened
from bot.cli.errors import Refused
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.jobs.runner import FailedJob
from bot.store import DATABASE_TROUBLE, Database, Records


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "retry"), default="list")
    parser.add_argument("ids", nargs="*", metavar="ID", help="the jobs to retry")
    parser.add_argument("--all", action="store_true", help="retry every failed job")
    parser.add_argument("--json", action="store_true", help="list as JSON")


def run(arguments: argparse.Namespace) -> int:
    try:
        with closing(opened(settings.load())) as database:
            database.migrate()
            failed = sorted(Records(database).all(FailedJob), key=lambda job: job.at)
            if arguments.action == "retry":
                _retry(database, failed, arguments)
            else:
                _list(failed, as_json=arguments.json)
    except (settings.SettingsError, OSError, *DATABASE_TROUBLE) as error:
        raise Refused(f"cannot open the database: {error}") from None
    return 0


def _list(failed: list[FailedJob], *, as_json: bool) -> None:
    rows = [
        {
            "id": job.key,
            "at": job.at.isoformat(timespec="seconds"),
            "kind": job.job["kind"],
            "repository": job.job["event"].get("repo", {}).get("full_name"),
            "cause": job.cause,
        }
        for job in failed
    ]
    lines = ["  ".join(value or "-" for value in row.values()) for row in rows]
    print(json.dumps(rows, indent=2) if as_json else "\n".join(lines) or "No job has failed.")


def _retry(database: Database, failed: list[FailedJob], arguments: argparse.Namespace) -> None:
    if not (arguments.ids or arguments.all):
        raise Refused("name the jobs to retry, or say --all")
    if unknown := set(arguments.ids) - {job.key for job in failed}:
        raise Refused(f"no failed job has the id {min(unknown)}; `disablebot jobs` lists them")
    with closing(Queue(database)) as queue:
        for stored in (job for job in failed if arguments.all or job.key in arguments.ids):
            job = Job.from_json(stored.job)
            queue.submit(Job(uuid.uuid4().hex, job.event, job.delivery)).result()
            Records(database).delete(FailedJob, stored.key)
            print(f"Queued {stored.key} again.")
