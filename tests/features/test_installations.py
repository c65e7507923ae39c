from bot.sandbox.sample import gtest_log
from bot.store import Repositories


def active(widgets):
    widgets.stage.settle()
    return {repo.id: repo.full_name for repo in Repositories(widgets.stage.server.runtime.database).active()}.get(
        widgets.repo.id
    )


def test_suspension_and_removal_stop_the_work(widgets):
    widgets.say(widgets.pull(), "/help")
    widgets.repo.suspend()
    assert not active(widgets)
    widgets.repo.unsuspend()
    assert active(widgets)
    widgets.repo.uninstall()
    assert not active(widgets)
    widgets.repo.install()
    assert active(widgets) and widgets.say(widgets.pull(), "/help")


def test_a_transferred_repository_keeps_its_disables_and_their_trackers(widgets):
    widgets.merged_disable()
    widgets.repo.transfer(f"new-{widgets.repo.owner}")
    assert active(widgets) == widgets.repo.full_name
    widgets.wait(days=31)
    assert widgets.opened[1].draft and widgets.opened[1].url in widgets.repo.issues[0].body


def test_commands_go_first_when_the_budget_runs_low(widgets):
    pull = widgets.pull()
    widgets.stage.settle()
    widgets.github.limits.spend(widgets.repo.installation.id, 4500)
    widgets.say(pull, "/help")
    pull.run_job("test (gfx942)", gtest_log("Rope.Rotate"))
    assert not widgets.summary(pull)
    assert "I opened" in widgets.say(pull, "/disable gfx942")
