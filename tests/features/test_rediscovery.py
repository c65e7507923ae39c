"""After the database is restored or lost, disables are found again from the bot's PRs and trackers."""

import json
import re
from datetime import timedelta

import pytest
import sqlalchemy as sa

from bot import markers
from bot.features.rediscovery import search
from bot.model.disable import State
from bot.sandbox.sample import CMAKE, gtest_log
from bot.store import Activity, Repositories, tables
from tests.exclusions.marked_samples import LIT
from tests.features.test_other_repositories import failing_bump, pair  # noqa: F401
from tests.tools import ROOT

TABLES = (tables.disables, tables.records)
SEAL = r"<!-- disablebot:request .*? -->"


def back_up(project):
    project.stage.settle()
    database = project.stage.server.runtime.database
    return [database.rows(sa.select(table).where(table.c.repo_id == project.repo.id)) for table in TABLES]


def restore(project, backup=((), ())):
    """Puts the repository's rows back, by default to none, as for a process that has just started."""
    project.stage.settle()
    database = project.stage.server.runtime.database
    for table, rows in zip(TABLES, backup, strict=True):
        database.execute(sa.delete(table).where(table.c.repo_id == project.repo.id))
        for row in rows:
            database.execute(sa.insert(table).values(row._asdict()))
    search._searched.get(database, {}).pop(project.repo.id, None)


def stored(project):
    project.stage.settle()
    return {own.number: own for own in project.stage.server.runtime.disables(project.repo.id).all()}


def essence(project):
    fields = {"state", "request", "applied", "cause", "requester", "origin", "source", "expires", "merged_at"}
    fields |= {"idempotency_key", "pinned", "wait_days", "trials", "failed_trials"}
    return {
        number: own.model_dump(include=fields) | {"trial": own.trial and (own.trial.number, own.trial.holds)}
        for number, own in stored(project).items()
        if own.is_live
    }


def visible(*projects):
    """What people would notice."""
    threads = [thread for project in projects for thread in (*project.repo.pulls, *project.repo.issues)]
    return [(own.url, own.state, own.title, len(own.comments), own.pull and own.head_sha) for own in threads]


def notes(project):
    return [entry.text for entry in Activity(project.stage.server.runtime.database, project.repo.id).latest(100)]


def disable(project, words, merge=True, on=None):
    project.say(on or project.pull(), f"/disable {words}")
    pull = project.opened[-1]
    if merge:
        pull.merge()
    return pull


@pytest.mark.slow
def test_a_lost_database_gets_back_its_disables_with_their_pins_waits_and_backports(widgets):
    widgets.repo.create_branch("release/7.0")
    pinned = widgets.merged_disable()
    widgets.say(pinned, "/backport release/7.0")
    widgets.say(pinned, "/keep")
    waiting = disable(widgets, "Pool.Trim on gfx950 for 3 days", merge=False)
    before, seen = essence(widgets), visible(widgets)
    assert len(before) == 3 and before[pinned.number]["pinned"] and before[waiting.number]["wait_days"] == 3

    restore(widgets)
    widgets.wait(hours=1)
    assert essence(widgets) == before and visible(widgets) == seen
    assert sum("follow it again" in note for note in notes(widgets)) == 3

    first = len(widgets.github.requests)
    widgets.wait(hours=1)
    asked = [own for own in widgets.github.requests[first:] if "/issues" in own.path]
    # One listing is the search, and the other is how the hourly check learns of changes to the open PR.
    assert [(own.path.rpartition("/")[2], "creator" in own.query) for own in asked] == [
        ("issues", True),
        ("issues", False),
    ]


def test_a_restored_database_learns_of_amendments_merges_pins_and_trials(project):
    widgets = project(config="reenable: {after_days: 2}")
    pinned = disable(widgets, "Sort.Radix on gfx950", on=widgets.repo.open_issue("A person's issue as the tracker"))
    amended = disable(widgets, "Rope.Rotate on gfx942", merge=False)
    widgets.wait(hours=1)
    backup = back_up(widgets)
    widgets.say(amended, "/disable Pool.Trim")
    amended.merge()
    widgets.say(pinned, "/keep")
    widgets.wait(days=3)
    widgets.opened[-1].close()
    widgets.wait(days=5)
    before, seen = essence(widgets), visible(widgets)
    assert before[amended.number]["failed_trials"] == 1 and before[amended.number]["trial"]

    restore(widgets, backup)
    widgets.wait(hours=1)
    assert essence(widgets) == before and visible(widgets) == seen
    restore(widgets)
    widgets.wait(hours=1)
    assert essence(widgets) == before and visible(widgets) == seen


