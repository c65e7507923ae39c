"""`/healthz`, `/readyz` and `/metrics`. None of them names a repository."""

import math
import time
from collections.abc import Iterator
from typing import get_args

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from bot.context.runtime import Runtime
from bot.events import QueueName
from bot.jobs.chores import LastSuccess
from bot.jobs.queue import Queue
from bot.jobs.runner import FailedJob, Runner
from bot.jobs.slots import stored_name
from bot.store import DATABASE_TROUBLE, Records
from bot.web.webhook import WebhookEndpoint


class Metrics(Collector):
    def __init__(self, runtime: Runtime, jobs: Queue, runner: Runner, webhook: WebhookEndpoint) -> None:
        self._runtime, self._jobs, self._runner, self._webhook = runtime, jobs, runner, webhook

    def collect(self) -> Iterator[Metric]:
        yield from self._of_this_process()
        try:
            shared = list(self._of_the_database())
        except DATABASE_TROUBLE:
            shared = []
        yield from shared
        yield GaugeMetricFamily("disablebot_database_up", "Whether the database answers.", bool(shared))

    def _of_this_process(self) -> Iterator[Metric]:
        deliveries = CounterMetricFamily("disablebot_deliveries", "Webhook deliveries.", labels=["outcome"])
        for outcome, count in self._webhook.outcomes.copy().items():
            deliveries.add_metric([outcome], count)
        jobs = CounterMetricFamily("disablebot_jobs", "Attempts at jobs.", labels=["kind", "outcome"])
        for labels, count in self._runner.outcomes.copy().items():
            jobs.add_metric(labels, count)
        budget = GaugeMetricFamily("disablebot_api_budget_left", "Requests left this hour.", labels=["installation"])
        for installation in list(self._runtime.app.installations.values()):
            if installation.pace.remaining is not None:
                budget.add_metric([str(installation.id)], installation.pace.remaining)
        yield from (deliveries, jobs, budget)

    def _of_the_database(self) -> Iterator[Metric]:
        records, backlog, now = Records(self._runtime.database), self._jobs.backlog(within=math.inf), time.time()
        yield GaugeMetricFamily("disablebot_queue_depth", "Jobs that run, wait or are to be retried.", len(backlog))
        yield GaugeMetricFamily(
            "disablebot_queue_age_seconds", "The age of the oldest.", now - min(backlog, default=now)
        )
        yield from self._of_each_queue(now)
        yield GaugeMetricFamily("disablebot_failed_jobs", "Jobs that were given up.", len(records.all(FailedJob)))
        tasks = GaugeMetricFamily(
            "disablebot_task_last_success_timestamp_seconds", "For each scheduled task.", labels=["task"]
        )
        for success in records.all(LastSuccess):
            tasks.add_metric([success.key], success.at.timestamp())
        yield tasks

    def _of_each_queue(self, now: float) -> Iterator[Metric]:
        running = GaugeMetricFamily("disablebot_longest_run_seconds", "Of the jobs that run now.", labels=["queue"])
        waiting = GaugeMetricFamily("disablebot_longest_wait_seconds", "Of the jobs that are due.", labels=["queue"])
        unfinished = self._jobs.table.unfinished()
        for name in get_args(QueueName):
            own = [job for job in unfinished if job.queue == stored_name(name)]
            started = (job.started for job in own if job.status == "PENDING")
            due = (max(job.created, job.due) for job in own if job.status == "ENQUEUED")
            running.add_metric([name], max(0, now - min(started, default=now)))
            waiting.add_metric([name], max(0, now - min(due, default=now)))
        yield from (running, waiting)


def routes(runtime: Runtime, metrics: Metrics) -> list[BaseRoute]:
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)

    async def healthy(_request: Request) -> Response:
        return PlainTextResponse("ok\n")

    def ready(_request: Request) -> Response:
        """Check only the database, because deliveries must still be accepted while GitHub's API is down."""
        try:
            Records(runtime.database).get(LastSuccess, "sweep")
        except DATABASE_TROUBLE:
            return PlainTextResponse("the database does not answer\n", 503)
        return PlainTextResponse("ready\n")

    def scrape(_request: Request) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", healthy), Route("/readyz", ready), Route("/metrics", scrape)]
