"""Decides whether a PR caused a test's failure."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from bot.failures.model import Kind
from bot.model.history import CiJob, TestRun, grouped, in_order

SURE_OF_A_REGRESSION = 3  # identical failures of one PR, with no pass among them


class Verdict(StrEnum):
    NEW = "new"
    UNKNOWN = "unknown"
    FLAKY = "flaky"
    BROKEN = "broken"
    INFRASTRUCTURE = "infrastructure"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    why: str  # names the sentence in templates/verdicts.md.j2
    failures: tuple[CiJob, ...] = ()
    passes: tuple[CiJob, ...] = ()


def red_streak(configuration: Sequence[TestRun]) -> list[TestRun]:
    """The failures since the last pass."""
    last_pass = max((index for index, seen in enumerate(configuration) if seen.passed), default=-1)
    return [seen for seen in configuration[last_pass + 1 :] if seen.failed]


def passed_at_same_commit(failure: TestRun, history: Sequence[TestRun]) -> list[TestRun]:
    job = failure.job
    return [
        seen
        for seen in history
        if seen.passed and seen.job.sha == job.sha and seen.job.configuration == job.configuration
    ]


def streaks_of(configuration: Sequence[TestRun], signature: str, longest: int) -> list[list[TestRun]]:
    """The separate streaks of one failure. A streak of `longest` runs is a breakage, unless its commits also passed."""
    streaks = []
    for failed, run in groupby(
        (seen for seen in configuration if seen.failed or seen.passed), lambda seen: seen.failed
    ):
        streak = [seen for seen in run if failed and seen.signature == signature]
        if len({seen.job.run for seen in streak}) >= longest:
            streak = [seen for seen in streak if passed_at_same_commit(seen, configuration)]
        if streak:
            streaks.append(streak)
    return streaks


def _jobs(test_runs: Sequence[TestRun]) -> tuple[CiJob, ...]:
    return tuple(seen.job for seen in test_runs)


def judge(
    failure: TestRun, history: Sequence[TestRun], base: str, base_job: CiJob | None = None, mass_failure: int = 20
) -> Judgement:
    """The verdict on a PR's failure, from the test's `history` and the same job's latest run on the base branch."""
    job = failure.job
    if job.kind is Kind.INFRA or job.failures > mass_failure:
        return Judgement(Verdict.INFRASTRUCTURE, "infrastructure" if job.kind is Kind.INFRA else "mass_failure")
    here = in_order(s for s in history if s.job.platform == job.platform and not s.job.is_unreliable(mass_failure))
    on_base = [seen for seen in here if seen.job.branch == base and not seen.job.fork]
    configurations = list(grouped(on_base, lambda seen: seen.job.configuration).values())

    for configuration in configurations:
        streak = red_streak(configuration)
        is_red = failure.signature and streak and streak[-1].signature == failure.signature
        # One more failure of a known flake is not a breakage.
        if is_red and (len(streak) >= SURE_OF_A_REGRESSION or not is_flaky(configuration, failure.signature)):
            return Judgement(
                Verdict.BROKEN, "broken", _jobs(streak), _jobs([s for s in configuration if s.passed][-1:])
            )

    if passes := passed_at_same_commit(failure, [*here, failure]):
        known = any(seen.failed and seen.signature == failure.signature for seen in on_base)
        return Judgement(Verdict.FLAKY, "same_commit" if known else "same_commit_only_here", (job,), _jobs(passes))

    own = red_streak(
        [seen for seen in here if seen.job.pull == job.pull and seen.job.configuration == job.configuration]
    )
    for configuration in configurations:
        if failure.signature and is_flaky(configuration, failure.signature):
            if len(own) >= SURE_OF_A_REGRESSION:
                return Judgement(Verdict.NEW, "always_here", _jobs(own))
            alike = [seen for seen in configuration if seen.failed and seen.signature == failure.signature]
            return Judgement(
                Verdict.FLAKY, "comes_and_goes", _jobs(alike), _jobs([s for s in configuration if s.passed])
            )
    return _without_a_pattern(failure, on_base, base_job)


def is_flaky(configuration: Sequence[TestRun], signature: str) -> bool:
    """True after two streaks of failures, or a pass at a failing commit. One streak is just a fixed breakage."""
    streaks = streaks_of(configuration, signature, SURE_OF_A_REGRESSION)
    return len(streaks) > 1 or any(passed_at_same_commit(seen, configuration) for streak in streaks for seen in streak)


def _without_a_pattern(failure: TestRun, on_base: Sequence[TestRun], base_job: CiJob | None) -> Judgement:
    failed, passed = [seen for seen in on_base if seen.failed], [seen for seen in on_base if seen.passed]
    if alike := [seen for seen in failed if failure.signature and seen.signature == failure.signature]:
        return Judgement(Verdict.UNKNOWN, "was_broken", _jobs(alike))
    if failed and not (failure.signature and all(seen.signature for seen in failed)):
        return Judgement(Verdict.UNKNOWN, "cannot_compare", _jobs(failed))
    if failed:
        return Judgement(Verdict.NEW, "fails_another_way", _jobs(failed))
    if passed:
        return Judgement(Verdict.NEW, "passes_on_base", (), _jobs(passed))
    if base_job and not base_job.failed:
        return Judgement(Verdict.NEW, "green_on_base", (), (base_job,))
    return Judgement(Verdict.UNKNOWN, "no_history")
