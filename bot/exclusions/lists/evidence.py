"""Decides how sure it is that the failing job obeys a list, from its log and from the trace of its file."""

from bot.exclusions import rule_matching
from bot.exclusions.job_inputs import log_evidence, views, workflows
from bot.exclusions.job_inputs.evidence import Finding, file_finding, finding, is_read_by_a_runner
from bot.exclusions.lists.model import NameList
from bot.exclusions.mechanism import Goal
from bot.exclusions.model import Effect, Evidence, Job
from bot.exclusions.workspace import Workspace
from bot.testnames import glob_matches

MAX_COMPARED = 300  # entries that are compared with the tests that ran


def list_finding(workspace: Workspace, names: NameList, goal: Goal) -> Finding:
    found = _by_container(names, goal) or _by_job(workspace, names, goal)
    is_described = bool(rule_matching.describing(workspace.rules, names.source.path))
    # A rule that only describes a list says that it is in use, but not that this job reads it.
    if not found.is_confirmed and (goal.steered or (is_described and not goal.job)):
        return finding(Evidence.TOLD if goal.steered else Evidence.CONSUMED, "told", file=names.source.path)
    return found


def _by_container(names: NameList, goal: Goal) -> Finding | None:
    """A case that failed inside a CTest test obeys only the list from which that test's filter is built."""
    container = goal.subject.test.container
    if not container or container == goal.subject.name or not names.containers:
        return None
    fitting = [glob for glob in names.containers if glob_matches(glob, container)]
    if not fitting:
        return finding(Evidence.RULED_OUT, "other_container", container=container)
    is_telling = any(glob.strip("*_-.") for glob in fitting)
    return finding(Evidence.SEEN, "container_seen", container=container) if is_telling else None


def _in_workflow(workspace: Workspace, names: NameList, job: Job | None) -> Finding:
    """An option in a workflow is obeyed by the job whose step holds it, and by no other job."""
    path, ids = names.source.path, sorted(names.jobs)
    if not job:
        return finding(Evidence.CONSUMED, "in_steps", file=path, ids=ids)
    if workspace.ci:
        return finding(Evidence.RULED_OUT, "other_repository", job=job.name, repository=workspace.ci.name)
    runs = workspace.learned(workflows.find, job.name, job.workflow)
    holding = [run.chain[-1] == path and run.id in ids for run in runs]
    if runs and all(holding):
        return finding(Evidence.TRACED, "own_step", job=job.name, file=path)
    if runs and not any(holding):
        return finding(Evidence.RULED_OUT, "other_job", job=job.name, ids=ids)
    return finding(Evidence.UNKNOWN, "not_followed", job=job.name, file=path)


def _by_job(workspace: Workspace, names: NameList, goal: Goal) -> Finding:
    job, path = goal.job, names.source.path
    traced = _in_workflow(workspace, names, job) if names.jobs else file_finding(workspace, path, job)
    if not job or traced.evidence is Evidence.RULED_OUT:
        return traced
    skips = (item for item in names.items if (item.effect or names.effect) is Effect.SKIP and not item.instances)
    in_force = [item for item in skips if item.where.certain.covers(job.platform) and not item.within]
    # The plan may just have added the request's other tests, which the log cannot know of.
    asked = [test.name for test in goal.request.tests if test.name != goal.subject.name]
    earlier = (item.text for item in in_force if not any(names.matching.names(item.text, test) for test in asked))
    entries = _at_the_time(workspace, names, list(dict.fromkeys(earlier)), traced)
    # The run may be older than an entry, so one entry that was ignored outweighs neither a trace nor a build file.
    enough = 2 if traced.is_confirmed or is_read_by_a_runner(names.source.path) else 1
    if len(ran := _ran(names, entries, job, goal.subject.name)) >= enough:
        return finding(Evidence.RULED_OUT, "entries_ran", job=job.name, tests=ran)._replace(may_be_stale=True)
    if filters := log_evidence.excluded(job, names.matching):
        logged = sum(any(log_evidence.holds(value, entry) for value in filters) for entry in entries)
        if not logged and len(entries) >= enough:
            return finding(Evidence.RULED_OUT, "filter_lacks", job=job.name)._replace(may_be_stale=True)
        if logged and logged >= len(entries) - 1 and 2 * logged > len(entries):
            return (
                traced._replace(evidence=Evidence.SEEN)
                if traced.is_confirmed
                else finding(Evidence.SEEN, "filter_seen", job=job.name)
            )
    return traced


def _at_the_time(workspace: Workspace, names: NameList, entries: list[str], traced: Finding) -> list[str]:
    """The entries that the job could have obeyed. A superproject runs a commit that may be far behind the branch."""
    if workspace.ci and workspace.ci.mount and not workspace.ci.pinned:
        return [] if traced.is_confirmed else entries
    if not (pin := views.at_pin(workspace)):
        return entries
    place = pin.tree.place_of(views.path_at_pin(workspace, names.source.path))
    then = pin.workspace.source(place) if place and traced.is_as_at_pin else None
    # An entry that is written more often now was added for another platform.
    return [entry for entry in entries if then and then.text.count(entry) >= max(1, names.source.text.count(entry))]


def _ran(names: NameList, entries: list[str], job: Job, failed: str) -> list[str]:
    """For each entry that did not stop its test in this job, that test."""
    others = [test for test in job.ran if test != failed]
    found = (
        next((test for test in others if names.matching.matches(entry, test)), "") for entry in entries[:MAX_COMPARED]
    )
    return list(dict.fromkeys(filter(None, found)))
