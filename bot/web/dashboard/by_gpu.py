"""Which GPU has lost most tests, and whether that is growing: in one repository, and across all."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from starlette.responses import Response

from bot.context.runtime import Runtime
from bot.events import RepoRef
from bot.features.dashboard_data import flakes
from bot.features.dashboard_data.frozen import Frozen
from bot.features.dashboard_data.gpu_counts import GpuCounts, Series, count_on
from bot.features.dashboard_data.inventory import InventoryState
from bot.platforms import Platform, names
from bot.store.flakiness import platforms_in_ci
from bot.web.dashboard import charts, grid
from bot.web.dashboard.visit import Visit

PERIOD = timedelta(days=flakes.USUAL_DAYS)


@dataclass
class Total:
    gpu: str  # empty for the repositories that name no GPU
    count: int
    chart: charts.Steps | None = None  # None where the count has no history, as under a search
    change: int = 0
    since: date | None = None  # where the history is shorter than the period
    parts: list[tuple[RepoRef, int]] = field(default_factory=list)

    @property
    def product(self) -> str:
        return names.PRODUCTS.get(self.gpu, ("",))[0]


def total_of(gpu: str, series: Mapping[date, int], today: date) -> Total:
    start, count = max(min(series), today - PERIOD), series[max(series)]
    is_short = start > today - PERIOD
    return Total(gpu, count, charts.steps(series, today), count - count_on(series, start), start if is_short else None)


def largest_first(totals: Iterable[Total]) -> list[Total]:
    return sorted(totals, key=lambda total: -total.count)


def gpus_of(runtime: Runtime, repo_id: int, branch: str, named: Iterable[str]) -> list[str]:
    """The GPUs that the branch's entries name, or that its CI has run on lately."""
    return grid.columns({*named, *platforms_in_ci(runtime.database, repo_id, branch, runtime.now() - PERIOD)})


def summed(each: list[Series]) -> Series:
    """A repository counts with its first count from the start, so that installing the App there shows as no rise."""
    days = {day for series in each for day in series}
    return {day: sum(count_on(series, max(day, min(series))) for series in each) for day in sorted(days)}


def overview(visit: Visit, repos: list[RepoRef], complete: bool) -> Response:
    """A repository counts only for its own GPUs, or a test that is off everywhere would count for all others too."""
    runtime, known, unread, frozen = visit.runtime, [], [], []
    for repo in repos:
        records, branch = runtime.records(repo.id), repo.default_branch
        counts, state = records.get(GpuCounts, branch), records.get(InventoryState, branch)
        if counts and state:
            known.append((repo, gpus_of(runtime, repo.id, branch, counts.named), counts, state))
            frozen += [repo] if records.get(Frozen, "config") else []
        else:
            unread.append(repo)
    totals = []
    for gpu in {*grid.columns(gpu for _, gpus, _, _ in known for gpu in gpus), ""}:
        each = {
            repo: counts.series(gpu) if gpu else state.counts
            for repo, gpus, counts, state in known
            if (any(own and Platform(own).covers(Platform(gpu)) for own in gpus) if gpu else gpus == [""])
        }
        if each:
            totals.append(total := total_of(gpu, summed(list(each.values())), runtime.now().date()))
            parts = [(repo, count) for repo, series in each.items() if (count := series[max(series)])]
            total.parts = sorted(parts, key=lambda part: -part[1])
    totals = largest_first(sorted(totals, key=lambda total: total.gpu))
    return visit.page("gpus", totals=totals, unread=unread, frozen=frozen, complete=complete)
