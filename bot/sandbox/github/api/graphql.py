"""The things that REST cannot do: blame, marking a draft as ready, and converting a pull request to a draft."""

import re

from bot.sandbox.github.api import blame
from bot.sandbox.github.api.routing import Call, can_see, route
from bot.sandbox.github.errors import Refusal
from bot.sandbox.github.shapes.accounts import Json

MUTATION = "markPullRequestReadyForReview"
TO_DRAFT = "convertPullRequestToDraft"


def _error(mutation: str, kind: str, message: str) -> Json:
    return {"data": {mutation: None}, "errors": [{"type": kind, "path": [mutation], "message": message}]}


@route("POST", "/graphql")
def answer(call: Call) -> Json:
    if "blame(path: $path)" in call.field("query", str):
        return blame.answer(call)
    asked = re.search(rf"({MUTATION}|{TO_DRAFT})\(input: {{pullRequestId: \$(\w+)}}\)", call.field("query", str))
    if not asked:
        return {"errors": [{"message": f"The sandbox knows only blame, {MUTATION} and {TO_DRAFT}."}]}
    mutation, token, node = asked[1], call.token, call.field("variables", dict, {}).get(asked[2])
    pulls = (pull for repo in call.github.repositories if can_see(token, repo) for pull in repo.pulls)
    if not (pull := next((each for each in pulls if f"PR_{each.id}" == node), None)):
        return _error(mutation, "NOT_FOUND", f"Could not resolve to a node with the global id of '{node}'")
    if not (token.covers(pull.repo) and token.allows("pull_requests", "write")):
        return _error(mutation, "FORBIDDEN", "Resource not accessible by integration")
    try:
        (pull.convert_to_draft if mutation == TO_DRAFT else pull.mark_ready)(call.actor)
    except Refusal as refusal:
        return _error(mutation, "UNPROCESSABLE", refusal.body["message"])
    return {"data": {mutation: {"pullRequest": {"isDraft": pull.draft}}}}
