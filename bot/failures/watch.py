"""The tests whose passes and skips a reader keeps."""

from collections.abc import Collection

_PART = "\0"  # No test's name begins so.


def any_name_with(text: str) -> str:
    """What to watch for a test whose name in the log is not known exactly."""
    return _PART + text


class _WithParts(frozenset[str]):
    parts: tuple[str, ...] = ()

    def __contains__(self, test: object) -> bool:
        return super().__contains__(test) or any(part in str(test) for part in self.parts)


def among(watch: frozenset[str], tests: Collection[str]) -> set[str]:
    """Return the watched ones of these tests, at less cost than asking about each."""
    found = set(watch.intersection(tests)) if watch else set()
    if isinstance(watch, _WithParts):
        text = "\n".join(tests)
        found.update(test for part in watch.parts if part in text for test in tests if part in test)
    return found


def watching(watched: Collection[str]) -> frozenset[str]:
    """A plain set where that will do, since it is asked about every test of a log."""
    if isinstance(watched, _WithParts):
        return watched
    if not (parts := tuple(name[1:] for name in watched if name.startswith(_PART))):
        return frozenset(watched)
    names = _WithParts(name for name in watched if not name.startswith(_PART))
    names.parts = parts
    return names
