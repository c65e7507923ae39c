"""Chooses the entries of a new sweep."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from bot import exclusions, platforms, testnames
from bot.context import blame, trackers
from bot.context.repo import Repo
from bot.exclusions import Exclusion, Plan, Why
from bot.model.disable import ChangeRequest, Target
from bot.model.history import grouped
from bot.model.sweep import Item, Pin, Sweep, Tried, Verdict
from bot.platforms import Platform, PlatformSet
from bot.policy import evidence, sweep_choice
from bot.pulls.plan import plan_edits
from bot.wording import Markdown, say

UNSEEN_DAYS = 30
TRIES_FOR_EACH = 3  # entries that are planned for each place in the batch, since some cannot be removed


@dataclass
class Batch:
    items: list[Item] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # how many entries, for each reason
    waiting: int = 0  # entries that a later sweep can take


def request_for(repo: Repo, base: str, items: Sequence[Item], files: Sequence[str]) -> ChangeRequest:
    by_test = grouped(items, lambda item: item.test)
    return ChangeRequest(
        action="enable",
        observed=repo.branch(base),
        edited=repo.branch(base),
        targets=[
            Target(test=test, on=list(dict.fromkeys(item.edit_on or item.on for item in own)))
            for test, own in by_test.items()
        ],
        files=list(files),
    )


def can_be_enabled(repo: Repo, sweep: Sweep, item: Item) -> bool:
    return isinstance(plan_edits(repo, request_for(repo, sweep.base, [item], sweep.files)), Plan)


def is_pinned(test: str, pins: Collection[Pin]) -> bool:
    return any(testnames.matches(pin.test, test) or testnames.matches(test, pin.test) for pin in pins)


def remember(repo: Repo, base: str, item: Item, url: str = "") -> None:
    key = Tried.key_of(base, item.test, item.on)
    tried = Tried(key=key, branch=base, test=item.test, on=item.on, verdict=item.verdict, at=repo.now(), url=url)
    # A log that shows nothing settles nothing, but the next sweeps must get past the entry.
    repo.records.put(tried, repo.now() + timedelta(days=UNSEEN_DAYS) if item.verdict is Verdict.UNSEEN else None)


def past_of(repo: Repo, base: str, entries: Sequence[Exclusion]) -> Markdown:
    """For `/status`: who has pinned these entries, and what sweeps have found."""
    if not (tests := {entry.test for entry in entries}):
        return Markdown()
    pins = [pin for pin in repo.records.all(Pin) if any(is_pinned(test, [pin]) for test in tests)]
    tried = [own for own in repo.records.all(Tried) if own.branch == base and own.test in tests and own.url]
    return say("sweep", "past", pins=pins, tried=tried)


def choose(
    repo: Repo, base: str, asked: Sequence[Platform], files: Sequence[str], size: int, dead: Collection[Exclusion]
) -> Batch:
    batch = Batch()
    places = dict(_eligible(repo, base, asked, files, dead, batch.left_out))
    ages = {entry: found.at for entry, found in blame.of(repo, base, list(places)).items()}
    closed = trackers.closed(repo, {entry.tracker for entry in places if entry.tracker})
    by_test = grouped(sweep_choice.in_order(places, ages, closed), lambda entry: entry.test)
    queue, narrows = list(by_test.items())[: size * TRIES_FOR_EACH], dict[object, bool]()
    while queue and (room := size - len({item.test for item in batch.items})):
        chunk, queue = queue[:room], queue[room:]
        items = {
            (test, str(on)): _item(repo, base, entry, on, files, narrows)
            for test, entries in chunk
            for entry in entries
            for on in places[entry]
        }
        planned = _planned(repo, base, list(items.values()), files)
        batch.items += [item for item in planned if item.verdict is Verdict.RUNNING]
        for item in (item for item in planned if item.verdict is Verdict.NO_EDIT):
            batch.left_out["no_edit"] += 1
            if not repo.config.dry_run:
                remember(repo, base, item)
    batch.waiting = sum(len(entries) for _, entries in [*queue, *list(by_test.items())[size * TRIES_FOR_EACH :]])
    return batch


def _item(
    repo: Repo, base: str, entry: Exclusion, on: Platform, files: Sequence[str], narrows: dict[object, bool]
) -> Item:
    """Where a file cannot take one GPU out of an entry, the whole entry goes. `narrows` remembers which files can."""
    item = Item(test=entry.test, on=str(on))
    whole = next((own for own in sweep_choice.platforms_to_try(entry, ()) if own.covers(on)), on)
    if whole == on:
        return item
    if (key := (entry.file, entry.mechanism, whole)) not in narrows:
        plan = plan_edits(repo, request_for(repo, base, [item], files))
        narrows[key] = isinstance(plan, Plan) or plan.why is not Why.ONLY_WIDER
    return item if narrows[key] else item.model_copy(update={"edit_on": str(whole)})


def _eligible(
    repo: Repo,
    base: str,
    asked: Sequence[Platform],
    files: Sequence[str],
    dead: Collection[Exclusion],
    left_out: Counter[str],
) -> Iterator[tuple[Exclusion, list[Platform]]]:
    """Each entry that may be tried, with its platforms. The others are counted in `left_out`."""
    listed = exclusions.list_exclusions(
        repo.tree(base), (), asked, repo.config.own_rules, files, expected_failures=False
    )
    pins, followed = repo.records.all(Pin), repo.disables.edited_on(base)
    tried = grouped((own for own in repo.records.all(Tried) if own.branch == base), lambda own: own.test)
    jobs = {job.platform: job for job in repo.history.jobs_on(base, repo.days_ago(repo.config.automatic.flaky_days))}
    # A batch must not fill up with entries that no job would run, such as those for Windows.
    knows_ci = any(evidence.is_on(asked or [platforms.ALL], job) for job in jobs.values())
    lasting = {entry.test for entry in listed if sweep_choice.is_meant_to_stay(entry)}
    for entry in (entry for entry in listed if entry not in dead):
        on = sweep_choice.platforms_to_try(entry, asked)
        fresh = [
            own for own in on if not any(platforms.from_stored(old.on).covers(own) for old in tried.get(entry.test, ()))
        ]
        in_ci = [own for own in fresh if not knows_ci or any(evidence.is_on([own], job) for job in jobs.values())]
        reasons = {
            "intended": entry.test in lasting,
            "pinned": is_pinned(entry.test, pins),
            "followed": any(disable.is_about([entry.test]) for disable in followed),
            "unclear": not on or not sweep_choice.can_be_followed(entry),
            "tried": not fresh,
            "no_ci": not in_ci,
        }
        if reason := next((name for name, holds in reasons.items() if holds), ""):
            left_out[reason] += 1
        else:
            yield entry, in_ci


def _planned(repo: Repo, base: str, items: Sequence[Item], files: Sequence[str]) -> list[Item]:
    """The items with where else their edits re-enable them. A plan reads every file, so they are planned together."""
    if not isinstance(plan := plan_edits(repo, request_for(repo, base, items, files)), Plan):
        if len(items) == 1:
            return [items[0].model_copy(update={"verdict": Verdict.NO_EDIT})]
        half = len(items) // 2
        return [*_planned(repo, base, items[:half], files), *_planned(repo, base, items[half:], files)]
    by_test, planned = grouped(plan.changes, lambda change: change.test), []
    for item in items:
        changes = [own for own in by_test.get(item.test, ()) if any(map(item.platform.overlaps, own.platforms))]
        counted = PlatformSet(own.platform for own in items if own.test == item.test)
        wider = {str(own) for change in changes for own in change.platforms if not counted.covers(own)}
        frees_others = "*" not in item.test and any(change.takes_other_tests for change in changes)
        update = {"verdict": Verdict.NO_EDIT} if frees_others or not changes else {"also_on": sorted(wider)}
        planned.append(item.model_copy(update=update))
    return planned
