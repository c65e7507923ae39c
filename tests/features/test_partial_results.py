"""Where the bot has only some of a job's failures, it says so."""

from bot.ci import parsers
from bot.failures.model import SAMPLE
from bot.sandbox.sample import gtest_log
from bot.store import History


def test_thirty_thousand_failures_are_stored_as_a_count_and_a_sample(widgets):
    widgets.land(gfx942=gtest_log("Rope.Rotate"))  # It is watched from now on.
    pull = widgets.pull()
    names = [*(f"Conv.Case/{n}" for n in range(29_999)), "Rope.Rotate"]
    widgets.ci(pull, gfx942="".join(f"[  FAILED  ] {name} (1 ms)\n" for name in names))

    stored = History(widgets.stage.server.runtime.database, widgets.repo.id).test_runs_at(pull.head_sha)
    assert len(stored) == SAMPLE + 1 and [run.failed for run in stored if run.test == "Rope.Rotate"] == [True]
    assert "at least 30,000 tests failed at once (among them `Conv.Case/0`" in widgets.summary(pull).body
    answer = widgets.say(pull, "/disable gfx942")
    assert "That is at least 30,000 tests" in answer and "- and at least 29,900 more" in answer
    assert not widgets.opened
    assert "I keep only a sample" in widgets.say(pull, "/disable gfx942 Pool.Trim")


def test_a_log_that_is_cut_after_one_failure_is_called_partly_read(widgets, monkeypatch):
    monkeypatch.setattr(parsers, "MAX_BYTES", 1000)
    pull = widgets.pull()
    widgets.ci(pull, gfx942=gtest_log("Rope.Rotate") + "compiling\n" * 150_000 + gtest_log("Pool.Trim"))

    body, said = widgets.summary(pull).body, "was only partly read, so more tests may have failed."
    assert "At least 1 test failure\n" in body and said in body and "Pool.Trim" not in body
    assert said in widgets.say(pull, "/disable gfx942")
    assert [opened.title for opened in widgets.opened] == ["Disable Rope.Rotate on gfx942"]
