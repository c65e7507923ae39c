"""A lit suite in the shape of llvm/offload-test-suite: features joined by `&&`, and stale `XFAIL` marks."""

import re

import pytest

JOB = "Windows-VK-Intel-Clang / test"
FEATURES = ("Intel", "AMD", "Vulkan", "DirectX", "Metal", "Clang", "DXC", "Windows")
CONFIG = 'config.suffixes = [".test"]\n' + "".join(f'config.available_features.add("{name}")\n' for name in FEATURES)
STALE = "# Bug 12\n# XFAIL: Intel && Vulkan\n\n# XFAIL: AMD && Vulkan\n\n# RUN: true\n"


@pytest.fixture
def suite(project):
    def make(text=STALE):
        made = project()
        files = {"test/lit.cfg.py": CONFIG, "test/Math/a.test": text, "test/Math/b.test": "# RUN: true\n"}
        made.repo.commit(files | {"CMakeLists.txt": None, "widget_test.cpp": None})
        return made

    return make


def run(project, pull=None, job=JOB, **statuses):
    project.stage.clock.advance(hours=1)
    if not pull:
        project.repo.commit({"NEWS": f"{len(project.repo.runs)}\n"})
    log = "".join(f"{status}: OffloadTest :: Math/{name}.test (1 of 2)\n" for name, status in statuses.items())
    is_red = {"FAIL", "XPASS"} & {*statuses.values()}
    (pull or project.repo).run_job(job, log or "Testing Time: 1s\n", "failure" if is_red else "success")
    project.stage.settle()
    return pull


def edited(project, pull):
    return project.repo.read("test/Math/a.test", pull.head_sha)


def test_a_combination_of_features_names_that_test_there(suite):
    shaders = suite("# RUN: true\n")
    shaders.say(run(shaders, shaders.pull(), b="FAIL"), "/disable Intel && Vulkan && Clang Math/a.test")
    [opened] = shaders.opened
    tracker = shaders.repo.issues[0].url
    assert edited(shaders, opened) == f"# {tracker}\n# UNSUPPORTED: Intel && Clang && Vulkan\n# RUN: true\n"
    assert "b.test" not in opened.patch()


def test_a_combination_takes_only_the_failures_of_its_own_job(suite):
    shaders = suite("# RUN: true\n")
    pull = run(shaders, shaders.pull(), a="FAIL")
    run(shaders, pull, "Windows-VK-Intel-DXC / test", b="FAIL")
    shaders.say(pull, "/disable Intel Vulkan Clang")
    assert shaders.opened[0].title == "Disable Math/a.test on intel+clang+vulkan"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (STALE, "# XFAIL: AMD && Vulkan\n\n# RUN: true\n"),
        ("# XFAIL: Clang, AMD && Clang, DXC\n# RUN: true\n", "# XFAIL: AMD && Clang, DXC\n# RUN: true\n"),
        ("# XFAIL: Clang && (Vulkan || Metal)\n# RUN: true\n", "# XFAIL: Clang && Metal\n# RUN: true\n"),
        (
            "# XFAIL: Intel-Gen-10 && !DirectX\n# UNSUPPORTED: Intel && DXC\n# RUN: true\n",
            "# UNSUPPORTED: Intel && DXC\n# RUN: true\n",
        ),
        ("# XFAIL: *\n# RUN: true\n", "# RUN: true\n"),
    ],
    ids=["own line", "own term", "own case", "only candidate", "everywhere"],
)
def test_an_unexpected_pass_loses_the_terms_that_hold_in_its_job(suite, before, after):
    shaders = suite(before)
    reply = shaders.say(run(shaders, shaders.pull(), a="XPASS"), "/disable")
    [opened] = shaders.opened
    assert edited(shaders, opened) == after
    assert opened.title.startswith("Remove the stale XFAIL of Math/a.test on ")
    assert "passed unexpectedly" in opened.body and "removes the stale `XFAIL`" in reply


@pytest.mark.slow
def test_a_real_failure_beside_it_is_disabled_in_another_pull(suite):
    shaders = suite()
    shaders.say(run(shaders, shaders.pull(), a="XPASS", b="FAIL"), "/disable Intel")
    titles = ["Remove the stale XFAIL of Math/a.test on intel+vulkan", "Disable Math/b.test on intel"]
    assert [opened.title for opened in shaders.opened] == titles


