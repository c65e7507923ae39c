"""GitHub never retries a webhook, so the ones that failed are fetched from its list of deliveries."""

import threading
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice, takewhile

import structlog

from bot import webhooks
from bot.context.runtime import Runtime
from bot.features import visibility
from bot.github import Rejected
from bot.github.models import Delivery
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.model.record import Retention
from bot.store import Record, Records

# A delivery can appear in the list minutes after a later one. Each poll reads back by `OVERLAP`, or by `LATEST` where
# that fits on a page. A busy App reads that far back only once in a while.
OVERLAP, LATEST = timedelta(minutes=5), timedelta(hours=1)
PAGE = 100
BATCH = 25  # After so many fetches, progress is saved and new comments get their turn.

_URGENT = ("issue_comment", "pull_request_review_comment")
_POLLING = threading.Lock()

log = structlog.get_logger()


class Progress(Record):
    kind = "deliveries"
    retention = Retention.UNTIL_DELETED

    until: datetime | None = None  # Nothing that was listed with an earlier time is left to fetch.
    seen: list[str] = []  # The failed deliveries that were already fetched, and that a poll may list again.
    read_back_at: datetime | None = None  # When a poll last read back by `LATEST`.


def _is_worth_fetching(delivery: Delivery) -> bool:
    if delivery.event in ("check_run", "workflow_run"):
        return delivery.action == "completed"
    # Job deliveries are skipped, because the end of their run gives us all of its jobs in one request.
    return delivery.event in webhooks.READERS and delivery.event != "workflow_job"


def _back_to(listed: Iterable[Delivery], until: datetime | None, *, is_thorough: bool) -> Iterator[Delivery]:
    for count, delivery in enumerate(listed, 1):
        reach = LATEST if is_thorough or count < PAGE else OVERLAP
        if until and delivery.delivered_at < until - reach:
            return
        yield delivery


def _missed(listed: list[Delivery], progress: Progress, jobs: Queue) -> list[Delivery]:
    """The deliveries that are still to be fetched, oldest first."""
    done = {*(delivery.guid for delivery in listed if delivery.arrived), *progress.seen}
    missed = {own.guid: own for own in reversed(listed) if own.guid not in done and _is_worth_fetching(own)}
    known = jobs.knows(list(missed))
    return [delivery for guid, delivery in missed.items() if guid not in known]


def _fetch(runtime: Runtime, jobs: Queue, delivery: Delivery) -> None:
    try:
        event = webhooks.to_event(delivery.event, payload := runtime.app.payload(delivery.id))
    except (webhooks.Malformed, Rejected) as error:
        if isinstance(error, Rejected) and error.status != 404:
            raise
        log.warning("a missed delivery cannot be read", delivery=delivery.guid, cause=str(error))
        return
    for repo_id in webhooks.private_repositories(payload):
        visibility.close(runtime, repo_id)
    if event:
        jobs.submit(Job(delivery.guid, event, delivery.guid)).result()


def _poll(runtime: Runtime, jobs: Queue, records: Records) -> None:
    progress, now = records.get(Progress, "latest") or Progress(key="latest"), runtime.now()
    is_thorough = not progress.read_back_at or progress.read_back_at <= now - OVERLAP
    listed = list(_back_to(runtime.app.deliveries(), progress.until, is_thorough=is_thorough))
    waiting = _missed(listed, progress, jobs)
    while waiting:
        waiting.sort(key=lambda delivery: delivery.event not in _URGENT)
        batch, waiting = waiting[:BATCH], waiting[BATCH:]
        try:
            for delivery in batch:
                _fetch(runtime, jobs, delivery)
                progress.seen.append(delivery.guid)
        finally:
            records.put(progress)
        if waiting:
            newest = takewhile(lambda own: own.id != listed[0].id, islice(runtime.app.deliveries(), PAGE))
            urgent = [own for own in _missed(list(newest), progress, jobs) if own.event in _URGENT]
            waiting += [own for own in urgent if own not in waiting]
    if listed:
        until = max(delivery.delivered_at for delivery in listed)
        progress.until = max(until, progress.until or until)
    if is_thorough:
        again = {delivery.guid for delivery in listed}
        progress.seen, progress.read_back_at = [guid for guid in progress.seen if guid in again], now
    records.put(progress)


def catch_up(runtime: Runtime, jobs: Queue) -> None:
    """Does nothing while another poll is going on."""
    if _POLLING.acquire(blocking=False):
        try:
            _poll(runtime, jobs, Records(runtime.database))
        finally:
            _POLLING.release()
