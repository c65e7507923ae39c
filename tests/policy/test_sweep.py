from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import failures
from bot.exclusions import Exclusion
from bot.failures import Kind, Outcome
from bot.failures.watch import any_name_with
from bot.model.history import CiJob, Reading, TestRun
from bot.model.sweep import Item, Verdict
from bot.platforms import ALL, Platform
from bot.policy import sweep_choice, sweep_rounds
from bot.sandbox.sample import gtest_log


def round_of(number, natures, items):
    """One run of a job that dies without a word if it has a hanging test."""
    running = {item.test: natures[item.test] for item in items if item.verdict is Verdict.RUNNING}
    dies, failed = "hangs" in running.values(), [test for test, nature in running.items() if nature == "fails"]
    facts = {"kind": Kind.INFRA} if dies else {"failures": len(failed), "passes": 1}
    at = datetime(2026, 1, 1, tzinfo=UTC)
    job = CiJob(
        "ci", str(number), "t", Platform("gfx942"), "c", dies or bool(failed), at, reading=Reading.READ, **facts
    )
    outcomes = {"passes": Outcome.PASSED, "fails": Outcome.FAILED}
    runs = [TestRun(job, test, outcomes[nature]) for test, nature in running.items() if nature in outcomes and not dies]
    return sweep_rounds.Round([job], runs, 20)


@given(st.lists(st.sampled_from(["passes", "passes", "fails", "absent", "hangs"]), min_size=1, max_size=20))
def test_every_entry_ends_with_its_own_verdict(kinds):
    natures = {f"S.t{at}x": kind for at, kind in enumerate(kinds)}
    items = [Item(test=test, on="gfx942") for test in natures]
    for number in range(2 + 12 * kinds.count("hangs")):
        items = sweep_rounds.judged(items, round_of(number, natures, items))
    right = {"passes": "running", "fails": "failed", "absent": "not_run", "hangs": "killed_job"}
    assert [item.verdict.replace("unseen", "not_run") for item in items] == [right[kind] for kind in kinds]


@pytest.mark.parametrize(
    ("entry", "logged", "is_same"),
    [
        ("Rope.*", "Rope.Rotate", True),
        ("Rope.Rotate", "Rope.RotateTwice", False),
        ("Rope.Rotate", "Full/Rope.Rotate/3", False),
        ("tests/test_a.py::test_x", "tests/test_a.py::test_x[fp16]", True),
        ("python/tests/test_a.py::test_x", "tests/test_a.py::test_x", True),
        ("tests/test_a.py::test_x[fp16]", "tests/test_a.py::test_x[fp32]", False),
        ("tests/test_a.py", "tests/test_a.py::TestA::test_x", True),
        ("test_x", "tests/test_a.py::test_x[1]", True),
        ("sycl/test-e2e/USM/fill.cpp", "USM/fill.cpp", True),
        ("sycl/test-e2e/USM/refill.cpp", "fill.cpp", False),
        ("//gpu:rope_test", "//gpu:rope_test_amdgpu_any", True),
    ],
)
def test_a_logged_name_is_matched_with_its_entry(entry, logged, is_same):
    assert sweep_rounds.is_run_of(entry, logged) is is_same
    assert not is_same or sweep_rounds.sure_part(entry) in logged


def test_a_reader_keeps_the_passes_of_names_with_a_watched_part():
    report = failures.scan([gtest_log().encode()], [any_name_with("Rope."), "Pool.Trim"])
    assert {result.test for result in report.results} == {"Rope.Rotate", "Rope.Scale", "Pool.Trim"}


@pytest.mark.parametrize(
    ("reason", "stays"),
    [
        ("needs two GPUs", True),
        ("Not supported on APUs", True),
        ("by design", True),
        ("not supported yet", False),
        ("needs investigation", False),
        ("flaky", False),
        ("", False),
    ],
)
def test_a_reason_can_say_that_an_entry_is_meant_to_stay(reason, stays):
    assert sweep_choice.is_meant_to_stay(Exclusion("A.b", (ALL,), "text-list", "skips.txt", 1, reason)) is stays
