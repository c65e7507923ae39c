"""Summarises history for a reviewer: the results by platform, and what a PR's own CI proved."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.failures.model import Outcome
from bot.model.history import CiJob, Reading, TestRun, family_of, grouped, in_order
from bot.platforms import Platform, names
from bot.testnames import Shape, backend_of, shape, suite_of


@dataclass(frozen=True)
class Tally:
    platform: Platform
    failures: int
    passes: int
    last_failure: CiJob | None
    passes_since: int


def by_platform(history: Iterable[TestRun]) -> list[Tally]:
    tallies = []
    ran = in_order(seen for seen in history if seen.failed or seen.passed)
    for platform, here in grouped(ran, lambda seen: seen.job.platform).items():
        failed = [seen.job for seen in here if seen.failed]
        last = failed[-1] if failed else None
        since = [seen for seen in here if not last or seen.job.order > last.order]
        tallies.append(Tally(platform, len(failed), sum(seen.passed for seen in here), last, len(since)))
    return sorted(tallies, key=lambda tally: (-tally.failures, tally.platform))


def by_suite(histories: Mapping[str, Sequence[TestRun]]) -> list[tuple[str, Tally]]:
    """One row for each suite and platform. A test that has no sibling here goes under its own name."""
    return [
        (suite if tests[1:] else tests[0], tally)
        for suite, tests in grouped(histories, _suite_of).items()
        for tally in by_platform({*(run for test in tests for run in histories[test])})
    ]


def _suite_of(test: str) -> str:
    """A googletest suite, a Python class or file, a Bazel package, or the folder of a lit test."""
    match shape(test):
        case Shape.FUNCTION if "::" in test:
            return test.partition("[")[0].rpartition("::")[0]
        case Shape.LABEL:
            return test.partition(":")[0]
        case Shape.PATH:
            return test.rpartition("/")[0]
    return suite_of(test)


def platform_of(run: TestRun) -> Platform:
    """Where the test ran: its job's platform, narrowed by a backend in its target's name."""
    return (run.job.platform & backend_of(run.container or run.test)) or run.job.platform


def with_named_features(platform: Platform, job_name: str, features: Iterable[str]) -> Platform:
    """The platform with those of a repository's own features that the job's name has, such as `clang`."""
    words = f" {' '.join(re.findall(r'[a-z0-9]+', job_name.lower()))} "
    spellings = ((name, spelt) for name in features for spelt in (name, *names.FEATURE_ALIASES.get(name, ())))
    named = {name for name, spelt in spellings if f" {' '.join(re.findall(r'[a-z0-9]+', spelt))} " in words}
    return Platform(platform.gpu, platform.os, tuple(sorted({*platform.features, *named})))


def may_be_on(asked: Platform, job: Platform) -> bool:
    """True if the job may have run on the asked platform, as a job labelled `gfx94X` may have on `gfx942`."""
    if asked.covers(job):
        return True
    own, other = ({*platform.features} & {*names.RUNTIMES} for platform in (asked, job))
    if own and other and not own & other:
        return False
    return asked.overlaps(job) and bool(job.gpu if asked.gpu else {*asked.features} & {*job.features})


def is_on(platforms: Iterable[Platform], job: CiJob) -> bool:
    return any(may_be_on(platform, job.platform) for platform in platforms)


@dataclass(frozen=True)
class Proof:
    outcome: Literal["not_run", "ran", "ran_on_unknown_code", "cannot_tell"]
    should_be_disabled: bool
    jobs: tuple[CiJob, ...]


def prove(
    disabled: Sequence[Platform],
    families: Collection[str],
    jobs: Iterable[CiJob],
    seen: Sequence[TestRun],
    *,
    listed: bool,
) -> list[Proof]:
    """What the jobs of one commit show about one test, with one proof for each job configuration.

    `families` are the jobs known to run the test. `listed` says that their logs name it when it passes; if they
    do not, its absence proves nothing.
    """
    proofs = []
    known = {*families, *(family_of(run.job.name) for run in seen)}
    for configuration in grouped(
        (job for job in jobs if family_of(job.name) in known), lambda job: job.configuration
    ).values():
        here, should_be_disabled = [run for run in seen if run.job in configuration], is_on(disabled, configuration[0])
        if ran := [run.job for run in here if run.outcome is not Outcome.SKIPPED]:
            proofs.append(Proof("ran", should_be_disabled, tuple(dict.fromkeys(ran))))
        elif here or (
            listed and all(job.reading is Reading.READ and job.passes and not job.failed for job in configuration)
        ):
            proofs.append(Proof("not_run", should_be_disabled, tuple(configuration)))
        else:
            proofs.append(Proof("cannot_tell", should_be_disabled, tuple(configuration)))
    return sorted(proofs, key=lambda proof: not proof.should_be_disabled)
