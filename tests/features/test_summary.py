import pytest

from bot import commands
from bot.sandbox.jenkins import Jenkins
from bot.sandbox.sample import gtest_log
from bot.settings import JenkinsBinding
from tests.features.project import NO_GPU

QUIET = "automatic: {enabled: false}"


def section(summary, heading):
    return summary.body.split(f"**{heading}**")[1].split("\n**")[0]


@pytest.mark.slow
def test_a_flaky_failure_is_called_so_and_its_author_retests(project):
    """The course of pytorch#46852."""
    widgets = project(config=QUIET)
    widgets.flake("Rope.Rotate", pattern="F.F.")
    pull = widgets.pull(fork=True)
    run = widgets.ci(pull, gfx942=gtest_log("Rope.Rotate"), gfx90a=gtest_log())
    summary = widgets.summary(pull)
    assert pull.head_sha[:7] in summary.body and run.jobs[0].url in section(summary, "Flaky")
    assert "`/disable gfx942 Rope.Rotate`" in summary.body

    assert "Re-running" in widgets.say(pull, "@disablebot retest this please", by="contributor")
    assert [job.status for job in run.jobs] == ["queued", "completed"]
    widgets.finish_rerun(run, gtest_log())
    pull.add_label("triaged")
    assert "CI is green" in widgets.summary(pull).body and pull.labels == ["triaged"]


def test_failures_are_sorted_by_verdict(project):
    widgets = project(config=QUIET)
    good = widgets.land(gfx942=gtest_log(), gfx90a=gtest_log("Sort.Radix"))
    bad = widgets.land(gfx942=gtest_log("Pool.Trim"), gfx90a=gtest_log("Sort.Radix"))
    widgets.land(gfx1100=gtest_log())
    pull = widgets.pull()
    widgets.ci(
        pull,
        gfx942=gtest_log("Pool.Trim"),
        gfx90a=gtest_log("Sort.Radix", why="Memory is out of order"),
        gfx1100=gtest_log("Gemm.Tiled"),
        gfx1201=gtest_log("Scan.Prefix"),
        gfx950=NO_GPU,
    )
    summary = widgets.summary(pull)
    assert f"{good.head_sha}...{bad.head_sha}" in section(summary, "Already broken on the base branch")
    assert "Sort.Radix" in section(summary, "New in this PR") and "Gemm.Tiled" in section(summary, "New in this PR")
    assert "Scan.Prefix" in section(summary, "Unknown") and "gfx950" in section(summary, "Infrastructure")
    assert summary.body.count("`/disable ") == 1


@pytest.mark.slow
def test_the_command_in_the_summary_works_and_is_then_replaced_by_its_pull(project):
    widgets = project(config=QUIET)
    widgets.flake("Rope.Rotate")
    pull = widgets.failing_pull()
    [command] = [line.strip(" `") for line in widgets.summary(pull).body.splitlines() if "`/disable " in line]
    assert commands.parse(command, "disablebot")
    widgets.say(pull, command)
    assert widgets.opened[0].url in widgets.summary(widgets.failing_pull()).body


def test_a_green_pull_gets_no_comment_and_costs_no_log(widgets):
    pull = widgets.pull()
    widgets.ci(pull, gfx942=gtest_log())
    widgets.land(gfx942=gtest_log())
    assert not pull.comments
    assert not [
        request
        for request in widgets.github.requests
        if request.path.startswith(f"/repos/{widgets.repo.full_name}/") and request.path.endswith("/logs")
    ]


def test_it_says_what_is_running_and_is_revised_only_when_it_changes(widgets):
    pull = widgets.pull()
    run = widgets.repo.start_run(pull=pull)
    first, second = run.add_job("test (gfx942)"), run.add_job("test (gfx90a)")
    first.finish("failure", gtest_log("Rope.Rotate"))
    assert "Still running: `test (gfx90a)`" in widgets.summary(pull).body
    second.finish("success", gtest_log())
    run.finish()
    assert "Still running" not in widgets.summary(pull).body
    edits = widgets.summary(pull).edits
    run.announce("completed")
    assert widgets.summary(pull).edits == edits


