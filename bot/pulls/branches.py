"""The bot's own branches and the PRs on them. Each step is idempotent."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot import markers
from bot.context import comments
from bot.context.repo import Repo
from bot.exclusions import Edit
from bot.git import CommitTree
from bot.github import Pull, Rejected
from bot.github.commits import File
from bot.github.errors import NoDrafts
from bot.github.resource import MAX_BODY
from bot.model.disable import ChangeRequest
from bot.pulls import own_commits, titles
from bot.wording import say

BRANCH_PREFIX = "disablebot/"


@dataclass(frozen=True)
class NewPull:
    branch: str
    base: str
    title: str
    body: str
    as_draft: bool = False


def branch_for(request: ChangeRequest) -> str:
    """The same change gets the same name, so asking twice finds the first PR even without the database."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", request.tests[0].rpartition(":")[2])[:50].strip("-")
    meaning = sorted((target.test, sorted(target.on)) for target in request.targets)
    meaning += [("xfail", [])] if request.xfail else []
    return f"{BRANCH_PREFIX}{request.action}-{slug}-{markers.digest(request.edited.branch, meaning)[:8]}"


def prefetch_earlier_pulls(repo: Repo, request: ChangeRequest) -> None:
    repo.ahead.begin(repo.github.pulls.from_branch, branch_for(request))
    titles.prefetch(repo)


def commit(repo: Repo, base: str, edits: Sequence[Edit], message: str) -> str:
    """Create a signed commit on top of `base`, and return its id. The edits must have been planned on `base`."""
    sha = _commit_on(repo, repo.tree(base), edits, message)
    own_commits.remember(repo, sha)
    return sha


def _commit_on(repo: Repo, tree: CommitTree, edits: Sequence[Edit], message: str) -> str:
    files = [File(edit.path, tree.mode(edit.path), edit.after) for edit in edits]
    return repo.github.commits.create(
        parent=tree.sha, parent_tree=repo.clone.tree_id(tree.sha), files=files, message=message
    )


def add_commit(repo: Repo, branch: str, head: CommitTree, edits: Sequence[Edit], message: str, command: str) -> str:
    """Put a commit on top of people's commits, and return its id. Raises `Rejected` if the branch has left `head`."""
    sha = _commit_on(repo, head, edits, f"{message}\n\n{own_commits.ON_TOP}")
    own_commits.remember(repo, sha, head.sha, command)
    repo.github.commits.move_branch(branch, sha, force=False)
    return sha


def claim(repo: Repo, branch: str, sha: str) -> bool:
    """Point the branch at the commit. Returns False, and changes nothing, if the branch holds a person's commit."""
    try:
        repo.github.commits.create_branch(branch, sha)
    except Rejected as error:
        head = repo.github.commits.head(branch) if error.status in (409, 422) else None
        if head is None:
            raise
        if not own_commits.is_own(repo, head):
            return False
        repo.github.commits.move_branch(branch, sha)
    return True


def open_pull(repo: Repo, new: NewPull) -> Pull:
    def create(as_draft: bool) -> Pull:
        return repo.github.pulls.create(title=new.title, body=new.body, head=new.branch, base=new.base, draft=as_draft)

    try:
        return create(new.as_draft)
    except Rejected as error:
        if made_meanwhile := repo.github.pulls.from_branch(new.branch, state="open"):
            return made_meanwhile[0]
        if isinstance(error, NoDrafts):
            return create(False)
        repo.github.commits.delete_branch(new.branch)
        raise


def add_labels_and_reviewers(repo: Repo, pull: Pull) -> None:
    """A PR is still useful when GitHub refuses a label or a reviewer, so a refusal is only reported."""
    wanted, is_backport = repo.config.pull_request, pull.head_branch.startswith(f"{BRANCH_PREFIX}backport-")
    labels = [label for label in wanted.labels if not (is_backport and repo.config.backport.targets_of(label))]
    reviewers = [] if pull.draft else [name.removeprefix("@") for name in wanted.reviewers]
    people, teams = [name for name in reviewers if "/" not in name], [name for name in reviewers if "/" in name]
    ask, causes, lacks_members = repo.github.pulls.request_reviews, [], False
    # GitHub refuses a request as a whole, so a team that the App cannot see must not share one with people.
    missing_labels = labels if set(labels) - set(pull.labels) else []
    for send, names in ((repo.github.issues.add_labels, missing_labels), (ask, people), (ask, teams)):
        try:
            if names:
                send(pull.number, names)
        except Rejected as error:
            causes.append(str(error))
            lacks_members |= names is teams and "Could not resolve to a node" in error.message
    if causes:
        text = say("pulls", "labels_refused", cause=" ".join(causes), teams=teams if lacks_members else [])
        with suppress(Rejected):
            comments.say_once(repo, pull.number, text, "not-dressed")


def update_text(repo: Repo, pull: Pull, title: str, body: str) -> None:
    """Send only what differs. `pull` must have just been read, or a person's edit could be lost."""
    fields = {"title": title} if title != pull.title else {}
    if body != pull.body:
        fields["body"] = comments.fitted(body) if len(body) > MAX_BODY else body
    if fields:
        repo.github.pulls.update(pull.number, **fields)


def revise(repo: Repo, number: int, **blocks: str) -> None:
    """Replace the text of marked blocks in a PR's body."""
    pull = repo.github.pulls.one(number)
    body = pull.body
    for name, text in blocks.items():
        body = markers.revise(body, name, text)
    update_text(repo, pull, pull.title, body)


def with_current_head(repo: Repo, pull: Pull) -> Pull:
    """GitHub moves a PR's head some time after its branch, which matters when one comment has two commands."""
    return pull.model_copy(update={"head_sha": repo.github.commits.head(pull.head_branch) or pull.head_sha})


def is_untouched(repo: Repo, pull: Pull) -> bool:
    """True if the PR's head is still the bot's own commit."""
    return own_commits.is_own(repo, pull.head_sha)


def withdraw(repo: Repo, pull: Pull, reason: str) -> None:
    """Say why the PR is not needed, and close it unless a person has pushed to it."""
    comments.say_once(repo, pull.number, reason, "withdrawn")
    if is_untouched(repo, pull):
        repo.github.pulls.update(pull.number, state="closed")
        repo.github.commits.delete_branch(pull.head_branch)
    repo.note("done", reason, pull.html_url)
