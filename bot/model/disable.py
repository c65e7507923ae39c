"""A requested change, what its edit came to, and the life of a disable from its PR until the test runs again."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal, Self

from pydantic import ConfigDict, Field

from bot import platforms, testnames
from bot.model.history import CiJob, TestRun, grouped
from bot.model.invocation import LoggedInvocation
from bot.model.record import Stored
from bot.platforms import Platform

MAX_DOUBLINGS = 6  # of the wait after a failed trial
MAX_FAILING_JOBS = 20

Action = Literal["disable", "enable"]
Cause = Literal["asked", "flaky", "broken", "backport"]


class _Value(Stored):
    model_config = ConfigDict(frozen=True)

    def _with(self, **fields: object) -> Self:
        return self.model_copy(update=fields)


class BranchRef(_Value):
    repo_id: int
    branch: str

    def sibling(self, branch: str) -> Self:
        """Another branch of the same repository."""
        return self._with(branch=branch)


class FailingJob(_Value):
    """A job in which a target failed. It stands for all the shards of its configuration."""

    name: str
    platform: str = "all"
    workflow: str = ""  # the path of its workflow file
    log: str = ""  # the key of its `LoggedInvocation`, or empty if its log says nothing about the request's branch

    @classmethod
    def best_of(cls, jobs: Iterable[CiJob], branch: str) -> Self:
        """The latest of these jobs, preferring one that failed while it ran the scripts of `branch`."""

        def has_log(job: CiJob) -> bool:
            return job.failed and not job.fork and job.branch in ("", branch)

        job = max(jobs, key=lambda job: (has_log(job), job.order))
        log = LoggedInvocation.key_of(job.ref) if has_log(job) else ""
        return cls(name=job.name, platform=str(job.platform), workflow=job.workflow_path, log=log)


class Target(_Value):
    """One test and its platforms, as they were asked for."""

    test: str
    on: list[str]
    literal: bool = False  # the name came from a log or an issue, so it is never a pattern
    container: str = ""  # the Bazel target or CTest test that it ran in
    may_widen: bool = False  # the whole container may be disabled if nothing narrower can be written
    logged_as: list[str] = []  # its names in logs, where those differ from what was typed
    jobs: list[FailingJob] = []
    framework: str = ""  # a `Framework`, if a trusted log shows which
    really_ran: bool = False  # the name came from a trusted log, so the test exists even if it is defined elsewhere
    ineffective: list[str] = []  # files in which the edit was tried, and did not stop the test

    @property
    def platforms(self) -> tuple[Platform, ...]:
        return tuple(map(platforms.from_stored, self.on))

    @property
    def log_names(self) -> list[str]:
        return self.logged_as or [self.test]

    def is_logged_in(self, run: TestRun) -> bool:
        return run.test in self.log_names or run.container in self.log_names

    def failed_in(self, failures: Iterable[TestRun], branch: str) -> Self:
        """The target with the jobs and the framework of those `failures` that are its own."""
        own = [
            run
            for run in failures
            if run.container in self.log_names or (run.test in self.log_names and self.container in ("", run.container))
        ]
        configurations = grouped((run.job for run in own), lambda job: job.configuration).values()
        jobs = [FailingJob.best_of(same, branch) for same in configurations]
        runners = {run.runner for run in own if run.test in self.log_names and not run.job.fork}
        known = {testnames.Framework.of_runner(runner) for runner in runners} - {testnames.Framework.UNKNOWN}
        return self._with(jobs=jobs[:MAX_FAILING_JOBS], framework=str(known.pop()) if len(known) == 1 else "")

    def only_if_defined(self) -> Self:
        """The target for a branch that may lack the test, where a log from elsewhere must not earn it an entry."""
        return self._with(really_ran=False, literal="*" not in self.test)

    def without_logs(self) -> Self:
        """The target for another branch, whose scripts may differ from those that its logs show."""
        return self._with(jobs=[job._with(log="") for job in self.jobs])


class AppliedChange(_Value):
    """What an edit does for one target. That may be more than was asked for."""

    target: Target
    subject: str  # the test, or the binary or pattern that holds it
    on: list[str] = Field(alias="off")
    files: list[str] = []
    widened: bool = False  # other tests change with it
    defined: bool = False  # the test's definition was found, so its disappearance ends the disable
    per_job: bool = False  # it is in a list that only some of the jobs on its platforms read

    @property
    def platforms(self) -> tuple[Platform, ...]:
        return tuple(map(platforms.from_stored, self.on))

    @property
    def watched(self) -> list[str]:
        """The names under which logs report the test, including its container if all of that was disabled."""
        container = [self.target.container] if self.widened and self.target.container else []
        return [*self.target.log_names, *container]

    def is_seen_in(self, run: TestRun) -> bool:
        """True if the run is about this change. A container that fails is logged only under the failing case."""
        return run.test in self.watched or (run.failed and run.container in self.watched)

    def is_about(self, test: str) -> bool:
        """True if `test`, which may be a pattern, names this change's test or its subject."""
        own = (self.target.test, self.subject, *self.watched)
        return any(testnames.matches(name, test) or testnames.matches(test, name) for name in own if name)

    def covers(self, test: str, platform: Platform, container: str = "") -> bool:
        """True if the change keeps this test from running on all of `platform`."""
        own = (self.target.test, *self.watched)
        is_named = any(testnames.matches(name, asked) for name in own for asked in (test, container) if asked)
        return is_named and any(disabled.covers(platform) for disabled in self.platforms)


