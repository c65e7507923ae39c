"""Pull requests, merged with real git."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bot.git import Git, cherry_pick
from bot.sandbox.github.accounts import LEVELS
from bot.sandbox.github.actions import Artifacts, Job
from bot.sandbox.github.errors import Refusal, invalid
from bot.sandbox.github.issues import Comment, Issue
from bot.sandbox.github.locking import locked
from bot.sandbox.github.shapes import accounts, conversations
from bot.sandbox.github.storage import Commit, Files, Person
from bot.sandbox.loopback import Content

if TYPE_CHECKING:
    from bot.sandbox.github.repository import Repository


class Pull(Issue):
    def __init__(
        self,
        repo: Repository,
        head_repo: Repository,
        branch: str,
        base: str,
        title: str,
        body: str | None,
        author: str,
        draft: bool,
    ) -> None:
        super().__init__(repo, title, body, author)
        self.head_repo, self.branch, self.base, self.draft = head_repo, branch, base, draft
        self.merged = False
        self.merge_commit_sha: str | None = None  # a test commit, until the merge
        self.reviewers: list[str] = []
        self.team_reviewers: list[str] = []
        self._tested: tuple[str, str] | None = None
        self.base_sha = ""
        if not (head := head_repo.storage.ref(f"refs/heads/{branch}")):
            raise invalid("PullRequest", code="invalid", field="head")
        self._check_base(base, head)
        self._follow(head)

    @property
    def url(self) -> str:
        return f"{self.repo.url}/pull/{self.number}"

    @property
    def pull(self) -> Pull:
        return self

    @property
    def head_label(self) -> str:
        return f"{self.head_repo.owner}:{self.branch}"

    @property
    @locked
    def mergeable(self) -> bool | None:
        if self.state != "open":
            return None
        if self._tested != (heads := (self.repo.head(self.base), self.head_sha)):
            tree, github = self.repo.storage.merged_tree(*heads), Person.github(self.github.now())
            message = f"Merge {heads[1]} into {heads[0]}\n"
            self.merge_commit_sha = tree and self.repo.storage.write_commit(tree, heads, message, github, github)
            self._tested = heads
        return self.merge_commit_sha is not None

    def patch(self) -> str:
        return self.repo.storage.patch(self.fork_point, self.head_sha)

    def checkout(self, directory: Path) -> Path:
        """A work tree at the pull request's head."""
        directory.mkdir(parents=True, exist_ok=True)
        git = Git(directory)
        git.run("init", "--quiet")
        (directory / ".git/objects/info/alternates").write_text(f"{self.repo.git_dir / 'objects'}\n")
        (directory / ".git/shallow").write_text(f"{self.fork_point}\n")
        git.run("-c", "core.autocrlf=false", "checkout", "--quiet", "--force", "--detach", self.head_sha)
        return directory

    @locked
    def review_comment(self, body: str, by: str = "maintainer", reply_to: Comment | None = None) -> Comment:
        path = reply_to.path if reply_to else next(iter(self.changed_paths), "README.md")
        self.review_comments.append(comment := Comment(self, body, by, path, reply_to.id if reply_to else None))
        comment.announce("created", by)
        return comment

    @locked
    def request_reviews(self, logins: list[str], by: str = "maintainer") -> None:
        if self.author.lower() in map(str.lower, logins):
            raise Refusal(422, "Review cannot be requested from pull request author.")
        if any(not LEVELS[self.repo.access.get(login.lower(), "none")] for login in logins):
            raise Refusal(422, "Reviews may only be requested from collaborators.")
        for login in logins:
            if login not in self.reviewers:
                self.reviewers.append(login)
                self.announce("review_requested", by, requested_reviewer=accounts.user(self.github, login))

    @locked
    def mark_ready(self, by: str = "maintainer") -> None:
        if self.draft:
            self.draft = False
            self.record("ready_for_review", by)
            self.announce("ready_for_review", by)

    @locked
    def convert_to_draft(self, by: str = "maintainer") -> None:
        if not self.repo.allows_drafts:
            raise Refusal(422, "Draft pull requests are not supported in this repository.")
        if not self.draft:
            self.draft = True
            self.record("convert_to_draft", by)
            self.announce("converted_to_draft", by)

    @locked
    def push(self, files: Files, by: str | None = None, force: bool = False, message: str = "Address review") -> str:
        """Add a commit; with `force`, amend the last one."""
        by, storage = by or self.author, self.repo.storage
        tip, person = storage.commit(self.head_repo.head(self.branch)), Person.of(by, self.github.now())
        tree = storage.write_files(tip.sha, files)
        sha = storage.write_commit(tree, tip.parents if force else [tip.sha], message + "\n", person, person)
        self.head_repo.move_branch(self.branch, sha, by)
        return sha

    @locked
    def run_job(
        self,
        name: str,
        log: Content = b"",
        conclusion: str = "failure",
        labels: Iterable[str] = (),
        event: str = "pull_request",
        workflow: str = "CI",
        artifacts: Artifacts | None = None,
    ) -> Job:
        return self.repo.start_run(None, self, event, workflow).play(name, log, conclusion, labels, artifacts)

    @locked
    def enqueue(self, by: str = "maintainer") -> str:
        """Put it into the merge queue. Returns the queue's branch, whose commit is not the pull request's head."""
        if self.draft or not self.mergeable:
            raise Refusal(405, "Pull Request is not mergeable")
        self.base_sha = self.repo.head(self.base)
        self.queue_branch = f"gh-readonly-queue/{self.base}/pr-{self.number}-{self.base_sha}"
        self.repo.move_branch(self.queue_branch, self._joined("squash", by), "github-merge-queue[bot]")
        return self.queue_branch

    @locked
    def merge(self, method: Literal["squash", "rebase", "merge"] = "squash", by: str = "maintainer") -> str:
        if self.draft or not self.mergeable:
            raise Refusal(405, "Pull Request is still a draft" if self.draft else "Pull Request is not mergeable")
        self.base_sha = self.repo.head(self.base)
        if self.queue_branch.endswith(self.base_sha):  # the base moves to the very commit that the queue tested
            sha = self.repo.head(self.queue_branch)
        else:
            sha = self._rebased(by) if method == "rebase" else self._joined(method, by)
        self.merged, self.merge_commit_sha = True, sha
        self.record("merged", by)
        self.repo.move_branch(self.base, sha, by)
        self.close(by=by)
        landed = self.repo.storage.added(self.base_sha, sha)
        self.repo.close_mentioned("\0".join([self.body, *(commit.message for commit in landed)]), self.base, by)
        return sha

    @locked
    def reopen(self, by: str = "maintainer") -> None:
        if self.state == "open":
            return
        if self.merged or not (head := self.head_repo.storage.ref(f"refs/heads/{self.branch}")):
            raise invalid(
                "PullRequest", field="state", message="state cannot be changed. It is merged or has no branch."
            )
        self._check_base(self.base, head)
        self._follow(head)
        super().reopen(by)

    @locked
    def retarget(self, base: str, by: str = "maintainer") -> None:
        """Change the base branch. The head stays as it is."""
        self._check_base(base, self.head_sha)
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}}
        self.base = base
        self._follow(self.head_sha)
        self.announce("edited", by, changes=changes)

    def synchronize(self, head: str, by: str) -> None:
        before = self.head_sha
        self._follow(head)
        self.announce("synchronize", by, before=before, after=head)

    def announce(self, action: str, by: str, **more: Any) -> None:
        self.updated_at = self.github.now()
        about = {"action": action, "number": self.number, **more}
        self.repo.fire("pull_request", by, lambda: about | {"pull_request": conversations.pull(self)})

    def _check_base(self, base: str, head: str) -> None:
        if not (tip := self.repo.storage.ref(f"refs/heads/{base}")):
            raise invalid("PullRequest", code="invalid", field="base")
        if any((p.state, p.head_label, p.base) == ("open", self.head_label, base) for p in self.repo.pulls):
            raise invalid("PullRequest", message=f"A pull request already exists for {self.head_label}.")
        if not (common := self.repo.storage.merge_base(tip, head)):
            raise invalid("PullRequest", message=f"The {self.branch} branch has no history in common with {base}")
        if common == head:
            raise invalid("PullRequest", message=f"No commits between {base} and {self.branch}")

    def _follow(self, head: str) -> None:
        storage = self.repo.storage
        storage.set_ref(f"refs/pull/{self.number}/head", head)
        self.head_sha: str = head
        self.queue_branch = ""
        self.base_sha = self.repo.head(self.base)
        self.fork_point: str = storage.merge_base(self.base_sha, head) or self.base_sha
        self.commits: list[Commit] = storage.added(self.base_sha, head)
        self.changed_paths: list[str] = cherry_pick.changed_paths(storage.git, self.fork_point, head)

    def _joined(self, method: str, by: str) -> str:
        if method == "merge":
            author, parents = by, [self.base_sha, self.head_sha]
            message = f"Merge pull request #{self.number} from {self.head_repo.owner}/{self.branch}\n\n{self.title}"
        else:
            author, parents = self.author, [self.base_sha]
            listed = "\n\n".join(f"* {commit.message}" for commit in self.commits)
            rest = self.commits[0].message.partition("\n")[2].strip() if len(self.commits) == 1 else listed
            message = f"{self.title} (#{self.number})\n\n{rest}".strip()
        now, tree = self.github.now(), f"{self.merge_commit_sha}^{{tree}}"
        sha = self.repo.storage.write_commit(tree, parents, message + "\n", Person.of(author, now), Person.github(now))
        self.repo.signed_commits.add(sha)
        return sha

    def _rebased(self, by: str) -> str:
        storage, tip = self.repo.storage, self.base_sha
        for commit in (commit for commit in self.commits if len(commit.parents) == 1):
            if not (tree := storage.picked_tree(commit, tip)):
                raise Refusal(405, "This branch can't be rebased")
            # GitHub's rebase always makes new commits; the added second sees to that under a stopped clock.
            now = self.github.now()
            committer = Person.of(by, now)
            if committer == commit.committer:
                committer = Person.of(by, now + timedelta(seconds=1))
            tip = storage.write_commit(tree, [tip], commit.message + "\n", commit.author, committer)
        return tip
