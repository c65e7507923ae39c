"""Makes a PR's branch, title and body match its request. A person's commit or text is never overwritten."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

from bot import markers
from bot.context import comments
from bot.context.repo import Repo
from bot.exclusions import Edit, Plan
from bot.github import Pull, Rejected
from bot.model.disable import AppliedChange, ChangeRequest
from bot.model.enable import EnablePull
from bot.pulls import branches, earlier_bodies, trial_pulls
from bot.pulls.description import Description, PullContext, describe
from bot.pulls.plan import applied_changes
from bot.wording import say


class Outcome(Enum):
    OPENED = auto()  # by this job, or by an earlier attempt at it
    UPDATED = auto()
    DUPLICATE = auto()  # an earlier request's PR for the same change is still open
    LEFT_ALONE = auto()  # a person has pushed to the PR, or has changed it since it was read


class BranchRefused(Rejected):
    """GitHub did not let the bot force-push to its PR's branch."""

    def __init__(self, error: Rejected, pull: Pull) -> None:
        super().__init__(error.status, error.message, error.permissions)
        self.pull = pull


@dataclass(frozen=True)
class Synced:
    outcome: Outcome
    pull: Pull
    applied: list[AppliedChange]


def sync_pull(
    repo: Repo,
    request: ChangeRequest,
    plan: Plan,
    context: PullContext,
    pull: Pull | None = None,
    *,
    is_pushed: bool = False,
) -> Synced:
    """Update `pull`, or open a PR if none is given. `plan` must be the request's plan on its edited branch.

    `is_pushed` says that the PR's branch holds the edit already, so that only its title and body are to change.
    """
    applied = applied_changes(request, plan.changes)
    text = describe(repo, request, plan, applied, context)
    if pull and is_pushed:
        _revise(repo, pull.number, text)
        return Synced(Outcome.UPDATED, pull, applied)
    if pull:
        return Synced(remake(repo, pull, request.edited.branch, plan.edits, text), pull, applied)
    return Synced(*_open(repo, request, plan.edits, text, context), applied)


def _title_marker(title: str) -> str:
    """The body carries a digest of the title that the bot wrote, which tells it from a person's title."""
    return markers.marker("title", markers.digest(title))


def _was_amended(repo: Repo, pull: Pull) -> bool:
    """True if the PR may no longer do what its branch is named after."""
    stored = repo.disables.get(pull.number) or repo.records.get(EnablePull, pull.number)
    return bool(stored and stored.last_command)


def _open(
    repo: Repo, request: ChangeRequest, edits: Sequence[Edit], text: Description, context: PullContext
) -> tuple[Outcome, Pull]:
    mark, base, sha = markers.marker("pull", context.idempotency_key), request.edited.branch, ""
    name = context.branch or branches.branch_for(request)
    for attempt in count(1):
        branch = name if attempt == 1 else f"{name}-{attempt}"
        earlier = repo.ahead.take(repo.github.pulls.from_branch, branch)
        for pull in (pull for pull in earlier if pull.author == repo.bot):
            if mark in pull.body:
                return Outcome.OPENED, pull
            if pull.is_open and pull.base_branch == base and not _was_amended(repo, pull):
                return Outcome.DUPLICATE, pull
        if not earlier:  # a closed or retargeted PR keeps its branch
            sha = sha or branches.commit(repo, base, edits, text.title)
            if branches.claim(repo, branch, sha):
                break
    body = comments.fitted(text.body, f"{_title_marker(text.title)}\n{mark}")
    return Outcome.OPENED, branches.open_pull(repo, branches.NewPull(branch, base, text.title, body, context.as_draft))


def remake(repo: Repo, pull: Pull, base: str, edits: Sequence[Edit], text: Description) -> Outcome:
    if not branches.is_untouched(repo, pull):
        comments.say_once(repo, pull.number, say("pulls", "person_pushed", pull=pull), "conflict")
        return Outcome.LEFT_ALONE
    sha = branches.commit(repo, base, edits, text.title)
    # The API cannot move a branch conditionally, so the PR is checked at the last moment. Edits hold whole files, and
    # on any base but their own they would delete that branch's lines.
    current = repo.github.pulls.one(pull.number)
    if (
        not current.is_open
        or current.base_branch != base
        or repo.github.commits.head(pull.head_branch) != pull.head_sha
    ):
        return Outcome.LEFT_ALONE
    try:
        repo.github.commits.move_branch(pull.head_branch, sha)
    except Rejected as error:
        raise BranchRefused(error, pull) if error.status in (403, 409, 422) else error from None
    _revise(repo, pull.number, text)
    repo.note("done", say("pulls", "refreshed_note", pull=pull), pull.html_url)
    return Outcome.UPDATED


def _revise(repo: Repo, number: int, text: Description) -> None:
    current = repo.github.pulls.one(number)
    mark = trial_pulls.PREFIX if current.title.startswith(trial_pulls.PREFIX) else ""
    title, body = revised_text(current.title.removeprefix(mark), current.body, text)
    branches.update_text(repo, current, (mark + title)[: trial_pulls.MAX_TITLE], body)


def revised_text(title: str, body: str, wanted: Description) -> tuple[str, str]:
    """The title and body with the bot's own parts replaced, and with everything that a person wrote kept."""
    if earlier_bodies.has_own_title(title, body):
        body = f"{body.rstrip()}\n{_title_marker(title)}"
    body = earlier_bodies.with_blocks(body)
    for name, text in wanted.blocks.items():
        # A block whose markers a person has removed comes back only if it has something new to say.
        if markers.marker("end", name) in body or text not in body.replace("\r\n", "\n"):
            body = markers.revise(body, name, text)
    if _title_marker(title) not in body:
        return title, body
    return wanted.title, body.replace(_title_marker(title), _title_marker(wanted.title))
