"""The title and body of a disable or enable PR. Each sentence comes from the plan or from history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot import markers
from bot.exclusions import Plan
from bot.features.context import Repo
from bot.features.ledger import Item, Wish
from bot.features.pulls import layout
from bot.policy import evidence
from bot.policy.history import CiJob, Sighting, family_of, in_order, latest_jobs
from bot.wording import Markdown, Message, code, escape, link, say

MOST_TABLES = 10
MOST_EXCERPTS = 5


@dataclass(frozen=True)
class Story:
    """Why a PR is opened."""

    occasion: str  # the same when the job runs again
    why: Markdown  # who asked and where, or what the bot saw
    requester: str = ""
    origin: int = 0
    failures: Sequence[Sighting] = field(default_factory=tuple)
    title: str = ""  # in place of the usual one
    branch: str = ""  # likewise


def history_of(repo: Repo, item: Item, origin: int = 0) -> list[Sighting]:
    """A fork's results count only on the PR that they came from."""
    rules = repo.config.automatic
    found = repo.history.sightings_of(item.logged_as or [item.test], repo.days_ago(rules.flaky_days))
    every = (seen for sightings in found.values() for seen in sightings)
    return in_order(
        s for s in every if (not s.job.fork or s.job.pull == origin) and not s.job.is_sick(rules.mass_failure)
    )


def evidence_table(repo: Repo, wish: Wish, origin: int = 0) -> Markdown:
    rows, only_there = [], []
    for item in wish.items[:MOST_TABLES]:
        history = history_of(repo, item, origin)
        rows += [(item.test, tally) for tally in evidence.by_platform(history)]
        if origin and {seen.job.pull for seen in history if seen.failed} == {origin}:
            only_there.append(item.test)
    days = repo.config.automatic.flaky_days
    return say(
        "pulls",
        "evidence",
        rows=rows,
        days=days,
        only_there=only_there,
        origin=origin,
        more=len(wish.items) - MOST_TABLES,
    )


def tracker_line(wish: Wish) -> Markdown:
    return say("pulls", "tracker", tracker=wish.tracker)


def _sibling_jobs(repo: Repo, wish: Wish, story: Story) -> list[CiJob]:
    """The jobs that the tests failed in, and the same jobs on other platforms."""
    families = {family_of(name) for name in wish.jobs}
    jobs = latest_jobs(repo.history.jobs_at(story.failures[-1].job.sha)) if story.failures else []
    return [job for job in jobs if family_of(job.name) in families]


def describe(repo: Repo, wish: Wish, plan: Plan, story: Story) -> tuple[str, str]:
    off = [platform for change in plan.changes for platform in change.platforms]
    jobs = _sibling_jobs(repo, wish, story)
    affected = [job for job in jobs if evidence.is_on(off, job) or job.name in wish.jobs]
    excerpts = list({(seen.signature or seen.test): seen for seen in story.failures}.values())
    details = say("pulls", "details", wish=wish, plan=plan, excerpts=excerpts[:MOST_EXCERPTS], url=repo.url)
    if wish.action == "disable":
        details = Markdown(f"{details}\n\n{markers.block('evidence', evidence_table(repo, wish, story.origin))}")
    motivation = say("pulls", "motivation", wish=wish, why=story.why)
    others = [job for job in jobs if job not in affected]
    sections = {
        "Motivation": f"{motivation}\n\n{markers.block('tracker', tracker_line(wish))}",
        "Technical Details": details,
        "Test Plan": say(
            "pulls", "test_plan", wish=wish, off=list(dict.fromkeys(off)), affected=affected, others=others
        ),
        "Test Result": markers.block("result", say("pulls", "not_confirmed")),
    }
    wording = repo.config.pull_request
    values = _placeholders(wish, plan, story)
    as_markdown: dict[str, str] = {name: escape(value) for name, value in values.items()}
    as_markdown |= {"tracker": link(wish.tracker, wish.tracker), "tests": ", ".join(map(code, wish.tests))}
    body = "\n\n".join(
        filter(None, [layout.substitute(wording.body, as_markdown).strip(), in_template(repo, sections)])
    )
    return story.title or layout.title(wording.title, values), body


def in_template(repo: Repo, sections: Mapping[str, str]) -> str:
    return layout.fill(layout.template_in(repo.own_files) or layout.template_in(repo.organisation_files), sections)


def _placeholders(wish: Wish, plan: Plan, story: Story) -> dict[str, str]:
    tests = list(dict.fromkeys(item.subject if item.widened else item.test for item in wish.items))
    ticket = wish.tracker.rpartition("/browse/")[2]
    return {
        "action": wish.action.capitalize(),
        "tests": str(Message("pulls", "tests_in_title", {"tests": tests})),
        "platforms": ", ".join("all platforms" if name == "all" else name for name in wish.platform_names),
        "ticket": "" if "/" in ticket else ticket,
        "component": plan.component,
        "reason": wish.reason,
        "requester": story.requester,
        "tracker": wish.tracker,
    }
