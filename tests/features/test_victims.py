import pytest

from bot.sandbox.sample import gtest_log

FAULT = "HIP error: an illegal memory access was encountered"
VICTIMS = ["Pool.Trim", *(f"Many.Case{number}" for number in range(30))]


def cascade():
    """An unrelated failure, then a fault that takes the rest of the process with it."""
    log = gtest_log("Scan.Prefix", "Rope.Rotate", *VICTIMS, why=FAULT, tests=["Scan.Prefix", "Sort.Radix"])
    return log.replace(FAULT, "Value of: is_sorted(keys)", 1)


def test_only_the_suspect_is_disabled_and_its_victims_are_named(widgets):
    pull = widgets.pull()
    widgets.ci(pull, gfx942=cascade())
    summary = widgets.summary(pull).body
    assert "2 test failures" in summary and "31 later tests failed alike" in summary

    reply = widgets.say(pull, "/disable gfx942")
    assert widgets.opened[0].title == "Disable Rope.Rotate and Scan.Prefix on gfx942"
    assert "After `Rope.Rotate` hit a GPU fault" in reply and "31 later tests" in reply

    widgets.say(pull, "/disable Pool.Trim")
    assert widgets.opened[1].title == "Disable Pool.Trim on gfx942"


@pytest.mark.slow
def test_victims_get_no_automatic_pull(widgets):
    for mark in "F.F.F":
        widgets.land(gfx942=cascade() if mark == "F" else gtest_log())
    assert sorted(pull.title for pull in widgets.opened) == [
        "Disable Rope.Rotate on gfx942",
        "Disable Scan.Prefix on gfx942",
    ]
