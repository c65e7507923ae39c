import time

from bot.github import clock


def test_a_command_is_answered_at_once_when_the_clock_is_two_minutes_fast(widgets, monkeypatch):
    pull = widgets.pull()
    widgets.stage.settle()
    monkeypatch.setattr(clock, "time", lambda: time.time() + 120)
    widgets.github.expire_tokens()
    assert "/disable" in widgets.say(pull, "/help")
    monkeypatch.undo()
    assert widgets.stage.server.runtime.app.describe()  # which unlearns the skew, for the other conversations
