"""Which repositories the App is on, what they are called now, and whether their config can be read."""

from bot import markers
from bot.config import ConfigError
from bot.context import comments
from bot.context.repo import Repo
from bot.context.runtime import Later, Runtime
from bot.events import InstallationChanged, Installed, Pushed, Reconcile, RefreshInventory, RepoRef, RepositoryChanged
from bot.features import visibility
from bot.features.dashboard_data import frozen
from bot.github import Rejected
from bot.github.repository import Repository
from bot.model.record import Retention
from bot.store import Record, Repositories
from bot.store.repositories import State
from bot.wording import Message, say

_STATES: dict[str, State] = {"deleted": "removed", "suspend": "suspended", "unsuspend": "active"}


class BrokenConfig(Record):
    kind = "broken_config"
    retention = Retention.UNTIL_DELETED

    issue: int


class FirstRead(Record):
    """The reading of the repository's recent runs has begun. The queue sees to it that it ends."""

    kind = "first_read"
    retention = Retention.UNTIL_DELETED

    key: str = "runs"


class ServedApp(Record):
    """The App whose installations the stored repositories belong to."""

    kind = "served_app"
    retention = Retention.UNTIL_DELETED

    key: str = "current"
    app_id: str = ""
    client_id: str = ""  # The setting for the App's id may hold this instead.


def leave_old_app(runtime: Runtime, *, is_new: bool) -> bool:
    """If the server has another App than before, unlist the repositories of that one, and return True.

    Their disables and history stay, and are used again once the new App is installed on them.
    """
    records, repositories = runtime.records(), Repositories(runtime.database)
    new = ServedApp(app_id=runtime.settings.app_id, client_id=runtime.settings.client_id)
    old = records.get_or(new)
    is_other = is_new or (new.app_id not in (old.app_id, old.client_id) and old.app_id != new.client_id)
    if is_other:
        for installation_id in {repo.installation_id for repo in repositories.active()}:
            repositories.set_state("removed", installation_id=installation_id)
    records.put(new)
    return is_other


def on_installation(runtime: Runtime, event: InstallationChanged, later: Later) -> None:
    repositories = Repositories(runtime.database)
    runtime.app.installation(event.installation_id).forget_token()  # it holds the old permissions and repositories
    if state := _STATES.get(event.action):
        repositories.set_state(state, installation_id=event.installation_id)
    for repo_id in event.removed:
        repositories.set_state("removed", installation_id=event.installation_id, repo_id=repo_id)
    for added in event.added:
        # Those that return do so together, or a disable that spans two of them would be cut off from the later one.
        if (known := repositories.get(added.id)) and not repositories.if_active(added.id):
            repositories.save(added.model_copy(update={"default_branch": known.default_branch, "private": True}))
        later(Installed(repo=added), 0)


def on_repository(runtime: Runtime, event: RepositoryChanged, later: Later) -> None:
    if event.repo.private:  # A delivery that was fetched by polling has not passed the webhook endpoint.
        visibility.close(runtime, event.repo.id)
    if event.action == "deleted":
        Repositories(runtime.database).save(event.repo, "removed")
    elif (ref := look_up(runtime, event.repo)) and event.action == "edited":
        later(Reconcile(repo=ref), 0)  # It may have another default branch, and so another config.


def look_up(runtime: Runtime, ref: RepoRef) -> RepoRef | None:
    """The repository as GitHub has it now, since an event may be late. None if it is removed or archived."""
    closure = visibility.closure(runtime, ref.id)
    found = Repository(runtime.app.installation(ref.installation_id), ref.full_name).describe()
    if not found or found["id"] != ref.id:
        Repositories(runtime.database).set_state("removed", installation_id=ref.installation_id, repo_id=ref.id)
        return None
    ref = RepoRef.model_validate(found | {"installation_id": ref.installation_id})
    Repositories(runtime.database).save(ref, "archived" if found.get("archived") else "active")
    if closure and not ref.private:
        visibility.reopen(runtime, ref.id, closure)
    return None if found.get("archived") else ref


def current(runtime: Runtime, ref: RepoRef, *, recheck: bool) -> RepoRef | None:
    known = Repositories(runtime.database).get(ref.id)
    if known is None and ref.default_branch:  # The event may be old, so its word that this is public is not enough.
        Repositories(runtime.database).save(known := ref.model_copy(update={"private": True}))
    elif known and ref.private and not known.private:
        visibility.close(runtime, ref.id)
    is_in_doubt = known != ref or visibility.as_last_seen(runtime, ref) != ref
    return look_up(runtime, ref) if recheck or is_in_doubt else ref


def has_had_first_read(runtime: Runtime, repo_id: int) -> bool:
    """A repository can be known without one: its webhook may come first, or its config may turn the bot off."""
    return runtime.records(repo_id).get(FirstRead, FirstRead().key) is not None


def note_first_read(repo: Repo, _event: Installed) -> None:
    repo.records.put(FirstRead())


def ask_for_first_read(repo: Repo, _event: Reconcile) -> None:
    if not has_had_first_read(repo.runtime, repo.ref.id):
        repo.later(Installed(repo=repo.ref))


def check_config(repo: Repo, event: Installed | Pushed | Reconcile) -> None:
    """A broken config stops all automatic work, so one issue reports it until the file is fixed."""
    if isinstance(event, Pushed) and event.branch != repo.ref.default_branch:
        return
    repo.forget_config()
    told = repo.records.get(BrokenConfig, "issue")
    try:
        is_enabled = repo.config.enabled
    except ConfigError as error:
        frozen.freeze(repo, say("commands", "config_fault", error=error))
        if not told:
            repo.records.put(BrokenConfig(key="issue", issue=_open_issue(repo, error)))
    else:
        if not is_enabled:
            frozen.freeze(repo)
        elif frozen.thaw(repo):  # pushes to other branches were not read meanwhile
            repo.later(RefreshInventory(repo=repo.ref))
        if told and told.issue:
            repo.github.issues.update(told.issue, state="closed", state_reason="completed")
        if told:
            repo.records.delete(BrokenConfig, "issue")


def _open_issue(repo: Repo, error: ConfigError) -> int:
    text, mark = say("commands", "broken_config", error=error), markers.marker("broken-config")
    repo.note("failed", text)
    try:
        earlier = next((issue for issue in repo.github.issues.opened_by(repo.bot) if mark in issue.body), None)
        title = str(Message("commands", "config_issue_title"))
        # The guard would ask the broken config whether this is a dry run, and people need this issue either way.
        unguarded = Repository(repo.github.installation, repo.ref.full_name)
        return (earlier or unguarded.issues.create(title, comments.fitted(text, mark))).number
    except Rejected:  # the repository has no issues, but each command still gets this answer
        return 0
