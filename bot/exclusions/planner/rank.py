"""Chooses the edit that the maintainers would make, out of several that are possible."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from bot.exclusions.job_inputs.evidence import ON_DEFINITION, Finding, ci_chain
from bot.exclusions.mechanism import Candidate, Goal, PlanRefused, Preference, Relevance, message
from bot.exclusions.model import Choice, Evidence, Job, RefusalKind
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, Platform, PlatformSet, exact
from bot.platforms.sets import answers

_COMMON_WORDS = {"test", "tests", "build", "run", "config", "skip", "list", "cmakelists", "exclude", "gpu", "unit"}


class Claim(NamedTuple):
    """The reasons to believe that the failing job obeys a place. They are compared in this order."""

    may_work: bool  # false for a list that the traced part of the job does not lead to
    preference: Preference
    evidence: Evidence
    named_like_job: bool


class Rank(NamedTuple):
    """The reasons to choose a candidate, compared in this order. The highest rank wins."""

    is_certain: bool  # no unknown condition stands between the entry and its effect
    may_be_pushed: bool  # false for a workflow file when the App lacks the permission to change one
    claim: Claim
    run_by_ci: bool  # false for a script to which no workflow leads
    relevance: Relevance
    answers_a_platform: bool
    narrowness: float  # zero when no other platform loses the test, and lower for each one that does
    covers_all_asked: bool
    platforms_answered: int
    entries: int  # the longer of two lists is the customary one


def _words(text: str) -> set[str]:
    return {word for word in re.findall("[a-z0-9]{3,}", text.lower()) if not exact(word)} - _COMMON_WORDS


def _own_names(workspace: Workspace) -> set[str]:
    """A top folder is often named after the project, and so are all its jobs and scripts."""
    return {path.partition("/")[0].lower() for path in workspace.tree.paths() if "/" in path} | {"common", "generic"}


def _is_named_like(workspace: Workspace, path: str, job: Job | None) -> bool:
    """True if the job is named after the file, as `presubmit (gfx942)` is after `ci/presubmit.sh`."""
    own = _words(path.rpartition("/")[2].partition(".")[0]) - workspace.learned(_own_names) if job else set()
    return bool(job and own and own <= _words(job.name))


def claim(workspace: Workspace, file: str, found: Finding, preference: Preference, goal: Goal) -> Claim:
    is_open = not found.is_confirmed and found != ON_DEFINITION
    return Claim(
        may_work=found.evidence > Evidence.UNKNOWN,
        preference=preference,
        evidence=found.evidence,
        named_like_job=is_open and _is_named_like(workspace, file, goal.job),
    )


def excess(candidate: Candidate, goal: Goal) -> float:
    """Roughly how many kinds of machine lose the test although nobody asked."""
    return (candidate.where - goal.request.platforms).size


def rank(workspace: Workspace, candidate: Candidate, goal: Goal) -> Rank:
    certain = candidate.where.certain
    answered = sum(answers(certain, platform) for platform in goal.platforms)
    return Rank(
        is_certain=bool(certain & goal.platforms),
        may_be_pushed=goal.request.may_edit_workflows or not candidate.file.startswith(".github/workflows/"),
        claim=claim(workspace, candidate.file, candidate.finding, candidate.preference, goal),
        run_by_ci=True,
        relevance=candidate.relevance,
        answers_a_platform=answered > 0,
        narrowness=-excess(candidate, goal),
        covers_all_asked=goal.platforms <= certain,
        platforms_answered=answered,
        entries=candidate.size,
    )


class Cost(IntEnum):
    """How much an edit disables that nobody asked for."""

    A_FAMILY = 0  # at most the other GPUs of the family, as gfx940 for gfx942
    A_VENDOR = 1
    MORE = 2


def cost(candidate: Candidate, goal: Goal) -> Cost:
    asked = goal.request.platforms
    families = PlatformSet(
        Platform(f"{own.gpu[:-1]}X" if own.gpu.startswith("gfx") else own.gpu) if own.gpu else own for own in asked
    )
    if candidate.where <= families:
        return Cost.A_FAMILY
    vendors = [Platform(own.vendor) if own.gpu else own for own in asked]
    return Cost.A_VENDOR if candidate.where <= vendors else Cost.MORE


def affordable(candidates: Sequence[Candidate], goal: Goal) -> list[Candidate]:
    """The candidates without those that cost a whole vendor or more, where a skip on the definition costs less."""
    skips = (own for own in candidates if own.preference is Preference.LAST_RESORT and own.relevance.on_the_definition)
    exact_skips = [skip for skip in skips if goal.platforms <= skip.where.certain and not skip.takes_other_tests]
    limit = min((cost(skip, goal) for skip in exact_skips), default=Cost.MORE)
    cheap = (own for own in candidates if cost(own, goal) <= limit or own.relevance.named)
    return [own for own in cheap if not (exact_skips and _is_a_guess(own, goal))]


def _is_a_guess(candidate: Candidate, goal: Goal) -> bool:
    """True for an option of one command, when no job or requester shows that the command runs the test."""
    is_option = candidate.preference is Preference.FALLBACK and candidate.per_job and not candidate.relevance.named
    return is_option and not goal.job


def ranked(workspace: Workspace, candidates: Sequence[Candidate], goal: Goal) -> list[tuple[Rank, Candidate]]:
    """The candidates with their ranks, the best first."""
    pairs = [(rank(workspace, candidate, goal), candidate) for candidate in affordable(candidates, goal)]
    scripts = {own.file for _, own in pairs if own.per_job and own.finding.evidence is Evidence.CONSUMED}
    if len(scripts) > 1:  # tracing back to a workflow is slow, so it is done only to choose between scripts
        unused = {file for file in scripts if not workspace.learned(ci_chain, file)}
        pairs = [(own._replace(run_by_ci=candidate.file not in unused), candidate) for own, candidate in pairs]
    return sorted(pairs, key=lambda pair: pair[0], reverse=True)


def best(workspace: Workspace, candidates: Sequence[Candidate], goal: Goal) -> Candidate:
    """The candidate of the highest rank. Raises PlanRefused when two files have an equal claim."""
    order = ranked(workspace, candidates, goal)
    top, winner = order[0]

    def ties(other: Rank) -> bool:
        # When nothing connects the test to a list, the list's length is no reason to choose it.
        return top == (other if any(winner.relevance) else other._replace(entries=top.entries))

    rivals = {candidate.file for other, candidate in order if ties(other) and candidate.where & winner.where}
    if len(rivals) > 1 and not rivals <= {*goal.request.files}:
        name, files = goal.subject.name, sorted(rivals)
        choices = (Choice(name, file) for file in files)
        raise PlanRefused(RefusalKind.AMBIGUOUS, message("two_places", test=name, files=files), *choices)
    return winner


def adds_to(first: Candidate, candidate: Candidate, goal: Goal) -> bool:
    """True if this candidate should follow the first one, which left part of an asked platform enabled."""
    if excess(candidate, goal) > excess(first, goal):
        return False
    # A person who names only a system means the vendor whose list is the main one.
    names_gpus = any(platform.gpu or platform == ALL for platform in goal.request.platforms)
    vendors = {platform.vendor for platform in first.where.possible}
    return names_gpus or all(platform.vendor in vendors for platform in candidate.where.possible)
