"""Finds another repository by its name, and says what is missing when the bot may not work there."""

from bot.context.repo import Declined, Repo
from bot.events import RepoRef
from bot.github.repository import Repository
from bot.policy import privacy
from bot.store import Repositories
from bot.wording import say


def installed(repo: Repo, full_name: str) -> Repo | None:
    """The repository, if the App is installed on it and it is not archived."""
    if repo.is_called(full_name):
        return repo
    app = repo.runtime.app
    if not (installation_id := app.installation_on(full_name)):
        return None
    found = Repository(app.installation(installation_id), full_name).describe()
    if not found or found.get("archived"):
        return None
    ref = RepoRef.model_validate(found | {"installation_id": installation_id})
    Repositories(repo.runtime.database).save(ref)
    return repo.other(ref)


def _unavailable(repo: Repo, full_name: str) -> Declined:
    """A private repository gets the same answer as one that does not exist."""
    found = Repository(repo.github.installation, full_name).describe()
    if found and not found["private"]:
        return Declined(say("other_repositories", "not_installed", name=full_name, archived=found.get("archived")))
    return Declined(say("other_repositories", "unavailable", name=full_name))


def readable_by(repo: Repo, login: str, full_name: str) -> Repo:
    other = installed(repo, full_name)
    if other and (not other.ref.private or other.github.permission(login) != "none"):
        return other
    raise _unavailable(repo, full_name)


def readable_unasked(repo: Repo, full_name: str) -> Repo:
    """For automatic work, whose reports anyone who reads `repo` will see."""
    if (other := installed(repo, full_name)) and other.may_tell(repo):
        return other
    raise _unavailable(repo, full_name)


def require_sharing(sender: Repo, receiver: Repo, *, asked_in: Repo) -> None:
    """The sender's logs, jobs and tests must be allowed in the receiver."""
    if sender.may_tell(receiver):
        return
    if not sender.may_tell(asked_in):
        raise Declined(say("other_repositories", "unavailable", name=sender.ref.full_name))
    raise Declined(say("other_repositories", "not_shared", sender=sender.ref, receiver=receiver.ref))


def require_read_access(sender: Repo, login: str) -> None:
    if sender.audience and sender.audience.visibility != "public" and sender.github.permission(login) == "none":
        raise Declined(say("other_repositories", "cannot_read_sender", login=login))


def require_write_access(receiver: Repo, login: str) -> None:
    if not receiver.can_write(login):
        raise Declined(say("other_repositories", "no_access", name=receiver.ref.full_name, login=login))
    receiver.forget_config()
    _require_enabled(receiver)


def require_invitation(sender: Repo, receiver: Repo) -> None:
    """The receiver's config must allow the sender's automatic PRs."""
    _require_enabled(receiver)
    if not privacy.is_listed(sender.ref.full_name, receiver.config.other_repositories.accept_from):
        raise Declined(say("other_repositories", "not_accepted", sender=sender.ref, receiver=receiver.ref))


def _require_enabled(receiver: Repo) -> None:
    if not receiver.config.enabled:
        raise Declined(say("other_repositories", "not_enabled", name=receiver.ref.full_name))
