"""Disables are followed through faults, and only those that may have changed cost anything."""

import pytest

from bot.features import checking
from bot.features.auto_disable import handlers as auto_disable
from bot.features.dashboard_data import flakes, inventory
from bot.jobs.runner import FailedJob
from bot.model.disable import State
from bot.model.watch import Watch
from bot.pulls import isolation
from bot.sandbox.github.rulesets import add_ruleset
from bot.sandbox.sample import CMAKE, SOURCE, gtest_log
from bot.tree import MAX_FILE_BYTES
from tests.features.test_reconcile import SKIP, with_entry
from tests.git.damage import clone_of, damage_clone


def stored(widgets, pull):
    widgets.stage.settle()
    return widgets.stage.server.runtime.disables(widgets.repo.id).get(pull.number)


def watches(widgets):
    return widgets.stage.server.runtime.records(widgets.repo.id).all(Watch)


def propose(widgets, *commands):
    for command in commands:
        widgets.say(widgets.repo.open_pull({"a": command}), f"/disable gfx942 {command}")
    return widgets.opened[-len(commands) :]


def merged(widgets, tests="Rope.Rotate"):
    [pull] = propose(widgets, tests)
    pull.merge()
    widgets.stage.settle()
    return pull, widgets.repo.issues[-1]


def push(widgets, files, *, heard=True):
    with widgets.github.holding_webhooks() as held:
        widgets.repo.commit(files)
        if not heard:
            held.clear()
    widgets.stage.settle()


def force_push(widgets, sha):
    widgets.repo.move_branch("main", sha)
    widgets.stage.settle()


@pytest.fixture
def checked(monkeypatch, widgets):
    """The numbers of the disables that have been compared with their branches."""
    numbers, check = [], checking.check

    def counted(repo, disable, *rest):
        numbers.extend([disable.number] if repo.ref.id == widgets.repo.id else [])
        return check(repo, disable, *rest)

    monkeypatch.setattr(checking, "check", counted)
    return numbers


def test_a_damaged_clone_closes_no_tracker_and_the_real_end_is_still_noticed(widgets):
    pull, tracker = merged(widgets)
    clone = clone_of(widgets.stage.server.runtime.settings.data_dir, widgets.repo.id)
    for kind in ("short packs of blobs", "empty refs", "no HEAD"):
        damage_clone(clone, kind)
        push(widgets, {"widget_test.cpp": f"{SOURCE}// {kind}\n"})
        assert (stored(widgets, pull).state, tracker.state) == (State.DISABLED, "open")
    damage_clone(clone, "garbled packs")
    push(widgets, {"CMakeLists.txt": CMAKE}, heard=False)
    widgets.wait(hours=1)
    assert tracker.state == "closed"


def test_a_file_that_grows_too_large_to_read_ends_nothing(widgets):
    pull, tracker = merged(widgets)
    push(widgets, {"widget_test.cpp": SOURCE + " " * MAX_FILE_BYTES})
    assert (stored(widgets, pull).state, tracker.state) == (State.DISABLED, "open")


@pytest.mark.slow
def test_only_what_a_push_touches_is_checked_and_each_disable_has_a_daily_turn(widgets, checked):
    done, _ = merged(widgets)
    [waiting] = propose(widgets, "Pool.Trim")
    widgets.wait(hours=1)
    widgets.wait(hours=1)
    checked.clear()
    push(widgets, {"NEWS": "about Rope and Pool\n"})
    before = len(widgets.github.requests)
    widgets.wait(hours=1)
    paths = [request.path for request in widgets.github.requests[before:] if widgets.repo.full_name in request.path]
    assert not checked and not [path for path in paths if "/pulls/" in path or "/issues/" in path]

    push(widgets, {"other/known_failures.txt": "Pool.*\n"})
    assert checked == [waiting.number]
    widgets.wait(days=1)
    assert set(checked[1:]) == {done.number, waiting.number}

    push(widgets, {"widget_test.cpp": SOURCE.replace("TEST(Rope, Rotate) {}\n", "")}, heard=False)
    push(widgets, {"NEWS": "this push is heard, and touches nothing itself\n"})
    assert stored(widgets, done).state is State.REENABLED

    with widgets.github.holding_webhooks() as held:
        waiting.close()
        held.clear()
    widgets.wait(hours=1)
    assert stored(widgets, waiting).state is State.CLOSED


