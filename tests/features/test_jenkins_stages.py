"""One Jenkins build with parallel stages on several GPUs, each of which posts a status with the build's URL."""

import pytest

from bot.sandbox.jenkins import Jenkins
from bot.sandbox.jenkins_stages import Stage
from bot.sandbox.sample import gtest_log
from bot.settings import JenkinsBinding
from bot.store import History
from tests.features.project import NO_GPU

RED, GREEN = gtest_log("Rope.Rotate"), gtest_log()
WHOLE = "continuous-integration/jenkins/pr-merge"
ABORTED = "The build of this commit was aborted"
PLUGINS = ["graph-view", "blue-ocean"]


@pytest.fixture
def jenkins(widgets, monkeypatch):
    with Jenkins(("reader", "s3cret")) as server:
        url, name = server.job_url("widgets"), widgets.repo.full_name
        binding = JenkinsBinding(repository=name, url=url, user="reader", token="s3cret", restart=True)
        monkeypatch.setattr(widgets.stage.server.runtime.settings, "jenkins", (binding,))
        yield server
        widgets.stage.settle()


class Pipeline:
    """A build of a PR, with a parallel stage for each GPU given."""

    def __init__(self, widgets, jenkins, pull=None, **logs):
        self.widgets, self.pull = widgets, pull or widgets.pull()
        widgets.stage.settle()
        widgets.stage.clock.advance(minutes=10)
        self.gpus = {
            gpu: Stage(f"Fp32 Hip {gpu}", log, "SUCCESS" if log == GREEN else "FAILURE") for gpu, log in logs.items()
        }
        stages = [Stage("Checkout", "+ git fetch\n"), Stage("Tests", children=[*self.gpus.values()], parallel=True)]
        self.build = jenkins.add_build("widgets/PR-1", stages=stages)

    def post(self, context, state, description=""):
        self.widgets.repo.set_status(
            self.pull.head_sha, context, state, f"{self.build.url}display/redirect", description
        )
        self.widgets.stage.settle()

    def report_stages(self, *, pending=True):
        for stage in self.gpus.values() if pending else ():
            self.post(f"Jenkins - {stage.name}", "pending")
        for stage in self.gpus.values():
            stage.running = True  # The status is posted from inside the stage.
            self.post(f"Jenkins - {stage.name}", "success" if stage.result == "SUCCESS" else "failure")
            stage.running = False
        return self

    def end(self, result):
        self.build.result = result
        self.post(WHOLE, "success" if result == "SUCCESS" else "error", ABORTED if result == "ABORTED" else "")
        return self

    @property
    def summary(self):
        return self.widgets.summary(self.pull).body

    @property
    def failures(self):
        history = History(self.widgets.stage.server.runtime.database, self.widgets.repo.id)
        return sorted(
            (run.test, str(run.job.platform)) for run in history.test_runs_at(self.pull.head_sha) if run.failed
        )


@pytest.mark.slow
@pytest.mark.parametrize("plugin", PLUGINS)
def test_each_stage_has_only_its_own_failures(widgets, jenkins, plugin):
    jenkins.plugins = {plugin}
    ci = Pipeline(widgets, jenkins, gfx942=RED, gfx90a=NO_GPU, gfx908=GREEN).report_stages().end("FAILURE")
    assert ci.failures == [("Rope.Rotate", "gfx942")]
    assert "1 test failure and 1 other failed job" in ci.summary
    assert "no failed test on `gfx90a`" in widgets.say(ci.pull, "/disable gfx90a") and not widgets.opened
    widgets.say(ci.pull, "/disable gfx942")
    assert [pull.title for pull in widgets.opened] == ["Disable Rope.Rotate on gfx942"]


@pytest.mark.parametrize("pending", [True, False])
def test_without_a_plugin_the_consoles_failures_are_on_no_platform(widgets, jenkins, pending):
    ci = Pipeline(widgets, jenkins, gfx90a="make: *** Error 1\n", gfx942=RED).report_stages(pending=pending)
    assert ci.failures == ci.end("FAILURE").failures == [("Rope.Rotate", "all")]
    assert "`Rope.Rotate` on an unnamed platform" in ci.summary
    assert "Pipeline Graph View" in widgets.say(ci.pull, "/disable gfx90a")
    assert "Pipeline Graph View" in widgets.say(ci.pull, f"/disable gfx90a {ci.build.url}")
    widgets.say(ci.pull, "/disable")
    assert not widgets.opened

    Pipeline(widgets, jenkins, ci.pull, gfx90a=GREEN, gfx942=GREEN).report_stages().end("SUCCESS")
    assert "CI is green" in ci.summary


def test_a_platform_is_taken_back_when_the_build_turns_out_to_have_other_statuses(widgets, jenkins):
    ci = Pipeline(widgets, jenkins)
    ci.build.stages, ci.build.log = [], RED
    ci.post("Jenkins - Fp32 Hip gfx90a", "failure")
    ci.post("Jenkins - Fp32 Hip gfx942", "failure")
    assert ci.failures == [("Rope.Rotate", "all")]
    widgets.say(ci.pull, "/disable gfx90a")
    assert not widgets.opened