class ChangeRequest(_Value):
    """A change described by its meaning, so that it can be made again on a newer base or on another branch."""

    action: Action
    observed: BranchRef  # has the CI results and the test definitions
    edited: BranchRef  # has the exclusion file and receives the PR; the same unless a rule sets `base`
    targets: list[Target] = Field(alias="items")
    reason: str = ""
    tracker: str = ""  # an issue's URL or a ticket
    files: list[str] = []
    jobs: list[str] = []  # the names of the jobs that the tests failed in
    force: bool = False
    undoing: bool = False  # reverts one disable, and leaves people's other entries alone
    stale_xfail: bool = False  # an enable that removes only the XFAIL terms for exactly its targets' platforms
    xfail: bool = False  # the entries are expected failures, so the tests still run
    submodule: str = ""  # the path at which the observed repository pins the edited one
    pinned: str = ""  # the submodule's commit that the failing jobs ran
    follows: str = ""  # the branch from which the submodule is bumped

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(target.test for target in self.targets))

    @property
    def platform_names(self) -> list[str]:
        return list(dict.fromkeys(name for target in self.targets for name in target.on))

    @property
    def edits_elsewhere(self) -> bool:
        return self.edited != self.observed

    @property
    def edits_other_repository(self) -> bool:
        return self.edited.repo_id != self.observed.repo_id

    @property
    def is_off_branch(self) -> bool:
        """True if the edit is in a submodule, on a branch that its bumps do not come from."""
        return self.follows not in ("", self.edited.branch)

    def with_targets(self, targets: Iterable[Target]) -> Self:
        return self._with(targets=list(targets))

    def with_tracker(self, tracker: str) -> Self:
        return self._with(tracker=tracker)

    def with_own_jobs(self) -> Self:
        """The request with the names of its targets' jobs."""
        return self._with(jobs=sorted({job.name for target in self.targets for job in target.jobs}))

    def with_files(self, files: Iterable[str]) -> Self:
        return self._with(files=list(files))

    def edited_on(self, branch: str) -> Self:
        """The same failures, with the edit on another branch."""
        return self._with(edited=self.edited.sibling(branch))

    def retargeted(self, branch: str) -> Self:
        """The request of a PR whose base is now `branch`. Tests that lived beside their list move with it."""
        edited = self.edited.sibling(branch)
        if self.edits_elsewhere or edited == self.edited:
            return self._with(edited=edited)
        return self._with(edited=edited, observed=edited, targets=[target.without_logs() for target in self.targets])

    def sent_to(self, edited: BranchRef, submodule: str = "", pinned: str = "") -> Self:
        """The same failures, with the edit in another repository."""
        return self._with(edited=edited, submodule=submodule, pinned=pinned, follows=edited.branch if submodule else "")

    def without_sender(self) -> Self:
        """The request as if it had been made in the edited repository, with no job known."""
        targets = [target._with(jobs=[]) for target in self.targets]
        return self._with(observed=self.edited, submodule="", pinned="", follows="", jobs=[], targets=targets)


