"""What the bot did, or declined to do, and why."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.store.database import Database
from bot.store.tables import Words, activity

Outcome = Literal["done", "declined", "failed"]


@dataclass(frozen=True)
class Entry:
    at: datetime
    outcome: Outcome
    text: str  # Markdown, with foreign text escaped
    url: str = ""


class Activity:
    def __init__(self, database: Database, repo_id: int) -> None:
        self._database, self._repo_id = database, repo_id

    def add(self, entry: Entry) -> None:
        """Add the entry unless a recent one says the same, as hourly reconciliation would repeat itself."""
        if not any((old.text, old.url) == (entry.text, entry.url) for old in self.latest(50)):
            self._database.execute(sa.insert(activity).values(repo_id=self._repo_id, **asdict(entry)))

    def latest(self, most: int, words: Iterable[str] = ()) -> list[Entry]:
        """The newest entries whose text has all of these words, in any case."""
        text = sa.func.replace(activity.c.text, "\\", "", type_=Words)  # without Markdown's escapes
        query = sa.select(activity.c.at, activity.c.outcome, activity.c.text, activity.c.url)
        query = query.where(*(text.icontains(word.replace("\\", ""), autoescape=True) for word in words))
        query = query.where(activity.c.repo_id == self._repo_id).order_by(activity.c.at.desc(), activity.c.id.desc())
        return [Entry(**row._asdict()) for row in self._database.rows(query.limit(most))]
