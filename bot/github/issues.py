"""Issues, and the comments and labels that pull requests share with them."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from bot.dry_run import Write
from bot.github.errors import Rejected
from bot.github.models import Comment, Issue
from bot.github.resource import Resource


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

    def search(self, phrase: str) -> list[Issue]:
        """Return open issues that may contain the phrase. GitHub ignores its punctuation."""
        words = phrase.replace('"', " ").replace("\\", " ")[:200]
        query = f'"{words}" repo:{self.full_name} is:issue is:open in:title,body'
        found = self.installation.send("GET", "/search/issues", params={"q": query, "per_page": 30}).json()
        return [Issue.model_validate(item) for item in found["items"]]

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
