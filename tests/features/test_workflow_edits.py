"""An edit to a workflow file needs the App's optional `workflows` permission."""

import subprocess

import pytest

from bot.sandbox.sample import FILES
from tests import judges
from tests.cli.test_rehearse import disablebot

CI = ".github/workflows/ci.yml"
WORKFLOW = """\
on: push
jobs:
  test:
    runs-on: linux-gfx942
    steps:
      - run: pytest tests -k "not test_tolls and not test_lanes"
"""
BRIDGE = {CI: WORKFLOW, "tests/test_bridge.py": "def test_tolls():\n    pass\n\n\ndef test_spans():\n    pass\n"}


@pytest.fixture
def permitted(stage):
    stage.github.app.permissions["workflows"] = "write"
    yield
    del stage.github.app.permissions["workflows"]


def test_without_the_permission_the_reply_has_a_patch_that_applies(project, tmp_path):
    bridge = project(BRIDGE)
    reply = bridge.say(bridge.pull(), "/enable test_tolls on gfx942")
    assert "lacks the `workflows` permission" in reply and not bridge.opened

    patch = reply.partition("```diff\n")[2].partition("```")[0]
    subprocess.run(["git", "apply"], cwd=judges.write(tmp_path, BRIDGE), input=patch, text=True, check=True)
    assert (tmp_path / CI).read_text() == WORKFLOW.replace("not test_tolls and ", "")


def test_with_the_permission_the_workflow_is_edited(permitted, project):
    bridge = project(BRIDGE)
    reply = bridge.say(bridge.pull(), "/enable test_tolls on gfx942")
    [opened] = bridge.opened
    assert opened.url in reply and '+      - run: pytest tests -k "not test_lanes"' in opened.patch()


def test_a_rehearsal_has_the_permission_and_says_that_it_was_needed(tmp_path):
    checkout = judges.write(tmp_path / "bridge", FILES | BRIDGE)
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "a"]):
        judges.git(checkout, *words)
    (log := tmp_path / "job.log").write_text("all is well\n")
    comment = "/enable test_tolls on gfx942"
    done = disablebot("rehearse", "-C", checkout, "--job", "test", "--log", log, "--comment", comment)
    assert "It opens a PR" in done.stdout and "`workflows` permission" in done.stdout
