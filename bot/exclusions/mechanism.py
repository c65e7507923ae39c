"""The interface that a format implements. The planner chooses between formats, and reads every edit back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery.definition import Definition, Finder
from bot.exclusions.job_inputs.evidence import ON_DEFINITION, Finding
from bot.exclusions.matching import Matching
from bot.exclusions.model import Choice, Effect, Exclusion, Job, Refusal, RefusalKind, Request, Test
from bot.exclusions.syntax.text import Note
from bot.exclusions.workspace import Workspace
from bot.platforms import Platform, PlatformSet
from bot.testnames import Framework, glob_matches
from bot.wording import Message


def messages(template: str) -> Callable[..., Message]:
    """Returns a function that makes messages from the macros of one file in `templates/exclusions/`."""
    return lambda macro, /, **facts: Message(f"exclusions/{template}", macro, facts)


message = messages("plan")


class PlanRefused(Exception):
    """Ends a plan with a refusal."""

    def __init__(self, why: RefusalKind, words: Message, *choices: Choice) -> None:
        super().__init__(why)
        self.refusal = Refusal(why, words, choices)


@dataclass(frozen=True)
class ResolvedTest:
    """A test that was asked about, with its definitions in the unedited tree."""

    test: Test
    find: Callable[[], list[Definition]]  # may be slow, so it runs when first needed

    @cached_property
    def definitions(self) -> list[Definition]:
        return self.find()

    @property
    def name(self) -> str:
        return self.test.name

    @property
    def is_pattern(self) -> bool:
        return not self.test.literal and "*" in self.name

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every name that an entry may use for the test."""
        definitions = () if self.is_pattern else self.definitions
        others = (name for found in definitions for name in (found.name, found.glob, *found.aliases) if name)
        # A definition's name lacks the parameters, and the given one may have its path from another folder.
        inside = self.name.partition(".py::")[2] if definitions else ""
        nodes = [f"{file}::{inside}" for file in self.files(Framework.PYTEST)] if inside else []
        return tuple(dict.fromkeys([self.name, *others, *nodes, self.name.rpartition(" :: ")[2]]))

    def files(self, *frameworks: Framework) -> list[str]:
        """The files that define it as a test of one of these frameworks, or of any."""
        wanted = (found for found in self.definitions if not frameworks or found.id.framework in frameworks)
        return list(dict.fromkeys(found.file for found in wanted))


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One exclusion in a file. A format's subclass adds what it needs to remove the entry."""

    test: str
    where: Truth
    mechanism: str
    file: str
    line: int
    note: Note = Note()  # noqa: RUF009 (frozen)
    effect: Effect = Effect.SKIP
    matching: Matching = Matching.EXACT
    reach: Truth = ALWAYS  # the platforms that read this file at all
    what: str = ""  # the tag, keyword or directive that has the effect
    is_intended: bool = False  # a default or a deliberate limit, which is removed only when its platform is named
    is_unclear: bool = False  # a requirement whose condition may as well be about platforms, so `enable` points at it
    per_job: bool = False  # it is in a list that some jobs on its platforms may never read
    read_when: Truth = ALWAYS  # the guard around the command that reads its file, such as "only in debug builds"

    @property
    def platforms(self) -> tuple[Platform, ...]:
        return (self.where & self.read_when).for_output

    @property
    def still_runs(self) -> bool:
        return self.effect is Effect.EXPECT_FAILURE

    @property
    def exclusion(self) -> Exclusion:
        place, note = (self.mechanism, self.file, self.line), (self.note.reason, self.note.tracker)
        return Exclusion(self.test, self.platforms, *place, *note, self.is_intended, still_runs=self.still_runs)

    @property
    def is_everywhere(self) -> bool:
        return self.reach <= self.where & self.read_when


class Preference(IntEnum):
    """How readily a repository's maintainers would use a kind of place. A higher value wins."""

    LAST_RESORT = 0  # an edit to the test's source
    FALLBACK = 1  # it works, but is used only when the repository has no custom
    CUSTOM = 2  # the repository's own way for such tests


class Relevance(NamedTuple):
    """The reasons to believe that a place is meant for a test. They are compared in this order."""

    kept_for_these_jobs: bool = False  # a file that exists only to leave such tests out on this platform
    on_the_definition: bool = False
    named: bool = False  # by the requester or by a rule
    holds_such_tests: bool = False
    shared_folders: int = 0  # between the list and the test's definition
    similar_names: int = 0  # one each if an entry and the file's name begin like the test's name
    for_all_versions: bool = False  # `generic.py` beside `v2_9.py`


ON_THE_DEFINITION = Relevance(on_the_definition=True)


