"""The skips of a Python file as entries, and what each means for one asked test."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_

from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery import pytest_ids
from bot.exclusions.discovery.python_module import Module, PythonTest
from bot.exclusions.formats.python_skip import instances, removal
from bot.exclusions.formats.python_skip.guards import Role, Term
from bot.exclusions.formats.python_skip.instances import Check, Kind
from bot.exclusions.formats.python_skip.machines import word_of
from bot.exclusions.formats.python_skip.sites import Place, Site, sites
from bot.exclusions.mechanism import Entry
from bot.exclusions.model import Effect
from bot.exclusions.syntax.brackets import named_note
from bot.exclusions.syntax.python import last_name, span
from bot.exclusions.syntax.text import Note
from bot.platforms import ALL, exact

DECORATOR, BODY, MARKER = "python-decorator", "python-body", "pytest-marker"

_IS_A_FAULT = re.compile(
    r"(?i)flak|fail|bug|issue|todo|fixme|hang|crash|broken|disabl|wrong|mismatch|accura|https?:|#\d"
)
_IS_A_NEED = re.compile(r"(?i)requir|need|only|no (gpu|cuda)|not available")


@dataclass(frozen=True, kw_only=True)
class Skipped(Entry):
    module: Module
    site: Site
    terms: tuple[Term, ...]  # the alternatives of the site's condition that this entry stands for
    checks: tuple[Check, ...]  # which instances it is for; none for all
    machines: Truth  # where it skips those
    is_one_instance: bool = False
    is_a_filter: bool = False  # it leaves out combinations of arguments that were never meant to run


def _conditions(checks: tuple[Check, ...]) -> Truth:
    return reduce(and_, (Truth.unknown(check.label) for check in checks), ALWAYS)


def _note(module: Module, site: Site) -> Note:
    source, (start, end) = module.source, span(module.source, site.node)
    if site.place is Place.KEYWORD:
        words = (word_of(item) for term in site.meaning.terms for item in term.choices)
        return next((note for word in words if (note := named_note(source, start, word)) != Note()), Note())
    above = source.words(removal.comments_of(source, start, is_first=True))
    above = above.removeprefix(removal.NOTE_ABOVE).removeprefix(removal.FAILURE_ABOVE)
    trailing = source.rest_of_line(end).strip()
    return Note.read(site.meaning.reason or (trailing if trailing.startswith("#") else above))


def _of_site(module: Module, site: Site) -> Iterator[Skipped]:
    groups: dict[tuple[tuple[Check, ...], bool, bool], list[Term]] = {}
    for term in site.meaning.terms:
        # "Not on the CPU" may be how a test says that it needs a GPU, and "unless on Linux" that it needs Linux.
        may_be_need = term.where.possible == exact("cpu") or any(
            part.is_negated and part.where.possible[0].os for part in term.parts if part.where
        )
        is_only_a_word = term.has(Role.OWN_WORD) and not (term.has(Role.PLATFORM) or module.scope.workspace.own_words)
        is_need = (may_be_need or is_only_a_word) and bool(_IS_A_NEED.search(site.meaning.reason))
        groups.setdefault((term.checks, term.is_requirement or is_need, term.is_unclear), []).append(term)
    for (checks, is_requirement, is_unclear), terms in groups.items():
        machines = Truth.union(term.where for term in terms)
        if not machines or (is_requirement and not machines.certain):
            continue
        path, note = site.path, _note(module, site)
        only = instances.only_instance(checks, path[-1], pytest_ids.axes(module.scope, site.holders)) if checks else ""
        is_named = only or site.case or any(check.kind is Kind.CLASS for check in checks)
        is_a_filter = bool(checks) and not (
            is_named or any(term.names_platform for term in terms) or note.tracker or _IS_A_FAULT.search(note.reason)
        )
        where = machines if only else machines & _conditions(checks)
        name = last_name(site.node)
        yield Skipped(
            test="::".join((module.source.path, *path[:-1], *([only] if only else path[-1:]))),
            where=where,
            mechanism=MARKER if site.meaning.marker else BODY if site.place is Place.BODY else DECORATOR,
            file=module.source.path,
            line=site.node.lineno,
            note=note,
            effect=Effect.REQUIREMENT if is_requirement or is_unclear or is_a_filter else site.meaning.effect,
            reach=where if site.meaning.marker and ALL in where.possible else ALWAYS,
            what=f"@{name}"
            if site.place in (Place.DECORATOR, Place.KEYWORD)
            else f"{name}()"
            if "skip" in name.lower()
            else name or "return",
            per_job=bool(site.meaning.marker),
            is_unclear=is_unclear,
            module=module,
            site=site,
            terms=tuple(terms),
            checks=checks,
            machines=machines,
            is_one_instance=bool(only),
            is_a_filter=is_a_filter and not is_requirement and not is_unclear,
        )


def entries(module: Module) -> list[Skipped]:
    """Where `if` and `else` each define a test, a skip is certain only if both have it."""
    found = [entry for site in sites(module) for entry in _of_site(module, site)]
    twins: dict[tuple[str, ...], list[PythonTest]] = {}
    for test in module.tests:
        twins.setdefault(test.id.path, []).append(test)

    def settled(entry: Skipped) -> Skipped:
        alike = twins.get(entry.site.path, [])
        each = (Truth.union(own.machines for own in found if own.site.holders == twin.holders) for twin in alike)
        if not alike[1:] or all(entry.machines <= machines for machines in each):
            return entry
        used = Truth.unknown("this definition is used")
        return replace(entry, where=entry.where & used, machines=entry.machines & used)

    return [settled(entry) for entry in found]


def _is_for_other_values(term: Term, test: PythonTest, choice: pytest_ids.Choice) -> bool:
    """True if the term is `device == "cuda"` and the instance is `test_a[cpu]`, which runs on a CUDA machine too."""
    return any(part.argument and instances.holds(part.argument, test, choice) is False for part in term.parts)


def for_test(entry: Skipped, test: PythonTest) -> Skipped | None:
    """The entry as it applies to this test or instance of its own module, or None when it does not."""
    path = entry.site.path
    if test.id.path[: len(path)] != path:
        return None
    if not entry.checks and not test.parameter:
        return entry
    choice = instances.choice_of(test, pytest_ids.axes(entry.module.scope, test.holders))
    if choice and all(_is_for_other_values(term, test, choice) for term in entry.terms):
        return None
    if not entry.checks:
        return entry
    results = {check: instances.holds(check, test, choice) for check in entry.checks}
    if False in results.values():
        return None
    still_open = tuple(check for check, result in results.items() if result is None)
    effect = entry.site.meaning.effect if entry.is_a_filter and not still_open else entry.effect
    return replace(entry, where=entry.machines & _conditions(still_open), effect=effect)
