"""`doctor --self-test` against a stand-in that really runs the pushed workflow."""

import io
import re
import subprocess

import pytest

from bot.doctor.self_test import fixture, scratch, waiting
from bot.doctor.self_test.play import STEPS
from bot.sandbox.github import Job
from bot.sandbox.github.runners import Runners
from bot.sandbox.github.shapes import ci
from tests.tools import require

NAME = "acme/scratch"
GO = ("--self-test", NAME, "--yes", "--poll")


@pytest.fixture
def repo(github):
    github.app.permissions["workflows"] = "write"
    return github.create_repo(NAME, {"README.md": "# scratch\n"})


@pytest.fixture
def runners(repo, monkeypatch):
    """While the self-test waits, one job runs and the webhooks go out."""
    runners = Runners(repo)
    monkeypatch.setattr(waiting, "sleep", lambda _: (runners.advance(), repo.github.flush()))
    return runners


def state(repo):
    heads = {branch: repo.head(branch) for branch in repo.branches()}
    return heads, repo.runs[:], [pull for pull in repo.pulls if pull.state == "open"]


def verdicts(answer):
    lines = re.findall(r"^(held|NOT HELD|settled|not tested) ", answer.text, re.MULTILINE)
    return {step.play.__name__: verdict for step, verdict in zip(STEPS, lines, strict=True) if verdict != "held"}


OPEN_QUESTIONS = {"target_head": "settled", "announcements": "settled"}


def test_it_asks_once_plays_the_main_job_and_leaves_nothing(doctor, github, repo, runners, tmp_path, monkeypatch):
    before = state(repo)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    answer = doctor("--self-test", NAME, "--poll")

    assert (answer.status, verdicts(answer), answer.text.count("[y/N]")) == (0, OPEN_QUESTIONS, 1), answer.text
    assert "the PR's head; the run names the PR" in answer.text and "and a failed job is\n" in answer.text
    assert state(repo) == before and not (tmp_path / "data").exists()
    disable, draft, backport = repo.pulls
    assert "skip" in disable.patch() and draft.merged and "Signed-off-by" in backport.commits[0].message
    report = (tmp_path / "disablebot-self-test.md").read_text()
    assert report.count("| held |") == len(STEPS) - 2
    assert not [secret for secret in (*github.tokens, github.app.webhook_secret, NAME, "127.0.0.1") if secret in report]


def test_it_reports_a_github_that_behaves_otherwise(doctor, github, repo, runners, tmp_path, monkeypatch):
    before, announce = state(repo), Job.announce
    monkeypatch.setattr(Job, "announce", lambda job: (job.name, job.attempt) == ("red", 2) or announce(job))
    shape = ci.job
    monkeypatch.setattr(ci, "job", lambda job: shape(job) | {"labels": ["ubuntu-latest"]})
    github.signs_commits, runners.target_names_base = False, True
    token = "ghs_4242_" + "Ab1" * 12
    github.fail("POST", "/rerun-failed-jobs", 403, message=f"Not now, {NAME} at {github.url}, with {token}")
    answer = doctor("--self-test", NAME, "--yes")

    broken = dict.fromkeys(("signature", "busy_rerun", "reporter", "arrival"), "NOT HELD")
    assert (answer.status, verdicts(answer)) == (1, OPEN_QUESTIONS | broken) and "the PR's base" in answer.text
    assert "a passed job is announced again, and a failed job is not" in answer.text
    report = (tmp_path / "disablebot-self-test.md").read_text()
    assert "Not now, OWNER/REPO" in report and "127.0.0.1" not in report and "Ab1" not in report + answer.text
    assert state(repo) == before


def test_a_plan_without_drafts_a_blocked_event_and_passing_outages(doctor, github, repo, runners):
    repo.allows_drafts, runners.blocked_events = False, {"pull_request_target"}
    github.fail("GET", "/actions/runs/", times=2)
    github.fail("DELETE", "/git/refs/", times=2)
    answer = doctor(*GO)
    assert verdicts(answer) == OPEN_QUESTIONS | {"draft_gate": "not tested"}
    assert "a policy may block that event" in answer.text and repo.branches() == ["main"]


