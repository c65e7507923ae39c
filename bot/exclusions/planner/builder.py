"""Builds a plan step by step, and reads each step back before it is kept."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.truth import Clause, Truth
from bot.exclusions.mechanism import Candidate, Entry, Goal, PlanRefused, ResolvedTest, message, two_tests
from bot.exclusions.model import Change, Choice, Effect, Job, Plan, Refusal, RefusalKind, Request, Test
from bot.exclusions.planner.lookup import MAX_NAME, applied, entries_in
from bot.exclusions.syntax.text import Note, Unreadable
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, Platform, of_job
from bot.tree import Tree
from bot.wording import Message

if TYPE_CHECKING:
    from bot.exclusions.rules import Rule

MAX_TESTS = 200
MAX_JOBS = 20  # that are traced for one test


def unreadable(problem: Unreadable) -> PlanRefused:
    words = message("unreadable", file=problem.path, line=problem.line, problem=problem.problem)
    return PlanRefused(RefusalKind.UNREADABLE, words)


def require_readable_mentions(workspace: Workspace, word: str) -> None:
    """Raises PlanRefused if a file that did not parse was named, or holds this word. The test may be in there."""
    for problem in workspace.unreadable.values():
        source = workspace.source(problem.path)
        if problem.path in workspace.named_files or (source and word in source.text):
            raise unreadable(problem)


class _Reading(NamedTuple):
    """The entries of the edited files, divided into the test's and the rest."""

    own: list[Entry]
    others: Counter[tuple[str, Clause]]

    @classmethod
    def of(cls, workspace: Workspace, paths: Iterable[str], subject: ResolvedTest) -> "_Reading":
        reading = cls([], Counter())
        for found in (found for path in paths for found in entries_in(workspace, path, subject.name)):
            if own := applied(workspace, found, subject):
                reading.own.append(own.entry)
            else:
                reading.others.update((found.entry.test, clause) for clause in found.entry.where.clauses)
        return reading

    @property
    def where(self) -> Truth:
        return Truth.union(entry.where for entry in self.own)

    @property
    def content(self) -> Counter[tuple[str, Truth, str]]:
        return Counter((entry.test, entry.where, entry.what) for entry in self.own)


@dataclass
class PlanBuilder:
    workspace: Workspace
    request: Request
    changes: list[Change] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)  # what else to ask for, if nothing changes

    def jobs_of(self, test: Test) -> tuple[Job, ...]:
        named = (Job(name, of_job(name).platform) for name in self.request.jobs)
        return (test.jobs or tuple(named))[:MAX_JOBS]

    def goal(self, subject: ResolvedTest) -> Goal:
        request = self.request
        note = Note(request.reason, request.tracker if request.tracker_in_files else "")
        return Goal(subject, self.asked.possible, note, request, steered=bool(request.files))

    @property
    def asked(self) -> Truth:
        """The request's platforms. Those of an earlier change that is being undone may carry unknown conditions."""
        return Truth.from_output(self.request.platforms)

    def take(self, candidate: Candidate, goal: Goal, *, enabling: bool) -> None:
        """Makes the edit, and checks that it changed this test's entries and no others."""
        texts, subject = candidate.apply(), goal.subject
        before, after = self.workspace, self.workspace.after(texts)
        old, broken = _Reading.of(before, texts, subject), {*before.unreadable}
        new = _Reading.of(after, texts, subject)
        worked = old.content != new.content if enabling else candidate.where <= new.where
        if not enabling and candidate.effect is Effect.EXPECT_FAILURE:
            worked = candidate.where <= Truth.union(entry.where for entry in new.own if entry.still_runs)
        less, more = (new.where, old.where) if enabling else (old.where, new.where)
        # An entry may name platforms on which its test never ran, so only the candidate's own vendors are compared.
        vendors = [Platform(platform.vendor, platform.os) for platform in candidate.where.possible]
        contained = less <= more and more & vendors <= less | candidate.where
        differing = {test for test, _ in (old.others - new.others) + (new.others - old.others)} - {*candidate.frees}
        if not worked or not contained or differing or {*after.unreadable} & {*texts} - broken:
            words = message("read_back_failed", test=subject.name, file=candidate.file)
            raise PlanRefused(RefusalKind.UNSUPPORTED, words)

        self.workspace = after
        change = Change(
            test=subject.name,
            subject=candidate.subject or subject.name,
            platforms=candidate.where.for_output,
            mechanism=candidate.mechanism,
            file=candidate.file,
            line=_changed_line(before, after, candidate.file, (old if enabling else new).own),
            how=candidate.how,
            beyond=(*self._wider(candidate, enabling=enabling), *candidate.beyond),
            takes_other_tests=candidate.takes_other_tests,
            evidence=candidate.finding.evidence,
            chain=None if enabling else candidate.finding.because,
            per_job=candidate.per_job,
            effect=candidate.effect,
        )
        self.changes += [change, *(replace(change, test=other, subject=other) for other in candidate.frees)]

    def _wider(self, candidate: Candidate, *, enabling: bool) -> list[Message]:
        """The warning for an edit that changes the test on more platforms than were asked for."""
        where, asked = candidate.where, self.asked
        wider = [clause for clause in where.clauses if not Truth((clause,)) <= asked]
        around = Truth(tuple(clause for clause in wider if Truth((clause,)) & asked))
        only = around.clauses[0] if len(around.clauses) == 1 else None
        facts = {
            "asked": self.request.platforms,
            "around": around.for_output,
            "others": Truth(tuple(clause for clause in wider if clause not in around.clauses)).for_output,
            "everywhere": only == Clause(ALL),
            "unknowns": sorted(only.unknowns) if only and only.platform == ALL else [],
            "enabling": enabling,
            "runs": candidate.effect is Effect.EXPECT_FAILURE,
            "per_job": candidate.per_job,
        }
        return [Message("exclusions/places", "wider", facts)] if wider else []


