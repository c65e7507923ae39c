"""`--base` chooses the branch of the PR, and `--here` commits to the asker's own."""

import pytest

from bot.sandbox.sample import CMAKE, SOURCE, gtest_log
from tests import judges


class TestBase:
    def test_from_a_pull_an_issue_and_the_bots_own_pull(self, widgets):
        for branch in ("release/1", "release/2", "release/3"):
            widgets.repo.create_branch(branch)
        widgets.say(widgets.failing_pull(), "/disable gfx942 flaky --base release/1")
        widgets.say(widgets.repo.open_issue("Rope.Rotate fails"), "/disable --base=release/2 gfx942")
        widgets.say(widgets.opened[0], "/disable --base release/3")
        assert [pull.base for pull in widgets.opened] == ["release/1", "release/2", "release/3"]
        assert all('+    skip_case("Rope.Rotate")' in pull.patch() for pull in widgets.opened)

    def test_enable_takes_it_too(self, widgets):
        widgets.repo.create_branch("release/1")
        widgets.say(widgets.pull(), "/enable Legacy.Tiles --base release/1")
        assert widgets.opened[0].base == "release/1"

    def test_a_branch_without_the_test_gets_no_entry(self, widgets):
        widgets.repo.create_branch("release/1")
        widgets.repo.commit({"widget_test.cpp": SOURCE.replace("Rotate", "Turn")}, "release/1")
        assert "I opened nothing" in widgets.say(widgets.failing_pull(), "/disable gfx942 --base release/1")
        assert not widgets.opened and not widgets.repo.issues

    def test_a_missing_branch_is_named(self, widgets):
        assert "`release/9`" in widgets.say(widgets.failing_pull(), "/disable gfx942 --base release/9")
        assert not widgets.opened and not widgets.repo.issues


class TestHere:
    @pytest.mark.slow
    def test_the_edit_joins_the_pull_and_is_followed_after_the_merge(self, widgets):
        pull = widgets.failing_pull(body="Bump the driver.")
        theirs = pull.head_sha
        assert "to this PR" in widgets.say(pull, "/disable gfx942 --here")
        widgets.say(pull, "/disable gfx950 Pool.Trim --here")
        widgets.ci(pull, gfx942=gtest_log(without=["Rope.Rotate"]))
        widgets.repo.commit({"NEWS": "more\n"})
        widgets.wait(hours=1)

        [issue] = widgets.repo.issues
        assert not widgets.opened and widgets.repo.storage.merge_base(theirs, pull.head_sha) == theirs
        assert all(text in pull.patch() for text in ("Rope.Rotate", "Pool.Trim", "kernel.hip", issue.url))
        assert (pull.title, pull.body, pull.draft) == ("Change something", "Bump the driver.", False)
        pull.merge()
        widgets.wait(days=31)
        [trial] = widgets.opened
        assert widgets.repo.read("CMakeLists.txt", trial.head_sha) == CMAKE

    def test_enable_takes_it_out_again(self, widgets):
        pull = widgets.failing_pull()
        widgets.say(pull, "/disable gfx942 --here")
        widgets.say(pull, "/enable Rope.Rotate --here")
        assert "CMakeLists.txt" not in pull.patch() and widgets.repo.issues[0].state == "closed"

    @pytest.mark.slow
    def test_it_does_not_stand_in_for_a_pull_that_others_need(self, widgets):
        widgets.say(widgets.failing_pull(), "/disable gfx942 --here")
        assert "I opened" in widgets.say(widgets.failing_pull(), "/disable gfx942")

    def test_an_edit_that_does_not_work_is_reported_and_left(self, widgets):
        pull = widgets.failing_pull()
        widgets.say(pull, "/disable gfx942 --here")
        head = pull.head_sha
        widgets.ci(pull, gfx942=gtest_log("Rope.Rotate"))
        assert sum("did not work" in comment.body for comment in pull.comments) == 1
        assert (pull.head_sha, pull.draft) == (head, False)

    def test_a_fork_gets_a_patch_that_applies(self, widgets, tmp_path):
        pull = widgets.failing_pull(fork=True)
        head, reply = pull.head_sha, widgets.say(pull, "/disable gfx942 --here")
        root = pull.checkout(tmp_path / "fork")
        judges.git(root, "apply", stdin=reply.split("```diff\n")[1].split("```")[0])
        assert "Rope.Rotate" in (root / "CMakeLists.txt").read_text()
        assert "from a fork" in reply and pull.head_sha == head and not widgets.repo.issues

    def test_a_refused_push_gets_a_patch(self, widgets):
        pull = widgets.failing_pull()
        widgets.github.fail("PATCH", "/git/refs/heads/", 422, message="Protected branch update failed")
        head, reply = pull.head_sha, widgets.say(pull, "/disable gfx942 --here ROCM-1")
        assert "Protected branch" in reply and '+    skip_case("Rope.Rotate")' in reply and pull.head_sha == head

    def test_a_release_branch_is_never_pushed_to(self, project):
        widgets = project(config="release_branches: release/*")
        pull = widgets.failing_pull(branch="release/1")
        assert "without a review" in widgets.say(pull, "/disable gfx942 --here")

    def test_a_job_that_runs_twice_commits_once(self, widgets):
        pull = widgets.failing_pull()
        widgets.github.fail("PATCH", "/git/refs/heads/", after_effect=True)
        pull.comment("/disable gfx942 --here")
        widgets.stage.settle(retries=True)
        assert pull.head_sha[:7] in widgets.replies(pull)[0]
        assert len(widgets.repo.storage.commits(f"main..{pull.head_sha}")) == 2

    def test_two_commands_in_one_comment_make_two_commits(self, widgets):
        widgets.say(pull := widgets.failing_pull(), "/disable gfx950 Pool.Trim --here\n/disable gfx942 --here")
        assert "Pool.Trim" in pull.patch() and "Rope.Rotate" in pull.patch()

    def test_an_issue_has_no_here(self, widgets):
        assert "this is none" in widgets.say(widgets.repo.open_issue("Rope.Rotate"), "/disable gfx942 --here")
