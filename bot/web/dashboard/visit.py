"""What a view works with: one request, from someone who may see what it asks for."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import Response

from bot.config import Config
from bot.config.schema import Automatic, Reenable
from bot.context.runtime import Runtime
from bot.events import RepoRef
from bot.features.dashboard_data import flakes
from bot.features.dashboard_data.frozen import Frozen
from bot.features.dashboard_data.inventory import InventoryState, Listing, Policy
from bot.lazy import cached_property
from bot.model.disable import Disable
from bot.platforms import Platform, UnknownPlatform
from bot.store import Database, Records
from bot.web import pages
from bot.web.dashboard import filters, rows
from bot.web.dashboard.filters import Filters
from bot.web.dashboard.rows import Row, joined
from bot.web.dashboard.sessions import Viewer


class Absent(Exception):
    """The page does not exist. The argument names a case in `problem.html.j2`."""


def whole_number(text: str, default: int, highest: int) -> int:
    return max(1, min(int(text) if text.isdecimal() and len(text) < 10 else default, highest))


@lru_cache(32)
def _rows(
    database: Database, repo_id: int, branch: str, _version: object, disables: tuple[str, ...]
) -> tuple[Row, ...]:
    """The branch's rows. They take most of a page's time, so they are cached until an argument changes."""
    listing = Records(database, repo_id).get(Listing, branch)
    return tuple(joined(listing, map(Disable.model_validate_json, disables)))


@dataclass
class Visit:
    runtime: Runtime
    request: Request
    viewer: Viewer | None
    can_sign_in: bool
    origin: str

    def page(self, name: str, /, status: int = 200, **facts: Any) -> Response:
        path, query = quote(self.request.scope["path"]), self.request.scope["query_string"].decode(errors="replace")
        return pages.page(
            name,
            status,
            login=self.viewer.login if self.viewer else "",
            sign_in=f"/sign-in?{urlencode({'next': f'{path}?{query}'.rstrip('?')})}" if self.can_sign_in else "",
            now=self.runtime.now(),
            **facts,
        )


class RepoVisit:
    def __init__(self, visit: Visit, repo: RepoRef) -> None:
        self._visit, self.repo, self.origin = visit, repo, visit.origin
        self.runtime, self.database, self.now = visit.runtime, visit.runtime.database, visit.runtime.now()
        self.history_days = visit.runtime.settings.history_days
        self.query = visit.request.query_params
        self.records = self.runtime.records(repo.id)
        self.root = f"/repos/{repo.full_name}"
        self.github_url = f"{visit.runtime.settings.github_url}/{repo.full_name}"
        self.branch = self.query.get("branch") or repo.default_branch
        self.days = whole_number(self.query.get("days", ""), flakes.USUAL_DAYS, self.history_days)

    @cached_property
    def config(self) -> Config:
        policy = self.records.get(Policy, Policy().key) or Policy()
        return Config(reenable=Reenable(enabled=policy.reenable), automatic=Automatic(mass_failure=policy.mass_failure))

    @cached_property
    def _inventories(self) -> dict[str, InventoryState]:
        return {state.key: state for state in self.records.all(InventoryState)}

    @cached_property
    def _disables(self) -> list[Disable]:
        return self.runtime.disables(self.repo.id).live()

    @cached_property
    def branches(self) -> list[str]:
        others = sorted({*self._inventories, *(disable.request.edited.branch for disable in self._disables)})
        return list(dict.fromkeys([self.repo.default_branch, *others]))

    @property
    def inventory_state(self) -> InventoryState | None:
        """The state of the branch's listing, or None if the branch has not been read yet."""
        if self.branch not in self._inventories and self.branch not in self.branches:
            raise Absent("no_branch")
        return self._inventories.get(self.branch)

    @cached_property
    def frozen(self) -> Frozen | None:
        return self.records.get(Frozen, "config")

    def rows_on(self, branch: str) -> tuple[Row, ...]:
        disables = tuple(disable.to_json() for disable in self._disables if disable.request.edited.branch == branch)
        state = self.inventory_state if branch == self.branch else self._inventories.get(branch)
        version = (state.sha, state.rules, state.read_at, state.unblamed) if state else None
        return _rows(self.database, self.repo.id, branch, version, disables)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        return self.rows_on(self.branch)

    @cached_property
    def filters(self) -> Filters:
        return Filters(*(self.query.get(name, "").strip()[:700] for name in Filters._fields))

    @cached_property
    def platform_choices(self) -> list[str]:
        return filters.platform_choices(self.rows)

    @cached_property
    def _on(self) -> tuple[tuple[Platform, ...], UnknownPlatform | None]:
        try:
            return filters.asked_for(self.filters.on, self.platform_choices if self.filters.on else ()), None
        except UnknownPlatform as unknown:
            return (), unknown

    @property
    def asked(self) -> tuple[Platform, ...]:
        return self._on[0]

    @property
    def unknown_platform(self) -> UnknownPlatform | None:
        return self._on[1]

    @cached_property
    def chosen(self) -> list[Row]:
        return filters.chosen(self.rows, self.filters, self.asked)

    @property
    def count(self) -> int | None:
        """The disabled tests that the filters choose, or None if that is not known."""
        if not (state := self.inventory_state) or self.unknown_platform:
            return None
        if not self.filters.narrows:
            return state.count
        states = ("proposed",) if self.filters.show == "proposed" else ("bot", "person")
        return rows.count(self.chosen, *states, on=self.asked)

    def line_url(self, row: Row) -> str:
        return f"{self.github_url}/blob/{row.sha}/{quote(row.file)}#L{row.line}" if row.line else ""

    def link(self, path: str = "", *, filtered: bool = False, **query: object) -> str:
        """Another page of this repository, on the same branch unless told otherwise."""
        fields = {"branch": self.branch} | (self.filters._asdict() if filtered else {}) | query
        if fields["branch"] == self.repo.default_branch:
            del fields["branch"]
        return f"{self.root}{path}?{urlencode({k: v for k, v in fields.items() if v}, errors='replace')}".rstrip("?")

    def page(self, name: str, /, status: int = 200, **facts: Any) -> Response:
        return self._visit.page(name, status, here=self, **facts)
