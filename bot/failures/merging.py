"""Merges the reports of one job."""

from collections.abc import Iterable
from dataclasses import replace

from bot.failures import sampling
from bot.failures.model import (
    FAILURES,
    MAX_COMMANDS,
    MAX_ENVIRONMENT,
    MAX_FILTERS,
    Invocation,
    Kind,
    Outcome,
    Report,
    Result,
    within,
)

_WORST_FIRST = (Outcome.FAILED, Outcome.FLAKY, Outcome.PASSED, Outcome.SKIPPED)


def merge(reports: Iterable[Report]) -> Report:
    """Keep each test's worst outcome, and drop a container's failure if a failed case inside it explains it."""
    parts = list(reports)
    results = one_per_test(result for part in parts for result in part.results)
    explained = {
        (container, result.outcome)
        for result in results
        if result.outcome in FAILURES
        for container in (result.container, *result.also_in)
        if container != result.test
    }
    deciding = min(parts, key=_precedence, default=Report(Kind.NONE))
    merged = Report(
        kind=deciding.kind,
        results=tuple(result for result in results if (result.test, result.outcome) not in explained),
        passed=sum(part.passed for part in parts),
        cause=deciding.cause,
        devices=tuple(dict.fromkeys(device for part in parts for device in part.devices)),
        complete=all(part.complete for part in parts),
        red=any(part.red for part in parts),
        invocation=_invocation(parts, results),
    )
    # The parts may have left out the same tests, so only the largest count is sure.
    counted = max((part.failures for part in parts if part.unlisted), default=0)
    return replace(merged, unlisted=max(0, counted - len(merged.failed)))


def _invocation(parts: list[Report], results: tuple[Result, ...]) -> Invocation:
    shown = [part.invocation for part in parts]
    if len(shown) == 1:
        return shown[0]
    commands = tuple(dict.fromkeys(command for each in shown for command in each.commands))
    kept = within(MAX_COMMANDS, commands)
    logs = [each.has_all_steps for each in shown if each.commands]
    variables = {f"{name}={value}": (name, value) for each in shown for name, value in each.environment}
    filters = tuple(dict.fromkeys(option for each in shown for option in each.filters))
    ran = dict.fromkeys(test for each in shown for test in each.ran)
    failed = [result.test for result in results if result.outcome in FAILURES and result.test in ran]
    return Invocation(
        commands=kept,
        has_all_steps=bool(logs) and all(logs) and kept == commands and all(part.complete for part in parts),
        environment=tuple(variables[assignment] for assignment in within(MAX_ENVIRONMENT, variables)),
        filters=filters if within(MAX_FILTERS, filters) == filters else (),
        ran=sampling.ran(failed, ran),
    )


def one_per_test(results: Iterable[Result]) -> tuple[Result, ...]:
    by_test: dict[str, list[Result]] = {}
    for result in results:
        by_test.setdefault(result.test, []).append(result)
    return tuple(same[0] if len(same) == 1 else _worst(same) for same in by_test.values())


def _worst(results: list[Result]) -> Result:
    outcome = min((result.outcome for result in results), key=_WORST_FIRST.index)
    worst = [result for result in results if result.outcome is outcome]
    containers = list(dict.fromkeys(name for each in worst for name in (each.container, *each.also_in) if name))
    best_shown = max(worst, key=lambda result: (bool(result.signature), not result.victim_of, bool(result.excerpt)))
    return replace(best_shown, container=containers[0] if containers else "", also_in=tuple(containers[1:]))


def _precedence(report: Report) -> int:
    if report.kind is Kind.INFRA and report.failed:  # This report saw failed tests, and still blames the machine.
        return -1
    return (Kind.TEST, Kind.BUILD, Kind.INFRA, Kind.NONE).index(report.kind)
