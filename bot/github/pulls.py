"""Pull requests and their review comments."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from bot.dry_run import Write
from bot.github.errors import NoDrafts, Rejected
from bot.github.issues import timestamp
from bot.github.models import Comment, Pull, PullCommit
from bot.github.resource import Resource, segment

_READY = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }"
_TO_DRAFT = "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } } }"


class DatedPull(Pull):
    created_at: datetime
    closed_at: datetime | None = None


class Pulls(Resource):
    def one(self, number: int) -> Pull:
        return Pull.model_validate(self.get(f"/pulls/{number}"))

    def dated(self, number: int) -> DatedPull:
        return DatedPull.model_validate(self.get(f"/pulls/{number}"))

    def from_branch(self, branch: str, owner: str = "", state: str = "all") -> list[Pull]:
        head = f"{owner or self.full_name.partition('/')[0]}:{branch}"
        return [Pull.model_validate(item) for item in self.pages("/pulls", head=head, state=state)]

    def with_commit(self, sha: str) -> list[Pull]:
        """Return the PRs that contain the commit. GitHub may list none for a fork's commit."""
        return [Pull.model_validate(item) for item in self.get(f"/commits/{segment(sha)}/pulls")]

    def recently_updated(self) -> list[Pull]:
        found = self.get("/pulls", state="open", sort="updated", direction="desc", per_page=100)
        return [Pull.model_validate(item) for item in found]

    def newest(self, count: int) -> list[Pull]:
        """Return the PRs that were opened last, in any state, with one request."""
        found = self.get("/pulls", state="all", sort="created", direction="desc", per_page=count)
        return [Pull.model_validate(item) for item in found]

    def commits(self, number: int) -> list[PullCommit]:
        """Return the PR's commits, oldest first. GitHub lists at most 250."""
        return [PullCommit.model_validate(item) for item in self.pages(f"/pulls/{number}/commits")]

    def create(self, *, title: str, body: str, head: str, base: str, draft: bool = False) -> Pull:
        try:
            return Pull.model_validate(
                self.write(
                    Write.CHANGE_PULL, "POST", "/pulls", title=title, body=body, head=head, base=base, draft=draft
                )
            )
        except Rejected as error:
            if draft and "draft" in error.message.lower():
                raise NoDrafts(error.status, error.message) from None
            raise

    def update(self, number: int, **fields: str) -> None:
        kind = Write.EDIT_PULL_TEXT if fields.keys() <= {"title", "body"} else Write.CHANGE_PULL
        self.write(kind, "PATCH", f"/pulls/{number}", **fields)

    def mark_ready(self, pull: Pull) -> None:
        self.mutate(Write.CHANGE_PULL, _READY, id=pull.node_id)

    def convert_to_draft(self, pull: Pull) -> None:
        self.mutate(Write.CHANGE_PULL, _TO_DRAFT, id=pull.node_id)

    def request_reviews(self, number: int, reviewers: Sequence[str]) -> None:
        """Each reviewer is a login, or a team written as `organisation/team`."""
        people = [name for name in reviewers if "/" not in name]
        teams = [name.partition("/")[2] for name in reviewers if "/" in name]
        self.write(
            Write.CHANGE_PULL, "POST", f"/pulls/{number}/requested_reviewers", reviewers=people, team_reviewers=teams
        )

    def review_comments(self, number: int, since: datetime | None = None) -> Iterator[Comment]:
        return map(Comment.model_validate, self.pages(f"/pulls/{number}/comments", since=timestamp(since)))

    def reply(self, number: int, thread_id: int, body: str) -> None:
        self.write(Write.COMMENT, "POST", f"/pulls/{number}/comments/{thread_id}/replies", body=body)

    def react(self, comment_id: int, reaction: str) -> None:
        self.write(Write.COMMENT, "POST", f"/pulls/comments/{comment_id}/reactions", content=reaction)
