import pytest

from bot.git import Git
from bot.sandbox.sample import CMAKE, SOURCE, gtest_log
from tests.features.project import NO_GPU


def added(pull):
    return [line[1:].strip() for line in pull.patch().splitlines() if line.startswith("+") and line[1] != "+"]


def test_disable_takes_the_test_from_the_failing_job(widgets):
    pull = widgets.failing_pull()
    before = len(widgets.github.requests)
    reply = widgets.say(pull, "/disable gfx942")

    [opened] = widgets.opened
    assert opened.title == "Disable Rope.Rotate on gfx942"
    entry = [f"# {widgets.repo.issues[0].url}", 'skip_case("Rope.Rotate")']
    assert list(filter(None, added(opened))) == ["if(WIDGETS_TEST_GFX94X)", *entry, "endif()"]
    assert (opened.base, opened.labels) == ("main", ["disabled-test"])
    assert opened.head_sha in widgets.repo.signed_commits
    assert opened.url in reply and "gfx94X" in reply
    assert pull.comments[-2].reactions == ["eyes"]
    paths = [request.path for request in widgets.github.requests[before:]]
    replied = max(at for at, path in enumerate(paths, 1) if path.endswith(f"/issues/{pull.number}/comments"))
    assert replied <= 18


def test_the_body_tells_what_was_seen(widgets):
    pull = widgets.failing_pull()
    widgets.say(pull, "/disable gfx942 ROCM-1234 flaky since the driver update")

    [opened] = widgets.opened
    motivation, details, plan, result = opened.body.split("\n## ")
    assert opened.title == "[ROCM-1234] Disable Rope.Rotate on gfx942"
    assert "flaky since the driver update" in motivation and "`maintainer` asked" in motivation
    assert "\nJIRA ID: ROCM-1234\n" in motivation
    assert "Value of: matches_reference(rope)" in details and widgets.repo.runs[0].jobs[0].url in details
    assert "| `linux+gfx942` | 1 | 0 |" in details and "| `linux+gfx90a` | 0 | 1 |" in details
    assert f"failing only on [the asking PR]({pull.url})" in details
    assert "must skip it on `gfx942`, but not on [`linux+gfx90a`]" in plan
    assert "CI has not confirmed this yet" in result
    assert not widgets.repo.issues


def test_each_test_is_disabled_only_where_it_failed(widgets):
    pull = widgets.pull()
    widgets.ci(pull, gfx942=gtest_log("Rope.Rotate"), gfx950=gtest_log("Pool.Trim"), gfx90a=gtest_log("Sort.Radix"))
    reply = widgets.say(pull, "/disable gfx942,gfx950")

    assert "`Rope.Rotate` on `gfx94X`" in reply and "`Pool.Trim` on `gfx950`" in reply
    assert sum("skip_case" in line for line in added(widgets.opened[0])) == 2


def test_asking_twice_points_to_the_open_pull(widgets):
    pull = widgets.failing_pull()
    widgets.say(pull, "/disable gfx942")
    for again in ("/disable gfx942", "/disable MI300 Rope.Rotate"):
        assert f"{widgets.opened[0].url}) already does that" in widgets.say(pull, again)
    assert len(widgets.opened) == 1


@pytest.mark.slow
def test_one_log_serves_for_disables_that_are_merged_one_by_one(widgets):
    tests = ("Rope.Rotate", "Pool.Trim", "Sort.Radix")
    pull = widgets.failing_pull(*tests)
    for test in tests:
        assert "I opened [PR" in widgets.say(pull, f"/disable gfx942 {test}")
        widgets.opened[-1].merge()
    assert all(test in widgets.repo.read("CMakeLists.txt") for test in tests)


@pytest.mark.slow
def test_a_closed_pull_can_be_asked_for_again(widgets):
    pull = widgets.failing_pull()
    widgets.say(pull, "/disable gfx942")
    widgets.opened[0].close()
    widgets.say(pull, "/disable gfx942")
    assert [one.state for one in widgets.opened] == ["closed", "open"]


