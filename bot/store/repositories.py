"""The repositories that the App is installed on, by id, because names change."""

from typing import Any, Literal

import sqlalchemy as sa

from bot.events import RepoRef
from bot.model.record import Record, Retention
from bot.store.database import Database
from bot.store.records import Records
from bot.store.tables import records, repositories

State = Literal["active", "suspended", "archived", "removed"]
_ONE = sa.select(repositories).filter_by(id=sa.bindparam("id"))  # Every job begins with it.


class FormerName(Record):
    """An earlier name of the repository, which old links to its issues still use."""

    kind = "former_name"
    retention = Retention.UNTIL_DELETED


def _ref(row: sa.Row[Any]) -> RepoRef:
    return RepoRef.model_validate(row._asdict())


class Repositories:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, repo_id: int) -> RepoRef | None:
        return next(map(_ref, self._database.rows(_ONE, id=repo_id)), None)

    def if_active(self, repo_id: int) -> RepoRef | None:
        query = sa.select(repositories).where(repositories.c.id == repo_id, repositories.c.state == "active")
        return next(map(_ref, self._database.rows(query)), None)

    def active(self) -> list[RepoRef]:
        query = sa.select(repositories).where(repositories.c.state == "active").order_by(repositories.c.full_name)
        return [_ref(row) for row in self._database.rows(query)]

    def once_called(self, name: str) -> set[int]:
        """The ids of the repositories that have given this name up."""
        query = sa.select(records.c.repo_id).filter_by(kind=FormerName.kind, key=name.lower())
        ids = records.c.repo_id.in_(sa.select(repositories.c.id))  # With these, the primary key can be used.
        return {row.repo_id for row in self._database.rows(query.where(ids))}

    def save(self, repo: RepoRef, state: State = "active") -> None:
        if (old := self.get(repo.id)) and old.full_name != repo.full_name:
            Records(self._database, repo.id).put(FormerName(key=old.full_name.lower()))
        values = repo.model_dump() | {"state": state}
        self._database.execute(self._database.upsert(repositories, ["id"], values), **values)

    def set_state(self, state: State, *, installation_id: int, repo_id: int | None = None) -> None:
        chosen = [repositories.c.installation_id == installation_id, repositories.c.state != "removed"]
        if repo_id is not None:
            chosen.append(repositories.c.id == repo_id)
        self._database.execute(sa.update(repositories).where(*chosen).values(state=state))
