import math
import random
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import reenabling
from bot.config.schema import Automatic, Reenable
from bot.model.history import Reading
from bot.policy import confidence, trials
from tests.model.disables import proposed
from tests.policy.test_rules import START, branch, seen


def passes_for(runs, jobs=(), cause="asked"):
    return confidence.trial_passes(trials.rate_of(runs, jobs, "main", cause, Automatic()), Reenable())


@given(st.integers(1, 60), st.integers(0, 200))
def test_the_bound_is_where_that_many_failures_become_unlikely(failures, passes):
    runs, rate = failures + passes, confidence.lower_bound(failures, failures + passes)
    tail = sum(math.comb(runs, k) * rate**k * (1 - rate) ** (runs - k) for k in range(failures, runs + 1))
    assert tail == pytest.approx(confidence.BOUND_RISK, abs=1e-4) and rate < failures / runs


@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5])
def test_a_test_that_was_picked_for_failing_is_seldom_given_too_high_a_rate(rate):
    chance = random.Random(1)
    histories = ([*(chance.random() < rate for _ in range(chance.randrange(30))), True] for _ in range(400))
    assert sum(confidence.cautious_rate(history, 1) > rate for history in histories) <= 400 * 0.1  # two bounds


@given(st.integers(1, 50), st.floats(0.5, 0.999))
def test_a_claim_is_never_overstated(passes, wanted):
    claim = confidence.claim(passes, wanted)
    chance = 1 - (1 - Fraction(claim.failures, claim.runs)) ** passes
    assert 0 < claim.failures <= claim.runs and Fraction(claim.caught, 100) <= chance >= wanted - 1e-6


def test_twenty_passes():
    assert confidence.claim(20, 0.95) == (1, 7, 95)


@pytest.mark.parametrize(
    ("marks", "cause", "passes"),
    [
        ("F", "asked", 20),
        ("F.F.F", "flaky", 20),
        ("FFF", "broken", 20),
        ("." * 200 + "F" * 6, "broken", 7),
        ("..F" + "." * 100 + "F" * 31, "asked", 2),
        ("F." * 20, "flaky", 8),
    ],
)
def test_passes_for_a_history(marks, cause, passes):
    assert passes_for(branch(marks), cause=cause) == passes


def test_green_jobs_whose_logs_were_not_read_count_as_passes():
    history = branch("." * 40 + "F.F.F.FF.F")
    stored, jobs = history[40:], [run.job for run in history]
    assert passes_for(stored) < passes_for(stored, jobs) == passes_for(history) == 20


def test_a_red_job_that_was_partly_read_is_no_pass():
    history = branch("." * 40 + "F.F.F.FF.F")
    stored, jobs = history[40:], [replace(run.job, failed=True, failures=1) for run in history[:40]]
    partly = [replace(job, reading=Reading.PARTLY) for job in jobs]
    assert passes_for(stored, partly) == passes_for(stored) < passes_for(stored, jobs)


def test_the_green_jobs_of_other_shards_and_forks_do_not_end_a_streak():
    stored = branch("FFFFFF", name="test 1/2")
    others = [run.job for run in (*branch("......", name="test 2/2"), seen(".", 9, name="test 1/2", fork=True))]
    assert passes_for(stored, others) == passes_for(stored) == 4


def test_a_pull_that_breaks_the_test_counts_once():
    assert passes_for(branch("FFFFFF", pull=7)) == 20
    assert passes_for([seen("F", hour, pull=hour + 1) for hour in range(6)]) == 4


def test_who_shares_a_trial():
    def merged(number, due_days=0, edited="main", **fields):
        disable = proposed(edited=edited).model_copy(update={"number": number} | fields).merged(START, 30)
        return disable.made_due(START + trials.EARLY * due_days / 3)

    first = merged(1)
    others = [merged(2, 3), merged(3, 4), merged(4, pinned=True), merged(5, edited="infra"), merged(6, 1, wait_days=7)]
    assert [member.number for member in trials.sharing(first, [first, *others], START)] == [1, 2]
    many = trials.sharing(first, [merged(number) for number in range(2, 40)], START)
    assert sum(len(member.applied) for member in many) == trials.MAX_TESTS


def test_the_simulated_rule_has_fewer_relapses_and_jobs_than_the_plain_rate():
    ours, plain = (reenabling.score(reenabling.simulate(1, 1, rule, True)) for rule in reenabling.RULES[:2])
    assert all(ours[measure] < plain[measure] for measure in ours if measure.startswith(("relapses", "GPU")))
