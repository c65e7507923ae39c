"""One repository as a handler sees it: its GitHub API, clone, config and stored data."""

import threading
import time
from datetime import datetime, timedelta
from fnmatch import fnmatchcase

from bot import attempt, config
from bot.config import Config
from bot.context.runtime import Later, Runtime
from bot.dry_run import WriteGuard
from bot.events import Event, RepoRef
from bot.git import CommitTree
from bot.git.clone import Clone, NoSuchBranch
from bot.github import Suspended
from bot.github.repository import Repository
from bot.lazy import ReadAhead, cached_property
from bot.model.disable import BranchRef, Disable
from bot.policy import privacy
from bot.store import Activity, Entry, History, Repositories
from bot.store.activity import Outcome
from bot.store.repositories import FormerName
from bot.tree import MemoryTree, Tree
from bot.wording import Markdown

CONFIG_SECONDS = 60  # how long background work may use a cached config; a command always reads it again
ORGANISATION_SECONDS = 600


class Declined(Exception):
    """Ends a command with this answer."""

    def __init__(self, answer: Markdown) -> None:
        super().__init__(answer)
        self.answer = answer


class OutOfReach(Exception):
    """A stored request refers to a repository that the App has left, or whose facts may no longer be told here."""


class Repo:
    """A `Repo` lives for one job, and fetches each branch at most once."""

    def __init__(self, runtime: Runtime, ref: RepoRef, later: Later) -> None:
        self.runtime, self.ref, self._later = runtime, ref, later
        self.now = runtime.now
        self.guard = WriteGuard(lambda: self.config.dry_run)
        self.github = Repository(runtime.app.installation(ref.installation_id), ref.full_name, self.guard)
        self.url = f"{runtime.settings.github_url}/{ref.full_name}"
        self.clone = self._clone_of(ref)
        self.history = History(runtime.database, ref.id)
        self.records = runtime.records(ref.id)
        self.disables = runtime.disables(ref.id)
        self.ahead = ReadAhead()
        self.interactive = False  # when a person is waiting, an API request is spent to avoid a git fetch
        self.is_routine = False  # so it is in the hourly work, where a branch has seldom moved
        self._trees: dict[str, CommitTree] = {}
        self._fetching: dict[str, threading.Lock] = {}
        self._others: dict[int, Repo] = {ref.id: self}

    def _clone_of(self, ref: RepoRef) -> Clone:
        settings = self.runtime.settings
        url = f"{settings.github_url}/{ref.full_name}.git"
        return Clone(settings.data_dir / "clones" / f"{ref.id}.git", url, self.github.installation.token, self.guard)

    @property
    def bot(self) -> str:
        """The bot's login, which is the author of its comments and PRs."""
        return self.runtime.app.login

    def is_called(self, full_name: str) -> bool:
        """True for the repository's name, and for an earlier one that links and configs may still use."""
        name = full_name.lower()
        return bool(name) and (name == self.ref.full_name.lower() or self.records.get(FormerName, name) is not None)

    def branch(self, name: str) -> BranchRef:
        return BranchRef(repo_id=self.ref.id, branch=name)

    def other(self, ref: RepoRef) -> "Repo":
        """Another repository, for the same job."""
        if ref.id not in self._others:
            other = self._others[ref.id] = Repo(self.runtime, ref, self._later)
            other.ahead, other.interactive, other._others = self.ahead, self.interactive, self._others
            other.is_routine = self.is_routine
        return self._others[ref.id]

    def of(self, branch: BranchRef) -> "Repo":
        """The repository that has this branch, to tell its facts here. Raises `OutOfReach` if they may not be."""
        if branch.repo_id == self.ref.id:
            return self
        ref = Repositories(self.runtime.database).if_active(branch.repo_id)
        if not ref or not self.other(ref).may_tell(self):
            raise OutOfReach
        return self.other(ref)

    def can_reach(self, branch: BranchRef) -> bool:
        try:
            self.of(branch)
        except OutOfReach:
            return False
        return True

    @cached_property
    def audience(self) -> privacy.Audience | None:
        """GitHub is asked in each job, since the webhook of a change may be late. None if the App has no access."""
        try:
            found = self.github.describe()
        except Suspended:
            return None
        if not found or found["id"] != self.ref.id:
            return None
        return privacy.Audience(
            found["full_name"], found.get("visibility", "private" if found["private"] else "public")
        )

    def may_tell(self, other: "Repo") -> bool:
        """True if this repository's name, logs, jobs and tests may be written in the other one."""
        if other is self:
            return True
        if not self.audience or not other.audience:
            return False
        try:
            return not privacy.needs_consent(self.audience, other.audience) or privacy.is_listed(
                other.audience.full_name, self.config.other_repositories.share_with
            )
        except config.ConfigError:
            return False

    def tree(self, branch: str) -> CommitTree:
        attempt.current().before_read()
        with self._fetching.setdefault(branch, threading.Lock()):
            if branch not in self._trees:
                head_of = self.github.commits.head if self.interactive or self.is_routine else None
                self._trees[branch] = self.clone.tree(branch, head_of)
            return self._trees[branch]

    def forget_tree(self, branch: str) -> None:
        self._trees.pop(branch, None)

    @cached_property
    def own_files(self) -> Tree:
        """The files of the default branch. Config and templates come from here, never from a PR's head."""
        try:
            return self.tree(self.ref.default_branch)
        except NoSuchBranch:  # an empty repository
            return MemoryTree({})

    @cached_property
    def organisation_files(self) -> Tree:
        """The owner's `.github` repository, which holds defaults for all of its others."""
        name = f"{self.ref.full_name.partition('/')[0]}/.github"
        asked_at, ref = self.runtime.organisations.get(name, (None, None))
        if asked_at is None or time.monotonic() - asked_at > ORGANISATION_SECONDS:
            found = Repository(self.github.installation, name).describe()
            ref = RepoRef.model_validate(found | {"installation_id": self.ref.installation_id}) if found else None
            self.runtime.organisations[name] = time.monotonic(), ref
        head_of = Repository(self.github.installation, name).commits.head if self.is_routine else None
        try:
            return self._clone_of(ref).tree(ref.default_branch, head_of) if ref else MemoryTree({})
        except NoSuchBranch:
            return MemoryTree({})

    @cached_property
    def config(self) -> Config:
        """The repository's config. A broken file raises `ConfigError`, and is never replaced by defaults."""
        read_at, known = self.runtime.configs.get(self.ref.id, (0, None))
        if known is None or time.monotonic() - read_at > CONFIG_SECONDS:
            known = _config_in(self.own_files, "") or _config_in(self.organisation_files, ".github/") or Config()
            self.runtime.configs[self.ref.id] = time.monotonic(), known
        return known

    def forget_config(self) -> None:
        self.runtime.configs.pop(self.ref.id, None)
        vars(self).pop("config", None)

    def has_branch(self, name: str) -> bool:
        try:
            self.tree(name)
        except NoSuchBranch:
            return False
        return True

    def watches(self, branch: str) -> bool:
        return branch == self.ref.default_branch or any(
            fnmatchcase(branch, glob) for glob in self.config.release_branches
        )

    def can_write(self, login: str) -> bool:
        return self.github.permission(login) in ("admin", "write")

    def days_ago(self, days: float) -> datetime:
        return self.now() - timedelta(days=days)

    def save_disable(self, disable: Disable) -> None:
        """An ended disable is kept while its failures are in history, and while its closed PR must be respected."""
        if disable.is_live:
            self.disables.save(disable)
        else:
            days = max(self.runtime.settings.history_days, self.config.automatic.closed_days)
            self.disables.save(disable, self.now() + timedelta(days=days))

    def later(self, event: Event, seconds: float = 0) -> None:
        """Queue another job. A `write` job waits for the job that has the turn, so it never delays an answer."""
        self._later(event, seconds)

    def take_turn(self) -> None:
        """Keep other jobs from changing the repository until this one ends. A `write` job need not ask."""
        attempt.current().take_turn()

    def note(self, outcome: Outcome, text: str, url: str = "") -> None:
        """Add to the activity log."""
        Activity(self.runtime.database, self.ref.id).add(Entry(self.now(), outcome, text[:2000], url))


def _config_in(tree: Tree, repository: str) -> Config | None:
    tree = tree.with_at_least(config.CONFIG_PATHS) if isinstance(tree, CommitTree) else tree
    for path in config.CONFIG_PATHS:
        if path in tree.paths():
            try:
                data = tree.read(path)
                if data is None:
                    raise config.ConfigError(1, "the file is too large")
                return config.parse(data)
            except config.ConfigError as error:
                error.source = repository + path
                raise
    return None
