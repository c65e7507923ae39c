"""Keeps the folder of clones within its size. A clone that is removed is simply fetched again."""

import time
from contextlib import suppress
from pathlib import Path

import structlog

from bot.git.folder import LAST_USE, discard, git_in, locked
from bot.git.process import TIMEOUT_SECONDS, GitError

MAX_PACKS = 100  # each fetch adds one, and git slows down with their number
UNUSED_SECONDS = 30 * 86400

log = structlog.get_logger()


def _size(clone: Path) -> int:
    total = 0
    for file in clone.rglob("*"):
        with suppress(FileNotFoundError):  # git's temporary files come and go
            total += file.stat().st_size
    return total


def _idle_seconds(clone: Path) -> float:
    stamp = clone / LAST_USE
    try:
        return time.time() - (stamp if stamp.exists() else clone).stat().st_mtime
    except FileNotFoundError:  # it is being rebuilt
        return 0


def tidy(folder: Path, limit_bytes: int) -> None:
    """Remove the least recently used clones, but never a clone that a job may still be reading."""
    sizes = {clone: _size(clone) for clone in sorted(folder.glob("*.git"), key=_idle_seconds, reverse=True)}
    total = sum(sizes.values())
    for clone, size in sizes.items():
        with locked(clone):
            idle = _idle_seconds(clone)
            if idle > UNUSED_SECONDS or (total > limit_bytes and idle > TIMEOUT_SECONDS):
                discard(clone)
                total -= size
            elif len(list(clone.glob("objects/pack/*.pack"))) > MAX_PACKS:
                _repack(clone)


def _repack(clone: Path) -> None:
    try:
        git_in(clone).run("repack", "-a", "-d", "-q", "--keep-unreachable", "--no-write-bitmap-index")
    except GitError as error:  # on a full disk, the other clones must still be looked at
        log.warning("a clone could not be repacked", clone=clone.name, cause=str(error))
