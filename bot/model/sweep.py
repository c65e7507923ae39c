"""A trial of people's old entries, what earlier ones found, and the tests that people have pinned."""

from datetime import datetime, timedelta
from enum import StrEnum

from bot import markers, platforms
from bot.model.record import Record, Retention, Stored
from bot.platforms import Platform


class Verdict(StrEnum):
    RUNNING = "running"  # the PR re-enables it
    PARKED = "parked"  # it is put back for now, while the bot looks for what kills the job
    FAILED = "failed"
    NOT_RUN = "not_run"
    UNSEEN = "unseen"  # no log shows whether it ran
    KILLED_JOB = "killed_job"
    PINNED = "pinned"
    NO_EDIT = "no_edit"  # the entry cannot be removed, or someone has removed it since
    PASSED = "passed"
    DECLINED = "declined"  # a person closed the PR


class Item(Stored):
    """One test on one platform."""

    test: str  # as its entry names it
    on: str
    edit_on: str = ""  # the entry's whole platform, where its file cannot take `on` out of that
    verdict: Verdict = Verdict.RUNNING
    depth: int = 0  # of a parked item: the deepest ones are tried next
    passes: dict[str, list[str]] = {}  # for each platform whose jobs ran it, the URLs of those that passed it
    also_on: list[str] = []  # the platforms on which the edit re-enables it too
    survived_on: list[str] = []  # the platforms of all jobs that passed it, asked for or not
    strikes: int = 0  # how often a job died while it was the only suspect
    url: str = ""  # of the job that decided its verdict

    @property
    def platform(self) -> Platform:
        return platforms.from_stored(self.on)

    @property
    def reach(self) -> list[Platform]:
        return [self.platform, *map(platforms.from_stored, self.also_on)]

    @property
    def fewest_passes(self) -> int:
        return min(map(len, self.passes.values()), default=0)


class Sweep(Record):
    kind = "sweep"  # Its key is the PR's number.
    retention = timedelta(days=180)

    url: str
    base: str
    files: list[str] = []
    items: list[Item]
    opened_at: datetime
    opened_by: str = ""  # the idempotency key of the command
    pushed: list[tuple[str, str]] = []  # the test and platform of each item that the PR's head re-enables
    pushed_at: datetime
    judged: list[str] = []  # the jobs that have been counted
    deaths: int = 0  # runs in a row in which a job died
    stalls: int = 0  # runs in a row that changed nothing
    done: bool = False  # the bot starts no more runs
    closed: bool = False

    @property
    def running(self) -> list[Item]:
        return [item for item in self.items if item.verdict in (Verdict.RUNNING, Verdict.PASSED)]

    @property
    def wanted(self) -> list[tuple[str, str]]:
        return [(item.test, item.on) for item in self.running]


class Tried(Record):
    """The next sweeps leave this test alone on this platform, until the record expires."""

    kind = "swept"
    retention = timedelta(days=180)

    branch: str
    test: str
    on: str
    verdict: Verdict
    at: datetime
    url: str = ""  # of the sweep's PR

    @staticmethod
    def key_of(branch: str, test: str, on: str) -> str:
        return markers.digest(branch, test, on)


class CleanUp(Record):
    """The latest PR that removes dead and duplicate entries."""

    kind = "clean_up"  # Its key is the base branch.
    retention = timedelta(days=180)

    number: int
    entries: list[tuple[str, str]]  # each one's file and test
    declined: list[tuple[str, str]] = []  # those of earlier PRs that a person closed
    closed: bool = False


class Pin(Record):
    """`/keep` has pinned a test that a person's entry disables."""

    kind = "pin"  # Its key is a digest of the test's name.
    retention = Retention.UNTIL_DELETED

    test: str
    by: str
