"""Tells a damaged repository from a failure of the network, the token or the remote."""

import hashlib
import re
import subprocess
import zlib
from collections.abc import Mapping
from pathlib import Path

from bot.git.process import OFFLINE, Git, GitError

# git prints some of these and still succeeds, as if what it could not read did not exist.
_COMPLAINT = re.compile(rb"^(?:error:|fatal:|BUG:|warning: (?:ignoring broken ref|packfile ))", re.MULTILINE)
_FROM_OUTSIDE = re.compile(
    rb"unable to access 'http|Authentication failed|could not read Username|repository '.*' not found|RPC failed"
    rb"|couldn't find remote ref|\[(?:remote )?rejected\]|No space left on device"
)
# fsck also objects to the content of sound objects, such as a commit with an odd date, which a new clone would share.
_ABOUT_CONTENT = re.compile(rb"^error in (?:commit|tree|tag|blob) .*$", re.MULTILINE)
_LOST = re.compile(rb"^(?:missing|broken link) ", re.MULTILINE)

Done = subprocess.CompletedProcess[bytes]


class Damaged(GitError):
    """The repository on disk has lost or garbled something that it should hold."""

    def __str__(self) -> str:
        return (
            f"the repository is damaged, and git {self.command} could not read it: {self.stderr}\n"
            "`git fsck` lists the damage. Repair the repository, or clone it again."
        )


def has_complaint(done: Done) -> bool:
    return done.returncode < 0 or bool(_COMPLAINT.search(done.stderr))  # a pack that shrinks kills git by a signal


def may_show_damage(done: Done, stdin: bytes = b"") -> bool:
    if unknown := re.search(rb"not our ref (\w+)", done.stderr):  # if nobody asked for it, a ref has been garbled
        return unknown[1] not in stdin and unknown[1].decode() not in done.args
    said = done.stderr + done.stdout if "push" in done.args else done.stderr
    return has_complaint(done) and not _FROM_OUTSIDE.search(said)


def found_in(git: Git) -> str:
    """What git's own check finds wrong, or an empty string. The check reads every object, and no network."""
    # fsck takes an absent commit of a partial clone for one that is still to be downloaded.
    if (history := git.attempt("rev-list", "--all", "--quiet", env=OFFLINE)).returncode:
        return history.stderr.decode(errors="replace").strip()[:500] or "its history cannot be read"
    done = git.attempt("fsck", "--no-dangling", "--no-reflogs", "--no-progress", env=OFFLINE)
    said = _ABOUT_CONTENT.sub(b"", done.stderr)
    is_damaged = _COMPLAINT.search(said) or _LOST.search(done.stdout)
    return (said + done.stdout).decode(errors="replace").strip()[:500] if is_damaged else ""


def has_wrong_loose_object(clone: Path) -> bool:
    """A merge takes a loose object's content on trust. A clone has few of them, because each fetch brings a pack."""
    try:
        return any(
            hashlib.sha1(zlib.decompress(file.read_bytes()), usedforsecurity=False).hexdigest()
            != file.parent.name + file.name
            for file in clone.glob("objects/??/" + "[0-9a-f]" * 38)
        )
    except (OSError, zlib.error):
        return True


def read(git: Git, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """The output of a command that only reads, which must have had nothing to complain of."""
    done = git.attempt(*args, stdin=stdin, env=env)
    if done.returncode or has_complaint(done):
        lines = dict.fromkeys(done.stderr.decode(errors="replace").strip().splitlines())
        raise (Damaged if may_show_damage(done) else GitError)(args[0], "\n".join(lines)[-2000:])
    return done.stdout
