"""A checkout, and a commit in any kind of clone, as read-only trees."""

import logging
import os
import threading
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

from bot.git import blobs as stored_blobs
from bot.git import damage
from bot.git.process import NO_LAZY_FETCH, Git, GitError
from bot.lazy import cached_property
from bot.tree import MAX_FILE_BYTES, MemoryTree, Paths, Tree

_FILE_MODES = ("100644", "100755")
_GITLINK_MODE = "160000"
_IDS_ONLY = "--batch-check=%(objectname)"
_BLOBS_PER_READ = 2000
_CACHE_BYTES = 64 * 2**20
_SMALL_BYTES = 64 * 2**10

logger = logging.getLogger(__name__)


def _holds_any(data: bytes | None, literals: Collection[str]) -> bool:
    return data is not None and any(literal.encode(errors="surrogateescape") in data for literal in literals)


def _commit_id(git: Git, revision: str) -> str:
    found = git.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if found.returncode:
        said = found.stderr.decode(errors="replace").strip()
        if problem := damage.found_in(git) if damage.has_complaint(found) else "":
            raise damage.Damaged("rev-parse", problem)
        raise GitError("rev-parse", said or f"no commit {revision!r}")
    return found.stdout.decode().strip()


@lru_cache(maxsize=1024)
def _small_files(git: Git, sha: str, paths: tuple[str, ...]) -> Tree | None:
    """Every job reads its repository's config, so a commit's is kept. None if one of the files is not small."""
    view = CommitTree(git, sha, paths, is_commit_id=True)
    files = {path: data for path in view.paths() if (data := view.read(path)) is not None and len(data) < _SMALL_BYTES}
    return MemoryTree(files) if len(files) == len(view.paths()) else None


class WorkTree:
    """A checkout as it is on disk, new files included. What a sparse one leaves out is read from HEAD."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def _index(self) -> list[str]:
        """Each file's row, which is `TAG MODE ID STAGE<tab>PATH`."""
        rows = os.fsdecode(damage.read(Git(self.root), "ls-files", "-z", "-t", "--stage")).split("\0")
        return [row for row in rows if row.startswith(_FILE_MODES, 2)]

    @cached_property
    def _left_out(self) -> set[str]:
        skipped = (row.partition("\t")[2] for row in self._index if row.startswith("S"))
        return {path for path in skipped if not os.path.lexists(f"{self.root}/{path}")}

    @cached_property
    def _head(self) -> "CommitTree":
        return CommitTree(Git(self.root), "HEAD")

    @cached_property
    def _paths(self) -> Paths:
        tracked = (row.partition("\t")[2] for row in self._index)
        new = os.fsdecode(Git(self.root).run("ls-files", "-z", "--others", "--exclude-standard")).split("\0")
        return Paths(sorted(path for path in {*tracked, *new} if path and not path.endswith("/")))

    def paths(self) -> Paths:
        return self._paths

    def read(self, path: str) -> bytes | None:
        if path in self._left_out:
            return self._head.read(path)
        file = self.root / path
        if path not in self._paths or file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            return None
        try:
            return file.read_bytes()
        except OSError as error:
            raise GitError("checkout", f"{path} could not be read: {error.strerror}") from None

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        left_out = self._left_out.intersection(among)
        on_disk = [path for path in among if path not in left_out and _holds_any(self.read(path), literals)]
        return sorted(on_disk + (self._head.search(literals, left_out) if left_out else []))

    def prefetch(self, paths: Collection[str]) -> None:
        if left_out := self._left_out.intersection(paths):
            self._head.prefetch(left_out)


