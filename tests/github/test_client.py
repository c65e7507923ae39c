"""The client against the stand-in: tokens, limits and redirects, also from several threads."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bot.github import Rejected, Suspended, Unavailable
from bot.github.app import App
from bot.github.pace import Pace
from bot.github.repository import Repository
from bot.sandbox.stage import settings_for


@pytest.fixture
def repo(github):
    return github.create_repo("acme/widgets", {"a": "1"})


@pytest.fixture
def api(github, repo, tmp_path):
    with closing(App(settings_for(github, tmp_path))) as app:
        yield Repository(app.installation(repo.installation.id), repo.full_name)


def test_threads_that_meet_an_expired_token_mint_one_more(github, api):
    api.describe()
    github.expire_tokens()
    together = threading.Barrier(6)

    def answer_one_by_one(request):
        if request.status == 401:
            time.sleep(0.1 * together.wait(30))

    github.after_request = answer_one_by_one
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda _: api.describe(), range(6)))
    assert len(github.tokens) == 1


def test_a_late_5xx_does_not_lift_the_rate_limit_that_another_thread_met(github, api):
    fault = github.fail("GET", "/issues/1$", delay=1)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(api.issues.one, 1)
        while fault.times:
            time.sleep(0.01)
        github.rate_limit("secondary", 60)
        with pytest.raises(Unavailable, match="rate limit"):
            api.describe()
        assert "502" in str(slow.exception())
    sent = len(github.requests)
    with pytest.raises(Unavailable, match="rate limit"):
        api.describe()
    assert len(github.requests) == sent


@pytest.mark.parametrize(
    ("status", "message", "headers", "seconds"),
    [
        (403, "You have exceeded a secondary rate limit.", {"Retry-After": "7"}, 7),
        (403, "You have exceeded a secondary rate limit.", {}, 60),
        (429, "", {"Retry-After": "Fri, 31 Dec 2027 23:59:59 GMT"}, 60),
    ],
)
def test_a_rate_limit_says_how_long_to_wait(github, api, status, message, headers, seconds):
    github.fail("GET", "/widgets$", status, message=message, headers=headers)
    with pytest.raises(Unavailable) as raised:
        api.describe()
    assert raised.value.retry_after == pytest.approx(seconds)


def test_a_limit_of_unknown_length_doubles_the_pause_while_it_recurs():
    pace = Pace(iter((1000, 1010, 1061, 1182, 5000)).__next__)
    assert [pace.throttle() for _ in range(5)] == [60, 50, 120, 240, 60]


def test_graphqls_rate_limit_is_no_refusal(github, repo, api):
    pull = api.pulls.one(repo.open_pull({"a": "2"}, draft=True).number)
    github.rate_limit("primary", 60)
    with pytest.raises(Unavailable, match="rate limit"):
        api.pulls.mark_ready(pull)
    assert github.requests[-1].status == 200


def test_only_a_suspension_counts_as_one(github, repo, api):
    github.fail("POST", "/access_tokens$", 403, message="The organization has an IP allow list enabled")
    with pytest.raises(Rejected, match="allow list"):
        api.describe()
    repo.suspend()
    with pytest.raises(Suspended):
        api.describe()


def test_a_transferred_issue_is_gone(github, repo, api):
    other = github.create_repo("acme/other")
    moved = [other.open_issue(title) for title in ("One", "Two")][-1]
    github.fail("GET", "/widgets/issues/1$", 301, headers={"Location": f"{other.api_url}/issues/{moved.number}"})
    assert api.issues.one(repo.open_issue("Two").number) is None


def test_reads_pages_and_writes_follow_a_rename(github, repo, api):
    issue = repo.open_issue("Long")
    for number in range(101):
        issue.comment(str(number))
    repo.rename("gadgets")
    api.issues.comment(issue.number, "last")
    assert [comment.body for comment in api.issues.comments(issue.number)] == [*map(str, range(101)), "last"]


def test_the_token_does_not_follow_a_redirect_out_of_the_api(github, api):
    github.fail("GET", "/widgets$", 301, headers={"Location": f"{github.downloads.listener.url}/api/v3/x"})
    with pytest.raises(Rejected, match="outside its API"):
        api.describe()


def test_the_apis_address_may_be_typed_in_capitals(github, repo, tmp_path):
    typed = github.api_url.replace("http", "HTTP")
    with closing(App(settings_for(github, tmp_path, github_api_url=typed))) as app:
        api = Repository(app.installation(repo.installation.id), repo.full_name)
        repo.rename("gadgets")
        assert api.describe()["name"] == "gadgets"


@pytest.mark.parametrize("message", ["This issue was deleted", "Issues are disabled for this repo"])
def test_only_a_410_about_the_issue_means_that_it_is_gone(github, api, message):
    github.fail("GET", "/issues/1$", 410, message=message)
    assert api.issues.one(1) is None
    github.fail("GET", "/repos/", 410, times=4, message="Gone")
    for read in (lambda: api.issues.one(1), api.describe, lambda: api.permission("x"), lambda: api.commits.head("a")):
        with pytest.raises(Rejected, match="410"):
            read()
