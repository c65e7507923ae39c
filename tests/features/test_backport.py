import re
import subprocess

import pytest

from bot.git import Git
from bot.sandbox.sample import CMAKE, SOURCE

LABEL = "cherry-pick-candidate"
NEW, OLD = "release/7.10", "release/7.9"
KERNEL = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def widgets(project):
    widgets = project({"kernel.hip": KERNEL})
    for branch in (OLD, NEW, f"someone/{NEW}.1"):
        widgets.repo.create_branch(branch)
    widgets.repo.commit({"NEWS": "only on main\n"})
    return widgets


def fix(widgets, **options):
    return widgets.repo.open_pull(
        {"kernel.hip": KERNEL.replace("line 3", "fixed")}, "Repair the kernel, fixes #1", **options
    )


def status(widgets, pull):
    widgets.stage.settle()
    [comment] = [comment for comment in pull.comments if "disablebot:backport" in comment.body]
    return comment.body


def log(widgets, pull, form):
    return Git(widgets.repo.git_dir).text("log", f"--format={form}", f"{widgets.repo.head(pull.base)}..{pull.head_sha}")


@pytest.mark.slow
@pytest.mark.parametrize("fork", [False, True])
@pytest.mark.parametrize(("method", "commits"), [("squash", 1), ("rebase", 2), ("merge", 2)])
def test_each_merge_method(widgets, method, commits, fork):
    pull = fix(widgets, fork=fork, body="Closes #1")
    pull.push({"data.bin": b"\0\xff\1"})
    widgets.repo.commit({"OTHER": "landed meanwhile\n"})
    pull.add_label(LABEL)
    assert f"I will open a backport for `{NEW}`" in status(widgets, pull) and not widgets.opened
    pull.merge(method)

    [backport] = widgets.opened
    assert (backport.base, backport.labels) == (NEW, []) and backport.title.startswith(f"[{NEW}] Repair the kernel")
    assert pull.url in backport.body and backport.url in status(widgets, pull)
    assert "fixed" in widgets.repo.read("kernel.hip", backport.head_sha)
    assert widgets.repo.read_bytes("data.bin", backport.head_sha) == b"\0\xff\1"
    assert "OTHER" not in backport.patch() and "NEWS" not in backport.patch()
    assert log(widgets, backport, "%an").split() == ["contributor"] * commits
    assert log(widgets, backport, "%B").count("(cherry picked from commit") == commits
    assert not re.search(r"(?i)(fixes|closes) #\d", backport.title + backport.body + log(widgets, backport, "%B"))


@pytest.mark.slow
def test_a_label_added_late_and_again_makes_one_pull(widgets):
    pull = fix(widgets)
    pull.merge()
    pull.add_label(LABEL)
    widgets.opened[0].close()
    pull.remove_label(LABEL)
    pull.add_label(LABEL)
    widgets.say(pull, f"/backport {NEW}")
    assert len(widgets.opened) == 1 and "was closed without a merge" in status(widgets, pull)


def test_a_merge_that_passed_unheard_is_caught_up_on(widgets):
    pull = fix(widgets)
    pull.add_label(LABEL)
    widgets.stage.settle()
    with widgets.github.holding_webhooks() as held:
        pull.merge()
        held.clear()
    widgets.wait(hours=1)
    assert len(widgets.opened) == 1


def test_a_label_removed_cancels(widgets):
    pull = fix(widgets)
    pull.add_label(LABEL)
    widgets.stage.settle()
    pull.remove_label(LABEL)
    pull.merge()
    assert "Cancelled" in status(widgets, pull) and not widgets.opened


def test_a_label_takes_write_access(widgets):
    pull = fix(widgets)
    pull.add_label(LABEL, by="triager")
    pull.merge()
    assert "write access" in status(widgets, pull) and not widgets.opened


def test_one_targets_failure_does_not_stop_the_others(widgets, tmp_path):
    widgets.repo.commit({"kernel.hip": KERNEL.replace("line 3", "different")}, OLD)
    pull = fix(widgets)
    for label in ("backport release/6.0", f"backport {OLD}", f"backport {NEW}"):
        pull.add_label(label)
    pull.merge()
    said = status(widgets, pull)
    assert "`release/6.0`: ❌ there is no such branch" in said and f"`{OLD}`: ❌ conflicts in `kernel.hip`" in said
    assert [branch for branch in widgets.repo.branches() if "backport" in branch] == [widgets.opened[0].branch]

    subprocess.run(["git", "clone", "-q", widgets.repo.git_dir, tmp_path], check=True)
    script = said.split("```sh\n")[1].split("#")[0]
    by_hand = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert "Merge conflict in kernel.hip" in by_hand.stdout


def test_a_conflict_that_git_ties_to_no_file(project):
    widgets = project({"ops/a.hip": KERNEL, "ops/b.hip": KERNEL.upper()})
    widgets.repo.create_branch(NEW)
    split = {"ops/a.hip": None, "ops/b.hip": None, "one/a.hip": KERNEL, "two/b.hip": KERNEL.upper()}
    widgets.repo.commit(split, NEW)
    pull = widgets.repo.open_pull({"ops/c.hip": "new\n"}, "Add an op")
    pull.add_label(f"backport {NEW}")
    pull.merge()
    assert f"`{NEW}`: ❌ conflicts, though in no single file" in status(widgets, pull) and not widgets.opened


