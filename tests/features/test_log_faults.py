"""Downloads that trickle, CI systems that are down, and parsers that die."""

import threading

import pytest

from bot import deadlines
from bot.ci import attempts, parsers, pending, reading
from bot.sandbox.azure import Azure
from bot.sandbox.buildkite import Buildkite
from bot.sandbox.sample import gtest_log
from bot.store import History
from tests.features.test_hosted_ci import ci, on  # noqa: F401
from tests.features.test_jenkins_stages import Pipeline, jenkins  # noqa: F401
from tests.processes import eventually

RED = gtest_log("Rope.Rotate")


def readings(widgets, pull):
    jobs = History(widgets.stage.server.runtime.database, widgets.repo.id).jobs_at(pull.head_sha)
    return sorted(job.reading for job in jobs if job.failed)


def summary_so_far(pull):
    return "".join(comment.body for comment in pull.comments if "disablebot:summary" in comment.body)


def downloads_of(widgets, job):
    return sum(request.path.endswith(f"/jobs/{job.id}/logs") for request in widgets.github.requests)


def test_a_stalled_download_holds_up_no_other_job_and_no_command(widgets, monkeypatch):
    monkeypatch.setattr(attempts, "WAIT_SECONDS", 0.2)
    pull, released, parse = widgets.pull(), threading.Event(), parsers.parse

    def stalling(chunks, *args, **options):
        log = b"".join(chunks)
        if b"FAILED  ] Rope" in log and not options["is_awaited"]:
            assert released.wait(60)
        return parse([log], *args, **options)

    monkeypatch.setattr(parsers, "parse", stalling)
    widgets.stage.settle()
    run = widgets.repo.start_run(None, pull)
    slow, other = (run.add_job(f"test ({arch})", ["linux"]) for arch in ("gfx942", "gfx90a"))
    try:
        slow.finish("failure", RED)
        eventually(lambda: downloads_of(widgets, slow))
        other.finish("failure", gtest_log("Pool.Trim"))
        run.finish()
        eventually(lambda: "Pool.Trim" in summary_so_far(pull))
        assert "I have not read its log yet" in summary_so_far(pull)
        assert downloads_of(widgets, slow) == downloads_of(widgets, other) == 1

        pull.comment("/disable gfx942", by="maintainer")
        eventually(lambda: any("disablebot:reply" in comment.body for comment in pull.comments))
    finally:
        released.set()
    assert widgets.opened[0].title == "Disable Rope.Rotate on gfx942"
    assert "2 test failures" in widgets.summary(pull).body


def test_a_download_that_trickles_is_tried_again_and_at_last_unread(widgets, monkeypatch):
    monkeypatch.setattr(reading, "DOWNLOAD", deadlines.Limit(0.5, 60))
    monkeypatch.setattr(pending, "SLOW_SECONDS", (0, 0))
    pull = widgets.pull()
    run = widgets.repo.start_run(None, pull)
    once, always = (run.add_job(f"test ({arch})", ["linux"]) for arch in ("gfx942", "gfx90a"))
    widgets.github.trickle(f"/blobs/logs/{once.id}", seconds_per_byte=0.05)
    widgets.github.trickle(f"/blobs/logs/{always.id}", times=100, seconds_per_byte=0.05)
    once.finish("failure", RED)
    always.finish("failure", RED)
    widgets.stage.settle(retries=True)

    body = widgets.summary(pull).body
    assert "1 test failure and" in body and "I could not read its log: its download was too slow\n" in body
    assert readings(widgets, pull) == ["read", "unread"] and downloads_of(widgets, always) == 3

    monkeypatch.setattr(reading, "AWAITED_DOWNLOAD", reading.DOWNLOAD)
    assert "its download was too slow" in widgets.say(pull, "/disable gfx90a")
    assert not widgets.opened


def test_a_parser_that_dies_is_a_retry(widgets, monkeypatch):
    monkeypatch.setattr(pending, "OUTAGE_SECONDS", (0, 0))
    ask, killed = parsers._Child.ask, []

    def dying_once(child, *args):
        if not killed:
            killed.append(child.process.kill())
        return ask(child, *args)

    monkeypatch.setattr(parsers._Child, "ask", dying_once)
    pull = widgets.pull()
    widgets.ci(pull, gfx942="compiling\n" * 20_000 + RED)
    widgets.stage.settle(retries=True)
    assert killed and "1 test failure\n" in widgets.summary(pull).body


def test_jenkins_that_is_briefly_down_is_asked_again(widgets, jenkins, monkeypatch):  # noqa: F811
    monkeypatch.setattr(pending, "OUTAGE_SECONDS", (1,) * 60)
    jenkins.plugins, jenkins.down = {"blue-ocean"}, True
    build = Pipeline(widgets, jenkins, gfx942=RED).report_stages(pending=False)
    widgets.ci(build.pull, gfx90a=gtest_log("Pool.Trim"))
    assert "Jenkins answered 503; I will try again" in build.summary and "Pool.Trim" in build.summary
    assert readings(widgets, build.pull) == ["not_tried", "read"]

    jenkins.down = False
    widgets.stage.settle(retries=True)
    assert "2 test failures\n" in build.summary and readings(widgets, build.pull) == ["read", "read"]


@on(Azure, Buildkite, per_job=[True])
@pytest.mark.parametrize("is_long", [False, True], ids=["brief", "long"])
def test_only_a_long_outage_ends_as_unread(widgets, ci, monkeypatch, is_long):  # noqa: F811
    monkeypatch.setattr(pending, "OUTAGE_SECONDS", (0, 0) if is_long else (1,) * 60)
    ci.server.outage = 503
    ci.run(gfx942=RED)
    if is_long:
        widgets.stage.settle(retries=True)
        assert "answered 503\n" in ci.summary and set(readings(widgets, ci.pull)) == {"unread"}
    else:
        assert set(readings(widgets, ci.pull)) == {"not_tried"}
        ci.server.outage = None
        widgets.stage.settle(retries=True)
        assert "1 test failure\n" in ci.summary and readings(widgets, ci.pull) == ["read"]
