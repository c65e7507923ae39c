"""The title and body of a disable or enable PR. Each sentence comes from the plan or from history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from bot import markers
from bot.config.schema import PLACEHOLDER
from bot.context.repo import Repo
from bot.exclusions import Plan
from bot.model.disable import AppliedChange, ChangeRequest, Target
from bot.model.history import TestRun, grouped, in_order
from bot.model.invocation import LoggedInvocation
from bot.platforms import Platform
from bot.policy import evidence, reach
from bot.pulls import body, brevity, results_table, seal, template, ticket_fields, titles
from bot.wording import Markdown, Message, code, escape, link, say

MAX_COUNTED_TESTS = 30
MAX_TEMPLATE_WORDS = 12  # A wordier template is the repository's choice, and does not crowd out the evidence.
ASKED_WORDS, UNASKED_WORDS = 5, 15  # kept free for why the PR was opened, and for the tests that were deferred

_SECTIONS = {
    "Motivation": ("targets", "why"),
    "Technical Details": ("excerpts", "evidence", "edit"),
    "Test Plan": ("test-plan",),
    "Test Result": ("result",),
}


@dataclass(frozen=True)
class PullContext:
    """Who wants a PR and why. The request says what the PR does."""

    idempotency_key: str = ""  # the same when the job runs again, and different for each new request
    why: str = ""  # Markdown that says who asked and where, or what the bot saw; all but its first paragraph is folded
    requester: str = ""
    origin: int = 0  # the PR or issue where it was asked for
    failures: Sequence[TestRun] = ()
    title: str = ""  # replaces the configured title
    branch: str = ""  # replaces the branch name that is derived from the request
    as_draft: bool = False
    is_trial: bool = False


@dataclass(frozen=True)
class Description:
    title: str
    body: str
    blocks: dict[str, Markdown]  # the marked parts of the body that depend on the request and its edit


def history_of(repo: Repo, target: Target, origin: int = 0) -> list[TestRun]:
    """The target's recent runs in reliable jobs. A fork's results count only on the PR that they came from."""
    rules = repo.config.automatic
    return [run for run in _runs(repo, target, origin, rules.flaky_days) if not _is_unreliable(repo, run)]


def _runs(repo: Repo, target: Target, origin: int, days: float) -> list[TestRun]:
    by_name = repo.history.test_runs_of(target.log_names, repo.days_ago(days))
    return in_order(run for runs in by_name.values() for run in runs if not run.job.fork or run.job.pull == origin)


def _is_unreliable(repo: Repo, run: TestRun) -> bool:
    return run.job.is_unreliable(repo.config.automatic.mass_failure)


def _is_cause(target: Target, run: TestRun, origin: int) -> bool:
    """True if the run is one of the failures that the target was made from."""
    key, is_at_origin = LoggedInvocation.key_of(run.job.ref), bool(origin) and run.job.pull == origin
    return run.failed and any(job.log == key or (is_at_origin and job.name == run.job.name) for job in target.jobs)


def _counted(repo: Repo, targets: Sequence[Target], origin: int) -> tuple[dict[str, list[TestRun]], int]:
    """Each test's runs for the table, and the days that they span. The failures that led to the PR always count."""
    by_test = list(grouped(targets, lambda target: target.test).values())[:MAX_COUNTED_TESTS]
    days = ceil(repo.config.automatic.flaky_days)
    found = [(target, _runs(repo, target, origin, days)) for same in by_test for target in same]
    older = (
        run.at
        for target, runs in found
        if target.jobs and not any(run.failed for run in runs)
        for run in _runs(repo, target, origin, repo.runtime.settings.history_days)
        if _is_cause(target, run, origin)
    )
    if first := min(older, default=None):
        days = 30 * ceil(((repo.now() - first).days + 1) / 30)  # in months, so that the text seldom changes
        found = [(target, _runs(repo, target, origin, days)) for target, _ in found]
    counted: dict[str, dict[TestRun, None]] = {}
    for target, runs in found:
        own = (run for run in runs if not _is_unreliable(repo, run) or _is_cause(target, run, origin))
        counted.setdefault(target.test, {}).update(dict.fromkeys(own))
    return {test: in_order(runs) for test, runs in counted.items()}, days


def evidence_table(repo: Repo, targets: Sequence[Target], origin: int = 0) -> Markdown:
    """`repo` is the repository whose CI runs the tests, and `origin` is a PR of that one."""
    return _table(repo, targets, origin, *_counted(repo, targets, origin))


def _table(
    repo: Repo,
    targets: Sequence[Target],
    origin: int,
    histories: Mapping[str, Sequence[TestRun]],
    days: int,
    failures: Sequence[TestRun] = (),
) -> Markdown:
    return results_table.table(
        histories,
        days,
        origin=origin,
        origin_url=f"{repo.url}/pull/{origin}",
        has_failed=bool(failures) or any(target.jobs for target in targets),
        more=len({target.test for target in targets}) - len(histories),
    )


def tracker_line(tracker: str, repo: Repo | None = None) -> Markdown:
    """With `repo`, the line also fills in the label that its PR template has for a tracker."""
    return ticket_fields.line(tracker, ticket_fields.field_for(_template(repo), tracker) if repo else None)


