"""Tells from a log's result whether an expected failure would forgive the test."""

from bot.failures import Outcome, Result
from bot.failures.evidence import FAULT_CUES, TIMED_OUT


def symptom_of(result: Result) -> str:
    """What keeps the failure from being a clean and steady one, in words that follow the test's name, or ""."""
    if result.outcome is Outcome.FLAKY:
        return "is flaky"
    if result.outcome is not Outcome.FAILED:
        return ""
    if result.signature == TIMED_OUT:
        return "hangs"
    return "crashes" if any(cue in result.excerpt for cue in FAULT_CUES) else ""