def test_a_restored_disable_that_has_ended_since_does_not_follow_its_successors_entry(widgets):
    first = [disable(widgets, words) for words in ("Rope.Rotate on gfx942", "Pool.Trim on gfx950 tracker GPU-12")]
    widgets.wait(hours=1)
    backup = back_up(widgets)
    widgets.repo.commit({"CMakeLists.txt": CMAKE})
    widgets.wait(days=2)
    second = [disable(widgets, words) for words in ("Rope.Rotate on gfx942", "Pool.Trim on gfx950 tracker GPU-12")]
    before, seen = essence(widgets), visible(widgets)
    assert list(before) == [pull.number for pull in second] and first != second
    restore(widgets, backup)
    widgets.wait(hours=1)
    assert essence(widgets) == before and visible(widgets) == seen


def test_an_old_request_is_not_pushed_over_an_amended_pull(widgets):
    pull = disable(widgets, "Rope.Rotate on gfx942", merge=False)
    backup, old_body = back_up(widgets), pull.body
    widgets.say(pull, "/disable Pool.Trim")
    restore(widgets, backup)
    block = 'if(WIDGETS_TEST_GFX950)\n    skip_case("Sort.Radix")\nendif()\n'
    widgets.repo.commit({"CMakeLists.txt": CMAKE.replace("endif()\n", f"endif()\n{block}")})
    widgets.stage.settle()
    assert pull.mergeable and '+    skip_case("Pool.Trim")' in pull.patch()

    pull.edit(body=old_body)
    widgets.wait(hours=1)
    assert stored(widgets)[pull.number].request.tests == ["Rope.Rotate", "Pool.Trim"]


@pytest.mark.slow
def test_a_disable_that_has_ended_stays_ended_even_if_someone_disabled_the_test_again(widgets):
    pulls = [disable(widgets, "Rope.Rotate on gfx942"), disable(widgets, "Pool.Trim on gfx942 tracker GPU-12")]
    assert "GPU-12" in pulls[1].body
    disabled = widgets.repo.read("CMakeLists.txt")
    widgets.stage.settle()
    widgets.repo.commit({"CMakeLists.txt": CMAKE})
    widgets.wait(days=1)
    for text in (CMAKE, disabled):
        widgets.repo.commit({"CMakeLists.txt": text, "NEWS": text})
        restore(widgets)
        seen, first = visible(widgets), len(widgets.github.requests)
        widgets.wait(days=40)
        assert not stored(widgets) and visible(widgets) == seen
        assert not [own for own in widgets.github.requests[first:] if own.method != "GET" and "/repos/" in own.path]


def test_a_reformatted_entry_is_still_followed_and_one_that_ended_unseen_closes_its_tracker(widgets):
    kept, ended = disable(widgets, "Pool.Trim on gfx950 tracker GPU-12"), disable(widgets, "Rope.Rotate on gfx942")
    widgets.say(kept, "/keep")
    tracker = stored(widgets)[ended.number].request.tracker
    restore(widgets)
    with widgets.github.holding_webhooks() as held:
        text = re.sub(r'.*"Rope.Rotate".*\n', "", widgets.repo.read("CMakeLists.txt"))
        widgets.stage.clock.advance(hours=1)
        widgets.repo.commit({"CMakeLists.txt": text.replace('skip_case("Pool', '  skip_case("Pool')})
        held.clear()
    widgets.wait(hours=1)
    assert list(essence(widgets)) == [kept.number] and stored(widgets)[kept.number].request.tracker == "GPU-12"
    assert stored(widgets)[kept.number].pinned
    [issue] = [own for own in widgets.repo.issues if own.url == tracker]
    assert issue.state == "closed" and not issue.comments


@pytest.mark.slow
def test_a_pull_of_the_first_release_is_recovered_from_its_commit(widgets):
    frozen = json.loads((ROOT / "tests/formats/1/markers.json").read_text())
    pull = widgets.merged_disable()
    before = stored(widgets)[pull.number]
    assert pull.branch == frozen["branch"]
    body = frozen["pull"].replace("http://127.0.0.1:56621/demo/widgets", widgets.repo.url)
    block = re.search(r"(?s)<!-- disablebot:tracker \w+ -->\n(.*?)\n<!-- disablebot:end tracker -->", body)

    pull.edit(body=body.replace(block[0], markers.block("tracker", block[1].replace("/issues/3)", "/issues/2)"))))
    restore(widgets)
    widgets.wait(hours=1)
    found = stored(widgets)[pull.number]
    assert (found.request.tracker, found.due_at) == (before.request.tracker, before.due_at)
    [change] = found.applied
    assert (change.target.on, change.on, change.files) == (["gfx942"], ["gfx94X"], ["CMakeLists.txt"])
    widgets.wait(days=31)
    assert '-    skip_case("Rope.Rotate")' in widgets.opened[1].patch() and len(widgets.repo.issues) == 1


