"""What a log or a report says about tests."""

from dataclasses import dataclass
from enum import StrEnum


class Unreadable(ValueError):
    """The input is broken or past a limit. The text names the cause and the next step."""


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    FLAKY = "flaky"  # failed, then passed on a retry in the same log
    SKIPPED = "skipped"


FAILURES = (Outcome.FAILED, Outcome.FLAKY)


class Kind(StrEnum):
    """Why a job is red."""

    TEST = "test"
    BUILD = "build"
    INFRA = "infra"
    NONE = "none"


@dataclass(frozen=True)
class Result:
    test: str
    outcome: Outcome
    runner: str = ""  # gtest, ctest, bazel, lit, catch2, pytest, unittest or junit
    container: str = ""  # the Bazel target or CTest test that it ran in
    excerpt: str = ""  # the lines that show the failure, with secrets removed
    signature: str = ""  # equal for failures of one kind, whatever their addresses, times and values
    also_in: tuple[str, ...] = ()  # further containers in which it had this outcome


@dataclass(frozen=True)
class Report:
    kind: Kind
    results: tuple[Result, ...] = ()  # every failed and flaky test; passes and skips only of watched tests
    passed: int = 0  # how many tests passed, watched or not
    cause: str = ""  # the lines that show a build or infrastructure failure
    devices: tuple[str, ...] = ()  # the GPU architectures that the log says were present
    complete: bool = True  # False when a limit cut the reading short
    red: bool = False  # the log shows a failure, even if of no kind that we know

    @property
    def failed(self) -> list[str]:
        return [result.test for result in self.results if result.outcome is Outcome.FAILED]

    @property
    def flaky(self) -> list[str]:
        return [result.test for result in self.results if result.outcome is Outcome.FLAKY]