class CommitTree:
    """One commit. In a blobless clone its files are downloaded in batches, when first wanted."""

    def __init__(self, git: Git, revision: str, only: Sequence[str] = (), *, is_commit_id: bool = False) -> None:
        self.git, self._only = git, only
        self.sha = revision if is_commit_id else _commit_id(git, revision)
        self._has_warned = False
        self._cache: dict[bytes, bytes | None] = {}
        self._cached_bytes = 0
        self._coming: set[bytes] = set()
        self._arrival = threading.Condition()

    @cached_property
    def _rows(self) -> list[str]:
        """The listing, whose rows are `MODE TYPE ID<tab>PATH`."""
        listing = damage.read(self.git, "ls-tree", "-r", "-z", "--full-tree", self.sha, "--", *self._only)
        return os.fsdecode(listing).split("\0")

    @cached_property
    def _entries(self) -> dict[str, str]:
        """Each file's row."""
        path_at = len(f"100644 blob {self.sha}\t")
        return {row[path_at:]: row for row in self._rows if row.startswith(_FILE_MODES)}

    @cached_property
    def _paths(self) -> Paths:
        return Paths(sorted(self._entries))

    def _blob(self, path: str) -> bytes:
        return self._entries[path][12 : 12 + len(self.sha)].encode()

    @cached_property
    def _promisor(self) -> str:
        """The remote that has the blobs which a partial clone left out."""
        if self.git.token:
            return "origin"
        found = self.git.attempt("config", "--get-regexp", r"^remote\..*\.promisor$", "true").stdout.decode().split()
        return found[0].removeprefix("remote.").removesuffix(".promisor") if found else ""

    @cached_property
    def _present(self) -> set[bytes]:
        """The ids of the objects in the clone. Asking git about an absent object would make it download that alone."""
        if self.git.token:  # the server's clone holds few objects, and listing those is many times quicker
            return set(self.git.run("cat-file", "--batch-all-objects", "--unordered", _IDS_ONLY).split())
        options = ("--objects", "--missing=print", "--no-object-names")
        return set(damage.read(self.git, "rev-list", *options, f"{self.sha}^{{tree}}").split())

    def paths(self) -> Paths:
        return self._paths

    def with_at_least(self, paths: Sequence[str]) -> Tree:
        """A view that has these files, without the wait for a large tree's listing."""
        if "_paths" in vars(self):
            return self
        return _small_files(self.git, self.sha, tuple(paths)) or CommitTree(self.git, self.sha, paths)

    def changed_since(self, older: "CommitTree") -> list[str]:
        """The paths that differ between two commits of one clone, whichever way the commits are related."""
        options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
        return os.fsdecode(damage.read(self.git, "diff-tree", *options, older.sha, self.sha)).split("\0")[:-1]

    def gitlinks(self) -> dict[str, str]:
        """The commit at which each submodule is pinned, by the submodule's path."""
        links = (row.partition("\t") for row in self._rows if row.startswith(_GITLINK_MODE))
        return {path: about.split()[2] for about, _, path in links}

    def blob_id(self, path: str) -> str:
        """What identifies the file's content, or an empty string if there is no such file."""
        return self._blob(path).decode() if path in self._entries else ""

    def mode(self, path: str) -> str:
        return self._entries[path][:6] if path in self._entries else "100644"

    def read(self, path: str) -> bytes | None:
        return next((data for _, data in self._contents([path])), None)

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        return sorted(path for path, data in self._contents(among) if _holds_any(data, literals))

    def prefetch(self, paths: Collection[str]) -> None:
        for _ in self._contents(paths):
            pass

    def _contents(self, paths: Collection[str]) -> Iterator[tuple[str, bytes | None]]:
        self.download(paths)
        wanted = [(path, self._blob(path)) for path in paths if path in self._entries]
        for start in range(0, len(wanted), _BLOBS_PER_READ):
            batch = wanted[start : start + _BLOBS_PER_READ]
            fresh = self._read_blobs({blob for _, blob in batch if blob not in self._cache})
            yield from [(path, fresh[blob] if blob in fresh else self._cache[blob]) for path, blob in batch]

    def download(self, paths: Collection[str]) -> None:
        """Fetch these files in one batch, without reading them."""
        self._download({self._blob(path) for path in paths if path in self._entries}.difference(self._cache))

    def _download(self, blobs: set[bytes]) -> None:
        while blobs and self._promisor and (missing := blobs - self._present):
            with self._arrival:  # another thread may be fetching some of them
                if not (ours := missing - self._coming - self._present):
                    self._arrival.wait_for(partial(self._coming.isdisjoint, missing))
                self._coming |= ours
            try:
                self._fetch(ours)
            finally:
                with self._arrival:
                    self._coming -= ours
                    self._arrival.notify_all()

    def _fetch(self, blobs: set[bytes]) -> None:
        if not blobs:
            return
        flags = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin")
        fetch = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *flags, "--", self._promisor)
        done = self.git.attempt(*fetch, stdin=b"\n".join(blobs) + b"\n", env=NO_LAZY_FETCH)
        if lacking := {blob for blob in blobs if done.returncode and b"not our ref " + blob in done.stderr}:
            # The remote is itself a copy without some large files, and refuses a batch that names one.
            self._leave_out(lacking)
            self._fetch(blobs - lacking)
        elif done.returncode and self.git.token:
            raise GitError("fetch", done.stderr.decode(errors="replace").strip()[-2000:])
        elif done.returncode:  # a person's own clone may be offline, so use the files that it has
            self._leave_out(blobs)
        self._present.update(blobs)

    def _leave_out(self, blobs: set[bytes]) -> None:
        """These were never in the clone, and cannot be had. Their paths stay listed."""
        self._cache |= dict.fromkeys(blobs)
        if not self._has_warned:
            self._has_warned = True
            path = next(path for path in self._entries if self._blob(path) in blobs)
            logger.warning(
                "Some files were not read, because this partial clone cannot download them: %r is one.", path
            )

    def _read_blobs(self, blobs: set[bytes]) -> dict[bytes, bytes | None]:
        if not blobs:
            return {}
        generation = self.git.generation()
        try:
            found = self._read_present(blobs)
        except GitError:
            if not self.git.token:
                raise
            self.git.repair(generation)
            vars(self).pop("_present", None)  # whether it was rebuilt or has only lost a pack, the blobs are gone
            self._download(blobs)
            found = self._read_present(blobs)
        size = sum(len(data) for data in found.values() if data)
        if self._cached_bytes + size <= _CACHE_BYTES or len(blobs) == 1:
            self._cached_bytes += size
            self._cache |= found
        return found

    def _read_present(self, blobs: set[bytes]) -> dict[bytes, bytes | None]:
        known = {blob: self._cache[blob] for blob in blobs if blob in self._cache}
        found = known | stored_blobs.read(self.git, blobs.difference(known))
        if missing := blobs.difference(found):
            if self.git.token or not stored_blobs.were_left_out(self.git):
                raise damage.Damaged("cat-file", f"the object {min(missing).decode()} is missing")
            self._leave_out(missing)
        return found | dict.fromkeys(missing)
