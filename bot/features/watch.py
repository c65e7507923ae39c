"""Unasked: a disable PR for a flake, and for a broken test first an issue, because a revert is better."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from bot import commands, markers
from bot.events import CommitRead, Proposed, Upkeep
from bot.exclusions import Plan, Refusal, Why
from bot.features import ledger, replies, trackers
from bot.features.context import Repo
from bot.features.ledger import Disable, Item, State, Wish
from bot.features.pulls import planning, proposing, publishing
from bot.features.pulls.describing import Story
from bot.git.clone import NoSuchBranch
from bot.platforms import ALL
from bot.policy import automatic, names
from bot.policy.automatic import Finding
from bot.policy.history import Sighting, grouped
from bot.store import Record
from bot.wording import Markdown, say


class Alarm(Record):
    """What was done about one test on one platform and branch, other than a PR."""

    kind = "alarm"

    branch: str
    test: str
    platform: str
    at: datetime
    about: str  # broken, too_wide, or needless: it is off already, or gone
    issue: str = ""


class Held(Record):
    kind = "held"  # its key is the branch

    text: str


def _key(branch: str, finding: Finding) -> str:
    return markers.digest(branch, finding.test, finding.platform)


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.branch and (tests := {seen.test for seen in repo.history.sightings_at(event.sha)}):
        _watch(repo, event.branch, tests)


def on_upkeep(repo: Repo, _event: Upkeep) -> None:
    for branch in {repo.ref.default_branch, *_failed_lately(repo)}:
        try:
            _watch(repo, branch)
        except NoSuchBranch:
            continue


def _failed_lately(repo: Repo) -> dict[str, set[str]]:
    rules = repo.config.automatic
    rows = [row for row in repo.history.failed_tests(repo.days_ago(rules.flaky_days), rules.mass_failure) if row.branch]
    return {branch: {row.test for row in own} for branch, own in grouped(rows, lambda row: row.branch).items()}


def held_back(repo: Repo) -> Markdown:
    return Markdown("\n\n".join(held.text for held in repo.records.all(Held)))


def _watch(repo: Repo, branch: str, only: set[str] | None = None) -> None:
    rules = repo.config.automatic
    if not rules.enabled or not repo.watches(branch):
        return
    tests = _failed_lately(repo).get(branch, set())
    if only is not None and not repo.records.get(Held, branch):
        tests &= only
    history = repo.history.sightings_of(tests, repo.days_ago(rules.flaky_days))
    alarms = {alarm.key: alarm for alarm in repo.records.all(Alarm) if alarm.branch == branch}
    _lift_alarms(repo, alarms, history)
    held = []
    for group in automatic.related(_findings(repo, branch, history, alarms)):
        if limit := _act(repo, branch, group, alarms):
            held.append((group, limit))
    _list_held(repo, branch, held)


def _findings(
    repo: Repo, branch: str, history: dict[str, list[Sighting]], alarms: dict[str, Alarm]
) -> Iterator[Finding]:
    rules = repo.config.automatic
    disables = [disable for disable in ledger.disables(repo) if disable.wish.base == branch]
    for test, sightings in sorted(history.items()):
        if any(
            names.matches(pattern, name)
            for pattern in repo.config.never_disable
            for name in {test, *(s.container for s in sightings)}
        ):
            continue
        for platform, here in grouped(sightings, lambda seen: seen.job.platform).items():
            container = next((seen.container for seen in here if seen.container), "")
            own = [one for one in disables if any(item.covers(test, platform, container) for item in one.wish.items)]
            if any(one.is_live or _is_respected(repo, one) for one in own):
                continue
            # What was dealt with once must not count twice, or the test would go off and on for ever.
            ends = [one.ended_at for one in own if one.ended_at]
            alarm = alarms.get(markers.digest(branch, test, platform))
            ends += [alarm.at] if alarm and alarm.about == "needless" else []
            yield from automatic.assess([s for s in here if all(s.at > end for end in ends)], branch, repo.now(), rules)


def _is_respected(repo: Repo, disable: Disable) -> bool:
    recent = disable.ended_at and disable.ended_at > repo.days_ago(repo.config.automatic.closed_days)
    return bool(disable.state is State.CLOSED and recent)


def _wish(repo: Repo, branch: str, group: Sequence[Finding]) -> Wish:
    items = [
        Item(
            test=test,
            on=[str(finding.platform.plain) for finding in own],
            literal=True,
            container=own[0].failures[-1].container,
            may_widen=repo.config.automatic.widen_to_binary,
        )
        for test, own in grouped(group, lambda finding: finding.test).items()
    ]
    jobs = sorted({seen.job.name for finding in group for seen in finding.failures})
    return Wish(action="disable", base=branch, items=items, jobs=jobs, reason=say("watch", f"{group[0].kind}_reason"))


def _news(repo: Repo, branch: str, group: Sequence[Finding]) -> Markdown:
    first = group[0].failures[0].job
    good = group[0].last_pass.job if group[0].last_pass else repo.history.last_green(first)
    return say("watch", group[0].kind, findings=group, branch=branch, good=good, first=first, url=repo.url)


def _act(repo: Repo, branch: str, group: list[Finding], alarms: dict[str, Alarm]) -> str:
    """Returns what held the group back, if anything did: an outage, or the config key of a limit."""
    rules = repo.config.automatic
    raised = [alarm for finding in group if (alarm := alarms.get(_key(branch, finding))) and alarm.about != "needless"]
    if len(raised) == len(group) and all(alarm.about == "too_wide" for alarm in raised):
        return ""
    wish = _wish(repo, branch, group)
    wish.tracker = next((alarm.issue for alarm in raised if alarm.issue), "")
    if group[0].kind == "broken":
        if len(raised) < len(group):
            return _raise_alarm(repo, wish, group, "broken", say("watch", "revert_first", days=rules.broken_days))
        if not automatic.is_overdue(group, min(alarm.at for alarm in raised), repo.now(), rules):
            return ""
    if automatic.in_outage(group, repo.history.jobs_on(branch, repo.days_ago(2)), rules):
        return "outage"
    ours = [disable for disable in ledger.disables(repo) if disable.automatic]
    open_pulls = sum(disable.state is State.PROPOSED for disable in ours)
    return automatic.limit_reached(open_pulls, [one.opened_at for one in ours], repo.now(), rules) or _propose(
        repo, wish, group
    )


def _obstacle(repo: Repo, wish: Wish, group: Sequence[Finding]) -> Refusal | Markdown | None:
    """What keeps this from being an automatic PR. A made-up tracker lets us try before opening an issue."""
    if any(finding.platform == ALL for finding in group):
        return say("watch", "no_platform")
    if repo.config.trackers.require_ticket and not repo.config.trackers.create:
        return say("watch", "ticket_required")
    plan = planning.plan(repo, planning.rebased(repo, wish.model_copy(update={"tracker": f"{repo.url}/issues/1"})))
    if isinstance(plan, Refusal):
        return plan
    for change in plan.changes:
        asked = [finding.platform for finding in group if finding.test == change.test]
        if key := automatic.widening(change, asked, repo.config.automatic):
            return say("watch", "too_wide", change=change, key=key)
    return None


def _propose(repo: Repo, wish: Wish, group: list[Finding]) -> str:
    branch, ready, limit = wish.base, [], ""
    for own in grouped(group, lambda finding: finding.test).values():
        single = _wish(repo, branch, own).model_copy(update={"tracker": wish.tracker})
        match _obstacle(repo, single, own):
            case None:
                ready += own
            case Refusal(Why.ALREADY) as refusal:
                _remember(repo, branch, own, "needless")
                repo.note("declined", say("watch", "needless_note", findings=own, refusal=refusal))
            case Refusal() as refusal:
                limit = _raise_alarm(repo, single, own, "too_wide", refusal.message.markdown(), refusal) or limit
            case obstacle:
                limit = _raise_alarm(repo, single, own, "too_wide", obstacle) or limit
    if not ready:
        return limit
    wish = planning.rebased(repo, _wish(repo, branch, ready).model_copy(update={"tracker": wish.tracker}))
    if repo.config.dry_run:
        repo.note("declined", say("watch", "dry_run_note", findings=ready))
        return limit
    news = _news(repo, branch, ready)
    wish.tracker = wish.tracker or trackers.find_or_open(repo, wish, news)
    if isinstance(plan := planning.plan(repo, wish), Plan):
        failures = [finding.failures[-1] for finding in ready]
        story = Story(f"{ready[0].kind}-{failures[0].job.external_id}", news, failures=failures)
        made = proposing.propose(repo, wish, plan, story, cause=ready[0].kind)
        repo.later(Proposed(repo=repo.ref, number=made.pull.number))
        for finding in ready:
            repo.records.delete(Alarm, _key(branch, finding))
        if wish.base != branch:  # the PR's record speaks of another branch, so it will not stop a second one
            _remember(repo, branch, ready, "too_wide", wish.tracker)
    else:
        repo.note("declined", say("watch", "needless_note", findings=ready, refusal=plan))
    return limit


def _remember(repo: Repo, branch: str, group: Sequence[Finding], about: str, issue: str = "") -> None:
    for finding in group:
        where = {"branch": branch, "test": finding.test, "platform": str(finding.platform)}
        alarm = Alarm(key=_key(branch, finding), **where, at=repo.now(), about=about, issue=issue)
        repo.remember(alarm, max(repo.config.automatic.closed_days, repo.config.automatic.flaky_days))


def _raise_alarm(
    repo: Repo, wish: Wish, group: list[Finding], about: str, why: Markdown, refusal: Refusal | None = None
) -> str:
    """An issue with the command to copy, in place of a PR."""
    if repo.config.dry_run:
        repo.note("declined", say("watch", "dry_run_note", findings=group))
        return ""
    today = {alarm.issue for alarm in repo.records.all(Alarm) if alarm.issue and alarm.at > repo.days_ago(1)}
    if not wish.tracker and len(today) >= repo.config.automatic.max_per_day:
        return "max_per_day"
    choices = [(choice.test, choice.file) for choice in refusal.choices] if refusal else []
    on = [name for name in wish.platform_names if name != "all"] or ["PLATFORM"]
    ways = [commands.spell("disable", on, [test], file) for test, file in choices] or [
        commands.spell("disable", on, wish.tests)
    ]
    text = say("watch", "alarm", news=_news(repo, wish.base, group), why=why, ways=ways[:10])
    mark = ("alarm", about, markers.digest(wish.base, wish.tests, wish.platform_names, group[0].failures[0].job.sha))
    issue = wish.tracker or trackers.find_or_open(repo, wish, Markdown(f"{text}\n\n{markers.marker(*mark)}"))
    if number := trackers.number_of(repo, issue):
        found = repo.github.issues.one(number)
        if found and markers.marker(*mark) not in found.body:
            replies.say_once(repo, number, text, *mark)
    else:
        repo.note("declined", text)
    _remember(repo, wish.base, group, about, issue)
    return ""


def _lift_alarms(repo: Repo, alarms: dict[str, Alarm], history: dict[str, list[Sighting]]) -> None:
    """A broken test that passes again needs its issue no more."""
    for alarm in [alarm for alarm in alarms.values() if alarm.about == "broken"]:
        sightings = automatic.trusted(history.get(alarm.test, ()), repo.config.automatic)
        here = [
            seen for seen in sightings if seen.job.branch == alarm.branch and str(seen.job.platform) == alarm.platform
        ]
        lanes = grouped(here, lambda seen: seen.job.lane).values()
        if not lanes or any(lane[-1].failed for lane in lanes):
            continue
        number = trackers.number_of(repo, alarm.issue)
        shared = any(other.issue == alarm.issue for other in repo.records.all(Alarm) if other.key != alarm.key)
        if (
            number
            and not shared
            and not trackers.disables_at(repo, number)
            and (issue := repo.github.issues.one(number))
            and issue.is_open
        ):
            replies.say_once(repo, number, say("watch", "mended", seen=here[-1]), "mended", here[-1].job.external_id)
            if issue.author == repo.bot:
                repo.github.issues.update(number, state="closed", state_reason="completed")
        repo.records.delete(Alarm, alarm.key)
        del alarms[alarm.key]


def _list_held(repo: Repo, branch: str, held: Sequence[tuple[list[Finding], str]]) -> None:
    """In `/status`, the activity log, and the newest automatic PR."""
    text = say("watch", "held", held=held, branch=branch) if held else ""
    if text == (repo.records.get(Held, branch) or Held(key=branch, text="")).text:
        return
    if waiting := [one for one in ledger.live(repo, branch) if one.automatic and one.state is State.PROPOSED]:
        publishing.revise(repo, repo.github.pulls.one(waiting[-1].number), held=text)
    if held:
        repo.note("declined", text)
        repo.remember(Held(key=branch, text=text))
    else:
        repo.records.delete(Held, branch)
