"""Sends each event and command to its handlers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bot import commands, events
from bot.ci import ingest, job_platforms, merge_queue, origins
from bot.config import ConfigError
from bot.context.repo import OutOfReach, Repo
from bot.context.runtime import Later, Runtime
from bot.dry_run import DryRunRefused
from bot.events import Event, RepoEvent
from bot.features import commands as command_handlers
from bot.features import (
    installations,
    keep,
    reconcile,
    relay,
    retest,
    start_ci,
    status,
    summary,
    tracking,
    verify,
)
from bot.features.auto_disable import handlers as auto_disable
from bot.features.auto_disable import rules as automatic_rules
from bot.features.backport import handlers as backport
from bot.features.dashboard_data import flakes, inventory
from bot.features.disable import handlers as disable
from bot.features.rediscovery import search as rediscovery
from bot.features.reenable import handlers as reenable
from bot.features.reenable import relapse
from bot.features.sweep import clean_up, rounds
from bot.features.sweep import handlers as sweep
from bot.features.triage import clues, handover, issue_index, outages
from bot.github import Suspended, Unavailable
from bot.pulls.isolation import MAX_PASSING
from bot.wording import say

Handler = Callable[[Repo, Any], None]

COMMANDS: command_handlers.Handlers = {
    commands.Backport: backport.on_command,
    commands.Disable: disable.on_disable,
    commands.Enable: disable.on_enable,
    commands.Help: command_handlers.on_help,
    commands.Keep: keep.on_command,
    commands.Retest: retest.on_command,
    commands.Status: status.on_command,
    commands.Summary: summary.on_command,
    commands.Sweep: sweep.on_command,
}

# These run whatever the config says, because they are how the bot reports a disabled or broken config.
ALWAYS: dict[type[Event], Handler] = {
    events.Commented: partial(command_handlers.on_comment, handlers=COMMANDS),
    events.GaveUp: command_handlers.on_gave_up,
    events.StillWaiting: command_handlers.on_still_waiting,
    events.Installed: installations.check_config,
    events.Pushed: installations.check_config,
    events.Reconcile: installations.check_config,
}

WHILE_ENABLED: dict[type[Event], tuple[Handler, ...]] = {
    events.BackportDue: (backport.on_due,),
    events.CheckFinished: (ingest.on_check,),
    events.CommitRead: (
        retest.on_results,
        outages.on_results,
        summary.on_results,
        verify.on_results,
        reenable.on_results,
        rounds.on_results,
        reconcile.on_results,
        relapse.on_results,
        auto_disable.on_results,
        relay.on_results,
        handover.on_results,
    ),
    events.Installed: (
        automatic_rules.store,
        installations.note_first_read,
        inventory.request_refresh,
        ingest.on_installed,
    ),
    events.IssueChanged: (tracking.on_issue, issue_index.on_issue, outages.on_issue),
    events.JobFailed: (ingest.on_job_failed,),
    events.LogDue: (ingest.on_log_due,),
    events.LookUp: (clues.on_look_up,),
    events.Proposed: (tracking.on_proposed, inventory.on_proposed),
    events.PullChanged: (
        origins.on_pull,
        merge_queue.on_pull,
        start_ci.on_pull,
        relapse.on_pull,
        reconcile.on_pull,
        reenable.on_pull,
        rounds.on_pull,
        reconcile.delete_merged_branch,
        summary.on_pull,
        backport.on_pull,
    ),
    events.Pushed: (
        automatic_rules.store,
        job_platforms.correct_history,
        origins.on_push,
        merge_queue.on_push,
        reconcile.on_push,
        inventory.on_push,
        backport.on_new_branch,
    ),
    events.ReadElsewhere: (verify.on_results_elsewhere, reenable.on_results_elsewhere, reconcile.on_results_elsewhere),
    events.RunFinished: (ingest.on_run,),
    events.StatusFinished: (ingest.on_status,),
    events.SummaryDue: (summary.on_due,),
    events.TrackerReplaced: (tracking.on_replaced,),
    events.SweepDue: (sweep.on_due,),
    events.RefreshInventory: (inventory.on_refresh, flakes.on_refresh),
    events.Reconcile: (
        automatic_rules.store,
        installations.ask_for_first_read,
        rediscovery.on_reconcile,
        job_platforms.correct_history,
        inventory.request_refresh,
        retest.on_results,
        relay.cut_off_unreachable,
        reconcile.on_reconcile,
        reenable.on_reconcile,
        relapse.on_reconcile,
        auto_disable.on_reconcile,
        outages.on_reconcile,
        backport.on_reconcile,
        rounds.on_reconcile,
        clean_up.on_reconcile,
        sweep.on_reconcile,
        handover.on_reconcile,
    ),
}

ABOUT_THE_APP: dict[type[Event], Callable[[Runtime, Any, Later], None]] = {
    events.InstallationChanged: installations.on_installation,
    events.RepositoryChanged: installations.on_repository,
}


def handle(runtime: Runtime, event: Event, later: Later) -> None:
    if about_the_app := ABOUT_THE_APP.get(type(event)):
        about_the_app(runtime, event, later)
        return
    recheck = isinstance(event, events.Reconcile | events.Installed)
    if isinstance(event, RepoEvent) and (ref := installations.current(runtime, event.repo, recheck=recheck)):
        repo = Repo(runtime, ref, later)
        repo.is_routine = isinstance(event, events.Reconcile | events.RefreshInventory)
        with repo.ahead:  # waits for the job's prefetches, so that none outlives it
            _handle_in(repo, event)


def _handle_in(repo: Repo, event: RepoEvent) -> None:
    rediscovery.before_first_job(repo, event)
    if always := ALWAYS.get(type(event)):
        always(repo, event)
    try:
        handlers = WHILE_ENABLED[type(event)] if type(event) in WHILE_ENABLED and repo.config.enabled else ()
    except ConfigError:
        return  # `installations.check_config` reports it
    faults: list[Exception] = []
    for handler in handlers:
        try:
            handler(repo, event)
        except Suspended:
            raise
        except Unavailable as error:
            # GitHub may fail for one PR alone, hour after hour. Any other job is retried whole, and keeps its order.
            faults.append(error)
            if error.retry_after or len(faults) >= MAX_PASSING or not isinstance(event, events.Reconcile):
                raise
        except OutOfReach:
            continue  # the next reconciliation cuts that disable off from its other repository, and says so
        except DryRunRefused as refused:
            repo.note("declined", say("commands", "dry_run", write=refused.write))
        except Exception as fault:  # one handler's error must not stop the others
            faults.append(fault)
    if faults:
        raise faults[0]


def apology(event: Event, job_id: str, cause: str) -> events.GaveUp | None:
    """The event that tells a waiting person that their job failed for good, or None if nobody is waiting."""
    if isinstance(event, events.Commented):
        return events.GaveUp(
            repo=event.repo, number=event.thread.number, thread=event.thread, job_id=job_id, cause=cause
        )
    if isinstance(event, events.BackportDue):
        return events.GaveUp(repo=event.repo, number=event.number, job_id=job_id, cause=cause)
    return None
