"""Each part of a body keeps to its share of words, whatever it has to tell."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.exclusions import Change, Plan
from bot.exclusions.model import Evidence
from bot.failures import Outcome
from bot.model.disable import BranchRef, ChangeRequest, Target
from bot.model.history import CiJob, TestRun
from bot.platforms import from_stored
from bot.policy.evidence import Proof
from bot.pulls import body, brevity, description, results_table
from bot.wording import Message, say
from tests.properties import examples
from tests.pulls.reading import shown, words

MAIN = BranchRef(repo_id=1, branch="main")
GPUS = ["gfx942", "gfx90a", "gfx950", "sm_90", "windows+gfx1151", "gfx1100", "all"]
quick = examples(40)

prose = st.lists(st.sampled_from(["word", "error:", "`", "a|b", "</details>", "x\ny"]), max_size=60).map(" ".join)
gpus = st.lists(st.sampled_from(GPUS), min_size=1, unique=True)
tests = st.builds(
    lambda count, suites, tail: [f"Suite{n % suites}.Case{n}{tail}" for n in range(count)],
    st.sampled_from([1, 1, 2, 15]),
    st.sampled_from([1, 3, 15]),
    st.sampled_from(["", " - a typed case with a long name"]),
)


def job(gpu, number=0, pull=0):
    at = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=number)
    name, url = f"Linux release / Test ({gpu}) shard 1 of 4", f"https://ci.test/{gpu}/{number}"
    return CiJob("actions", f"{gpu}{number}", name, from_stored(gpu), "a" * 40, True, at, url, pull=pull)


@st.composite
def facts(draw):
    names, on, wide = draw(tests), draw(gpus), draw(st.sampled_from(["", "gfx94X", "rocm"]))
    submodule = draw(st.sampled_from(["", "libs"]))
    targets = [Target(test=name, on=on[: draw(st.sampled_from([1, 9, 9]))]) for name in names]
    request = ChangeRequest(
        action="disable",
        observed=MAIN,
        edited=MAIN,
        targets=targets,
        reason=" ".join(draw(prose).split()),
        xfail=draw(st.booleans()),
        submodule=submodule,
    )
    evidence, takes_more = draw(st.sampled_from([Evidence.SEEN, Evidence.UNKNOWN])), draw(st.booleans())
    changes = [
        Change(
            target.test,
            target.test,
            (*target.platforms, *([from_stored(wide)] if wide else [])),
            "list",
            "ci/skips.txt",
            1,
            how=Message("exclusions/plan", "not_seen", {"test": target.test}),
            beyond=(Message("exclusions/plan", "whole_container", {"container": target.test}),) if wide else (),
            takes_other_tests=takes_more and bool(wide),
            evidence=evidence,
            chain=Message("exclusions/evidence", "told", {"file": "ci/skips.txt"}),
        )
        for target in targets
    ]
    notes = [Message("exclusions/plan", "no_mention")] * draw(st.integers(0, 1))
    errors = draw(st.lists(prose, max_size=6))
    failures = [
        TestRun(job(on[0], n), names[n % len(names)], Outcome.FAILED, signature=str(n), excerpt=f"E{n}: {text}")
        for n, text in enumerate(errors)
    ]
    plan, jobs = Plan((), tuple(changes), tuple(notes)), [job(gpu) for gpu in GPUS]
    return body.Facts(request, plan, failures, jobs=jobs, ci="acme/super" if submodule else "")


@quick
@given(facts())
def test_the_request_fits_with_its_warnings_in_view_and_loses_nothing(facts):
    budget, change = brevity.budget_for(len(facts.request.tests)), facts.plan.changes[0]
    frame = 7 + description.MAX_TEMPLATE_WORDS + 3 + description.ASKED_WORDS  # with the headings and a ticket
    room = budget.body - budget.table - budget.result - frame
    text = "\n\n".join(body.blocks(facts, room).values())

    assert words(text) <= brevity.visible_words(text) <= room
    assert ("Wider than asked" in shown(text)) == bool(change.beyond) != ("Nothing more changes" in text)
    assert ("No earlier job confirms" in shown(text)) == (change.evidence is Evidence.UNKNOWN)
    assert ("next submodule bump" in shown(text)) == bool(facts.request.submodule)
    assert ("still run" in shown(text)) == facts.request.xfail != ("must skip" in text)
    assert all(test in text for test in facts.request.tests)
    assert all(f"E{n}:" in text for n in range(len(facts.failures)))
    assert not facts.request.reason or say("description", "why", first=facts.request.reason, rest="") in text


@quick
@given(tests, gpus, st.lists(st.booleans(), min_size=1, max_size=4), st.sampled_from([0, 7]))
def test_the_table_fits_and_warns_of_the_asking_pull(names, on, failed, pull):
    histories = {
        name: [
            TestRun(job(gpu, n, pull), name, Outcome.FAILED if has_failed else Outcome.PASSED)
            for gpu in on
            for n, has_failed in enumerate(failed)
        ]
        for name in names
    }
    text = results_table.table(histories, 14, origin=7, origin_url="https://hub.test/pull/7")
    assert words(text) <= brevity.budget_for(len(names)).table and "|" not in shown(text)
    assert ("only on the asking PR" in shown(text)) == (any(failed) and pull == 7)
    assert all(gpu in text for gpu in on if gpu != "all") and "I have" not in text


def test_a_row_stands_for_a_suite_and_a_pass_in_the_failing_job_is_not_a_pass_since():
    first, second = job("gfx942", 1), job("gfx942", 2)
    runs = {
        "t.py::Rope::test_a": [(first, Outcome.FAILED), (second, Outcome.PASSED)],
        "t.py::Rope::test_b[x.y]": [(first, Outcome.PASSED)],
        "Basic/a.cpp": [(first, Outcome.FAILED)],
    }
    histories = {test: [TestRun(at, test, outcome) for at, outcome in own] for test, own in runs.items()}
    rows = " ".join(shown(results_table.table(histories, 14)).split())
    assert rows.endswith("t.py::Rope gfx942 1 2 2027-01-01 1 Basic/a.cpp gfx942 1 0 2027-01-01 0 All results")


outcomes = st.sampled_from(["not_run", "ran", "ran_on_unknown_code", "cannot_tell"])


@quick
@given(tests, gpus, st.lists(st.tuples(st.sampled_from(GPUS), outcomes), max_size=9), st.integers(1, 3))
def test_the_result_fits_hides_no_miss_and_gives_a_platform_one_verdict(names, on, seen, step):
    found = [Proof(outcome, gpu in on, (job(gpu, n),)) for n, (gpu, outcome) in enumerate(seen)]
    proofs = [(Target(test=name, on=on), found[at % step :: step]) for at, name in enumerate(names)]
    text = say("description", "result", sha="a" * 40, proofs=proofs)
    missed = any(proof.outcome == "ran" and proof.should_be_disabled for _, own in proofs for proof in own)

    assert 3 < words(text) <= brevity.budget_for(len(names)).result
    assert ("❌" in shown(text)) == missed
    assert all(text.split("<details>")[0].count(f"`{gpu}`") <= 1 for gpu in GPUS)
    assert "|" not in shown(text.replace("<details>", "").replace("</details>", "").replace("summary>", "b>"))


@pytest.mark.parametrize(
    ("excerpt", "expected"),
    [
        ("[ RUN      ] A.B\nseed 1 of 2 is set up\na.cpp:1: Failure\nValue of: x", "a.cpp:1: Failure\nValue of: x"),
        ("def test_a(error):\n>   assert f(1) == 2\nE   assert 1 == 2", "E   assert 1 == 2"),
        (
            "step 1 of 2\nstep 2 of 2\nMemory access fault by GPU node-2 on address 0",
            "Memory access fault by GPU node-2…",
        ),
        (
            "Exit Code: 1\n# RUN: at line 1\nrun --fail-fast a\n# .---command stdout---\n# | lane 3 mismatch\n"
            "# error: command failed with exit status: 1",
            "# | lane 3 mismatch",
        ),
        ("[  FAILED  ] A.B (3 ms)", "[  FAILED  ] A.B (3 ms)"),
    ],
)
def test_the_gist_of_an_excerpt_begins_at_its_error(excerpt, expected):
    assert brevity.gist(excerpt, 6) == expected
