"""The GPU runs that a repository's trials and sweeps may use in a day."""

from datetime import datetime

from bot.context.repo import Repo
from bot.model.history import CiJob
from bot.model.record import Record, Retention


class RerunBudget(Record):
    """When the repository's trials used CI in the last day."""

    kind = "probe_runs"
    retention = Retention.WITH_HISTORY

    at: list[datetime] = []
    paid_for: dict[str, datetime] = {}  # a job that is stopped and starts again must not pay twice


def _recent(repo: Repo) -> RerunBudget:
    budget, since = repo.records.get(RerunBudget, "day") or RerunBudget(key="day"), repo.days_ago(1)
    paid_for = {run: at for run, at in budget.paid_for.items() if at > since}
    return RerunBudget(key="day", at=[at for at in budget.at if at > since], paid_for=paid_for)


def is_paid(repo: Repo, run: str) -> bool:
    return run in _recent(repo).paid_for


def is_left(repo: Repo, run: str = "") -> bool:
    """True if a run is left, or if the one with this name has been paid for."""
    budget = _recent(repo)
    return run in budget.paid_for or len(budget.at) < repo.config.reenable.runs_per_day


def spend(repo: Repo, run: str = "") -> bool:
    """Take one run from the day's budget, and a named one only once. Returns False if none is left."""
    if not is_left(repo, run):
        return False
    if run not in (budget := _recent(repo)).paid_for:
        paid_for = budget.paid_for | ({run: repo.now()} if run else {})
        repo.records.put(RerunBudget(key="day", at=[*budget.at, repo.now()], paid_for=paid_for))
    return True


def spend_on_rerun(repo: Repo, job: CiJob) -> bool:
    return spend(repo, f"{job.provider}:{job.external_id}")
