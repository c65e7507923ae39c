"""Azure Pipelines and Buildkite, each with a result for every job and with only one for the build."""

import tracemalloc

import pytest

from bot.sandbox.azure import Azure
from bot.sandbox.buildkite import Buildkite
from bot.sandbox.sample import gtest_log
from bot.settings import AzureBinding, BuildkiteBinding
from bot.store import History
from tests.processes import eventually

RED, GREEN = gtest_log("Rope.Rotate"), gtest_log()
TOKEN = "s3cret"


class Ci:
    """Drives either stand-in in the same words."""

    def __init__(self, widgets, server, monkeypatch, per_job):
        self.widgets, self.server, self.per_job, self._monkeypatch = widgets, server, per_job, monkeypatch
        self.is_azure = isinstance(server, Azure)
        self.pull = widgets.pull()
        self.bind()

    def bind(self, path="acme/widgets", **changes):
        given = {"repository": self.widgets.repo.full_name, "url": f"{self.server.url}/{path}", "token": TOKEN}
        given |= {"restart": True} | changes
        binding = AzureBinding(**given) if self.is_azure else BuildkiteBinding(api_url=self.server.url, **given)
        name = "azure" if self.is_azure else "buildkite"
        self._monkeypatch.setattr(self.widgets.stage.server.runtime.settings, name, (binding,))

    def start(self, path="acme/widgets", **options):
        self.widgets.stage.settle()
        self.widgets.stage.clock.advance(minutes=10)
        options["by_app" if self.is_azure else "status_per_job"] = self.per_job
        return self.server.start_build(self.widgets.repo, self.pull.head_sha, path, **options)

    def finish(self, job, log):
        self.widgets.stage.clock.advance(minutes=1)
        job.finish("failed" if log != GREEN else "succeeded" if self.is_azure else "passed", log)

    def end(self, build, *result):
        build.finish(*result)
        self.widgets.stage.settle()
        return build

    def run(self, build=None, **logs):
        build = build or self.start()
        for job, log in [(build.add_job(f"Test {gpu}"), log) for gpu, log in logs.items()]:
            self.finish(job, log)
        return self.end(build)

    def running(self, build):
        return [job for job in build.jobs if (not job.result if self.is_azure else job.state == "scheduled")]

    def say(self, text):
        return self.widgets.say(self.pull, text)

    @property
    def summary(self):
        return self.widgets.summary(self.pull).body

    @property
    def failures(self):
        history = History(self.widgets.stage.server.runtime.database, self.widgets.repo.id)
        return sorted(
            (run.test, str(run.job.platform)) for run in history.test_runs_at(self.pull.head_sha) if run.failed
        )

    @property
    def writes(self):
        return [request.path for request in self.server.requests if request.method != "GET"]


@pytest.fixture
def ci(request, widgets, monkeypatch):
    service, per_job = request.param
    with service(TOKEN, widgets.stage.clock) as server:
        yield Ci(widgets, server, monkeypatch, per_job)
        widgets.stage.settle()


def on(*services, per_job=(True, False)):
    cases = [(service, each) for service in services for each in per_job]
    names = [f"{service.__name__}-{'jobs' if each else 'build'}" for service, each in cases]
    return pytest.mark.parametrize("ci", cases, ids=names, indirect=True)


everywhere, on_both = on(Azure, Buildkite), on(Azure, Buildkite, per_job=[True])


@pytest.mark.slow
@everywhere
def test_a_failure_is_counted_once_on_its_own_gpu_and_disabled(widgets, ci):
    ci.run(gfx942=RED, gfx90a=GREEN)
    assert ci.failures == [("Rope.Rotate", "gfx942")] and "1 test failure\n" in ci.summary
    assert "No job has failed on `gfx90a`" in ci.say("/disable gfx90a")
    ci.say("/disable gfx942")
    [opened] = widgets.opened
    assert opened.title == "Disable Rope.Rotate on gfx942" and "matches_reference" not in opened.body


@everywhere
def test_a_retest_starts_the_failed_job_once_and_its_pass_supersedes_it(ci):
    build = ci.run(gfx942=RED, gfx90a=GREEN)
    assert "Re-running" in ci.say("/retest")
    ci.say("/retest")
    [again] = ci.running(build)
    assert again.name == "Test gfx942" and len(ci.writes) == 1

    ci.finish(again, RED)
    ci.end(build)
    assert len(ci.failures) == 2 and "1 test failure\n" in ci.summary
    ci.say("/retest")
    ci.finish(*ci.running(build), GREEN)
    ci.end(build)
    assert "CI is green" in ci.summary and len(ci.writes) == 2


