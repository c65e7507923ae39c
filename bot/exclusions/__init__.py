"""Turns a read-only tree into a plan of edits that disable or enable tests."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from bot.exclusions.conditions import own_words
from bot.exclusions.formats.registry import mechanisms
from bot.exclusions.job_inputs import workflows
from bot.exclusions.model import (
    Change,
    Choice,
    CiRepository,
    Considered,
    Difference,
    Edit,
    Effect,
    Evidence,
    Exclusion,
    Job,
    Plan,
    Refusal,
    RefusalKind,
    Request,
    Test,
)
from bot.exclusions.planner import builder, commit_diff, disable, enable, inventory, vocabulary
from bot.exclusions.planner import explain as explaining
from bot.exclusions.planner.flaws import Audit, Flaw, FlawKind
from bot.exclusions.planner.lookup import resolve
from bot.exclusions.planner.patch import patch
from bot.exclusions.workspace import Workspace
from bot.platforms import Platform
from bot.tree import Tree

if TYPE_CHECKING:
    from bot.exclusions.formats.lit.expectations import StaleTerm
    from bot.exclusions.rules import Rule

__all__ = [
    "Audit",
    "Change",
    "Choice",
    "CiRepository",
    "Considered",
    "Difference",
    "Edit",
    "Effect",
    "Evidence",
    "Exclusion",
    "Flaw",
    "FlawKind",
    "Job",
    "Plan",
    "Refusal",
    "RefusalKind",
    "Request",
    "Test",
    "Why",
    "audit",
    "audit_report",
    "conventions",
    "definition_files",
    "exclusions_changed",
    "explain",
    "features",
    "is_defined",
    "list_exclusions",
    "patch",
    "plan_disable",
    "plan_enable",
    "plan_removal",
    "stale_terms",
    "unreadable_workflows",
    "workflow_of",
]

Why = RefusalKind  # its name in the first release


def plan_disable(tree: Tree, request: Request, rules: Sequence["Rule"] = ()) -> Plan | Refusal:
    return builder.plan(tree, request, rules, disable.disable)


def plan_enable(tree: Tree, request: Request, rules: Sequence["Rule"] = ()) -> Plan | Refusal:
    return builder.plan(tree, request, rules, enable.enable)


def explain(tree: Tree, request: Request, rules: Sequence["Rule"] = ()) -> list[Considered]:
    """Every place that a disable of the request's tests would consider, the best first for each failing job."""
    draft = builder.PlanBuilder(builder.workspace_for(tree, request, rules), request)
    return [row for test in request.tests for row in explaining.explain(draft, test)]


def workflow_of(tree: Tree, job: str) -> str:
    """The path of the workflow file that starts a job of this name, or an empty string."""
    return next((found.chain[0] for found in workflows.find(Workspace(tree), job)), "")


def unreadable_workflows(tree: Tree) -> list[str]:
    """For each workflow file that does not parse, its path, line and problem."""
    workspace = Workspace(tree)
    return [str(problem) for problem in workflows.unreadable(workspace)]


def list_exclusions(
    tree: Tree,
    tests: Sequence[str] = (),
    platforms: Sequence[Platform] = (),
    rules: Sequence["Rule"] = (),
    files: Sequence[str] = (),
    skipped: list[str] | None = None,
    *,
    expected_failures: bool = True,
    job: Job | None = None,
    ci: CiRepository | None = None,
) -> list[Exclusion]:
    """The tree's exclusions. With platforms, only those about one of them; `ALL` means those that hold everywhere.

    With a job, only those that it may obey; `ci` is its repository, if that is another one. Each file that does not
    parse is appended to `skipped`, with its line.
    """
    workspace = Workspace(tree, rules, tuple(files), own_words.asked_for(platforms), ci, (job,) if job else ())
    found = inventory.exclusions(workspace, tests, platforms, expected_failures=expected_failures, job=job)
    if skipped is not None:
        skipped += map(str, workspace.unreadable.values())
    return found


def audit(
    tree: Tree, rules: Sequence["Rule"] = (), files: Sequence[str] = (), skipped: list[str] | None = None
) -> list[Flaw]:
    """The entries that can be removed without changing which tests run. With files, only the entries in those.

    A sentence is appended to `skipped` for each thing that kept a part of the repository from being judged.
    """
    report = audit_report(tree, rules, files)
    if skipped is not None:
        skipped += report.skipped
    return report.flaws


def audit_report(tree: Tree, rules: Sequence["Rule"] = (), files: Sequence[str] = ()) -> Audit:
    """Like `audit`, and with what `list_exclusions` would give, so that the files are read only once."""
    from bot.exclusions.planner import audit as auditing  # it is imported only when it is needed, as formats are

    return auditing.audit(Workspace(tree, rules, tuple(files)))


def plan_removal(tree: Tree, flaws: Sequence[Flaw], rules: Sequence["Rule"] = ()) -> Plan | Refusal:
    """Removes these entries and no others. The plan has a change for each that goes, and a note for the rest."""
    from bot.exclusions.planner import removal

    return removal.plan(Workspace(tree, rules, tuple(dict.fromkeys(flaw.entry.file for flaw in flaws))), flaws)


def definition_files(tree: Tree, test: Test) -> list[str]:
    return sorted(resolve(Workspace(tree), test).files())


def is_defined(tree: Tree, test: Test) -> bool:
    return bool(definition_files(tree, test))


def stale_terms(tree: Tree, test: Test, job: Platform, job_name: str) -> list["StaleTerm"]:
    """The `XFAIL` terms that may be why the test's pass in this job was unexpected."""
    from bot.exclusions.formats.lit import directives  # formats are imported only when they are needed

    workspace = Workspace(tree)
    return directives.stale_terms(workspace, resolve(workspace, test), job, job_name)


def exclusions_changed(
    before: Tree, after: Tree, paths: Collection[str], rules: Sequence["Rule"] = ()
) -> Difference | None:
    """The exclusions that a commit added and removed, or None when it changed anything else in these paths."""
    return commit_diff.difference(Workspace(before, rules), Workspace(after, rules), paths)


def features(tree: Tree, words: Collection[str] = ()) -> set[str]:
    """Platform names that only this repository knows, for `platforms.parse`.

    Those of its lit suites are always there. Each of `words` is there if the repository's guards use it as a platform.
    """
    workspace = Workspace(tree)
    declared = {name for mechanism in mechanisms(workspace) for name in mechanism.features(workspace)}
    return declared | vocabulary.used_as_platforms(workspace, {word.lower() for word in words} - declared)


def conventions(tree: Tree) -> list[dict[str, object]]:
    """What can be learned from the repository, as rules for a config file."""
    workspace = Workspace(tree)
    return [rule for mechanism in mechanisms(workspace) for rule in mechanism.conventions(workspace)]
