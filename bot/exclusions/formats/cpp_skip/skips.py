"""Skips in the body of a C++, CUDA or HIP test, and tests that an `#if` leaves out."""

from collections.abc import Iterable, Iterator, Sequence

from bot.exclusions.conditions.expression import Expr, Not
from bot.exclusions.discovery import cpp_sources, gtest
from bot.exclusions.discovery.catch2 import is_boost
from bot.exclusions.formats.cpp_skip import removal
from bot.exclusions.formats.cpp_skip.bodies import Body, Kind, bodies_in
from bot.exclusions.formats.cpp_skip.choice import Chooser
from bot.exclusions.formats.cpp_skip.entries import ID, BodySkip, entries_in
from bot.exclusions.formats.cpp_skip.meaning import Interpreter
from bot.exclusions.formats.cpp_skip.programs import main_files
from bot.exclusions.formats.cpp_skip.reading import Guard, argument_condition, condition_at
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.formats.cpp_skip.style import style_for
from bot.exclusions.mechanism import (
    Candidate,
    Goal,
    Mechanism,
    PlanRefused,
    Preference,
    ResolvedTest,
    cannot_split,
    messages,
)
from bot.exclusions.model import RefusalKind
from bot.exclusions.syntax.cpp import SUFFIXES, macro_calls
from bot.exclusions.syntax.text import Span, Splice
from bot.exclusions.workspace import Workspace, is_vendored
from bot.platforms import ALL, mentioned_in
from bot.testnames import Framework, glob_matches
from bot.wording import Message

_CLUES = (
    "SKIP",
    "Skip",
    "skip",
    "KNOWN_FAIL",
    "NOT RUN",
    "return 77",
    "return;",
    "#if",
    "# if",
    "[.",
    "[!",
    "_fail(",
    "disabled(",
)

_message = messages("cpp_skip")


def _is_of(body: Body, subject: ResolvedTest) -> bool:
    """True if the body is the test's, or its fixture's SetUp. The file is known to define the test."""
    if body.kind is Kind.MAIN:
        return not subject.files(Framework.GTEST, Framework.CATCH2)
    if subject.is_pattern:
        return any(glob_matches(body.test, found.name) for found in subject.definitions)
    if body.kind is Kind.CATCH2:
        return any(found.id.path == (body.test,) for found in subject.definitions)
    return glob_matches(body.test, gtest.written_name(subject.name, subject.definitions))


def _instance(workspace: Workspace, body: Body, subject: ResolvedTest) -> str:
    """The asked name, if it is one that the framework gives to an instance of this body at run time."""
    if is_boost(body.macro):
        return subject.name if subject.name != body.test else ""
    cases = gtest.FINDER.find_in(workspace, body.source.path, body.test) if body.kind is Kind.GTEST else []
    return subject.name if cases and gtest.is_instance_name(cases[0], subject.name) else ""


def _beyond(body: Body, subject: ResolvedTest, is_narrow: bool) -> tuple[Message, ...]:
    is_one = subject.name.replace(gtest.DISABLED, "") != body.test and body.kind is Kind.GTEST
    is_one = is_one or (body.kind is Kind.CATCH2 and subject.name != body.test)
    return (_message("all_instances", test=body.test),) if is_one and not is_narrow and not subject.is_pattern else ()


def _by_hand(entry: BodySkip, goal: Goal, why: str) -> PlanRefused:
    return PlanRefused(RefusalKind.UNSUPPORTED, _message(why, test=goal.subject.name, entry=entry))


def _lists_of_operands(entry: BodySkip) -> Iterator[tuple[list[Span], list[Guard]]]:
    """The lists in the entry's own code of which each member is enough for the skip, with the members' conditions."""
    code, skip, guards = entry.body.code, entry.skip, list(entry.guards)
    if skip and skip.call:
        spans = list(skip.call.arguments)
        yield spans, [Guard(argument_condition(code.text(span))) for span in spans] if entry.is_variadic else []
        is_direct = {guard.condition for guard in skip.inner}.__contains__
        guards += map(Guard, filter(is_direct, (condition_at(code, span) for span in spans)))
    for guard in guards:
        for parts, holds in removal.alternatives(guard.condition):
            conditions: list[Expr] = [part if holds else Not(part) for part in parts]
            if all(part.span != (0, 0) for part in parts) and not guard.spans_directives:
                yield [part.span for part in parts], [Guard(own, guard.is_macro) for own in conditions]


def _without_platforms(workspace: Workspace, entry: BodySkip, goal: Goal) -> list[Splice]:
    """The splices that take the asked platforms out of a list of alternatives. There are none if no list has them."""
    interpreter = Interpreter(Scope(workspace, entry.body), entry.skip.variables if entry.skip else ())
    for spans, guards in _lists_of_operands(entry):
        truths = [interpreter.truth(guard.condition, is_macro=guard.is_macro) for guard in guards]
        drops = [bool(truth) and truth.is_certain and truth <= goal.platforms for truth in truths]
        style = style_for(workspace, entry.body.source)
        if drops and (splices := removal.without_operands(entry.body.code, spans, drops.__getitem__, style)):
            return splices
    return []


