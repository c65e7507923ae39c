"""Collects the edits that the mechanisms offer, within what the requester or a rule insists on."""

from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from bot.exclusions import rule_matching
from bot.exclusions.conditions import own_words
from bot.exclusions.formats.registry import mechanisms
from bot.exclusions.job_inputs import views
from bot.exclusions.mechanism import Candidate, Goal, PlanRefused, Rejection, message
from bot.exclusions.model import Effect
from bot.exclusions.workspace import Workspace
from bot.platforms.sets import is_about
from bot.wording import Message


class Demand(NamedTuple):
    """What the requester or a rule insists on. An empty field allows anything."""

    files: tuple[str, ...] = ()  # paths or globs
    mechanism: str = ""  # an id, or the beginning of several

    def allows_file(self, path: str) -> bool:
        return not self.files or any(path == file or fnmatchcase(path, file) for file in self.files)


class Collected(NamedTuple):
    candidates: list[Candidate]
    objections: list[PlanRefused]  # from mechanisms that know the test, but cannot make the edit
    rejections: list[Rejection]


def demand_for(workspace: Workspace, goal: Goal) -> Demand:
    """The files that the requester named, or else the first rule that says where this test's skip goes."""
    for rule in () if goal.request.files or goal.effect is Effect.EXPECT_FAILURE else workspace.rules:
        # A rule with a file and no condition only describes that list.
        chooses = rule.mechanism or (rule.file and (rule.tests or rule.paths or rule.jobs or rule.base))
        if (
            chooses
            and rule_matching.applies(
                rule, goal.subject.name, goal.platforms, [goal.job.name] if goal.job else goal.request.jobs
            )
            and (not rule.paths or rule_matching.any_matches(rule.paths, goal.subject.files()))
        ):
            return Demand((rule.file,) if rule.file else (), rule.mechanism)
    return Demand(goal.request.files)


def _objection(workspace: Workspace, candidate: Candidate, goal: Goal, demand: Demand) -> Message | None:
    """Why a candidate cannot be used, if it cannot."""
    if not demand.allows_file(candidate.file) or not candidate.mechanism.startswith(demand.mechanism):
        return message("not_demanded")
    view = views.at_head(workspace) if goal.job and not goal.steered else None
    if goal.job and view and view.fetches and not view.tree.place_of(candidate.file):
        return Message("exclusions/evidence", "not_fetched", {"job": goal.job.name})
    if candidate.file in goal.request.ineffective:
        return Message("exclusions/evidence", "ineffective")
    is_allowed = goal.request.effect is None and goal.request.may_expect_failure
    if candidate.effect is not goal.effect and not is_allowed:
        return message("only_forgives" if goal.effect is Effect.SKIP else "only_skips")
    # An entry under an unknown condition may do nothing, so it is written only into a file that was named.
    platforms = candidate.where.possible if goal.steered else candidate.where.certain
    if not any(is_about(own, asked) and own.overlaps(asked) for own in platforms for asked in goal.platforms):
        return message("holds_elsewhere", platforms=candidate.where.for_output)
    return None


def candidates_for(workspace: Workspace, goal: Goal) -> Collected:
    demand, collected = demand_for(workspace, goal), Collected([], [], [])
    goal = replace(goal, steered=bool(demand.files))
    for mechanism in mechanisms(workspace, goal.subject.name):
        if goal.effect is Effect.EXPECT_FAILURE and not mechanism.writes_expected_failures:
            continue
        try:
            offered = list(mechanism.add(workspace, goal))
        except PlanRefused as objection:
            collected.objections.append(objection)
            continue
        for offer in offered:
            if isinstance(offer, Rejection):
                collected.rejections.append(offer)
                continue
            candidate = replace(offer, where=own_words.named(offer.where, workspace.own_words))
            if because := _objection(workspace, candidate, goal, demand):
                is_ignored = offer.file in goal.request.ineffective or because.name == "only_forgives"
                collected.rejections.append(Rejection(offer.file, offer.place, because, is_about_job=is_ignored))
            else:
                collected.candidates.append(candidate)
    return collected
