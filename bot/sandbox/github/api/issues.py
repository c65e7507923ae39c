"""Issues, labels, comments and reactions. Most of these serve pull requests too."""

from bot.sandbox.github.api.routing import REPO, Call, authorise, route
from bot.sandbox.github.errors import Refusal, invalid, not_found
from bot.sandbox.github.issues import Comment, Issue, check_labels
from bot.sandbox.github.shapes import conversations
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.loopback import Response, json_response

ISSUE, COMMENT = f"{REPO}/issues/{{number}}", f"{REPO}/issues/comments/{{id}}"
REVIEW_COMMENT = f"{REPO}/pulls/comments/{{id}}"
READ, WRITE = "issues=read; pull_requests=read", "issues=write; pull_requests=write"


def _issue(call: Call) -> Issue:
    if not (issue := call.repo.numbered(int(call.params["number"]))):
        raise not_found()
    if not issue.pull:
        if not call.repo.has_issues:
            raise Refusal(410, "Issues are disabled for this repo")
        authorise(call.caller, call.repo, "issues=read" if call.request.method == "GET" else "issues=write")
    return issue


def _comments(call: Call) -> list[Comment]:
    if "/pulls/comments/" in call.request.path:
        return [comment for pull in call.repo.pulls for comment in pull.review_comments]
    return [comment for issue in (*call.repo.issues, *call.repo.pulls) for comment in issue.comments]


def update(call: Call, issue: Issue) -> None:
    issue.edit(body=call.field("body", str, None), title=call.field("title", str, None), by=call.actor)
    match call.field("state", str, None):
        case "closed":
            issue.close(call.actor, call.field("state_reason", str, "completed"))
        case "open":
            issue.reopen(call.actor)
        case str():
            raise invalid("Issue", code="invalid", field="state")


@route("GET", f"{REPO}/issues", "issues=read")
def list_issues(call: Call) -> Response:
    found = [
        issue
        for issue in call.since([*(call.repo.issues if call.repo.has_issues else []), *call.repo.pulls])
        if call.query.get("state", "open") in (issue.state, "all")
        and call.query.get("creator", issue.author) == issue.author
    ]
    return call.page(call.ordered(found, "desc"), conversations.issue)


@route("POST", f"{REPO}/issues", "issues=write", 201)
def create_issue(call: Call) -> Json:
    return conversations.issue(call.repo.open_issue(call.field("title", str), call.field("body", str, ""), call.actor))


@route("GET", ISSUE, READ)
def get_issue(call: Call) -> Json:
    return conversations.issue(_issue(call))


@route("PATCH", ISSUE, WRITE)
def update_issue(call: Call) -> Json:
    update(call, issue := _issue(call))
    return conversations.issue(issue)


@route("GET", f"{ISSUE}/events", READ)
def list_events(call: Call) -> Response:
    issue = _issue(call)
    return call.page(issue.events, lambda event: conversations.event(issue, event))


@route("POST", f"{ISSUE}/labels", WRITE)
def add_labels(call: Call) -> list[Json]:
    issue, names = _issue(call), call.field("labels", list)
    if not names:
        raise Refusal(422, "Invalid request.\n\nAt least 1 label is required.")
    check_labels(issue.labels + names)
    for name in names:
        issue.add_label(name, call.actor)
    return [conversations.label(issue.repo, name) for name in issue.labels]


@route("GET", f"{ISSUE}/comments", READ)
def list_comments(call: Call) -> Response:
    return call.page(call.since(_issue(call).comments), conversations.comment)


@route("POST", f"{ISSUE}/comments", WRITE, 201)
def create_comment(call: Call) -> Json:
    return conversations.comment(_issue(call).comment(call.field("body", str), call.actor))


@route("PATCH", COMMENT, WRITE)
def update_comment(call: Call) -> Json:
    comment = call.by_id(_comments(call))
    comment.edit(call.field("body", str), call.actor)
    return conversations.comment(comment)


@route("POST", f"{COMMENT}/reactions", "issues=write")
@route("POST", f"{REVIEW_COMMENT}/reactions", "pull_requests=write")
def react(call: Call) -> Response:
    comment, content = call.by_id(_comments(call)), call.field("content", str)
    if content not in conversations.REACTIONS:
        raise invalid("Reaction", code="invalid", field="content")
    status = 200 if (call.actor, content) in comment.reacted else 201
    comment.react(content, call.actor)
    return json_response(status, conversations.reaction(comment, call.actor, content))
