"""Backports in repositories whose rules, size or server get in the way of a push."""

import pytest

from bot.git import Git
from bot.sandbox.github.storage import Entry, Person
from tests.features.test_backport import KERNEL, LABEL, NEW, fix, log, status

TIMEOUT = "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required."
SIGNED_OFF = "Signed-off-by: Ada <ada@example.invalid>"


@pytest.fixture
def widgets(project):
    widgets = project({"kernel.hip": KERNEL, "old.txt": "old\n", "tool": "a file\n"})
    widgets.repo.create_branch(NEW)
    widgets.repo.commit({"kernel.hip": KERNEL.replace("line 18", "only on the release")}, NEW)
    yield widgets
    widgets.github.signs_commits = True


def backport(widgets, pull, method="squash"):
    pull.merge(method)
    pull.add_label(LABEL)
    widgets.stage.settle(retries=True)
    return status(widgets, pull)


def is_signed(widgets, pull):
    return {commit.sha for commit in pull.commits} <= widgets.repo.signed_commits


@pytest.mark.slow
@pytest.mark.parametrize("through_the_api", [False, True])
def test_a_timeout_of_the_workflow_check_is_retried(widgets, through_the_api):
    if through_the_api:
        widgets.repo.add_ruleset("required_signatures")
    fault = widgets.github.fail(
        *(("POST", "/git/refs", 403) if through_the_api else ("PUSH", "backport")), message=TIMEOUT
    )
    said = backport(widgets, fix(widgets))
    assert not fault.times and widgets.opened[0].url in said and "permission" not in said


@pytest.mark.parametrize("signatures", [(), ("required_signatures",)])
def test_a_rule_that_refuses_the_branch_is_quoted(widgets, signatures):
    named = {"type": "branch_name_pattern", "parameters": {"operator": "regex", "pattern": "^(users|workflows)/"}}
    widgets.repo.add_ruleset(named, *signatures)
    said = backport(widgets, fix(widgets))
    assert "Branch name must match a given regex pattern: ^(users|workflows)/" in said
    assert "git cherry-pick -x" in said and "lacks the" not in said and not widgets.opened


@pytest.mark.slow
@pytest.mark.parametrize("covered", ["~ALL", "release/*"])
def test_where_signatures_are_required_each_commit_is_made_through_the_api(widgets, covered):
    repo, storage = widgets.repo, widgets.repo.storage
    repo.add_ruleset("required_signatures", include=[covered])
    pull = fix(widgets)
    pull.push(
        {"data.bin": b"\0\xff", "old.txt": None, "tool": None, "tool/run.sh": "true\n"}, message=f"Add\n\n{SIGNED_OFF}"
    )
    [blob] = storage.write_blobs([b"kernel.hip"])
    odd = [
        Entry("run", "100755", "blob", blob),
        Entry("link", "120000", "blob", blob),
        Entry("sub", "160000", "commit", "1" * 40),
    ]
    ada = Person("Ada", "ada@example.invalid", widgets.github.now())
    tree = storage.write_tree(pull.head_sha, odd)
    repo.move_branch(pull.branch, storage.write_commit(tree, [pull.head_sha], "Add odd files\n", ada, ada))
    backport(widgets, pull, "merge")

    [opened] = widgets.opened
    assert is_signed(widgets, opened) and len(opened.commits) == 3 and "Co-authored-by" in opened.body
    assert Git(repo.git_dir).text("diff", "--name-only", "main", opened.head_sha) == "kernel.hip"
    assert repo.read("kernel.hip", opened.head_sha) == repo.read("kernel.hip", NEW).replace("line 3", "fixed")
    trailers = log(widgets, opened, "%(trailers:only)")
    assert SIGNED_OFF in trailers and "Co-authored-by: Ada <ada@example.invalid>" in trailers
    assert trailers.count("Co-authored-by: contributor") == 2


def test_signatures_that_only_a_refusal_tells_of_are_provided(widgets):
    widgets.repo.add_ruleset("required_signatures")
    widgets.github.fail("GET", "/rules/branches/", 403, times=2, message="Upgrade to GitHub Pro")
    backport(widgets, fix(widgets))
    assert is_signed(widgets, widgets.opened[0])


def test_a_signed_branch_left_by_a_failed_job_is_taken_up_again(widgets):
    widgets.repo.add_ruleset("required_signatures")
    widgets.github.fail("POST", "/pulls$")
    assert "✅" in backport(widgets, fix(widgets)) and is_signed(widgets, widgets.opened[0])


def test_a_server_that_signs_nothing_keeps_the_authors_and_says_so(widgets):
    widgets.github.signs_commits = False
    widgets.repo.add_ruleset("required_signatures", include=["release/*"])
    assert "Someone must sign them" in backport(widgets, fix(widgets))
    assert log(widgets, widgets.opened[0], "%an") == "contributor"


def test_a_signed_backport_of_a_workflow_names_the_permission(widgets):
    widgets.repo.add_ruleset("required_signatures")
    pull = widgets.repo.open_pull({".github/workflows/ci.yml": "on: push\n"})
    assert "lacks the `workflows` permission" in backport(widgets, pull)


@pytest.mark.parametrize(
    ("message", "trailers"),
    [
        (f"Mend\n\nWhy.\n\n{SIGNED_OFF}", [SIGNED_OFF]),
        ("Mend\n\nCo-authored-by: Bo <b@example.invalid>", ["Co-authored-by: Bo <b@example.invalid>"]),
        (f"Mend\n\n---\nNotes\n\n{SIGNED_OFF}\n(cherry picked from commit {'a' * 40})", [SIGNED_OFF]),
        ("rope: mend the kernel", []),
        ("Mend\n\nJust prose.", []),
    ],
)
def test_trailers_stay_trailers(widgets, message, trailers):
    pull = fix(widgets)
    pull.push({"more": "x\n"}, force=True, message=message)
    backport(widgets, pull, "rebase")
    [opened] = widgets.opened
    assert log(widgets, opened, "%(trailers:only)").splitlines() == trailers
    gap = "\n" if trailers else "\n\n"
    assert log(widgets, opened, "%B") == f"{message}{gap}(cherry picked from commit {pull.merge_commit_sha})"


def test_a_conflict_is_reported_when_the_branches_are_too_far_apart_to_compare(widgets):
    widgets.repo.commit({"kernel.hip": "rewritten\n"}, NEW)
    too_long = "Server Error: Sorry, this diff is taking too long to generate."
    widgets.github.fail("GET", "/compare/", 500, times=99, message=too_long)
    assert "conflicts in `kernel.hip`" in backport(widgets, fix(widgets))
