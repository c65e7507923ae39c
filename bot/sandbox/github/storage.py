"""The bare git repository behind a stand-in repository."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from bot.git import Git, GitError
from bot.sandbox.github.accounts import user_id
from bot.sandbox.github.loose import ID, Loose


@dataclass(frozen=True)
class Gitlink:
    """In place of a file's content: a submodule, pinned at this commit of another repository."""

    sha: str


Files = Mapping[str, str | bytes | Gitlink | None]  # None deletes
NO_COMMIT = "0" * 40

_CONFIG = """\
[core]
repositoryformatversion = 0
bare = true
fsync = none
alternateRefsPrefixes = refs/none
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
[receive]
hideRefs = refs/pull
autogc = false
"""
# The settings of whoever runs the sandbox (signing, diff prefixes) must not change what it serves.
_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_COMMIT_FIELDS = "%H%x00%T%x00%P%x00%an%x00%ae%x00%aI%x00%cn%x00%ce%x00%cI%x00%B"
# git would trim or drop other characters.
_PLAIN_WORDS = re.compile(r"\w(?:[\w .+@\[\]-]*[\w\]])?", re.ASCII)
_REMEMBERED_ANSWERS = 256
_LOOSE_BLOBS = 100  # More go into a pack, as they do when git receives them.

_capabilities: dict[bytes, bytes] = {}


@dataclass(frozen=True)
class Person:
    name: str
    email: str
    date: datetime

    @classmethod
    def of(cls, login: str, date: datetime) -> "Person":
        return cls(login, f"{user_id(login)}+{login}@users.noreply.github.com", date)

    @classmethod
    def github(cls, date: datetime) -> "Person":
        return cls("GitHub", "noreply@github.com", date)

    @property
    def when(self) -> str:
        """The date as git writes it."""
        return f"{int(self.date.timestamp())} {self.date.strftime('%z') or '+0000'}"

    def stored(self) -> "Person":
        """The person as git gives them back: to the second, and with a time zone."""
        date = datetime.fromtimestamp(int(self.date.timestamp()), self.date.tzinfo or UTC)
        return Person(self.name, self.email, date)

    @property
    def login(self) -> str | None:
        local, _, host = self.email.partition("@")
        return local.rpartition("+")[2] if host == "users.noreply.github.com" else None


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: list[str]
    author: Person
    committer: Person
    message: str

    @classmethod
    def parse(cls, fields: list[str]) -> "Commit":
        sha, tree, parents, *people, message = fields
        author, committer = (
            Person(name, email, datetime.fromisoformat(date)) for name, email, date in (people[:3], people[3:])
        )
        return cls(sha, tree, parents.split(), author, committer, message.rstrip("\n"))


@dataclass(frozen=True)
class Entry:
    path: str
    mode: str
    type: str
    sha: str


