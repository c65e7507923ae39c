"""A PR's title: as the config words it, or else in the form that the repository's recent PRs share."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from bot.context.repo import Repo
from bot.exclusions import Plan
from bot.github.errors import GitHubError
from bot.model.record import Record
from bot.platforms import Platform
from bot.policy import title_conventions
from bot.policy.title_conventions import Convention
from bot.pulls import template
from bot.store.records import UnreadableRecord

RECENT_PULLS = 50
FRESH_DAYS = 3
_SUMMARY = "{action} {tests} on {platforms}"


class LearnedTitles(Record):
    kind = "title_convention"  # a repository has one, with the key `recent`
    retention = timedelta(days=90)  # an old one still serves while GitHub cannot be asked

    convention: Convention
    learned_at: datetime


def prefetch(repo: Repo) -> None:
    repo.ahead.begin(_convention, repo)


def _convention(repo: Repo) -> Convention | None:
    """None if the config sets a title, or if the convention cannot be read. That never holds up a PR."""
    if "title" in repo.config.pull_request.model_fields_set:
        return None
    try:
        known = repo.records.get(LearnedTitles, "recent")
    except UnreadableRecord:
        known = None
    if known and known.learned_at > repo.days_ago(FRESH_DAYS):
        return known.convention
    try:
        pulls = repo.github.pulls.newest(RECENT_PULLS)
    except GitHubError:
        return known.convention if known else None
    by_people = (pull for pull in pulls if not pull.author.endswith("[bot]"))
    convention = title_conventions.learn(pull.title for pull in by_people if pull.is_open or pull.merged_at)
    repo.records.put(LearnedTitles(key="recent", convention=convention, learned_at=repo.now()))
    return convention


def title_for(repo: Repo, plan: Plan, platforms: Sequence[Platform], placeholders: Mapping[str, str]) -> str:
    if not (convention := repo.ahead.take(_convention, repo)):
        return template.title(repo.config.pull_request.title, placeholders)
    worded = title_conventions.title(
        convention,
        template.substitute(_SUMMARY, placeholders),
        ticket=placeholders["ticket"],
        component=plan.component,
        files=[edit.path for edit in plan.edits],
        vendors=[platform.vendor for platform in platforms],
    )
    return template.as_title(worded)
