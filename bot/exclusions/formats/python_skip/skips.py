"""Skips in the source of pytest, unittest and absltest tests."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery import pytest_ids
from bot.exclusions.discovery.pytest import TEST_FILES
from bot.exclusions.discovery.python_module import Module, PythonTest, module_at
from bot.exclusions.formats.python_skip import choosing, markers, removal, writing
from bot.exclusions.formats.python_skip.choosing import Skip
from bot.exclusions.formats.python_skip.entries import BODY, DECORATOR, MARKER, Skipped, entries, for_test
from bot.exclusions.formats.python_skip.imports import Import
from bot.exclusions.formats.python_skip.instances import Kind as CheckKind
from bot.exclusions.formats.python_skip.sites import Place
from bot.exclusions.formats.python_skip.spellings import REASON, Kind, Spelling
from bot.exclusions.formats.python_skip.style import style_of
from bot.exclusions.formats.python_skip.target import Target
from bot.exclusions.job_inputs.evidence import ON_DEFINITION, Finding
from bot.exclusions.mechanism import (
    Candidate,
    Goal,
    Mechanism,
    PlanRefused,
    Preference,
    Rejection,
    ResolvedTest,
    cannot_split,
    messages,
    two_tests,
)
from bot.exclusions.model import Choice, Effect, Evidence, RefusalKind
from bot.exclusions.syntax.python import last_name, span
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace, is_vendored
from bot.platforms import PlatformSet
from bot.testnames import Framework
from bot.wording import Message

MAX_IDS = 500
_SIGNS = ("skip", "Skip", "SKIP", "xfail", "xpectedFail", "exclude=")

_message = messages("python")


def _entries_of(workspace: Workspace, source: SourceText) -> list[Skipped]:
    is_worth_parsing = re.search(
        r"(?i)skip|fail|mark\.|exclude\w*=|^\s*@.*(requir|need)|return\s*$", source.text, re.MULTILINE
    )
    module = module_at(workspace, source.path) if is_worth_parsing else None
    return entries(module) if module and (module.tests or module.classes) else []


def _meant(module: Module, subject: ResolvedTest) -> list[PythonTest]:
    """The asked tests as the module has them now. The subject's definitions are those of the unedited file."""
    asked = [own for own in subject.definitions if isinstance(own, PythonTest) and own.file == module.source.path]
    present = (module.whole, *module.classes.values(), *module.tests)
    return [
        replace(test, generated=own.generated, parameter=own.parameter, heir=own.heir)
        for own in {own.id.path: own for own in asked}.values()
        for test in present
        if test.id.path == own.id.path
    ]


def _targets(workspace: Workspace, module: Module, goal: Goal) -> list[Target]:
    """An expected failure for a `TestCase` depends on its runner. A skip is written so that any runner obeys it."""
    targets = [Target(module, test, goal.effect) for test in _meant(module, goal.subject)]
    if goal.effect is Effect.SKIP or all(target.heeds_marks and not target.test.classes for target in targets):
        return targets
    by_pytest = markers.runs_pytest(workspace, goal.job, module.source.path)
    # unittest cannot run a plain class, so a job that also uses unittest says nothing about one.
    return [
        own if own.test.classes and own.is_case is False else replace(own, is_run_by_pytest=by_pytest)
        for own in targets
    ]


def _why_not(workspace: Workspace, target: Target, goal: Goal) -> Message:
    as_skip = Target(target.module, target.test)
    if not target.expects_failure or not all(choosing.narrowest(workspace, as_skip, own) for own in goal.platforms):
        return _message("no_spelling", platforms=goal.platforms)
    return _message("no_place_for_mark" if target.heeds_xfail else "unittest_has_no_condition")


def _beyond(target: Target, *, picks_instance: bool) -> tuple[Message, ...]:
    test, found = target.test, []
    if (test.generated or test.parameter) and not picks_instance:
        names = [name for axis in target.axes for name in axis.names]
        found.append(_message("all_instances", test=test.node, parameters=names))
    heirs = [heir for heir in target.module.heirs(test) if heir != test.heir]
    if test.heir and not picks_instance:
        found.append(_message("shared", test=test.node, heir=test.heir))
    elif heirs and not test.heir:
        found.append(_message("inherited", test=test.node, heirs=heirs))
    return tuple(found)