@on_both
def test_a_pasted_link_picks_one_job_whose_log_may_be_quoted(widgets, ci):
    ci.bind(quote_in_public=True)
    build = ci.run(gfx942=RED, gfx90a=RED)
    job = build.jobs[1]
    by_name = f"{ci.server.url}/acme/Widgets/_build/results?buildId=1&view=logs&j={job.id}&t={job.id}"
    ci.say(f"/disable {by_name if ci.is_azure else job.url}")
    [opened] = widgets.opened
    assert opened.title == "Disable Rope.Rotate on gfx90a" and "matches_reference" in opened.body


@everywhere
def test_a_wrong_token_is_named_and_the_log_is_read_once_it_is_right(widgets, ci):
    ci.bind(token="outdated")
    ci.run(gfx942=RED, gfx90a=GREEN)
    assert "check the binding's token" in ci.summary and "outdated" not in ci.summary
    assert "check the binding's token" in ci.say("/retest")
    ci.bind()
    ci.say("/disable gfx942")
    assert ci.failures == [("Rope.Rotate", "gfx942")] and len(widgets.opened) == 1


@on_both
def test_a_retest_needs_the_operators_consent_and_a_token_that_may_write(ci):
    ci.bind(restart=False)
    ci.run(gfx942=RED)
    assert "can't restart" in ci.say("/retest") and not ci.writes
    ci.bind()
    ci.server.read_only = True
    assert "could not re-run" in ci.say("/retest")
    ci.server.read_only = False
    assert "Re-running" in ci.say("/retest")


@on_both
@pytest.mark.parametrize("unbound", ["organisation", "host", "repository"])
def test_what_is_not_bound_is_never_asked(widgets, ci, unbound):
    with type(ci.server)(TOKEN, widgets.stage.clock) as other:
        changes = {"host": {"url": f"{other.url}/acme/widgets"}, "repository": {"repository": "acme/other"}}
        ci.bind(**changes.get(unbound, {}))
        ci.run(ci.start("acme-secret/widgets" if unbound == "organisation" else "acme/widgets"), gfx942=RED)
        assert "has not bound" in ci.summary and "can't restart" in ci.say("/retest")
        assert not ci.server.requests and not other.requests


@on_both
def test_the_build_of_another_repository_is_neither_read_nor_retried(ci):
    ci.bind("acme/widgets" if ci.is_azure else "acme")
    ci.run(ci.start(repository="acme/secret"), gfx942=RED)
    assert "not from a project and repository that are bound" in ci.summary
    ci.say("/retest")
    assert not ci.writes and not [request for request in ci.server.requests if "/log" in request.path]
    ci.run(gfx942=RED)
    assert ci.failures == [("Rope.Rotate", "gfx942")]


@on_both
def test_a_redirect_is_followed_only_within_the_binding(widgets, ci):
    with type(ci.server)(TOKEN, widgets.stage.clock) as other:
        build = ci.start()
        real, moved, away, looping = (build.add_job(f"Test gfx{gpu}") for gpu in ("942", "90a", "908", "906"))
        ci.server.redirect(moved.log_path, f"{real.log_path}?api-version=7.1")
        ci.server.redirect(away.log_path, other.url + real.log_path)
        ci.server.redirect(looping.log_path, looping.log_path)
        for job in build.jobs:
            ci.finish(job, RED if job is real else "")
        ci.end(build)
        assert ci.failures == [("Rope.Rotate", "gfx90a"), ("Rope.Rotate", "gfx942")] and not other.requests
        assert "redirected to an address that is not bound" in ci.summary and "redirected too often" in ci.summary


@pytest.mark.parametrize(
    ("ci", "outage", "cause"),
    [((Azure, True), 503, "answered 503"), ((Azure, False), 0, "did not answer"), ((Buildkite, False), 429, "429")],
    indirect=["ci"],
)
def test_an_outage_is_shown_and_its_end_is_noticed_unasked(ci, outage, cause):
    ci.server.outage = outage
    ci.run(gfx942=RED, gfx90a=GREEN)
    assert cause in ci.summary
    ci.server.outage = None
    eventually(lambda: "1 test failure\n" in ci.summary)
    assert ci.failures == [("Rope.Rotate", "gfx942")]


@everywhere
def test_a_pass_during_an_outage_supersedes_the_failure(ci):
    ci.run(gfx942=RED)
    ci.server.outage = 503
    ci.run(gfx942=GREEN)
    assert "CI is green" in ci.summary


@pytest.mark.slow
@on_both
def test_a_huge_log_is_streamed(ci, tmp_path):
    with (log := tmp_path / "huge.log").open("w") as file:
        file.writelines(
            "-- compiling a kernel with a rather long name, which takes a while\n" * 2**14 for _ in range(96)
        )
        file.write(RED)
    tracemalloc.start()
    try:
        ci.run(gfx942=log)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert ci.failures == [("Rope.Rotate", "gfx942")] and peak < log.stat().st_size / 2


