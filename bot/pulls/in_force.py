"""What a branch says about stored disables: whether their entries still hold, and where their tests are defined."""

from collections.abc import Sequence
from functools import cache

from bot.context.repo import Repo
from bot.exclusions import Exclusion
from bot.exclusions.planner.survey import Survey
from bot.exclusions.rules import Rule
from bot.model.disable import AppliedChange, ChangeRequest, Target
from bot.policy import entries, touches
from bot.pulls.plan import planner_test, rules_for, trees_with_tests
from bot.tree import Tree


def _vocabulary_of(content: bytes) -> touches.Vocabulary:
    vocabulary = touches.Vocabulary()
    vocabulary.add(content.decode(errors="replace"))
    return vocabulary


class Readings:
    """Lives for one job, so that a file with the entries of 500 disables is parsed once."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._surveys: list[tuple[Tree, Sequence[Rule], Survey]] = []
        self._vocabulary = cache(_vocabulary_of)

    def _survey(self, tree: Tree, rules: Sequence[Rule] = ()) -> Survey:
        for known, its_rules, survey in self._surveys:
            if known is tree and its_rules == rules:
                return survey
        self._surveys.append((tree, rules, survey := Survey(tree, rules)))
        return survey

    def definition_files(self, request: ChangeRequest, target: Target) -> list[str]:
        """Like `plan.exists`, and with the files."""
        return next(filter(None, (self.defined_in(tree, target) for tree in trees_with_tests(self._repo, request))), [])

    def defined_in(self, tree: Tree, target: Target) -> list[str]:
        return self._survey(tree).definition_files(planner_test(target))

    def may_be_disabled(self, request: ChangeRequest, change: AppliedChange, tree: Tree) -> bool:
        """False only if no entry is about the test, and the files that the change would edit do not name it."""
        survey, names = self._survey(tree, rules_for(self._repo, request)), {change.subject, *change.watched}
        words = [touches.words_of(name) for name in names]
        if any(self._vocabulary(tree.read(file) or b"").may_name(words) for file in change.files):
            return True
        return any(survey.exclusions(name, change.target.platforms, expected_failures=True) for name in names)

    def holding(self, request: ChangeRequest, change: AppliedChange, tree: Tree, *names: str) -> list[Exclusion]:
        """Entries in this tree that do what the change did, for its subject or else for one of `names`."""
        survey, asked = self._survey(tree, rules_for(self._repo, request)), change.target.platforms
        listed = survey.named_in(change.files, change.subject, asked, expected_failures=request.xfail)
        if not entries.in_force(listed, asked, change.platforms):
            listed = [
                entry
                for name in dict.fromkeys([change.subject, *names])
                for entry in survey.exclusions(name, asked, expected_failures=request.xfail)
            ]
        return [entry for entry in listed if entries.in_force([entry], asked, change.platforms)]
