"""The failing job, its workflow and its log choose the edit, and the PR says how."""

import pytest

from bot import exclusions
from bot.exclusions.model import Evidence
from bot.model.invocation import LoggedInvocation
from bot.sandbox.sample import gtest_log
from bot.store import forget_old
from bot.testnames import Framework
from tests.features.scripted import FULL, GREEN, QUICK, RED, WIDE, echoed, script, scripted, workflow

CI, NIGHTLY = ".github/workflows/ci.yml", ".github/workflows/nightly.yml"


@pytest.fixture
def planned(monkeypatch):
    """The tests that the planner was given."""
    tests, plan_disable = [], exclusions.plan_disable

    def spy(tree, request, rules):
        tests.extend(request.tests)
        return plan_disable(tree, request, rules)

    monkeypatch.setattr(exclusions, "plan_disable", spy)
    return tests


def stored_logs(widgets):
    return widgets.stage.server.runtime.records(widgets.repo.id).all(LoggedInvocation)


@pytest.mark.slow
@pytest.mark.parametrize("ran", [QUICK, FULL])
def test_the_script_that_the_log_shows_is_edited(project, ran):
    widgets = scripted(project)
    pull = widgets.pull()
    widgets.ci(pull, gfx942=echoed(ran) + RED, gfx90a=echoed(ran) + GREEN)
    reply = widgets.say(pull, "/disable gfx942")

    [opened] = widgets.opened
    assert opened.changed_paths == [ran] and "No job confirms" not in reply
    assert f"- The log of `test (gfx942)` shows that it runs `{ran}`" in opened.body
    assert len(stored_logs(widgets)) == 1  # The green job's is not kept.


@pytest.mark.parametrize(("name", "ran"), [("CI", QUICK), ("Nightly", FULL)])
def test_the_run_says_which_workflow_has_the_job(project, name, ran):
    widgets = scripted(project, {CI: workflow(QUICK), NIGHTLY: workflow(FULL)})
    pull = widgets.pull()
    pull.run_job("test (gfx942)", gtest_log("Rope.Rotate", "Pool.Trim"), workflow=name)
    widgets.say(pull, "/disable gfx942")

    [opened] = widgets.opened
    assert opened.changed_paths == [ran]
    assert opened.body.count(f"{name.lower()}.yml` runs `{ran}`") == 1


def test_shards_count_as_one_job(project, planned):
    widgets = scripted(project)
    pull = widgets.pull()
    run = widgets.repo.start_run(pull=pull)
    for name in ("test (gfx942, 1/2)", "test (gfx942, 2/2)", "debug (gfx942)"):
        run.add_job(name).finish("failure", echoed(QUICK) + RED)
    run.finish()
    widgets.say(pull, "/disable gfx942")

    assert sorted(job.name for job in planned[0].jobs) == ["debug (gfx942)", "test (gfx942, 2/2)"]
    assert (planned[0].framework, planned[0].really_ran) == (Framework.GTEST, True)


def test_a_fork_tells_the_planner_only_which_job_failed(project, planned):
    widgets = scripted(project, {CI: workflow(QUICK)})
    pull = widgets.pull(fork=True)
    widgets.ci(pull, gfx942=echoed(FULL) + "Note: Google Test filter = -Old.Full\n" + RED)
    widgets.say(pull, "/disable gfx942")

    assert widgets.opened[0].changed_paths == [QUICK] and not stored_logs(widgets)
    [job] = planned[0].jobs
    assert (job.workflow, job.commands, job.filters, job.ran) == (CI, (), (), ())
    assert not planned[0].really_ran


@pytest.mark.parametrize("fork", [False, True])
def test_only_a_trusted_log_vouches_for_a_test_that_is_defined_elsewhere(project, fork):
    widgets = scripted(project, {CI: workflow(QUICK)})
    pull = widgets.pull(fork=fork)
    widgets.ci(pull, gfx942=echoed(QUICK) + gtest_log("Outside.Case"))
    widgets.say(pull, "/disable gfx942")

    assert [opened.changed_paths for opened in widgets.opened] == ([] if fork else [[QUICK]])


def test_a_name_in_an_issue_vouches_for_nothing(project):
    widgets = scripted(project, {CI: workflow(QUICK)})

    assert "I opened nothing" in widgets.say(widgets.repo.open_issue("`Outside.Case` fails"), "/disable gfx942")


@pytest.mark.slow
@pytest.mark.parametrize("ran", [QUICK, FULL])
def test_a_conflict_is_resolved_in_the_same_file_after_the_log_has_left_history(project, ran):
    widgets = scripted(project)
    pull = widgets.pull()
    widgets.ci(pull, gfx942=echoed(ran) + RED)
    widgets.say(pull, "/disable gfx942")
    [opened] = widgets.opened
    runtime = widgets.stage.server.runtime
    for _ in range(2):
        widgets.wait(days=runtime.settings.history_days * 0.6)
    forget_old(runtime.database, runtime.now(), runtime.settings.history_days)

    widgets.repo.commit({ran: script("Old.Case\n    New.Case")})
    widgets.wait(minutes=1)
    assert opened.mergeable and opened.changed_paths == [ran]
    assert "shows that it runs" in opened.body


@pytest.mark.slow
def test_a_backport_follows_the_workflow_of_its_own_branch(project, planned):
    widgets = scripted(project, {CI: workflow(FULL)})
    widgets.repo.create_branch("release/7.0")
    widgets.repo.commit({CI: workflow(QUICK)})
    pull = widgets.pull()
    widgets.ci(pull, gfx942=echoed(QUICK) + RED)
    widgets.say(pull, "/disable gfx942")
    widgets.opened[0].add_label("cherry-pick-candidate")
    widgets.opened[0].merge()

    assert [opened.changed_paths for opened in widgets.opened] == [[QUICK], [FULL]]
    assert [(job.name, job.commands) for job in planned[-1].jobs] == [("test (gfx942)", ())]


@pytest.mark.slow
def test_the_reply_says_when_no_job_confirms_the_list(project):
    widgets = scripted(project)
    widgets.repo.commit({FULL: None})
    reply = widgets.say(widgets.pull(), "/disable gfx942 Rope.Rotate")

    assert f"No job confirms that CI reads `{QUICK}`" in reply
    assert "no job confirms it" in widgets.opened[0].body


@pytest.mark.slow
@pytest.mark.parametrize("evidence", [Evidence.UNKNOWN, Evidence.TRACED])
def test_no_automatic_pull_edits_a_list_that_the_job_may_not_read(project, evidence):
    step = QUICK if evidence is Evidence.TRACED else "ci/$SUITE.sh"
    widgets = scripted(project, {CI: workflow(f"bash {step}")}, config=WIDE)
    widgets.repo.commit({FULL: None})
    widgets.flake("Rope.Rotate")

    if evidence is Evidence.TRACED:
        assert widgets.opened[0].changed_paths == [QUICK]
    else:
        assert not widgets.opened
        assert f"I can't confirm that the failing job reads `{QUICK}`" in widgets.repo.issues[0].body
