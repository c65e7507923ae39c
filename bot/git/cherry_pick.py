"""Cherry-picks with no work tree, in a shallow clone without blobs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.git import damage
from bot.git.clone import Clone
from bot.git.process import Git, GitError
from bot.git.push import PushRefused as PushRefused
from bot.git.push import push as push

_AUTHOR = re.compile(rb"^author (.*?) ?<(.*)> (-?\d+ [+-]\d+)$", re.MULTILINE)
_NOT_A_NAME = "".join(map(chr, range(33))) + ".,:;<>\"\\'"  # git refuses a name made of these alone
_PICKED = "(cherry picked from commit "


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    author: str
    email: str
    date: str  # seconds and zone
    message: str


@dataclass(frozen=True)
class Conflict:
    files: tuple[str, ...]


@dataclass(frozen=True)
class FileChange:
    path: str
    mode: str
    sha: str | None  # None for a deletion


def read_commit(git: Git, sha: str) -> Commit:
    """Parse the raw commit object, because a shallow clone hides its parents from every other git command."""
    header, _, message = git.run("cat-file", "commit", sha).partition(b"\n\n")
    encoding = re.search(rb"^encoding (\S+)$", header, re.MULTILINE)
    author = _AUTHOR.search(header)

    def text(data: bytes) -> str:
        try:
            return data.decode(encoding[1].decode() if encoding else "utf-8", errors="replace")
        except LookupError:
            return data.decode(errors="replace")

    name, email, date = map(text, author.groups()) if author else ("", "", "0 +0000")
    parents = tuple(parent.decode() for parent in re.findall(rb"^parent (\w+)$", header, re.MULTILINE))
    return Commit(sha, parents, name if name.strip(_NOT_A_NAME) else "unknown", email, date, text(message))


def changed_paths(git: Git, before: str, after: str) -> list[str]:
    listing = git.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", f"{before}^{{tree}}", f"{after}^{{tree}}")
    return listing.decode(errors="surrogateescape").split("\0")[:-1]


def changes(git: Git, commit: Commit) -> list[FileChange]:
    """What the commit changes against its first parent, with deletions first, since a folder may replace a file."""
    trees = (f"{commit.parents[0]}^{{tree}}", f"{commit.sha}^{{tree}}")
    fields = git.run("diff-tree", "-r", "-z", "--no-renames", *trees).decode(errors="replace").split("\0")
    found = []
    for row, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, mode, _, sha, status = row.removeprefix(":").split()
        found.append(FileChange(path, old_mode, None) if status == "D" else FileChange(path, mode, sha))
    return sorted(found, key=lambda change: change.sha is not None)


def trailers(git: Git, message: str) -> list[str]:
    return git.text("interpret-trailers", "--parse", "--no-divider", stdin=message.encode()).splitlines()


def with_trailer(git: Git, message: str, line: str) -> str:
    """The message with one more last line. git reads trailers from the last paragraph only, so the line joins them."""
    message = message.rstrip()
    joins = trailers(git, f"{message}\n") or message.rpartition("\n\n")[2].startswith(_PICKED)
    return "\n".join([message, *([] if joins else [""]), line, ""])


def _identity(role: str, name: str, email: str) -> dict[str, str]:
    return {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": email}


def apply(git: Git, before: str, after: str, onto: str) -> str | Conflict:
    """The tree that the change from `before` to `after` makes of `onto`."""
    nobody = _identity("AUTHOR", "-x", "") | _identity("COMMITTER", "-x", "")

    def throwaway(revision: str, *parent: str) -> str:
        return git.text("commit-tree", "--no-gpg-sign", "-m", "-", *parent, f"{revision}^{{tree}}", env=nobody)

    # git 2.39 cannot be told the merge base, so three throw-away commits force it.
    base = throwaway(before)
    done = git.attempt(
        "merge-tree",
        "--write-tree",
        "--name-only",
        "--no-messages",
        "-z",
        throwaway(onto, "-p", base),
        throwaway(after, "-p", base),
    )
    tree, *conflicts = done.stdout.decode(errors="replace").split("\0")
    if done.returncode not in (0, 1) or not re.fullmatch(r"[0-9a-f]{40,64}", tree):  # 1 is also a bad revision
        raise GitError("merge-tree", done.stderr.decode(errors="replace").strip())
    return Conflict(tuple(filter(None, conflicts))) if done.returncode else tree


def cherry_pick(
    git: Git, commits: Sequence[Commit], onto: str, committer: tuple[str, str], reword: Callable[[str], str] = str
) -> str | Conflict:
    """The new head, which is `onto` itself when every change is there already."""
    if git.generation() and damage.has_wrong_loose_object(git.directory):
        git.repair(git.generation())
    generation = git.generation()
    try:
        return _pick(git, commits, onto, committer, reword)
    except GitError:
        if git.generation() == generation:
            raise
    return _pick(git, commits, onto, committer, reword)  # the commits that were made so far went with the old clone


def _pick(
    git: Git, commits: Sequence[Commit], onto: str, committer: tuple[str, str], reword: Callable[[str], str]
) -> str | Conflict:
    head = onto
    for commit in commits:
        tree = apply(git, commit.parents[0], commit.sha, head)
        if isinstance(tree, Conflict):
            # If the branch has the whole series already, picking the first commit would conflict with the last.
            whole = apply(git, commits[0].parents[0], commits[-1].sha, onto) if len(commits) > 1 else tree
            return onto if whole == git.text("rev-parse", f"{onto}^{{tree}}") else tree
        if tree != git.text("rev-parse", f"{head}^{{tree}}"):
            message = with_trailer(git, reword(commit.message), f"{_PICKED}{commit.sha})")
            people = _identity("AUTHOR", commit.author, commit.email) | _identity("COMMITTER", *committer)
            env = people | {"GIT_AUTHOR_DATE": f"@{commit.date}"}
            head = git.text("commit-tree", "--no-gpg-sign", "-p", head, tree, stdin=message.encode(), env=env)
    return head


def committer_of(clone: Clone, sha: str) -> str:
    clone.fetch(sha)
    return clone.git.text("log", "-1", "--no-show-signature", "--format=%cn", sha)
