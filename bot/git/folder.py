"""The folder of one of the server's clones: its lock, how it is made, and how it is thrown away."""

import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.git.process import Git

# Holds the remote's URL. It is written last, so a clone without it is one that a crash left half made.
LAST_USE = "remote-url"
_GENERATION = "generation"


@contextmanager
def locked(clone: Path) -> Iterator[None]:
    """The functions below that change the folder need this lock."""
    clone.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with clone.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def content(clone: Path, name: str) -> bytes:
    """One of the small files in which a clone describes itself, or nothing if that cannot be read."""
    try:
        return (clone / name).read_bytes()
    except OSError:
        return b""


def generation(clone: Path) -> bytes:
    """A value that changes whenever the clone is made anew, by any process. It is empty while there is no clone."""
    return content(clone, _GENERATION)


def git_in(clone: Path) -> Git:
    return Git(clone, is_git_dir=True)


def discard(clone: Path) -> None:
    """The folder is renamed first, so that no command finds half of a clone under its name."""
    aside = clone.with_suffix(".removed")
    shutil.rmtree(aside, ignore_errors=True)
    if clone.is_dir():
        shutil.rmtree(clone.rename(aside), ignore_errors=True)
    else:
        clone.unlink(missing_ok=True)


def _has_its_parts(clone: Path) -> bool:
    url, config = content(clone, LAST_USE), content(clone, "config")
    settings = (b"url = " + url + b"\n", b"promisor = true\n", b"partialclonefilter = blob:none\n")
    has_folders = (clone / "objects").is_dir() and (clone / "refs").is_dir()
    return has_folders and content(clone, "HEAD").startswith(b"ref: refs/") and all(line in config for line in settings)


def prepare(clone: Path, url: str) -> None:
    """Make the clone if it is absent or lacks a part, and note that it is in use."""
    git = git_in(clone)
    for left_by_a_crash in (*clone.glob("*.lock"), *clone.glob("refs/**/*.lock")):
        left_by_a_crash.unlink(missing_ok=True)
    is_whole = _has_its_parts(clone)
    if is_whole and content(clone, LAST_USE) != os.fsencode(url):  # the repository was renamed
        is_whole = not git.attempt("config", "remote.origin.url", url).returncode
    if not is_whole:
        discard(clone)
        clone.mkdir()
        git.run("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        for key, value in (("promisor", "true"), ("partialclonefilter", "blob:none"), ("url", url)):
            git.run("config", f"remote.origin.{key}", value)
    if not generation(clone):
        (clone / _GENERATION).write_text(uuid.uuid4().hex)
    if content(clone, LAST_USE) == os.fsencode(url):
        (clone / LAST_USE).touch()  # to write it again would empty it on a full disk
    else:
        (clone / LAST_USE).write_bytes(os.fsencode(url))