@pytest.mark.slow
def test_a_command_names_branches(widgets):
    pull = fix(widgets)
    assert "There is no branch `release/7.11`" in widgets.say(pull, "/backport release/7.11")
    widgets.say(pull, f"/cherry-pick to {OLD}, {NEW}")
    pull.merge()
    assert [backport.base for backport in widgets.opened] == [OLD, NEW]


def test_the_config_maps_a_label_to_the_newest_two(widgets):
    widgets.repo.create_branch("release/6.0")
    widgets.repo.commit({".github/disablebot.yml": "backport: {labels: {urgent: {branches: 'release/*', newest: 2}}}"})
    pull = fix(widgets)
    pull.add_label("urgent")
    pull.merge()
    assert [backport.base for backport in widgets.opened] == [OLD, NEW]


def test_a_change_that_is_there_already_is_reported(widgets):
    pull = fix(widgets)
    pull.merge()
    widgets.repo.create_branch("release/8.0")
    widgets.repo.commit({"kernel.hip": KERNEL.replace("line 3", "fixed twice")}, "release/8.0")
    widgets.repo.commit({"kernel.hip": KERNEL.replace("line 3", "fixed")}, NEW)
    widgets.say(pull, f"/backport release/8.0 {NEW}")
    assert status(widgets, pull).count("has this change already") == 2 and not widgets.opened


def test_on_the_newest_branch_it_waits_for_the_next(widgets):
    pull = fix(widgets, base=NEW)
    pull.add_label(LABEL)
    pull.merge()
    assert "When the next one is created" in status(widgets, pull)
    widgets.repo.create_branch("release/8.0")
    widgets.stage.settle()
    widgets.repo.create_branch("release/8.1")
    widgets.wait(hours=1)
    assert [backport.base for backport in widgets.opened] == ["release/8.0"]


def test_with_no_release_branch_it_asks(project):
    widgets = project()
    pull = widgets.pull()
    pull.add_label(LABEL)
    assert "Where should this go?" in status(widgets, pull)


def test_a_push_refused_for_a_workflow_says_so(widgets):
    pull = widgets.repo.open_pull({".github/workflows/ci.yml": "on: push\n"})
    pull.add_label(LABEL)
    pull.merge()
    assert "lacks the `workflows` permission" in status(widgets, pull) and not widgets.opened


@pytest.mark.parametrize("after_effect", [False, True])
def test_a_failure_between_the_push_and_the_pull(widgets, after_effect):
    pull = fix(widgets)
    pull.add_label(LABEL)
    widgets.github.fail("POST", "/pulls$", after_effect=after_effect, drop=True)
    pull.merge()
    widgets.stage.settle(retries=True)
    [backport] = widgets.opened
    assert backport.url in status(widgets, pull)


OTHER_FORMAT = CMAKE.replace("skip_case", "add_negative_filter").replace("WIDGETS_TEST_", "RUNS_ON_")


def test_a_disable_is_made_again_in_the_targets_own_words_and_offered_back(widgets):
    widgets.repo.commit({"CMakeLists.txt": OTHER_FORMAT}, NEW)
    disable = widgets.merged_disable()
    disable.add_label(LABEL)
    backport = widgets.opened[1]
    assert backport.title == f"[{NEW}] Disable Rope.Rotate on gfx942" and LABEL not in backport.labels
    assert "+if(RUNS_ON_GFX94X)" in backport.patch() and '+    add_negative_filter("Rope.Rotate")' in backport.patch()
    backport.merge()
    widgets.stage.settle()
    [tracker] = widgets.repo.issues
    assert tracker.body.count("disabled since") == 2 and f"`{NEW}`" in tracker.body

    widgets.repo.commit({"CMakeLists.txt": CMAKE})
    offer = widgets.opened[2]
    assert offer.base == NEW and widgets.repo.read("CMakeLists.txt", offer.head_sha) == OTHER_FORMAT
    assert tracker.state == "open"


def test_a_persons_exclusion_is_carried_by_its_meaning(widgets):
    widgets.repo.commit({"CMakeLists.txt": OTHER_FORMAT}, NEW)
    pull = widgets.repo.open_pull({"CMakeLists.txt": CMAKE.replace('"Legacy.Tiles"', '"Pool.Trim"')})
    pull.add_label(LABEL)
    pull.merge()
    carried = widgets.repo.read("CMakeLists.txt", widgets.opened[0].head_sha)
    assert 'add_negative_filter("Pool.Trim")' in carried and "Legacy" not in carried and not widgets.repo.issues


def test_it_says_when_the_test_is_not_there_or_already_off(widgets):
    widgets.repo.commit({"widget_test.cpp": SOURCE.replace("TEST(Rope, Rotate) {}\n", "")}, OLD)
    widgets.repo.commit({"CMakeLists.txt": CMAKE.replace("GFX90A)", "GFX94X)").replace("Legacy.Tiles", "Rope.*")}, NEW)
    disable = widgets.merged_disable()
    widgets.say(disable, f"/backport {OLD} {NEW}")
    said = status(widgets, disable)
    assert f"`{OLD}`: I opened nothing" in said and f"`{NEW}`: ✅ has this change already" in said
    assert len(widgets.opened) == 1


@pytest.mark.slow
def test_a_label_is_judged_by_the_config_as_it_is_now(widgets):
    pull = fix(widgets)
    pull.merge()
    widgets.stage.settle()
    with widgets.github.holding_webhooks() as held:  # as when another worker took the push
        widgets.repo.commit({".github/disablebot.yml": f"backport:\n  labels:\n    old: {{branches: [{OLD}]}}\n"})
        held.clear()
    pull.add_label("old")
    assert [one.base for one in widgets.opened] == [OLD]
