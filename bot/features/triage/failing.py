"""The part of `/status TEST` that says where the test is failing, since when, and what landed just before."""

from collections.abc import Sequence
from typing import NamedTuple

from bot import testnames
from bot.context.repo import Repo
from bot.features.triage import suspects
from bot.model.history import CiJob, grouped
from bot.platforms import Platform
from bot.policy import branch_health, evidence
from bot.policy.branch_health import Red
from bot.wording import Markdown, say

MOST_TESTS = 50
MOST_RANGES = 3


class Span(NamedTuple):
    """Tests that began to fail in one range of commits."""

    reds: Sequence[Red]
    good: CiJob | None
    lineup: suspects.Lineup | None


def text_of(repo: Repo, typed: Sequence[str], platforms: Sequence[Platform] = ()) -> Markdown:
    rules = repo.config.automatic
    since = repo.days_ago(rules.flaky_days)
    failed = {row.test for row in repo.history.failed_tests(since, rules.mass_failure) if row.branch} if typed else ()
    tests = sorted(test for test in failed if any(testnames.matches(name, test) for name in typed))
    histories = repo.history.test_runs_of(tests[:MOST_TESTS], since).values()
    reds = [
        red
        for red in (red for history in histories for red in branch_health.reds(history, rules))
        if repo.watches(red.first.branch) and (not platforms or evidence.is_on(platforms, red.first))
    ]
    reds = branch_health.current(reds, repo.history.latest_working({red.last.name for red in reds}, since))
    pairs = [(red, red.last_pass.job if red.last_pass else repo.history.last_green(red.first)) for red in reds]
    by_range = grouped(pairs, lambda pair: _range_of(*pair))
    spans = []
    for own in list(by_range.values())[:MOST_RANGES]:
        red, good = own[0]
        lineup = None if red.is_flaky else suspects.of(repo, good, red.failures[0])
        spans.append(Span([red for red, _ in own], good, lineup))
    is_cut = len(by_range) > MOST_RANGES or len(tests) > MOST_TESTS
    return say("handover", "failing", spans=spans, is_cut=is_cut, url=repo.url, window=since)


def _range_of(red: Red, good: CiJob | None) -> tuple[str, str, str, bool]:
    return red.first.branch, good.sha if good else "", red.first.sha, red.is_flaky
