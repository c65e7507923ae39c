"""Where the bot asks, because going ahead could disable more than was meant."""

import re

import pytest

from bot.sandbox.sample import gtest_log

SKIPS = {
    "CMakeLists.txt": None,
    "widget_test.cpp": None,
    "test/lit.cfg.py": "".join(
        f'config.available_features.add("{name}")\n'
        for name in ("linux", "windows", "sm_120", "sm_90", "AMD", "DirectX")
    )
    + 'config.suffixes = [".test"]\n',
    "test/a.test": "# RUN: true\n",
}
RULE = "*" * 20
RED = f"FAIL: Suite :: a.test (1 of 1)\n{RULE} TEST 'Suite :: a.test' FAILED {RULE}\nerror: mismatch\n{RULE}\n"
GREEN = "PASS: Suite :: a.test (1 of 1)\n"


@pytest.fixture
def suite(project):
    made = project()
    made.repo.commit(SKIPS)
    return made


def run(project, name, labels, log, pull=None):
    project.stage.clock.advance(hours=1)
    if not pull:
        project.repo.commit({"NEWS": f"{len(project.repo.runs)}\n"})
    (pull or project.repo).run_job(name, log, "success" if log == GREEN else "failure", labels)
    project.stage.settle()


def failing(project, name, labels):
    pull = project.pull()
    run(project, name, labels, RED, pull)
    return pull


def configure(project, text, platform):
    lines = re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1]
    project.repo.commit({".github/disablebot.yml": lines.replace("PLATFORM", platform)})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "label", "command", "written"),
    [
        ("test", "linux-amd64-gpu-rtxpro6000-latest-1", "/disable", "sm_120 && linux"),
        ("test", "ubuntu-latest", "/disable", "linux"),
        ("test", "linux-corvid-x2", "/disable linux", "linux"),
        ("Windows-D3D12-AMD", "hlsl-windows-amd", "/disable AMD", "AMD"),
    ],
)
def test_a_job_whose_platform_is_known_needs_no_question(suite, name, label, command, written):
    suite.say(failing(suite, name, [label]), command)
    assert f"+# UNSUPPORTED: {written}\n" in suite.opened[0].patch()


@pytest.mark.slow
def test_a_direct3d_job_is_not_rocm(suite):
    pull = failing(suite, "Windows-D3D12-AMD", ["hlsl-windows-amd"])
    assert "No job has failed on `rocm`" in suite.say(pull, "/disable rocm")
    suite.say(pull, "/disable")
    assert [opened.title for opened in suite.opened] == ["Disable a.test on windows+amd+directx"]


@pytest.mark.slow
def test_an_unknown_gpu_is_asked_for_and_the_config_answers(suite):
    pull = failing(suite, "test (corvid-x2, shard 1/2)", ["linux-corvid-x2"])
    reply = suite.say(pull, "/disable")
    assert "won't assume all of `linux`" in reply and '"test (corvid-x2, *)": PLATFORM' in reply
    assert not suite.opened

    configure(suite, reply, "sm_120")
    suite.say(pull, "/disable")
    assert suite.opened[0].title == "Disable a.test on linux+sm_120"


@pytest.mark.slow
def test_a_flake_on_an_unknown_gpu_is_asked_about_once(suite):
    for log in (RED, GREEN) * 4:
        run(suite, "test", ["linux-corvid-x2"], log)
    suite.wait(days=1, hours=1)
    [issue] = suite.repo.issues
    assert "/disable PLATFORM a.test" in issue.body and not issue.comments and not suite.opened
    assert "/disable PLATFORM a.test" in suite.summary(failing(suite, "test", ["linux-corvid-x2"])).body

    configure(suite, issue.body, "sm_120")
    run(suite, "test", ["linux-corvid-x2"], RED)
    assert suite.opened[0].title == "Disable a.test on linux+sm_120"


def test_a_flake_on_windows_gets_its_pull_unasked(suite):
    for log in (RED, GREEN, RED, GREEN, RED):
        run(suite, "tests (Windows)", ["self-hosted", "Windows", "X64"], log)
    assert suite.opened[0].title == "Disable a.test on windows"


def test_a_bare_command_does_not_take_a_test_from_a_job_that_passes_it(widgets):
    pull = widgets.pull()
    widgets.ci(pull, gfx942=gtest_log("Rope.Rotate"), gfx940=gtest_log())
    reply = widgets.say(pull, "/disable")
    assert "also takes it from [`test (gfx940)`]" in reply and not widgets.opened
    widgets.say(pull, re.search(r"`(/disable .*?)`", reply)[1])
    assert widgets.opened[0].title == "Disable Rope.Rotate on gfx942"


def test_nor_does_an_automatic_disable(widgets):
    for mark in "F.F.F.F":
        widgets.land(gfx942=gtest_log(*["Rope.Rotate"] * (mark == "F")), gfx940=gtest_log())
    [issue] = widgets.repo.issues
    assert "test (gfx940)" in issue.body and not issue.comments and not widgets.opened


def test_a_word_that_may_be_a_platform_or_a_test_gets_a_question(widgets):
    pull = widgets.pull()
    pull.run_job("test (basalt, gfx942)", gtest_log("Rope.Rotate", "Pool.Trim"))
    for command, word in [
        ("/disable basalt miscompiles nested loops", "basalt"),
        ("/disable gfx942 basalt miscompiles nested loops", "basalt"),
        ("/disable quark7 hangs", "quark7"),
        ("/disable gfx942 rope hangs", "rope"),
        ("/disable Rope.Rotate corvid", "corvid"),
        ("/enable Legacy.Tiles corvid", "corvid"),
    ]:
        assert f"whether `{word}` is a platform, a test or" in widgets.say(pull, command)
    assert not widgets.opened


@pytest.mark.parametrize("reason", ["NaN in the last tile", "fp16 overflows", "garbage with two streams"])
def test_a_reason_needs_no_question(widgets, reason):
    pull = widgets.pull()
    pull.run_job("test (fp16, gfx942)", gtest_log("Rope.Rotate"))
    widgets.say(pull, f"/disable gfx942 {reason}")
    [opened] = widgets.opened
    assert opened.title == "Disable Rope.Rotate on gfx942" and f"Reason: {reason}" in opened.body


def test_an_unknown_name_shows_how_the_command_was_read(widgets):
    reply = widgets.say(widgets.failing_pull(), "/disable gfx942 TileSize is too large")
    assert "- Test: `TileSize`\n- Platform: `gfx942`\n- Reason: `is too large`" in reply
