"""Finds the tests that failed only because an earlier test left the GPU unusable for its process."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# After one of these, every GPU call of the process returns the same error.
_STICKY = {
    "illegal address": (
        *("an illegal mem", "illegal memory access", "illegal address", "IllegalAddress", "ILLEGAL_ADDRESS"),
        *("Memory access fault", "MEMORY_APERTURE_VIOLATION"),
    ),
    "device-side assert": ("device-side assert triggered", "cudaErrorAssert", "hipErrorAssert", "CUDA_ERROR_ASSERT"),
    "launch failure": ("unspecified launch failure", "ErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED"),
    "misaligned address": ("misaligned address", "ErrorMisalignedAddress", "ERROR_MISALIGNED_ADDRESS"),
    "illegal instruction": ("an illegal instruction was encountered", "ErrorIllegalInstruction"),
}
_WORKER = re.compile(r"\[(gw\d+)\] ")
# The other runners start a process for each test, or do not show in which order their tests ran.
SHARED_PROCESS_RUNNERS = ("gtest", "catch2", "doctest", "boost", "pytest", "unittest")


def sticky_fault(lines: Sequence[str]) -> str:
    text = "\n".join(lines)
    return next((fault for fault, cues in _STICKY.items() if any(cue in text for cue in cues)), "")


def worker_of(lines: Sequence[str]) -> str:
    """Return the pytest-xdist worker that a failure's first lines name."""
    return next((found[1] for found in map(_WORKER.match, lines[:3]) if found), "")


class Failure(NamedTuple):
    test: str
    process: object
    fault: str
    passes_before: int


def suspects(failures: Iterable[Failure]) -> dict[str, str]:
    """Map each victim to the test that first showed its fault. `failures` are in the order in which they ran."""
    first: dict[tuple[object, str], Failure] = {}
    spreading: set[str] = set()
    found = {}
    for failure in failures:
        suspect = first.setdefault((failure.process, failure.fault), failure)
        # A pass right after the fault shows that the GPU recovered. Later passes may be tests that need no GPU.
        if suspect.test not in spreading and failure.passes_before > suspect.passes_before:
            first[failure.process, failure.fault] = failure
        elif suspect is not failure:
            spreading.add(suspect.test)
            found[failure.test] = suspect.test
    return found
