"""Pull requests and their review comments."""

from bot.sandbox.github.api import issues
from bot.sandbox.github.api.routing import REPO, Call, route
from bot.sandbox.github.errors import invalid, not_found
from bot.sandbox.github.pulls import Pull
from bot.sandbox.github.shapes import commits, conversations
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.loopback import Response

PULL, READ, WRITE = f"{REPO}/pulls/{{number}}", "pull_requests=read", "pull_requests=write"
MAX_COMMITS = 250


def _pull(call: Call) -> Pull:
    return call.by_id(call.repo.pulls, "number")


@route("GET", f"{REPO}/pulls", READ)
def list_pulls(call: Call) -> Response:
    owner, colon, branch = call.query.get("head", "").partition(":")  # without an owner, GitHub ignores the filter
    found = [
        pull
        for pull in call.repo.pulls
        if call.query.get("state", "open") in (pull.state, "all")
        and call.query.get("base", pull.base) == pull.base
        and (not colon or (pull.head_repo.owner.lower(), pull.branch) == (owner.lower(), branch))
    ]
    direction = "desc" if call.query.get("sort", "created") == "created" else "asc"
    return call.page(call.ordered(found, direction), conversations.listed_pull)


@route("POST", f"{REPO}/pulls", WRITE, 201)
def create_pull(call: Call) -> Json:
    repo, (owner, _, branch) = call.repo, call.field("head", str).rpartition(":")
    network = [repo, *(each for each in call.github.repositories if each.parent is repo)]
    if not (home := next((each for each in network if owner.lower() in ("", each.owner.lower())), None)):
        raise invalid("PullRequest", code="invalid", field="head")
    title, body, draft = call.field("title", str), call.field("body", str, ""), call.field("draft", bool, False)
    return conversations.pull(repo.propose(home, branch, call.field("base", str), title, body, call.actor, draft))


@route("GET", PULL, "pull_requests=read; contents=read")
def get_pull(call: Call) -> Json:
    pull = _pull(call)
    return conversations.pull(pull, pull.mergeable)


@route("PATCH", PULL, WRITE)
def update_pull(call: Call) -> Json:
    pull = _pull(call)
    issues.update(call, pull)
    return conversations.pull(pull)


@route("GET", f"{PULL}/commits", READ)
def list_commits(call: Call) -> Response:
    return call.page(_pull(call).commits[:MAX_COMMITS], lambda each: commits.commit(call.repo, each))


@route("POST", f"{PULL}/requested_reviewers", WRITE, 201)
def request_reviewers(call: Call) -> Json:
    pull, teams = _pull(call), call.field("team_reviewers", list, [])
    if teams and not call.token.allows("members", "read"):
        message = f"Could not resolve to a node with the global id of 'T_{teams[0]}'."
        raise invalid("PullRequest", code="unprocessable", field="data", message=message)
    pull.request_reviews(call.field("reviewers", list, []), call.actor)
    pull.team_reviewers += [team for team in teams if team not in pull.team_reviewers]
    return conversations.listed_pull(pull)


@route("GET", f"{PULL}/comments", READ)
def list_review_comments(call: Call) -> Response:
    return call.page(call.ordered(call.since(_pull(call).review_comments), "asc"), conversations.comment)


@route("POST", f"{PULL}/comments/{{id}}/replies", WRITE, 201)
def reply(call: Call) -> Json:
    pull = _pull(call)
    if (parent := call.by_id(pull.review_comments)).reply_to:  # only a thread's first comment takes replies
        raise not_found()
    return conversations.comment(pull.review_comment(call.field("body", str), call.actor, reply_to=parent))


@route("GET", f"{REPO}/commits/{{ref+}}/pulls", READ)
def list_pulls_of_commit(call: Call) -> Response:
    def holds(pull: Pull) -> bool:
        if pull.merged and pull.merge_commit_sha == sha:
            return True
        findable = pull.head_repo is call.repo and (pull.merged or pull.state == "open")
        return findable and any(commit.sha == sha for commit in pull.commits)

    sha = call.commit(call.params["ref"])
    return call.page([pull for pull in call.repo.pulls if holds(pull)], conversations.listed_pull)