class Storage:
    def __init__(self, directory: Path, default_branch: str) -> None:
        self.directory, self.git = directory, Git(directory)
        for name in ("objects/info", "objects/pack", "refs/heads"):
            (directory / name).mkdir(parents=True)
        (directory / "config").write_text(_CONFIG)
        (directory / "HEAD").write_text(f"ref: refs/heads/{default_branch}\n")
        self._loose = Loose(directory)
        self._remembered = lru_cache(_REMEMBERED_ANSWERS)(self.run)
        self._commits: dict[str, Commit] = {}

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return self.git.run(*args, stdin=stdin, env=_ISOLATED | dict(env or {}))

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*args, stdin=stdin, env=env).decode(errors="replace").strip()

    def attempt(self, *args: str) -> str | None:
        done = self.git.attempt(*args, env=_ISOLATED)
        return None if done.returncode else done.stdout.decode(errors="replace").strip()

    def _about(self, revisions: Sequence[str], *args: str) -> bytes:
        """Objects never change, so git is asked only once about revisions that are ids. A failure is not kept."""
        return (self._remembered if all(map(ID.fullmatch, revisions)) else self.run)(*args)

    def _attempt_about(self, revisions: Sequence[str], *args: str) -> str | None:
        try:
            return self._about(revisions, *args).decode(errors="replace").strip()
        except GitError:
            return None

    def borrow(self, git_dir: Path, branches: Mapping[str, str]) -> None:
        """Use another repository's objects in place, without copying or changing them."""
        (self.directory / "objects/info/alternates").write_text(f"{git_dir / 'objects'}\n")
        lines = "".join(f"{sha} refs/heads/{name}\n" for name, sha in sorted(branches.items()))
        (self.directory / "packed-refs").write_bytes(os.fsencode(lines))

    def capabilities(self) -> bytes:
        """What opens a fetch in version 2 of the protocol. It names no ref, so only the config can change it."""
        if (config := (self.directory / "config").read_bytes()) not in _capabilities:
            command = ("upload-pack", "--stateless-rpc", "--advertise-refs", ".")
            _capabilities[config] = self.run(*command, env={"GIT_PROTOCOL": "version=2"})
        return _capabilities[config]

    def refs(self) -> dict[str, str]:
        lines = self.text("for-each-ref", "--format=%(refname) %(objectname)").split("\n")
        return {name: sha for name, _, sha in (line.partition(" ") for line in lines if line)}

    def ref(self, name: str) -> str | None:
        if (sha := self._loose.ref(name)) is not None:
            return sha or None
        return self.attempt("show-ref", "--verify", "--hash", "--", name)

    def set_ref(self, name: str, sha: str) -> bool:
        """False if git refuses the name or the commit."""
        if sha in self._commits and self._loose.set_ref(name, sha):
            return True
        return self.attempt("update-ref", name, sha) is not None

    def resolve(self, name: str, kind: str = "commit") -> str | None:
        name = self._loose.branch_called(name) or name
        if (known := self._commits.get(name)) and kind in ("commit", "tree"):
            return known.sha if kind == "commit" else known.tree
        return self._attempt_about([name], "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{{kind}}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        if (known := self._commits.get(newer)) and older in (newer, *known.parents):
            return True
        return self._attempt_about([older, newer], "merge-base", "--is-ancestor", older, newer) is not None

    def merge_base(self, one: str, other: str) -> str | None:
        if (known := self._commits.get(other)) and one in (other, *known.parents):
            return one
        return self._attempt_about([one, other], "merge-base", one, other)

    def commits(self, *revisions: str) -> list[Commit]:
        """The commits in these revision ranges, oldest first."""
        output = self.run("log", "-z", "--reverse", f"--format={_COMMIT_FIELDS}", *revisions, "--")
        fields = output.decode(errors="replace").split("\0")
        found = [Commit.parse(fields[start : start + 10]) for start in range(0, len(fields) - 9, 10)]
        self._commits |= {commit.sha: commit for commit in found}
        return found

    def added(self, before: str, after: str, most: int = -1) -> list[Commit]:
        """The commits that `after` has and `before` lacks, oldest first."""
        if (known := self._commits.get(after)) and known.parents == [before]:
            return [known]
        return self.commits(f"--max-count={most}", after, "--not", before)

    def commit(self, sha: str) -> Commit:
        return self._commits.get(sha) or self.commits("-1", sha)[0]

    def entries(self, tree: str, *paths: str) -> list[Entry]:
        output = self._about([tree], "ls-tree", "-z", tree, "--", *paths)
        rows = (row.partition("\t") for row in output.decode(errors="replace").split("\0") if row)
        return [Entry(path, *about.split()) for about, _, path in rows]

    def blob(self, name: str) -> bytes:
        return self.run("cat-file", "blob", name)

    def describe(self, shas: Sequence[str]) -> dict[str, tuple[str, int]]:
        """The type and size of each of these objects that is here."""
        found = {sha: about for sha in shas if (about := self._loose.describe(sha))}
        if len(found) == len(shas):
            return found
        lines = self.text("cat-file", "--batch-check", stdin="\n".join(shas).encode()).splitlines()
        return {row[0]: (row[1], int(row[2])) for row in map(str.split, lines) if row and row[-1].isdigit()}

    def patch(self, old: str, new: str) -> str:
        return self.run("diff-tree", "-p", "-M", "--binary", old, new).decode(errors="replace")

    def write_blobs(self, contents: Sequence[bytes]) -> list[str]:
        if len(contents) < _LOOSE_BLOBS:
            return [self._loose.write("blob", content) for content in contents]
        script = b"".join(b"blob\nmark :1\ndata %d\n%b\nget-mark :1\n" % (len(data), data) for data in contents)
        return self.text("fast-import", "--quiet", stdin=script).split()

    def write_tree(self, base: str | None, entries: Sequence[Entry]) -> str:
        """An entry whose sha is NO_COMMIT deletes its path."""
        # An index would take in every file of a large tree. fast-import opens only the folders that change.
        script = ["commit refs/scratch", "committer - <-> 0 +0000", "data 0"]
        script += [f'M 040000 {self.resolve(base, "tree")} ""'] if base else []
        for entry in entries:
            path = "".join(f"\\{byte:03o}" for byte in os.fsencode(entry.path))
            script.append(f'D "{path}"' if entry.sha == NO_COMMIT else f'M {entry.mode} {entry.sha} "{path}"')
        script += ['ls ""', "", "reset refs/scratch", ""]
        return self.text("fast-import", "--quiet", stdin="\n".join(script).encode()).split()[2]

    def write_commit(self, tree: str, parents: Sequence[str], message: str, author: Person, committer: Person) -> str:
        people = {"author": author, "committer": committer}
        is_plain = all(_PLAIN_WORDS.fullmatch(text) for one in people.values() for text in (one.name, one.email))
        has_known_parents = len(self._commits.keys() & parents) == len(parents)
        if not (is_plain and has_known_parents and ID.fullmatch(tree) and message.isascii() and "\0" not in message):
            env: dict[str, str] = {}
            for role, one in (("AUTHOR", author), ("COMMITTER", committer)):
                env |= {
                    f"GIT_{role}_NAME": one.name,
                    f"GIT_{role}_EMAIL": one.email,
                    f"GIT_{role}_DATE": f"@{one.when}",
                }
            flags = [word for parent in parents for word in ("-p", parent)]
            return self.text("commit-tree", tree, *flags, stdin=message.encode(), env=env)
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"{role} {one.name} <{one.email}> {one.when}" for role, one in people.items()]
        sha = self._loose.write("commit", "\n".join([*lines, "", message]).encode())
        self._commits[sha] = Commit(sha, tree, list(parents), author.stored(), committer.stored(), message.rstrip("\n"))
        return sha

    def write_files(self, base: str | None, files: Files) -> str:
        """The tree of `base` with these files changed. Each keeps its mode."""
        kept = {
            path: data.encode() if isinstance(data, str) else data
            for path, data in files.items()
            if isinstance(data, str | bytes)
        }
        shas = dict(zip(kept, self.write_blobs(list(kept.values())), strict=True))
        before = self.entries(base, *kept) if base and kept else []
        modes = {entry.path: entry.mode for entry in before if entry.type == "blob"}
        entries = [
            Entry(path, "160000", "commit", data.sha)
            if isinstance(data, Gitlink)
            else Entry(path, modes.get(path, "100644"), "blob", shas.get(path, NO_COMMIT))
            for path, data in files.items()
        ]
        return self.write_tree(base, entries)

    def merged_tree(self, ours: str, theirs: str) -> str | None:
        """The tree of the merge, or None if the commits conflict."""
        return self.attempt("merge-tree", "--write-tree", ours, theirs)

    def picked_tree(self, commit: Commit, onto: str) -> str | None:
        """What cherry-picking would give. Git 2.39 cannot be told the merge base, so throw-away commits force it."""

        def stand_in(tree: str, *parents: str) -> str:
            return self.write_commit(tree, parents, "pick", commit.author, commit.author)

        base = stand_in(f"{commit.parents[0]}^{{tree}}")
        return self.merged_tree(stand_in(f"{onto}^{{tree}}", base), stand_in(commit.tree, base))
