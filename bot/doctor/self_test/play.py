"""The self-test's steps. Each tries one assumption, with the code that the server uses."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from bot import exclusions, failures, platforms, webhooks
from bot.doctor.connection import Connection
from bot.doctor.self_test import fixture
from bot.doctor.self_test.deliveries import Deliveries
from bot.doctor.self_test.findings import Finding, Verdict, words
from bot.doctor.self_test.waiting import NotSeen, Patience
from bot.events import PullChanged
from bot.features.backport.apply import backport_to
from bot.features.backport.merged_pull import MergedPull
from bot.git import GitError, cherry_pick
from bot.github import Check, GitHubError, Job, Pull, Rejected, Run
from bot.github.errors import AlreadyRunning
from bot.github.operating import Housekeeping
from bot.pulls import branches

RECENT_RUNS = 100
GRACE_SECONDS = 90  # for something that would have come at the same time as what was already seen
_MERGE_METHODS = {"squash": "allow_squash_merge", "rebase": "allow_rebase_merge", "merge": "allow_merge_commit"}

Result = tuple[Verdict, str]


def _held(is_true: object, otherwise: str, /, **facts: object) -> Result:
    return (Verdict.HELD, "") if is_true else (Verdict.NOT_HELD, words(otherwise, **facts))


class Play:
    """A step leaves what it made in an attribute, for the steps that name it as their prerequisite."""

    def __init__(self, connection: Connection, patience: Patience, runs_on: str, *, polls: bool) -> None:
        self._repo, self._about, self._patience = connection.repo, connection.about, patience
        self._github, self._default = self._repo.github, self._repo.ref.default_branch
        self._runs_on, self._polls = runs_on, polls
        self._deliveries = Deliveries(self._repo)
        self._earlier_runs = {run.id for run in self._github.checks.runs()}

    def findings(self) -> Iterator[Finding]:
        verdicts: dict[str, Verdict] = {}
        for step in STEPS:
            if step.needs and verdicts[step.needs.__name__] is not Verdict.HELD:
                verdict, detail = Verdict.UNTESTED, words("not_reached")
            else:
                verdict, detail = self._attempt(step)
            verdicts[step.play.__name__] = verdict
            yield Finding(step.play.__name__, verdict, detail)

    def _attempt(self, step: "Step") -> Result:
        try:
            return step.play(self)
        except (Rejected, failures.Unreadable, webhooks.Malformed) as error:
            return Verdict.NOT_HELD, str(error)
        except (GitHubError, GitError, NotSeen) as error:  # An outage or a slow queue disproves nothing.
            return Verdict.UNTESTED, str(error)

    # Looking at CI

    def _new_run(self, event: str, sha: str = "", other_than: int = 0) -> Run | None:
        runs = self._github.checks.runs(RECENT_RUNS, event=event, **({"head_sha": sha} if sha else {}))
        old = {other_than, *self._earlier_runs}
        return next((run for run in runs if fixture.workflow_of(run) and run.id not in old), None)

    def _ended(self, run: Run, attempt: int = 1) -> Run:
        def look() -> Run | None:
            now = self._github.checks.run(run.id)
            return now if now.status == "completed" and now.run_attempt >= attempt else None

        return self._patience.until("the run to end", look)

    def _jobs(self, run: Run) -> dict[str, Job]:
        return {job.name: job for job in self._github.checks.jobs(run.id, run.run_attempt)}

    def _finished_job(self, run: Run, name: str) -> Job:
        def look() -> Job | None:
            return job if (job := self._jobs(run).get(name)) and job.status == "completed" else None

        return self._patience.until(f"a runner with the label {self._runs_on} to finish the job {name}", look)

    def _read_log(self, job: Job, *watch: str) -> failures.Report:
        def look() -> failures.Report | None:
            try:
                return failures.scan(self._github.checks.log(job.id), watch)
            except Rejected as error:
                if error.status != 404:  # A log may be written a little after its job has ended.
                    raise
                return None

        return self._patience.until("the job's log", look)

    def _is_running(self) -> bool:
        return self._github.checks.run(self._run.id).status != "completed"

    # A failing job

    def commit(self) -> Result:
        self._sha = branches.commit(
            self._repo, self._default, fixture.files(self._default, self._runs_on), fixture.SUBJECT
        )
        self._github.commits.move_branch(self._default, self._sha, force=False)
        self._repo.forget_tree(self._default)
        return _held(self._repo.tree(self._default).sha == self._sha, "git_disagrees")

    def signature(self) -> Result:
        return _held(self._github.commits.is_signed_by(self._sha, self._repo.bot), "unsigned")

    def failing_job(self) -> Result:
        self._run = self._patience.until("Actions to start a run", lambda: self._new_run("push", self._sha))
        self._job = self._finished_job(self._run, "test")
        return _held(self._job.conclusion == "failure", "ended_as", conclusion=self._job.conclusion)

    def log(self) -> Result:
        report = self._read_log(self._job)
        self._failed, self._log_was_early = report.failed, self._is_running()
        is_right = [fixture.FLAKY_TEST in name for name in report.failed] == [True]
        return _held(is_right, "log_shows", kind=report.kind.value, failed=report.failed)

    def early_log(self) -> Result:
        return (Verdict.HELD, "") if self._log_was_early else (Verdict.UNTESTED, words("run_was_over"))

    def busy_rerun(self) -> Result:
        if not self._is_running():
            return Verdict.UNTESTED, words("run_was_over")
        try:
            self._github.checks.rerun_failed(self._run.id)
        except AlreadyRunning:
            return Verdict.HELD, ""
        return Verdict.NOT_HELD, words("accepted")

    def reporter(self) -> Result:
        if (conclusion := self._finished_job(self._run, "reporter").conclusion) != "success":
            return Verdict.UNTESTED, words("no_report", conclusion=conclusion)

        def look() -> Check | None:
            return next((check for check in self._github.checks.on_commit(self._sha) if check.name == "report"), None)

        report = self._patience.until("the reporter's check run", look)
        is_job = self._github.checks.job(report.id) or report.name in self._jobs(self._run)
        return _held(not is_job, "report_is_job")

    # A partial re-run

    def partial_rerun(self) -> Result:
        first = self._ended(self._run)
        self._before = self._jobs(first)
        self._github.checks.rerun_job(self._before["test"].id)
        second = self._ended(first, first.run_attempt + 1)
        self._after, conclusion = self._jobs(second), self._finished_job(second, "test").conclusion
        return _held(conclusion == "success" and second.head_sha == self._sha, "ended_as", conclusion=conclusion)

    def carried_over(self) -> Result:
        def is_copy(name: str) -> bool:
            old, new = self._before[name], self._after.get(name)
            same = new and (new.conclusion, new.started_at) == (old.conclusion, old.started_at)
            return bool(new and same and new.id != old.id)

        odd = [name for name in ("green", "red") if not is_copy(name)]
        return _held(not odd, "not_copies", names=odd)

    # A pull request that disables the test

    def _open(self, branch: str, base: str, sha: str, title: str, *, draft: bool = False) -> Pull:
        self._github.commits.create_branch(branch, sha)
        return branches.open_pull(self._repo, branches.NewPull(branch, base, title, words("pull_body"), draft))

    def pull(self) -> Result:
        request = exclusions.Request((exclusions.Test(self._failed[0], literal=True),), (platforms.ALL,), "self-test")
        plan = exclusions.plan_disable(self._repo.tree(self._default), request)
        if isinstance(plan, exclusions.Refusal):
            return Verdict.NOT_HELD, str(plan.message)
        title = words("disable_title")
        sha = branches.commit(self._repo, self._default, plan.edits, title)
        self._pull = self._open(fixture.DISABLE, self._default, sha, title)
        return _held(self._pull.head_sha == sha and self._pull.author == self._repo.bot, "odd_pull")

    def pull_starts_ci(self) -> Result:
        sha = self._pull.head_sha
        self._pull_run = self._patience.until("a run on the PR's head", lambda: self._new_run("pull_request", sha))
        return _held(self._pull.number in [pull.number for pull in self._pull_run.pull_requests], "pull_not_named")

    def proof(self) -> Result:
        job = self._finished_job(self._pull_run, "test")
        outcomes = [result.outcome for result in self._read_log(job, *self._failed).results]
        is_proved = job.conclusion == "success" and outcomes == [failures.Outcome.SKIPPED]
        return _held(is_proved, "not_skipped", conclusion=job.conclusion, outcomes=outcomes)

    def target_head(self) -> Result:
        try:
            run = self._patience.at_most(GRACE_SECONDS).until("a run", lambda: self._new_run("pull_request_target"))
        except NotSeen as silence:
            return Verdict.SETTLED, words("no_target_run", cause=str(silence))
        if not (commit := {self._pull.head_sha: "head", self._sha: "base"}.get(run.head_sha)):
            return Verdict.NOT_HELD, words("neither_commit")
        named = self._pull.number in [pull.number for pull in run.pull_requests]
        return Verdict.SETTLED, words("target_run", commit=commit, named=named, conclusion=run.conclusion)

    # A draft, which is then merged and backported

    def draft(self) -> Result:
        for branch in (fixture.BASE, fixture.RELEASE):
            self._github.commits.create_branch(branch, self._sha)
        title, notes = words("draft_title"), exclusions.Edit("NOTES", b"", b"A change to backport.\n")
        sha = branches.commit(
            self._repo, fixture.BASE, [notes], f"{title}\n\nSigned-off-by: Self Test <self@test.invalid>"
        )
        self._draft = self._open(fixture.DRAFT, fixture.BASE, sha, title, draft=True)
        self._draft_run = self._patience.until("a run on the second PR", lambda: self._new_run("pull_request", sha))
        return Verdict.HELD, "" if self._draft.draft else words("no_drafts")

    def draft_gate(self) -> Result:
        if not self._draft.draft:
            return Verdict.UNTESTED, words("no_drafts")
        as_draft = self._finished_job(self._draft_run, "gated").conclusion
        self._github.pulls.mark_ready(self._draft)
        sha, first = self._draft.head_sha, self._draft_run.id
        run = self._patience.until("a run on the ready PR", lambda: self._new_run("pull_request", sha, first))
        as_ready = self._finished_job(run, "gated").conclusion
        return _held((as_draft, as_ready) == ("skipped", "success"), "gate", as_draft=as_draft, as_ready=as_ready)

    def backport(self) -> Result:
        repo, pulls, number = self._repo, self._github.pulls, self._draft.number
        if pulls.one(number).draft:
            pulls.mark_ready(self._draft)
        self._patience.until("the PR to become mergeable", lambda: pulls.one(number).mergeable)
        method = next((method for method, key in _MERGE_METHODS.items() if self._about.get(key, True)), "merge")
        Housekeeping(self._github.installation, repo.ref.full_name).merge(self._draft, method)
        self._patience.until("the merge to show", lambda: pulls.one(number).merged_at)
        source = MergedPull(repo, pulls.one(number))
        outcome = backport_to(repo, source, fixture.RELEASE)
        if outcome.kind != "opened":
            return Verdict.NOT_HELD, words("not_backported", kind=outcome.kind, cause=outcome.cause)
        git, tree = repo.clone.git, repo.clone.tree_at(pulls.one(outcome.number).head_sha)
        messages = source.commits[-1].message, cherry_pick.read_commit(git, tree.sha).message
        original, kept = (set(cherry_pick.trailers(git, message)) for message in messages)
        return _held("NOTES" in tree.paths() and original <= kept, "incomplete_backport")

    # Webhooks

    def delivery(self) -> Result:
        def is_ours(payload: webhooks.Payload) -> bool:
            return bool(payload.get("number") == self._pull.number)

        look = self._deliveries.find
        self._delivery, payload = self._patience.until("the delivery", lambda: look("pull_request", "opened", is_ours))
        event = webhooks.to_event("pull_request", payload)
        return _held(isinstance(event, PullChanged) and event.head_sha == self._pull.head_sha, "odd_payload")

    def arrival(self) -> Result:
        if self._polls:
            return Verdict.HELD, words("polls")
        return _held(self._delivery.arrived, "not_arrived", status=self._delivery.status_code)

    def announcements(self) -> Result:
        def look(name: str) -> object:
            wanted = self._after[name].id
            return self._deliveries.find("workflow_job", "completed", lambda sent: sent["workflow_job"]["id"] == wanted)

        # Silence means something only once the list has the job that really ran again.
        self._patience.until("the re-run job's delivery", lambda: look("test"))
        with suppress(NotSeen):
            self._patience.at_most(GRACE_SECONDS).until("the others", lambda: look("green") and look("red"))
        return Verdict.SETTLED, words("announced", green=bool(look("green")), red=bool(look("red")))


class Step(NamedTuple):
    play: Callable[[Play], Result]
    needs: Callable[[Play], Result] | None = None


STEPS = (
    Step(Play.commit),
    Step(Play.signature, Play.commit),
    Step(Play.failing_job, Play.commit),
    Step(Play.log, Play.failing_job),
    Step(Play.early_log, Play.log),
    Step(Play.busy_rerun, Play.failing_job),
    Step(Play.reporter, Play.failing_job),
    Step(Play.partial_rerun, Play.failing_job),
    Step(Play.carried_over, Play.partial_rerun),
    Step(Play.pull, Play.log),
    Step(Play.pull_starts_ci, Play.pull),
    Step(Play.proof, Play.pull_starts_ci),
    Step(Play.target_head, Play.pull_starts_ci),
    Step(Play.draft, Play.failing_job),
    Step(Play.draft_gate, Play.draft),
    Step(Play.backport, Play.draft),
    Step(Play.delivery, Play.pull),
    Step(Play.arrival, Play.delivery),
    Step(Play.announcements, Play.carried_over),
)
