"""What one of the bot's PRs disabled, as its commits prove, and whether that edit is still in force."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot import exclusions
from bot.context.repo import Repo
from bot.exclusions import Exclusion, Plan, Refusal
from bot.features.rediscovery import texts
from bot.git import cherry_pick
from bot.github import Pull, Rejected
from bot.lazy import cached_property
from bot.model.disable import AppliedChange, ChangeRequest, Target, undoing
from bot.model.history import grouped
from bot.pulls import branches, plan
from bot.pulls.seal import Sealed
from bot.tree import Tree

MAX_FILES = 100


@dataclass
class Edits:
    repo: Repo
    pull: Pull

    @cached_property
    def _first(self) -> cherry_pick.Commit:
        """The bot's own commit. Later ones are people's, and may bring in the entries of other branches."""
        sha = self.repo.github.pulls.commits(self.pull.number)[0].sha
        self.repo.clone.fetch(sha)
        return cherry_pick.read_commit(self.repo.clone.git, sha)

    @cached_property
    def before(self) -> Tree:
        return self.repo.clone.tree_at(self._first.parents[0])

    @cached_property
    def head(self) -> Tree:
        return self.repo.clone.tree_at(self.pull.head_sha)

    def proven(self, request: ChangeRequest, changes: Sequence[AppliedChange]) -> list[AppliedChange]:
        return [
            change
            for change in changes
            if plan.is_in_force(self.repo, request, change, self.head)
            and (request.force or change.per_job or not plan.is_in_force(self.repo, request, change, self.before))
        ]

    def is_named_after(self, request: ChangeRequest) -> bool:
        """Nobody can edit a PR's branch name, which holds a digest of the request that it was opened for."""
        return self.pull.head_branch.startswith(branches.branch_for(request))

    def confirmed(self, sealed: Sealed) -> Sealed | None:
        """The part of a sealed request that is surely this PR's, and was not copied from another."""
        if self.is_named_after(sealed.request):
            return sealed
        applied = self.proven(sealed.request, sealed.applied)
        return sealed.model_copy(update={"applied": applied}) if applied else None

    def from_diff(self) -> Sealed | None:
        """The request of a PR that has none in its body, or None if its commit shows no disable."""
        repo, rules, base = self.repo, self.repo.config.own_rules, self.repo.branch(self.pull.base_branch)
        before = self.before
        paths = cherry_pick.changed_paths(repo.clone.git, self._first.parents[0], self._first.sha)
        if len(paths) > MAX_FILES:
            return None
        after = repo.clone.tree_at(self._first.sha)
        added = self._added(before, after, paths)
        holds_only_lists = any(rule.base == base.branch for rule in rules)
        request = ChangeRequest(
            action="disable",
            observed=repo.branch(repo.ref.default_branch) if holds_only_lists else base,
            edited=base,
            targets=[],
            reason=next((entry.reason for entry in added), ""),
            tracker=next((entry.tracker for entry in added if entry.tracker.startswith("http")), ""),
        )
        for xfail in (False, True):
            request = request.model_copy(update={"xfail": xfail})
            asked = self._planned_again(request.with_targets(texts.targets_of(self.pull.body)))
            subjects = [change.subject for change in asked]  # a file may spell them in its own way
            named = {entry.test for entry in exclusions.list_exclusions(after, subjects, (), rules)} if asked else ()
            unnamed = (entry for entry in added if entry.test not in named)
            others = map(_change_of, grouped(unnamed, lambda entry: entry.test).values())
            if applied := [*asked, *self.proven(request, list(others))]:
                return Sealed(request=request.with_targets(change.target for change in applied), applied=applied)
        return None

    def _added(self, before: Tree, after: Tree, paths: Sequence[str]) -> Sequence[Exclusion]:
        rules = self.repo.config.own_rules
        if found := exclusions.exclusions_changed(before, after, paths, rules):
            return found.added
        # The commit changed something else too, as when a skip needs an import.
        old, new = (
            exclusions.list_exclusions(tree, rules=rules, files=files) if files else []
            for tree in (before, after)
            for files in [[path for path in paths if path in tree.paths()]]
        )
        had = {(entry.test, entry.file, entry.platforms) for entry in old}
        return [entry for entry in new if (entry.test, entry.file, entry.platforms) not in had]

    def _planned_again(self, request: ChangeRequest) -> list[AppliedChange]:
        """An entry may be wider than what was asked, and a trial must run the test where it had failed."""
        if not request.targets:
            return []
        made = plan.plan_edits(self.repo, plan.with_placeholder_tracker(self.repo, request), on=self.before)
        return self.proven(request, plan.applied_changes(request, made.changes)) if isinstance(made, Plan) else []

    def has_ended(self, request: ChangeRequest, change: AppliedChange) -> bool:
        """True if the test was deleted, or if nothing disables it now. A file that does not parse ends nothing."""
        repo, tree = self.repo, self.repo.tree(request.edited.branch)
        if change.defined and not plan.exists(repo, request, change.target):
            return True
        if plan.is_in_force(repo, request, change, tree):
            return False
        made = plan.plan_undo(repo, undoing(request, [change]))
        return isinstance(made, Refusal) and made.why in plan.NOTHING_TO_DO

    def was_defined(self, request: ChangeRequest, target: Target) -> bool:
        return plan.exists(self.repo, request, target) or plan.is_defined(self.head, target)

    def was_written_anew(self, request: ChangeRequest, change: AppliedChange) -> bool:
        """True if the test ran again after the merge, and the entries that disable it today are later ones."""
        repo, tree = self.repo, self.repo.tree(request.edited.branch)
        rules, asked = plan.rules_for(repo, request), change.target.platforms
        entries = exclusions.list_exclusions(tree, [change.subject], asked, rules, expected_failures=request.xfail)
        return bool(entries) and all(self._is_later(request, change, entry, tree.sha) for entry in entries)

    def _is_later(self, request: ChangeRequest, change: AppliedChange, entry: Exclusion, sha: str) -> bool:
        repo, pull = self.repo, self.pull
        try:
            ranges = repo.github.blames.ranges(sha, entry.file)
        except Rejected:
            return False
        last = next((own for own in ranges if own.first <= entry.line <= own.last), None)
        if not last or last.pull == pull.number or last.commit.oid in (pull.head_sha, pull.merge_commit_sha):
            return False
        if pull.merged_at and last.commit.authored_at < pull.merged_at:
            return False
        # A commit that only moved or reformatted the line had the entry in its parent.
        repo.clone.fetch(last.commit.oid)
        parents = cherry_pick.read_commit(repo.clone.git, last.commit.oid).parents
        return not any(plan.is_in_force(repo, request, change, repo.clone.tree_at(parent)) for parent in parents)


def _change_of(entries: Sequence[Exclusion]) -> AppliedChange:
    test, on = entries[0].test, sorted({str(platform) for entry in entries for platform in entry.platforms})
    return AppliedChange(
        target=Target(test=test, on=on), subject=test, on=on, files=sorted({entry.file for entry in entries})
    )
