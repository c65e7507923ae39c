"""What one run of CI says about the entries of a sweep."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot import platforms, testnames
from bot.failures.model import Kind, Outcome
from bot.model.history import CiJob, Reading, TestRun
from bot.model.sweep import Item, Verdict
from bot.platforms import Platform
from bot.policy import evidence, expectations


@dataclass(frozen=True)
class Round:
    """The jobs that have finished since the last look, of those that run tests."""

    jobs: Sequence[CiJob]
    test_runs: Sequence[TestRun]
    mass_failure: int
    cancelled: Collection[Platform] = ()  # the platforms of jobs that were stopped, as at a time limit
    is_whole_run: bool = True  # False for the re-run of one job, which says nothing of tests that others run

    def is_dead(self, job: CiJob) -> bool:
        """True if the job failed, and no test is to blame."""
        return job.failed and (job.is_unreliable(self.mass_failure) or not job.failures)

    def is_cut_short(self, job: CiJob) -> bool:
        """True if a test that is missing from the job's log may simply not have had its turn."""
        crashed = any(run.job == job and (expectations.died(run) or run.victim_of) for run in self.test_runs)
        return self.is_dead(job) or crashed or job.reading is not Reading.READ


def is_run_of(test: str, logged: str) -> bool:
    """True if a name in a log is a test that an entry of this name disables."""
    if testnames.matches(test, logged) or logged.startswith((f"{test}::", f"{test}[")):
        return True
    # pytest adds the parameters and may start in a subfolder, and lit names a file from its suite's folder.
    function, in_suite = logged.partition("[")[0], logged.partition(" :: ")[2]
    return ("::" in function and (testnames.matches(test, function) or test.endswith(f"/{function}"))) or bool(
        in_suite and (test.endswith(f"/{in_suite}") or in_suite.startswith(f"{test}/"))
    )


def sure_part(test: str) -> str:
    """A text that each name holds for which `is_run_of` is true."""
    pieces = test.split("*") if "*" in test else [re.split(r"/|::|:", test.partition("[")[0])[-1] or test]
    return max(pieces, key=len)


def runs_tests(job: CiJob, known: Collection[str]) -> bool:
    """False for a job such as lint. `known` are the names of jobs that have run tests before."""
    return bool(job.passes or job.failures or job.platform.gpu or job.kind is Kind.BUILD or job.name in known)


def has_died(items: Sequence[Item], now: Round) -> bool:
    return any(_died_for(item, now) for item in items if item.verdict is Verdict.RUNNING)


def _jobs_of(item: Item, now: Round) -> list[CiJob]:
    return [job for job in now.jobs if evidence.is_on([item.platform], job) or item.platform.covers(job.platform)]


def _died_for(item: Item, now: Round) -> bool:
    is_cancelled = any(evidence.may_be_on(item.platform, platform) for platform in now.cancelled)
    return is_cancelled or any(map(now.is_dead, _jobs_of(item, now)))


def _runs_of(item: Item, now: Round) -> list[TestRun]:
    return [
        run
        for run in now.test_runs
        if run.job in now.jobs
        and (is_run_of(item.test, run.test) or (run.failed and is_run_of(item.test, run.container)))
    ]


def _counted(item: Item, now: Round) -> Item:
    """The item after its own results. A failure counts wherever the edit re-enables it, and a pass only where asked."""
    runs, jobs = _runs_of(item, now), _jobs_of(item, now)
    reach = [item.platform, *map(platforms.from_stored, item.also_on)]
    failed = (run for run in runs if run.failed and not now.is_dead(run.job))
    if failure := next((run for run in failed if run.job in jobs or evidence.is_on(reach, run.job)), None):
        return item.model_copy(update={"verdict": Verdict.FAILED, "url": failure.job.url})
    passes = {on: list(urls) for on, urls in item.passes.items()}
    for job in {run.job for run in runs if run.outcome is Outcome.PASSED and run.job in jobs}:
        # The shards of one run, and its debug and release jobs, are each a run of the test.
        passes.setdefault(str(job.platform), []).append(job.url or job.external_id)
    item = item.model_copy(update={"passes": {on: sorted(urls) for on, urls in passes.items()}})
    is_seen_whole = now.is_whole_run and not _died_for(item, now) and not any(map(now.is_cut_short, jobs))
    if not passes and is_seen_whole:
        return item.model_copy(update={"verdict": Verdict.NOT_RUN, "url": jobs[0].url if jobs else ""})
    return item


def judged(items: Sequence[Item], now: Round) -> list[Item]:
    """The items after a run. When a job dies, half of those that have never passed are parked, until one is left."""
    after = [_counted(item, now) if item.verdict is Verdict.RUNNING else item for item in items]
    running = [item for item in after if item.verdict is Verdict.RUNNING]
    suspects = [item for item in running if not item.passes and _died_for(item, now)]
    deepest = max((item.depth for item in after if item.verdict is Verdict.PARKED), default=0)
    if len(suspects) > 1:
        return _with(after, suspects[len(suspects) // 2 :], verdict=Verdict.PARKED, depth=deepest + 1)
    if suspects:
        dead = next((job.url for job in _jobs_of(suspects[0], now) if now.is_dead(job)), "")
        after = _with(after, suspects, verdict=Verdict.KILLED_JOB, url=dead)
    elif any(not item.passes for item in running):  # another test's crash took their turn, and they get the next one
        return after
    parked = [item for item in after if item.verdict is Verdict.PARKED]
    if suspects:  # the cause is found, so all the others can run together
        return _with(after, parked, verdict=Verdict.RUNNING, depth=0)
    # The cause is among the deepest, so running all of them would only kill the job again.
    last = [item for item in parked if item.depth == deepest]
    return _with(after, last[: max(1, len(last) // 2)], verdict=Verdict.RUNNING, depth=0)


def _with(items: Sequence[Item], which: Sequence[Item], **fields: object) -> list[Item]:
    return [item.model_copy(update=fields) if item in which else item for item in items]