def undoing(request: ChangeRequest, changes: Sequence[AppliedChange]) -> ChangeRequest:
    """The request that reverts these changes of a disable, and nobody else's entries."""
    distinct = {(change.subject, *change.on): change for change in changes}.values()
    return ChangeRequest(
        action="enable",
        observed=request.observed,
        edited=request.edited,
        targets=[Target(test=change.subject, on=change.on, logged_as=change.watched) for change in distinct],
        tracker=request.tracker,
        files=sorted({file for change in changes for file in change.files}),
        jobs=request.jobs,
        undoing=True,
        xfail=request.xfail,
        submodule=request.submodule,
        follows=request.follows,
    )


class State(StrEnum):
    PROPOSED = "proposed"
    DISABLED = "off"
    REENABLED = "back"  # the tests run again, or no longer exist
    ORPHANED = "orphaned"  # the edited branch was deleted
    CLOSED = "closed"  # by a person, without a merge
    WITHDRAWN = "withdrawn"  # by the bot


LIVE_STATES = (State.PROPOSED, State.DISABLED)
_UNMERGED_STATES = (State.PROPOSED, State.CLOSED, State.WITHDRAWN)


class TrialPull(_Value):
    """The PR that runs a disabled test again."""

    number: int
    url: str
    branch: str
    done: bool = False  # the bot has reported its result, and looks again only when CI has more to tell
    passed: bool = False
    opened_at: datetime | None = None
    bump: int = 0  # the PR in the observed repository that pins this one's commit, so that its CI runs the test
    bump_url: str = ""
    holds: list[tuple[int, str]] = []  # what the PR re-enables: the number and a subject of each disable that shares it
    left: list[str] = []  # this disable's subjects that are out of the trial, while its others go on
    earlier: list[str] = []  # the earlier heads of the PR and of its bump, whose runs still count
    pushed_at: datetime | None = None  # when the bot last replaced the PR's commit


class Dropped(_Value):
    """A test that a person took out of the bot's PR. It is respected like a closed PR."""

    change: AppliedChange
    at: datetime


class Lapsed(_Value):
    """A change that ended while others of its disable stayed in force."""

    change: AppliedChange
    at: datetime


class Arrival(_Value):
    """The first job of the observed repository that ran with an edit which was merged in another one."""

    url: str
    outcome: Literal["works", "fails", "unknown"]


class Move(_Value):
    """The one time that the edit was moved to another file, because the PR's CI still ran the test."""

    sha: str  # the head whose CI showed that
    seen: str  # Markdown that says what it showed
    announced: bool = False


