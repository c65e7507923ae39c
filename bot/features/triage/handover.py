"""Keeps the repository's state in one issue, where the config asks for that."""

from datetime import datetime, timedelta

from bot import markers
from bot.context.repo import Repo
from bot.events import CommitRead, Reconcile
from bot.features.triage import overview, own_issues
from bot.github import Rejected
from bot.model.record import Record, Retention
from bot.wording import Message, say

KEY = "issue"
MARK = markers.marker("handover")
CHECK_AFTER = timedelta(minutes=5)  # a branch's results come in bursts; reconciliation takes what this skips


class Handover(Record):
    kind = "handover"
    retention = Retention.UNTIL_DELETED

    issue: int = 0
    digest: str = ""
    checked_at: datetime | None = None


def is_kept_in(repo: Repo, number: int) -> bool:
    """That issue outlives any disable, so it must not become a tracker, which is closed when its tests run again."""
    return any(record.issue == number for record in repo.records.all(Handover))


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.branch and repo.config.handover.issue:
        record = repo.records.get(Handover, KEY) or Handover(key=KEY)
        if not record.checked_at or repo.now() - record.checked_at >= CHECK_AFTER:
            _keep_current(repo, record)


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    record = repo.records.get(Handover, KEY)
    if repo.config.handover.issue:
        _keep_current(repo, record or Handover(key=KEY))
    elif record:
        if record.issue:  # it must not go on showing an old state
            own_issues.revise(repo, record.issue, say("handover", "stopped"))
        repo.records.delete(Handover, KEY)


def _keep_current(repo: Repo, record: Handover) -> None:
    """An issue that a person closed stays closed and unchanged, until someone reopens it."""
    if not record.issue and (found := own_issues.find(repo, MARK)):
        record.issue = found.number
    if not record.issue and repo.config.dry_run:
        return
    text = say("handover", "issue", state=overview.text_of(repo, record.issue))
    if (digest := markers.digest(text)) != record.digest:
        try:
            if not record.issue:
                record.issue = own_issues.create(repo, MARK, Message("handover", "title"), text).number
                record.digest = digest
            elif own_issues.revise(repo, record.issue, text):
                record.digest = digest
        except Rejected as error:  # for example, the repository has no issues
            repo.note("failed", say("handover", "refused", error=str(error)))
            record.digest = digest
    record.checked_at = repo.now()
    repo.records.put(record)
