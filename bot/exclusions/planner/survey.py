"""Answers questions about many tests of one tree, and reads each file once for all of them."""

from collections.abc import Collection, Sequence

from bot.exclusions.conditions import own_words
from bot.exclusions.model import Effect, Exclusion, Test
from bot.exclusions.planner import inventory
from bot.exclusions.planner.lookup import Found, applied, entries_in, resolve
from bot.exclusions.rules import Rule
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, Platform
from bot.tree import Tree


def _by_name(workspace: Workspace, path: str) -> dict[str, list[Found]]:
    named: dict[str, list[Found]] = {}
    for found in entries_in(workspace, path):
        named.setdefault(found.entry.exclusion.test, []).append(found)
    return named


class Survey:
    def __init__(self, tree: Tree, rules: Sequence[Rule] = ()) -> None:
        self._tree, self._rules = tree, rules
        self._workspaces: dict[frozenset[str], Workspace] = {}

    def _workspace(self, platforms: Sequence[Platform] = ()) -> Workspace:
        words = own_words.asked_for(platforms)
        return self._workspaces.setdefault(words, Workspace(self._tree, self._rules, (), words))

    def definition_files(self, test: Test) -> list[str]:
        return sorted(resolve(self._workspace(), test).files())

    def exclusions(self, test: str, platforms: Sequence[Platform], *, expected_failures: bool) -> list[Exclusion]:
        """What `list_exclusions` gives for this test. Every entry of the tree is matched against it."""
        return inventory.exclusions(self._workspace(platforms), [test], platforms, expected_failures=expected_failures)

    def named_in(
        self, files: Collection[str], test: str, platforms: Sequence[Platform], *, expected_failures: bool
    ) -> list[Exclusion]:
        """Those of the test's exclusions that are in these files under just this name, which are quick to find."""
        workspace, effects = self._workspace(platforms), (Effect.SKIP, Effect.EXPECT_FAILURE)[: 1 + expected_failures]
        subject, listed = resolve(workspace, Test(test)), []
        for path in files:
            for found in workspace.learned(_by_name, path).get(test, ()):
                own = applied(workspace, found, subject)
                if own and own.entry.effect in effects and path in found.mechanism.files(workspace, subject):
                    where = own.entry.where & own.entry.read_when
                    if any(own.entry.reach <= where if on == ALL else where.is_about([on]) for on in platforms):
                        listed.append(own.entry.exclusion)
        return listed