def _without_entry(workspace: Workspace, entry: BodySkip) -> list[Splice] | None:
    body, source = entry.body, entry.body.source
    if entry.skip:
        return removal.without_skip(body, entry.skip, style_for(workspace, source))
    if entry.splices:
        return list(entry.splices)
    chain = entry.branch.chain if entry.branch else ()
    return [source.without_lines(own.start, own.end) for own in chain] if len(chain) == 2 else None


class Skips(Mechanism[BodySkip]):
    ids = (ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return subject.files(Framework.GTEST, Framework.CATCH2) or main_files(workspace, subject)
        paths = workspace.learned(cpp_sources.likely_tests)
        return workspace.search(_CLUES, [path for path in paths if not is_vendored(path)])

    def read(self, workspace: Workspace, path: str) -> Iterable[BodySkip]:
        return entries_in(workspace, path) if path.endswith(SUFFIXES) else ()

    def covers(self, workspace: Workspace, entry: BodySkip, subject: ResolvedTest) -> bool:
        if entry.is_instance:
            return glob_matches(subject.name, entry.test) if subject.is_pattern else entry.test == subject.name
        return _is_of(entry.body, subject)

    def owns(self, entry: BodySkip, subject: ResolvedTest) -> bool:
        if entry.body.kind is Kind.SET_UP:
            return subject.is_pattern and glob_matches(subject.name, entry.test)
        return entry.is_instance or _is_of(entry.body, subject)

    def holds_only(self, entry: BodySkip, subjects: Sequence[ResolvedTest]) -> bool:
        """True for a SetUp that no other file can use, if all cases of its file that have a fixture are asked for."""
        source = entry.body.source
        calls = (call for call in macro_calls(source, "TEST_") if call.body)  # any fixture may inherit the SetUp
        is_own_file = source.path.endswith((".cc", ".cpp", ".cxx", ".cu", ".hip"))
        cases = {f"{call.argument(0)}.{call.argument(1)}" for call in calls}
        return entry.body.kind is Kind.SET_UP and is_own_file and cases <= {own.name for own in subjects}

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        subject = goal.subject
        for path in () if subject.is_pattern else self.files(workspace, subject):
            bodies = [
                body for body in bodies_in(workspace, path) if body.kind is not Kind.SET_UP and _is_of(body, subject)
            ]
            # A backend's folder may hold its own copy of a test.
            is_elsewhere = len(subject.files()) > 1 and not goal.platforms & [mentioned_in(path)]
            if bodies and not is_elsewhere and (candidate := self._candidate(workspace, bodies, goal)):
                yield candidate

    def _candidate(self, workspace: Workspace, bodies: list[Body], goal: Goal) -> Candidate | None:
        body, source = bodies[0], bodies[0].source
        instance = _instance(workspace, body, goal.subject)
        if ALL in goal.platforms and body.kind is Kind.GTEST and not instance:
            return None  # the `DISABLED_` prefix does that
        choosers = (Chooser(Scope(workspace, own), list(goal.platforms), instance, str(goal.note)) for own in bodies)
        skips = list(filter(None, (chooser.best() for chooser in choosers)))
        if len(skips) < len(bodies) or any(skip.where != skips[0].where for skip in skips):
            return None
        text = source.spliced(*(splice for skip in skips for splice in skip.splices))
        facts = {
            "is_custom": skips[0].is_custom,
            "is_everywhere": ALL in goal.platforms,
            "has_set_up": bool(body.fixture),
        }
        how = _message("decorated") if skips[0].is_decorator else _message("added", instance=instance, **facts)
        beyond = _beyond(body, goal.subject, bool(instance))
        return Candidate(
            ID,
            source.path,
            skips[0].where,
            lambda: {source.path: text},
            how,
            body.test if beyond else "",
            beyond,
            bool(beyond),
            # A `main` gets a skip only where its neighbours have one, so that is how the repository does it.
            # CTest says "everywhere" better, because the program would be counted as a pass.
            Preference.CUSTOM if body.kind is Kind.MAIN and ALL not in goal.platforms else Preference.LAST_RESORT,
            size=1,  # so that it wins over the prefix, which takes every instance
        )

    def remove(self, workspace: Workspace, entry: BodySkip, goal: Goal) -> Candidate:
        if entry.obstacle:
            raise _by_hand(entry, goal, entry.obstacle)
        asked = {gtest.plain_name(test.name) for test in goal.request.tests}
        if not asked.issuperset(entry.shared_with):
            raise _by_hand(entry, goal, "shared_guard")
        where, splices = entry.where, None
        if entry.where <= goal.platforms and not entry.has_requirement:
            if entry.is_vague and ALL not in goal.platforms and not goal.request.force:
                raise _by_hand(entry, goal, "not_understood")
            splices = _without_entry(workspace, entry)
        elif splices := _without_platforms(workspace, entry, goal):
            where &= goal.platforms
        else:
            raise cannot_split(entry, goal)
        if not splices:
            raise _by_hand(entry, goal, "tangled")
        text, beyond = entry.body.source.spliced(*splices), _beyond(entry.body, goal.subject, entry.is_instance)
        how = _message("removed", what=entry.what, is_partial=where != entry.where)
        subject, texts = entry.test if beyond else "", {entry.file: text}
        return Candidate(
            ID, entry.file, where, lambda: texts, how, subject, beyond, bool(beyond), frees=entry.shared_with
        )


MECHANISM = Skips()
