import pytest

from bot.sandbox.sample import gtest_log
from tests.features.project import NO_GPU

QUIET = "automatic: {enabled: false}"
ERROR = "Value of: matches_reference(rope)"
RED, GREEN = gtest_log("Rope.Rotate"), gtest_log()


def timeout(minutes):
    return f"##[error]The action 'Run tests' has timed out after {minutes} minutes.\n"


def lose(widgets, log, pull=None, hours=1, name="test (gfx942)"):
    """A red job that names no test, on the PR or else on a new commit of main."""
    widgets.stage.settle()
    widgets.stage.clock.advance(hours=hours)
    if not pull:
        widgets.repo.commit({"NEWS": f"{widgets.stage.clock()}\n"})
    widgets.repo.start_run(None, pull).play(name, log, "failure", ["linux"], None)
    widgets.stage.settle()


def listings(widgets, since=0):
    path = f"/repos/{widgets.repo.full_name}/issues"
    return [it for it in widgets.github.requests[since:] if (it.method, it.path) == ("GET", path)]


@pytest.mark.slow
def test_an_issue_is_linked_but_does_not_clear_a_pull_whose_base_passes(project):
    widgets = project(config=f"{QUIET}\nretest: {{automatic: true}}")
    widgets.land(gfx942=GREEN)
    theirs = widgets.repo.open_issue("@acme/all [x](y) Rope.Rotate fixes #1", f"```\n{ERROR}\n```", by="stranger")
    widgets.repo.open_issue("Rope.RotateTwice fails", ERROR)
    widgets.repo.open_issue("Pool.Trim fails", gtest_log("Pool.Trim"))
    first = len(widgets.github.requests)
    pull = widgets.failing_pull()

    body = widgets.summary(pull).body
    assert (
        "**New in this PR**" in body and f"Possibly a known issue: [issue 1]({theirs.url}) `@acme/all [x](y) " in body
    )
    assert "names this test and its error. That does not clear this PR." in body
    assert body.count("[issue ") == 1 and "fixes #1" not in body and "/disable" not in body
    assert not [it for it in widgets.github.requests[first:] if "/search/" in it.path or "rerun" in it.path]

    theirs.close()
    assert "[issue " not in widgets.summary(widgets.failing_pull()).body


@pytest.mark.slow
def test_the_copy_of_the_issues_follows_changes_with_few_requests(project):
    widgets = project(config=QUIET)
    widgets.land(gfx942=RED)
    issue = widgets.repo.open_issue("Something is off", "Rope.Rotate hangs.")
    pulls = [widgets.pull() for _ in range(3)]
    for pull in pulls:
        pull.run_job("test (gfx942)", RED, labels=["linux"])
    assert all("but I don't find this error there" in widgets.summary(pull).body for pull in pulls)
    assert len(listings(widgets)) == 1

    issue.edit(body=f"Rope.Rotate gives `{ERROR}`")
    assert f"Known issue: [issue 1]({issue.url})" in widgets.summary(widgets.failing_pull()).body
    assert "since" in listings(widgets)[-1].query

    widgets.github.fail("GET", r"/issues$", times=100)
    assert "Known issue" in widgets.summary(widgets.failing_pull()).body


def test_a_cause_is_matched_with_the_base_and_other_pulls_but_no_fork(project):
    widgets = project(config=QUIET)
    lose(widgets, timeout(30))
    lose(widgets, timeout(31), widgets.pull())
    lose(widgets, timeout(30), widgets.pull(fork=True))
    lose(widgets, timeout(30), widgets.pull(), name="docs")
    lose(widgets, timeout(45), pull := widgets.pull())
    body = widgets.summary(pull).body
    assert "\n  The same timeout is on [`main`](" in body and ") and 1 other PR." in body

    widgets.land(gfx942=GREEN)
    lose(widgets, timeout(30), pull)
    assert "but the job has worked on `main` since" in widgets.summary(pull).body
    assert not widgets.repo.issues


@pytest.mark.slow
def test_a_lasting_outage_has_one_issue_until_it_ends(widgets):
    for _ in range(2):
        lose(widgets, NO_GPU)
    lose(widgets, NO_GPU, widgets.pull(fork=True))
    assert not widgets.repo.issues
    lose(widgets, NO_GPU, pull := widgets.pull())
    [issue] = widgets.repo.issues
    assert issue.title.startswith("CI outage in test (gfx942): ") and "3 jobs on `main` and 1 PR" in issue.body
    assert f"I follow this outage in [issue {issue.number}]({issue.url})" in widgets.summary(pull).body

    issue.edit(body=f"The lab is on it.\n\n{issue.body}")
    lose(widgets, NO_GPU)
    assert "4 jobs" in issue.body and "The lab is on it." in issue.body and not issue.comments
    widgets.ci(widgets.pull(fork=True), gfx942=GREEN)
    widgets.land(gfx90a=GREEN)
    assert issue.state == "open"
    widgets.land(gfx942=GREEN)
    assert widgets.repo.issues == [issue] and issue.state == "closed" and "outage is over" in issue.comments[0].body


def test_closing_is_respected_and_outages_share_the_daily_limit(project):
    widgets = project(config="automatic: {max_per_day: 1, broken_failures: 2}")
    for _ in range(2):
        lose(widgets, NO_GPU)
    [issue] = widgets.repo.issues
    issue.close()
    for _ in range(2):
        widgets.land(gfx942=NO_GPU, gfx90a=RED)
        lose(widgets, timeout(30), name="docs")
    assert widgets.repo.issues == [issue]
    assert "**Held back** (2)" in widgets.say(issue, "/status")

    for count in (2, 3, 3):
        widgets.wait(days=1, minutes=1)
        assert len(widgets.repo.issues) == count
    widgets.wait(days=8)
    [stale] = [it for it in widgets.repo.issues if "timed out" in it.title]
    assert stale.state == "closed" and "may no longer run" in stale.comments[0].body
    assert len([it for it in issue.comments if it.author != "maintainer"]) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{"config": "dry_run: true"}, {"config": QUIET}, {"has_issues": False}],
    ids=["dry run", "not automatic", "no issues"],
)
def test_where_an_outage_gets_no_issue(project, options):
    widgets = project(**options)
    for _ in range(3):
        lose(widgets, NO_GPU)
    lose(widgets, NO_GPU, pull := widgets.pull())
    assert not widgets.repo.issues and "The same infrastructure failure is on" in widgets.summary(pull).body
