"""A year in the life of flakes that were disabled, under three rules for bringing them back."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache

from bot.config.schema import Automatic, Reenable
from bot.failures.model import Kind, Outcome
from bot.model.disable import AppliedChange, BranchRef, Cause, ChangeRequest, Disable, Target
from bot.model.history import CiJob, TestRun
from bot.model.watch import WATCH_DAYS
from bot.platforms import Platform
from bot.policy import automatic, confidence, trials

DAYS, FLAKES, FIRST_DAYS = 360, 40, 60  # each repository's flakes begin within its first days
RUNS_A_DAY = (15, 1)  # on the branch
START = datetime(2026, 1, 1, tzinfo=UTC)
AUTOMATIC, REENABLE, BRANCH = Automatic(), Reenable(), BranchRef(repo_id=1, branch="main")
# pytorch: a daily job repeats each disabled test. It comes back after a clean week, if its issue has been quiet.
REPEATS, CLEAN_DAYS, QUIET_DAYS = 50, 7, 14
RULES = ("disablebot", "plain rate", "pytorch")
BANDS = ((0.01, 0.05), (0.05, 1 / 7), (1 / 7, 0.5))


def _at(day: float) -> datetime:
    return START + timedelta(days=day)


def _day(moment: datetime) -> float:
    return (moment - START) / timedelta(days=1)


@cache
def _job(run: int, pace: int, failed: bool) -> CiJob:
    job = CiJob("actions", str(run), "test", Platform("gfx942"), f"commit {run}", failed, _at(run / pace))
    return replace(job, branch="main", failures=int(failed), kind=Kind.TEST if failed else Kind.NONE)


@cache
def _run(run: int, pace: int, failed: bool) -> TestRun:
    outcome = Outcome.FAILED if failed else Outcome.PASSED
    return TestRun(_job(run, pace, failed), "Suite.Case", outcome, signature="flake" * failed)


@dataclass
class Flake:
    """One test. The rules see only its runs."""

    number: int
    rate: float
    is_fixed: bool  # while it is first disabled
    pace: int
    chance: random.Random
    failures: list[int] = field(default_factory=list)  # the runs on the branch that it failed
    disable: Disable | None = None
    merged: float = math.inf  # the day on which it was last disabled
    plain_rate: float | None = None
    trial_passes: tuple[float, int] = (-math.inf, 0)  # the day and the passes of its last trial
    trials: list[tuple[int, bool]] = field(default_factory=list)  # the passes asked for, and whether it got them
    returns: int = 0
    jobs: float = 0  # its share of the GPU jobs that were run to try it
    days_off: float = 0

    def passes_until_failure(self) -> int:
        return int(math.log(1 - self.chance.random()) / math.log(1 - self.rate))

    def stored(self, first: int, last: int) -> list[TestRun]:
        """What history holds of these runs: passes are stored only after a failure."""
        failed = {run for run in self.failures if first <= run <= last}
        return [_run(run, self.pace, run in failed) for run in range(min(failed), last + 1)]


def _fail_until_disabled(flake: Flake, day: float, rule: str, by_command: bool, earlier: Disable | None) -> None:
    """The test runs on the branch from `day`, until a disable is merged or the year ends."""
    pace, window = flake.pace, AUTOMATIC.flaky_days * flake.pace
    run = began = math.ceil(day * pace)
    flake.disable, flake.merged, setbacks, cause = None, math.inf, 0, None
    while not cause:
        run += flake.passes_until_failure() + 1
        if run > DAYS * pace:
            return
        flake.failures.append(run)
        first = max(began, run - window)
        if earlier and rule == "disablebot" and run / pace <= day + WATCH_DAYS:
            setbacks, cause = earlier.setbacks + 1, "flaky"
        elif by_command:
            cause = "asked"
        elif sum(failure >= first for failure in flake.failures[-3:]) >= AUTOMATIC.flaky_failures:
            findings = automatic.assess(flake.stored(first, run), "main", _at(run / pace), AUTOMATIC)
            cause = "flaky" if findings and findings[0].kind == "flaky" else None
    flake.merged = run / pace + flake.chance.uniform(0, 2)
    last = math.floor(flake.merged * pace)
    flake.failures += [later for later in range(run + 1, last + 1) if flake.chance.random() < flake.rate]
    rate = None
    if rule == "disablebot":
        jobs = [_job(own, pace, False) for own in range(run - window, last + 1)]
        rate = trials.rate_of(flake.stored(run - window, last), jobs, "main", cause, AUTOMATIC)
    elif rule == "plain rate":
        tried_at, passes = flake.trial_passes
        tried = [_run(0, pace, False)] * (passes if flake.merged - tried_at < AUTOMATIC.flaky_days else 0)
        flake.plain_rate = confidence.failure_rate([*tried, *flake.stored(min(run, last - window), last)])
    flake.disable = _disable(flake, cause, rate, setbacks)


def _disable(flake: Flake, cause: Cause, rate: float | None, setbacks: int) -> Disable:
    target = Target(test=f"Suite.Case{flake.number}", on=["gfx942"])
    return Disable(
        number=flake.number,
        url="",
        branch="",
        request=ChangeRequest(action="disable", observed=BRANCH, edited=BRANCH, targets=[target]),
        applied=[AppliedChange(target=target, subject=target.test, on=target.on)],
        cause=cause,
        opened_at=_at(flake.merged),
        cautious_rate=rate,
        earlier_setbacks=setbacks,
    ).merged(_at(flake.merged), REENABLE.after_days)


def _come_back(flake: Flake, day: float, rule: str, by_command: bool) -> None:
    earlier = flake.disable
    flake.returns += 1
    flake.days_off += day - flake.merged
    flake.disable, flake.merged = None, math.inf
    if not flake.is_fixed:
        _fail_until_disabled(flake, day, rule, by_command, earlier)


def _by_trials(flakes: Sequence[Flake], rule: str, by_command: bool) -> None:
    while waiting := {flake.number: flake.disable for flake in flakes if flake.disable}:
        first = min(waiting.values(), key=lambda disable: disable.due_at)
        if (day := _day(first.due_at)) > DAYS:
            return
        sharing = trials.sharing(first, waiting.values(), first.due_at) if rule == "disablebot" else [first]
        members = [flakes[disable.number] for disable in sharing]
        rates = (flake.disable.cautious_rate if rule == "disablebot" else flake.plain_rate for flake in members)
        needed = [confidence.trial_passes(rate, REENABLE) for rate in rates]
        passes = [math.inf if flake.is_fixed else flake.passes_until_failure() for flake in members]
        runs = max(min(wanted, got + 1) for wanted, got in zip(needed, passes, strict=True))
        # One that fails in the last run leaves too, and the new commit of the others is run once more.
        while runs - 1 in passes and max(passes) >= runs:
            runs += 1
        for flake, wanted, got in zip(members, needed, passes, strict=True):
            flake.jobs += runs / len(members)
            flake.trials.append((wanted, got >= runs))
            flake.trial_passes = (day, runs)
            if got >= runs:
                _come_back(flake, day + 1, rule, by_command)
            else:
                flake.disable = flake.disable.trial_failed(_at(day), REENABLE.after_days)


def _by_daily_repeats(flakes: Sequence[Flake], by_command: bool) -> None:
    clean: Counter[int] = Counter()
    for day in range(DAYS):
        off = [flake for flake in flakes if flake.merged <= day]
        for flake in off:
            flake.jobs += 1 / len(off)
            has_passed = flake.is_fixed or flake.passes_until_failure() >= REPEATS
            clean[flake.number] = clean[flake.number] + 1 if has_passed else 0
            if day - flake.merged >= QUIET_DAYS:
                is_back = clean[flake.number] >= CLEAN_DAYS
                if day - flake.merged <= REENABLE.after_days and (
                    is_back or day + 1 - flake.merged > REENABLE.after_days
                ):
                    flake.trials.append((REPEATS * CLEAN_DAYS, is_back))
                if is_back:
                    _come_back(flake, day, "pytorch", by_command)


def simulate(seed: int, pace: int, rule: str, by_command: bool) -> list[Flake]:
    """One repository. Each flake has its own stream of chance, so the rules see the same first disables."""
    flakes = []
    for number in range(FLAKES):
        chance = random.Random(f"{seed} {pace} {by_command} {number}")
        rate = math.exp(chance.uniform(math.log(0.01), math.log(0.5)))
        flakes.append(flake := Flake(number, rate, number % 2 == 0, pace, chance))
        _fail_until_disabled(flake, chance.uniform(0, FIRST_DAYS), rule, by_command, None)
    if rule == "pytorch":
        _by_daily_repeats(flakes, by_command)
    else:
        _by_trials(flakes, rule, by_command)
    return [flake for flake in flakes if flake.trials]


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else math.nan


def score(flakes: Sequence[Flake]) -> dict[str, float]:
    unfixed = [flake for flake in flakes if not flake.is_fixed]

    def at_first_trial(low: float, high: float) -> float:
        return 100 * _mean(flake.trials[0][1] for flake in unfixed if low <= flake.rate <= high)

    return {
        "relapses in a year, per 100 unfixed flakes": 100 * _mean(flake.returns for flake in unfixed),
        "unfixed flakes that pass their first trial, %": at_first_trial(0, 1),
        **{f"... of those that fail {low:.0%} to {high:.0%}": at_first_trial(low, high) for low, high in BANDS},
        "GPU jobs in a year, per flake": _mean(flake.jobs for flake in flakes),
        "days until a fixed flake is back": _mean(
            flake.days_off for flake in flakes if flake.is_fixed and flake.returns
        ),
    }


def caught(passes: int, chance: random.Random, tries: int) -> float:
    """How many times in 100 that many runs catch a test that fails as often as the bot's sentence says."""
    claim = confidence.claim(passes, REENABLE.confidence)
    rate = claim.failures / claim.runs
    return 100 * _mean(any(chance.random() < rate for _ in range(passes)) for _ in range(tries))


