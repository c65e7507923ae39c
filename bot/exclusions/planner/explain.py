"""Lists every place that was considered for a disable, with why it won or lost."""

from collections.abc import Iterator
from dataclasses import replace

from bot.exclusions.mechanism import Candidate, Goal, message
from bot.exclusions.model import Considered, Test, Verdict
from bot.exclusions.planner import rank
from bot.exclusions.planner.builder import PlanBuilder
from bot.exclusions.planner.candidates import candidates_for
from bot.exclusions.planner.disable import goals
from bot.exclusions.planner.lookup import resolve
from bot.exclusions.workspace import Workspace
from bot.wording import Message


def explain(builder: PlanBuilder, test: Test) -> list[Considered]:
    subject = resolve(builder.workspace, test)
    return [
        replace(row, test=test.name, job=goal.job.name if goal.job else "")
        for goal in goals(builder, subject)
        for row in _considered(builder.workspace, goal)
    ]


def _reasons(own: rank.Rank) -> dict[str, object]:
    """The rank's reasons by name, in the order in which they are compared."""
    fields = own._asdict()
    first = {name: fields.pop(name) for name in ("is_certain", "may_be_pushed")}
    return {**first, **fields.pop("claim")._asdict(), **fields}


def _considered(workspace: Workspace, goal: Goal) -> Iterator[Considered]:
    collected = candidates_for(workspace, goal)
    order = rank.ranked(workspace, collected.candidates, goal)

    def row(candidate: Candidate, verdict: Verdict, *why: Message) -> Considered:
        return Considered(
            verdict,
            candidate.file,
            candidate.place,
            (*why, candidate.finding.because),
            mechanism=candidate.mechanism,
            platforms=candidate.where.for_output,
            evidence=candidate.finding.evidence,
        )

    for at, (own, candidate) in enumerate(order):
        top = _reasons(order[0][0])
        reason = next((name for name, value in _reasons(own).items() if value != top[name]), "tie")
        yield row(candidate, Verdict.LOST, message("lost", reason=reason)) if at else row(candidate, Verdict.BEST)
    for candidate in collected.candidates:
        if not any(candidate is other for _, other in order):
            yield row(candidate, Verdict.LOST, message("lost", reason="cost"))
    for objection in collected.objections:
        yield Considered(Verdict.RULED_OUT, "", "", (objection.refusal.message,))
    rejections = sorted(collected.rejections, key=lambda rejection: not rejection.is_about_job)
    yield from (Considered(Verdict.RULED_OUT, own.file, own.place, (own.because,)) for own in rejections)
