"""From a test's name to its definitions, to what it runs in, and to the entries that cover it."""

from bot.exclusions import cases
from bot.exclusions.matching import shape
from bot.exclusions.mechanism import Definition, Entry, Mechanism, Subject
from bot.exclusions.model import Test
from bot.exclusions.repository import Repository
from bot.exclusions.table import mechanisms

MAX_NAME = 1000


def _definitions(repo: Repository, name: str, pattern: bool) -> list[Definition]:
    if not name or len(name) > MAX_NAME or not name.isprintable():
        return []
    ways = mechanisms(repo, name)
    if pattern:
        known = (one for way in ways for found in way.known(repo, name) for one in way.definitions(repo, found))
        return list(dict.fromkeys([*known, *cases.matching(repo, name)]))
    # Build files are few and small, so they go before the sources, unless the name is plainly a case's.
    if shape(name) == "case" and (found := cases.definitions(repo, name)):
        return found
    found = list(dict.fromkeys(one for way in ways for one in way.definitions(repo, name)))
    return found or cases.definitions(repo, name)


def subject_of(repo: Repository, test: Test) -> Subject:
    return Subject(test, lambda: repo.learned(_definitions, test.name, not test.literal and "*" in test.name))


def containers_of(repo: Repository, subject: Subject) -> list[str]:
    """The Bazel targets or CTest tests that a case runs in."""
    if subject.test.container:
        return [subject.test.container] if subject.test.container != subject.name else []
    if subject.is_pattern or shape(subject.name) == "label":
        return []
    ways = mechanisms(repo)
    return sorted({name for one in subject.definitions for way in ways for name in way.containers(repo, one)})


def entries_for(repo: Repository, subject: Subject | None) -> list[tuple[Mechanism, Entry]]:
    """The entries that cover this test; with no test, all."""
    found = []
    for way in mechanisms(repo, subject.name if subject else ""):
        for source in repo.sources(list(dict.fromkeys(way.files(repo, subject)))):
            entries = way.entries(repo, source.path)
            found += [(way, entry) for entry in entries if not subject or way.covers(repo, entry, subject)]
    return found


def entries_in(repo: Repository, path: str) -> list[tuple[Mechanism, Entry]]:
    return [(way, entry) for way in mechanisms(repo) for entry in way.entries(repo, path)]
