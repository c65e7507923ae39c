"""Searching issues and pull requests."""

import re

from bot.sandbox.github.api.routing import Call, can_see, route
from bot.sandbox.github.errors import invalid
from bot.sandbox.github.issues import Issue
from bot.sandbox.github.shapes import conversations
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.loopback import Response

MAX_QUERY = 256
_TERM = re.compile(r'(?:(repo|is|in):)?(?:"([^"]*)"|(\S+))')


def _words(text: str) -> str:
    """GitHub's search knows neither case nor punctuation."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


def _matches(issue: Issue, qualifier: str, value: str, places: list[str]) -> bool:
    if qualifier == "repo":
        return issue.repo.full_name.lower() == value.lower()
    if qualifier == "is":
        return value in (issue.state, "pr" if issue.pull else "issue")
    texts = {"title": [issue.title], "body": [issue.body], "comments": [each.body for each in issue.comments]}
    return any(_words(value) in _words(text) for place in places or texts for text in texts.get(place, []))


@route("GET", "/search/issues")
def search_issues(call: Call) -> Response:
    terms = [(name, quoted or bare) for name, quoted, bare in _TERM.findall(call.query.get("q", ""))]
    if not terms:
        raise invalid("Search", code="missing", field="q")
    if sum(len(value) for name, value in terms if not name) > MAX_QUERY:
        raise invalid("Search", code="invalid", field="q", message=f"The search is longer than {MAX_QUERY} characters.")
    visible = [repo for repo in call.github.repositories if can_see(call.caller, repo)]
    if any(name == "repo" and call.github.find_repo(value) not in visible for name, value in terms):
        raise invalid("Search", code="invalid", field="q", message="The listed repositories cannot be searched.")
    places = [place for name, value in terms if name == "in" for place in value.split(",")]
    found = [
        issue
        for repo in visible
        for issue in (*(repo.issues if repo.has_issues else []), *repo.pulls)
        if all(_matches(issue, name, value, places) for name, value in terms if name != "in")
    ]
    found = call.ordered(found, call.query.get("order", "desc"))
    about = {"incomplete_results": False, "search_type": "lexical"}
    return call.page(found, _result, "items", **about)


def _result(issue: Issue) -> Json:
    """GitHub's description lets a result lack a body, but not have a null one."""
    return {key: value for key, value in conversations.issue(issue).items() if key != "body" or value} | {"score": 1.0}