class Disable(_Value):
    """A disable PR that the bot follows. Only the transitions below change it, and each returns a new value.

    Webhooks arrive late, twice and out of order, so a transition that does not apply returns the disable unchanged.
    """

    number: int  # of the PR, in the edited repository
    url: str
    branch: str  # the PR's head
    request: ChangeRequest = Field(alias="wish")
    applied: list[AppliedChange]  # the changes that are proposed or in force
    state: State = State.PROPOSED
    revision: int = 1  # goes up each time that the request changes
    synced_revision: int = 1  # the revision that the PR shows
    cause: Cause = "asked"
    requester: str = ""
    idempotency_key: str = Field(default="", alias="ask_key")
    origin: int = 0  # the PR or issue where it was asked for, or the PR that it is a backport of
    source: str = ""  # for a backport, the branch that it came from; re-enabling there makes it due here
    expires: bool = True  # False for the backport of a person's own disable
    opened_at: datetime
    merged_at: datetime | None = None
    ended_at: datetime | None = None
    base_files: str = ""  # a digest of the edited files before the edit, which shows when the base changes them
    evidence: str = ""  # a digest of the table of results in the PR
    move: Move | None = None
    given_up: bool = False  # no edit stops the test, the bot has said so, and people decide the rest
    failure_rate: float | None = None  # of all runs, as earlier releases measured it; too high to plan a trial by
    cautious_rate: float | None = None  # a lower bound, without the failures that led to the disable; None if unknown
    earlier_setbacks: int = 0  # the failed trials and relapses that its tests had before a relapse led to this disable
    wait_days: float = 0  # until the first trial; 0 leaves it to the config
    due_at: datetime | None = None
    pinned: bool = False
    trial: TrialPull | None = Field(default=None, alias="probe")
    trials: int = Field(default=0, alias="probes")
    failed_trials: int = Field(default=0, alias="failed_probes")
    in_persons_pull: bool = False  # the edit was committed to a person's own PR, which the bot otherwise leaves alone
    last_command: str = ""  # the idempotency key of the last command that changed the request
    dropped: list[Dropped] = []
    lapsed: list[Lapsed] = []
    restored_at: datetime | None = None  # when changes that had ended were last found in force again
    arrival: Arrival | None = None
    is_cut_off: bool = False  # its tests failed in another repository, which is out of reach now

    @property
    def automatic(self) -> bool:
        return self.cause in ("flaky", "broken")

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES

    @property
    def awaits_arrival(self) -> bool:
        return self.state is State.DISABLED and self.request.edits_other_repository and not self.arrival

    @property
    def needs_sync(self) -> bool:
        return self.synced_revision < self.revision

    @property
    def applied_request(self) -> ChangeRequest:
        """The request without the targets that needed no edit or were re-enabled since."""
        return self.request.with_targets(change.target for change in self.applied)

    @property
    def watched(self) -> list[str]:
        return [name for change in self.applied for name in change.watched]

    @property
    def setbacks(self) -> int:
        return self.earlier_setbacks + self.failed_trials

    @property
    def on_trial(self) -> list[AppliedChange]:
        """The changes that a trial reverts."""
        return [change for change in self.applied if not self.trial or change.subject not in self.trial.left]

    def is_about(self, tests: Iterable[str]) -> bool:
        return any(change.is_about(test) for test in tests for change in self.applied)

    def covers(self, test: str, platform: Platform, container: str = "") -> bool:
        return any(change.covers(test, platform, container) for change in self.applied)

    def wait(self, default_days: float) -> timedelta:
        """The time until the next trial, which doubles after each trial that fails and each relapse."""
        return timedelta(days=(self.wait_days or default_days) * 2 ** min(self.setbacks, MAX_DOUBLINGS))

    def undo(self, changes: Sequence[AppliedChange] = ()) -> ChangeRequest:
        """The request that reverts these changes, by default all of them, and nobody else's entries."""
        return undoing(self.request, changes or self.applied)

    def entry_moved(self, change: AppliedChange, files: list[str]) -> Self:
        moved = change.model_copy(update={"files": files})
        return self._with(applied=[moved if own == change else own for own in self.applied])

    # Transitions that follow the PR.

    def merged(self, at: datetime, default_days: float) -> Self:
        if self.state not in _UNMERGED_STATES:
            return self
        return self._with(
            state=State.DISABLED,
            merged_at=at,
            ended_at=None,
            due_at=at + self.wait(default_days) if self.expires else None,
        )

    def closed(self, at: datetime) -> Self:
        return self._with(state=State.CLOSED, ended_at=at) if self.state is State.PROPOSED else self

    def withdrawn(self, at: datetime) -> Self:
        return self._with(state=State.WITHDRAWN, ended_at=at) if self.state is State.PROPOSED else self

    def reopened(self) -> Self:
        return self._with(state=State.PROPOSED, ended_at=None) if self.state in _UNMERGED_STATES else self

    def amended(self, request: ChangeRequest) -> Self:
        """The request has changed before the merge, so the PR must be brought in line with it."""
        if self.state not in _UNMERGED_STATES or request == self.request:
            return self
        return self._with(request=request, revision=self.revision + 1)

    def retargeted(self, branch: str) -> Self:
        return self.amended(self.request.retargeted(branch))

    def synced(self, applied: Sequence[AppliedChange], base_files: str) -> Self:
        """The edit was made again, and the PR now shows the current request."""
        if self.state is not State.PROPOSED:
            return self
        return self._with(applied=list(applied), base_files=base_files, synced_revision=self.revision)

    def commanded(self, request: ChangeRequest, key: str, wait_days: float = 0) -> Self:
        """A person has changed the request, so what the bot concluded about the earlier edit no longer holds."""
        fresh = self.amended(request)._with(last_command=key, given_up=False, move=None)
        return fresh._with(wait_days=wait_days or self.wait_days)

    def with_dropped(self, changes: Iterable[AppliedChange], at: datetime) -> Self:
        return self._with(dropped=[*self.dropped, *(Dropped(change=change, at=at) for change in changes)])

    # Transitions that follow the PR's own CI.

    def moved(self, ineffective: Collection[AppliedChange], move: Move) -> Self:
        """These changes did not stop their tests, so they must be made again in other files."""
        if self.state is not State.PROPOSED or self.move:
            return self
        tried = {(change.target.test, change.target.container): change.files for change in ineffective}
        targets = [
            target._with(ineffective=[*target.ineffective, *tried.get((target.test, target.container), ())])
            for target in self.request.targets
        ]
        return self.amended(self.request.with_targets(targets))._with(move=move)

    def move_announced(self) -> Self:
        return self._with(move=self.move._with(announced=True)) if self.move else self

    def move_abandoned(self) -> Self:
        """A move that has not reached the PR is undone. One that has reached it stays."""
        if not self.move or not self.needs_sync:
            return self.move_announced()
        shown = {(change.target.test, change.target.container): change.target.ineffective for change in self.applied}
        targets = [
            target._with(ineffective=shown.get((target.test, target.container), target.ineffective))
            for target in self.request.targets
        ]
        return self._with(request=self.request.with_targets(targets), revision=self.revision - 1, move=None)

    def gave_up(self) -> Self:
        return self._with(given_up=True) if self.state is State.PROPOSED else self

    # Transitions that follow the repository.

    def reenabled(self, changes: Collection[AppliedChange], at: datetime) -> Self:
        """These changes are no longer in force. The disable ends with the last of its changes."""
        if self.state is not State.DISABLED:
            return self
        if remaining := [change for change in self.applied if change not in changes]:
            lapsed = [Lapsed(change=change, at=at) for change in self.applied if change in changes]
            rest = self._with(applied=remaining, lapsed=[*self.lapsed, *lapsed])
            return rest if rest.on_trial else rest._with(trial=None)
        return self._with(state=State.REENABLED, ended_at=at, trial=None)

    def orphaned(self, at: datetime) -> Self:
        return self._with(state=State.ORPHANED, ended_at=at, trial=None) if self.state is State.DISABLED else self

    def _ended(self) -> list[Lapsed]:
        if self.state not in (State.REENABLED, State.ORPHANED) or not self.ended_at:
            return self.lapsed
        return [*self.lapsed, *(Lapsed(change=change, at=self.ended_at) for change in self.applied)]

    def ended_since(self, since: datetime) -> list[AppliedChange]:
        return [lapsed.change for lapsed in self._ended() if lapsed.at >= since]

    def restored(self, changes: Collection[AppliedChange], at: datetime, default_days: float) -> Self:
        """These changes had ended, and are in force again. A due trial waits anew, or it would undo a revert."""
        if not (back := [lapsed.change for lapsed in self._ended() if lapsed.change in changes]):
            return self
        return self._with(
            state=State.DISABLED,
            applied=[*self.applied, *back] if self.state is State.DISABLED else back,
            lapsed=[lapsed for lapsed in self._ended() if lapsed.change not in changes],
            ended_at=None,
            restored_at=at,
            due_at=at + self.wait(default_days) if self.due_at and self.due_at <= at else self.due_at,
        )

    def branch_renamed(self, old: str, new: str, repo_id: int | None = None) -> Self:
        """The branch is in the edited repository, unless `repo_id` says otherwise."""
        gone = (repo_id or self.request.edited.repo_id, old)
        observed, edited = (
            ref.sibling(new) if (ref.repo_id, ref.branch) == gone else ref
            for ref in (self.request.observed, self.request.edited)
        )
        return self._with(request=self.request._with(observed=observed, edited=edited))

    def cut_off(self) -> Self:
        """The repository whose CI failed is out of reach, so the disable is followed in the edited one alone."""
        applied = [change._with(target=change.target._with(jobs=[]), defined=False) for change in self.applied]
        trial = self.trial._with(bump=0, bump_url="") if self.trial else None
        alone = self._with(request=self.request.without_sender(), applied=applied, lapsed=[], trial=trial)
        return alone._with(origin=0, arrival=None, is_cut_off=True)

    def arrived(self, arrival: Arrival) -> Self:
        return self._with(arrival=arrival)

    # Transitions towards re-enabling.

    def made_due(self, at: datetime) -> Self:
        return self._with(due_at=at) if self.state is State.DISABLED else self

    def source_reenabled(self, at: datetime) -> Self:
        """The tests run again on the branch that this disable was backported from."""
        return self._with(source="", due_at=at) if self.state is State.DISABLED and self.source else self

    def with_pin(self, pinned: bool) -> Self:
        return self._with(pinned=pinned, trial=None if pinned else self.trial)

    def trial_started(self, trial: TrialPull) -> Self:
        if self.state is not State.DISABLED or self.trial or self.pinned:
            return self
        return self._with(trial=trial, trials=self.trials + 1)

    def trial_finished(self, *, passed: bool = False) -> Self:
        return self._with(trial=self.trial._with(done=True, passed=passed)) if self.trial else self

    def trial_bumped(self, number: int, url: str) -> Self:
        return self._with(trial=self.trial._with(bump=number, bump_url=url)) if self.trial else self

    def trial_resumed(self) -> Self:
        """A job that runs the test has come after all."""
        return self._with(trial=self.trial._with(done=False)) if self.trial else self

    def trial_failed(self, at: datetime, default_days: float, subjects: Collection[str] = ()) -> Self:
        """The trial failed, was closed, or could not be opened. The next one waits twice as long.

        If only some `subjects` failed, the others stay in the trial. One trial doubles the wait once.
        """
        if self.state is not State.DISABLED:
            return self
        left = self.trial.left if self.trial else []
        trial = self.trial._with(left=sorted({*left, *subjects})) if self.trial and subjects else None
        failed = self._with(trial=trial, failed_trials=self.failed_trials + (not left))
        return failed._with(due_at=at + failed.wait(default_days), trial=trial if failed.on_trial else None)

    def trial_keeps(self, heads: Iterable[str], at: datetime) -> Self:
        """The trial PR is about to get another commit, and the runs of these heads go on counting."""
        if not self.trial:
            return self
        earlier = list(dict.fromkeys([*self.trial.earlier, *heads]))
        return self._with(trial=self.trial._with(earlier=earlier, pushed_at=at))

    def trial_holds(self, holds: Iterable[tuple[int, str]]) -> Self:
        return self._with(trial=self.trial._with(holds=list(holds))) if self.trial else self

    def trial_abandoned(self) -> Self:
        """The trial PR cannot go on, through no fault of these tests, so they are still due."""
        return self._with(trial=None)

    # Facts that the bot learns on the way.

    def with_tracker(self, tracker: str) -> Self:
        return self._with(request=self.request.with_tracker(tracker))

    def with_cautious_rate(self, rate: float | None) -> Self:
        return self._with(cautious_rate=rate)

    def with_evidence(self, digest: str) -> Self:
        return self._with(evidence=digest)

    def with_definitions(self, defined: Collection[Target]) -> Self:
        return self._with(applied=[change._with(defined=change.target in defined) for change in self.applied])
