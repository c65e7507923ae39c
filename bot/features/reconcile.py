"""Keeps disables true to the repository. A push or a reconciliation looks only at those that may have changed."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime, timedelta

from bot.context.repo import Repo
from bot.events import CommitRead, PullChanged, Pushed, ReadElsewhere, Reconcile
from bot.features import checking, restoring
from bot.github import Rejected
from bot.model.disable import Disable, State
from bot.model.enable import EnablePull
from bot.model.history import grouped
from bot.pulls import branches, failing_jobs, footprints, lifecycle, open_evidence, tracking_issues
from bot.pulls.footprints import Footprint, Ledger
from bot.pulls.in_force import Readings
from bot.pulls.isolation import Isolation
from bot.store import new_results
from bot.store.disables import stamp_of

MERGEABILITY_SECONDS = 20  # how long GitHub may take to find out whether a PR conflicts
# A change in another file can matter too, as when a script stops reading a list, so every disable gets its turn.
TURN = timedelta(days=1)
MIN_TURNS = 25  # in one hour
LISTING_OVERLAP = timedelta(minutes=15)  # the server's clock may be ahead of GitHub's
SAVE_EVERY = 25


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.action in ("closed", "reopened", "edited") and (disable := repo.disables.get(event.number)):
        with Isolation(repo) as isolation, isolation.of(disable.number):
            disable, _ = lifecycle.catch_up(repo, disable)
            if disable.state is State.PROPOSED and disable.needs_sync:
                disable = checking.check(repo, disable, Readings(repo)).disable
            tracking_issues.show(repo, disable)
    elif event.action == "closed" and event.merged:
        repo.records.delete(EnablePull, event.number)


def delete_merged_branch(repo: Repo, event: PullChanged) -> None:
    """Delete the bot's own branch once it is merged, unless someone has pushed to it since."""
    is_ours = event.head_repository_id == repo.ref.id and event.head_branch.startswith(branches.BRANCH_PREFIX)
    was_merged = event.action == "closed" and event.merged
    if is_ours and was_merged and repo.github.commits.head(event.head_branch) == event.head_sha:
        repo.github.commits.delete_branch(event.head_branch)


def on_push(repo: Repo, event: Pushed) -> None:
    key = footprints.key_of(repo.branch(event.branch))
    with Isolation(repo) as isolation, Ledger(repo) as ledger:
        ledger.take_stock()
        if key not in ledger.followed_branches():
            return
        ledger.advance(key)
        round_ = _Round(repo, ledger, isolation)
        round_.go(round_.check, lambda footprint: footprint.is_touched and key in footprint.branches)
        if round_.has_made_due:
            repo.later(Reconcile(repo=repo.ref))
        if round_.is_undecided and not event.settled:
            repo.later(event.model_copy(update={"settled": True}), MERGEABILITY_SECONDS)


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    with Isolation(repo) as isolation, Ledger(repo) as ledger:
        ledger.take_stock()
        for key in ledger.followed_branches():
            with isolation.of():
                ledger.advance(key)
        if proposed := repo.disables.proposed():
            _notice_changed_pulls(repo, ledger, proposed)
            _notice_new_results(repo, ledger, proposed)
        _take_turns(repo, ledger, {disable.number for disable in proposed})
        round_ = _Round(repo, ledger, isolation)
        round_.go(round_.visit, lambda own: own.needs_visit or own.is_touched or own.has_failed)


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.branch:
        own = repo.disables.proposed(observed=repo.branch(event.branch))
        _show_results(repo, repo, own, event.sha)


def on_results_elsewhere(repo: Repo, event: ReadElsewhere) -> None:
    observed = repo.branch(event.branch).model_copy(update={"repo_id": event.sender_id})
    if received := repo.disables.proposed(observed=observed):
        _show_results(repo, repo.of(observed), received, event.sha)


def _show_results(repo: Repo, sender: Repo, proposed: Collection[Disable], sha: str) -> None:
    tested = {run.test for run in sender.history.test_runs_at(sha)} if proposed else set()
    with Isolation(repo) as isolation:
        for disable in proposed:
            if not tested.isdisjoint(disable.watched):
                with isolation.of(disable.number):
                    open_evidence.keep_current(repo, repo.disables.get(disable.number) or disable)


def _notice_changed_pulls(repo: Repo, ledger: Ledger, proposed: Collection[Disable]) -> None:
    """One listing makes up for the lost webhooks of all open PRs."""
    now, since = repo.now(), ledger.record.listed_at
    changed = {disable.number for disable in proposed}
    if since and now - since < TURN:
        with suppress(Rejected):
            changed &= {issue.number for issue in repo.github.issues.changed_since(since - LISTING_OVERLAP)}
    ledger.ask_for_visits(changed)
    ledger.record.listed_at = now


def _notice_new_results(repo: Repo, ledger: Ledger, proposed: Collection[Disable]) -> None:
    """The results of other PRs count in a PR's table too, and no event brings those."""
    database, earlier = repo.runtime.database, ledger.record.results
    marks = {}
    for sender, own in grouped(proposed, lambda disable: disable.request.observed.repo_id).items():
        marks[sender] = new_results.mark(database, sender, repo.now())
        tested = new_results.tests_since(database, sender, earlier[sender]) if sender in earlier else None
        ledger.ask_for_visits(one.number for one in own if tested is None or not tested.isdisjoint(one.watched))
    ledger.record.results = marks


