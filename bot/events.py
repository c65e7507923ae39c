"""The typed events that queued jobs carry. They are stored, so fields may be added but never changed."""

import re
from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from bot.github import Check, Job, Run, Status

# `jobs/slots.py` says how many jobs of each queue and lane run at once.
QueueName = Literal["command", "write", "summary", "log", "survey", "chore"]
KINDS: dict[str, type["Event"]] = {}
SUMMARY_LANES = 3

# The share of each rate limit that a job must leave unused.
FOR_NOTICES = 0.02
FOR_COMMANDS = 0.2
FOR_LIVE_WORK = 0.5


class RepoRef(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    full_name: str
    installation_id: int
    default_branch: str = ""  # Installation events do not include it.
    private: bool = True


class Event(BaseModel):
    """Only `command` and `write` jobs change disables. `log`, `survey` and `chore` jobs write nothing to GitHub."""

    model_config = ConfigDict(frozen=True)

    kind: ClassVar[str]  # The event is stored under this name.
    queue: ClassVar[QueueName] = "write"
    urgent: ClassVar[bool] = False  # A person is waiting for the result.
    reserve: ClassVar[float] = FOR_COMMANDS

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @property
    def lane(self) -> str:
        """The lanes of a queue take turns."""
        return "0"


class RepoEvent(Event):
    repo: RepoRef

    @property
    def lane(self) -> str:
        return str(self.repo.id if self.queue in ("command", "write") else self.repo.installation_id)


class Thread(BaseModel):
    """The comment that gave a command, and so the place for the answer."""

    model_config = ConfigDict(frozen=True)

    number: int
    is_pull: bool
    opener: str  # The login that opened the issue or pull request.
    comment_id: int
    review_thread: int = 0  # For a review comment, this is the id of its thread's first comment.
    url: str
    created_at: datetime
    sender: str


class Commented(RepoEvent):
    kind = "commented"
    queue = "command"
    urgent = True
    reserve = FOR_NOTICES

    thread: Thread
    body: str
    earlier_body: str = ""

    @property
    def lane(self) -> str:
        """A sweep can take minutes to choose its batch, and other commands do not wait for that."""
        return f"{self.repo.id}/sweep" if re.search(r"(?im)^\W*(?:@\S+\W+)?sweep\b", self.body) else super().lane


class PullChanged(RepoEvent):
    kind = "pull_changed"
    urgent = True
    reserve = FOR_NOTICES

    number: int
    action: str
    sender: str
    head_sha: str
    head_branch: str
    head_repository_id: int
    label: str = ""
    labels: tuple[str, ...] = ()
    merged: bool = False
    at: datetime | None = None


class IssueChanged(RepoEvent):
    kind = "issue_changed"

    number: int
    action: str
    sender: str


class Pushed(RepoEvent):
    kind = "pushed"

    branch: str
    sha: str
    created: bool = False
    settled: bool = False  # True on the second pass, after GitHub has computed which PRs conflict.


class JobFailed(RepoEvent):
    kind = "job_failed"
    queue = "log"

    job: Job
    tries: int = 0  # Earlier releases counted retries for a late log here.


class RunFinished(RepoEvent):
    kind = "run_finished"
    queue = "log"

    run: Run
    tries: int = 0  # This counts retries for artifacts.


class CheckFinished(RepoEvent):
    kind = "check_finished"
    queue = "log"

    check: Check
    tries: int = 0


class StatusFinished(RepoEvent):
    kind = "status_finished"
    queue = "log"

    sha: str
    status: Status
    branches: tuple[str, ...] = ()  # These are the repository's own branches that contain the commit.
    tries: int = 0


class Installed(RepoEvent):
    kind = "installed"
    queue = "survey"
    reserve = FOR_LIVE_WORK


class RepositoryChanged(RepoEvent):
    kind = "repository_changed"

    action: str


class InstallationChanged(Event):
    kind = "installation_changed"

    installation_id: int
    action: str
    added: tuple[RepoRef, ...] = ()
    removed: tuple[int, ...] = ()


# The events below come from the bot itself.


class LogDue(RepoEvent):
    """A job's log is to be read, or tried again."""

    kind = "log_due"
    queue = "log"

    provider: str
    job: str
    sha: str
    pull: int = 0
    branch: str = ""
    tries: int = 0
    quiet: bool = False  # The job is from before the installation, so its results are not announced.


class CommitRead(RepoEvent):
    """History has new results for a commit."""

    kind = "commit_read"

    sha: str
    pull: int = 0
    branch: str = ""


class ReadElsewhere(RepoEvent):
    """History has new results for a commit of another repository, whose tests this one disables."""

    kind = "read_elsewhere"

    sender_id: int
    sha: str
    pull: int = 0
    branch: str = ""


class Breakage(BaseModel):
    """A test that passed at one commit of a branch, and failed at the next that was tested."""

    model_config = ConfigDict(frozen=True)

    branch: str
    good: str
    bad: str
    test: str
    runner: str = ""


class LookUp(RepoEvent):
    """A PR's summary was written without something that GitHub can tell."""

    kind = "look_up"
    queue = "log"

    pull: int
    revision: int = 0  # The summary used this revision of the copy of the open issues.
    breakages: tuple[Breakage, ...] = ()


class SummaryDue(RepoEvent):
    """More may be known about a PR's failures than its summary says."""

    kind = "summary_due"
    queue = "summary"

    pull: int
    look_up: bool = False  # GitHub may then be asked for the clues that are not stored.

    @property
    def lane(self) -> str:
        """A PR always has the same lane, so two jobs never write its summary at once."""
        return f"{self.repo.installation_id}/{self.pull % SUMMARY_LANES}"


class SweepDue(RepoEvent):
    """It is time for the weekly sweep."""

    kind = "sweep_due"
    queue = "command"

    @property
    def lane(self) -> str:
        return f"{self.repo.id}/sweep"


class StillWaiting(RepoEvent):
    """A command has waited for over a minute, or will."""

    kind = "still_waiting"
    queue = "command"
    reserve = 0

    comment: Commented
    until: datetime | None = None  # This is known only for a rate limit.

    @property
    def lane(self) -> str:
        return f"{self.repo.id}/notice"


class Proposed(RepoEvent):
    """A disable PR was opened, and the requester has been answered."""

    kind = "proposed"

    number: int


class TrackerReplaced(RepoEvent):
    """A command is giving a disable another tracker, and the old one is to be told."""

    kind = "tracker_replaced"

    before: str  # The disable as it was stored.


class BackportDue(RepoEvent):
    """Something has changed that affects a PR's backports."""

    kind = "backport_due"
    urgent = True
    reserve = FOR_NOTICES

    number: int


class RefreshInventory(RepoEvent):
    """The dashboard's copy of the disabled tests may be stale."""

    kind = "take_stock"
    queue = "survey"
    reserve = FOR_LIVE_WORK

    branch: str = ""  # Empty means every branch that the dashboard shows.
    deleted: bool = False  # A webhook said that the branch was deleted.


class Reconcile(RepoEvent):
    """The hourly reconciliation. It does work that has become due, and work that a missed webhook left undone."""

    kind = "upkeep"


class GaveUp(RepoEvent):
    """A job that someone asked for has failed, and will not be retried."""

    kind = "gave_up"
    queue = "command"
    urgent = True
    reserve = FOR_NOTICES

    number: int
    thread: Thread | None = None
    job_id: str
    cause: str


class Chore(Event):
    """A scheduled task that belongs to no repository."""

    kind = "chore"
    queue = "chore"

    name: str
