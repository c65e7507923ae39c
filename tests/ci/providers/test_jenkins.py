import pytest

from bot import attempt
from bot.ci.providers.jenkins import Build, JenkinsError, is_within
from bot.dry_run import UNGUARDED, DryRunRefused, WriteGuard
from bot.sandbox.jenkins import Jenkins
from bot.settings import JenkinsBinding

BOUND = "https://ci.example/job/widgets/"


@pytest.mark.parametrize(
    ("url", "within"),
    [
        ("https://ci.example/job/widgets/job/PR-1/7/consoleText", True),
        ("https://CI.example:443/job/widgets/7", True),
        ("https://ci.example/job/widgets-secret/7", False),
        ("http://ci.example/job/widgets/7", False),
        ("https://ci.example.other.example/job/widgets/7", False),
        ("https://ci.example@other.example/job/widgets/7", False),
        ("https://ci.example/job/widgets/../secret/7", False),
        ("https://ci.example/job/widgets/%2e%2e/secret/7", False),
        ("https://ci.example/job/widgets/..;/secret/7", False),
        ("https://ci.example/job/widgets/%252e%252e%2fsecret/7", False),
    ],
)
def test_only_the_bound_folder_is_within(url, within):
    assert is_within(url, BOUND) == within


@pytest.fixture
def jenkins():
    with Jenkins(("bot", "secret")) as server:
        yield server


def seen_by_the_bot(jenkins, build, view="", token="secret"):
    binding = JenkinsBinding(repository="acme/widgets", url=f"{jenkins.url}{view}/", user="bot", token=token)
    return Build.at(build.url.replace(jenkins.url, jenkins.url + view), "acme/widgets", [binding])


def test_a_log_needs_the_credentials_and_may_be_behind_a_redirect(jenkins):
    old, new = jenkins.add_build("widgets/PR-1", "old"), jenkins.add_build("widgets/PR-1", "FAILED")
    jenkins.redirect(f"{old.url}consoleText", f"{new.url}consoleText")
    assert b"".join(seen_by_the_bot(jenkins, old).log()) == b"FAILED"
    with pytest.raises(JenkinsError, match="401"):
        list(seen_by_the_bot(jenkins, old, token="wrong").log())


@pytest.mark.parametrize("view", ["", "/view/GPU"])
def test_a_pipeline_repeats_the_build_that_failed_not_the_newest(jenkins, view):
    failed, newer = jenkins.add_build("widgets/PR 1"), jenkins.add_build("widgets/PR 1")
    seen_by_the_bot(jenkins, failed, view).restart(UNGUARDED)
    assert [build.restart_of for build in jenkins.builds] == [None, None, failed] and not newer.queued


@pytest.mark.parametrize(
    ("pipeline", "given", "sent"),
    [
        (False, {}, {}),
        (False, {"ARCH": "gfx942", "FULL": True}, {"ARCH": "gfx942", "FULL": "true"}),
        (True, {"ARCH": "gfx942", "PASSWORD": None}, {"ARCH": "gfx942"}),
    ],
)
def test_any_other_job_is_queued_once_with_the_failed_builds_parameters(jenkins, pipeline, given, sent):
    build = seen_by_the_bot(jenkins, jenkins.add_build("widgets", pipeline=pipeline, parameters=given))
    build.restart(UNGUARDED)
    build.restart(UNGUARDED)
    assert [queued.parameters for queued in jenkins.builds[1:]] == [sent]


def test_a_redirect_to_a_sign_in_is_no_restart(jenkins):
    build = jenkins.add_build("widgets")
    for page in (f"{build.url}replay/rebuild", f"{jenkins.job_url('widgets')}build"):
        jenkins.redirect(page, "/login")
    with pytest.raises(JenkinsError, match="302"):
        seen_by_the_bot(jenkins, build).restart(UNGUARDED)


def test_a_dry_run_sends_no_restart(jenkins):
    with pytest.raises(DryRunRefused):
        seen_by_the_bot(jenkins, jenkins.add_build("widgets")).restart(WriteGuard(lambda: True))
    assert not jenkins.requests


def test_a_job_that_is_taken_over_while_it_fetches_the_crumb_sends_no_restart(jenkins):
    class TakenOverMeanwhile(attempt.Attempt):
        def before_write(self):
            if jenkins.requests:
                raise attempt.Deferred("another worker has taken over")

    build = seen_by_the_bot(jenkins, jenkins.add_build("widgets/PR-1"))
    with attempt.working_for(TakenOverMeanwhile()), pytest.raises(attempt.Deferred):
        build.restart(UNGUARDED)
    assert len(jenkins.builds) == 1 and jenkins.requests
