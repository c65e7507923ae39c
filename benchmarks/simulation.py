"""Ninety days of made-up CI, judged by the bot's own rules and by pytorch's (three jobs in six hours).

Then a year of re-enabling, from `reenabling.py`.

python -m benchmarks.simulation [--only disabling|reenabling] [--seeds 1 2 3] [--set max_open=10]
"""

import argparse
import math
import random
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from benchmarks import reenabling
from bot.config.schema import Automatic
from bot.failures.model import Kind, Outcome
from bot.model.history import CiJob, TestRun
from bot.platforms import Platform
from bot.policy import automatic

DAYS, TESTS, FLAKES, BRANCH_REGRESSIONS, OUTAGES = 90, 2000, 40, 20, 8
PLATFORMS = [Platform(gpu, "linux") for gpu in ("gfx90a", "gfx942", "gfx950", "gfx1100")]
START, REVIEW = datetime(2026, 1, 1, tzinfo=UTC), timedelta(days=1)
# Runs a day, and how many of them are on the branch; the others are on PRs.
SCENARIOS = {"50 runs a day": (50, 15), "nightly": (1, 1)}

Spot = tuple[str, Platform]


@dataclass
class World:
    """What is really wrong, and when. The rules see only the jobs."""

    flakes: dict[Spot, tuple[float, float]]  # rate, and first day
    regressions: list[tuple[str, float, float]]  # test, first and last day
    outages: list[tuple[Platform, float, float, str]]
    jobs: list[tuple[CiJob, dict[str, str]]] = field(default_factory=list)  # each with its failures' signatures


def _test(chance: random.Random) -> str:
    number = chance.randrange(TESTS)
    return f"Suite{number // 10}.Case{number}"


def make_world(seed: int, runs_a_day: int, on_branch: int) -> World:
    chance = random.Random(seed)
    flakes = {
        (_test(chance), chance.choice(PLATFORMS)): (
            math.exp(chance.uniform(math.log(0.01), math.log(0.5))),
            chance.uniform(0, 75),
        )
        for _ in range(FLAKES)
    }
    regressions = []
    for _ in range(BRANCH_REGRESSIONS):
        test, day = _test(chance), chance.uniform(0, DAYS)
        end = day + chance.expovariate(1)
        regressions.append((test, day, end))
        if chance.random() < 0.25:  # reverted, and landed again with the same fault
            again = end + chance.uniform(1, 5)
            regressions.append((test, again, again + chance.expovariate(1)))
    outages = []
    for _ in range(OUTAGES):
        day = chance.randrange(DAYS)
        outages.append(
            (chance.choice(PLATFORMS), day, day + chance.uniform(0.1, 2), chance.choice(("no GPU", "mass", "hang")))
        )
    world = World(flakes, regressions, outages)
    world.jobs = list(_jobs(world, chance, runs_a_day, on_branch))
    return world


def _jobs(
    world: World, chance: random.Random, runs_a_day: int, on_branch: int
) -> Iterator[tuple[CiJob, dict[str, str]]]:
    own_faults: dict[int, str] = {}
    for run in range(DAYS * runs_a_day):
        day = run / runs_a_day
        # A PR lives for about two days, with seven runs; one in seven breaks a test of its own.
        pull = 0 if run * on_branch % runs_a_day < on_branch else 1 + int(day * 5) + chance.randrange(10)
        if pull and pull not in own_faults:
            own_faults[pull] = _test(chance) if chance.random() < 1 / 7 else ""
        for index, platform in enumerate(PLATFORMS):
            failed = {
                test: f"flake {test}"
                for (test, where), (rate, first) in world.flakes.items()
                if where == platform and day >= first and chance.random() < rate
            }
            failed |= {test: f"fault {test}" for test, first, last in world.regressions if first <= day < last}
            failed |= {own_faults[pull]: f"fault {own_faults[pull]}"} if own_faults.get(pull) else {}
            kind = Kind.TEST if failed else Kind.NONE
            if outage := outage_at(world, platform, day):
                victims = random.Random(str(outage[:2])) if outage[3] == "mass" else chance
                count = {"no GPU": 0, "mass": 200, "hang": chance.randrange(3, 12)}[outage[3]]
                failed, kind = (
                    {_test(victims): "outage" for _ in range(count)},
                    Kind.TEST if outage[3] == "mass" else Kind.INFRA,
                )
            job = CiJob(
                "actions",
                str(run * 4 + index),
                f"test ({platform.gpu})",
                platform,
                f"commit {run}",
                kind is not Kind.NONE,
                START + timedelta(days=day),
                result_id=run * 4 + index,
            )
            yield (
                replace(
                    job, run_id=str(run + 1), branch="" if pull else "main", pull=pull, kind=kind, failures=len(failed)
                ),
                failed,
            )


def outage_at(world: World, platform: Platform, day: float) -> tuple[Platform, float, float, str] | None:
    return next((outage for outage in world.outages if outage[0] == platform and outage[1] <= day < outage[2]), None)


@dataclass(frozen=True)
class Proposal:
    spots: tuple[Spot, ...]
    at: datetime
    as_broken: bool = False


