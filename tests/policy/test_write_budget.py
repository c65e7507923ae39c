from hypothesis import given
from hypothesis import strategies as st

from bot.policy.write_budget import HOUR, MINUTE, Limits, recent
from bot.settings import Settings


def test_the_default_pace_is_what_github_allows():
    fields = Settings.model_fields
    assert Limits.at_pace(fields["writes_per_minute"].default, fields["writes_per_hour"].default) == Limits(80, 500)


@given(st.lists(st.tuples(st.sampled_from([0, 0, 0, 1, 7, 61, 900]), st.sampled_from([0, 0.2])), max_size=80))
def test_a_writer_that_waits_as_told_uses_each_limit_and_never_passes_it(steps):
    limits, times, now = Limits(5, 20), [], 0
    for pause, reserve in steps:
        now += pause
        if wait := limits.wait(recent(times, now), now, reserve):
            assert limits.wait(recent(times, now + wait - 0.5), now + wait - 0.5, reserve)
        times.append(now := now + wait)
        for limit, span in ((5, MINUTE), (20, HOUR)):
            assert sum(at > now - span for at in times) <= round(limit * (1 - reserve))


def test_the_hours_budget_can_be_spent_in_its_first_minutes():
    times = [float(second) for second in range(499)]
    assert not Limits(80, 500).wait(times, 499) and Limits(80, 500).wait([*times, 499], 500) == HOUR - 500


def test_a_write_stamped_by_a_fast_clock_counts_as_made_now():
    assert recent([10**9, 50], 100) == [50, 100]


def test_updates_are_spaced_only_once_the_budget_is_in_demand():
    limits = Limits(80, 500)
    gaps = [limits.gap_between_updates([0.0] * count, 120) for count in (10, 100, 200, 400)]
    assert gaps[:2] == [0, 0] and 60 < gaps[2] < gaps[3] < 600
    assert limits.gap_between_updates([0.0] * 20, 10) == 30
