"""CI jobs, and the result of each test in them."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, TypeVar

from bot import platforms
from bot.failures.evidence import EXPECTED_FAILURE, UNEXPECTED_PASS
from bot.failures.model import FAILURES, SAMPLE, Kind, Outcome
from bot.platforms import Platform

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_SHARD = re.compile(r"(?i)\bshard[ _-]?\d+(?:\s*(?:/|of)\s*\d+)?|(?<![\w.])\d+\s*(?:/|of|,)\s*\d+(?![\w.])")


# A test gets this signature when the log shows only that its container passed.
BY_CONTAINER = "container"


class JobRef(NamedTuple):
    """Identifies a job or a run. Only its provider knows what the id means."""

    provider: str
    id: str


class ResultSource(StrEnum):
    """How GitHub shows a job on a commit."""

    CHECK = "check"
    STATUS = "status"


class Reading(StrEnum):
    NOT_TRIED = "not_tried"
    READ = "read"
    PARTLY = "partly"  # Only part of the log was read, so a missing test proves nothing.
    UNREAD = "unread"  # The log could not be read, and `cause` says why.


@lru_cache(maxsize=4096)
def without_shard(name: str) -> str:
    return _SHARD.sub("", name)


@lru_cache(maxsize=4096)
def family_of(name: str) -> str:
    """Return a job's name without its platform and shard: "test (gfx942, 1/4)" gives "test"."""
    words = re.findall(r"[a-z0-9]+", without_shard(name).lower())
    return " ".join(word for word in words if not platforms.lookup(word) and word not in ("dcgpu", "dgpu", "igpu"))


@dataclass(frozen=True)
class CiJob:
    provider: str
    external_id: str
    name: str
    platform: Platform
    sha: str
    failed: bool
    finished_at: datetime
    url: str = ""
    run_id: str = ""
    attempt: int = 1
    workflow: str = ""
    branch: str = ""  # It is set for a run on one of the repository's own branches, and never for a PR's run.
    pull: int = 0
    fork: bool = False
    reading: Reading = Reading.NOT_TRIED
    kind: Kind = Kind.NONE
    cause: str = ""
    failures: int = 0
    passes: int = 0
    # These name the check run or status that reported the job. Several jobs may share one.
    source: ResultSource = ResultSource.CHECK
    result_id: int = 0
    workflow_path: str = ""  # The file that defines the job, if it is in this repository.

    @property
    def ref(self) -> JobRef:
        return JobRef(self.provider, self.external_id)

    @property
    def result(self) -> tuple[ResultSource, int]:
        return self.source, self.result_id

    @property
    def order(self) -> tuple[datetime, int, int, str]:
        """Sorts jobs from oldest to newest. GitHub's ids rise with time, but a provider's text ids need not."""
        return self.finished_at, self.result_id, self.attempt, self.external_id

    @property
    def configuration(self) -> tuple[str, str, Platform]:
        """Jobs with one configuration run tests the same way. Debug and release differ; shards do not."""
        return self.workflow, without_shard(self.name), self.platform

    @property
    def name_pattern(self) -> str:
        """A glob for the job's name in every shard."""
        return _SHARD.sub("*", self.name)

    @property
    def run(self) -> JobRef:
        """The run that the job belongs to. A job that has none is its own run."""
        return JobRef(self.provider, self.run_id or self.external_id)

    @property
    def may_lack_failures(self) -> bool:
        """True if tests may have failed that history does not name: it has a part of the log, or only a sample."""
        return self.failed and (self.reading is Reading.PARTLY or self.failures > SAMPLE)

    def is_unreliable(self, mass_failure: int) -> bool:
        """True if the job's failures probably come from the infrastructure or the build, and not from its tests."""
        return self.kind in (Kind.INFRA, Kind.BUILD) or self.failures > mass_failure


@dataclass(frozen=True)
class TestRun:
    """One test in one job."""

    __test__ = False  # This keeps pytest from collecting the class.

    job: CiJob
    test: str
    outcome: Outcome
    container: str = ""
    signature: str = ""
    excerpt: str = ""
    runner: str = ""  # The runner that reported the test, as in `failures.Result`, or empty if unknown.

    @property
    def at(self) -> datetime:
        return self.job.finished_at

    @property
    def failed(self) -> bool:
        return self.outcome in FAILURES

    @property
    def passed(self) -> bool:
        return self.outcome in (Outcome.PASSED, Outcome.FLAKY)

    @property
    def victim_of(self) -> str:
        """The test whose GPU fault made this one fail. A victim has that name in place of a signature of its own."""
        return self.signature if self.outcome is Outcome.VICTIM else ""

    @property
    def passed_unexpectedly(self) -> bool:
        return self.failed and self.signature == UNEXPECTED_PASS

    @property
    def failed_as_expected(self) -> bool:
        return self.signature == EXPECTED_FAILURE


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: defaultdict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def in_order(test_runs: Iterable[TestRun]) -> list[TestRun]:
    return sorted(test_runs, key=lambda test_run: test_run.job.order)


def latest_jobs(jobs: Iterable[CiJob]) -> list[CiJob]:
    """Return the latest attempt of each job. All `jobs` must be for one commit."""
    ordered = sorted(jobs, key=lambda job: job.order)
    return list({(job.source, job.workflow, job.name): job for job in ordered}.values())
