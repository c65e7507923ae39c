"""Ranks the flakiest tests for the dashboard. A large history makes that slow, so it is precomputed each hour."""

import time
from contextlib import suppress
from datetime import datetime, timedelta

from bot.context.repo import Repo
from bot.context.runtime import Runtime
from bot.events import RefreshInventory
from bot.model.record import Retention
from bot.store import DATABASE_TROUBLE, Record, new_results
from bot.store.flakiness import Flake, Flakiness

USUAL_DAYS = 30
MAX_FLAKES = 100
MAX_PERIODS = 4  # this many are precomputed, though a visitor can ask for any number of days
QUICK_SECONDS = 0.3  # a ranking that is faster than this is not cached
OLDEST = timedelta(hours=2)
RECOUNT_AFTER = timedelta(days=1)  # until then only tests with new results are counted, and old results stay in
MAX_RECOUNTED = 5000
KEEP_COUNTING = timedelta(days=7)  # for an unusual period that someone has asked for


class Ranking(Record):
    kind = "flake_ranking"  # its key is the number of days
    retention = Retention.SET_BY_WRITER

    flakes: list[Flake]
    platforms: dict[str, list[str]]  # where each test failed
    mass_failure: int
    counted_at: datetime
    wanted_until: datetime
    mark: new_results.Mark | None = None  # how far the history went at `counted_at`
    whole_at: datetime | None = None  # when all tests were last counted


def ranking(runtime: Runtime, repo_id: int, days: int, mass_failure: int) -> Ranking:
    kept, now = runtime.records(repo_id).get(Ranking, days), runtime.now()
    if kept and kept.mass_failure == mass_failure and now - kept.counted_at < OLDEST:
        return kept
    return _count(runtime, repo_id, days, mass_failure, now + KEEP_COUNTING)


def on_refresh(repo: Repo, event: RefreshInventory) -> None:
    if event.branch or not repo.runtime.settings.dashboard:
        return
    kept = {int(own.key): own for own in repo.records.all(Ranking)}
    wanted = {days: own.wanted_until for days, own in kept.items() if own.wanted_until > repo.now()}
    wanted[min(USUAL_DAYS, repo.runtime.settings.history_days)] = repo.now() + KEEP_COUNTING
    for days in sorted(wanted, key=wanted.__getitem__)[-MAX_PERIODS:]:
        if days not in kept or not _update(repo, kept[days], wanted[days]):
            _count(repo.runtime, repo.ref.id, days, repo.config.automatic.mass_failure, wanted[days])


def _update(repo: Repo, kept: Ranking, wanted_until: datetime) -> bool:
    """Count again only the tests with new results. False if all must be counted."""
    database, now, mass_failure = repo.runtime.database, repo.now(), repo.config.automatic.mass_failure
    if not kept.mark or not kept.whole_at or now - kept.whole_at >= RECOUNT_AFTER or kept.mass_failure != mass_failure:
        return False
    mark = new_results.mark(database, repo.ref.id, now)
    if len(tests := new_results.tests_since(database, repo.ref.id, kept.mark)) > MAX_RECOUNTED:
        return False
    if tests:
        history = new_results.FlakinessOf(
            database, repo.ref.id, now - timedelta(days=int(kept.key)), mass_failure, tests
        )
        fresh = history.ranking(MAX_FLAKES)
        flakes = [*fresh, *(flake for flake in kept.flakes if flake.test not in tests)]
        kept.flakes = sorted(flakes, key=lambda flake: (-flake.flips, -flake.failures, flake.test))[:MAX_FLAKES]
        platforms = kept.platforms | history.failing_platforms([flake.test for flake in fresh])
        kept.platforms = {flake.test: platforms[flake.test] for flake in kept.flakes}
    kept.mark, kept.counted_at, kept.wanted_until = mark, now, wanted_until
    repo.records.put(kept, wanted_until)
    return True


def _count(runtime: Runtime, repo_id: int, days: int, mass_failure: int, wanted_until: datetime) -> Ranking:
    now, started = runtime.now(), time.monotonic()
    mark = new_results.mark(runtime.database, repo_id, now)
    history = Flakiness(runtime.database, repo_id, now - timedelta(days=days), mass_failure)
    flakes = history.ranking(MAX_FLAKES)
    counted = Ranking(
        key=str(days),
        flakes=flakes,
        platforms=history.failing_platforms([flake.test for flake in flakes]),
        mass_failure=mass_failure,
        counted_at=now,
        wanted_until=wanted_until,
        mark=mark,
        whole_at=now,
    )
    records = runtime.records(repo_id)
    with suppress(*DATABASE_TROUBLE):  # on a full disk, the page is still worth showing
        if time.monotonic() - started > QUICK_SECONDS:
            records.put(counted, wanted_until)
        elif records.get(Ranking, days):
            records.delete(Ranking, days)
    return counted
