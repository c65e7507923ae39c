"""An issue that the bot opens once and then revises in place. What people write around its text stays."""

from bot import markers
from bot.context.repo import Repo
from bot.github import Issue
from bot.github.issues import REPORT
from bot.github.resource import MAX_TITLE
from bot.wording import Message, defused

_BLOCK = "state"


def find(repo: Repo, mark: str) -> Issue | None:
    return next((issue for issue in repo.github.issues.opened_by(repo.bot) if mark in issue.body), None)


def create(repo: Repo, mark: str, title: Message, text: str) -> Issue:
    body = f"{markers.block(_BLOCK, text)}\n\n{REPORT}\n{mark}"
    return repo.github.issues.create(defused(title)[:MAX_TITLE], body)


def revise(repo: Repo, number: int, text: str) -> bool:
    """Returns False, and changes nothing, if the issue is closed or gone."""
    if not (issue := repo.github.issues.one(number)) or not issue.is_open:
        return False
    if (body := markers.revise(issue.body, _BLOCK, text)) != issue.body:
        repo.github.issues.update(number, body=body)
    return True
