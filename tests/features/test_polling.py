"""Deliveries that never arrived are fetched once each, comments first."""

import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest

from bot.github import Unavailable
from bot.jobs.deliveries import catch_up


@contextmanager
def unreachable(widgets):
    widgets.stage.settle()
    poll(widgets)
    url, widgets.github.webhook_url = widgets.github.webhook_url, None
    try:
        yield
        widgets.github.flush()
    finally:
        widgets.github.webhook_url = url


def poll(widgets):
    catch_up(widgets.stage.server.runtime, widgets.stage.server.jobs)


def fetched(widgets, since):
    events = {str(delivery.id): delivery.event for delivery in widgets.github.deliveries}
    paths = (request.path for request in widgets.github.requests[since:])
    return [(events[number], number) for path in paths if (number := path.partition("/app/hook/deliveries/")[2])]


def green_run(widgets, pull, jobs):
    run = widgets.repo.start_run(None, pull)
    for number in range(jobs):
        run.add_job(f"test {number}", ["linux"]).finish("success")
    run.finish()


def test_each_delivery_is_fetched_once_and_comments_go_first(widgets):
    pull = widgets.pull()
    with unreachable(widgets):
        green_run(widgets, pull, 60)
        pull.comment("/help")
    since, others = len(widgets.github.requests), []

    def poll_meanwhile(request):
        if "/app/hook/deliveries/" in request.path and not others:
            others.append(threading.Thread(target=poll, args=(widgets,)))
            others[0].start()

    widgets.github.before_request = poll_meanwhile
    poll(widgets)
    others[0].join()
    poll(widgets)
    seen = fetched(widgets, since)
    assert len(seen) == len({*seen}) == 62 and seen[0][0] == "issue_comment"
    assert len(widgets.replies(pull)) == 1


def test_a_poll_that_breaks_off_keeps_its_progress(widgets, monkeypatch):
    pull = widgets.pull()
    with unreachable(widgets):
        green_run(widgets, pull, 8)
    since, app = len(widgets.github.requests), widgets.stage.server.runtime.app
    payload = app.payload

    def break_off(number):
        if len(fetched(widgets, since)) == 5:
            raise Unavailable("GitHub is down")
        return payload(number)

    with monkeypatch.context() as patched, pytest.raises(Unavailable):
        patched.setattr(app, "payload", break_off)
        poll(widgets)
    poll(widgets)
    assert len(fetched(widgets, since)) == 9


@pytest.mark.parametrize("jobs", [1, 40])
def test_a_delivery_that_is_listed_late_is_not_missed(widgets, jobs):
    pull = widgets.pull()
    with unreachable(widgets):
        pull.comment("/help")
    listed = widgets.github.deliveries
    at, late = len(listed) - 1, listed.pop()
    widgets.stage.clock.advance(minutes=20)
    green_run(widgets, pull, jobs)
    widgets.stage.settle()
    poll(widgets)
    assert late.delivered_at < listed[-1].delivered_at - timedelta(minutes=19) and not widgets.replies(pull)

    listed.insert(at, late)
    widgets.stage.clock.advance(minutes=0 if jobs == 1 else 5)
    poll(widgets)
    assert len(widgets.replies(pull)) == 1
