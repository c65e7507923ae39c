"""Finds the file of a failure whose section has no traceback, as that of a strict XPASS has not."""

import re
from collections.abc import Iterable

_PROGRESS = re.compile(r"(?:(\S+\.py) )?([.FEsxXRu,]+)(?: +\[[ \d%/]+\])?$")


def failing_files(lines: Iterable[str]) -> list[str]:
    """Return a file for each `F` in the lines of progress. The sections under FAILURES come in the same order."""
    files: list[str] = []
    file = ""
    for text in lines:
        if progress := _PROGRESS.match(text):
            file = progress[1] or file
            files += [file] * progress[2].count("F")
        elif started := re.match(r"(\S+\.py) ", text):  # Under -s, a test's output interrupts the line.
            file = started[1]
    return files


def file_of(at: int, known: list[str], progress: list[str]) -> str:
    """Return the file of section `at`. `known` has the file that each section shows, or an empty string."""
    if len(progress) == len(known) and progress[at]:
        return progress[at]
    if len(set(progress)) == 1 and progress[0]:
        return progress[0]
    before, after = next(filter(None, reversed(known[:at])), ""), next(filter(None, known[at:]), "")
    return before if before == after else ""
