"""Goes through the bot's PRs that have changed since the last search, and looks for what the database lacks.

The place that the search has reached is stored beside the disables. So a restored database goes back to the time of its
backup, and an empty one to the beginning, with nobody having to say that either has happened.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

import structlog

from bot import markers
from bot.context.repo import Repo
from bot.events import (
    Commented,
    CommitRead,
    IssueChanged,
    Proposed,
    PullChanged,
    Pushed,
    ReadElsewhere,
    Reconcile,
    RepoEvent,
)
from bot.features.rediscovery import adoption, texts, trackers, trials
from bot.github import Suspended, Unavailable
from bot.github.issues import ListedIssue
from bot.model.disable import Disable, State
from bot.model.enable import EnablePull
from bot.model.record import Record, Retention, Stored
from bot.pulls.branches import BRANCH_PREFIX
from bot.store import DATABASE_TROUBLE, Database
from bot.store.records import UnreadableRecord
from bot.wording import say

PATIENT_ATTEMPTS = 3  # after these, a PR goes behind the others, and is judged without blame, which may time out
MAX_ATTEMPTS = 24
SENDER_WAIT = timedelta(minutes=10)  # for the list of repositories to be made again

_ABOUT_DISABLES = (Commented, CommitRead, IssueChanged, Proposed, PullChanged, Pushed, ReadElsewhere)
_PASSING = (Unavailable, Suspended, *DATABASE_TROUBLE)  # these say nothing about one PR, and end the job

log = structlog.get_logger()


@dataclass
class _Progress:
    """How this process has fared with a repository."""

    finished_at: datetime | None = None
    failures: int = 0


_searched: WeakKeyDictionary[Database, dict[int, _Progress]] = WeakKeyDictionary()


class Lead(Stored):
    """A PR that needs a closer look."""

    number: int
    trial_of: int = 0
    is_open: bool = True
    attempts: int = 0  # that failed
    waits_until: datetime | None = None  # for the repository in which its tests failed


class Search(Record):
    kind = "pull_search"
    retention = Retention.UNTIL_DELETED

    since: datetime | None = None  # by GitHub's clock; each earlier change has been listed
    seen: list[str] = []  # digests of what was listed with exactly that time
    leads: list[Lead] = []
    finished_at: datetime | None = None


def _progress(repo: Repo) -> _Progress:
    return _searched.setdefault(repo.runtime.database, {}).setdefault(repo.ref.id, _Progress())


def on_reconcile(repo: Repo, event: RepoEvent) -> None:
    progress, search = _progress(repo), _stored(repo)
    may_be_restored = not progress.finished_at or not search.finished_at or search.finished_at < progress.finished_at
    try:
        if search.finished_at and may_be_restored:
            _tell(repo, "updated_note", trackers.catch_up(repo, search.finished_at))
        _list(repo, search)
        has_found = _follow_leads(repo, search)
    except Unavailable as error:
        # Other work waits for the first search, but a list that GitHub keeps failing on must not stop it for good.
        progress.failures += 1
        if may_be_restored and progress.failures <= PATIENT_ATTEMPTS:
            raise
        log.warning("the search for disables broke off, and goes on at the next check", cause=str(error))
        return
    search.finished_at = progress.finished_at = repo.now()
    repo.records.put(search)
    if has_found and not isinstance(event, Reconcile):
        repo.later(Reconcile(repo=repo.ref))


def before_first_job(repo: Repo, event: RepoEvent) -> None:
    """A process may have started on a restored database, whose old requests must not be pushed over newer ones.

    Where a person is waiting, only the PR that they are on is looked at.
    """
    if (
        not isinstance(event, _ABOUT_DISABLES)
        or _progress(repo).finished_at
        or _progress(repo).failures > PATIENT_ATTEMPTS
    ):
        return
    try:
        if isinstance(event, Commented):
            if event.thread.is_pull and event.thread.opener == repo.bot:
                _follow_one(repo, event.thread.number)
        elif isinstance(event, PullChanged):
            if event.action in ("closed", "reopened", "edited") and event.head_branch.startswith(BRANCH_PREFIX):
                _follow_one(repo, event.number)
        elif repo.config.enabled and (
            repo.config.automatic.enabled or repo.disables.live()
        ):  # else nothing can go wrong
            on_reconcile(repo, event)
    except _PASSING:
        raise
    except Exception as error:  # the job has its own work to do, and the hourly search reports what is wrong
        _progress(repo).failures += 1
        log.info("the search for disables is put off", cause=repr(error))


def _stored(repo: Repo) -> Search:
    with suppress(UnreadableRecord):  # it is safe to start again
        return repo.records.get(Search, "latest") or Search(key="latest")
    return Search(key="latest")


def _list(repo: Repo, search: Search) -> None:
    """Each request starts from the latest time seen, since pages by number shift when a PR changes meanwhile."""
    page = 1
    while True:
        listed, has_more = repo.github.issues.changed_by(repo.bot, search.since, page)
        new = [item for item in listed if _digest(item) not in search.seen]
        known = {lead.number for lead in search.leads}
        search.leads += [lead for item in new if item.number not in known and (lead := _lead(repo, item))]
        latest = max((item.updated_at for item in listed), default=search.since)
        page, seen = (page + 1, search.seen) if latest == search.since else (1, [])
        search.seen = list(dict.fromkeys([*seen, *(_digest(item) for item in listed if item.updated_at == latest)]))
        search.since = latest
        if has_more or search.leads:
            repo.records.put(search)
        if not has_more:
            return


def _digest(item: ListedIssue) -> str:
    return markers.digest(item.number, item.updated_at, item.state, item.body)


def _lead(repo: Repo, item: ListedIssue) -> Lead | None:
    """Decides without a request, because on an ordinary day the database knows all of them."""
    if item.pull_request is None or item.author != repo.bot:
        return None
    key, lead = texts.key_of(item.body), Lead(number=item.number, is_open=item.is_open)
    if trial := texts.trial_of(key):
        return None if trials.is_known(repo, item.number, trial) else lead.model_copy(update={"trial_of": trial.first})
    sealed, is_dropped = adoption.sealed_in(repo, item.body), not (item.is_open or item.pull_request.get("merged_at"))
    if stored := repo.disables.get(item.number):
        is_back = stored.state in (State.CLOSED, State.WITHDRAWN) and not is_dropped
        return lead if is_back or (not is_dropped and adoption.differs(stored, sealed)) else None
    if is_dropped:
        is_recent = repo.now() - item.updated_at < timedelta(days=repo.config.automatic.closed_days)
        return lead if is_recent and texts.cause_of(key) in ("flaky", "broken") else None
    if sealed and sealed.request.action == "enable":
        return (
            lead if item.is_open and texts.comment_of(key) and not repo.records.get(EnablePull, item.number) else None
        )
    return lead


def _follow_leads(repo: Repo, search: Search) -> bool:
    """Returns True if a disable was found or changed. Trials come after the disables that they belong to."""
    has_found, unreadable = False, repo.disables.unreadable() if search.leads else []
    for lead in sorted(search.leads, key=lambda own: (own.attempts // PATIENT_ATTEMPTS, own.trial_of > 0, own.number)):
        if lead.trial_of and any(other.number == lead.trial_of for other in search.leads):
            continue
        try:
            has_found |= lead.number not in unreadable and _follow(repo, lead)
            search.leads.remove(lead)
        except _PASSING:
            lead.attempts += 1
            raise
        except trials.BeingOpened:
            continue
        except adoption.SenderUnknown:
            if not any(other.waits_until for other in search.leads):
                repo.later(Reconcile(repo=repo.ref), SENDER_WAIT.total_seconds())
            lead.waits_until = lead.waits_until or repo.now() + SENDER_WAIT
        except Exception as error:  # one PR must not keep the others from being found
            lead.attempts += 1
            is_final = isinstance(error, adoption.NotUnderstood) or lead.attempts >= MAX_ATTEMPTS
            log.warning("a PR of the bot's is not followed", pull=lead.number, final=is_final, cause=repr(error))
            text = say("rediscovery", "not_understood" if is_final else "not_read", number=lead.number)
            repo.note("failed", text, f"{repo.url}/pull/{lead.number}")
            if is_final:
                search.leads.remove(lead)
        finally:
            repo.records.put(search)
    return has_found


def _follow_one(repo: Repo, number: int) -> None:
    if (item := repo.github.issues.listed(number)) and (lead := _lead(repo, item)) and not lead.trial_of:
        _follow(repo, lead)


def _follow(repo: Repo, lead: Lead) -> bool:
    stored = repo.disables.get(lead.trial_of or lead.number)
    if lead.trial_of and not lead.is_open and not (stored and stored.is_live):
        return False
    pull = repo.github.pulls.dated(lead.number)
    if pull.author != repo.bot or pull.head_repository_id != repo.ref.id:
        return False
    if lead.trial_of:
        key = texts.trial_of(texts.key_of(pull.body))
        is_new = key and not trials.is_known(repo, pull.number, key)
        return _tell(repo, "trial_note", trials.rejoin(repo, pull, key) if key and is_new else [])
    if stored:
        return _tell(repo, "updated_note", filter(None, [adoption.update(repo, stored, pull)]))
    may_wait = not lead.waits_until or repo.now() < lead.waits_until
    found = adoption.adopt(repo, pull, may_wait=may_wait, may_blame=lead.attempts < PATIENT_ATTEMPTS)
    return _tell(repo, "found_note", filter(None, [found]))


def _tell(repo: Repo, note: str, disables: Iterable[Disable]) -> bool:
    """Tells the operator, and returns whether there was anything to tell."""
    for disable in (found := list(disables)):
        log.warning("the database was behind GitHub on a disable, and has caught up", pull=disable.url)
        repo.of(disable.request.edited).note("done", say("rediscovery", note, disable=disable), disable.url)
    return bool(found)
