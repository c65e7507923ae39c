"""A repository's life with the App: installed, suspended, renamed, transferred and uninstalled."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bot.sandbox.github.accounts import Installation
from bot.sandbox.github.locking import locked
from bot.sandbox.github.shapes import accounts
from bot.sandbox.github.webhooks import Delivery

if TYPE_CHECKING:
    from bot.sandbox.github.repository import Repository


@locked
def rename(repo: Repository, name: str) -> None:
    before, name = repo.name, name.rpartition("/")[2]
    repo.former_names.add(repo.full_name.lower())
    repo.name = name
    changes = {"repository": {"name": {"from": before}}}
    repo.fire("repository", "maintainer", lambda: {"action": "renamed", "changes": changes})


@locked
def set_default_branch(repo: Repository, name: str) -> None:
    repo.head(name)  # refuses a branch that does not exist
    changes = {"default_branch": {"from": repo.default_branch}}
    repo.default_branch = name
    repo.storage.run("symbolic-ref", "HEAD", f"refs/heads/{name}")
    repo.fire("repository", "maintainer", lambda: {"action": "edited", "changes": changes})


@locked
def transfer(repo: Repository, owner: str, installed: bool = True) -> None:
    """Only the new owner's installation hears of the transfer."""
    changes = {"owner": {"from": {"user": accounts.user(repo.github, repo.owner)}}}
    _leave_installation(repo, keep_empty=True)
    repo.former_names.add(repo.full_name.lower())
    repo.owner = owner.partition("/")[0]
    if installed:
        install(repo)
    repo.fire("repository", "maintainer", lambda: {"action": "transferred", "changes": changes})


@locked
def install(repo: Repository, announce: bool = True) -> None:
    if repo.installation:
        return
    github = repo.github
    known = next((each for each in github.installations if each.account == repo.owner), None)
    repo.installation = home = known or Installation(github.next_id(), github.app, repo.owner, github.now())
    home.repositories.append(repo)
    if not known:
        github.installations.append(home)
    if announce:
        _tell(repo, home, "added" if known else "created")


@locked
def uninstall(repo: Repository) -> None:
    """The installation goes with its last repository."""
    _leave_installation(repo, keep_empty=False)


@locked
def suspend(repo: Repository) -> None:
    """Suspends the whole installation, as on GitHub."""
    if repo.installation:
        repo.installation.suspended_at = repo.github.now()
        _tell(repo, repo.installation, "suspend")


@locked
def unsuspend(repo: Repository) -> None:
    if repo.installation:
        repo.installation.suspended_at = None
        _tell(repo, repo.installation, "unsuspend")


def _leave_installation(repo: Repository, keep_empty: bool) -> None:
    if home := repo.installation:
        repo.installation = None
        home.repositories.remove(repo)
        if not (stays := keep_empty or bool(home.repositories)):
            repo.github.installations.remove(home)
        _tell(repo, home, "removed" if stays else "deleted")


def _tell(repo: Repository, installation: Installation, action: str) -> None:
    repo.github.courier.send(Delivery(*accounts.installation_event(repo, installation, action)))
