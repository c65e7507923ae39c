"""What goes into a plan of edits, and what comes out."""

from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from typing import NamedTuple

from bot.platforms import ALL, Platform
from bot.testnames import Framework
from bot.tree import Tree
from bot.wording import Message


@dataclass(frozen=True)
class Job:
    """A CI job in which a test failed, and what its log shows of how it runs tests. All but the name may be unknown."""

    name: str
    platform: Platform = ALL
    workflow: str = ""  # the path of the run's workflow file
    commands: tuple[str, ...] = ()  # the scripts of its steps as the log echoes them, and traced shell commands
    has_all_steps: bool = False  # `commands` holds the script of every step up to the failure
    environment: tuple[tuple[str, str], ...] = ()  # the variables that the log shows for its steps
    filters: tuple[str, ...] = ()  # the options with which runners report selecting tests, as in `--gtest_filter=-A.B`
    ran: tuple[str, ...] = ()  # a sample of the tests that ran, whether they passed or failed


class Evidence(IntEnum):
    """How sure it is that the failing job obeys an edit. A higher value is stronger."""

    RULED_OUT = 0
    UNKNOWN = 1  # the job was traced, but not to this file, and part of it could not be followed
    CONSUMED = 2  # no job confirms it, but a test runner is given the list, or the edit is on the test's definition
    TRACED = 3  # the job's workflow leads to the file
    SEEN = 4  # the job's log shows it
    TOLD = 5  # the requester or a rule named the file


@dataclass(frozen=True)
class Test:
    __test__ = False  # tells pytest not to collect this class

    name: str
    literal: bool = False  # taken from a log or an issue: never a pattern, and it must be defined in the tree
    container: str = ""  # the Bazel target or CTest test that it ran in, when a log showed that
    may_widen: bool = False  # the whole container may be disabled when the test alone cannot be
    framework: Framework = Framework.UNKNOWN  # known for a name from a log; a typed name is guessed at
    jobs: tuple[Job, ...] = ()  # the jobs that it failed in; without any, the names in `Request.jobs` are used
    really_ran: bool = False  # a trusted log shows it, so it exists even if another project defines it


class Effect(Enum):
    """What an entry does to its test."""

    SKIP = auto()
    EXPECT_FAILURE = auto()  # the test still runs: the entry is listed and can be removed, but disables nothing
    REQUIREMENT = auto()  # the test needs something that is missing there: the entry is never listed or removed


@dataclass(frozen=True)
class CiRepository:
    """The other repository whose workflows ran the failing jobs."""

    tree: Tree
    name: str = ""  # as in `ROCm/TheRock`
    mount: str = ""  # the path at which it has the edited repository as a submodule, if it does
    pinned: Tree | None = None  # the submodule's files at the commit that the jobs ran


@dataclass(frozen=True)
class Request:
    tests: tuple[Test, ...]
    platforms: tuple[Platform, ...]
    reason: str = ""
    tracker: str = ""  # an issue's URL or a ticket such as ROCM-1234
    files: tuple[str, ...] = ()  # edit only these
    jobs: tuple[str, ...] = ()  # names of the failing jobs, to prefer the list that they read
    force: bool = False  # edit even where something else already keeps the test from running
    undoing: bool = False  # undo a disable whose changes had these platforms, and leave people's other entries
    tracker_in_files: bool = True  # False keeps the tracker out, unless the repository's own lint demands it
    effect: Effect | None = None  # a disable writes only entries with this effect, and an enable removes only those
    ineffective: tuple[str, ...] = ()  # files in which the edit was tried, and did not stop the test
    may_expect_failure: bool = True  # without an `effect`, a list of expected failures is the last resort
    may_edit_workflows: bool = True  # if not, a workflow file is edited only when nothing else can be
    ci: CiRepository | None = None  # set when the jobs are not this repository's own


@dataclass(frozen=True)
class Exclusion:
    """One entry that keeps tests from running."""

    test: str  # as the file names it, so perhaps a pattern
    platforms: tuple[Platform, ...]
    mechanism: str
    file: str
    line: int
    reason: str = ""
    tracker: str = ""
    is_intended: bool = field(default=False, compare=False)  # a default or a deliberate limit, and not a fault
    is_everywhere: bool = field(default=False, compare=False)  # it holds wherever its file is read
    still_runs: bool = field(default=False, compare=False)  # it is an expected failure, and no skip


class Difference(NamedTuple):
    """What a commit did to the exclusions."""

    added: tuple[Exclusion, ...]
    removed: tuple[Exclusion, ...]


@dataclass(frozen=True)
class Edit:
    path: str
    before: bytes
    after: bytes


@dataclass(frozen=True)
class Change:
    """What a plan does for one test in one place."""

    test: str  # as it was asked for
    subject: str  # what really changes state: the test, or the target, binary or pattern that holds it
    platforms: tuple[Platform, ...]  # where it really changes state, which may be wider than asked
    mechanism: str
    file: str
    line: int
    how: Message  # the edit, and why it works
    beyond: tuple[Message, ...] = ()  # what else changes, beyond what was asked
    takes_other_tests: bool = False  # tests that nobody named change state too
    container: str = ""  # the Bazel target or CTest test that was changed as a whole, in place of the test
    evidence: Evidence = Evidence.CONSUMED
    chain: Message | None = None  # one line on how the failing job comes to obey the edit, or that none confirms it
    per_job: bool = False  # it is in a list that only some jobs read, so other jobs on its platforms keep the test
    effect: Effect = Effect.SKIP  # of the entry that a disable wrote


@dataclass(frozen=True)
class Plan:
    edits: tuple[Edit, ...]
    changes: tuple[Change, ...]
    notes: tuple[Message, ...] = ()  # for example, tests that were already as asked
    component: str = ""  # the project that holds the tests, in a monorepo


class Verdict(StrEnum):
    BEST = "best"
    LOST = "lost"  # it could have been used
    RULED_OUT = "ruled_out"


@dataclass(frozen=True)
class Considered:
    """A place that was considered for a disable, and why it won or lost."""

    verdict: Verdict
    file: str
    place: str  # the list, the guard or the tag within the file
    because: tuple[Message, ...]
    test: str = ""
    job: str = ""
    mechanism: str = ""
    platforms: tuple[Platform, ...] = ()
    evidence: Evidence = Evidence.RULED_OUT


class RefusalKind(StrEnum):
    ALREADY = "already"  # every test is already as asked
    NOT_FOUND = "not_found"
    AMBIGUOUS = "ambiguous"
    NEEDS_TRACKER = "needs_tracker"  # the repository's lint wants a tracker beside the entry
    ONLY_WIDER = "only_wider"  # the only possible edit changes more than was asked
    UNREADABLE = "unreadable"  # a file does not parse
    UNSUPPORTED = "unsupported"  # there is no safe edit for this


@dataclass(frozen=True)
class Choice:
    """A way to ask again that would work; the caller spells it as a comment or a command line."""

    test: str
    file: str = ""


@dataclass(frozen=True)
class Refusal:
    why: RefusalKind
    message: Message
    choices: tuple[Choice, ...] = ()