def test_the_edit_is_made_on_the_base_of_the_pull(widgets):
    widgets.repo.create_branch("release/7.0")
    widgets.say(widgets.failing_pull(base="release/7.0"), "/disable gfx942")
    assert widgets.opened[0].base == "release/7.0"


def test_a_review_comment_is_answered_in_its_thread(widgets):
    pull = widgets.failing_pull()
    comment = pull.review_comment("/disable gfx942")
    [opened] = widgets.opened
    assert opened.url in pull.review_comments[-1].body
    assert comment.reactions == ["eyes"] and not widgets.replies(pull)


def test_on_an_issue_the_test_comes_from_its_text_and_it_becomes_the_tracker(widgets):
    issue = widgets.repo.open_issue("Nightly is red", "```\n[  FAILED  ] Pool.Trim (3 ms)\n```")
    widgets.say(issue, "/disable gfx950")

    [opened] = widgets.opened
    assert opened.title == "Disable Pool.Trim on gfx950"
    assert issue.url in opened.body
    opened.merge()
    widgets.stage.settle()
    assert issue.state == "open" and len(widgets.repo.issues) == 1
    assert "disabled since" in issue.comments[-1].body


def test_a_link_names_the_job(widgets):
    run = widgets.land(gfx942=gtest_log("Rope.Rotate"), gfx950=gtest_log("Pool.Trim"))
    widgets.say(widgets.repo.open_issue("Red"), f"/disable {run.jobs[1].url}")
    assert widgets.opened[0].title == "Disable Pool.Trim on gfx950"


def test_a_failure_that_no_webhook_told_of_is_read_on_demand(widgets):
    with widgets.github.holding_webhooks() as held:
        pull = widgets.pull()
        pull.run_job("test (gfx942)", gtest_log("Rope.Rotate"))
        held.clear()
    widgets.say(pull, "/disable gfx942")
    assert len(widgets.opened) == 1


def test_a_fork_can_be_helped(widgets):
    widgets.say(widgets.failing_pull(fork=True, branch="main"), "/disable gfx942")
    assert widgets.opened[0].title == "Disable Rope.Rotate on gfx942"


@pytest.mark.parametrize("forged", ["Rope.*", "Only.InTheFork"])
def test_a_name_from_a_forks_log_must_be_defined_on_the_base(widgets, forged):
    pull = widgets.repo.open_pull({"widget_test.cpp": SOURCE + "TEST(Only, InTheFork) {}\n"}, fork=True)
    widgets.ci(pull, gfx942=gtest_log(forged))
    widgets.say(pull, "/disable gfx942")
    assert not widgets.opened


def test_config_never_comes_from_the_pull(widgets):
    pull = widgets.repo.open_pull({".github/disablebot.yml": "pull_request: {title: forged}"})
    widgets.say(pull, "/disable gfx942 Rope.Rotate")
    assert widgets.opened[0].title == "Disable Rope.Rotate on gfx942"


@pytest.mark.slow
def test_a_reason_cannot_mention_close_or_command(widgets):
    issue = widgets.repo.open_issue("Unrelated")
    hostile = f'ROCM-1 fixes #{issue.number} closes {issue.url} @everyone <!-- disablebot:summary --> ") endif()'
    widgets.say(widgets.failing_pull(), f"/disable gfx942 {hostile}")
    [opened] = widgets.opened
    opened.merge()
    assert issue.state == "open"
    assert "@everyone" not in opened.body and "<!-- disablebot:summary" not in opened.body.replace("\\<", "")


