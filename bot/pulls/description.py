"""The title and body of a disable or enable PR. Each sentence comes from the plan or from history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot import markers
from bot.context.repo import Repo
from bot.exclusions import Plan
from bot.model.disable import AppliedChange, ChangeRequest, Target
from bot.model.history import CiJob, TestRun, family_of, in_order, latest_jobs
from bot.policy import evidence
from bot.pulls import template
from bot.wording import Markdown, Message, code, escape, link, say

MAX_TABLES = 10
MAX_EXCERPTS = 5


@dataclass(frozen=True)
class PullContext:
    """Who wants a PR and why. The request says what the PR does."""

    idempotency_key: str = ""  # the same when the job runs again, and different for each new request
    why: str = ""  # Markdown that says who asked and where, or what the bot saw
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
    by_name = repo.history.test_runs_of(target.log_names, repo.days_ago(rules.flaky_days))
    return in_order(
        run
        for runs in by_name.values()
        for run in runs
        if (not run.job.fork or run.job.pull == origin) and not run.job.is_unreliable(rules.mass_failure)
    )


def evidence_table(repo: Repo, targets: Sequence[Target], origin: int = 0) -> Markdown:
    rows, only_there = [], []
    for target in targets[:MAX_TABLES]:
        history = history_of(repo, target, origin)
        rows += [(target.test, tally) for tally in evidence.by_platform(history)]
        if origin and {run.job.pull for run in history if run.failed} == {origin}:
            only_there.append(target.test)
    days, more = repo.config.automatic.flaky_days, len(targets) - MAX_TABLES
    return say("description", "evidence", rows=rows, days=days, only_there=only_there, origin=origin, more=more)


def tracker_line(tracker: str) -> Markdown:
    return say("description", "tracker", tracker=tracker)


def describe(
    repo: Repo, request: ChangeRequest, plan: Plan, applied: Sequence[AppliedChange], context: PullContext
) -> Description:
    request = request.with_targets(change.target for change in applied)
    blocks = {
        "targets": say("pulls", "targets", request=request),
        "tracker": tracker_line(request.tracker),
        "edit": say("description", "edit", request=request, plan=plan),
        "test-plan": _test_plan(repo, request, plan, context.failures),
        "result": say("description", "not_confirmed"),
    }
    if request.action == "disable":
        blocks["evidence"] = evidence_table(repo, request.targets, context.origin)
    marked = {name: Markdown(markers.block(name, text)) for name, text in blocks.items()}
    excerpts = list({(run.signature or run.test): run for run in context.failures}.values())[:MAX_EXCERPTS]
    motivation = say("description", "motivation", request=request, targets=marked["targets"], why=Markdown(context.why))
    quotes = say("description", "excerpts", request=request, excerpts=excerpts)
    sections = {
        "Motivation": _paragraphs(motivation, marked["tracker"]),
        "Technical Details": _paragraphs(quotes, marked["edit"], marked.get("evidence", "")),
        "Test Plan": marked["test-plan"],
        "Test Result": marked["result"],
    }
    wording = repo.config.pull_request
    values = _placeholders(request, plan, applied, context.requester)
    as_markdown: dict[str, str] = {name: escape(value) for name, value in values.items()}
    as_markdown |= {"tracker": link(request.tracker, request.tracker), "tests": ", ".join(map(code, request.tests))}
    body = _paragraphs(template.substitute(wording.body, as_markdown).strip(), in_template(repo, sections))
    return Description(context.title or template.title(wording.title, values), body, blocks)


def in_template(repo: Repo, sections: Mapping[str, str]) -> str:
    found = template.template_in(repo.own_files) or template.template_in(repo.organisation_files)
    return template.fill(found, sections)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _sibling_jobs(repo: Repo, request: ChangeRequest, failures: Sequence[TestRun]) -> list[CiJob]:
    """The jobs that the tests failed in, and the same jobs on other platforms."""
    families = {family_of(name) for name in request.jobs}
    jobs = latest_jobs(repo.history.jobs_at(failures[-1].job.sha)) if failures else []
    return [job for job in jobs if family_of(job.name) in families]


def _test_plan(repo: Repo, request: ChangeRequest, plan: Plan, failures: Sequence[TestRun]) -> Markdown:
    changed = list(dict.fromkeys(platform for change in plan.changes for platform in change.platforms))
    jobs = _sibling_jobs(repo, request, failures)
    affected = [job for job in jobs if evidence.is_on(changed, job) or job.name in request.jobs]
    others = [job for job in jobs if job not in affected]
    return say("description", "test_plan", request=request, changed=changed, affected=affected, others=others)


def _placeholders(
    request: ChangeRequest, plan: Plan, applied: Sequence[AppliedChange], requester: str
) -> dict[str, str]:
    tests = list(dict.fromkeys(change.subject if change.widened else change.target.test for change in applied))
    ticket = request.tracker.rpartition("/browse/")[2]
    return {
        "action": str(Message("stale_xfail", "action")) if request.stale_xfail else request.action.capitalize(),
        "tests": str(Message("pulls", "tests_in_title", {"tests": tests})),
        "platforms": ", ".join("all platforms" if name == "all" else name for name in request.platform_names),
        "ticket": "" if "/" in ticket else ticket,
        "component": plan.component,
        "reason": request.reason,
        "requester": requester,
        "tracker": request.tracker,
    }
