"""A made-up CI system, with text ids and one status for many jobs, works through the provider interface alone."""

from dataclasses import dataclass, field, replace

import pytest

from bot import platforms
from bot.ci.provider import CiProvider, LogExpired, LogNotReady, RerunOutcome, RerunRefused, link_of
from bot.ci.providers import registry
from bot.dry_run import Write
from bot.model.history import JobRef
from bot.sandbox.sample import gtest_log
from bot.store import History
from tests.processes import eventually

RED, GREEN = gtest_log("Rope.Rotate"), gtest_log()
BOUND = "https://carousel.example/widgets/"


@dataclass
class CarouselServer:
    builds: dict = field(default_factory=dict)  # Maps a build's id to its jobs' ids and names.
    logs: dict = field(default_factory=dict)
    errors: dict = field(default_factory=dict)  # Maps a job's id to what reading its log raises, one error each time.
    listings: list = field(default_factory=list)
    reruns: list = field(default_factory=list)
    refuses: bool = False


@pytest.fixture
def server(monkeypatch):
    server = CarouselServer()

    class Carousel(CiProvider):
        name = "carousel"

        def job_from_url(self, url):
            return JobRef(self.name, url.rpartition("/")[2]) if url.startswith(BOUND) else None

        def jobs(self, result, sha, origin):
            build = self.job_from_url(link_of(result)).id
            server.listings.append(build)
            for job_id, name in server.builds[build].items():
                yield replace(
                    self.job_of(result, sha, origin),
                    external_id=job_id,
                    run_id=build,
                    name=name,
                    platform=platforms.of_job(name).platform,
                    failed="FAILED" in server.logs[job_id],
                    url=f"{BOUND}{build}/{job_id}",
                )

        def reports(self, job):
            if server.errors.get(job.external_id):
                raise server.errors[job.external_id].pop()
            return [iter([server.logs[job.external_id].encode()])]

        def rerun(self, jobs, pull):
            self.repo.guard.check(Write.RERUN)
            if server.refuses:
                raise RerunRefused("the pool is paused")
            server.reruns.append(sorted(job.external_id for job in jobs))
            return RerunOutcome.STARTED

        def repeat(self, job, spend):
            return self.rerun([job], None) if spend() else RerunOutcome.WAITING

    monkeypatch.setattr(registry, "PROVIDERS", [Carousel, *registry.PROVIDERS])
    return server


def post_build(widgets, server, pull, build, site=BOUND, **logs):
    widgets.stage.settle()
    widgets.stage.clock.advance(minutes=10)
    server.builds[build] = {f"{build}-{arch}": f"test ({arch})" for arch in logs}
    server.logs |= {f"{build}-{arch}": log for arch, log in logs.items()}
    state = "failure" if RED in logs.values() or not logs else "success"
    widgets.repo.set_status(pull.head_sha, "carousel", state, site + build)
    widgets.stage.settle()


def history(widgets):
    return History(widgets.stage.server.runtime.database, widgets.repo.id)


def test_one_status_is_summarised_rerun_and_superseded_job_by_job(widgets, server):
    pull = widgets.pull()
    post_build(widgets, server, pull, "zeta", gfx942=RED, gfx941=RED, gfx90a=GREEN)
    summary = widgets.summary(pull).body
    assert "`Rope.Rotate` on `gfx942`" in summary and f"{BOUND}zeta/zeta-gfx942" in summary
    failures = [test_run for test_run in history(widgets).test_runs_at(pull.head_sha) if test_run.failed]
    assert [(failure.job.ref, failure.runner) for failure in failures] == [
        (("carousel", "zeta-gfx941"), "gtest"),
        (("carousel", "zeta-gfx942"), "gtest"),
    ]

    assert "Re-running" in widgets.say(pull, "/retest")
    assert server.reruns == [["zeta-gfx941", "zeta-gfx942"]] and server.listings == ["zeta"]
    server.refuses = True
    assert "the pool is paused" in widgets.say(pull, "/retest gfx942")

    post_build(widgets, server, pull, "alpha", gfx942=GREEN, gfx941=GREEN)
    assert "no failed job" in widgets.say(pull, "/retest")


@pytest.mark.slow
def test_a_linked_job_is_disabled_and_its_trial_is_repeated(widgets, server):
    pull = widgets.pull()
    post_build(widgets, server, pull, "zeta", gfx942=RED, gfx90a=RED)
    widgets.say(pull, f"/disable {BOUND}zeta/zeta-gfx942 Rope.Rotate")
    [opened] = widgets.opened
    assert opened.title == "Disable Rope.Rotate on gfx942"

    opened.merge()
    widgets.wait(days=31)
    post_build(widgets, server, widgets.opened[1], "trial", gfx942=GREEN)
    assert server.reruns == [["trial-gfx942"]]


def test_a_log_that_is_not_ready_is_retried_and_an_expired_one_is_not(widgets, server):
    pull = widgets.pull()
    server.errors["late-gfx942"] = [LogNotReady("it is being uploaded")]
    post_build(widgets, server, pull, "late", gfx942=RED)
    eventually(lambda: "`Rope.Rotate` on `gfx942`" in widgets.summary(pull).body)

    pull = widgets.pull()
    server.errors["old-gfx942"] = [LogExpired()]
    post_build(widgets, server, pull, "old", gfx942=RED)
    widgets.stage.settle(retries=True)
    assert "could not read its log: it has expired" in widgets.summary(pull).body


def test_a_failed_status_that_is_unbound_or_has_no_jobs_still_counts(widgets, server):
    unbound, empty = widgets.pull(), widgets.pull()
    post_build(widgets, server, unbound, "other", "https://carousel.example/secret/", gfx942=RED)
    post_build(widgets, server, empty, "empty")
    assert server.listings == ["empty"]
    for pull in (unbound, empty):
        assert "could not read its log" in widgets.summary(pull).body
        assert "can't restart" in widgets.say(pull, "/retest")
