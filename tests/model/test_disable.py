from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from bot.model.disable import Disable, State, TrialPull
from tests.model.disables import proposed
from tests.properties import examples

NOW = datetime(2026, 6, 1, tzinfo=UTC)
TRIAL = TrialPull(number=9, url="", branch="disablebot/enable")

# The state diagram in docs/architecture.md.
EDGES = {
    "merged": {(state, State.DISABLED) for state in (State.PROPOSED, State.CLOSED, State.WITHDRAWN)},
    "closed": {(State.PROPOSED, State.CLOSED)},
    "withdrawn": {(State.PROPOSED, State.WITHDRAWN)},
    "reopened": {(State.CLOSED, State.PROPOSED), (State.WITHDRAWN, State.PROPOSED)},
    "reenabled": {(State.DISABLED, State.REENABLED)},
    "orphaned": {(State.DISABLED, State.ORPHANED)},
}
APPLIED = proposed().applied
EVENTS = st.sampled_from(
    [
        ("merged", NOW, 30),
        ("closed", NOW),
        ("withdrawn", NOW),
        ("reopened",),
        ("retargeted", "release/7.0"),
        ("retargeted", "main"),
        ("synced", APPLIED, "digest"),
        ("reenabled", APPLIED[:1], NOW),
        ("reenabled", APPLIED, NOW),
        ("orphaned", NOW),
        ("branch_renamed", "main", "trunk"),
        ("made_due", NOW),
        ("source_reenabled", NOW),
        ("with_pin", True),
        ("with_pin", False),
        ("trial_started", TRIAL),
        ("trial_finished",),
        ("trial_failed", NOW, 30),
        ("with_tracker", "ROCM-1"),
        ("with_evidence", "digest"),
    ]
)
STARTS = st.builds(proposed, edited=st.sampled_from(["main", "infra"]), source=st.sampled_from(["", "develop"]))
LIVES = st.lists(EVENTS, min_size=5, max_size=30)


def steps(disable, events):
    for name, *arguments in events:
        before, disable = disable, getattr(disable, name)(*arguments)
        yield before, name, arguments, disable


@examples(300)
@given(STARTS, LIVES)
def test_any_order_of_events_keeps_a_disable_consistent(start, events):
    for before, name, _, after in steps(start, events):
        assert after.state is before.state or (before.state, after.state) in EDGES[name]
        assert (after.ended_at is None) == after.is_live
        assert (after.merged_at is not None) == (after.state in (State.DISABLED, State.REENABLED, State.ORPHANED))
        assert not after.trial or (after.state is State.DISABLED and not after.pinned)
        assert after.applied and after.request.targets == start.request.targets
        assert after.synced_revision <= after.revision >= before.revision


@examples(300)
@given(STARTS, LIVES)
def test_an_event_that_arrives_twice_counts_once(start, events):
    for _, name, arguments, after in steps(start, events):
        assert name == "trial_failed" or getattr(after, name)(*arguments) == after


@given(STARTS, LIVES)
def test_every_state_reads_back_from_json(start, events):
    for *_, after in steps(start, events):
        assert Disable.model_validate_json(after.to_json()) == after


def test_only_a_transition_changes_a_disable():
    with pytest.raises(ValidationError):
        proposed().state = State.DISABLED


@pytest.mark.parametrize(("edited", "observed"), [("main", "release/7.0"), ("infra", "main")])
def test_retargeting_moves_the_observed_branch_only_if_it_was_the_edited_one(edited, observed):
    disable = proposed(edited=edited).retargeted("release/7.0")
    assert (disable.request.observed.branch, disable.request.edited.branch) == (observed, "release/7.0")
    assert disable.needs_sync and not disable.synced(APPLIED, "").needs_sync


def test_the_wait_doubles_after_each_failed_trial_up_to_a_limit():
    disable, waits = proposed().merged(NOW, 2), []
    for _ in range(8):
        waits.append(disable.due_at - NOW)
        disable = disable.trial_started(TRIAL).trial_failed(NOW, 2)
    assert waits == [timedelta(days) for days in (2, 4, 8, 16, 32, 64, 128, 128)]


def test_a_disable_ends_with_its_last_test():
    partly = proposed().merged(NOW, 30).reenabled(APPLIED[:1], NOW)
    assert partly.is_live and partly.undo().tests == ["Pool.Trim"]
    assert partly.reenabled(APPLIED[1:], NOW).state is State.REENABLED
