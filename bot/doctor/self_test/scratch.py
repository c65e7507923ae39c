"""Makes sure that a repository holds no work, and leaves it as it was found."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from bot.config import ConfigError
from bot.doctor.connection import Connection
from bot.doctor.diagnosis import CannotExamine
from bot.doctor.self_test import fixture
from bot.doctor.self_test.findings import words
from bot.doctor.self_test.waiting import NotSeen, Patience
from bot.git import GitError, cherry_pick
from bot.github import GitHubError, Pull, Run
from bot.github.operating import Housekeeping
from bot.github.permissions import PERMISSIONS

MAX_COMMITS = 3
MAX_README_BYTES = 2000
CLEAN_UP_SECONDS = 180
# What GitHub offers to put into a new repository.
_STARTER_FILE = re.compile(r"README(?:\.md)?|LICENSE|\.gitignore")


class Scratch:
    def __init__(self, connection: Connection, patience: Patience) -> None:
        self._connection, self._repo = connection, connection.repo
        self._patience = patience.at_most(CLEAN_UP_SECONDS)
        self._default = self._repo.ref.default_branch
        self.housekeeping = Housekeeping(self._repo.github.installation, self._repo.ref.full_name)

    def require_usable(self) -> None:
        """Raise unless the self-test may and can work here. What an interrupted one left behind is no obstacle."""
        connection, name = self._connection, self._repo.ref.full_name
        branches = self._repo.clone.branches()
        if self._default not in branches:
            raise CannotExamine(words("empty", name=name))
        if work := list(self._other_work(branches)):
            raise CannotExamine(words("holds_work", name=name, work=work))
        needed = {permission: level for permission, (level, _) in PERMISSIONS.items()} | {"workflows": "write"}
        if lacking := [f"{key}: {level}" for key, level in needed.items() if not connection.is_granted(key, level)]:
            raise CannotExamine(words("lacks", lacking=lacking, url=connection.installation["html_url"]))
        if connection.about.get("archived"):
            raise CannotExamine(words("archived", name=name))
        try:
            if self._repo.config.dry_run:
                raise CannotExamine(words("dry_run"))
        except ConfigError as error:
            raise CannotExamine(words("broken_config", error=str(error))) from None

    def _other_work(self, branches: dict[str, str]) -> Iterator[str]:
        clone, start = self._repo.clone, self._without_fixture(branches[self._default])
        tree = clone.tree_at(start)
        names = clone.git.text("ls-tree", "--name-only", start).splitlines()
        files = [name for name in names if not _STARTER_FILE.fullmatch(name)]
        for name in (name for name in names if name.startswith("README") and name not in files):
            files += [name] if (text := tree.read(name)) is None or len(text) > MAX_README_BYTES else []
        found = {
            "file": files,
            "branch": [name for name in branches if name != self._default and not fixture.is_own_branch(name)],
            "tag": [
                row.partition("refs/tags/")[2] for row in clone.git.text("ls-remote", "--refs", "--tags").splitlines()
            ],
            "pull request": [pull.number for pull in islice(self._pulls(own=False), 3)],
            "issue": [issue.number for issue in islice(self.housekeeping.every_issue(), 3)],
        }
        yield from (words("work", kind=kind, names=items) for kind, items in found.items() if items)
        if self._has_history(start):
            yield words("history", most=MAX_COMMITS)
        if self._connection.about.get("fork"):
            yield words("fork")

    def _has_history(self, sha: str) -> bool:
        for _ in range(MAX_COMMITS):
            self._repo.clone.fetch(sha)
            if len(parents := cherry_pick.read_commit(self._repo.clone.git, sha).parents) != 1:
                return bool(parents)
            sha = parents[0]
        return True

    def _without_fixture(self, sha: str) -> str:
        """The commit before the self-test's, if `sha` is that. An amended one has a person for its committer."""
        self._repo.clone.fetch(sha)
        commit, bot = cherry_pick.read_commit(self._repo.clone.git, sha), self._repo.bot
        if (commit.author, commit.message.strip(), len(commit.parents)) != (bot, fixture.SUBJECT, 1):
            return sha
        committer = cherry_pick.committer_of(self._repo.clone, sha)
        return commit.parents[0] if committer in (bot, "GitHub", "GitHub Enterprise") else sha

    def _pulls(self, *, own: bool) -> Iterator[Pull]:
        for pull in self.housekeeping.every_pull():
            if own == (pull.author == self._repo.bot and fixture.is_own_branch(pull.head_branch)):
                yield pull

    def clean(self) -> list[str]:
        """Remove what any self-test made here. Returns what is left, each with its cause."""
        steps: dict[str, Callable[[], bool]] = {
            "pull requests": self._close_pulls,
            "branches": self._delete_branches,
            "commit": self._restore_default_branch,
            "workflow runs": self._delete_runs,
        }
        left = []
        for what, step in steps.items():
            try:
                self._patience.until(f"the {what} to go", step)
            except (GitHubError, GitError, NotSeen, CannotExamine) as error:
                left.append(words("left", what=what, cause=str(error)))
        self._repo.forget_tree(self._default)
        return left

    def _close_pulls(self) -> bool:
        for pull in [pull for pull in self._pulls(own=True) if pull.is_open]:
            self._repo.github.pulls.update(pull.number, state="closed")
        return True

    def _delete_branches(self) -> bool:
        for name in filter(fixture.is_own_branch, self._repo.clone.branches()):
            self._repo.github.commits.delete_branch(name)
        return not any(map(fixture.is_own_branch, self._repo.clone.branches()))

    def _restore_default_branch(self) -> bool:
        head = self._repo.clone.branches()[self._default]
        if (start := self._without_fixture(head)) != head:
            self._repo.github.commits.move_branch(self._default, start)
        elif fixture.WORKFLOW in self._repo.clone.tree_at(head).paths():
            raise CannotExamine(words("pushed_meanwhile", branch=self._default))
        return True

    def _delete_runs(self) -> bool:
        """A run can be deleted only once it has ended."""
        runs: list[Run] = list(filter(fixture.workflow_of, self._repo.github.checks.runs()))
        for run in runs:
            (self.housekeeping.delete_run if run.status == "completed" else self.housekeeping.cancel_run)(run.id)
        return all(run.status == "completed" for run in runs)
