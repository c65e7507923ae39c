import pytest

from bot.sandbox.github import Gitlink
from bot.sandbox.sample import FILES, gtest_log
from tests.features.project import NO_GPU

RED, GREEN = gtest_log("Rope.Rotate"), gtest_log()


def section(text, heading):
    return text.split(heading)[1].split("\n**")[0]


def edits(widgets, issue):
    path = f"/repos/{widgets.repo.full_name}/issues/{issue.number}"
    return sum((it.method, it.path) == ("PATCH", path) for it in widgets.github.requests)


@pytest.mark.slow
def test_status_without_a_name_gives_the_repositorys_state(project):
    widgets = project(config="release_branches: ['release/*']\nreenable: {after_days: 5}\nautomatic: {max_open: 1}")
    issue = widgets.repo.open_issue("Handover")
    assert "I saw no run" in (state := widgets.say(issue, "/status")) and "nothing held back" in state
    widgets.merged_disable("/disable gfx942 Gemm.Tiled")
    for branch in ("release/7", "topic"):
        widgets.repo.create_branch(branch)
        widgets.land(branch=branch, gfx942=GREEN)
    flaky = gtest_log("Pool.Trim", "Scan.Prefix")
    runs = [widgets.land(gfx942=log, gfx90a=GREEN if at < 3 else RED) for at, log in enumerate([flaky, GREEN] * 3)]
    widgets.land(gfx950=NO_GPU)

    state = widgets.say(issue, "/status")
    red = section(state, "`main` is red")
    assert "`Rope.Rotate` on `linux+gfx90a`" in red and runs[3].jobs[1].url in red and "Pool.Trim" not in red
    assert "`test (gfx950)`" in red and "`release/7` is green" in state and "topic" not in state
    assert all(test in section(state, "New flakes") for test in ("Pool.Trim", "Scan.Prefix"))
    assert widgets.opened[-1].url in section(state, "My open PRs") and "Rope.Rotate" in section(state, "My open issues")
    assert "`automatic.max_open`" in section(state, "Held back")
    assert "`Gemm.Tiled` will be tried again on" in (due := section(state, "Due")) and "if still failing" in due


@pytest.mark.slow
def test_the_state_stays_short_with_hundreds_of_failures(project):
    widgets = project(config="automatic: {enabled: false}")
    run = widgets.repo.start_run()
    for job in range(12):
        run.add_job(f"part{job} (gfx942)").finish("failure", gtest_log(*(f"Suite{job}.Case{n}" for n in range(20))))
        run.add_job(f"lint{job}").finish("failure", "no luck\n")
    run.finish()
    widgets.stage.settle()
    state = widgets.say(widgets.repo.open_issue("Handover"), "/status")
    assert "237 more" in state and "and 7 more jobs" in state and len(state.splitlines()) < 20


def test_the_state_is_kept_in_one_issue_that_changes_only_with_it(project):
    widgets = project(config="handover: {issue: true}\nautomatic: {broken_failures: 4}")
    widgets.land(gfx942=GREEN)
    [issue] = widgets.repo.issues
    widgets.land(gfx942=RED)
    assert "`Rope.Rotate`" in issue.body and edits(widgets, issue) == 1
    widgets.land(gfx942=RED)
    widgets.wait(hours=1)
    assert edits(widgets, issue) == 1

    pull = widgets.failing_pull()
    widgets.say(pull, "/disable gfx942")
    assert issue.url not in widgets.summary(pull).body + widgets.opened[0].body
    widgets.say(issue, "/disable gfx942 Pool.Trim")
    assert issue.url not in widgets.opened[1].patch() and "is red" in widgets.say(issue, "/status")

    issue.close()
    widgets.land(gfx942=GREEN)
    assert "is red" in issue.body and [it.title for it in widgets.repo.issues].count(issue.title) == 1
    issue.reopen()
    widgets.wait(hours=1)
    assert "is green" in issue.body
    widgets.repo.commit({".github/disablebot.yml": "dry_run: false\n"})
    widgets.wait(hours=1)
    assert "no longer keep" in issue.body and "is green" not in issue.body


@pytest.mark.slow
@pytest.mark.parametrize("private", [False, True])
def test_a_pull_in_another_repository_is_listed_only_if_it_may_be_told(project, private):
    library = project(name="library", private=private)
    modules = '[submodule "library"]\n\tpath = library\n\turl = ../library.git\n'
    rock = project(dict.fromkeys(FILES) | {".gitmodules": modules, "library": Gitlink(library.repo.head())})
    rock.say(rock.failing_pull(), "/disable gfx942")
    [opened], state = library.opened, rock.say(rock.repo.open_issue("Handover"), "/status")
    assert (opened.url in state, library.repo.full_name in state) == (not private, not private)
