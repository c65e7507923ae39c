"""The GPU runs that a repository's trials and sweeps may use in a day."""

from datetime import datetime

from bot.context.repo import Repo
from bot.model.record import Record, Retention


class RerunBudget(Record):
    """When the repository's trials used CI in the last day."""

    kind = "probe_runs"
    retention = Retention.WITH_HISTORY

    at: list[datetime] = []


def spend(repo: Repo) -> bool:
    """Take one run from the day's budget. Returns False if none is left."""
    budget = repo.records.get(RerunBudget, "day") or RerunBudget(key="day")
    recent = [at for at in budget.at if at > repo.days_ago(1)]
    if len(recent) >= repo.config.reenable.runs_per_day:
        return False
    budget.at = [*recent, repo.now()]
    repo.records.put(budget)
    return True
