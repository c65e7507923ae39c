"""The one thing that REST cannot do: marking a draft as ready."""

import re

from bot.sandbox.github.api.routing import Call, can_see, route
from bot.sandbox.github.shapes.accounts import Json

MUTATION = "markPullRequestReadyForReview"


def _error(kind: str, message: str) -> Json:
    return {"data": {MUTATION: None}, "errors": [{"type": kind, "path": [MUTATION], "message": message}]}


@route("POST", "/graphql")
def mark_ready(call: Call) -> Json:
    if not (asked := re.search(rf"{MUTATION}\(input: {{pullRequestId: \$(\w+)}}\)", call.field("query", str))):
        return {"errors": [{"message": f"The sandbox knows only {MUTATION}."}]}
    token, node = call.token, call.field("variables", dict, {}).get(asked[1])
    pulls = (pull for repo in call.github.repositories if can_see(token, repo) for pull in repo.pulls)
    if not (pull := next((each for each in pulls if f"PR_{each.id}" == node), None)):
        return _error("NOT_FOUND", f"Could not resolve to a node with the global id of '{node}'")
    if not (token.covers(pull.repo) and token.allows("pull_requests", "write")):
        return _error("FORBIDDEN", "Resource not accessible by integration")
    pull.mark_ready(call.actor)
    return {"data": {MUTATION: {"pullRequest": {"isDraft": False}}}}