def describe(
    repo: Repo, request: ChangeRequest, plan: Plan, applied: Sequence[AppliedChange], context: PullContext
) -> Description:
    sealed = seal.Sealed(request=request, applied=list(applied), origin=context.origin)
    request = request.with_targets(change.target for change in applied)
    observed, is_disable = repo.of(request.observed), request.action == "disable"
    histories, days = _counted(observed, request.targets, context.origin) if is_disable else ({}, 0)
    facts = _facts(observed, request, plan, context, histories)
    platforms = reach.of_all(request, plan.changes)
    values = _placeholders(request, plan, applied, platforms, context.requester)
    intro, is_intro_fixed = _intro(repo, request, values)
    found = _template(repo)
    field = ticket_fields.field_for(found, request.tracker)
    blocks = {
        "intro": Markdown() if is_intro_fixed else intro,
        "tracker": ticket_fields.line(request.tracker, field),
        "result": say("description", "not_confirmed"),
    }
    if is_disable:
        blocks["evidence"] = _table(observed, request.targets, context.origin, histories, days, facts.failures)
    first, _, rest = context.why.partition("\n\n")
    why = say("description", "why", first=Markdown(first), rest=Markdown(rest))

    def laid_out(parts: Mapping[str, str]) -> str:
        sections = {title: _paragraphs(*(parts.get(name, "") for name in names)) for title, names in _SECTIONS.items()}
        top = intro if is_intro_fixed else parts.get("intro", intro)
        return _paragraphs(top, template.fill(found, sections, parts["tracker"], field))

    budget = brevity.budget_for(len(request.tests))
    own_frame = sum(len(title.split()) for title in _SECTIONS)
    taken = (
        min(brevity.visible_words(laid_out({"tracker": markers.marker("tracker")})), own_frame + MAX_TEMPLATE_WORDS)
        + brevity.visible_words(blocks["tracker"])
        + max(brevity.visible_words(why), ASKED_WORDS if context.requester else UNASKED_WORDS)
        + (budget.table if is_disable else 0)
        + budget.result
    )
    blocks |= body.blocks(facts, budget.body - taken)
    blocks |= {"why": why} if why else {}  # a refresh leaves the first words as they are
    text = laid_out({name: markers.block(name, text) for name, text in blocks.items()})
    blocks["request"] = seal.written(repo.runtime.app.sealing_key, repo.ref.id, sealed)
    text = _paragraphs(text.rstrip(), blocks["request"])
    return Description(context.title or titles.title_for(repo, plan, platforms, values), text, blocks)


def in_template(repo: Repo, sections: Mapping[str, str]) -> str:
    return template.fill(_template(repo), sections)


def _template(repo: Repo) -> str | None:
    return template.template_in(repo.own_files) or template.template_in(repo.organisation_files)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _facts(
    repo: Repo, request: ChangeRequest, plan: Plan, context: PullContext, histories: Mapping[str, Sequence[TestRun]]
) -> body.Facts:
    """`repo` is the observed repository. An amended request may no longer have the failures that it began with."""
    counted = in_order({run: None for runs in histories.values() for run in runs})
    given = [
        run
        for run in context.failures
        for target in request.targets
        if target.is_logged_in(run) and any(platform.overlaps(run.job.platform) for platform in target.platforms)
    ]
    # A test or a platform that was added later has its latest failure quoted.
    for target in request.targets:
        for platform in target.platforms:
            if not any(target.is_logged_in(run) and platform.overlaps(run.job.platform) for run in given):
                failed = (run for run in histories.get(target.test, ()) if run.failed)
                given += [run for run in failed if evidence.is_on([platform], run.job)][-1:]
    failures, known = in_order(dict.fromkeys(given)), {run.job.ref for run in counted}
    return body.Facts(
        request,
        plan,
        failures,
        uncounted=[run for run in failures if counted and run.job.ref not in known],
        jobs=[run.job for run in counted if run.passed or run.failed],
        ci=repo.ref.full_name if request.edits_other_repository else "",
    )


def _intro(repo: Repo, request: ChangeRequest, values: Mapping[str, str]) -> tuple[Markdown, bool]:
    """The text that the config puts at the top, and whether it is the same for any request."""
    pattern = repo.config.pull_request.body
    as_markdown: dict[str, str] = {name: escape(value) for name, value in values.items()}
    as_markdown |= {"tracker": link(request.tracker, request.tracker), "tests": ", ".join(map(code, request.tests))}
    is_fixed = set(PLACEHOLDER.findall(pattern)) <= {"requester"}
    return Markdown(template.substitute(pattern, as_markdown).strip()), is_fixed


def _placeholders(
    request: ChangeRequest, plan: Plan, applied: Sequence[AppliedChange], platforms: Sequence[Platform], requester: str
) -> dict[str, str]:
    tests = list(dict.fromkeys(change.subject if change.widened else change.target.test for change in applied))
    ticket = request.tracker.rpartition("/browse/")[2]
    return {
        "action": str(Message("description", "action", {"request": request})),
        "tests": str(Message("pulls", "tests_in_title", {"tests": tests})),
        "platforms": ", ".join("all platforms" if name == "all" else name for name in map(str, platforms)),
        "ticket": "" if "/" in ticket else ticket,
        "component": plan.component,
        "reason": request.reason,
        "requester": requester,
        "tracker": request.tracker,
    }
