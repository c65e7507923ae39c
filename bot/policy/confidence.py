"""How many passes it takes to believe that a failure is gone, and what a number of passes shows."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from bot.config.schema import Reenable
from bot.model.history import TestRun

FEW_RUNS = 3
BOUND_RISK = 0.05  # how often a lower bound may lie above the true rate


class Claim(NamedTuple):
    """A test that failed `failures` runs in `runs` would be caught at least `caught` times in 100."""

    failures: int
    runs: int
    caught: int


def failure_rate(test_runs: Sequence[TestRun]) -> float | None:
    """The share of runs that failed, or None if none did."""
    failures, passes = sum(seen.failed for seen in test_runs), sum(seen.passed for seen in test_runs)
    runs = failures + passes
    # One failure in one run does not show that a test always fails.
    return failures / (runs + (runs < FEW_RUNS)) if failures else None


def lower_bound(failures: int, runs: int, risk: float = BOUND_RISK) -> float:
    """The Clopper-Pearson bound: the rate at which this many failures, or more, have the chance `risk`."""
    if failures <= 0:
        return 0
    if failures == runs:
        return math.pow(risk, 1 / runs)
    ways = [math.lgamma(runs + 1) - math.lgamma(few + 1) - math.lgamma(runs - few + 1) for few in range(failures)]
    low, high = 0.0, 1.0
    for _ in range(24):
        rate = (low + high) / 2
        fails, passes = math.log(rate), math.log1p(-rate)
        fewer = sum(math.exp(ways[few] + few * fails + (runs - few) * passes) for few in range(failures))
        low, high = (rate, high) if 1 - fewer < risk else (low, rate)
    return low


def cautious_rate(failed: Sequence[bool], triggers: int) -> float:
    """A rate that the test very likely fails at, or above. `failed` says which of a job's runs did, oldest first.

    The test was picked because of `triggers` of the failures, so those say nothing about its rate.
    """
    streak = next((count for count, has_failed in enumerate(reversed(failed)) if not has_failed), len(failed))
    # The runs from before a test broke say nothing about the fault either.
    since_it_broke = lower_bound(streak - triggers, streak - triggers)
    return max(lower_bound(sum(failed) - triggers, len(failed) - triggers), since_it_broke)


def confidence(rate: float, passes: int) -> float:
    """The chance that a test which still fails at this rate would have failed by now."""
    return 1 - (1 - rate) ** passes


def passes_needed(rate: float | None, wanted: float) -> int | None:
    if not rate:
        return None
    return 1 if rate >= 1 else max(1, math.ceil(math.log(1 - wanted) / math.log(1 - rate) - 1e-9))


def trial_passes(rate: float | None, rules: Reenable) -> int:
    """The passes that a trial asks for. An unknown rate takes all the allowed runs."""
    return min(passes_needed(rate, rules.confidence) or rules.max_runs, rules.max_runs)


def claim(passes: int, wanted: float) -> Claim:
    """The rarest failure that these passes would catch with the chance `wanted`. Both figures err on the safe side."""
    rarest = 1 - math.pow(1 - wanted, 1 / passes)
    if rarest <= 1 / 2:
        failures, runs = 1, math.floor(1 / rarest)
    else:
        runs = 10 if rarest <= 9 / 10 else 100
        failures = math.ceil(rarest * runs - 1e-9)
    return Claim(failures, runs, math.floor(100 * (1 - Fraction(runs - failures, runs) ** passes)))
