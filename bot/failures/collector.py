"""Collects each test's outcome in one log or report, across retries and inside containers."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from bot.failures import sampling, victims
from bot.failures.evidence import Evidence
from bot.failures.merging import one_per_test
from bot.failures.model import FAILURES, Invocation, Kind, Outcome, Report, Result
from bot.failures.watch import among, watching

MAX_TESTS = 50_000
MAX_DESCRIBED = 500  # Later failures get no excerpt and no signature, unless they are watched.
MAX_EXCERPTS = 5_000
MAX_CONTAINERS = 50_000
MAX_NAME = 1_000
MAX_SECONDS = 60  # This is CPU time. Anyone who opens a PR can write a log that is slow to read.
MAX_DESCRIPTIONS = 10  # A test's failure is described at most this often in search of a signature.
MASS_FAILURE_AFTER_HANG = 3
_NOTHING = Evidence()


@dataclass(slots=True)
class Entry:
    runner: str
    outcome: Outcome
    evidence: Evidence
    retried: bool = False  # True if the runner called it a retry, and not just a later pass of the same name.
    descriptions: int = 0
    is_described: bool = False  # False if the allowance had run out when it first failed.
    process: object = None  # The `Collector.process` in which it first failed.
    passes_before: int = 0
    variant: str = ""  # What tells it apart from other tests of the same name, such as a lit suite or a binary.


@dataclass(slots=True)
class Allowance:
    """The space and time that all collectors of one input have left."""

    tests: int = MAX_TESTS
    excerpts: int = MAX_EXCERPTS
    described: int = MAX_DESCRIBED
    containers: int = MAX_CONTAINERS
    deadline: float = field(default_factory=lambda: time.thread_time() + MAX_SECONDS)
    exceeded: bool = False
    is_cut: bool = False  # True if the input stops early, so that a test that is running at its end has not died.
    passes: sampling.Sample = field(default_factory=sampling.Sample)

    def is_out_of_time(self) -> bool:
        late = time.thread_time() > self.deadline
        self.exceeded |= late
        return late


class Collector:
    """Holds failures, and the passes and skips of watched tests. Other passes are only counted."""

    __slots__ = ("_failed_at", "allowance", "entries", "inner", "mark", "passed", "process", "ran", "unnamed", "watch")

    def __init__(self, watch: Collection[str], allowance: Allowance | None = None) -> None:
        self.watch = watching(watch)
        self.allowance = allowance or Allowance()
        self.entries: dict[str, Entry] = {}
        self.inner: dict[str, Collector] = {}
        self.passed = 0
        self.ran = False  # True once a runner has printed its totals, so that zero passes is a fact.
        self.process = object()
        self.mark = 0  # This grows with each failure, so that a reader can ask what has failed since some line.
        self.unnamed: tuple[int, Evidence] | None = None  # The first failure of a test that the runner did not name.
        self._failed_at: dict[str, int] = {}

    def start_process(self) -> None:
        """Later failures come from another process, which earlier GPU faults cannot have harmed."""
        self.process = object()

    def apart(self) -> "Collector":
        """Return a collector for output whose container is not known yet."""
        return Collector(self.watch, self.allowance)

    def inside(self, container: str) -> "Collector":
        if container not in self.inner:
            if self.allowance.containers <= 0 or len(container) > MAX_NAME:
                self.allowance.exceeded = True
                return self.apart()
            self.allowance.containers -= 1
            self.inner[container] = self.apart()
        return self.inner[container]

    def absorb(self, other: "Collector") -> None:
        self.entries |= other.entries
        self.inner |= other.inner
        self.passed += other.passed
        self.ran |= other.ran
        for test in other.failed_since(0):
            self._note_failure(test)
        if other.unnamed:
            self.fail_unnamed(other.unnamed[1])

    def has_failed(self, test: str) -> bool:
        return test in self.entries and self.entries[test].outcome is Outcome.FAILED

    def fail(self, test: str, runner: str, shown: Evidence | Callable[[], Evidence], variant: str = "") -> None:
        """Record a failure. Evidence is costly, so a callable `shown` is skipped once the test has a signature."""
        if not (entry := self._entry(test, runner)):
            return
        if entry.outcome is Outcome.FAILED:
            self.mark += 1
        else:
            self._note_failure(test)
        entry.outcome, entry.variant = Outcome.FAILED, variant or entry.variant
        if entry.process is None:
            entry.process, entry.passes_before = self.process, self.passed
            entry.is_described = self.allowance.described > 0 or test in self.watch
            self.allowance.described -= 1
        if callable(shown) and not entry.is_described:
            return
        entry.descriptions += callable(shown)
        if not entry.evidence.signature and not (callable(shown) and entry.descriptions > MAX_DESCRIPTIONS):
            evidence = shown if isinstance(shown, Evidence) else shown()
            if evidence.signature or not entry.evidence.excerpt:
                # Only its description tells a victim from a failure, so victims must not use up the allowance.
                self.allowance.described += bool(evidence.sticky and not entry.evidence.sticky)
                self.allowance.excerpts -= bool(evidence.excerpt and not entry.evidence.excerpt)
                entry.evidence = evidence if self.allowance.excerpts >= 0 else replace(evidence, excerpt="")

    def fail_unnamed(self, shown: Evidence | Callable[[], Evidence]) -> None:
        """Record that a test failed, where the runner does not say which."""
        self.mark += 1
        self.unnamed = self.unnamed or (self.mark, shown if isinstance(shown, Evidence) else shown())

    def failed_since(self, mark: int) -> list[str]:
        """Return the tests that began to fail after `mark`, and have not passed since."""
        later = takewhile(lambda test: self._failed_at[test] > mark, reversed(self._failed_at))
        return list(filter(self.has_failed, later))[::-1]

    def recover(self, mark: int) -> bool:
        """Record that everything since `mark` was run again and passed. Return True if a test had failed."""
        later = takewhile(lambda test: self._failed_at[test] > mark, reversed(self._failed_at))
        tests = [test for test in later if test in self.entries and self.entries[test].outcome in FAILURES]
        for test in tests:
            self.flaky(test, self.entries[test].runner)
        if self.unnamed and self.unnamed[0] > mark:
            self.unnamed = None
        return bool(tests)

    def flaky(self, test: str, runner: str) -> None:
        if entry := self._entry(test, runner):
            entry.outcome, entry.retried = Outcome.FLAKY, True

    def succeed(self, test: str, runner: str, *, count: bool = True, retried: bool = False, variant: str = "") -> None:
        entry = self.entries.get(test)
        if entry and entry.outcome in FAILURES:
            if variant and entry.variant not in ("", variant):
                self.passed += count
                return
            entry.outcome, entry.retried = Outcome.FLAKY, entry.retried or retried
            return
        if inner := self.inner.get(test):
            meant_to_fail = inner.forget(Outcome.FAILED)
            if inner.ran and not inner.passed and not meant_to_fail:  # Running no tests is not a pass.
                self.skip(test, runner)
                return
            count = count and not inner.passed
            self._fold(test)
        self.passed += count
        self.allowance.passes.add(test)
        if test in self.watch and (entry := self._entry(test, runner)):
            entry.outcome = Outcome.PASSED

    def first_known(self, tests: Sequence[str], others: Iterable[Collection[str]]) -> int | None:
        """Return the index of the first test that is watched, has a result or output, or is among `others`."""
        known = among(self.watch, tests)
        groups: list[Collection[str]] = [self.entries, self.inner, *others]
        for names in filter(None, groups):
            known.update(filter(names.__contains__, tests))
        return next(at for at, test in enumerate(tests) if test in known) if known else None

    def count_passes(self, tests: Sequence[str]) -> None:
        """Do what `succeed` would do for each of these tests, of which none may be known."""
        self.passed += len(tests)
        self.allowance.passes.add_all(tests)

    def skip(self, test: str, runner: str, signature: str = "") -> None:
        if test in self.inner and not self.has_failed(test):
            self.inner[test].forget(Outcome.PASSED, Outcome.FAILED)
            self.inner[test].passed = 0
            self._fold(test)
        if test in self.watch and (entry := self._entry(test, runner)) and entry.outcome is Outcome.SKIPPED:
            entry.evidence = Evidence(signature=signature)

    def forget(self, *outcomes: Outcome) -> bool:
        before = len(self.entries)
        self.entries = {test: entry for test, entry in self.entries.items() if entry.outcome not in outcomes}
        return any([inner.forget(*outcomes) for inner in self.inner.values()] + [len(self.entries) < before])

    def report(self, *, kind: Kind = Kind.NONE, cause: str = "", red: bool = False) -> Report:
        """Return the report. `kind` and `cause` describe any failure in the input other than a test's."""
        found = list(self._resolved("", unexplained=red and kind is Kind.NONE))
        passed = self._all_passed()
        failures = [evidence for result, evidence in found if result.outcome is Outcome.FAILED]
        judged = [each for each in failures if each != _NOTHING] if self.allowance.described < 0 else failures
        if judged and all(evidence.machine for evidence in judged) and len(failures) >= passed:
            kind, cause = Kind.INFRA, judged[0].machine
            found = [each for each in found if each[0].outcome is not Outcome.FAILED]
        elif failures:
            hang = next((evidence for evidence in failures if evidence.fault == "GPU hang"), None)
            spread = hang and len(failures) >= MASS_FAILURE_AFTER_HANG
            kind, cause = Kind.INFRA if spread else Kind.TEST, hang.excerpt if hang else ""
        elif self.unnamed and kind is not Kind.INFRA:
            shown = self.unnamed[1]
            kind, cause = (Kind.INFRA, shown.machine) if shown.machine else (Kind.TEST, shown.excerpt)
        results = one_per_test(result for result, _ in found)
        failed = [result.test for result in results if result.outcome in FAILURES]
        ran = sampling.without_secrets(sampling.ran(failed, self.allowance.passes.take()))
        return Report(
            kind=kind,
            results=results,
            passed=passed,
            cause=cause,
            complete=not self.allowance.exceeded,
            red=red or kind is not Kind.NONE,
            invocation=Invocation(ran=tuple(ran)),
        )

    def _note_failure(self, test: str) -> None:
        self.mark += 1
        self._failed_at.pop(test, None)
        self._failed_at[test] = self.mark

    def _entry(self, test: str, runner: str) -> Entry | None:
        if test not in self.entries:
            if (self.allowance.tests <= 0 and test not in self.watch) or len(test) > MAX_NAME:
                self.allowance.exceeded = True
                return None
            self.allowance.tests -= 1
            self.entries[test] = Entry(runner, Outcome.SKIPPED, _NOTHING)
        return self.entries[test]

    def _fold(self, container: str) -> None:
        inner = self.inner[container]
        if not inner.entries and not inner.inner:
            self.passed += self.inner.pop(container).passed
            self.allowance.containers += 1

    def _all_passed(self) -> int:
        return self.passed + sum(inner._all_passed() for inner in self.inner.values())

    def _any_failed(self) -> bool:
        return any(map(self.has_failed, self.entries)) or any(
            inner._any_failed() for test, inner in self.inner.items() if test not in self.entries
        )

    def _suspects(self) -> dict[str, str]:
        return victims.suspects(
            # Other workers go on passing, so under xdist a pass shows no recovery.
            victims.Failure(
                test, (entry.process, shown.worker), shown.sticky, 0 if shown.worker else entry.passes_before
            )
            for test, entry in self.entries.items()
            if (shown := entry.evidence).sticky
            and entry.outcome is Outcome.FAILED
            and entry.runner in victims.SHARED_PROCESS_RUNNERS
        )

    def _resolved(self, container: str, unexplained: bool) -> Iterator[tuple[Result, Evidence]]:
        """Yield a result for each innermost test.

        If the container failed and no test explains that, a test that failed and later passed counts as failed.
        """
        unexplained = unexplained and not self._any_failed()
        suspects = self._suspects()
        for test, entry in self.entries.items():
            outcome = entry.outcome
            if outcome is Outcome.FLAKY and unexplained and not entry.retried:
                outcome = Outcome.FAILED
            named_inside = False
            if test in self.inner:
                for result, evidence in self.inner[test]._resolved(test, outcome is Outcome.FAILED):
                    if result.outcome is Outcome.FAILED and outcome is Outcome.FLAKY:
                        result = replace(result, outcome=outcome, victim_of="")
                    if result.outcome is Outcome.FAILED and not result.signature and entry.evidence.fault:
                        result = replace(result, signature=entry.evidence.signature)
                    named_inside |= result.outcome is outcome and outcome in FAILURES
                    yield result, evidence
            if not named_inside:
                evidence = entry.evidence
                result = Result(test, outcome, entry.runner, container, evidence.excerpt, evidence.signature)
                yield replace(result, victim_of=suspects[test]) if test in suspects else result, evidence
        for test, inner in self.inner.items():
            if test not in self.entries:
                yield from inner._resolved(test, unexplained=False)