@everywhere
def test_a_cancelled_build_is_no_failure(widgets, ci):
    build = ci.start()
    build.add_job("Test gfx942").finish("canceled", "Terminated\n")
    ci.end(build, "canceled")
    assert not widgets.summary(ci.pull) and "no failed job" in ci.say("/retest")


@on_both
def test_a_build_that_fails_without_any_job_is_a_failure_until_one_passes(ci):
    ci.end(ci.start(), "failed")
    assert "shows no failed job" in ci.summary and "can't restart" in ci.say("/retest")
    ci.run(gfx942=GREEN)
    assert "CI is green" in ci.summary


@on_both
def test_a_dry_run_retries_nothing(widgets, ci):
    widgets.repo.commit({".github/disablebot.yml": "dry_run: true\n"})
    ci.run(gfx942=RED)
    assert "dry run" in ci.say("/retest") and not ci.writes


@on(Buildkite, per_job=[False])
def test_buildkites_tags_name_the_platform_and_a_soft_failure_is_none(ci):
    ci.bind("acme")
    build = ci.start()
    build.add_job(":amd: Kernels", agent_query_rules=["queue=amd_gfx942", "cuda=false"], parallel=(0, 2))
    build.add_job("Models", agent_query_rules=["queue=gpu"], agent_tags=["gpu=gfx90a"])
    build.add_job("Models", agent_query_rules=["gpu=gfx908"])
    build.add_job("Nightly gfx906", soft_fail=True)
    for job in build.jobs:
        ci.finish(job, RED)
    ci.end(build)
    assert [platform for _, platform in ci.failures] == ["gfx908", "gfx90a", "gfx942"]
    assert "3 test failures" in ci.summary and "amd Kernels 1/2" in ci.summary
    ci.say("/retest gfx908")
    assert [job.agent_query_rules for job in ci.running(build)] == [["gpu=gfx908"]]


@on(Buildkite)
def test_a_job_that_buildkite_retried_by_itself_ends_green(widgets, ci):
    build = ci.start()
    ci.finish(job := build.add_job("Test gfx942"), RED)
    ci.finish(build.retry(job), GREEN)
    ci.end(build)
    assert ci.failures == [("Rope.Rotate", "gfx942")] and "no failed job" in ci.say("/retest")


@on(Buildkite, per_job=[True])
def test_jobs_that_pass_cost_buildkite_no_request_and_its_refusal_is_quoted(ci):
    build = ci.start()
    for number in range(5):
        ci.finish(build.add_job(f"Lint {number}"), GREEN)
    ci.widgets.stage.settle()
    assert not ci.server.requests
    ci.finish(build.add_job("Test gfx942"), RED)
    ci.end(build, "canceled")
    assert "answered 422: The build was canceled" in ci.say("/retest")


@on(Azure, per_job=[True])
def test_azure_retries_only_the_stage_asked_for_once_it_has_ended(ci):
    build = ci.start()
    first, second = (build.add_job(name, stage="gfx942") for name in ("Unit", "Models"))
    ci.finish(build.add_job("Unit", stage="gfx90a"), RED)
    ci.finish(first, RED)
    assert "as soon as" in ci.say("/retest gfx942") and not ci.writes
    ci.finish(second, GREEN)
    ci.widgets.stage.settle()
    assert [(job.stage, job.name) for job in ci.running(build)] == [("gfx942", "Unit")] and len(ci.writes) == 1


@pytest.mark.slow
@on(Azure, per_job=[True])
def test_azures_earlier_attempt_is_read_after_a_retry_has_begun(ci):
    ci.bind(token="outdated")
    build = ci.run(gfx942=RED)
    build.retry(None)
    ci.bind(f"acme/{build.project_id}")
    ci.say("/disable gfx942")
    assert ci.failures == [("Rope.Rotate", "gfx942")]


@on(Azure, per_job=[False])
def test_azures_time_limit_and_lost_agent_are_failures_on_the_agents_gpu(widgets, ci):
    ci.server.public = True
    ci.bind("acme/GPU Widgets", token="")
    build = ci.start("acme/GPU Widgets")
    limit = "The job running on agent ci-gfx942-03 ran longer than the maximum time of 60 minutes."
    build.add_job("Unit", agent="ci-gfx942-03").finish("canceled", RED, limit)
    build.add_job("Models", agent="ci-gfx90a-01").finish("failed", RED, "The agent is gone.", agent_lost=True)
    ci.end(build)
    assert ci.failures == [("Rope.Rotate", "gfx90a"), ("Rope.Rotate", "gfx942")]
    assert not any("authorization" in request.headers for request in ci.server.requests)


@on(Azure, per_job=[True])
def test_another_project_of_a_bound_azure_organisation_is_not_read(ci):
    ci.run(ci.start("acme/secret"), gfx942=RED)
    assert not ci.failures and "could not read its log" in ci.summary
    assert all(request.path.startswith("/acme/widgets/") for request in ci.server.requests)