def _print(columns: dict[str, dict[str, float]]) -> None:
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for measure in next(iter(columns.values())):
        print(f"| {measure} | {' | '.join(f'{column[measure]:.0f}' for column in columns.values())} |")


def report(seeds: Sequence[int]) -> None:
    columns, own = {}, []
    for name, by_command in {"command": True, "automatic": False}.items():
        for rule in RULES:
            flakes = [
                flake for seed in seeds for pace in RUNS_A_DAY for flake in simulate(seed, pace, rule, by_command)
            ]
            columns[f"{name}: {rule}"] = score(flakes)
            own += flakes if rule == "disablebot" else []
    _print(columns)
    covered = []
    for flake in (flake for flake in own if not flake.is_fixed):
        claims = ((confidence.claim(passes, REENABLE.confidence), passed) for passes, passed in flake.trials)
        covered += [not passed for claim, passed in claims if flake.rate >= claim.failures / claim.runs]
    print(f"\nOf {len(covered)} trials of flakes at or above the stated rate, {_mean(covered):.1%} caught them.\n")
    chance, counts = random.Random(str(seeds)), range(1, REENABLE.max_runs + 1)
    print("| Passes | Stated rate | Stated, in 100 | Caught at just that rate, in 100 |\n|--:|---|--:|--:|")
    for passes in counts:
        claim = confidence.claim(passes, REENABLE.confidence)
        print(
            f"| {passes} | {claim.failures} in {claim.runs} | {claim.caught} | {caught(passes, chance, 20_000):.1f} |"
        )
