"""Makes cherry-picked commits again through the API, for branches that accept only signed commits."""

from collections.abc import Collection, Sequence

from bot.context.repo import Repo
from bot.git import cherry_pick
from bot.git.cherry_pick import Commit, FileChange
from bot.github import Rejected
from bot.github.commits import SUBMODULE, File, Link
from bot.github.rules import SIGNATURES
from bot.pulls import own_commits


def is_required(repo: Repo, *branches: str) -> bool:
    """True if a ruleset wants signatures on any of the branches. On the target, unsigned commits block the merge."""
    try:
        return any(rule.type == SIGNATURES for branch in branches for rule in repo.github.rules.on(branch))
    except Rejected as error:
        if error.status not in (403, 404):
            raise
        return False  # The plan or the server has no rulesets. A refused push still tells of other protection.


def signed_copy(repo: Repo, head: str, onto: str, originals: Sequence[Commit]) -> str | None:
    """The head of signed commits with the trees of `onto..head`, or None if GitHub does not sign or cannot make them.

    GitHub signs only a commit that names no author, so each author moves to a `Co-authored-by` trailer.
    """
    git, picks = repo.clone.git, list[Commit]()
    while head != onto:
        picks.insert(0, cherry_pick.read_commit(git, head))
        head = picks[0].parents[0]
    uploaded = {change.sha for commit in originals for change in cherry_pick.changes(git, commit)}
    for pick in picks:
        credit = f"Co-authored-by: {pick.author} <{pick.email}>"
        is_credited = pick.author == repo.bot or credit.lower() in pick.message.lower().splitlines()
        made = repo.github.commits.create_described(
            parent=head,
            parent_tree=repo.clone.tree_id(pick.parents[0]),
            files=[_entry(repo, change, uploaded) for change in cherry_pick.changes(git, pick)],
            message=pick.message if is_credited else cherry_pick.with_trailer(git, pick.message, credit),
        )
        # A path that is not UTF-8 cannot be written in JSON, and would give another tree.
        if not made.is_signed or made.tree != repo.clone.tree_id(pick.sha):
            return None
        head = made.sha
    own_commits.remember(repo, head)
    return head


def _entry(repo: Repo, change: FileChange, uploaded: Collection[str | None]) -> File | Link:
    """Only a file that the cherry-pick merged is new to GitHub. The others need be neither fetched nor sent."""
    if change.sha is None or change.mode == SUBMODULE or change.sha in uploaded:
        return Link(change.path, change.mode, change.sha)
    return File(change.path, change.mode, repo.clone.git.run("cat-file", "blob", change.sha))
