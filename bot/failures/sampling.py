"""Keeps bounded samples of the tests that ran, and of those that failed."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from bot.failures.model import FAILURES, Outcome, Report, Result
from bot.failures.watch import watching
from bot.redaction import redact_around_names

MAX_PASSES = 1_000
MAX_NAME = 300
PER_CONTAINER = 3  # A watched container keeps this many of its failures, wherever they are in the log.


class Sample:
    """Keeps every name at first, then every second, every fourth and so on, so that it covers the whole input."""

    __slots__ = ("_names", "_seen", "_stride")

    def __init__(self) -> None:
        self._names: list[str] = []
        self._seen, self._stride = 0, 1

    def add(self, name: str) -> None:
        if self._seen % self._stride == 0 and len(name) <= MAX_NAME:
            self._names.append(name)
            if len(self._names) > MAX_PASSES:
                self._names, self._stride = self._names[::2], 2 * self._stride
        self._seen += 1

    def add_all(self, names: Sequence[str]) -> None:
        """Do what `add` would do for each name, without looking at those between the strides."""
        first = self._seen
        while (at := self._seen + -self._seen % self._stride) < first + len(names):
            self._seen = at
            self.add(names[at - first])
        self._seen = first + len(names)

    def take(self) -> list[str]:
        """Return the sample, and start a new one."""
        names, self._names, self._seen, self._stride = self._names, [], 0, 1
        return names


def ran(failed: Collection[str], others: Iterable[str]) -> tuple[str, ...]:
    """Return the failed tests, and an even sample of the others."""
    known = set(failed)
    passed = [name for name in dict.fromkeys(others) if name not in known]
    count = min(len(passed), MAX_PASSES)
    return (*failed, *(passed[at * len(passed) // count] for at in range(count)))


def of_failures(report: Report, watched: Collection[str], size: int) -> Report:
    """Keep the first `size` failed tests, as many victims and flaky tests, and all that concern a watched test."""
    watch = watching(watched)
    seen: Counter[object] = Counter()
    kept: list[Result] = []
    dropped: list[Result] = []
    for result in report.results:
        places = [name for name in (result.container, *result.also_in) if name and name in watch]
        kind = (result.outcome, bool(result.victim_of))
        seen.update([kind, *((kind, place) for place in places)])
        is_wanted = result.test in watch or any(seen[kind, place] <= PER_CONTAINER for place in places)
        is_kept = result.outcome not in FAILURES or seen[kind] <= size or is_wanted
        (kept if is_kept else dropped).append(result)
    if not dropped:
        return report
    gone = {result.test for result in dropped}
    sample = replace(report, results=tuple(kept))
    return replace(
        sample,
        unlisted=report.failures - len(sample.failed),
        # Nothing counts the flaky tests that are left out, so they would look like passes.
        complete=report.complete and all(result.outcome is not Outcome.FLAKY for result in dropped),
        invocation=replace(report.invocation, ran=tuple(test for test in report.invocation.ran if test not in gone)),
    )


def without_secrets(names: Collection[str]) -> list[str]:
    """Leave out the names that hold a secret, as a test's parameter may. A masked name would match nothing."""
    unchanged = set(redact_around_names("\n".join(names)).split("\n"))
    return [name for name in names if name in unchanged]
