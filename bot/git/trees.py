"""A checkout, and a commit in any kind of clone, as read-only trees."""

import os
import threading
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from bot.git.process import Git, GitError
from bot.lazy import cached_property
from bot.tree import MAX_FILE_BYTES, Paths

_FILE_MODES = ("100644", "100755")
_GITLINK_MODE = "160000"
_IDS_ONLY = "--batch-check=%(objectname)"
_BLOBS_PER_READ = 2000
_CACHE_BYTES = 64 * 2**20


def _holds_any(data: bytes | None, literals: Collection[str]) -> bool:
    return data is not None and any(literal.encode(errors="surrogateescape") in data for literal in literals)


class WorkTree:
    """A checkout as it is on disk, new files included. What a sparse one leaves out is read from HEAD."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def _index(self) -> list[str]:
        """Each file's row, which is `TAG MODE ID STAGE<tab>PATH`."""
        rows = os.fsdecode(Git(self.root).run("ls-files", "-z", "-t", "--stage")).split("\0")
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
        return file.read_bytes()

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        left_out = self._left_out.intersection(among)
        on_disk = [path for path in among if path not in left_out and _holds_any(self.read(path), literals)]
        return sorted(on_disk + (self._head.search(literals, left_out) if left_out else []))

    def prefetch(self, paths: Collection[str]) -> None:
        if left_out := self._left_out.intersection(paths):
            self._head.prefetch(left_out)


class CommitTree:
    """One commit. In a blobless clone its files are downloaded in batches, when first wanted."""

    def __init__(self, git: Git, revision: str, only: Sequence[str] = ()) -> None:
        self.git, self._only = git, only
        found = git.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        if found.returncode:
            raise GitError("rev-parse", found.stderr.decode(errors="replace").strip() or f"no commit {revision!r}")
        self.sha = found.stdout.decode().strip()
        self._cache: dict[bytes, bytes | None] = {}
        self._cached_bytes = 0
        self._coming: set[bytes] = set()
        self._arrival = threading.Condition()

    @cached_property
    def _rows(self) -> list[str]:
        """The listing, whose rows are `MODE TYPE ID<tab>PATH`."""
        return os.fsdecode(self.git.run("ls-tree", "-r", "-z", "--full-tree", self.sha, "--", *self._only)).split("\0")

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
        found = self.git.attempt("config", "--get-regexp", r"^remote\..*\.promisor$", "true").stdout.decode().split()
        return found[0].removeprefix("remote.").removesuffix(".promisor") if found else ""

    @cached_property
    def _present(self) -> set[bytes]:
        """The ids of the objects in the clone. Asking git about an absent object would make it download that alone."""
        if self.git.token:  # the server's clone holds few objects, and listing those is many times quicker
            return set(self.git.run("cat-file", "--batch-all-objects", "--unordered", _IDS_ONLY).split())
        listing = self.git.run("rev-list", "--objects", "--missing=print", "--no-object-names", f"{self.sha}^{{tree}}")
        return set(listing.split())

    def paths(self) -> Paths:
        return self._paths

    def with_at_least(self, paths: Sequence[str]) -> "CommitTree":
        """A view that has these files, without the wait for a large tree's listing."""
        return self if "_paths" in vars(self) else CommitTree(self.git, self.sha, paths)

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
        blobs = {self._blob(path) for path in paths if path in self._entries}.difference(self._cache)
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
        done = self.git.attempt(*fetch, stdin=b"\n".join(blobs) + b"\n")
        if lacking := {blob for blob in blobs if done.returncode and b"not our ref " + blob in done.stderr}:
            # The remote is itself a copy without some large files, and refuses a batch that names one.
            self._cache |= dict.fromkeys(lacking)
            self._fetch(blobs - lacking)
        elif done.returncode and self.git.token:
            raise GitError("fetch", done.stderr.decode(errors="replace").strip()[-2000:])
        elif done.returncode:  # a person's own clone may be offline, so use the files that it has
            self._cache |= dict.fromkeys(blobs)
        self._present.update(blobs)

    def _read_blobs(self, blobs: set[bytes]) -> dict[bytes, bytes | None]:
        found: dict[bytes, bytes | None] = dict.fromkeys(blobs)
        if not blobs:
            return found
        sizes = (row.split() for row in self.git.run("cat-file", "--batch-check", stdin=b"\n".join(blobs)).splitlines())
        small = [(row[0], int(row[2])) for row in sizes if len(row) == 3 and int(row[2]) <= MAX_FILE_BYTES]
        output, position = self.git.run("cat-file", "--batch", stdin=b"".join(row[0] + b"\n" for row in small)), 0
        for blob, size in small:
            position = output.index(b"\n", position) + 1
            found[blob] = output[position : position + size]
            position += size + 1
        if self._cached_bytes + len(output) <= _CACHE_BYTES or len(blobs) == 1:
            self._cached_bytes += len(output)
            self._cache |= found
        return found
