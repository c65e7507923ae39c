"""Rulesets: the branches that they cover, and the updates that they refuse."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bot.sandbox.github.locking import locked
from bot.sandbox.github.shapes.accounts import Json

if TYPE_CHECKING:
    from bot.sandbox.github.repository import Repository

_OPERATORS = {
    "starts_with": ("start with a matching pattern", r"\A{}"),
    "ends_with": ("end with a matching pattern", r"{}\Z"),
    "contains": ("contain a matching pattern", "{}"),
    "regex": ("match a given regex pattern", ""),
}


@dataclass(frozen=True)
class Ruleset:
    id: int
    name: str
    rules: Sequence[Json]
    include: Sequence[str]
    exclude: Sequence[str]
    app_may_bypass: bool

    def covers(self, repo: Repository, branch: str) -> bool:
        def matches(glob: str) -> bool:
            glob = {"~ALL": "**", "~DEFAULT_BRANCH": repo.default_branch}.get(glob, glob)
            return bool(re.fullmatch(re.escape(glob).replace(r"\*\*", ".*").replace(r"\*", "[^/]*"), branch))

        return any(map(matches, self.include)) and not any(map(matches, self.exclude))


@locked
def add_ruleset(
    repo: Repository,
    *rules: str | Json,
    include: Sequence[str] = ("~ALL",),
    exclude: Sequence[str] = (),
    name: str = "House rules",
    app_may_bypass: bool = False,
) -> Ruleset:
    """Each rule is a type such as `required_signatures`, or the object that GitHub lists. Only the App is bound."""
    listed = [{"type": rule} if isinstance(rule, str) else rule for rule in rules]
    repo.rulesets.append(ruleset := Ruleset(repo.github.next_id(), name, listed, include, exclude, app_may_bypass))
    return ruleset


def violations(repo: Repository, branch: str, after: str) -> list[str]:
    """What GitHub says, line by line, when the App may not point the branch at this commit."""
    binding = (ruleset for ruleset in repo.rulesets if ruleset.covers(repo, branch) and not ruleset.app_may_bypass)
    return [line for ruleset in binding for rule in ruleset.rules for line in _broken(repo, rule, branch, after)]


def _broken(repo: Repository, rule: Json, branch: str, after: str) -> Iterator[str]:
    before, added = repo.storage.ref(f"refs/heads/{branch}"), repo.storage.commits(after, "--not", "--branches")
    match rule["type"]:
        case "creation" if not before:
            yield "Cannot create ref due to creations being restricted."
        case "update" if before:
            yield "Cannot update this protected ref."
        case "pull_request" if before:
            yield "Changes must be made through a pull request."
        case "non_fast_forward" if before and not repo.storage.is_ancestor(before, after):
            yield "Cannot force-push to this branch"
        case "required_signatures" if any(commit.sha not in repo.signed_commits for commit in added):
            yield "Commits must have verified signatures."
        case "branch_name_pattern":
            yield from _mismatch("Branch name", rule["parameters"], [branch])
        case "commit_message_pattern":
            yield from _mismatch("Commit message", rule["parameters"], [commit.message for commit in added])


def _mismatch(subject: str, parameters: Json, texts: Sequence[str]) -> Iterator[str]:
    (words, form), pattern, negate = _OPERATORS[parameters["operator"]], parameters["pattern"], parameters.get("negate")
    regex = form.format(re.escape(pattern)) if form else pattern
    if any(bool(re.search(regex, text)) == bool(negate) for text in texts):
        yield f"{subject} must {'not ' if negate else ''}{words}: {pattern}"