def test_events_out_of_order_end_in_the_same_summary(widgets):
    with widgets.github.holding_webhooks() as held:
        pull = widgets.pull(fork=True)
        job = pull.run_job("test (gfx942)", gtest_log("Rope.Rotate", "Pool.Trim"))
        widgets.stage.clock.advance(minutes=5)
        job.run.rerun()[0].finish("failure", gtest_log("Pool.Trim"))
        job.run.finish()
        held.reverse()
    body = widgets.summary(pull).body
    assert "Pool.Trim" in body and "Rope.Rotate" not in body


def test_a_force_push_in_mid_run_leaves_the_old_result_out(widgets):
    pull = widgets.failing_pull()
    old = widgets.repo.start_run(pull=pull, workflow="Slow")
    job = old.add_job("slow (gfx942)")
    pull.push({"kernel.hip": "// fixed\n"}, force=True)
    job.finish("failure", gtest_log("Pool.Trim"))
    old.finish()
    body = widgets.summary(pull).body
    assert pull.head_sha[:7] in body and "No results yet" in body and "Pool.Trim" not in body


def test_a_log_that_lags_is_read_when_it_comes(widgets):
    pull = widgets.pull()
    with widgets.github.holding_webhooks():
        pull.run_job("test (gfx942)", gtest_log("Rope.Rotate")).delay_log(2)
    assert "could not read its log" in widgets.summary(pull).body
    widgets.stage.settle(retries=True)
    assert "Rope.Rotate" in widgets.summary(pull).body


@pytest.mark.parametrize(
    "log", ["exit code 1\n", "a.cc:9: failed: n == 2 for: 1 == 2\nFailed 1 test case, failed 1 assertion.\n"]
)
def test_an_artifact_names_what_the_log_does_not(widgets, log):
    report = (
        '<testsuite><testcase classname="Rope" name="Rotate"><failure message="off by one"/></testcase></testsuite>'
    )
    pull = widgets.pull()
    pull.run_job("test (gfx942)", log, artifacts={"test-results-gfx942": {"junit.xml": report}})
    assert "`Rope.Rotate`" in widgets.summary(pull).body


def test_another_apps_check_is_read_from_its_annotations(widgets):
    pull = widgets.pull()
    note = {"path": "a.cpp", "annotation_level": "failure", "title": "Rope.Rotate", "message": "off by one"}
    widgets.repo.add_check_run(pull.head_sha, "gpu tests gfx942", annotations=[note])
    assert "`Rope.Rotate` on `gfx942`" in widgets.summary(pull).body


def test_a_merge_queue_failure_is_not_the_branchs(widgets):
    branch = f"gh-readonly-queue/main/pr-{widgets.pull().number}-abc123"
    widgets.repo.create_branch(branch)
    for mark in "F.F.F":
        widgets.ci(branch=branch, event="merge_group", gfx942=gtest_log(*["Rope.Rotate"] * (mark == "F")))
    assert not widgets.opened and not widgets.repo.issues


@pytest.mark.slow
@pytest.mark.parametrize(("jobs", "each"), [(1, 5000), (250, 20)])
def test_five_thousand_failures_fit(widgets, jobs, each):
    pull = widgets.pull()
    with widgets.github.holding_webhooks() as held:
        run = widgets.repo.start_run(pull=pull)
        for shard in range(jobs):
            names = [f"{'Long' * 50}.Case{shard}x{case}" for case in range(each)]
            run.add_job(f"test (gfx942) shard {shard}").finish("failure", gtest_log(*names, tests=()))
        run.finish()
        del held[:-1]
    body = widgets.summary(pull).body
    assert "5,000 test" in body and len(body) < 65_536


def test_opting_out(widgets):
    labelled = widgets.pull()
    labelled.add_label("no-ci-summary")
    widgets.ci(labelled, gfx942=gtest_log("Rope.Rotate"))
    assert not widgets.summary(labelled)

    pull = widgets.failing_pull()
    assert "needs write access" in widgets.say(pull, "/summary off", by="stranger")
    widgets.say(pull, "/summary off", by="contributor")
    assert "summary is off" in widgets.summary(pull).body
    widgets.say(pull, "/summary on")
    assert "Rope.Rotate" in widgets.summary(pull).body

    widgets.say(widgets.pull(by="quiet"), "/summary never", by="quiet")
    assert not widgets.summary(widgets.failing_pull(by="quiet"))