def _require_skippable(target: Target, goal: Goal) -> None:
    test, subject = target.test, goal.subject
    if target.is_compiled:
        raise PlanRefused(RefusalKind.UNSUPPORTED, _message("compiled", test=test.node, file=test.file))
    # A log that names a function comes from a runner, but one that names a file may come from a loop over scripts.
    if not ((subject.test.literal and test.holders) or goal.steered) and target.is_run_by_its_script:
        raise PlanRefused(RefusalKind.UNSUPPORTED, _message("called_directly", test=test.node, file=test.file))
    if not test.parameter or test.generated or target.choice or subject.test.literal or subject.test.really_ran:
        return
    # A fixture or another decorator may add to the ids, but only a typed name can be misspelt.
    given = {"self", *(name for axis in target.axes for name in axis.names)}
    decorators = sum(len(holder.decorator_list) for holder in test.holders)
    ids = pytest_ids.sure_ids(target.axes, MAX_IDS) if {*target.arguments} <= given else []
    if ids and decorators == len(target.axes) and not any(own in test.parameter for own in ids):
        choices = (Choice(f"{test.file}::{test.node}[{own}]") for own in ids[:5])
        words = _message("no_such_instance", test=test.node, parameter=test.parameter, ids=ids)
        raise PlanRefused(RefusalKind.NOT_FOUND, words, *choices)


def _candidate(workspace: Workspace, targets: list[Target], skip: Skip, goal: Goal) -> Candidate:
    target, where = targets[0], skip.spelling.where
    test, beyond = target.test, _beyond(target, picks_instance=skip.picks_instance)
    had = [
        (entry, own.where if entry.checks else Truth.union(term.where for term in entry.terms))
        for entry in workspace.interpreted(_entries_of, test.file) or ()
        if entry.effect is target.effect and entry.site.path == test.id.path and (own := for_test(entry, test))
    ]
    has_it = {
        entry.site.holders: (entry.mechanism, there)
        for entry, there in had
        if where <= own_words.named(there, workspace.own_words)
    }
    lacking = [own for own in targets if own.test.holders not in has_it]
    # Where a skip covers these platforms already, that one is offered, so that the planner sees a duplicate.
    mechanism, where = (BODY if skip.place is Place.BODY else DECORATOR, where) if lacking else has_it[test.holders]
    code = " ".join(writing.code(target, skip).replace(REASON, "…").split())
    is_unchecked = skip.picks_instance and (test.generated or (test.parameter and not target.choice))
    is_seen = goal.subject.test.literal or goal.subject.test.really_ran
    macro = "expected_to_fail" if target.expects_failure else "added"
    return Candidate(
        mechanism,
        test.file,
        where,
        partial(writing.written, workspace, lacking or targets, skip, str(goal.note)),
        _message(macro, code=code, place=skip.place.name, is_unchecked=is_unchecked and not is_seen),
        beyond=beyond,
        takes_other_tests=bool(beyond),
        preference=Preference.LAST_RESORT,
        effect=target.effect,
    )


def _by_marker(workspace: Workspace, targets: list[Target], goal: Goal) -> Iterator[Candidate | Rejection]:
    """A marker that CI leaves out is the repository's custom, but it cannot take one instance alone."""
    target = targets[0]
    if not target.heeds_marks or not target.keeps_marks or target.test.is_instance or not target.test.holders:
        return
    for name, marker in markers.left_out(workspace).items():
        found = markers.finding(workspace, name, goal.job)
        if found.evidence <= Evidence.UNKNOWN:
            yield Rejection(marker.files[0], name, found.because, is_about_job=True)
            continue
        spelling = Spelling(marker.where, f"pytest.mark.{name}", (Import("", "pytest"),), Kind.DECORATOR)
        candidate = _candidate(workspace, targets, Skip(spelling, Place.DECORATOR), goal)
        yield replace(
            candidate, mechanism=MARKER, preference=Preference.CUSTOM, finding=found, per_job=True, place=name
        )


