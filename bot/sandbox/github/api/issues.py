"""Issues, labels, comments and reactions. Most of these serve pull requests too."""

from collections.abc import Iterable
from typing import Any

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


def _label_names(given: Iterable[Any]) -> list[str]:
    return [str(each.get("name", "") if isinstance(each, dict) else each) for each in given]


def _labels(issue: Issue) -> list[Json]:
    return [conversations.label(issue.repo, name) for name in issue.labels]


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
    labels = [name for name in call.query.get("labels", "").split(",") if name]
    found = [
        issue
        for issue in call.since([*(call.repo.issues if call.repo.has_issues else []), *call.repo.pulls])
        if call.query.get("state", "open") in (issue.state, "all")
        and call.query.get("creator", issue.author) == issue.author
        and all(map(issue.find_label, labels))
    ]
    return call.page(call.ordered(found, "desc"), conversations.issue)


@route("POST", f"{REPO}/issues", "issues=write", 201)
def create_issue(call: Call) -> Json:
    check_labels(labels := _label_names(call.field("labels", list, [])))
    if any(login.lower() not in call.repo.access for login in call.field("assignees", list, [])):
        raise invalid("Issue", code="invalid", field="assignees")
    issue = call.repo.open_issue(call.field("title", str), call.field("body", str, ""), call.actor)
    issue.assignees = call.field("assignees", list, [])
    for name in labels:
        issue.add_label(name, call.actor)
    return conversations.issue(issue)


@route("GET", ISSUE, READ)
def get_issue(call: Call) -> Json:
    return conversations.issue(_issue(call))


@route("PATCH", ISSUE, WRITE)
def update_issue(call: Call) -> Json:
    issue = _issue(call)
    check_labels(labels := _label_names(call.field("labels", list, issue.labels)))
    update(call, issue)
    for name in [name for name in issue.labels if name not in labels]:
        issue.remove_label(name, call.actor)
    for name in labels:
        issue.add_label(name, call.actor)
    return conversations.issue(issue)


@route("GET", f"{ISSUE}/events", READ)
def list_events(call: Call) -> Response:
    issue = _issue(call)
    return call.page(issue.events, lambda event: conversations.event(issue, event))


@route("GET", f"{ISSUE}/labels", READ)
def list_labels(call: Call) -> Response:
    return call.page(_labels(_issue(call)), dict)


@route("POST", f"{ISSUE}/labels", WRITE)
def add_labels(call: Call) -> list[Json]:
    issue, names = _issue(call), _label_names(call.body if isinstance(call.body, list) else call.field("labels", list))
    if not names:
        raise Refusal(422, "Invalid request.\n\nAt least 1 label is required.")
    check_labels(issue.labels + names)
    for name in names:
        issue.add_label(name, call.actor)
    return _labels(issue)


@route("DELETE", f"{ISSUE}/labels/{{name}}", WRITE)
def remove_label(call: Call) -> list[Json]:
    issue = _issue(call)
    issue.remove_label(call.params["name"], call.actor)
    return _labels(issue)


@route("GET", f"{REPO}/issues/comments", READ)
def list_all_comments(call: Call) -> Response:
    return call.page(call.ordered(call.since(_comments(call)), "asc"), conversations.comment)


@route("GET", f"{ISSUE}/comments", READ)
def list_comments(call: Call) -> Response:
    return call.page(call.since(_issue(call).comments), conversations.comment)


@route("POST", f"{ISSUE}/comments", WRITE, 201)
def create_comment(call: Call) -> Json:
    return conversations.comment(_issue(call).comment(call.field("body", str), call.actor))


@route("GET", COMMENT, READ)
@route("GET", REVIEW_COMMENT, "pull_requests=read")
def get_comment(call: Call) -> Json:
    return conversations.comment(call.by_id(_comments(call)))


@route("PATCH", COMMENT, WRITE)
@route("PATCH", REVIEW_COMMENT, "pull_requests=write")
def update_comment(call: Call) -> Json:
    comment = call.by_id(_comments(call))
    comment.edit(call.field("body", str), call.actor)
    return conversations.comment(comment)


@route("DELETE", COMMENT, WRITE)
def delete_comment(call: Call) -> None:
    call.by_id(_comments(call)).delete(call.actor)


@route("POST", f"{COMMENT}/reactions", "issues=write")
@route("POST", f"{REVIEW_COMMENT}/reactions", "pull_requests=write")
def react(call: Call) -> Response:
    comment, content = call.by_id(_comments(call)), call.field("content", str)
    if content not in conversations.REACTIONS:
        raise invalid("Reaction", code="invalid", field="content")
    status = 200 if (call.actor, content) in comment.reacted else 201
    comment.react(content, call.actor)
    return json_response(status, conversations.reaction(comment, call.actor, content))


@route("GET", f"{COMMENT}/reactions", "issues=read")
@route("GET", f"{REVIEW_COMMENT}/reactions", "pull_requests=read")
def list_reactions(call: Call) -> Response:
    comment = call.by_id(_comments(call))
    found = [(login, content) for login, content in comment.reacted if call.query.get("content", content) == content]
    return call.page(found, lambda each: conversations.reaction(comment, *each))
