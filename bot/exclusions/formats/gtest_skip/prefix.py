"""googletest's `DISABLED_` prefix, which disables a case on every platform."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.exclusions.conditions.cpp import MacroTerms
from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.expression import Not
from bot.exclusions.conditions.preprocessor import PREPROCESSOR
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery.gtest import DISABLED, FINDER, Case, has_friend, plain_name, written_name
from bot.exclusions.mechanism import (
    Candidate,
    Entry,
    Goal,
    Mechanism,
    PlanRefused,
    Preference,
    ResolvedTest,
    cannot_split,
    messages,
)
from bot.exclusions.model import RefusalKind
from bot.exclusions.syntax.cpp import SUFFIXES, code_of
from bot.exclusions.syntax.text import Note, Span, Splice
from bot.exclusions.workspace import Workspace, folder_of, is_vendored
from bot.platforms import ALL
from bot.testnames import Framework, glob_matches
from bot.wording import Message

_ID = "gtest-source"
_REASON = re.compile(r"(?i)^(temporarily )?disabl(ed|ing)\b|test is (\w+ )?disabled|^(TODO|FIXME)\b.*\b(re-?)?enabl")

_message = messages("gtest")


@dataclass(frozen=True, kw_only=True)
class Prefix(Entry):
    case: Case
    is_on_suite: bool


def _can_be_renamed(case: Case) -> bool:
    """False for a name inside another macro, as in `DISABLED_ON_CPU(Backward)`, and for a case with no body."""
    has_body = case.body_span or code_of(case.call.source).branches_around(case.call.start)  # twins share one body
    return case.name_span == case.call.arguments[1] and bool(has_body)


def _where(case: Case, cases: list[Case]) -> Truth:
    """Everywhere, unless an `#if` chooses between this definition and one without the prefix."""
    code = code_of(case.call.source)
    twins = (
        own for own in cases if own.name == case.name and DISABLED not in own.call.argument(0) + own.call.argument(1)
    )
    branches = code.branches_around(case.call.start)
    if not branches or not any(twins):
        return ALWAYS
    opening, is_first = branches[-1].chain[0], branches[-1].at == 0
    condition = PREPROCESSOR.parse(code.text(opening.argument))
    holds = is_first != opening.name.endswith("ndef")
    is_simple = is_first or len(branches[-1].chain) == 3
    return evaluate(condition if holds else Not(condition), MacroTerms()) if is_simple else Truth.unknown("this branch")


def _reason(case: Case) -> list[Span]:
    """The comment lines above a case, from the one that begins to say why it is disabled."""
    source = case.call.source
    comments = source.comments_above(case.call.start, "//")
    starts = [at for at, span in enumerate(comments) if _REASON.search(source.words([span], "//"))]
    return comments[starts[-1] :] if starts else []


def _renamed(workspace: Workspace, case: Case, name: str) -> list[Splice]:
    """The splices that rename the case, also where a typed suite registers it."""
    folder = folder_of(case.file)
    beside = [path for path in workspace.select(f"{folder}*") if folder_of(path) == folder and path.endswith(SUFFIXES)]
    if has_friend(workspace, case, beside) or (case.call.name == "TYPED_TEST_P" and not case.registration):
        raise PlanRefused(RefusalKind.UNSUPPORTED, _message("named_elsewhere", test=case.name))
    return [(*span, name) for span in (case.name_span, case.registration) if span]


def _disabled(workspace: Workspace, cases: list[Case], note: str) -> dict[str, str]:
    source, start = cases[0].call.source, cases[0].call.start
    comment = [f"{source.indent(start)}// Disabled: {note}"] if note else []
    splices = {splice for case in cases for splice in _renamed(workspace, case, DISABLED + case.call.argument(1))}
    return {source.path: source.spliced(source.lines_before(start, comment), *splices)}


def _written(subject: ResolvedTest) -> str:
    return written_name(subject.name, subject.definitions)


def _beyond(subject: ResolvedTest, case: Case) -> tuple[Message, ...]:
    if ("/" not in subject.name and plain_name(subject.name) == _written(subject)) or subject.is_pattern:
        return ()
    return (_message("all_instances", test=case.name, prefixes=[prefix.name for prefix in case.parameters]),)


class DisabledPrefix(Mechanism[Prefix]):
    ids = (_ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return subject.files(Framework.GTEST)
        paths = (path for path in workspace.tree.paths() if path.endswith(SUFFIXES) and "test" in path.lower())
        return workspace.search([DISABLED], [path for path in paths if not is_vendored(path)])

    def read(self, workspace: Workspace, path: str) -> Iterator[Prefix]:
        source = workspace.source(path) if path.endswith(SUFFIXES) else None
        if not source or not re.search(rf"[(,]\s*{DISABLED}\w*\s*[,)]", source.text):  # parsing C++ is slow
            return
        cases = FINDER.defined_in(workspace, path)
        for case in cases:
            suite, name = case.call.argument(0), case.call.argument(1)
            prefixes = [call.argument(0) for call in case.instantiations]
            instantiation = prefixes[0] if prefixes and all(own.startswith(DISABLED) for own in prefixes) else ""
            for written, is_on_suite in ((name, False), (suite, True), (instantiation, True)):
                if written.startswith(DISABLED) and written.isidentifier():
                    yield Prefix(
                        test=case.name,
                        where=_where(case, cases),
                        mechanism=_ID,
                        file=path,
                        line=source.line(case.call.start),
                        note=Note.read(source.words(_reason(case), "//").removeprefix("Disabled: ")),
                        what=written,
                        case=case,
                        is_on_suite=is_on_suite,
                    )

    def owns(self, entry: Prefix, subject: ResolvedTest) -> bool:
        return glob_matches(subject.name, entry.test) if subject.is_pattern else entry.test == _written(subject)

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        subject = goal.subject
        for path in self.files(workspace, subject) if ALL in goal.platforms and not subject.is_pattern else ():
            if cases := list(filter(_can_be_renamed, FINDER.find_in(workspace, path, _written(subject)))):
                enabled = [case for case in cases if not case.call.argument(1).startswith(DISABLED)]
                apply, beyond = partial(_disabled, workspace, enabled, str(goal.note)), _beyond(subject, cases[0])
                how = _message("prefixed", name=DISABLED + cases[0].id.path[1])
                yield Candidate(
                    _ID, path, ALWAYS, apply, how, cases[0].name, beyond, bool(beyond), Preference.LAST_RESORT
                )

    def remove(self, workspace: Workspace, entry: Prefix, goal: Goal) -> Candidate:
        if not entry.where <= goal.platforms:
            raise cannot_split(entry, goal)
        case, source = entry.case, entry.case.call.source
        # Only a plain `TEST` can change its suite by itself. Otherwise the name is also a fixture's.
        if entry.is_on_suite and case.call.name != "TEST":
            raise PlanRefused(RefusalKind.UNSUPPORTED, _message("whole_suite", test=entry.test, suite=entry.what))
        comments, plain = [source.without_lines(*span) for span in _reason(case)], entry.what.removeprefix(DISABLED)
        renamed = [(*case.call.arguments[0], plain)] if entry.is_on_suite else _renamed(workspace, case, plain)
        text = source.spliced(*comments, *renamed)
        how, beyond = _message("unprefixed", name=entry.what), _beyond(goal.subject, case)
        return Candidate(
            _ID, entry.file, entry.where, lambda: {entry.file: text}, how, entry.test, beyond, bool(beyond)
        )


MECHANISM = DisabledPrefix()
