"""What a merged PR put on its base branch, whichever way it was merged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot import exclusions, testnames
from bot.context.repo import Repo
from bot.exclusions import Exclusion
from bot.git import CommitTree, cherry_pick
from bot.git.cherry_pick import Commit
from bot.github import Pull
from bot.lazy import cached_property
from bot.model.disable import ChangeRequest, Disable, Target
from bot.pulls import own_commits

MAX_EXCLUSION_FILES = 30


@dataclass
class MergedPull:
    repo: Repo
    pull: Pull

    @cached_property
    def _landed(self) -> tuple[Commit, list[Commit]]:
        """The commit that the merge left at the tip, and the commits to pick."""
        repo, sha = self.repo, self.pull.merge_commit_sha
        own = repo.github.pulls.commits(self.pull.number)
        repo.clone.fetch(sha, depth=len(own) + 2)
        tip = cherry_pick.read_commit(repo.clone.git, sha)
        if len(tip.parents) > 1:
            commits = [cherry_pick.read_commit(repo.clone.git, listed.sha) for listed in own]
            if len(own) == self.pull.commits and all(len(commit.parents) == 1 for commit in commits):
                return tip, commits
            # Merges inside the PR may have resolved conflicts, so its change is taken as a whole.
            first = commits[0]
            return tip, [replace(tip, author=first.author, email=first.email, date=first.date)]
        # GitHub does not say whether it squashed or rebased. A rebase keeps each commit's message and date.
        kept = [(listed.message.split(), int(listed.authored_at.timestamp())) for listed in own]
        commits, commit = [], tip
        while (mark := (commit.message.split(), int(commit.date.split()[0]))) in kept and len(commit.parents) == 1:
            kept.remove(mark)
            commits.insert(0, commit)
            commit = cherry_pick.read_commit(repo.clone.git, commit.parents[0])
        return tip, commits or [tip]

    @property
    def commits(self) -> list[Commit]:
        return self._landed[1]

    @cached_property
    def own_disable(self) -> Disable | None:
        disable = self.repo.disables.get(self.pull.number)
        return None if disable and disable.in_persons_pull else disable

    @cached_property
    def requests(self) -> list[ChangeRequest]:
        """The PR's change as requests. The list is empty if the PR did more than disable or enable tests."""
        tip, commits = self._landed
        git, before = self.repo.clone.git, (tip if len(tip.parents) > 1 else commits[0]).parents[0]
        paths = cherry_pick.changed_paths(git, before, tip.sha)
        if len(paths) > MAX_EXCLUSION_FILES:
            return []
        own = self.own_disable
        if own and own_commits.is_own(self.repo, self.pull.head_sha):
            return [own.applied_request]  # another branch may allow a narrower edit than this PR made
        trees = CommitTree(git, before), CommitTree(git, tip.sha)
        if not (changed := exclusions.exclusions_changed(*trees, paths, self.repo.config.own_rules)):
            return []
        branch = self.repo.branch(self.pull.base_branch)
        return [
            ChangeRequest(
                action=action,
                observed=branch,
                edited=branch,
                targets=[Target(test=entry.test, on=list(map(str, entry.platforms))) for entry in entries],
                reason=entries[0].reason if action == "disable" else "",
                tracker=entries[0].tracker,
                files=paths,
                force=action == "disable" and self._overrides(trees[0], entries),
            )
            for action, entries in (("enable", changed.removed), ("disable", changed.added))
            if entries
        ]

    def _overrides(self, before: CommitTree, added: Sequence[Exclusion]) -> bool:
        """True if the PR disabled a test that something else had disabled already, as `force` does."""
        rules = self.repo.config.own_rules
        earlier = exclusions.list_exclusions(
            before, [entry.test for entry in added], (), rules, expected_failures=False
        )
        return any(
            all(any(old.covers(new) for old in other.platforms) for new in entry.platforms)
            for entry in added
            for other in earlier
            if testnames.matches(other.test, entry.test)
        )
