"""What only the doctor and its workflow ask for: an installation, a merge, a check run, and the end of a run."""

from bot.sandbox.github.api.routing import REPO, Call, route
from bot.sandbox.github.errors import Refusal, not_found
from bot.sandbox.github.job_tokens import JobToken
from bot.sandbox.github.shapes import accounts, ci
from bot.sandbox.github.shapes.accounts import Json

RUN = f"{REPO}/actions/runs/{{id}}"


@route("GET", f"{REPO}/installation", "jwt")
def get_installation(call: Call) -> Json:
    if not call.repo.installation:
        raise not_found()
    return accounts.installation(call.github, call.repo.installation)


@route("PUT", f"{REPO}/pulls/{{number}}/merge", "contents=write")
def merge(call: Call) -> Json:
    pull = call.by_id(call.repo.pulls, "number")
    if call.field("sha", str, pull.head_sha) != pull.head_sha:
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    sha = pull.merge(call.field("merge_method", str, "merge"), call.actor)
    return {"sha": sha, "merged": True, "message": "Pull Request successfully merged"}


@route("POST", f"{RUN}/cancel", "actions=write", 202)
def cancel_run(call: Call) -> Json:
    if (run := call.by_id(call.repo.runs)).status == "completed":
        raise Refusal(409, "Cannot cancel a workflow run that is completed.")
    run.finish("cancelled")
    return {}


@route("DELETE", RUN, "actions=write")
def delete_run(call: Call) -> None:
    if (run := call.by_id(call.repo.runs)).status != "completed":
        raise Refusal(403, "Could not delete the workflow run")
    call.repo.runs.remove(run)


@route("POST", f"{REPO}/check-runs", "checks=write", 201)
def create_check_run(call: Call) -> Json:
    """A step's check run joins the commit's first run, whichever run made it."""
    sha = call.commit(call.field("head_sha", str))
    if not isinstance(call.caller, JobToken):
        raise Refusal(422, "The sandbox takes check runs only from a job's token.")
    first = next((run for run in call.repo.runs if run.head_sha == sha), call.caller.run)
    return ci.check_run(first.add_report(call.field("name", str), call.field("conclusion", str)))
