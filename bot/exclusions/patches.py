"""Edits as a patch."""

import difflib
import re
from collections.abc import Iterable, Iterator

from bot.exclusions.model import Edit
from bot.exclusions.source import encode


def _quoted(path: str) -> bytes:
    raw = encode(path)
    if not re.search(rb'["\\\x00-\x20]', raw):
        return raw
    return b'"' + re.sub(rb'["\\\x00-\x1f]', lambda sign: b"\\%03o" % sign[0][0], raw) + b'"'


def _lines(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)  # git ends a line at LF only


def _diff(edit: Edit) -> Iterator[bytes]:
    old, new = _quoted(f"a/{edit.path}"), _quoted(f"b/{edit.path}")
    yield b"diff --git %s %s\n" % (old, new)
    for line in difflib.diff_bytes(difflib.unified_diff, _lines(edit.before), _lines(edit.after), old, new):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def patch(edits: Iterable[Edit]) -> bytes:
    """What `git apply` takes."""
    return b"".join(line for edit in edits if edit.before != edit.after for line in _diff(edit))
