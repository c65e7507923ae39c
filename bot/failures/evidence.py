"""Turns a failed test's output into an excerpt for people, and a signature for comparing failures."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.failures.causes import machine_fault
from bot.failures.victims import sticky_fault, worker_of
from bot.redaction import redact

MAX_LINES = 30
MAX_CHARACTERS = 3000
MAX_LINE_CHARACTERS = 400
LINES_BEFORE_SYMPTOM = 8

# The ways a process can die, with the words that show each. The most specific comes first: a GPU fault also aborts.
FAULTS = {
    "GPU memory fault": ("Memory access fault", "illegal memory access", "MEMORY_APERTURE_VIOLATION"),
    "GPU hang": ("GPU Hang", "GPU hang"),
    "GPU exception": ("HW Exception", "HSA_STATUS_ERROR_", "device-side assert"),
    "sanitizer": ("Sanitizer: ",),
    "failed assert": ("Assertion `", "Assertion '", "Assertion failed", "Check failed", "what():", "LLVM ERROR"),
    "timeout": ("***Timeout", "(Timeout)", "Test timed out", "Reached timeout", " TIMEOUT in", "+ Timeout +"),
    "segmentation fault": ("Segmentation fault", "SIGSEGV", "SegFault", "SEGFAULT"),
    "bus error": ("Bus error", "SIGBUS"),
    "illegal instruction": ("Illegal instruction", "SIGILL", "Exception: Illegal", "(ILLEGAL)"),
    "arithmetic fault": ("Floating point exception", "SIGFPE", "Exception: Numerical", "(NUMERICAL)"),
    "abort": ("Aborted", "SIGABRT", "Subprocess aborted", "Child aborted", "terminate called"),
}
FAULT_CUES = tuple(cue for cues in FAULTS.values() for cue in cues)
_TOLD_APART_BY_TEXT = ("sanitizer", "failed assert")

_ASSERTION = re.compile(
    r"(?::\d+|\(\d+\)|^unknown file)(?:: Failure$|: FAILED:$)|^\S+:\d+$|^FAILED:$|(?:\)|file): error: "
)
_ASSERTION_GOES_ON = re.compile(r"\s+\S|Expected|Actual|Value of|due to |with messages?:|explicitly ")
_VALUES = re.compile(r"\s*(?:Which is:|with expansion:|With diff:|Google Test trace:|Stack trace:)")
_EXCEPTION = re.compile(r"(?:E {3,})?((?:[\w.]*(?:Error|Exception|Exit|Interrupt)|Failed)(?::.*|$)|(?<=   )assert .*)")
_COMPLAINT = re.compile(r"(?i)error|fail|mismatch|fatal|expected|wrong|incorrect")
_SAYS_NOTHING = re.compile(
    r"\W*$|\[[ =-]*(?:RUN|OK|FAILED|PASSED|SKIPPED)?[ =-]*\]|.*Test +#\d+: |\s*\d+ - .*\(|\s*Start +\d+: |[*=_]{3,} "
    r"|(?:FAIL|FAILED|ERROR|XPASS|UNRESOLVED|TIMEOUT)(?::| \[| \S+::)|[@/]\S+ +(?:\(.*cached\) )?(?:FAILED|FLAKY)"
    r"|\S+::\S.* (?:FAILED|ERROR)"
    r"|Test command: |Working Directory: |Test timeout computed|Environment variables:|Note: |Running main\(\)"
    r"|Exit Code: |Command Output|Script:|#? ?RUN: |# executed command|# [.`]-|# note: |# error: command failed"
    r"|\+ |exec \$|Executing tests from|##\[|\s*\d+ FAILED TEST|(?i:\W*(?:tests? )?(?:failed|failure|fail|error)\W*$)"
)
_VOLATILE = [
    (re.compile(r"(?:/tmp|/var/tmp|/var/folders|[\\/]_?[Tt]e?mp)[\\/][^\s'\":]*"), "/TEMP"),
    (re.compile(r"(?<![^\s'\"`(=])(?:[A-Za-z]:)?[^\s'\"`(=:]*[\\/]"), ""),
    (re.compile(r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) [A-Z][a-z]{2}\b"), ""),
    (re.compile(r"(?i)\b0x[0-9a-f]+|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{8,}\b"), "0"),
    (re.compile(r"(?i)[-+]?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|\b(?:nan|inf)\b)"), "0"),
    (re.compile(r"0(?:[\s,]+0)+"), "0"),
    (re.compile(r"\s+"), " "),
]


@dataclass(frozen=True, slots=True)
class Evidence:
    excerpt: str = ""
    signature: str = ""
    fault: str = ""  # This is a key of FAULTS.
    machine: str = ""  # The line that shows an infrastructure failure, if there is one.
    sticky: str = ""  # A GPU fault that fails every later test of the process too.
    worker: str = ""  # The process that ran the test, if the runner has several.


def describe(lines: Sequence[str], otherwise: str = "") -> Evidence:
    """Describe a failure. `otherwise` is the runner's own account of it, used if the lines show none."""
    fault, fault_at = _fault(lines)
    at, symptom = _assertion(lines) or _exception(lines) or (fault_at, "")
    if fault and not symptom:
        symptom = f"{fault} {lines[at] if fault in _TOLD_APART_BY_TEXT else ''}"
    elif fault.startswith("GPU"):
        symptom += fault
    if not symptom:
        at, symptom = _last_words(lines)
    return Evidence(
        excerpt=excerpt(lines, at),
        signature=signature(symptom or otherwise),
        fault=fault,
        machine=excerpt([line]) if (line := machine_fault(lines)) else "",
        sticky=sticky_fault(lines),
        worker=worker_of(lines),
    )


