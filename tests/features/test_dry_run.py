"""A dry run is enforced at the boundaries, so it holds for a handler that never asks about it."""

import pytest

from bot import commands, events
from bot.features import routing
from bot.git import cherry_pick
from bot.sandbox.sample import CMAKE, gtest_log
from bot.store import Activity
from bot.wording import Markdown

WRITES = {
    "open an issue": lambda repo, pull, job: repo.github.issues.create("Title", "Text"),
    "label": lambda repo, pull, job: repo.github.issues.add_labels(pull.number, ["ci"]),
    "open a PR": lambda repo, pull, job: repo.github.pulls.create(title="T", body="", head="spare", base="main"),
    "close a PR": lambda repo, pull, job: repo.github.pulls.update(pull.number, state="closed"),
    "mark ready": lambda repo, pull, job: repo.github.pulls.mark_ready(pull),
    "make a draft": lambda repo, pull, job: repo.github.pulls.convert_to_draft(pull),
    "ask for a review": lambda repo, pull, job: repo.github.pulls.request_reviews(pull.number, ["maintainer"]),
    "commit": lambda repo, pull, job: repo.github.commits.create(parent="", parent_tree="", files=[], message="M"),
    "create a branch": lambda repo, pull, job: repo.github.commits.create_branch("new", pull.head_sha),
    "move a branch": lambda repo, pull, job: repo.github.commits.move_branch("spare", pull.head_sha),
    "delete a branch": lambda repo, pull, job: repo.github.commits.delete_branch("spare"),
    "git push": lambda repo, pull, job: cherry_pick.push(repo.clone.git, repo.tree("main").sha, "new"),
    "re-run a job": lambda repo, pull, job: repo.github.checks.rerun_job(job.id),
}


def writes_since(widgets, first):
    reads = ("/access_tokens", "git-upload-pack")
    sent = widgets.github.requests[first:]
    return [request.path for request in sent if request.method != "GET" and not request.path.endswith(reads)]


def test_a_command_that_forgets_the_dry_run_can_only_answer(project, monkeypatch):
    widgets = project(config="dry_run: true")
    widgets.repo.create_branch("spare")
    pull = widgets.pull(draft=True)
    [job] = widgets.ci(pull, gfx942=gtest_log("Rope.Rotate")).jobs
    for name, write in WRITES.items():

        def careless(repo, invocation, _command, write=write):
            write(repo, invocation.pull, job)
            return Markdown("Done.")

        monkeypatch.setitem(routing.COMMANDS, commands.Help, careless)
        first = len(widgets.github.requests)
        assert "This is a dry run" in widgets.say(pull, "/help"), name
        [reply] = writes_since(widgets, first)
        assert reply.endswith(f"/issues/{pull.number}/comments"), name


@pytest.mark.parametrize("dry_run", [True, False])
def test_an_event_handler_that_forgets_the_dry_run_is_noted(project, monkeypatch, dry_run):
    widgets = project(config=f"dry_run: {str(dry_run).lower()}")
    widgets.pull()  # The bot learns of the repository from its first event.
    widgets.stage.settle()
    careless = (lambda repo, _event: repo.github.issues.create("Title", "Text"),)
    monkeypatch.setitem(routing.WHILE_ENABLED, events.Reconcile, careless)
    widgets.wait(hours=1)
    notes = [entry.text for entry in Activity(widgets.stage.server.runtime.database, widgets.repo.id).latest(5)]
    assert any("where I would open an issue" in note for note in notes) == dry_run
    assert len(widgets.repo.issues) == (0 if dry_run else 1)


def test_a_dry_run_writes_the_summary_and_reruns_nothing(project):
    widgets = project(config="dry_run: true")
    pull = widgets.pull()
    run = widgets.ci(pull, gfx942=gtest_log("Rope.Rotate"))
    assert "`Rope.Rotate`" in widgets.summary(pull).body
    assert "I would re-run" in widgets.say(pull, "/retest") and run.attempt == 1


def test_a_broken_config_is_reported_and_its_issue_closed_in_a_dry_run(project):
    widgets = project(config="dry_run: true")
    widgets.repo.commit({".github/disablebot.yml": "dry_run: true\nno_such_key: 1\n"})
    widgets.stage.settle()
    [issue] = widgets.repo.issues
    widgets.repo.commit({".github/disablebot.yml": "dry_run: true\n"})
    widgets.stage.settle()
    assert issue.state == "closed"


@pytest.mark.slow
def test_a_refused_write_does_not_end_reconciliation_for_the_other_disables(widgets):
    widgets.say(widgets.pull(), "/disable gfx942 Rope.Rotate")
    widgets.say(widgets.pull(), "/disable gfx950 Pool.Trim")
    conflicting, closed = widgets.opened
    guard = 'if(WIDGETS_TEST_GFX94X)\n    skip_case("Other.Case")\nendif()\n\nadd_executable'
    dry = {".github/disablebot.yml": "dry_run: true", "CMakeLists.txt": CMAKE.replace("add_executable", guard)}
    head = conflicting.head_sha
    widgets.repo.commit(dry)
    widgets.stage.settle()
    with widgets.github.holding_webhooks() as held:
        closed.close()
        held.clear()
    widgets.wait(hours=1)
    assert conflicting.head_sha == head
    assert widgets.stage.server.runtime.disables(widgets.repo.id).get(closed.number).state == "closed"
