"""Which feature wants which event or command."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bot import commands, events
from bot.config import ConfigError
from bot.events import Event, RepoEvent
from bot.features import (
    comments,
    disable,
    flakes,
    installations,
    inventory,
    probes,
    replies,
    retest,
    status,
    summary,
    trackers,
    upkeep,
    verify,
)
from bot.features.backport import triggers as backport
from bot.features.ci import intake, origins
from bot.features.context import Later, Repo, Runtime
from bot.features.pulls import publishing
from bot.features.watch import acting as watch
from bot.github import Suspended, Unavailable

Handler = Callable[[Repo, Any], None]

COMMANDS: comments.Handlers = {
    commands.Backport: backport.on_command,
    commands.Disable: disable.on_disable,
    commands.Enable: disable.on_enable,
    commands.Help: comments.on_help,
    commands.Keep: probes.on_keep,
    commands.Retest: retest.on_command,
    commands.Status: status.on_command,
    commands.Summary: summary.on_command,
}

# These run whatever the config says, because they are how the bot tells people that it is off or broken.
ALWAYS: dict[type[Event], Handler] = {
    events.Commented: partial(comments.on_comment, handlers=COMMANDS),
    events.GaveUp: replies.on_gave_up,
    events.Pushed: installations.check_config,
    events.Upkeep: installations.check_config,
}

WHILE_ENABLED: dict[type[Event], tuple[Handler, ...]] = {
    events.BackportDue: (backport.on_due,),
    events.CheckFinished: (intake.on_check,),
    events.CommitRead: (
        retest.on_results,
        summary.on_results,
        verify.on_results,
        probes.on_results,
        upkeep.on_results,
        watch.on_results,
    ),
    events.Installed: (inventory.on_occasion, intake.on_installed),
    events.IssueChanged: (trackers.on_issue,),
    events.JobFailed: (intake.on_job_failed,),
    events.Proposed: (trackers.on_proposed, inventory.on_proposed),
    events.PullChanged: (
        origins.on_pull,
        upkeep.on_pull,
        probes.on_pull,
        publishing.on_pull,
        summary.on_pull,
        backport.on_pull,
    ),
    events.Pushed: (origins.on_push, upkeep.on_push, inventory.on_push, backport.on_new_branch),
    events.RunFinished: (intake.on_run,),
    events.StatusFinished: (intake.on_status,),
    events.TakeStock: (inventory.take_stock, flakes.on_take_stock),
    events.Upkeep: (
        inventory.on_occasion,
        retest.on_results,
        upkeep.on_upkeep,
        probes.on_upkeep,
        watch.on_upkeep,
        backport.on_upkeep,
    ),
}

ABOUT_THE_APP: dict[type[Event], Callable[[Runtime, Any, Later], None]] = {
    events.InstallationChanged: installations.on_installation,
    events.RepositoryChanged: installations.on_repository,
}


def handle(runtime: Runtime, event: Event, later: Later) -> None:
    if about_the_app := ABOUT_THE_APP.get(type(event)):
        about_the_app(runtime, event, later)
    elif isinstance(event, RepoEvent):
        recheck = isinstance(event, events.Upkeep | events.Installed)
        if ref := installations.current(runtime, event.repo, recheck=recheck):
            repo = Repo(runtime, ref, later)
            with repo.ahead:  # nothing that a job began outlives it
                _handle_in(repo, event)


def _handle_in(repo: Repo, event: RepoEvent) -> None:
    if always := ALWAYS.get(type(event)):
        always(repo, event)
    try:
        handlers = WHILE_ENABLED[type(event)] if type(event) in WHILE_ENABLED and repo.config.enabled else ()
    except ConfigError:
        return  # `installations.check_config` reports it
    faults = []
    for handler in handlers:
        try:
            handler(repo, event)
        except (Unavailable, Suspended):
            raise
        except Exception as fault:  # one feature's fault must not starve the others
            faults.append(fault)
    if faults:
        raise faults[0]


def apology(event: Event, job_id: str, cause: str) -> events.GaveUp | None:
    """For a job that has failed for good, if someone is waiting for it."""
    if isinstance(event, events.Commented):
        return events.GaveUp(
            repo=event.repo, number=event.thread.number, thread=event.thread, job_id=job_id, cause=cause
        )
    if isinstance(event, events.BackportDue):
        return events.GaveUp(repo=event.repo, number=event.number, job_id=job_id, cause=cause)
    return None
