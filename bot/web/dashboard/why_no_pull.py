"""Why a test has no automatic PR. It is decided anew for each page, by the code that opens the PRs."""

from datetime import timedelta
from typing import NamedTuple

from bot.features.auto_disable import rules
from bot.features.auto_disable.decision import decide
from bot.features.auto_disable.explanation import Explainer
from bot.features.auto_disable.situation import Situation
from bot.model.history import TestRun, grouped
from bot.platforms import Platform
from bot.policy import reasons
from bot.store import History
from bot.store.history import MAX_NAME
from bot.web.dashboard.visit import RepoVisit
from bot.wording import Markdown, say


class Answer(NamedTuple):
    words: Markdown
    branch: str = ""
    platforms: tuple[Platform, ...] = ()
    has_pull: bool = False


def answers(here: RepoVisit, test: str, is_listed: bool = False) -> list[Answer]:
    """Nobody asks why a test has no PR if it is in a skip list and has no failure."""
    if here.frozen:
        return [Answer(say("reasons", "frozen", is_broken=bool(here.frozen.fault)))]
    if not (config := rules.stored(here.records)):
        return [Answer(say("reasons", "config_unread"))]
    days = max(here.days, config.automatic.flaky_days)
    [runs] = History(here.database, here.repo.id).test_runs_of([test[:MAX_NAME]], here.now - timedelta(days)).values()
    if not (failures := [run for run in runs if reasons.has_failed(run)]):
        return [] if is_listed else [Answer(say("reasons", "no_failure", days=days, branch=here.repo.default_branch))]
    branches = {run.job.branch or here.branch for run in failures}
    return [
        answer
        for branch in sorted(branches, key=lambda name: (name != here.branch, name))
        for answer in _on_branch(Situation(here.runtime, here.repo, branch, config), runs, here.branch)
    ]


def _on_branch(situation: Situation, runs: list[TestRun], chosen: str) -> list[Answer]:
    """Failures that are only in PRs are told once, under the branch that the visitor has chosen."""
    explainer = Explainer(situation)
    decisions = [own for own in decide(runs, situation) if own.failure.job.branch or situation.branch == chosen]
    decisions.sort(key=lambda own: (not own.failure.job.branch, str(own.platform)))
    found = [(own, explainer.reason_for(own)) for own in decisions]
    alike = grouped(found, lambda pair: explainer.words(pair[1], pair[0].platform, pair[0].test))
    return [
        Answer(words, situation.branch, tuple(own.platform for own, _ in same), same[0][1].why in reasons.WITH_PULL)
        for words, same in alike.items()
    ]


def of_search(here: RepoVisit) -> list[Answer]:
    """The answers for the test that a search names. The log has only the past, and leaves out failures in PRs."""
    if not (name := here.filters.q):
        return []
    [runs] = History(here.database, here.repo.id).test_runs_of([name], here.now - timedelta(here.days)).values()
    return answers(here, name) if any(map(reasons.has_failed, runs)) else []