def test_statuses_that_are_all_on_one_gpu_keep_it(widgets, jenkins):
    ci = Pipeline(widgets, jenkins, gfx942=RED).report_stages().end("FAILURE")
    widgets.say(ci.pull, "/disable gfx942")
    assert [pull.title for pull in widgets.opened] == ["Disable Rope.Rotate on gfx942"]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_one_status_for_the_build_is_divided_among_its_gpus(widgets, jenkins, plugin):
    jenkins.plugins = {plugin}

    def matrix(log, pull=None):
        ci = Pipeline(widgets, jenkins, pull, gfx942=log, gfx90a=GREEN)
        for branch in ci.gpus.values():
            branch.children, branch.log = [Stage("Build", "ninja"), Stage("Test", branch.log, branch.result)], ""
        return ci

    ci = matrix(RED).end("FAILURE")
    assert ci.failures == [("Rope.Rotate", "gfx942")] and "1 test failure\n" in ci.summary
    assert "CI is green" in matrix(GREEN, ci.pull).end("SUCCESS").summary


def test_a_status_that_names_only_the_vendor_is_divided_too(widgets, jenkins):
    jenkins.plugins = {"graph-view"}
    ci = Pipeline(widgets, jenkins, gfx942=RED, gfx90a=GREEN)
    ci.build.result = "FAILURE"
    ci.post("ci/rocm", "failure")
    assert ci.failures == [("Rope.Rotate", "gfx942")]


def test_a_build_that_fails_outside_its_stages_is_still_a_failure(widgets, jenkins):
    jenkins.plugins = {"graph-view"}
    ci = Pipeline(widgets, jenkins, gfx942=GREEN, gfx90a=GREEN).report_stages().end("FAILURE")
    assert "1 failed job" in ci.summary and WHOLE in ci.summary
    Pipeline(widgets, jenkins, ci.pull, gfx942=GREEN, gfx90a=GREEN).report_stages().end("SUCCESS")
    assert "CI is green" in ci.summary


def test_one_stage_that_runs_two_gpus_names_neither(widgets, jenkins):
    jenkins.plugins = {"graph-view"}
    ci = Pipeline(widgets, jenkins)
    ci.build.stages = [Stage("Tests", RED, "FAILURE")]
    for state in ("pending", "failure"):
        ci.post("Tests gfx90a", state)
        ci.post("Tests gfx942", state)
    assert ci.failures == [("Rope.Rotate", "all")]


@pytest.mark.parametrize("plugins", [set(), {"graph-view"}])
def test_a_build_is_restarted_once_and_again_only_if_that_was_aborted(widgets, jenkins, plugins):
    jenkins.plugins = plugins
    ci = Pipeline(widgets, jenkins, gfx942=RED, gfx90a=RED, gfx908=RED).report_stages().end("FAILURE")
    assert widgets.say(ci.pull, "/retest").count("Re-running") == 1
    widgets.say(ci.pull, "/retest gfx90a")
    assert [build.restart_of for build in jenkins.builds] == [None, ci.build]

    ci.build = jenkins.builds[1]
    ci.end("ABORTED")
    widgets.say(ci.pull, "/retest")
    assert len(jenkins.builds) == 3


@pytest.mark.parametrize("plugins", [set(), *({plugin} for plugin in PLUGINS)])
def test_an_aborted_build_is_no_failure(widgets, jenkins, plugins):
    jenkins.plugins = plugins
    ci = Pipeline(widgets, jenkins, gfx942="Terminated\n", gfx90a="Terminated\n")
    for stage in ci.gpus.values():
        stage.result = "ABORTED"
    ci.report_stages().end("ABORTED")
    assert "no failed job" in widgets.say(ci.pull, "/retest")
    # Without a plugin, an interrupted stage looks failed until its build has ended.
    assert not widgets.summary(ci.pull) if plugins else "No failure, but not every job finished" in ci.summary


def test_a_stage_that_made_way_for_a_failed_one_is_no_failure(widgets, jenkins):
    jenkins.plugins = {"graph-view"}
    ci = Pipeline(widgets, jenkins, gfx942=RED, gfx90a="Terminated\n")
    ci.gpus["gfx90a"].result = "ABORTED"
    ci.report_stages().end("FAILURE")
    assert "1 test failure\n" in ci.summary and "Did not finish: `Jenkins - Fp32 Hip gfx90a`" in ci.summary


def test_a_stage_that_hit_its_time_limit_is_a_failure(widgets, jenkins):
    jenkins.plugins = {"graph-view"}
    ci = Pipeline(widgets, jenkins, gfx942="[ RUN      ] Rope.Rotate\n", gfx90a=GREEN)
    ci.gpus["gfx942"].result, ci.build.log = "ABORTED", "Cancelling nested steps due to timeout\n"
    assert "❌" in ci.report_stages().end("ABORTED").summary and "Fp32 Hip gfx942" in ci.summary


def test_an_aborted_build_of_an_unbound_jenkins_is_no_failure_either(widgets, jenkins):
    ci = Pipeline(widgets, jenkins)
    ci.build = jenkins.add_build("other/PR-1")
    assert not widgets.summary(ci.end("ABORTED").pull) and not jenkins.requests
    assert "could not read its log" in ci.end("FAILURE").summary


@pytest.mark.slow
def test_stages_that_failed_during_an_outage_are_read_afterwards(widgets, jenkins):
    jenkins.plugins, jenkins.down = {"blue-ocean"}, True
    ci = Pipeline(widgets, jenkins, gfx942=RED, gfx90a=NO_GPU).report_stages().end("FAILURE")
    assert "Jenkins answered 503" in ci.summary
    jenkins.down = False
    widgets.say(ci.pull, "/disable gfx90a")
    assert ci.failures == [("Rope.Rotate", "gfx942")] and not widgets.opened