@pytest.mark.slow
def test_a_stopped_reconciliation_goes_on_where_it_was_and_one_disable_holds_up_no_other(widgets, checked, monkeypatch):
    first, stopped, last = propose(widgets, "Rope.Rotate", "Pool.Trim", "Scan.Prefix")
    checked.clear()
    widgets.github.fail("GET", f"{widgets.repo.full_name}/pulls/{stopped.number}$", 502, times=1000)
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "MAX_PASSING", 1)
        for _ in range(2):
            widgets.wait(hours=1)
    assert checked == [first.number, last.number]
    widgets.github.faults.clear()
    widgets.wait(hours=1)
    assert checked == [first.number, last.number, stopped.number]


def test_an_error_of_githubs_for_one_pull_lets_the_same_job_check_the_others(widgets, checked):
    failing, other = propose(widgets, "Rope.Rotate", "Pool.Trim")
    checked.clear()
    widgets.github.fail("GET", f"{widgets.repo.full_name}/pulls/{failing.number}$", 502, times=1000)
    widgets.wait(hours=1)
    assert checked == [other.number] and not failing.comments


@pytest.mark.slow
def test_an_error_of_githubs_for_one_pull_does_not_keep_a_trial_from_opening(widgets):
    widgets.merged_disable()
    widgets.say(widgets.pull(), "/disable gfx942 Pool.Trim")
    widgets.github.fail("GET", f"{widgets.repo.full_name}/pulls/{widgets.opened[1].number}$", 502, times=1000)
    widgets.wait(days=31)
    assert [pull.draft for pull in widgets.opened] == [False, False, True]


def test_a_refused_force_push_is_told_once_on_its_pull_and_the_others_go_on(widgets):
    refused, other = propose(widgets, "Rope.Rotate", "Pool.Trim")
    add_ruleset(widgets.repo, "non_fast_forward", include=[refused.branch])
    push(widgets, {"CMakeLists.txt": with_entry("Sort.Radix")})
    widgets.wait(hours=1)
    [told] = refused.comments
    assert "Cannot force-push" in told.body and "Let the App force-push to `disablebot/**`" in told.body
    assert (refused.mergeable, other.mergeable) == (False, True) and not other.comments

    widgets.repo.rulesets.clear()
    widgets.wait(hours=1)
    assert refused.mergeable and len(refused.comments) == 1


def test_a_fault_of_the_bots_own_stays_with_its_disable_and_reaches_the_operator(widgets, monkeypatch):
    faulty, other = propose(widgets, "Rope.Rotate", "Pool.Trim")
    check = checking.check
    with monkeypatch.context() as patch:
        patch.setattr(
            checking, "check", lambda repo, own, *rest: 1 / 0 if own.url == faulty.url else check(repo, own, *rest)
        )
        push(widgets, {"CMakeLists.txt": with_entry("Sort.Radix")})
        widgets.wait(hours=1)
    [told] = faulty.comments
    assert "a fault in the bot" in told.body and other.mergeable
    records = widgets.stage.server.runtime.records()
    failed = records.all(FailedJob)
    assert failed
    for job in failed:
        records.delete(FailedJob, job.key)


@pytest.mark.slow
def test_a_trial_whose_branch_is_refused_does_not_stop_the_others(widgets):
    merged(widgets)
    widgets.wait(days=31)
    trial = widgets.opened[-1]
    add_ruleset(widgets.repo, "non_fast_forward", include=[trial.branch])
    listing = widgets.repo.read("CMakeLists.txt")
    push(widgets, {"CMakeLists.txt": listing.replace(SKIP, f'{SKIP}\n    skip_case("Sort.Radix")')})
    later, _ = merged(widgets, "Pool.Trim")
    widgets.wait(days=31)
    assert sum("could not force-push" in comment.body for comment in trial.comments) == 1
    assert stored(widgets, later).trial


def test_a_disable_is_followed_again_when_main_is_forced_back_and_restored(widgets):
    before = widgets.repo.head()
    pull, tracker = merged(widgets)
    head, due_at = widgets.repo.head(), stored(widgets, pull).due_at
    force_push(widgets, before)
    assert tracker.state == "closed" and watches(widgets)

    force_push(widgets, head)
    widgets.wait(hours=1)
    [told] = tracker.comments
    assert tracker.state == "open" and "disabled since" in tracker.body and "is on `main` again" in told.body
    assert (stored(widgets, pull).state, stored(widgets, pull).due_at, watches(widgets)) == (State.DISABLED, due_at, [])

    tracker.close(by="maintainer")
    force_push(widgets, before)
    force_push(widgets, head)
    assert (stored(widgets, pull).state, tracker.state, len(tracker.comments)) == (State.DISABLED, "closed", 1)


