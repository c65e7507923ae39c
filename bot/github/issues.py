"""Issues, and the comments and labels that pull requests share with them."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from bot.dry_run import Write
from bot.github.errors import Rejected
from bot.github.models import Comment, Issue
from bot.github.resource import Resource
from bot.markers import marker

REPORT = marker("report")  # An issue of the bot's with this marker may name any test, and tracks none.


class ListedIssue(Issue):
    updated_at: datetime


def timestamp(moment: datetime | None) -> str | None:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


class Issues(Resource):
    def one(self, number: int) -> Issue | None:
        """Return None for a missing issue, and for a transferred one, which GitHub redirects to another repository."""
        try:
            found = self.find(f"/issues/{number}")
        except Rejected as error:
            if error.status == 410 and re.search(r"(?i)\bissues?\b.*\b(?:deleted|disabled)", error.message):
                return None
            raise
        return Issue.model_validate(found) if found and found["number"] == number else None

    def opened_by(self, login: str) -> Iterator[Issue]:
        """Return the open issues by `login`, newest first. Unlike search, this list is never out of date."""
        found = self.pages("/issues", creator=login, state="open")
        return (Issue.model_validate(item) for item in found if "pull_request" not in item)

    def and_pulls_by(self, login: str) -> Iterator[Issue]:
        """Return the open issues and PRs by `login`, oldest first."""
        return map(Issue.model_validate, self.pages("/issues", creator=login, state="open", direction="asc"))

    def changed_since(self, since: datetime | None) -> Iterator[ListedIssue]:
        """Return the issues and PRs that changed from `since` on, or else all open ones, the latest first."""
        state = "all" if since else "open"
        found = self.pages("/issues", state=state, since=timestamp(since), sort="updated", direction="desc")
        return map(ListedIssue.model_validate, found)

    def changed_by(self, login: str, since: datetime | None, page: int) -> tuple[list[ListedIssue], bool]:
        """Return a page of the issues and PRs by `login`, the earliest change first, and whether another follows."""
        query = {"creator": login, "state": "all", "sort": "updated", "direction": "asc", "per_page": 100, "page": page}
        answer = self.installation.send(
            "GET", f"{self.root}/issues", params=query | ({"since": timestamp(since)} if since else {})
        )
        return [ListedIssue.model_validate(item) for item in answer.json()], "next" in answer.links

    def listed(self, number: int) -> ListedIssue | None:
        """Return a PR as the lists of issues give it."""
        return ListedIssue.model_validate(found) if (found := self.find(f"/issues/{number}")) else None

    def search(self, phrase: str) -> list[Issue]:
        """Return open issues that may contain the phrase, but none of the bot's reports. Punctuation is ignored."""
        words = phrase.replace('"', " ").replace("\\", " ")[:200]
        query = f'"{words}" repo:{self.full_name} is:issue is:open in:title,body'
        found = self.installation.send("GET", "/search/issues", params={"q": query, "per_page": 30}).json()
        issues = map(Issue.model_validate, found["items"])
        return [issue for issue in issues if REPORT not in issue.body or issue.author != self.installation.app.login]

    def create(self, title: str, body: str) -> Issue:
        return Issue.model_validate(self.write(Write.OPEN_ISSUE, "POST", "/issues", title=title, body=body))

    def update(self, number: int, **fields: str) -> None:
        self.write(Write.UPDATE_ISSUE, "PATCH", f"/issues/{number}", **fields)

    def add_labels(self, number: int, labels: Sequence[str]) -> None:
        self.write(Write.CHANGE_PULL, "POST", f"/issues/{number}/labels", labels=list(labels))

    def label_setters(self, number: int) -> dict[str, str]:
        """Return the login of whoever last set each label."""
        events = (event for event in self.pages(f"/issues/{number}/events") if event["event"] == "labeled")
        return {event["label"]["name"]: (event.get("actor") or {}).get("login", "") for event in events}

    def comments(self, number: int, since: datetime | None = None) -> Iterator[Comment]:
        return map(Comment.model_validate, self.pages(f"/issues/{number}/comments", since=timestamp(since)))

    def comment(self, number: int, body: str) -> Comment:
        return Comment.model_validate(self.write(Write.COMMENT, "POST", f"/issues/{number}/comments", body=body))

    def revise_comment(self, comment_id: int, body: str) -> None:
        self.write(Write.COMMENT, "PATCH", f"/issues/comments/{comment_id}", body=body)

    def react(self, comment_id: int, reaction: str) -> None:
        self.write(Write.COMMENT, "POST", f"/issues/comments/{comment_id}/reactions", content=reaction)
