"""A repository: who may do what, its branches, its issues and its pull requests."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from bot.sandbox.github import lifecycle, reporting, rulesets
from bot.sandbox.github.accounts import EVENTS, LEVELS, Installation
from bot.sandbox.github.actions import Run
from bot.sandbox.github.checks import CheckRun, Status
from bot.sandbox.github.errors import Refusal, invalid
from bot.sandbox.github.issues import Issue
from bot.sandbox.github.locking import locked
from bot.sandbox.github.pulls import Pull
from bot.sandbox.github.shapes import accounts, commits
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.github.storage import NO_COMMIT, Files, Person, Storage
from bot.sandbox.github.webhooks import Delivery

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub


class Repository:
    def __init__(
        self, github: GitHub, full_name: str, default_branch: str, private: bool = False, has_issues: bool = True
    ) -> None:
        if github.find_repo(full_name) or not re.fullmatch(r"[\w.-]+/[\w.-]+", full_name):
            raise ValueError(f"{full_name} is taken, or is not of the form OWNER/NAME")
        self.github, self.id, self.created_at = github, github.next_id(), github.now()
        self.owner, self.name = full_name.split("/")
        self.default_branch, self.private, self.has_issues = default_branch, private, has_issues
        self.allows_drafts = True
        self.retention = timedelta(days=90)
        self.git_dir: Path = github.directory / f"{self.id}.git"
        self.storage = Storage(self.git_dir, default_branch)
        self.parent: Repository | None = None
        self.installation: Installation | None = None
        self.former_names: set[str] = set()
        self.access = {"maintainer": "write"}
        self.signed_commits: set[str] = set()
        self.rulesets: list[rulesets.Ruleset] = []
        self.observers: list[Callable[[str, Json], None]] = []  # each hears every event, as Actions does
        self.issues: list[Issue] = []
        self.pulls: list[Pull] = []
        self.runs: list[Run] = []
        self.check_runs: list[CheckRun] = []  # those of other apps
        self.statuses: list[Status] = []
        github.repositories.append(self)

    def __repr__(self) -> str:
        return f"<Repository {self.full_name}>"

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def url(self) -> str:
        return f"{self.github.url}/{self.full_name}"

    @property
    def api_url(self) -> str:
        return f"{self.github.api_url}/repos/{self.full_name}"

    def grant(self, login: str, permission: str) -> None:
        if permission not in LEVELS:
            raise ValueError(f"{permission} is not one of {', '.join(LEVELS)}")
        self.access[login.lower()] = permission

    def role(self, login: str) -> str:
        granted = self.access.get(login.lower(), "none")
        return "read" if granted == "none" and not self.private else granted

    def fire(self, event: str, by: str, payload: Callable[[], Json]) -> None:
        """Send a webhook, if the App is there to hear it. The payload is built only then."""
        home = self.installation
        if home and not home.suspended_at and event in self.github.app.events and EVENTS[event] in home.permissions:
            common = {
                "repository": accounts.repository(self),
                "sender": accounts.user(self.github, by),
                "installation": {"id": home.id, "node_id": f"I_{home.id}"},
            }
            own = payload()  # its keys come first, as in GitHub's
            self.github.courier.send(Delivery(event, own | common | own))
        for observer in self.observers:
            observer(event, payload())

    # Branches

    def branches(self) -> list[str]:
        return [ref.removeprefix("refs/heads/") for ref in self.storage.refs() if ref.startswith("refs/heads/")]

    def head(self, branch: str | None = None) -> str:
        if sha := self.storage.ref(f"refs/heads/{branch or self.default_branch}"):
            return sha
        raise Refusal(404, f"Branch not found: {branch}")

    def read(self, path: str, ref: str | None = None) -> str:
        return self.read_bytes(path, ref).decode()

    def read_bytes(self, path: str, ref: str | None = None) -> bytes:
        return self.storage.blob(f"{ref or self.default_branch}:{path}")

    def write_commit(self, parent: str | None, files: Files, message: str, by: str) -> str:
        """A commit that no branch holds yet."""
        person, tree = Person.of(by, self.github.now()), self.storage.write_files(parent, files)
        return self.storage.write_commit(tree, [parent] if parent else [], message + "\n", person, person)

    @locked
    def commit(
        self, files: Files, branch: str | None = None, message: str = "Update files", by: str = "maintainer"
    ) -> str:
        branch = branch or self.default_branch
        sha = self.write_commit(self.head(branch), files, message, by)
        self.move_branch(branch, sha, by)
        self.close_mentioned(message, branch, by)
        return sha

    @locked
    def create_branch(self, name: str, at: str | None = None, by: str = "maintainer") -> str:
        if self.storage.ref(f"refs/heads/{name}"):
            raise Refusal(422, "Reference already exists")
        if not self.accepts_branch_name(name):
            raise Refusal(422, f"refs/heads/{name} is not a valid ref name.")
        if not (sha := self.storage.resolve(at or self.default_branch)):
            raise Refusal(422, "Object does not exist")
        self.move_branch(name, sha, by)
        return sha

    def accepts_branch_name(self, name: str) -> bool:
        well_formed = self.storage.attempt("check-ref-format", f"refs/heads/{name}") is not None
        return well_formed and not re.fullmatch(r"[0-9a-f]{40}|refs/.*", name)

    @locked
    def delete_branch(self, name: str, by: str = "maintainer") -> None:
        if name == self.default_branch:
            raise Refusal(422, "Cannot delete the default branch")
        before = self.head(name)
        self.storage.run("update-ref", "-d", f"refs/heads/{name}")
        self.branch_moved(name, before, NO_COMMIT, by)

    @locked
    def move_branch(self, name: str, sha: str, by: str = "maintainer") -> None:
        before = self.storage.ref(f"refs/heads/{name}") or NO_COMMIT
        if not self.storage.set_ref(f"refs/heads/{name}", sha):
            raise Refusal(422, "Reference update failed")
        if sha != before:
            self.branch_moved(name, before, sha, by)

    def branch_moved(self, name: str, before: str, after: str, by: str) -> None:
        """What follows a push, however it came."""
        self.fire("push", by, lambda: commits.push_event(self, name, before, after, by))
        for pull in (self.parent or self).pulls:
            is_head = pull.head_repo is self and pull.branch == name
            if pull.state == "open" and after == NO_COMMIT and (is_head or (pull.repo is self and pull.base == name)):
                pull.close(by=by)
            elif pull.state == "open" and is_head:
                pull.synchronize(after, by)

    def forbidden_workflow(self, after: str) -> str | None:
        """A workflow file that this update of a branch changes, for which an App needs `workflows`."""
        folder = ("--", ".github/workflows")
        changed = self.storage.text("log", "--format=", "--name-only", "--no-renames", after, "--not", "--all", *folder)
        return changed.partition("\n")[0] or None

    # Issues and pull requests

    def numbered(self, number: int) -> Issue | None:
        return next((issue for issue in (*self.issues, *self.pulls) if issue.number == number), None)

    @locked
    def open_issue(self, title: str, body: str | None = "", by: str = "maintainer") -> Issue:
        if not self.has_issues:
            raise Refusal(410, "Issues has been disabled in this repository.")
        self.issues.append(issue := Issue(self, title, body, by))
        issue.announce("opened", by)
        return issue

    @locked
    def open_pull(
        self,
        files: Files,
        title: str = "Change something",
        body: str | None = "",
        base: str | None = None,
        branch: str | None = None,
        by: str = "contributor",
        fork: bool = False,
        draft: bool = False,
    ) -> Pull:
        """Commit the files to a branch, made from the base unless it exists, and propose that."""
        base, home = base or self.default_branch, self._fork(by) if fork else self
        branch = branch or f"{by.removesuffix('[bot]')}-patch-{len(self.issues) + len(self.pulls) + 1}"
        start = home.storage.ref(f"refs/heads/{branch}") or self.head(base)
        home.move_branch(branch, self.write_commit(start, files, title, by), by)
        return self.propose(home, branch, base, title, body, by, draft)

    @locked
    def propose(
        self, head_repo: Repository, branch: str, base: str, title: str, body: str | None, by: str, draft: bool = False
    ) -> Pull:
        """Open a pull request for a branch that exists."""
        if draft and not self.allows_drafts:
            raise invalid("PullRequest", message="Draft pull requests are not supported in this repository.")
        self.pulls.append(pull := Pull(self, head_repo, branch, base, title, body, by, draft))
        pull.announce("opened", by)
        return pull

    def close_mentioned(self, text: str, branch: str, by: str) -> None:
        """Closing keywords take effect on the default branch only."""
        reference = rf"(?:(?:{re.escape(self.full_name)})?#|{re.escape(self.url)}/issues/|GH-)(\d+)"
        numbers = re.findall(rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+{reference}", text, re.IGNORECASE)
        for number in numbers if branch == self.default_branch else []:
            if issue := self.numbered(int(number)):
                issue.close(by=by)

    def _fork(self, owner: str) -> Repository:
        if fork := next((r for r in self.github.repositories if r.parent is self and r.owner == owner), None):
            return fork
        name = f"{owner}/{self.name}"
        name += f"-{self.id}" if self.github.find_repo(name) else ""
        fork = Repository(self.github, name, self.default_branch, self.private, has_issues=False)
        fork.parent = self
        fork.storage.borrow(self.git_dir, {self.default_branch: self.head()})
        return fork

    # Methods that have files of their own

    start_run = reporting.start_run
    run_job = reporting.run_job
    set_status = reporting.set_status
    add_check_run = reporting.add_check_run

    add_ruleset = rulesets.add_ruleset

    install = lifecycle.install
    uninstall = lifecycle.uninstall
    suspend = lifecycle.suspend
    unsuspend = lifecycle.unsuspend
    rename = lifecycle.rename
    set_default_branch = lifecycle.set_default_branch
    transfer = lifecycle.transfer
