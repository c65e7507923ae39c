"""GraphQL's blame, answered by real git."""

from bot.git import GitError, blame
from bot.sandbox.github.api.routing import Call, can_see
from bot.sandbox.github.repository import Repository
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.github.storage import Person


def _error(kind: str, message: str) -> Json:
    return {"data": {"repository": None}, "errors": [{"type": kind, "path": ["repository"], "message": message}]}


def answer(call: Call) -> Json:
    """It takes the variables `owner`, `name`, `sha` and `path`, and gives the fields that the bot asks for."""
    token, asked = call.token, call.field("variables", dict, {})
    name = f"{asked.get('owner')}/{asked.get('name')}"
    repo = call.github.find_repo(name, former=True)
    if not repo or not can_see(token, repo):
        return _error("NOT_FOUND", f"Could not resolve to a Repository with the name '{name}'.")
    if repo.private and not token.allows("contents", "read"):
        return _error("FORBIDDEN", "Resource not accessible by integration")
    if not (sha := repo.storage.resolve(str(asked.get("sha")))):
        return {"data": {"repository": {"databaseId": repo.id, "object": None}}}
    try:
        ranges = blame.ranges(repo.storage.git, sha, str(asked.get("path")))
    except GitError:
        ranges = []
    pulls = _merged_by(repo)
    shown = [
        {"startingLine": own.first, "endingLine": own.last, "commit": _commit(repo, own, pulls.get(own.sha))}
        for own in ranges
    ]
    return {"data": {"repository": {"databaseId": repo.id, "object": {"blame": {"ranges": shown}}}}}


def _merged_by(repo: Repository) -> dict[str, int]:
    """The PR that brought each commit to its base branch."""
    spans = ((pull.number, f"{pull.base_sha}..{pull.merge_commit_sha}") for pull in repo.pulls if pull.merged)
    return {sha: number for number, span in spans for sha in repo.storage.text("rev-list", span).split()}


def _commit(repo: Repository, own: blame.Range, pull: int | None) -> Json:
    login = Person(own.author, own.email, own.at).login
    nodes = [{"number": pull, "merged": True, "repository": {"databaseId": repo.id}}] if pull else []
    return {
        "oid": own.sha,
        "authoredDate": own.at.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "author": {"name": own.author, "user": {"login": login} if login else None},
        "associatedPullRequests": {"nodes": nodes},
    }
