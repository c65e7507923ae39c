"""A read-only tree to a plan of edits that switch tests off or on."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from bot.exclusions import commits, disabling, drafting, enabling, listing
from bot.exclusions.model import Change, Choice, Difference, Edit, Exclusion, Plan, Refusal, Request, Test, Why
from bot.exclusions.patches import patch
from bot.exclusions.repository import Repository
from bot.exclusions.subjects import subject_of
from bot.exclusions.table import mechanisms
from bot.platforms import Platform
from bot.tree import Tree

if TYPE_CHECKING:
    from bot.exclusions.rules import Rule

__all__ = [
    "Change",
    "Choice",
    "Difference",
    "Edit",
    "Exclusion",
    "Plan",
    "Refusal",
    "Request",
    "Test",
    "Why",
    "conventions",
    "definition_files",
    "exclusions_changed",
    "features",
    "is_defined",
    "list_exclusions",
    "patch",
    "plan_disable",
    "plan_enable",
]


def plan_disable(tree: Tree, request: Request, rules: Sequence["Rule"] = ()) -> Plan | Refusal:
    return drafting.plan(tree, request, rules, disabling.disable)


def plan_enable(tree: Tree, request: Request, rules: Sequence["Rule"] = ()) -> Plan | Refusal:
    return drafting.plan(tree, request, rules, enabling.enable)


def list_exclusions(
    tree: Tree,
    tests: Sequence[str] = (),
    platforms: Sequence[Platform] = (),
    rules: Sequence["Rule"] = (),
    files: Sequence[str] = (),
    skipped: list[str] | None = None,
    *,
    expected_failures: bool = True,
) -> list[Exclusion]:
    """With platforms, the entries that are about one of them; `ALL` asks for those that hold everywhere.

    `skipped` is told of each file that does not parse, with its line.
    """
    repo = Repository(tree, rules, tuple(files))
    found = listing.exclusions(repo, tests, platforms, expected_failures=expected_failures)
    if skipped is not None:
        skipped += map(str, repo.unreadable.values())
    return found


def definition_files(tree: Tree, test: Test) -> list[str]:
    return sorted({one.file for one in subject_of(Repository(tree), test).definitions})


def is_defined(tree: Tree, test: Test) -> bool:
    return bool(definition_files(tree, test))


def exclusions_changed(
    before: Tree, after: Tree, paths: Collection[str], rules: Sequence["Rule"] = ()
) -> Difference | None:
    """None when the commit that changed these paths did anything besides exclusions and their comments."""
    return commits.difference(Repository(before, rules), Repository(after, rules), paths)


def features(tree: Tree) -> set[str]:
    """Platform names that only this repository knows, for `platforms.parse`."""
    repo = Repository(tree)
    return {name for way in mechanisms(repo) for name in way.features(repo)}


def conventions(tree: Tree) -> list[dict[str, object]]:
    """What can be learned from the repository, as rules for a config file."""
    repo = Repository(tree)
    return [rule for way in mechanisms(repo) for rule in way.conventions(repo)]
