"""Reads and writes the refs and objects that git keeps one to a file, which is far quicker than starting git.

Only the plain cases are handled. For any other, the answer is None or False, and the caller asks git.
"""

import hashlib
import re
import uuid
import zlib
from pathlib import Path

ID = re.compile(r"[0-9a-f]{40}")
_PLAIN_REF = re.compile(r"refs(?:/[\w-]+(?:\.(?!lock\b)[\w-]+)*)+", re.ASCII)


class Loose:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def _can_tell(self, ref: str) -> bool:
        return len(ref) < 200 and bool(_PLAIN_REF.fullmatch(ref)) and not (self._directory / "packed-refs").exists()

    def ref(self, name: str) -> str | None:
        """The id that the ref holds, or an empty string if there is no such ref."""
        if not self._can_tell(name):
            return None
        try:
            sha = (self._directory / name).read_text().strip()
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return ""
        return sha if ID.fullmatch(sha) else None

    def branch_called(self, name: str) -> str | None:
        """The head of the branch, unless git would take the name for something else first."""
        if ID.fullmatch(name) or name.startswith("refs/") or name.endswith("HEAD"):
            return None
        is_taken = any(self.ref(f"{folder}/{name}") != "" for folder in ("refs", "refs/tags"))
        return None if is_taken else self.ref(f"refs/heads/{name}") or None

    def set_ref(self, name: str, sha: str) -> bool:
        if not self._can_tell(name):
            return False
        try:
            self._put(self._directory / name, f"{sha}\n".encode())
        except (FileExistsError, IsADirectoryError, NotADirectoryError):  # `a` and `a/b` cannot both be refs
            return False
        return True

    def write(self, kind: str, content: bytes) -> str:
        data = b"%b %d\0%b" % (kind.encode(), len(content), content)
        sha = hashlib.sha1(data, usedforsecurity=False).hexdigest()
        self._put(self._object(sha), zlib.compress(data, level=1))
        return sha

    def describe(self, sha: str) -> tuple[str, int] | None:
        """The object's type and size."""
        if not (ID.fullmatch(sha) and self._object(sha).exists()):
            return None
        start = zlib.decompressobj().decompress(self._object(sha).read_bytes(), max_length=32)
        kind, size = start.partition(b"\0")[0].split()
        return kind.decode(), int(size)

    def _object(self, sha: str) -> Path:
        return self._directory / "objects" / sha[:2] / sha[2:]

    def _put(self, file: Path, data: bytes) -> None:
        """git may be reading, so the file appears whole."""
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = self._directory / f"draft-{uuid.uuid4().hex}"
        draft.write_bytes(data)
        try:
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