class Skips(Mechanism[Skipped]):
    ids = (DECORATOR, BODY, MARKER)
    writes_expected_failures = True

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return subject.files(Framework.PYTEST)
        paths = [path for path in workspace.select(*TEST_FILES) if not is_vendored(path)]
        return (
            workspace.search([*_SIGNS, *(f"mark.{name}" for name in markers.left_out(workspace))], paths)
            if paths
            else []
        )

    def read(self, workspace: Workspace, path: str) -> list[Skipped]:
        return (workspace.interpreted(_entries_of, path) or []) if path.endswith(".py") else []

    def applied(self, workspace: Workspace, entry: Skipped, subject: ResolvedTest) -> Skipped | None:
        return next(filter(None, (for_test(entry, test) for test in _meant(entry.module, subject))), None)

    def owns(self, entry: Skipped, subject: ResolvedTest) -> bool:
        names_class = any(check.kind is CheckKind.CLASS for check in entry.checks)
        own = (test for test in _meant(entry.module, subject) if test.id.path == entry.site.path)
        return any(not test.heir or names_class or test.heir.startswith(test.id.path[-2]) for test in own)

    def holds_only(self, entry: Skipped, subjects: Sequence[ResolvedTest]) -> bool:
        """True if the entry's class or file has no other test, also none that it inherits or passes on."""
        module, path = entry.module, entry.site.path
        asked = {test.id.path for subject in subjects for test in _meant(module, subject) if not test.is_instance}
        held = [own for own in module.tests if own.id.path[: len(path)] == path]
        classes = [own.classes[-1] for key, own in module.classes.items() if key[: len(path)] == path]
        bases = (last_name(base) for own in classes for base in own.bases)
        inherits = any(not base.endswith(("TestCase", "object", "Module")) for base in bases)
        return not inherits and all(own.id.path in asked and not module.heirs(own) for own in held)

    def finding(self, workspace: Workspace, entry: Skipped, goal: Goal) -> Finding:
        marker = entry.site.meaning.marker
        return markers.finding(workspace, marker, goal.job) if marker else ON_DEFINITION

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate | Rejection]:
        for path in () if goal.subject.is_pattern else self.files(workspace, goal.subject):
            module = module_at(workspace, path)
            targets = _targets(workspace, module, goal) if module else []
            if len(nodes := list(dict.fromkeys(target.test.node for target in targets))) > 1:
                raise two_tests(goal.subject.name, [f"{path}::{node}" for node in nodes])
            if not targets or not (targets[0].test.holders or targets[0].module.tests):
                continue
            _require_skippable(targets[0], goal)
            yield from () if targets[0].expects_failure else _by_marker(workspace, targets, goal)
            skips = dict.fromkeys(choosing.narrowest(workspace, targets[0], asked) for asked in goal.platforms)
            yield from (_candidate(workspace, targets, skip, goal) for skip in skips if skip)
            if None in skips:
                yield Rejection(path, "", _why_not(workspace, targets[0], goal), is_about_job=True)

    def remove(self, workspace: Workspace, entry: Skipped, goal: Goal) -> Candidate:
        module, site, meant = entry.module, entry.site, goal.platforms
        target = next((Target(module, test) for test in _meant(module, goal.subject)), None)
        where = {term: own_words.named(term.where, workspace.own_words) for term in entry.terms}
        if target and not any(own <= meant for own in where.values()):
            # Where nothing narrower can be written, the wider skip is what was meant.
            skips = (choosing.narrowest(workspace, target, asked) for asked in meant)
            meant |= PlatformSet.union(skip.spelling.where.certain for skip in skips if skip)
        gone = [term for term, own in where.items() if own <= meant]
        style, everything = style_of(workspace, module.source), site.meaning.terms
        if all(term in gone for term in everything):
            text, part = removal.without_site(module, site, style), None
        else:
            choices = (choice for term in gone for choice in term.choices)
            part = next(
                (own for own in choices if all(term in gone for term in everything if own in term.choices)), None
            )
            if part is None:
                raise cannot_split(entry, goal)
            text, gone = removal.without_choice(module, site, part, style), [own for own in gone if part in own.choices]
        if text is None:
            raise PlanRefused(RefusalKind.UNSUPPORTED, _message("by_hand", test=goal.subject.name, entry=entry))
        texts = {entry.file: removal.tidied(module, text, site, gone, style)}
        is_exact = entry.is_one_instance or any(check.kind is CheckKind.CLASS for check in entry.checks)
        beyond = _beyond(target, picks_instance=is_exact) if target else ()
        if entry.checks and beyond:
            beyond = (_message("like_instances", conditions=[check.label for check in entry.checks]),)
        how = _message(
            "removed", what=entry.what, part=module.source.text[slice(*span(module.source, part))] if part else ""
        )
        freed = Truth.union(where[term] for term in gone)
        return Candidate(entry.mechanism, entry.file, freed, lambda: texts, how, "", beyond, bool(beyond))


MECHANISM = Skips()
