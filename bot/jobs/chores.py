"""Scheduled tasks that belong to no repository."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import structlog

from bot.context.runtime import Runtime
from bot.events import Installed, RepoRef
from bot.features.installations import has_had_first_read
from bot.github import Rejected, Suspended
from bot.jobs.deliveries import catch_up
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.model.record import Retention
from bot.store import Record, Repositories, forget_old

# A repeated delivery is ignored only while its finished job is kept, and Enterprise Server can redeliver for 7 days.
KEEP_JOBS = timedelta(days=8)

log = structlog.get_logger()


class LastSuccess(Record):
    kind = "last_success"  # The key is the task's name.
    retention = Retention.UNTIL_DELETED

    at: datetime


def sweep(runtime: Runtime, jobs: Queue) -> None:
    forget_old(runtime.database, runtime.now(), runtime.settings.history_days)
    jobs.forget_finished(datetime.now(UTC) - KEEP_JOBS)


def find_repositories(runtime: Runtime, jobs: Queue) -> None:
    """Match the stored repositories to GitHub's, after a lost database or a missed installation webhook."""
    repositories = Repositories(runtime.database)
    known = {repo.id: repo for repo in repositories.active()}
    reachable = set()
    for installation in runtime.app.installation_list():
        try:
            listed = list(
                runtime.app.installation(installation["id"]).pages("/installation/repositories", "repositories")
            )
        except (Suspended, Rejected) as error:
            if isinstance(error, Suspended):
                repositories.set_state("suspended", installation_id=installation["id"])
            else:  # For example, the organisation's IP allow list blocks us.
                log.warning("an installation cannot be read", installation=installation["id"], cause=str(error))
            reachable |= {repo.id for repo in known.values() if repo.installation_id == installation["id"]}
            continue
        for found in (found for found in listed if not found.get("archived")):
            ref = RepoRef.model_validate(found | {"installation_id": installation["id"]})
            reachable.add(ref.id)
            if not has_had_first_read(runtime, ref.id):
                jobs.submit(Job(f"installed-{ref.id}", Installed(repo=ref))).result()
            if ref != known.get(ref.id):
                repositories.save(ref)
    for gone in (repo for repo in known.values() if repo.id not in reachable):
        repositories.set_state("removed", installation_id=gone.installation_id, repo_id=gone.id)


# Each task's function, and the seconds between its runs.
CHORES: dict[str, tuple[Callable[[Runtime, Queue], None], int]] = {
    "deliveries": (catch_up, 300),
    "repositories": (find_repositories, 6 * 3600),
    "sweep": (sweep, 6 * 3600),
}
