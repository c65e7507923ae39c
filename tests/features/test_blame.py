"""The age, author and PR of people's entries, and the states of their trackers."""

import httpx
import pytest

from bot import exclusions
from bot.context import blame, trackers
from bot.context.repo import Repo
from bot.github import blame as github_blame
from bot.sandbox.sample import CMAKE
from bot.store import Repositories

WITH_ROPE = CMAKE.replace('skip_case("Legacy.Tiles")', 'skip_case("Legacy.Tiles")\n    skip_case("Rope.Rotate")')


def new_job(project):
    project.stage.settle()
    runtime = project.stage.server.runtime
    return Repo(runtime, Repositories(runtime.database).get(project.repo.id), lambda _event, _seconds: None)


def blamed(project):
    repo = new_job(project)
    found = blame.of(repo, "main", exclusions.list_exclusions(repo.tree("main")))
    return {entry.test: own for entry, own in found.items()}


def asked(project):
    project.stage.settle()
    queries = (request.body["variables"] for request in project.github.requests if request.path == "/graphql")
    return [own["path"] for own in queries if f"{own.get('owner')}/{own.get('name')}" == project.repo.full_name]


def exported(project):
    project.stage.settle()
    found = httpx.get(f"{project.stage.server.url}/repos/{project.repo.full_name}/disabled.json").json()
    return {entry["test"]: entry for entry in found["entries"]}


@pytest.fixture
def widgets(project, monkeypatch):
    """A repository whose entries the dashboard has read, and reads again after each push."""
    monkeypatch.setattr("bot.features.dashboard_data.inventory.QUICK_SECONDS", 600)
    widgets = project(installed=False)
    widgets.repo.install()
    widgets.stage.settle()
    return widgets


@pytest.mark.parametrize("method", ["squash", "merge"])
def test_status_and_the_dashboard_tell_who_wrote_an_entry_and_when(widgets, method):
    pull = widgets.repo.open_pull({"CMakeLists.txt": WITH_ROPE}, by="alice")
    pull.merge(method)
    day = f"{widgets.stage.clock():%Y-%m-%d}"
    widgets.wait(days=12)

    reply = widgets.say(widgets.repo.open_issue("Old skips"), "/status Rope.Rotate")
    assert f"| {day} (12 days ago), by `alice` in [#{pull.number}]({pull.url}) |" in reply
    assert "`/sweep`" in reply and "@" not in reply
    entry = exported(widgets)["Rope.Rotate"]
    assert (entry["author"], entry["pull"], entry["since"][:10]) == ("alice", pull.url, day)
    page = httpx.get(f"{widgets.stage.server.url}/repos/{widgets.repo.full_name}").text
    assert f'by alice in <a href="{pull.url}">' in page


def test_only_a_changed_file_costs_a_request(widgets):
    first = blamed(widgets)["Legacy.Tiles"]
    assert (first.sha, first.pull) == (widgets.repo.head(), None)
    widgets.repo.commit({"NEWS": "nothing\n"})
    assert (blamed(widgets), asked(widgets)) == ({"Legacy.Tiles": first}, ["CMakeLists.txt"])

    sha = widgets.repo.commit({"CMakeLists.txt": "# moved down\n" + WITH_ROPE}, by="bob")
    found = blamed(widgets)
    assert (found["Legacy.Tiles"], found["Rope.Rotate"][1:3], len(asked(widgets))) == (first, ("bob", sha), 2)


def test_many_files_are_filled_in_over_later_jobs(widgets, monkeypatch):
    monkeypatch.setattr(blame, "MAX_REQUESTS", 2)
    widgets.repo.commit({f"test/t{n}.cc": f"TEST(Old{n}, DISABLED_Case) {{}}\n" for n in range(5)}, by="bob")

    def known():
        return sum(entry["author"] == "bob" for entry in exported(widgets).values())

    assert known() == 2
    widgets.wait(hours=1)
    assert known() == 4
    widgets.wait(hours=1)
    assert known() == 5 and len(asked(widgets)) == 6


@pytest.mark.parametrize("status", [502, 403])
def test_a_failed_request_is_unknown_and_is_tried_again_later(widgets, status):
    widgets.github.fail("POST", "/graphql", status, times=100)
    widgets.repo.commit({"CMakeLists.txt": WITH_ROPE}, by="bob")
    reply = widgets.say(widgets.repo.open_issue("Old skips"), "/status Rope.Rotate")
    assert "Disabled on `main`" in reply and "| unknown |" in reply
    assert (exported(widgets)["Rope.Rotate"]["author"], len(asked(widgets))) == ("", 2)

    widgets.github.faults.clear()
    widgets.wait(hours=2)
    assert exported(widgets)["Rope.Rotate"]["author"] == "bob"


def test_the_pull_request_of_a_forks_parent_is_not_ours():
    def commit(*pulls):
        nodes = [{"number": number, "merged": merged, "repository": {"databaseId": at}} for number, merged, at in pulls]
        return {"associatedPullRequests": {"nodes": [None, *nodes]}}

    assert github_blame._pull(commit((900, True, 2), (5, False, 1), (7, True, 1)), repo_id=1) == 7
    assert github_blame._pull(commit((900, True, 2)), repo_id=1) is None
    assert github_blame._pull({"associatedPullRequests": None}, repo_id=1) is None


def closed_issue(project):
    issue = project.repo.open_issue("Fixed")
    issue.close()
    return issue


def test_only_an_issue_that_is_seen_to_be_closed_is_closed(project):
    widgets, public, private = project(), project(name="blas"), project(name="secret", private=True)
    ours, theirs, secret = map(closed_issue, (widgets, public, private))
    (merged := widgets.pull()).merge()
    closed = {f"#{ours.number}", f"{ours.url}#issuecomment-1", theirs.url, f"{public.repo.full_name}#{theirs.number}"}
    others = {
        widgets.repo.open_issue("Open").url,
        f"#{merged.number}",
        "#999",
        secret.url,
        "ACME-12",
        "a/..#1",
        "llvm#1",
    }
    elsewhere = f"https://tracker.example/{widgets.repo.full_name}/issues/{ours.number}"
    assert trackers.closed(new_job(widgets), {*closed, *others, elsewhere}) == closed


def test_trackers_are_looked_up_a_few_at_a_time_and_remembered(widgets):
    issues = [closed_issue(widgets) for _ in range(3)]
    names = [f"#{issue.number}" for issue in issues]
    job = new_job(widgets)
    assert len(trackers.states(job, names, max_requests=2)) == len(trackers.states(job, names, max_requests=2)) == 2
    assert trackers.states(new_job(widgets), names, max_requests=1) == dict.fromkeys(names, True)

    issues[0].reopen()
    widgets.wait(hours=2)
    assert trackers.closed(new_job(widgets), names) == {*names[1:]}
    widgets.wait(days=2)
    widgets.github.fail("GET", "/issues/", 502, times=100)
    assert trackers.closed(new_job(widgets), names) == set()