def test_the_summary_offers_a_command_that_removes_the_mark(suite):
    shaders = suite()
    pull = run(shaders, shaders.pull(), a="XPASS")
    shaders.say(pull, re.search(r"`(/enable .*?)`", shaders.summary(pull).body)[1])
    assert edited(shaders, shaders.opened[0]) == "# XFAIL: AMD && Vulkan\n\n# RUN: true\n"


def test_it_asks_which_of_two_terms_holds(suite):
    shaders = suite("# XFAIL: Clang && Vulkan, DXC && Vulkan\n# RUN: true\n")
    pull = run(shaders, shaders.pull(), "Exec-Tests (windows-intel, check-hlsl-vk)", a="XPASS")
    assert "can't tell which of" in shaders.say(pull, "/disable") and not shaders.opened
    shaders.say(pull, "/disable DXC && Vulkan")
    assert edited(shaders, shaders.opened[0]) == "# XFAIL: Clang && Vulkan\n# RUN: true\n"


def test_a_term_stays_while_another_job_needs_it(suite):
    shaders = suite("# XFAIL: Clang\n# RUN: true\n")
    pull = run(shaders, shaders.pull(), a="XPASS")
    run(shaders, pull, "Windows-VK-AMD-Clang / test", a="XFAIL")
    assert "where the test still fails" in shaders.say(pull, "/disable") and not shaders.opened


def test_a_stale_mark_is_removed_unasked_and_only_once(suite):
    shaders = suite()
    for _ in range(3):
        run(shaders, a="XPASS")
    [opened] = shaders.opened
    assert "Intel" not in edited(shaders, opened) and not shaders.repo.issues
    opened.close()
    run(shaders, a="XPASS")
    shaders.wait(days=3)
    assert len(shaders.opened) == 1


@pytest.mark.slow
@pytest.mark.parametrize("green", [{"a": "XFAIL"}, {}], ids=["verbose", "quiet"])
def test_a_test_that_passes_and_fails_by_turns_is_skipped(suite, green):
    shaders = suite()
    for statuses in ({"a": "XPASS"}, green) * 2 + ({"a": "XPASS"},):
        run(shaders, **statuses)
    [opened] = shaders.opened
    assert "UNSUPPORTED: Intel && Vulkan" in edited(shaders, opened) and "XFAIL: Intel" in edited(shaders, opened)


def test_status_does_not_call_an_expected_failure_disabled(suite):
    shaders = suite()
    reply = shaders.say(shaders.pull(), "/status Math/a.test")
    assert "Expected to fail, but still run" in reply and "Disabled on" not in reply


class TestXfail:
    def test_it_is_written_proved_followed_and_undone(self, suite):
        shaders = suite("# RUN: true\n")
        reply = shaders.say(run(shaders, shaders.pull(), a="FAIL"), "/xfail Intel && Vulkan")
        [pull], [issue] = shaders.opened, shaders.repo.issues
        assert "# XFAIL: Intel && Vulkan\n" in edited(shaders, pull) and "expected failures" in reply

        run(shaders, pull, a="XFAIL")
        assert "✅ Failed as expected" in pull.body and not pull.draft
        pull.merge()
        shaders.wait(days=1)
        assert issue.state == "open" and "expected to fail since" in issue.body
        shaders.wait(days=31)
        assert edited(shaders, shaders.opened[1]) == "# RUN: true\n"

    def test_replace_turns_one_kind_into_the_other(self, suite):
        shaders = suite("# RUN: true\n")
        shaders.say(run(shaders, shaders.pull(), a="FAIL"), "/disable Intel && Vulkan")
        [pull] = shaders.opened
        assert "`/xfail --replace`" in shaders.say(shaders.repo.pulls[0], "/xfail Intel && Vulkan")
        shaders.say(pull, "/xfail --replace")
        assert "XFAIL" in edited(shaders, pull) and "UNSUPPORTED" not in edited(shaders, pull)

    def test_a_flaky_test_gets_it_only_when_asked_and_with_a_warning(self, suite):
        shaders = suite("# RUN: true\n")
        for status in ("FAIL", "PASS"):
            run(shaders, a=status)
        reply = shaders.say(run(shaders, shaders.pull(), a="FAIL"), "/xfail Intel && Vulkan")
        assert "an unexpected pass may fail the job too" in reply

    def test_a_format_without_it_is_refused(self, widgets):
        assert "I opened nothing" in widgets.say(widgets.failing_pull(), "/xfail gfx942")
        assert not widgets.opened and not widgets.repo.issues
