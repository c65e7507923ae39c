"""What one run of CI says about the entries of a sweep."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from bot import platforms, testnames
from bot.failures.model import Kind, Outcome
from bot.model.history import CiJob, Reading, TestRun
from bot.model.sweep import Item, Verdict
from bot.platforms import Platform
from bot.policy import evidence, expectations

STRIKES = 2  # One death may be the machine's fault.

# The infrastructure failures that a test can cause. Any other, such as a missing GPU, is no entry's fault.
_BY_A_TEST = re.compile(
    r"(?i)time[ds]? ?(?:out|limit)|execution time|hang|lost communication|cancel|memory|signal|killed"
)


@dataclass(frozen=True)
class Round:
    """The jobs that have finished since the last look, of those that run tests."""

    jobs: Sequence[CiJob]
    test_runs: Sequence[TestRun]
    mass_failure: int
    cancelled: Collection[Platform] = ()  # the platforms of jobs that were stopped, as at a time limit
    is_whole_run: bool = True  # False for the re-run of one job, which says nothing of tests that others run
    broken: Collection[str] = ()  # the names of the jobs that die on the base branch too
    swept: Collection[str] = ()

    def is_dead(self, job: CiJob) -> bool:
        """True if the job failed, and no test is to blame. Many old tests may well fail at once."""
        if not job.failed or job.kind in (Kind.INFRA, Kind.BUILD) or not job.failures:
            return job.failed
        failed = (run.test for run in self.test_runs if run.job == job and run.failed)
        own = sum(any(is_run_of(test, name) for test in self.swept) for name in failed) if job.passes else 0
        return job.failures - own > self.mass_failure

    def was_killed(self, job: CiJob) -> bool:
        """True if the job died in a way that a swept test may have caused."""
        is_machine = job.kind is Kind.INFRA and bool(job.cause) and not _BY_A_TEST.search(job.cause)
        return self.is_dead(job) and not is_machine and job.name not in self.broken

    def is_cut_short(self, job: CiJob) -> bool:
        """True if a test that is missing from the job's log may simply not have had its turn."""
        crashed = any(run.job == job and (expectations.died(run) or run.victim_of) for run in self.test_runs)
        return self.is_dead(job) or crashed or job.reading is not Reading.READ

    def names_passes(self, job: CiJob) -> bool:
        """False for a log that only counts them, as pytest's dots do."""
        return any(run.job == job and run.passed for run in self.test_runs)


def is_run_of(test: str, logged: str) -> bool:
    """True if a name in a log is a test that an entry of this name disables."""
    if testnames.matches(test, logged) or logged.startswith((f"{test}::", f"{test}[")):
        return True
    # pytest adds the parameters and may start in a subfolder, and lit names a file from its suite's folder.
    function = logged.partition("[")[0] if "::" in logged else logged
    return testnames.matches(test, function) or ("." in function and test.endswith(f"/{function}"))


def sure_part(test: str) -> str:
    """A text that each name holds for which `is_run_of` is true."""
    pieces = test.split("*") if "*" in test else [re.split(r"/|::|:", test.partition("[")[0])[-1] or test]
    return max(pieces, key=len)


def runs_tests(job: CiJob, known: Collection[str]) -> bool:
    """False for a lint job, and for one that only builds and is green. `known` jobs have run tests before."""
    may_have_died = job.failed and bool(job.platform.gpu or job.kind is Kind.BUILD or job.name in known)
    return bool(job.passes or job.failures or may_have_died)


def reaches(where: Iterable[Platform], job: Platform) -> bool:
    return any(evidence.may_be_on(platform, job) for platform in where)


def _killed_on(item: Item, now: Round) -> list[Platform]:
    """The platforms on which the edit re-enables the test, and a job died."""
    dead = [*now.cancelled, *(job.platform for job in now.jobs if now.was_killed(job))]
    return [platform for platform in dead if reaches(item.reach, platform)]


def has_died(items: Sequence[Item], now: Round) -> bool:
    return any(_killed_on(item, now) for item in items if item.verdict is Verdict.RUNNING)


