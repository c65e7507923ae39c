"""Which entries make a disable needless, and how sure one can be of that."""

from bot.exclusions import choosing, scope
from bot.exclusions.drafting import Draft, message
from bot.exclusions.mechanism import Ask, Entry
from bot.exclusions.model import Choice, Test
from bot.exclusions.offering import insisted_on, is_among, offers_for
from bot.exclusions.repository import Repository
from bot.exclusions.subjects import containers_of, entries_for, subject_of


def entries_that_count(draft: Draft, ask: Ask) -> list[Entry]:
    """What keeps the test from running already. With `force`, nothing does until it would be written twice."""
    if draft.request.force:
        return []
    subject = ask.subject
    found = entries_for(draft.repo, subject)
    if len(containers := containers_of(draft.repo, subject)) == 1:
        found += entries_for(draft.repo, subject_of(draft.repo, Test(containers[0], literal=True)))
    if subject.is_pattern:  # an entry for one of its tests does not cover the others
        found = [(way, entry) for way, entry in found if holds_pattern(entry, subject.name)]
    return [entry for _, entry in found if not entry.still_runs and not _is_for_other_jobs(draft.repo, entry, ask)]


def _is_for_other_jobs(repo: Repository, entry: Entry, ask: Ask) -> bool:
    """Whether the asker, a rule or the failing job points to another file than this list's."""
    if not entry.per_job:
        return False
    if files := insisted_on(repo, ask)[0]:
        return not is_among(entry.file, files)
    jobs = ask.request.jobs
    if not jobs or choosing.job_reads(repo, entry.file, jobs):
        return False
    return any(choosing.job_reads(repo, offer.file, jobs) for _, offer in offers_for(repo, ask)[0])


def note_entries(draft: Draft, ask: Ask, entries: list[Entry]) -> None:
    """After a failure, an entry proves nothing: the run was older than it, or the job does not heed it."""
    name, jobs = ask.subject.name, ask.request.jobs
    entries = [entry for entry in entries if scope.both(entry.platforms, ask.platforms)]
    per_job = all(entry.per_job for entry in entries)
    facts = {"test": name, "platforms": ask.platforms, "entries": entries[:3]}
    draft.notes.append(
        message("off_yet_failed", **facts, jobs=jobs) if jobs else message("already_off", **facts, per_job=per_job)
    )
    if jobs and per_job:
        others = {offer.file for _, offer in offers_for(draft.repo, ask)[0]} - {entry.file for entry in entries}
        draft.choices += [Choice(name, file) for file in sorted(others)]


def holds_pattern(entry: Entry, pattern: str) -> bool:
    return entry.matching.names(entry.test, pattern) or entry.matching.matches(entry.test, pattern)