def test_the_config_turns_it_off(project):
    widgets = project(config="summary: {enabled: false}")
    assert not widgets.summary(widgets.failing_pull())


def test_installation_learns_from_recent_runs_in_silence(project):
    widgets = project(config=QUIET, installed=False)
    widgets.flake("Rope.Rotate", pattern="F.F.")
    old = widgets.failing_pull()
    widgets.repo.install()
    assert not widgets.summary(old)
    assert "Rope.Rotate" in section(widgets.summary(widgets.failing_pull()), "Flaky")


class TestJenkins:
    @pytest.fixture
    def jenkins(self):
        with Jenkins(("reader", "s3cret")) as server:
            yield server

    @pytest.fixture
    def bind(self, jenkins, widgets, monkeypatch):
        def bind(**allowed):
            binding = {
                "repository": widgets.repo.full_name,
                "url": jenkins.job_url("widgets"),
                "user": "reader",
                "token": "s3cret",
            }
            monkeypatch.setattr(
                widgets.stage.server.runtime.settings, "jenkins", (JenkinsBinding(**binding | allowed),)
            )

        return bind

    def fail(self, widgets, jenkins, job="widgets/PR-1"):
        pull, build = widgets.pull(fork=True), jenkins.add_build(job, gtest_log("Rope.Rotate"))
        widgets.stage.settle()
        return pull, build

    def report(self, widgets, pull, build):
        widgets.repo.set_status(pull.head_sha, "Fp32 Hip gfx942", "failure", f"{build.url}display/redirect")
        return widgets.summary(pull).body

    @pytest.mark.parametrize("quote", [False, True])
    def test_a_bound_log_is_read_and_quoted_in_public_only_if_allowed(self, widgets, jenkins, bind, quote):
        bind(quote_in_public=quote)
        pull, build = self.fail(widgets, jenkins)
        assert "`Rope.Rotate` on `gfx942`" in self.report(widgets, pull, build)
        widgets.say(pull, "/disable gfx942")
        assert ("matches_reference" in widgets.opened[0].body) == quote

    def test_an_unbound_log_is_unread_never_clean(self, widgets, jenkins, bind):
        bind()
        pull, build = self.fail(widgets, jenkins, "widgets-secret/deploy")
        assert "could not read its log" in self.report(widgets, pull, build)
        assert build.url in widgets.say(pull, "/retest")
        assert not jenkins.requests

    def test_a_log_is_read_once_its_folder_is_bound_and_a_new_build_supersedes_it(self, widgets, jenkins, bind):
        pull, build = self.fail(widgets, jenkins)
        assert "could not read its log" in self.report(widgets, pull, build)
        bind()
        widgets.say(pull, f"/disable {build.url}console")
        assert widgets.opened[0].title == "Disable Rope.Rotate on gfx942"
        widgets.repo.set_status(pull.head_sha, "Fp32 Hip gfx942", "success", jenkins.add_build("widgets/PR-1").url)
        assert "no failed job" in widgets.say(pull, "/retest")

    def test_a_redirect_is_checked_again(self, widgets, jenkins, bind):
        bind()
        pull, build = self.fail(widgets, jenkins)
        jenkins.redirect(f"{build.url}consoleText", f"{jenkins.add_build('secret').url}consoleText")
        assert "not bound to this repository" in self.report(widgets, pull, build)
        assert not [request for request in jenkins.requests if "secret" in request.path]

    def test_a_build_is_restarted_where_allowed(self, widgets, jenkins, bind):
        bind(restart=True)
        pull, build = self.fail(widgets, jenkins)
        self.report(widgets, pull, build)
        widgets.say(pull, "/retest")
        widgets.say(pull, "/retest")
        assert [one.restart_of for one in jenkins.builds] == [None, build]


def test_it_is_not_green_while_a_status_is_pending(widgets):
    pull = widgets.failing_pull()
    widgets.repo.set_status(pull.push({"kernel.hip": "// fixed\n"}), "jenkins", "pending")
    widgets.ci(pull, gfx942=gtest_log())
    assert "Still running: `jenkins`" in widgets.summary(pull).body