@dataclass(frozen=True)
class Candidate:
    """One possible edit, to disable or to enable."""

    mechanism: str
    file: str
    where: Truth  # where it changes the test's state
    apply: Callable[[], Mapping[str, str]]  # gives the new text of each file, and may raise PlanRefused
    how: Message
    subject: str = ""  # what changes state, when that is not the test as it was named
    beyond: tuple[Message, ...] = ()  # the other tests that it affects; the planner reports other platforms itself
    takes_other_tests: bool = False
    preference: Preference = Preference.CUSTOM
    relevance: Relevance = ON_THE_DEFINITION
    size: int = 0  # how many entries the place has
    family: str = ""  # candidates of one family add up, like one list for each operating system
    finding: Finding = ON_DEFINITION
    per_job: bool = False  # only the jobs that read its list lose the test
    place: str = ""  # the list and the guard within the file
    effect: Effect = Effect.SKIP  # of the entry that a disable writes
    frees: tuple[str, ...] = ()  # the request's other tests, whose entries an enable removes with this one


class Rejection(NamedTuple):
    """A place that looks as if it could take the test, and cannot."""

    file: str
    place: str
    because: Message
    is_about_job: bool = False  # it would take such a test, but the failing job does not obey it
    relevance: Relevance = Relevance()
    may_be_stale: bool = False  # the job may read the list, in a run that was older than its entries


@dataclass(frozen=True)
class Goal:
    """One test to disable or enable."""

    subject: ResolvedTest
    platforms: PlatformSet  # for a disable, those that are still to do
    note: Note  # it has no tracker when the config keeps trackers out of files; `request` always has it
    request: Request
    steered: bool = False  # the requester or a rule chose the file
    job: Job | None = None  # the failing job that must obey the edit

    @property
    def effect(self) -> Effect:
        """What the request's entries do, unless only a list of expected failures can take a test."""
        return self.request.effect or Effect.SKIP


def cannot_split(entry: Entry, goal: Goal) -> PlanRefused:
    """The refusal for an entry from which the asked platforms cannot be removed by themselves."""
    words = message("cannot_split", test=goal.subject.name, entry=entry, asked=goal.platforms)
    return PlanRefused(RefusalKind.ONLY_WIDER, words)


def under_wildcard(entry: Entry, goal: Goal) -> PlanRefused:
    """The refusal for an entry that holds other tests too."""
    words = message("under_wildcard", test=goal.subject.name, entry=entry)
    return PlanRefused(RefusalKind.ONLY_WIDER, words, Choice(entry.test, entry.file))


def two_tests(name: str, names: list[str]) -> PlanRefused:
    return PlanRefused(RefusalKind.AMBIGUOUS, message("two_tests", test=name, names=names), *map(Choice, names))


E = TypeVar("E", bound=Entry)


class Mechanism(Generic[E]):
    """One way of disabling tests. `E` is the type of its entries."""

    ids: tuple[str, ...]  # every value of `mechanism` that it gives; a config rule may name these
    finder: Finder | None = None  # for a kind of test that exists only in this format
    writes_expected_failures: bool = False  # if not, `add` is never called for a goal with that effect

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        """The files that may hold entries for this test, or for any test."""
        raise NotImplementedError

    def read(self, workspace: Workspace, path: str) -> Iterable[E]:
        """Every entry in a file. A file of another kind has none."""
        raise NotImplementedError

    def add(self, workspace: Workspace, goal: Goal) -> Iterable[Candidate | Rejection]:
        """Edits that disable the test on some of the platforms. The planner asks again for those that are left."""
        raise NotImplementedError

    def remove(self, workspace: Workspace, entry: E, goal: Goal) -> Candidate:
        """The edit that takes the asked platforms out of an entry and keeps the others. It may raise PlanRefused."""
        raise NotImplementedError

    def finding(self, workspace: Workspace, entry: E, goal: Goal) -> Finding:
        """How sure it is that the goal's job obeys an entry that exists."""
        return ON_DEFINITION

    def covers(self, workspace: Workspace, entry: E, subject: ResolvedTest) -> bool:
        """True if the entry applies to this test."""
        return self.owns(entry, subject) or any(entry.matching.matches(entry.test, name) for name in subject.names)

    def applied(self, workspace: Workspace, entry: E, subject: ResolvedTest) -> E | None:
        """The entry as it applies to this test, or None. One for some instances holds only for those."""
        return entry if self.covers(workspace, entry, subject) else None

    def owns(self, entry: E, subject: ResolvedTest) -> bool:
        """True if the entry is for this test alone, so that enabling may remove it."""
        if subject.is_pattern and glob_matches(subject.name, entry.test):
            return True
        return any(entry.matching.names(entry.test, name) for name in subject.names)

    def holds_only(self, entry: E, subjects: Sequence[ResolvedTest]) -> bool:
        """True if an entry for several tests is for none but these, so that enabling them all may remove it."""
        return False

    def features(self, workspace: Workspace) -> Iterable[str]:
        """The platform names that only this repository knows."""
        return ()

    def conventions(self, workspace: Workspace) -> Iterable[dict[str, object]]:
        """What the format learned from the repository, as rules for a config file."""
        return ()
