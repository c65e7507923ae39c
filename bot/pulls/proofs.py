"""What the jobs of one commit show about a disable's edit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from bot.ci.providers import registry
from bot.context.repo import Repo
from bot.failures import Outcome
from bot.model.disable import AppliedChange, Disable
from bot.model.history import BY_CONTAINER, CiJob, TestRun, family_of
from bot.policy import evidence, expectations
from bot.pulls import description
from bot.wording import Markdown, say

MAX_TESTS = 20


@dataclass(frozen=True)
class Results:
    """The finished jobs of one commit in `repo`, which may be either of a disable's two repositories."""

    repo: Repo
    disable: Disable
    jobs: Sequence[CiJob]
    test_runs: Sequence[TestRun]

    @property
    def _is_observed(self) -> bool:
        return self.disable.request.observed.repo_id == self.repo.ref.id

    @property
    def _failing_jobs(self) -> Collection[str]:
        """A job of the same name in the other repository is another job."""
        return self.disable.request.jobs if self._is_observed else ()

    def runs_of(self, change: AppliedChange) -> list[TestRun]:
        return [run for run in self.test_runs if change.is_seen_in(run) and run.job in self.jobs]

    def awaited(self) -> set[str]:
        """The families of the jobs that are known to run the tests. A merge gate may stay pending for days."""
        here = (run.job.name for change in self.disable.applied for run in self.runs_of(change))
        return {family_of(name) for name in (*self._failing_jobs, *here)} if self._failing_jobs else set()

    def proofs(self) -> list[tuple[AppliedChange, list[evidence.Proof]]]:
        return [(change, self._prove(change)) for change in self.disable.applied[:MAX_TESTS]]

    def expected(self) -> list[expectations.Shown]:
        return [
            expectations.shown_by(run)
            for change in self.disable.applied
            for run in self.runs_of(change)
            if evidence.is_on(change.platforms, run.job)
        ]

    def verdicts(self) -> list[tuple[CiJob, bool | None]]:
        """Each job that the edit is meant for, and whether it works there. None means that the log does not tell."""
        if self.disable.request.xfail:
            works = {"expected": True, "failed": False}
            return [(shown.job, works.get(shown.outcome)) for shown in self.expected()]
        works = {"not_run": True, "ran": False}
        proofs = (proof for _, found in self.proofs() for proof in found if proof.should_be_disabled)
        return [(proof.jobs[0], works.get(proof.outcome)) for proof in proofs]

    def text(self, sha: str) -> Markdown:
        if self.disable.request.xfail:
            return say("pulls", "expected", shown=self.expected())
        by_target = [(change.target, found) for change, found in self.proofs()]
        return say("description", "result", sha=sha, proofs=by_target)

    def _prove(self, change: AppliedChange) -> list[evidence.Proof]:
        earlier = description.history_of(self.repo, change.target, self.disable.origin if self._is_observed else 0)
        families = {family_of(name) for name in (*self._failing_jobs, *(run.job.name for run in earlier))}
        # A green log names a case inside a binary only if the runner is verbose.
        is_verbose = any(
            run.outcome is Outcome.PASSED and not run.job.failed and run.signature != BY_CONTAINER for run in earlier
        )
        listed = (not change.target.container or change.widened or is_verbose) and "*" not in change.watched[0]
        proofs = evidence.prove(change.platforms, families, self.jobs, self.runs_of(change), listed=listed)
        return [replace(own, outcome="ran_on_unknown_code") if self._may_lack_edit(own) else own for own in proofs]

    def _may_lack_edit(self, proof: evidence.Proof) -> bool:
        is_miss = proof.outcome == "ran" and proof.should_be_disabled
        return is_miss and not any(registry.for_job(self.repo, job).tests_its_commit(job) for job in proof.jobs)
