"""Reads the contents of files from a repository's objects, and checks them against their ids."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from bot.git import damage
from bot.git.process import OFFLINE, Git
from bot.tree import MAX_FILE_BYTES

# A replacement has another id, and git would download each absent blob alone.
_AS_STORED = OFFLINE | {"GIT_NO_REPLACE_OBJECTS": "1"}


def _has_id(data: bytes, blob: bytes) -> bool:
    digest = hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest().encode() == blob


def _cat(git: Git, option: str, blobs: Collection[bytes]) -> bytes:
    lines = b"".join(blob + b"\n" for blob in blobs)
    return damage.read(git, "cat-file", option, stdin=lines, env=_AS_STORED) if blobs else b""


def read(git: Git, blobs: Collection[bytes]) -> dict[bytes, bytes | None]:
    """A blob that is too large is None, and one that the repository does not have is left out."""
    rows = map(bytes.split, _cat(git, "--batch-check", blobs).splitlines())
    sizes = {row[0]: int(row[2]) for row in rows if len(row) == 3}
    small = [blob for blob, size in sizes.items() if size <= MAX_FILE_BYTES]
    found: dict[bytes, bytes | None] = dict.fromkeys(sizes)
    output, position = _cat(git, "--batch", small), 0
    for blob in small:
        position = output.find(b"\n", position) + 1
        found[blob] = data = output[position : position + sizes[blob]]
        position += sizes[blob] + 1
        if not _has_id(data, blob):  # git does not check that
            raise damage.Damaged("cat-file", f"the object {blob.decode()} does not have the content that its id names")
    return found


def were_left_out(git: Git) -> bool:
    """True if the repository is a partial copy with all of its packs, so that absent blobs are no sign of damage."""
    own = git.directory / git.text("rev-parse", "--git-path", "objects")
    lines = git.text("count-objects", "-v").splitlines()
    folders = [own, *(Path(line.partition(" ")[2]) for line in lines if line.startswith("alternate: "))]
    marks = [mark for objects in folders for mark in objects.glob("pack/*.promisor")]
    return bool(marks) and all(mark.with_suffix(part).exists() for mark in marks for part in (".pack", ".idx"))
