"""The GPU runs that a repository's trials and sweeps may use in a day."""

from datetime import datetime

from bot.context.repo import Repo
from bot.model.record import Record, Retention


class RerunBudget(Record):
    """When the repository's trials used CI in the last day."""

    kind = "probe_runs"
    retention = Retention.WITH_HISTORY

    at: list[datetime] = []


def _recent(repo: Repo) -> list[datetime]:
    budget = repo.records.get(RerunBudget, "day")
    return [at for at in budget.at if at > repo.days_ago(1)] if budget else []


def is_left(repo: Repo) -> bool:
    return len(_recent(repo)) < repo.config.reenable.runs_per_day


def spend(repo: Repo) -> bool:
    """Take one run from the day's budget. Returns False if none is left."""
    if not is_left(repo):
        return False
    repo.records.put(RerunBudget(key="day", at=[*_recent(repo), repo.now()]))
    return True
