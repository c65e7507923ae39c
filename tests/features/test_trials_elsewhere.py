"""Trials of tests that only another repository's CI runs."""

import pytest

from bot.sandbox.sample import gtest_log
from tests.features.test_other_repositories import failing_bump, merged, pair  # noqa: F401

GREEN = gtest_log()


@pytest.mark.slow
def test_the_bump_follows_a_shared_trial(pair):  # noqa: F811
    rock, library = pair(library={"config": "reenable: {max_runs: 3}"})
    thread = failing_bump(rock, library)
    for test in ("Rope.Rotate", "Pool.Trim"):
        rock.say(thread, f"/disable gfx942 {test}")
        library.opened[-1].merge()
    library.wait(days=31)
    [trial], [bump] = library.opened[2:], rock.opened
    rock.finish_rerun(rock.ci(bump, gfx942=GREEN), gtest_log("Rope.Rotate"))
    assert trial.head_sha in bump.patch() and "Rope.Rotate" not in trial.title + bump.title + bump.body
    assert "2 passes of 3" in trial.body and "it runs in" in trial.body
    rock.ci(bump, gfx942=GREEN)
    assert (trial.draft, bump.state) == (False, "closed") and "it runs in" not in trial.body


def test_a_bump_that_a_person_closed_is_not_said_to_run(pair):  # noqa: F811
    rock, library = pair()
    merged(rock, library)
    library.wait(days=31)
    trial, [bump] = library.opened[1], rock.opened
    bump.close()
    rock.stage.settle()
    assert "has been closed" in trial.body and "it runs in" not in trial.body and "re-run" not in trial.body
    library.wait(days=3)
    assert len(trial.comments) == 1
    bump.reopen()
    run = rock.ci(bump, gfx942=GREEN)
    assert "it runs in" in trial.body and run.attempt == 2


@pytest.mark.slow
def test_a_trial_that_no_ci_can_run_says_so_at_once(pair):  # noqa: F811
    rock, library = pair(rock={"config": "reenable: {enabled: false}"})
    merged(rock, library)
    library.wait(days=31)
    trial = library.opened[1]
    assert "no CI can show before the merge" in trial.body and "re-run" not in trial.body and not rock.opened
    assert "waits for a person" in rock.repo.issues[0].body
