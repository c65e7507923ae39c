"""Serving somebody's checkout or bare repository without changing it."""

import hashlib
import io
import shutil
import tempfile
from pathlib import Path

from bot.git import Git
from bot.sandbox.github.storage import Storage


def survey(source: Path) -> tuple[Path, dict[str, str], str]:
    """A checkout's or bare repository's git directory, its branches with those of origin, and its default branch."""
    git = Git(source)
    git_dir = Path(git.text("rev-parse", "--path-format=absolute", "--git-common-dir"))
    listing = git.text("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes/origin")
    branches: dict[str, str] = {}
    folders: set[str] = set()
    for line in listing.splitlines():  # local branches sort first, and win
        ref, sha = line.split(" ")
        name = ref.removeprefix("refs/heads/" if ref.startswith("refs/heads/") else "refs/remotes/origin/")
        above = {name[:end] for end, character in enumerate(name) if character == "/"}
        if name != "HEAD" and name not in branches and name not in folders and not any(a in branches for a in above):
            branches[name] = sha
            folders |= above
    pointers = (("HEAD", "refs/heads/"), ("refs/remotes/origin/HEAD", "refs/remotes/origin/"))
    for pointer, prefix in pointers:
        name = git.attempt("symbolic-ref", "--quiet", pointer).stdout.decode().strip().removeprefix(prefix)
        if name in branches:
            return git_dir, branches, name
    if detached := git.attempt("rev-parse", "--verify", "--quiet", "HEAD").stdout.decode().strip():
        branches.setdefault("main", detached)
    return git_dir, branches, next((name for name in ("main", "master", *branches) if name in branches), "main")


def adopt(storage: Storage, git_dir: Path, branches: dict[str, str]) -> None:
    """GitHub is never shallow, and git's blobless clone of a shallow server fetches in a circle without end.

    So a shallow source's oldest commits become true roots, which gives them and their descendants new ids.
    """
    storage.borrow(git_dir, branches)
    if (git_dir / "shallow").exists():
        boundary = shutil.copyfile(git_dir / "shallow", storage.directory / "shallow")
        renamed = _rewrite_without_absent_parents(storage)
        boundary.unlink()
        storage.borrow(git_dir, {name: renamed[sha.encode()].decode() for name, sha in branches.items()})


def _rewrite_without_absent_parents(storage: Storage) -> dict[bytes, bytes]:
    order = storage.run("rev-list", "--topo-order", "--reverse", "--branches")
    objects = io.BytesIO(storage.run("cat-file", "--batch", stdin=order))
    renamed: dict[bytes, bytes] = {}
    with tempfile.TemporaryDirectory(dir=storage.directory) as scratch:
        while about := objects.readline().split():
            header, gap, message = objects.read(int(about[2]) + 1)[:-1].partition(b"\n\n")
            lines = []
            for line in header.split(b"\n"):
                if not line.startswith(b"parent "):
                    lines.append(line)
                elif parent := renamed.get(line.removeprefix(b"parent ")):
                    lines.append(b"parent " + parent)
            commit = b"\n".join(lines) + gap + message
            sha = hashlib.sha1(b"commit %d\0%b" % (len(commit), commit), usedforsecurity=False).hexdigest()
            renamed[about[0]] = sha.encode()
            Path(scratch, sha).write_bytes(commit)
        paths = b"\n".join(map(bytes, Path(scratch).iterdir()))
        storage.run("hash-object", "-w", "-t", "commit", "--stdin-paths", stdin=paths)
    return renamed
