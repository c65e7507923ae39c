"""Actions, check runs and commit statuses."""

import operator
from datetime import datetime, timedelta

from bot.sandbox.github.actions import Job, Run
from bot.sandbox.github.api.routing import REPO, Call, moment, route
from bot.sandbox.github.checks import CheckRun
from bot.sandbox.github.errors import Refusal, not_found
from bot.sandbox.github.shapes import accounts, ci
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.loopback import Response

RUN, JOB = f"{REPO}/actions/runs/{{id}}", f"{REPO}/actions/jobs/{{id}}"
READ, WRITE = "actions=read", "actions=write"
MAX_FILTERED_RUNS = 1000


def _jobs(runs: list[Run]) -> list[Job]:
    return [job for run in runs for attempt in run.attempts for job in attempt]


def _checks(call: Call) -> list[CheckRun]:
    return [*call.repo.check_runs, *_jobs(call.repo.runs)]


def _within(when: datetime, expression: str) -> bool:
    """GitHub's syntax for dates: `>=A`, `<A`, `A..B` or `A`. A day stands for all of its seconds."""
    if ".." in expression:
        start, end = expression.split("..", 1)
        return (start == "*" or _within(when, f">={start}")) and (end == "*" or _within(when, f"<={end}"))
    text = expression.lstrip("<>=")
    first = moment(text)
    last = first if "T" in text else first + timedelta(days=1, seconds=-1)
    tests = {">": (operator.gt, last), ">=": (operator.ge, first), "<": (operator.lt, first), "<=": (operator.le, last)}
    if test := tests.get(expression.removesuffix(text)):
        return bool(test[0](when, test[1]))
    return first <= when <= last


@route("GET", f"{REPO}/actions/runs", READ)
def list_runs(call: Call) -> Response:
    def matches(run: Run) -> bool:
        values = {"head_sha": run.head_sha, "branch": run.branch, "event": run.event}
        return (
            all(query.get(name, value) == value for name, value in values.items())
            and query.get("status", run.status) in (run.status, run.conclusion)
            and ("created" not in query or _within(run.created_at, query["created"]))
        )

    query = call.query
    found = [run for run in reversed(call.repo.runs) if matches(run)]
    shown = found[:MAX_FILTERED_RUNS] if query.keys() - {"page", "per_page"} else found
    return call.page(shown, ci.run, "workflow_runs", total_count=len(found))


@route("GET", RUN, READ)
def get_run(call: Call) -> Json:
    return ci.run(call.by_id(call.repo.runs))


@route("GET", f"{RUN}/attempts/{{attempt}}/jobs", READ)
def list_jobs_of_attempt(call: Call) -> Response:
    run, attempt = call.by_id(call.repo.runs), int(call.params["attempt"])
    if not 1 <= attempt <= run.attempt:
        raise not_found()
    return call.page(run.attempts[attempt - 1], ci.job, "jobs")


@route("GET", JOB, READ)
def get_job(call: Call) -> Json:
    return ci.job(call.by_id(_jobs(call.repo.runs)))


@route("GET", f"{JOB}/logs", READ)
def download_log(call: Call) -> Response:
    job = call.by_id(_jobs(call.repo.runs))
    if not call.caller:
        raise Refusal(403, "Must have admin rights to Repository.")
    if job.log_expired or call.github.now() >= job.started_at + call.repo.retention:
        raise Refusal(410, "Server Error")
    delayed, job.log_delays = job.log_delays > 0, max(job.log_delays - 1, 0)
    return call.github.downloads.offer(f"logs/{job.id}.txt", None if delayed else job.log, "text/plain")


@route("GET", f"{RUN}/artifacts", READ)
def list_artifacts(call: Call) -> Response:
    run = call.by_id(call.repo.runs)
    return call.page(run.artifacts, lambda each: ci.artifact(run, each), "artifacts")


@route("GET", f"{REPO}/actions/artifacts/{{id}}/zip", READ)
def download_artifact(call: Call) -> Response:
    artifact = call.by_id(each for run in call.repo.runs for each in run.artifacts)
    if not call.caller:
        raise Refusal(401, "Requires authentication")
    if call.github.now() >= artifact.expires_at:
        raise Refusal(410, "Artifact has expired")
    return call.github.downloads.offer(f"artifacts/{artifact.id}.zip", artifact.archive, "application/zip")


@route("POST", f"{RUN}/rerun-failed-jobs", WRITE, 201)
def rerun_failed_jobs(call: Call) -> Json:
    call.by_id(call.repo.runs).rerun(by=call.actor)
    return {}


@route("POST", f"{JOB}/rerun", WRITE, 201)
def rerun_job(call: Call) -> Json:
    job = call.by_id(_jobs(call.repo.runs))
    job.run.rerun([job], call.actor)
    return {}


@route("GET", f"{REPO}/commits/{{ref+}}/check-runs", "checks=read")
def list_check_runs(call: Call) -> Response:
    sha = call.commit(call.params["ref"])
    found = sorted((each for each in _checks(call) if each.head_sha == sha), key=lambda each: each.id)
    found = sorted({(each.suite_id, each.name): each for each in found}.values(), key=lambda each: -each.id)
    return call.page(found, ci.check_run, "check_runs")


@route("GET", f"{REPO}/check-runs/{{id}}", "checks=read")
def get_check_run(call: Call) -> Json:
    return ci.check_run(call.by_id(_checks(call)))


@route("GET", f"{REPO}/check-runs/{{id}}/annotations", "checks=read")
def list_annotations(call: Call) -> Response:
    check = call.by_id(_checks(call))
    return call.page(check.annotations, lambda each: ci.annotation(check, each))


@route("GET", f"{REPO}/commits/{{ref+}}/status", "statuses=read")
def get_combined_status(call: Call) -> Response:
    repo, sha = call.repo, call.commit(call.params["ref"], 404)
    latest = list({each.context.lower(): each for each in repo.statuses if each.sha == sha}.values())
    states, url = {each.state for each in latest}, f"{repo.api_url}/commits/{sha}"
    state = "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending"
    about = {"state": state, "sha": sha, "repository": accounts.repository(repo), "commit_url": url}
    return call.page(latest, lambda each: ci.status(repo, each), "statuses", url=f"{url}/status", **about)
