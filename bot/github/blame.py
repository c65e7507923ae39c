"""Blame, which only GraphQL offers."""

from typing import Any, NamedTuple

from pydantic import ValidationError

from bot.github.errors import Rejected
from bot.github.models import BlamedCommit
from bot.github.resource import Resource

QUERY = """
query($owner: String!, $name: String!, $sha: GitObjectID!, $path: String!) {
  repository(owner: $owner, name: $name) {
    databaseId
    object(oid: $sha) {
      ... on Commit {
        blame(path: $path) {
          ranges {
            startingLine
            endingLine
            commit {
              oid
              authoredDate
              author { name user { login } }
              associatedPullRequests(first: 5) { nodes { number merged repository { databaseId } } }
            }
          }
        }
      }
    }
  }
}
"""


class Range(NamedTuple):
    first: int
    last: int
    commit: BlamedCommit
    pull: int | None


def _pull(commit: dict[str, Any], repo_id: int) -> int | None:
    """A fork's commit may have been merged by a PR of its parent, whose number means something else here."""
    pulls = filter(None, (commit["associatedPullRequests"] or {}).get("nodes") or ())
    return next(
        (pull["number"] for pull in pulls if pull["merged"] and pull["repository"]["databaseId"] == repo_id), None
    )


class Blames(Resource):
    def ranges(self, sha: str, path: str) -> list[Range]:
        owner, _, name = self.full_name.partition("/")
        data = self.query(QUERY, owner=owner, name=name, sha=sha, path=path)
        try:
            repository = data["repository"]
            return [
                Range(
                    own["startingLine"],
                    own["endingLine"],
                    BlamedCommit.model_validate(own["commit"]),
                    _pull(own["commit"], repository["databaseId"]),
                )
                for own in repository["object"]["blame"]["ranges"]
            ]
        except (KeyError, TypeError, ValidationError):  # GraphQL answers null for a commit that it does not have.
            raise Rejected(404, "it has no blame for this file") from None