def test_a_body_is_believed_only_as_far_as_the_commit_agrees(widgets):
    source, target = (disable(widgets, f"{test} on gfx942", merge=False) for test in ("Rope.Rotate", "Pool.Trim"))
    target.edit(body=f"Switch off:\n\n- `Sort.Radix` on `gfx942`\n\n{source.body}")
    source.edit(body=re.sub(SEAL, f"<!-- disablebot:request {'A' * 40} -->", original := source.body))
    widgets.pull().edit(body=original)
    bot = widgets.github.app.login
    odd = widgets.repo.open_pull({"NEWS": "no entry\n"}, branch="disablebot/disable-odd", by=bot)
    restore(widgets)
    widgets.wait(hours=1)
    tests = {number: own.request.tests for number, own in stored(widgets).items()}
    assert tests == {source.number: ["Rope.Rotate"], target.number: ["Pool.Trim"]}
    assert any(f"my PR {odd.number}, and I can't tell" in note for note in notes(widgets)) and not odd.comments


def test_an_automatic_pull_that_a_person_closed_is_not_proposed_again(widgets):
    widgets.flake("Rope.Rotate", pattern="F.F.F")
    [pull] = widgets.opened
    pull.close()
    restore(widgets)
    widgets.land(gfx942=gtest_log("Rope.Rotate"), gfx90a=gtest_log())
    assert widgets.opened == [pull] and stored(widgets)[pull.number].state is State.CLOSED


def test_a_disable_for_another_repository_is_found_with_its_sender(pair):  # noqa: F811
    rock, library = pair()
    rock.say(failing_bump(rock, library), "/disable gfx942")
    library.opened[0].merge()
    before, seen = essence(library), visible(rock, library)
    restore(rock)
    restore(library)
    database = rock.stage.server.runtime.database
    ref = Repositories(database).get(rock.repo.id)
    database.execute(sa.delete(tables.repositories).where(tables.repositories.c.id == ref.id))
    library.wait(minutes=1)
    assert not stored(library)
    Repositories(database).save(ref)
    library.wait(hours=1)
    assert before and essence(library) == before and visible(rock, library) == seen


def test_the_search_lists_only_the_bots_own_and_goes_on_where_it_was_stopped(widgets):
    pull, github = disable(widgets, "Rope.Rotate on gfx942"), widgets.github
    widgets.stage.settle()
    with github.holding_webhooks() as held:
        for author in (github.app.login, "maintainer"):
            for number in range(250):
                issue = widgets.repo.open_issue("Old", by=author)
                issue.updated_at = pull.created_at - timedelta(days=1 + (number > 130))  # many share each second
        held.clear()
    restore(widgets)

    def lists_until(failure):
        first = len(github.requests)
        github.before_request = failure
        widgets.wait(hours=1)
        return [own.query for own in github.requests[first:] if own.path.endswith("/issues")]

    def fail_on_the_second_day(request):
        if request.query.get("since", "") >= f"{issue.updated_at + timedelta(days=1):%Y-%m-%d}":
            github.fail("GET", "/issues$", 502)

    begun = lists_until(fail_on_the_second_day)
    assert not stored(widgets)
    rest = lists_until(None)
    assert list(stored(widgets)) == [pull.number]
    assert rest[0] == begun[-1] and len(begun) + len(rest) <= 7
    assert {query["creator"] for query in (*begun, *rest)} == {github.app.login}


def test_a_list_that_keeps_failing_does_not_stop_the_hourly_check(widgets):
    disable(widgets, "Rope.Rotate on gfx942")
    widgets.wait(hours=1)
    widgets.github.fail("GET", "/issues$", 502, times=100)
    widgets.wait(days=31)
    assert widgets.opened[-1].title.startswith("Enable Rope.Rotate")


def test_a_disable_on_a_deleted_branch_is_not_taken_for_the_default_branchs(widgets):
    widgets.repo.create_branch("release/7.0")
    on_main = disable(widgets, "Rope.Rotate on gfx942")
    disable(widgets, "Rope.Rotate on gfx942", on=widgets.pull(base="release/7.0"))
    widgets.stage.settle()
    widgets.repo.delete_branch("release/7.0")
    restore(widgets)
    widgets.wait(hours=1)
    assert list(stored(widgets)) == [on_main.number]


PYTEST = {"tests/test_a.py": "import pytest\nimport torch\n\n\ndef test_x():\n    pass\n"}


@pytest.mark.parametrize(
    ("files", "words", "keeps_text"),
    [(PYTEST, "tests/test_a.py::test_x on rocm", False), (LIT, "Basic/spins.cpp on cuda --xfail", True)],
    ids=["pytest, with no text", "lit"],
)
def test_a_pull_whose_hidden_request_is_unreadable_is_recovered_from_its_commit(project, files, words, keeps_text):
    widgets = project(files | {"CMakeLists.txt": None})
    pull = disable(widgets, words)
    before = stored(widgets)[pull.number]
    pull.edit(body=re.sub(SEAL, "", pull.body) if keeps_text else "Gone.")
    restore(widgets)
    widgets.wait(hours=1)
    found = stored(widgets)[pull.number]
    assert (found.applied, found.request.xfail, found.due_at) == (before.applied, before.request.xfail, before.due_at)
    assert len(widgets.repo.issues) == 1
