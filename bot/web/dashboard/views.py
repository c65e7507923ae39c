"""One function for each page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from starlette.responses import Response

from bot.events import RepoRef
from bot.features.dashboard_data import flakes
from bot.features.dashboard_data.frozen import Frozen
from bot.features.dashboard_data.gpu_counts import GpuCounts
from bot.features.dashboard_data.inventory import InventoryState
from bot.jobs.runner import FailedJob
from bot.model.history import grouped
from bot.platforms import ALL, Platform
from bot.platforms.sets import is_about
from bot.store import Activity
from bot.web.dashboard import by_gpu, charts, filters, grid, rows, why_no_pull
from bot.web.dashboard.visit import RepoVisit, Visit, whole_number

T = TypeVar("T")

PER_PAGE = 100
MAX_ACTIVITY = 2000
MAX_FAILED_JOBS = 20
MAX_WORDS = 10


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    number: int
    last: int
    total: int


def _paged(here: RepoVisit, items: Sequence[T]) -> Page[T]:
    last = max(1, math.ceil(len(items) / PER_PAGE))
    number = whole_number(here.query.get("page", ""), 1, last)
    return Page(items[(number - 1) * PER_PAGE : number * PER_PAGE], number, last, len(items))


def repositories(visit: Visit, repos: list[RepoRef], complete: bool) -> Response:
    states = [visit.runtime.records(repo.id).get(InventoryState, repo.default_branch) for repo in repos]
    today = visit.runtime.now().date()
    cards = [
        (repo, state, state and charts.steps(state.counts, today)) for repo, state in zip(repos, states, strict=True)
    ]
    frozen = {repo for repo in repos if visit.runtime.records(repo.id).get(Frozen, "config")}
    return visit.page("repositories", cards=cards, frozen=frozen, complete=complete)


def disabled(here: RepoVisit) -> Response:
    """The tiles switch between the kinds of entry, so they follow every filter but that one."""
    found = filters.chosen(here.rows, here.filters._replace(show=""), here.asked) if here.filters.show else here.chosen
    count = partial(rows.count, on=here.asked)
    totals = {
        "off": count(found, "bot", "person"),
        "bot": count(found, "bot"),
        "proposed": count(found, "proposed"),
        "untracked": count((row for row in found if not row.tracker), "bot", "person"),
    }
    totals["running"] = totals["off"] - count((row for row in found if not row.still_runs), "bot", "person")
    page = _paged(here, here.chosen)
    return here.page("disabled", page=page, totals=totals, products=filters.product_choices(here.rows))


def _gpus(here: RepoVisit) -> list[str]:
    return by_gpu.gpus_of(here.runtime, here.repo.id, here.branch, here.platform_choices)


def _gpu_totals(here: RepoVisit, gpus: Sequence[str]) -> list[by_gpu.Total]:
    """The history is of all entries, so a search leaves only today's counts."""
    counts = here.records.get(GpuCounts, here.branch)
    shown = [gpu for gpu in gpus if gpu and (not here.asked or any(is_about(own, Platform(gpu)) for own in here.asked))]
    is_whole = not here.filters._replace(on="").narrows and all(own == Platform(own.gpu) != ALL for own in here.asked)
    if counts and is_whole:
        return by_gpu.largest_first(by_gpu.total_of(gpu, counts.series(gpu), here.now.date()) for gpu in shown)
    today = (by_gpu.Total(gpu, rows.count(here.chosen, "bot", "person", on=(Platform(gpu),))) for gpu in shown)
    return by_gpu.largest_first(today)


def by_architecture(here: RepoVisit) -> Response:
    columns = _gpus(here)
    page = _paged(here, list(dict.fromkeys(row.test for row in here.chosen)))
    # A filter chooses tests. Each then shows all of its entries, or a cell would say that it runs where it does not.
    by_test = grouped(here.rows, lambda row: row.test)
    lines = [(test, by_test[test], [grid.cell(by_test[test], gpu) for gpu in columns]) for test in page.items]
    totals = _gpu_totals(here, columns) if page.number == 1 else []
    products = filters.product_choices(here.rows)
    return here.page("grid", page=page, columns=columns, lines=lines, totals=totals, products=products)


def flakiest(here: RepoVisit) -> Response:
    ranking = flakes.ranking(here.runtime, here.repo.id, here.days, here.config.automatic.mass_failure)
    return here.page("flaky", ranking=ranking, most=flakes.MAX_FLAKES)


def trend(here: RepoVisit) -> Response:
    """The chart is of one GPU if the filters ask for nothing else, and otherwise of the whole branch."""
    state, counts = here.inventory_state, here.records.get(GpuCounts, here.branch)
    gpu = here.asked[0].gpu if len(here.asked) == 1 and here.asked[0] == Platform(here.asked[0].gpu) and counts else ""
    series = counts.series(gpu) if counts and gpu else state and state.counts
    each = [by_gpu.total_of(own, counts.series(own), here.now.date()) for own in _gpus(here) if own] if counts else []
    chart = series and not here.unknown_platform and charts.steps(series, here.now.date())
    return here.page("trend", chart=chart, gpu=gpu, totals=by_gpu.largest_first(each))


def activity(here: RepoVisit) -> Response:
    outcome, words = here.query.get("outcome", ""), here.filters.q.split()[:MAX_WORDS]
    latest = Activity(here.database, here.repo.id).latest(MAX_ACTIVITY, words)
    entries = [entry for entry in latest if outcome in ("", entry.outcome)]
    failed = [job for job in here.runtime.records().all(FailedJob) if job.repo_id == here.repo.id and not words]
    failed.sort(key=lambda job: job.at, reverse=True)
    current = why_no_pull.of_search(here)
    return here.page(
        "activity", page=_paged(here, entries), outcome=outcome, failed=failed, most=MAX_FAILED_JOBS, current=current
    )