def _take_turns(repo: Repo, ledger: Ledger, proposed: Collection[int]) -> None:
    """An open PR has its turn even on a quiet branch, because its results age and its logs must be kept."""
    followed, due = ledger.record.of, repo.now() - TURN
    waiting = sorted(
        (footprint.checked_at, number)
        for number, footprint in followed.items()
        if footprint.checked_at and footprint.checked_at <= due and footprint.branches
        if number in proposed or footprint.is_watching or ledger.has_moved_since_check(footprint)
    )
    for _, number in waiting[: max(MIN_TURNS, len(followed) // 12)]:
        followed[number].needs_visit = followed[number].is_touched = ledger.is_changed = True


class _Round:
    """One job's way through the disables that need work."""

    def __init__(self, repo: Repo, ledger: Ledger, isolation: Isolation) -> None:
        self._repo, self._ledger, self._isolation, self._readings = repo, ledger, isolation, Readings(repo)
        self._shown: set[tuple[str, State, datetime | None]] = set()
        self.is_undecided = self.has_made_due = False

    def _place_in_line(self, number: int) -> tuple[float, bool, int]:
        """A disable at which a job was stopped goes last in the next, so that it cannot keep the others waiting.

        Of two ended disables whose entry is back, the later one goes first, and so is the one that is followed again.
        """
        own = self._ledger.record.of[number]
        return own.tried_at.timestamp() if own.tried_at else 0, own.is_watching, -number if own.is_watching else number

    def go(self, work: Callable[[Disable, Footprint], Disable], is_due: Callable[[Footprint], bool]) -> None:
        repo, followed = self._repo, self._ledger.record.of
        due = sorted((number for number, own in followed.items() if is_due(own)), key=self._place_in_line)
        for done, number in enumerate(due, 1):
            footprint, self._ledger.is_changed = followed[number], True
            if not (before := repo.disables.get(number)):  # it has expired, or cannot be read
                del followed[number]
                continue
            footprint.tried_at = repo.now()
            with self._isolation.of(number):
                if (after := work(before, footprint)) != before:
                    footprint.stamp = stamp_of(after)
                footprint.tried_at = None
            if number in self._isolation.stuck:
                footprint.is_touched, footprint.has_failed = False, True
            if done % SAVE_EVERY == 0:
                self._ledger.save()

    def visit(self, disable: Disable, footprint: Footprint) -> Disable:
        repo, conflicts = self._repo, False
        if disable.state is State.PROPOSED:
            failing_jobs.keep_logs(repo, disable.request)
            disable, pull = lifecycle.catch_up(repo, disable)
            disable, conflicts = open_evidence.keep_current(repo, disable, pull), pull.mergeable is False
        is_changed = footprint.meaning != footprints.meaning_of(disable)
        if footprint.is_touched or footprint.has_failed or is_changed or conflicts:
            disable = self.check(disable, footprint)
        if (tracker := (disable.request.tracker, disable.state, disable.restored_at)) not in self._shown:
            tracking_issues.show(repo, disable)
            self._shown.add(tracker)
        footprint.needs_visit = False
        if disable.state in (State.CLOSED, State.WITHDRAWN):
            del self._ledger.record.of[disable.number]
        return disable

    def check(self, disable: Disable, footprint: Footprint) -> Disable:
        repo, before = self._repo, disable
        footprint.is_touched = True  # until this has ended well
        disable = restoring.follow_again(repo, disable, self._readings)
        has_turn = bool(footprint.checked_at and footprint.checked_at <= repo.now() - TURN)
        checked = checking.check(repo, disable, self._readings, footprint.paths, has_turn)
        disable, ended = checked.disable, restoring.candidates(repo, checked.disable)
        if disable == before and (ended or disable.restored_at):  # a job may have been stopped before it showed that
            tracking_issues.show(repo, disable)
        keys = footprints.branches_of(disable) if disable.is_live or ended else []
        for key in keys:  # later changes are counted from the very commits that were just read
            self._ledger.advance(key)
        # A test that was deleted is in no file now, and may come back to the one that it was in.
        earlier = [*footprint.paths, *(file for change in ended for file in change.files)] if ended else []
        footprint.paths = sorted(set(map(footprints.storable, [*checked.paths, *earlier])))
        footprint.branches, footprint.names, footprint.is_watching = keys, checked.names, bool(ended)
        footprint.meaning = footprints.meaning_of(disable)
        if has_turn or not footprint.checked_at or disable.state is not State.PROPOSED:
            footprint.checked_at = repo.now()
        # A merge that only now came to light has not been compared with the branch.
        is_merged_now = before.state is State.PROPOSED and disable.state is State.DISABLED
        footprint.is_touched = checked.is_undecided or is_merged_now
        footprint.has_failed = disable.state is State.PROPOSED and disable.needs_sync
        self.is_undecided |= checked.is_undecided
        self.has_made_due |= bool(before.source and not disable.source)
        return disable
