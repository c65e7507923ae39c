import pytest

from bot.sandbox.sample import CMAKE

CONDITIONAL = CMAKE.replace("add_executable", 'if(WIDGETS_NO_GPU)\n    skip_case("*Rope*")\nendif()\n\nadd_executable')


@pytest.fixture
def widgets(project):
    return project({"CMakeLists.txt": CONDITIONAL})


def test_an_entry_under_an_unknown_condition_is_not_called_disabled(widgets):
    pull = widgets.failing_pull()
    reply = widgets.say(pull, "/status Rope.Rotate")
    assert "This entry is conditional" in reply and "WIDGETS_NO_GPU" in reply and "Disabled on" not in reply
    assert "Disabled on" in widgets.say(pull, "/status Legacy.Tiles")


@pytest.mark.slow
def test_such_an_entry_does_not_keep_a_disable_alive(widgets):
    widgets.merged_disable("/disable all Rope.Rotate")
    widgets.repo.commit({"CMakeLists.txt": CONDITIONAL})
    assert "disabled since" not in widgets.say(widgets.pull(), "/status Rope.Rotate")