def _changed_line(before: Workspace, after: Workspace, path: str, entries: list[Entry]) -> int:
    """The line of the entry that is nearest to where the file first differs."""
    old, new = (source.text.split("\n") if (source := workspace.source(path)) else [] for workspace in (before, after))
    differing = (number for number, (left, right) in enumerate(zip(old, new, strict=False), 1) if left != right)
    first = next(differing, len(old))
    return min((entry.line for entry in entries if entry.file == path), key=lambda n: abs(n - first), default=first)


def require_one_test(subject: ResolvedTest) -> None:
    """Refuses a name that is not fit to write, or that stands for two tests."""
    name = subject.name
    if not name.strip("*?./: ") or len(name) > MAX_NAME or not name.isprintable():
        raise PlanRefused(RefusalKind.UNSUPPORTED, message("bad_name", test=name[:80], most=MAX_NAME))
    if not subject.is_pattern and len(names := sorted({found.name for found in subject.definitions})) > 1:
        raise two_tests(name, names)


def workspace_for(tree: Tree, request: Request, rules: Sequence["Rule"]) -> Workspace:
    jobs = [*(job for test in request.tests for job in test.jobs), *map(Job, request.jobs)] if request.ci else []
    asked = own_words.asked_for(request.platforms)
    return Workspace(tree, rules, request.files, asked, request.ci, tuple(dict.fromkeys(jobs))[:MAX_JOBS])


def plan(
    tree: Tree, request: Request, rules: Sequence["Rule"], step: Callable[[PlanBuilder, Test], None]
) -> Plan | Refusal:
    """Takes `step` for each test. A refusal for one test refuses them all, so that nothing is half done."""
    builder = PlanBuilder(workspace_for(tree, request, rules), request)
    try:
        if not request.tests or not request.platforms or len(request.tests) > MAX_TESTS:
            raise PlanRefused(RefusalKind.UNSUPPORTED, message("bad_request", most=MAX_TESTS))
        if missing := [path for path in request.files if not builder.workspace.source(path)]:
            raise PlanRefused(RefusalKind.NOT_FOUND, message("no_such_file", files=missing))
        for test in dict.fromkeys(request.tests):
            step(builder, test)
    except PlanRefused as refused:
        return refused.refusal
    except Unreadable as problem:
        return unreadable(problem).refusal
    if not (edits := builder.workspace.edits()):
        choices = tuple(dict.fromkeys(builder.choices))
        return Refusal(RefusalKind.ALREADY, message("several", messages=builder.notes), choices)
    projects = {builder.workspace.project_of(edit.path) for edit in edits}
    component = projects.pop().rpartition("/")[2] if len(projects) == 1 else ""
    return Plan(edits, tuple(builder.changes), tuple(builder.notes), component)
