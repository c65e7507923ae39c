"""Keeps the results in an open disable PR current, and withdraws a PR that is no longer needed."""

from datetime import timedelta

from bot import markers
from bot.context import comments
from bot.context.repo import Repo
from bot.github import Pull
from bot.model.disable import Disable, State, Target
from bot.policy import automatic, evidence, relapses
from bot.pulls import branches, description, lifecycle, tracking_issues
from bot.wording import Markdown, say


def withdraw(repo: Repo, disable: Disable, pull: Pull, reason: Markdown) -> Disable:
    """A PR that a person asked for, amended or pushed to is theirs to close, so it only gets a comment."""
    if not disable.automatic or disable.last_command or not branches.is_untouched(repo, pull):
        comments.say_once(repo, pull.number, reason, "withdrawn")
        return disable
    branches.withdraw(repo, pull, reason)
    return tracking_issues.update(repo, disable.withdrawn(repo.now()))


def keep_current(repo: Repo, disable: Disable, pull: Pull | None = None) -> Disable:
    """Update an open PR's table of results, and withdraw an automatic PR whose tests have recovered."""
    if disable.state is not State.PROPOSED or disable.in_persons_pull or disable.is_cut_off:
        return disable
    request, sender = disable.applied_request, repo.of(disable.request.observed)
    table = description.evidence_table(sender, request.targets, disable.origin)
    if markers.digest(table) == disable.evidence:
        return disable
    if pull is None:
        disable, pull = lifecycle.catch_up(repo, disable)
    if not pull.is_open:
        return disable
    branches.revise(repo, pull.number, evidence=table)
    if disable.automatic and all(_has_recovered(sender, disable, target) for target in request.targets):
        disable = withdraw(repo, disable, pull, say("pulls", "recovered", tests=request.tests))
    # This comes last, since the next look skips a table that it knows.
    repo.save_disable(disable := disable.with_evidence(markers.digest(table)))
    return disable


def _has_recovered(repo: Repo, disable: Disable, target: Target) -> bool:
    rules = repo.config.automatic
    if disable.earlier_setbacks:
        rules = rules.model_copy(update={"recovered_passes": rules.recovered_passes * relapses.RECOVERY_FACTOR})
    runs = repo.history.test_runs_of([target.test], disable.opened_at - timedelta(days=rules.flaky_days))[target.test]
    history = [run for run in automatic.trusted(runs, rules) if run.job.branch == disable.request.observed.branch]
    return all(
        automatic.has_recovered([run for run in history if evidence.is_on([platform], run.job)], rules)
        for platform in target.platforms
    )