def ours(world: World, rules: Automatic) -> list[Proposal]:
    """As the server does it: passes are known only of tests that have failed, and only from the branch's runs."""
    history: dict[Spot, list[TestRun]] = defaultdict(list)
    last_on_branch: dict[Spot, datetime] = {}
    told: dict[Spot, datetime] = {}
    latest: dict[Platform, CiJob] = {}
    proposals: list[Proposal] = []
    disabled: set[Spot] = set()
    waiting: set[Spot] = set()
    for job, failed in world.jobs:
        now, unreliable = job.finished_at, job.is_unreliable(rules.mass_failure)
        for test, signature in failed.items():
            history[test, job.platform].append(TestRun(job, test, Outcome.FAILED, signature=signature))
        if not job.branch:
            continue
        latest[job.platform] = job
        last_on_branch |= {(test, job.platform): now for test in failed if not unreliable}
        horizon = now - timedelta(days=rules.flaky_days)
        for (test, platform), seen in history.items():
            seen[:] = [run for run in seen if run.at >= horizon] if seen and seen[0].at < horizon else seen
            if (
                platform == job.platform
                and test not in failed
                and not unreliable
                and any(run.failed and not run.job.is_unreliable(rules.mass_failure) for run in seen)
            ):
                seen.append(TestRun(job, test, Outcome.PASSED))
                told.pop((test, platform), None)
        waiting |= {(test, job.platform) for test in failed}
        if job.platform != PLATFORMS[-1]:
            continue
        # Only a failure, or the lapse of a limit, can bring a finding about.
        findings = [
            finding
            for spot in sorted(waiting - disabled)
            for finding in automatic.assess(history[spot], "main", now, rules)
        ]
        waiting = {(finding.test, finding.platform) for finding in findings}
        for group in automatic.related(findings):
            spots = tuple((finding.test, finding.platform) for finding in group)
            broken = group[0].kind == "broken"
            if broken and not automatic.is_overdue(
                group, min([told.setdefault(spot, now) for spot in spots]), now, rules
            ):
                continue
            open_pulls = sum(now < proposal.at + REVIEW for proposal in proposals)
            if not automatic.in_outage(group, latest.values(), rules) and not automatic.limit_reached(
                open_pulls, [proposal.at for proposal in proposals], now, rules
            ):
                proposals.append(Proposal(spots, now, broken))
                disabled.update(spots)
    return proposals


def three_in_six_hours(world: World) -> list[Proposal]:
    """Three failed jobs within six hours, one of them on the branch; with no other condition."""
    recent: dict[Spot, list[CiJob]] = defaultdict(list)
    proposals: dict[Spot, Proposal] = {}
    for job, failed in world.jobs:
        for spot in ((test, job.platform) for test in failed):
            recent[spot] = [
                other for other in recent[spot] if job.finished_at - other.finished_at <= timedelta(hours=6)
            ] + [job]
            if len(recent[spot]) >= 3 and any(other.branch for other in recent[spot]):
                proposals.setdefault(spot, Proposal((spot,), job.finished_at))
    return list(proposals.values())


def score(world: World, proposals: list[Proposal]) -> dict[str, float]:
    def day(moment: datetime) -> float:
        return (moment - START) / timedelta(days=1)

    caught: dict[Spot, datetime] = {}
    wrong = too_soon = 0
    for proposal in proposals:
        for spot in proposal.spots:
            streaks = [
                (first, last)
                for test, first, last in world.regressions
                if test == spot[0] and first <= day(proposal.at)
            ]
            if spot in world.flakes and world.flakes[spot][1] <= day(proposal.at):
                caught[spot] = proposal.at
            elif not streaks:
                wrong += 1
            elif not (proposal.as_broken and any(day(proposal.at) < last for _, last in streaks)):
                too_soon += 1
    red: dict[str, bool] = {}
    for job, failed in world.jobs:
        if job.failed:
            gone = (
                signature.startswith("flake")
                and (at := caught.get((test, job.platform)))
                and at + REVIEW <= job.finished_at
                for test, signature in failed.items()
            )
            red[job.run_id] = red.get(job.run_id, True) and bool(failed) and all(gone)
    days = [day(at) - world.flakes[spot][1] for spot, at in caught.items()]
    return {
        "flakes caught, %": 100 * len(caught) / len(world.flakes),
        "median days to the PR": statistics.median(days) if days else math.nan,
        "red runs avoided, %": 100 * sum(red.values()) / len(red),
        "healthy tests or PR regressions proposed": wrong,
        "branch regressions taken for flakes": too_soon,
        "PRs during outages": sum(
            any(outage_at(world, platform, day(proposal.at)) for _, platform in proposal.spots)
            for proposal in proposals
        ),
    }


def report(seeds: list[int], rules: Automatic) -> None:
    columns: dict[str, list[dict[str, float]]] = defaultdict(list)
    for name, pace in SCENARIOS.items():
        for world in (make_world(seed, *pace) for seed in seeds):
            columns[f"{name}: disablebot"].append(score(world, ours(world, rules)))
            columns[f"{name}: 3 in 6 hours"].append(score(world, three_in_six_hours(world)))
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for index, measure in enumerate(next(iter(columns.values()))[0]):
        combine = statistics.fmean if index < 3 else sum  # shares and times are means; mistakes are totals
        figures = (combine([measured[measure] for measured in scores]) for scores in columns.values())
        cells = ("-" if math.isnan(figure) else f"{round(figure, 1):g}" for figure in figures)
        print(f"| {measure} | {' | '.join(cells)} |")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("disabling", "reenabling"))
    parser.add_argument("--seeds", type=int, nargs="+", help="by default 11 to 15, and 101 to 130 for re-enabling")
    parser.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE", help="keys of `automatic`, for disabling")
    arguments = parser.parse_args(argv)
    if arguments.only != "reenabling":
        rules = Automatic.model_validate(dict(pair.split("=") for pair in arguments.set))
        report(arguments.seeds or [11, 12, 13, 14, 15], rules)
        print()
    if arguments.only != "disabling":
        reenabling.report(arguments.seeds or range(101, 131))


if __name__ == "__main__":
    main()
