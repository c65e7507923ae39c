"""The two things that REST cannot do. Queries are recognised by pattern, and nothing else is answered."""

import re

from bot.sandbox.github.api.routing import Call, can_see, route
from bot.sandbox.github.shapes.accounts import Json


def _argument(call: Call, name: str) -> str:
    """Its value, whether written in the query, as a variable, or in the variable `input`."""
    variables = call.field("variables", dict, {})
    if found := re.search(rf'(?<![\w$]){name}\s*:\s*(?:\$(\w+)|"([^"]*)"|(\d+))', call.field("query", str)):
        return str(variables.get(found[1]) if found[1] else found[2] or found[3])
    return str(variables.get("input", {}).get(name))


def _error(field: str, kind: str, message: str) -> Json:
    return {"data": {field: None}, "errors": [{"type": kind, "path": [field], "message": message}]}


@route("POST", "/graphql")
def answer(call: Call) -> Json:
    token, query = call.token, call.field("query", str)
    pulls = [pull for repo in call.github.repositories if can_see(token, repo) for pull in repo.pulls]
    if (field := "markPullRequestReadyForReview") in query:
        node = _argument(call, "pullRequestId")
        if not (pull := next((each for each in pulls if f"PR_{each.id}" == node), None)):
            return _error(field, "NOT_FOUND", f"Could not resolve to a node with the global id of '{node}'")
        if not (token.covers(pull.repo) and token.allows("pull_requests", "write")):
            return _error(field, "FORBIDDEN", "Resource not accessible by integration")
        pull.mark_ready(call.actor)
        return {"data": {field: {"pullRequest": {"id": node, "number": pull.number, "isDraft": False}}}}
    if "mergeCommit" in query:
        repo = call.github.find_repo(f"{_argument(call, 'owner')}/{_argument(call, 'name')}", former=True)
        number = _argument(call, "number")
        if not (pull := next((each for each in pulls if each.repo is repo and str(each.number) == number), None)):
            return _error("repository", "NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")
        commit = {"oid": pull.merge_commit_sha} if pull.merged else None
        return {"data": {"repository": {"pullRequest": {"merged": pull.merged, "mergeCommit": commit}}}}
    return {
        "errors": [{"message": "The sandbox knows only markPullRequestReadyForReview and pullRequest.mergeCommit."}]
    }
