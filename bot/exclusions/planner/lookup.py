"""From a test's name to its definitions, to what it runs in, and to the entries that apply to it."""

from dataclasses import replace
from typing import Any, NamedTuple

from bot.exclusions.conditions import own_words
from bot.exclusions.discovery import finders
from bot.exclusions.discovery.definition import Definition
from bot.exclusions.formats.registry import mechanisms
from bot.exclusions.mechanism import Entry, Mechanism, ResolvedTest
from bot.exclusions.model import Test
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework

MAX_NAME = 1000


class Found(NamedTuple):
    """An entry, with the mechanism that read it."""

    mechanism: Mechanism[Any]
    entry: Entry


def _definitions(workspace: Workspace, name: str, framework: Framework, is_pattern: bool) -> list[Definition]:
    if not name or len(name) > MAX_NAME or not name.isprintable():
        return []
    extra = [mechanism.finder for mechanism in mechanisms(workspace, name) if mechanism.finder]
    return finders.matching(workspace, name, extra) if is_pattern else finders.find(workspace, name, framework, extra)


def resolve(workspace: Workspace, test: Test) -> ResolvedTest:
    is_pattern = not test.literal and "*" in test.name
    return ResolvedTest(test, lambda: workspace.learned(_definitions, test.name, test.framework, is_pattern))


def containers_of(workspace: Workspace, subject: ResolvedTest) -> list[str]:
    """The Bazel targets or CTest tests that a case runs in."""
    if subject.test.container:
        return [subject.test.container] if subject.test.container != subject.name else []
    definitions = [] if subject.is_pattern else subject.definitions
    return sorted({name for definition in definitions for name in finders.containers(workspace, definition)})


def only_container(workspace: Workspace, subject: ResolvedTest) -> ResolvedTest | None:
    """The container of a case that runs in exactly one."""
    containers = containers_of(workspace, subject)
    return resolve(workspace, Test(containers[0], literal=True)) if len(containers) == 1 else None


def _named(workspace: Workspace, entry: Entry) -> Entry:
    return replace(entry, where=own_words.named(entry.where, workspace.own_words)) if workspace.own_words else entry


def applied(workspace: Workspace, found: Found, subject: ResolvedTest) -> Found | None:
    """The entry as it applies to this test, or None when it does not."""
    entry = found.mechanism.applied(workspace, found.entry, subject)
    return Found(found.mechanism, _named(workspace, entry)) if entry else None


def entries_for(workspace: Workspace, subject: ResolvedTest | None) -> list[Found]:
    """The entries that apply to this test, or all entries when no test is given."""
    found = (
        Found(mechanism, _named(workspace, entry))
        for mechanism in mechanisms(workspace, subject.name if subject else "")
        for source in workspace.sources(list(dict.fromkeys(mechanism.files(workspace, subject))))
        for entry in mechanism.read(workspace, source.path)
    )
    return list(filter(None, (applied(workspace, own, subject) for own in found)) if subject else found)


def entries_with_container(workspace: Workspace, subject: ResolvedTest) -> list[Found]:
    """The entries that apply to this test, or to the only container that it runs in."""
    container = only_container(workspace, subject)
    return entries_for(workspace, subject) + (entries_for(workspace, container) if container else [])


def entries_in(workspace: Workspace, path: str, name: str = "") -> list[Found]:
    """All entries in a file. A test's name spares the mechanisms that cannot hold such a name."""
    kinds = mechanisms(workspace, name)
    return [Found(kind, _named(workspace, entry)) for kind in kinds for entry in kind.read(workspace, path)]
