"""What the runs of a trial PR show about each of its tests."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.context.repo import Repo
from bot.model.disable import AppliedChange, Disable
from bot.model.history import CiJob, TestRun, without_shard
from bot.platforms import Platform
from bot.policy import confidence, evidence


@dataclass(frozen=True)
class TrialResult:
    """The results of one test on one platform that it failed on."""

    disable: Disable
    change: AppliedChange
    platform: Platform
    passes: list[CiJob]
    failures: list[TestRun]
    needed: int

    @property
    def has_enough(self) -> bool:
        return len(self.passes) >= self.needed


def of(repo: Repo, members: Sequence[Disable], test_runs: Sequence[TestRun]) -> list[TrialResult]:
    """`repo` holds the trial PR. The runs may be another repository's."""
    limit, results = repo.config.automatic.mass_failure, []
    for member in members:
        needed = confidence.trial_passes(member.cautious_rate, repo.config.reenable)
        for change in member.on_trial:
            runs = [run for run in test_runs if change.is_seen_in(run) and not run.job.fork]
            failed_in = {without_shard(job.name) for job in change.target.jobs}
            for platform in change.target.platforms:
                here = [run for run in runs if evidence.is_on([platform], run.job)]
                passes = list(dict.fromkeys(run.job for run in here if run.passed and not run.failed))
                # A pass in a release build says little about a failure in the debug build, if that runs here too.
                passes = [job for job in passes if without_shard(job.name) in failed_in] or passes
                failures = [run for run in here if run.failed and not run.job.is_unreliable(limit)]
                results.append(TrialResult(member, change, platform, passes, failures, needed))
    return results
