"""What `/disable` asks, where going ahead could disable more than was meant."""

from collections.abc import Sequence
from dataclasses import replace

from bot import commands, exclusions, platforms
from bot.ci import job_platforms
from bot.ci.providers import registry
from bot.commands import doubt, prose
from bot.context.repo import Declined, Repo
from bot.exclusions import Plan, Test
from bot.model.disable import ChangeRequest
from bot.model.history import CiJob, TestRun
from bot.policy import bystanders, evidence, expectations
from bot.pulls.description import history_of
from bot.pulls.plan import plan_edits, with_placeholder_tracker
from bot.wording import Markdown, say


def with_doubt_settled(
    repo: Repo, base: str, command: commands.Disable, jobs: Sequence[CiJob], failures: Sequence[TestRun]
) -> commands.Disable:
    """Take the reason's first word for the test if it names one. Ask if it may be a platform or part of a name."""
    if not (word := command.doubtful):
        return command
    has_failed = any(word in (run.test, run.container) for run in failures)
    if has_failed or exclusions.is_defined(repo.tree(base), Test(word)):
        if command.tests or not (has_failed or prose.is_library_name(word)):
            raise commands.Invalid("buried_test", test=word[:200])
        return replace(
            command, tests=(Test(word),), reason=command.reason.partition(word)[2].lstrip(" :,"), doubtful=""
        )
    red = [] if command.platforms else list({run.job.name: run.job for run in failures}.values())[:5]
    labels = [label for job in red for label in registry.for_job(repo, job).runner_labels(job)]
    if (
        doubt.looks_like_a_name(command)
        or doubt.tells_jobs_apart(command, {job.name for job in jobs}, labels)
        or (not command.tests and doubt.tells_tests_apart(command, {run.test for run in failures}))
    ):
        raise commands.Invalid("unknown_word", word=word[:80])
    return command


def how_it_was_read(command: commands.Selection) -> list[Markdown]:
    """A remark for a refusal, if the command's only test was typed and so may have been meant as something else."""
    is_typed = len(command.tests) == 1 and not command.tests[0].literal
    return [say("commands", "read_as", command=command)] if is_typed else []


def require_known_scope(
    repo: Repo, origin: int, command: commands.Disable, request: ChangeRequest, failures: Sequence[TestRun]
) -> None:
    """Without a platform in the command, ask if a job's GPU is unknown, or if jobs that pass a test would lose it."""
    if command.platforms:
        return
    sender = repo.of(request.observed)
    failures = [run for run in failures if any(target.is_logged_in(run) for target in request.targets)]
    example = commands.spell("disable", ["PLATFORM"], request.tests)
    if unknown := job_platforms.with_unknown_gpu(sender, failures):
        lines = job_platforms.config_lines(unknown)
        raise Declined(say("disable", "unknown_gpu", jobs=unknown, example=example, lines=lines))
    for target in request.targets:
        if platforms.ALL in target.platforms:
            example = commands.spell("disable", ["gfx942"], [target.test])
            question = say("disable", "which_platform", test=target.test, example=example)
            raise Declined(Markdown("\n\n".join([question, *how_it_was_read(command)])))
    passes = {
        target.test: bystanders.passing_only(
            history_of(sender, target, origin), [run for run in failures if target.is_logged_in(run)]
        )
        for target in request.targets
    }
    plan = plan_edits(repo, with_placeholder_tracker(repo, request)) if any(passes.values()) else None
    for change in plan.changes if isinstance(plan, Plan) else ():
        if losing := bystanders.losing(change, passes.get(change.test, ()), failures):
            on = [name for target in request.targets if target.test == change.test for name in target.on]
            anyway = commands.spell("disable", dict.fromkeys(on), [change.test])
            lines = job_platforms.config_lines(run.job for run in failures)
            raise Declined(say("disable", "others_pass", change=change, jobs=losing, anyway=anyway, lines=lines))


def against_xfail(repo: Repo, request: ChangeRequest, failures: Sequence[TestRun]) -> list[Markdown]:
    """A warning about the tests for which an expected failure will not keep CI green."""
    if not request.xfail:
        return []
    unsteady = [
        target.test
        for target in request.targets
        if expectations.is_unsteady(
            [run for run in history_of(repo, target) if evidence.is_on(target.platforms, run.job)]
        )
    ]
    dying = list(dict.fromkeys(run.test for run in failures if expectations.died(run)))
    return [say("disable", "xfail_will_not_do", unsteady=unsteady, dying=dying)] if unsteady or dying else []
