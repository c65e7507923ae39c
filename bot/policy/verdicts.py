"""Whether a PR's failure is its own doing."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from bot.failures.model import Kind
from bot.policy.history import CiJob, Sighting, grouped, in_order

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


def red_streak(lane: Sequence[Sighting]) -> list[Sighting]:
    """The failures since the last pass."""
    last_pass = max((index for index, seen in enumerate(lane) if seen.passed), default=-1)
    return [seen for seen in lane[last_pass + 1 :] if seen.failed]


def passed_at_same_commit(failure: Sighting, history: Sequence[Sighting]) -> list[Sighting]:
    job = failure.job
    return [seen for seen in history if seen.passed and seen.job.sha == job.sha and seen.job.lane == job.lane]


def spells_of(lane: Sequence[Sighting], signature: str, longest: int) -> list[list[Sighting]]:
    """The separate spells of this failure. One of `longest` runs is a breakage, unless its commits also passed."""
    spells = []
    for failed, run in groupby((seen for seen in lane if seen.failed or seen.passed), lambda seen: seen.failed):
        spell = [seen for seen in run if failed and seen.signature == signature]
        if len({seen.job.run for seen in spell}) >= longest:
            spell = [seen for seen in spell if passed_at_same_commit(seen, lane)]
        if spell:
            spells.append(spell)
    return spells


def _jobs(sightings: Sequence[Sighting]) -> tuple[CiJob, ...]:
    return tuple(seen.job for seen in sightings)


def judge(
    failure: Sighting, history: Sequence[Sighting], base: str, base_job: CiJob | None = None, mass_failure: int = 20
) -> Judgement:
    """`history` is the test's; `base_job` is the latest run of the failing job on the base branch."""
    job = failure.job
    if job.kind is Kind.INFRA or job.failures > mass_failure:
        return Judgement(Verdict.INFRASTRUCTURE, "infrastructure" if job.kind is Kind.INFRA else "mass_failure")
    here = in_order(s for s in history if s.job.platform == job.platform and not s.job.is_sick(mass_failure))
    on_base = [seen for seen in here if seen.job.branch == base and not seen.job.fork]
    lanes = list(grouped(on_base, lambda seen: seen.job.lane).values())

    for lane in lanes:
        streak = red_streak(lane)
        is_red = failure.signature and streak and streak[-1].signature == failure.signature
        # One more failure of a known flake is not a breakage.
        if is_red and (len(streak) >= SURE_OF_A_REGRESSION or not _is_flaky(lane, failure.signature)):
            return Judgement(Verdict.BROKEN, "broken", _jobs(streak), _jobs([s for s in lane if s.passed][-1:]))

    if passes := passed_at_same_commit(failure, [*here, failure]):
        known = any(seen.failed and seen.signature == failure.signature for seen in on_base)
        return Judgement(Verdict.FLAKY, "same_commit" if known else "same_commit_only_here", (job,), _jobs(passes))

    own = red_streak([seen for seen in here if seen.job.pull == job.pull and seen.job.lane == job.lane])
    for lane in lanes:
        if failure.signature and _is_flaky(lane, failure.signature):
            if len(own) >= SURE_OF_A_REGRESSION:
                return Judgement(Verdict.NEW, "always_here", _jobs(own))
            alike = [seen for seen in lane if seen.failed and seen.signature == failure.signature]
            return Judgement(Verdict.FLAKY, "comes_and_goes", _jobs(alike), _jobs([s for s in lane if s.passed]))
    return _without_a_pattern(failure, on_base, base_job)


def _is_flaky(lane: Sequence[Sighting], signature: str) -> bool:
    """One spell that ended is a breakage that was mended, so it takes two, or a pass at a failing commit."""
    spells = spells_of(lane, signature, SURE_OF_A_REGRESSION)
    return len(spells) > 1 or any(passed_at_same_commit(seen, lane) for spell in spells for seen in spell)


def _without_a_pattern(failure: Sighting, on_base: Sequence[Sighting], base_job: CiJob | None) -> Judgement:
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