def describe_as(lines: Sequence[str], symptom: str, at: int = 0) -> Evidence:
    """Describe a failure whose message the runner has marked. `symptom` is that message, and `at` is its line."""
    evidence = describe(lines)
    on_gpu = evidence.fault if evidence.fault.startswith("GPU") else ""
    return replace(evidence, excerpt=excerpt(lines, at), signature=signature(symptom + on_gpu))


def excerpt(lines: Sequence[str], at: int = 0) -> str:
    """Return a few lines around line `at`. Secrets are removed before cutting, so that no part of one is left."""
    start = max(0, min(at - LINES_BEFORE_SYMPTOM, len(lines) - MAX_LINES))
    before = _shortened(lines[start:at])
    while sum(map(len, before)) > MAX_CHARACTERS // 2:
        del before[0]
    return "\n".join(before + _shortened(lines[at : start + MAX_LINES]))[:MAX_CHARACTERS].strip("\n")


def _shortened(lines: Sequence[str]) -> list[str]:
    text = redact("\n".join(line[: 4 * MAX_LINE_CHARACTERS] for line in lines))
    return [
        line if len(line) <= MAX_LINE_CHARACTERS else f"{line[:MAX_LINE_CHARACTERS]}…" for line in text.splitlines()
    ]


def signature(symptom: str) -> str:
    symptom = symptom[:1000]
    for pattern, replacement in _VOLATILE:
        symptom = pattern.sub(replacement, symptom)
    return hashlib.sha256(symptom.strip().encode(errors="replace")).hexdigest()[:16] if symptom.strip() else ""


TIMED_OUT = signature("timeout")
UNEXPECTED_PASS = signature("XPASS")
EXPECTED_FAILURE = signature("XFAIL")


def _fault(lines: Sequence[str]) -> tuple[str, int]:
    text = "\n".join(lines)
    for fault, cues in FAULTS.items():
        for cue in cues:
            if (found := text.find(cue)) >= 0:
                return fault, min(text.count("\n", 0, found), len(lines) - 1)
    return "", 0


def _assertion(lines: Sequence[str]) -> tuple[int, str] | None:
    """Return the file and expression of the first failed googletest or Catch2 assertion, without its values."""
    for at, line in enumerate(lines):
        if not (place := _ASSERTION.search(line)):
            continue
        message = [text for text in (line[place.end() :], *lines[at + 1 : at + 8]) if text]
        is_bare_place = place[0] == line and line[-1].isdigit()
        if not message or (is_bare_place and at):  # A report starts a message with a bare `file:line`.
            continue
        words = message[: 2 if message[0] == "Failed" else 1]
        for text in message[len(words) :]:
            if text.strip().startswith("Which is:"):
                continue
            if _VALUES.match(text) or not _ASSERTION_GOES_ON.match(text):
                break
            words.append(text)
        file = re.findall(r"[\w-]{1,80}\.\w+(?=[:(]\d)", line[:500])[:1]
        return at, " ".join(file + [text for text in words if not _SAYS_NOTHING.match(text)])
    return None


def _exception(lines: Sequence[str]) -> tuple[int, str] | None:
    for at, line in enumerate(lines):
        if raised := _EXCEPTION.match(line):
            return at, raised[1].replace("AssertionError: assert ", "assert ")
    return None


def _last_words(lines: Sequence[str]) -> tuple[int, str]:
    """For a program of no known framework, return its first error message, or else its last line."""
    said = [(at, line.removeprefix("# | ")) for at, line in enumerate(lines) if not _SAYS_NOTHING.match(line)]
    return next((each for each in said if _COMPLAINT.search(each[1])), said[-1] if said else (0, ""))