@pytest.mark.slow
def test_a_reverted_trial_waits_anew_and_an_entry_after_the_watch_is_a_persons_own(widgets):
    pull, tracker = merged(widgets)
    listing = widgets.repo.read("CMakeLists.txt")
    widgets.stage.clock.advance(days=31)
    push(widgets, {"CMakeLists.txt": CMAKE})
    opened = len(widgets.opened)
    push(widgets, {"CMakeLists.txt": listing}, heard=False)
    widgets.wait(hours=1)
    assert tracker.state == "open" and len(widgets.opened) == opened
    assert (stored(widgets, pull).due_at - widgets.stage.clock()).days == 29

    push(widgets, {"CMakeLists.txt": CMAKE})
    widgets.stage.clock.advance(days=31)
    push(widgets, {"CMakeLists.txt": listing})
    assert (stored(widgets, pull).state, tracker.state) == (State.REENABLED, "closed")


@pytest.mark.slow
def test_one_test_of_two_that_comes_back_is_followed_again(widgets):
    pull, _ = merged(widgets, "Rope.Rotate Pool.Trim")
    push(widgets, {"widget_test.cpp": SOURCE.replace("TEST(Rope, Rotate) {}\n", "")})
    assert stored(widgets, pull).applied_request.tests == ["Pool.Trim"]
    push(widgets, {"widget_test.cpp": SOURCE})
    assert stored(widgets, pull).applied_request.tests == ["Pool.Trim", "Rope.Rotate"]


@pytest.mark.slow
def test_the_entry_of_a_later_disable_does_not_restore_the_earlier_one(widgets):
    earlier, _ = merged(widgets)
    push(widgets, {"CMakeLists.txt": CMAKE})
    [later] = propose(widgets, "Rope.Rotate")
    with widgets.github.holding_webhooks() as held:
        later.merge()
        held.clear()
    widgets.wait(hours=1)
    assert [stored(widgets, pull).state for pull in (earlier, later)] == [State.REENABLED, State.DISABLED]


@pytest.mark.slow
def test_the_hourly_pass_reads_only_the_histories_with_new_results(widgets, monkeypatch):
    widgets.flake("Rope.Rotate", "Pool.Trim", pattern="F.F")
    widgets.wait(hours=1)
    read, histories = [], auto_disable._histories
    monkeypatch.setattr(auto_disable, "_histories", lambda repo, tests: read.extend(tests) or histories(repo, tests))
    widgets.wait(hours=1)
    assert not read
    widgets.ci(widgets.pull(), gfx942=gtest_log("Pool.Trim", tests=()))
    widgets.wait(hours=1)
    assert set(read) == {"Pool.Trim"}


def test_the_dashboards_listing_is_made_again_only_if_a_push_can_change_it(project, monkeypatch):
    widgets = project({"NEWS": "old\n", "gpu_test.cpp": "TEST(Gpu, Copy) {}\n"})
    push(widgets, {"NEWS": "the bot now knows the repository\n"})
    made, dated = [], inventory.dated
    monkeypatch.setattr(inventory, "dated", lambda *arguments: made.append(1) or dated(*arguments))
    records = widgets.stage.server.runtime.records(widgets.repo.id)
    for files, tests, times in (
        ({"NEWS": "SKIP this TEST\n"}, {"Legacy.Tiles"}, 0),
        ({"gpu_test.cpp": "TEST(Gpu, Copy) { GTEST_SKIP(); }\n"}, {"Legacy.Tiles", "Gpu.Copy"}, 1),
        ({"gpu_test.cpp": None}, {"Legacy.Tiles"}, 2),
    ):
        push(widgets, files)
        listing = records.get(inventory.Listing, "main")
        assert (listing.sha, {line.test for line in listing.lines}, len(made)) == (widgets.repo.head(), tests, times)


def test_the_ranking_of_flaky_tests_is_the_same_whether_all_are_counted_or_only_the_new(widgets, monkeypatch):
    monkeypatch.setattr(flakes, "QUICK_SECONDS", -1)
    widgets.flake("Rope.Rotate", pattern="F.")
    widgets.wait(hours=1)
    runtime = widgets.stage.server.runtime
    first = runtime.records(widgets.repo.id).get(flakes.Ranking, flakes.USUAL_DAYS)
    widgets.land(gfx942=gtest_log("Pool.Trim", tests=()))
    widgets.wait(hours=1)
    kept = runtime.records(widgets.repo.id).get(flakes.Ranking, flakes.USUAL_DAYS)
    whole = flakes.ranking(runtime, widgets.repo.id, flakes.USUAL_DAYS + 1, kept.mass_failure)
    assert kept.whole_at == first.whole_at and len(kept.flakes) == 2
    assert (kept.flakes, kept.platforms) == (whole.flakes, whole.platforms)