def test_without_a_runner_nothing_is_claimed_and_the_run_is_cancelled(doctor, repo, runners):
    before = state(repo)
    answer = doctor(*GO, "--runs-on", "nowhere", "--timeout", "10")
    assert answer.status == 1 and "waited 10 seconds for a runner with the label nowhere" in answer.text
    assert verdicts(answer) == {step.play.__name__: "not tested" for step in STEPS[2:]} and state(repo) == before


def test_ctrl_c_still_cleans_up_and_reports(doctor, repo, runners, monkeypatch, tmp_path):
    before, interruptions = state(repo), [KeyboardInterrupt]

    def sleep(_):
        if repo.pulls and interruptions:
            raise interruptions.pop()
        runners.advance()

    monkeypatch.setattr(waiting, "sleep", sleep)
    assert doctor(*GO).status == 130 and repo.pulls and state(repo) == before
    assert "was stopped before" in (tmp_path / "disablebot-self-test.md").read_text()


def test_what_could_not_be_removed_is_named_and_goes_next_time(doctor, github, repo, runners):
    before, quick = state(repo), (*GO, "--runs-on", "nowhere", "--timeout", "5")
    ruleset = repo.add_ruleset("non_fast_forward")
    assert "Could not remove the self-test's commit (GitHub answered 422" in doctor(*quick).text
    assert "An earlier self-test left things" in doctor(*quick).text
    repo.rulesets.remove(ruleset)
    assert "Removed the self-test's" in doctor(*quick).text and state(repo) == before


def test_a_commit_that_someone_pushed_meanwhile_is_kept(doctor, repo, monkeypatch):
    pushed = []
    monkeypatch.setattr(waiting, "sleep", lambda _: pushed.append(repo.commit({"mine": "work\n"})))
    answer = doctor(*GO, "--timeout", "5")
    assert [repo.head()] == pushed and "someone has pushed to main" in answer.text


WORK = {
    "the file `kernel.hip`": lambda repo: repo.commit({"kernel.hip": "x"}),
    "the file `.github`": lambda repo: repo.commit({".github/workflows/ci.yml": "on: push"}),
    "the file `README.md`": lambda repo: repo.commit({"README.md": "An essay. " * 500}),
    "the branch `disablebot/disable-x`": lambda repo: repo.create_branch("disablebot/disable-x"),
    "the tag `v1`": lambda repo: repo.storage.run("update-ref", "refs/tags/v1", repo.head()),
    "the issue `1`": lambda repo: repo.open_issue("Plans").close(),
    "the pull request `1`": lambda repo: repo.open_pull({"a": "b"}, fork=True).close(),
    "more than 3 commits": lambda repo: [repo.commit({"README.md": str(n)}) for n in range(scratch.MAX_COMMITS)],
    "`workflows: write`": lambda repo: repo.github.app.permissions.pop("workflows"),
    "dry_run": lambda repo: repo.github.create_repo("acme/.github", {".github/disablebot.yml": "dry_run: true"}),
    "has no commit": lambda repo: repo.storage.run("update-ref", "-d", "refs/heads/main"),
}


def writes(github):
    return [request for request in github.requests if request.method != "GET" and "/repos/" in request.path]


@pytest.mark.parametrize("reason", WORK)
def test_it_refuses_before_any_write(doctor, github, repo, reason):
    WORK[reason](repo)
    answer = doctor(*GO)
    assert answer.status == 1 and reason in answer.text and not writes(github)


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_only_a_yes_starts_it(doctor, github, repo, monkeypatch, typed):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert "Nothing was changed" in doctor("--self-test", NAME).text and not writes(github)


def test_bad_arguments(doctor, github, repo):
    assert "Cannot write the report" in doctor(*GO, "--report", "missing/report.md").text
    assert "needs a repository" in doctor("--self-test").text
    assert "only with --self-test" in doctor(NAME, "--yes").text and not writes(github)


def test_actionlint_accepts_the_workflows(tmp_path):
    for edit in fixture.files("trunk", "ubuntu-latest"):
        (tmp_path / edit.path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / edit.path).write_bytes(edit.after)
    command = [require("actionlint"), fixture.WORKFLOW, fixture.TARGET_WORKFLOW]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