def _is_suspect(item: Item, now: Round) -> bool:
    """A pass on one GPU does not clear the test on another."""
    survived = [platforms.from_stored(name) for name in item.survived_on]
    return any(not any(map(platform.covers, survived)) for platform in _killed_on(item, now))


def _runs_of(item: Item, now: Round) -> list[TestRun]:
    return [
        run
        for run in now.test_runs
        if run.job in now.jobs
        and reaches(item.reach, run.job.platform)
        and (is_run_of(item.test, run.test) or (run.failed and is_run_of(item.test, run.container)))
    ]


def _counted(item: Item, now: Round) -> Item:
    """The item after its own results. A failure counts wherever the edit re-enables it, and a pass only where asked."""
    runs, jobs = _runs_of(item, now), [job for job in now.jobs if reaches([item.platform], job.platform)]
    if failure := next((run for run in runs if run.failed and not now.is_dead(run.job)), None):
        return item.model_copy(update={"verdict": Verdict.FAILED, "url": failure.job.url})
    passes, passed_in = dict(item.passes), {run.job for run in runs if run.outcome is Outcome.PASSED}
    for job in passed_in.intersection(jobs):
        passes[str(job.platform)] = sorted([*passes.get(str(job.platform), ()), job.url or job.external_id])
    survived = sorted({*item.survived_on, *(str(job.platform) for job in passed_in)})
    item = item.model_copy(update={"passes": passes, "survived_on": survived})
    if passes or not now.is_whole_run or _killed_on(item, now) or any(map(now.is_cut_short, jobs)):
        return item
    is_shown = any(run.outcome is Outcome.SKIPPED for run in runs) or any(map(now.names_passes, jobs))
    verdict = Verdict.NOT_RUN if is_shown else Verdict.UNSEEN
    return item.model_copy(update={"verdict": verdict, "url": jobs[0].url if jobs else ""})


def judged(items: Sequence[Item], now: Round) -> list[Item]:
    """The items after a run. When a job dies, half of those that never passed there are parked, until one is left."""
    after = [_counted(item, now) if item.verdict is Verdict.RUNNING else item for item in items]
    running = [item for item in after if item.verdict is Verdict.RUNNING]
    suspects = [item for item in running if _is_suspect(item, now)]
    # One test's entry may hold on several platforms at once, so its items are parked together.
    tests = list(dict.fromkeys(item.test for item in suspects))
    parked = [item for item in after if item.verdict is Verdict.PARKED]
    deepest = max((item.depth for item in parked), default=0)
    if len(tests) > 1:
        half = [item for item in running if item.test in tests[len(tests) // 2 :]]
        return _with(after, half, verdict=Verdict.PARKED, depth=deepest + 1)
    if suspects and suspects[0].strikes + 1 < STRIKES:
        return _with(after, suspects, strikes=suspects[0].strikes + 1)
    if suspects:  # the cause is found, so all the others can run together
        dead = next((job.url for job in now.jobs if now.was_killed(job)), "")
        return _with(_with(after, suspects, verdict=Verdict.KILLED_JOB, url=dead), parked, verdict=Verdict.RUNNING)
    if any(not item.passes for item in running):  # another test's crash took their turn, and they get the next one
        return after
    # The cause is among the deepest, so running all of them would only kill the job again.
    last = list(dict.fromkeys(item.test for item in parked if item.depth == deepest))
    return _with(
        after, [item for item in parked if item.test in last[: max(1, len(last) // 2)]], verdict=Verdict.RUNNING
    )


def without_the_unseen(items: Sequence[Item]) -> list[Item]:
    """Give up on the running items that have never passed."""
    return _with(
        items, [item for item in items if item.verdict is Verdict.RUNNING and not item.passes], verdict=Verdict.UNSEEN
    )


def _with(items: Sequence[Item], which: Sequence[Item], **fields: object) -> list[Item]:
    return [item.model_copy(update=fields) if item in which else item for item in items]
