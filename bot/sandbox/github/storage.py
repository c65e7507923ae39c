"""The bare git repository behind a stand-in repository."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from bot.git import Git
from bot.sandbox.github.accounts import user_id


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

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return self.git.run(*args, stdin=stdin, env=_ISOLATED | dict(env or {}))

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*args, stdin=stdin, env=env).decode(errors="replace").strip()

    def attempt(self, *args: str) -> str | None:
        done = self.git.attempt(*args, env=_ISOLATED)
        return None if done.returncode else done.stdout.decode(errors="replace").strip()

    def borrow(self, git_dir: Path, branches: Mapping[str, str]) -> None:
        """Use another repository's objects in place, without copying or changing them."""
        (self.directory / "objects/info/alternates").write_text(f"{git_dir / 'objects'}\n")
        lines = "".join(f"{sha} refs/heads/{name}\n" for name, sha in sorted(branches.items()))
        (self.directory / "packed-refs").write_bytes(os.fsencode(lines))

    def refs(self) -> dict[str, str]:
        lines = self.text("for-each-ref", "--format=%(refname) %(objectname)").split("\n")
        return {name: sha for name, _, sha in (line.partition(" ") for line in lines if line)}

    def ref(self, name: str) -> str | None:
        return self.attempt("show-ref", "--verify", "--hash", "--", name)

    def resolve(self, name: str, kind: str = "commit") -> str | None:
        return self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{{kind}}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", older, newer) is not None

    def merge_base(self, one: str, other: str) -> str | None:
        return self.attempt("merge-base", one, other)

    def commits(self, *revisions: str) -> list[Commit]:
        """The commits in these revision ranges, oldest first."""
        output = self.run("log", "-z", "--reverse", f"--format={_COMMIT_FIELDS}", *revisions, "--")
        fields = output.decode(errors="replace").split("\0")
        return [Commit.parse(fields[start : start + 10]) for start in range(0, len(fields) - 9, 10)]

    def commit(self, sha: str) -> Commit:
        return self.commits("-1", sha)[0]

    def entries(self, tree: str, *paths: str) -> list[Entry]:
        output = self.run("ls-tree", "-z", tree, "--", *paths)
        rows = (row.partition("\t") for row in output.decode(errors="replace").split("\0") if row)
        return [Entry(path, *about.split()) for about, _, path in rows]

    def blob(self, name: str) -> bytes:
        return self.run("cat-file", "blob", name)

    def describe(self, shas: Sequence[str]) -> dict[str, tuple[str, int]]:
        """The type and size of each of these objects that is here."""
        lines = self.text("cat-file", "--batch-check", stdin="\n".join(shas).encode()).splitlines()
        return {row[0]: (row[1], int(row[2])) for row in map(str.split, lines) if row and row[-1].isdigit()}

    def patch(self, old: str, new: str) -> str:
        return self.run("diff-tree", "-p", "-M", "--binary", old, new).decode(errors="replace")

    def write_blobs(self, contents: Sequence[bytes]) -> list[str]:
        if len(contents) < 3:
            return [self.text("hash-object", "-w", "--stdin", stdin=content) for content in contents]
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
        env: dict[str, str] = {}
        for role, person in (("AUTHOR", author), ("COMMITTER", committer)):
            date = f"@{int(person.date.timestamp())} {person.date.strftime('%z') or '+0000'}"
            env |= {f"GIT_{role}_NAME": person.name, f"GIT_{role}_EMAIL": person.email, f"GIT_{role}_DATE": date}
        flags = [word for parent in parents for word in ("-p", parent)]
        return self.text("commit-tree", tree, *flags, stdin=message.encode(), env=env)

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
