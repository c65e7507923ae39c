"""What a log or a report says about tests."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

# An `Invocation` holds at most this many characters of each kind.
MAX_COMMANDS = 192_000
MAX_ENVIRONMENT = 32_000
MAX_FILTERS = 256_000
SAMPLE = 200  # Of a job's failures that nobody watches, this many are stored.


class Unreadable(ValueError):
    """The input is broken or past a limit. The text names the cause and the next step."""


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    FLAKY = "flaky"  # The test failed, then passed on a retry in the same log.
    SKIPPED = "skipped"
    VICTIM = "victim"  # Only in history: it failed after another test's GPU fault, which says nothing of this test.


FAILURES = (Outcome.FAILED, Outcome.FLAKY)


class Kind(StrEnum):
    """Why a job failed."""

    TEST = "test"
    BUILD = "build"
    INFRA = "infra"
    NONE = "none"


@dataclass(frozen=True)
class Result:
    test: str
    outcome: Outcome
    runner: str = ""  # The reader's name for it, such as gtest, ctest, pytest or junit.
    container: str = ""  # The Bazel target or CTest test that it ran in.
    excerpt: str = ""  # The lines that show the failure, with secrets removed.
    signature: str = ""  # Failures of one kind share it, whatever their addresses, times and values.
    also_in: tuple[str, ...] = ()  # Other containers in which the test had this outcome.
    victim_of: str = ""  # The earlier test of its process whose GPU fault it inherited.


@dataclass(frozen=True)
class Invocation:
    """What a log shows of how its job runs tests, with secrets removed."""

    commands: tuple[str, ...] = ()  # The scripts of steps, traced shell commands, and the commands of CTest tests.
    has_all_steps: bool = False  # True if `commands` holds the script of every step.
    environment: tuple[tuple[str, str], ...] = ()  # The variables of the steps. One name may have several values.
    filters: tuple[str, ...] = ()  # The options by which runners report selecting tests, as in `--gtest_filter=-A.B`.
    ran: tuple[str, ...] = ()  # The tests that failed, and a sample of those that passed.


def within(limit: int, texts: Iterable[str]) -> tuple[str, ...]:
    """Return the texts that fit into `limit` characters. None is cut, and earlier ones come first."""
    kept = []
    for text in texts:
        if len(text) <= limit:
            kept.append(text)
            limit -= len(text)
    return tuple(kept)


@dataclass(frozen=True)
class Report:
    kind: Kind
    results: tuple[Result, ...] = ()  # Every failed and flaky test, and the passes and skips of watched tests.
    passed: int = 0  # The number of tests that passed, watched or not.
    cause: str = ""  # The lines that show a build or infrastructure failure, or that of a test with no name.
    devices: tuple[str, ...] = ()  # The GPU architectures that the log says were present.
    complete: bool = True  # False if a limit cut the reading short.
    red: bool = False  # True if the log shows any failure, even of a kind that we do not recognise.
    invocation: Invocation = Invocation()
    unlisted: int = 0  # The number of failed tests that a sample leaves out of `results`.

    @property
    def failed(self) -> list[str]:
        """The tests that failed by themselves, and not as victims of an earlier test's GPU fault."""
        return [result.test for result in self.results if result.outcome is Outcome.FAILED and not result.victim_of]

    @property
    def failures(self) -> int:
        return len(self.failed) + self.unlisted

    @property
    def flaky(self) -> list[str]:
        return [result.test for result in self.results if result.outcome is Outcome.FLAKY]
