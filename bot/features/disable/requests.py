"""Turns the words of a command into a change request."""

from collections.abc import Sequence

from bot import commands
from bot.context.invocation import Invocation
from bot.context.repo import Repo
from bot.features.triage import handover
from bot.model.disable import BranchRef, ChangeRequest, Target
from bot.model.history import TestRun

MAX_REASON = 500


def tracker(repo: Repo, invocation: Invocation, command: commands.Selection) -> str:
    """The ticket or issue that the command names, or else the issue that it was written on."""
    if not command.tracker.startswith("#"):
        given = command.tracker
    else:  # in "broken by #12" the number is the PR at fault, which tracks nothing
        issue = repo.github.issues.one(int(command.tracker[1:10]))
        given = issue.html_url if issue and issue.pull_request is None else ""
    if given or invocation.thread.is_pull or handover.is_kept_in(repo, invocation.thread.number):
        return given
    return f"{repo.url}/issues/{invocation.thread.number}"


def wait_days(command: commands.Selection) -> float:
    return command.period.total_seconds() / 86400 if command.period else 0


def request(
    command: commands.Selection,
    branch: BranchRef,
    targets: Sequence[Target],
    tracker: str,
    failures: Sequence[TestRun] = (),
) -> ChangeRequest:
    """The request on the branch where the tests failed. It has yet to be routed to the place of its edit."""
    return ChangeRequest(
        action="disable" if isinstance(command, commands.Disable) else "enable",
        observed=branch,
        edited=branch,
        targets=[target.failed_in(failures, branch.branch) if failures else target for target in targets],
        reason=command.reason[:MAX_REASON],
        tracker=tracker,
        files=list(command.files),
        jobs=sorted({run.job.name for run in failures}),
        force=command.force,
        xfail=command.xfail,
    )