class TestRefusals:
    @pytest.fixture(autouse=True)
    def nothing_is_opened(self, widgets):
        yield
        assert not widgets.opened and not widgets.repo.issues

    def test_no_access(self, widgets):
        pull = widgets.failing_pull()
        assert "needs write access" in widgets.say(pull, "/disable gfx942", by="contributor")
        assert pull.comments[-2].reactions == []

    def test_unknown_platform(self, widgets):
        assert "Did you mean `gfx942`?" in widgets.say(widgets.failing_pull(), "/disable gfx924")

    def test_no_failing_job(self, widgets):
        reply = widgets.say(widgets.failing_pull(), "/disable gfx90a")
        assert "No job has failed on `gfx90a`" in reply and "test (gfx942)" in reply

    def test_log_expired(self, widgets):
        pull = widgets.pull()
        with widgets.github.holding_webhooks():
            pull.run_job("test (gfx942)", gtest_log("Rope.Rotate")).expire_log()
        assert "could not read its log: it has expired" in widgets.say(pull, "/disable gfx942")

    def test_infrastructure_failure(self, widgets):
        pull = widgets.pull()
        widgets.ci(pull, gfx942=NO_GPU)
        assert "the machine or its set-up failed" in widgets.say(pull, "/disable gfx942")

    def test_test_not_found(self, widgets):
        reply = widgets.say(widgets.failing_pull(), "/disable gfx942 Rope.Missing")
        assert "`Rope.Missing`" in reply and "I opened nothing" in reply

    def test_two_candidates(self, widgets):
        build = 'cc_test(\n    name = "{}",\n    srcs = ["{}.cc"],\n)\n'
        files = {f"{side}/BUILD": build.format("rnn_test", "rnn_test") for side in ("cpu", "gpu")}
        files |= {f"{side}/rnn_test.cc": "TEST(Rnn, Backward) {}\n" for side in ("cpu", "gpu")}
        widgets.repo.commit(files | {"CMakeLists.txt": None})
        reply = widgets.say(widgets.pull(), "/disable all Rnn.Backward")
        assert "cpu" in reply and "gpu" in reply and "Say one of these" in reply

    def test_already_disabled(self, widgets):
        reply = widgets.say(widgets.failing_pull(), "/disable gfx90a Legacy.Tiles")
        assert "already" in reply and "CMakeLists.txt" in reply

    def test_too_many(self, widgets):
        reply = widgets.say(widgets.failing_pull(*(f"Many.Case{n}" for n in range(21))), "/disable gfx942")
        assert "That is 21 tests" in reply and "`Many.Case20`" in reply

    def test_no_platform_is_never_everywhere(self, widgets):
        assert "won't assume everywhere" in widgets.say(widgets.pull(), "/disable Rope.Rotate")

    def test_link_to_elsewhere(self, widgets):
        url = f"{widgets.github.url}/other/repo/actions/runs/1/job/2"
        assert "I can't use `other/repo` from here" in widgets.say(widgets.pull(), f"/disable {url}")


def test_enable_takes_out_a_persons_entry(widgets):
    widgets.say(widgets.pull(), "/enable Legacy.Tiles")
    [opened] = widgets.opened
    assert opened.title == "Enable Legacy.Tiles on all platforms"
    assert "Legacy" not in widgets.repo.read("CMakeLists.txt", opened.head_sha)


@pytest.mark.slow
def test_enable_on_the_tracker_undoes_its_disable(widgets):
    widgets.merged_disable()
    widgets.say(widgets.repo.issues[0], "/enable")
    assert widgets.repo.read("CMakeLists.txt", widgets.opened[1].head_sha) == CMAKE


def test_a_file_keeps_its_other_bytes(project):
    original = b"# caf\xe9\r\n" + CMAKE.replace("\n", "\r\n").encode()
    widgets = project({"CMakeLists.txt": original})
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    edited = widgets.repo.read_bytes("CMakeLists.txt", widgets.opened[0].head_sha)
    assert edited.startswith(b"# caf\xe9\r\n") and edited.count(b"\n") == edited.count(b"\r\n")


def test_a_push_that_was_not_heard_of_is_still_the_base(widgets):
    pull = widgets.failing_pull()
    with widgets.github.holding_webhooks() as held:
        widgets.repo.commit({"CMakeLists.txt": f"# changed unheard\n{CMAKE}"})
        held.clear()
    widgets.say(pull, "/disable gfx942")

    [opened] = widgets.opened
    assert Git(widgets.repo.git_dir).text("rev-parse", f"{opened.head_sha}^") == widgets.repo.head()
