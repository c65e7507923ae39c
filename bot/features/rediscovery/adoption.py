"""Stores the disable behind one of the bot's PRs, or brings a stored one up to it. Nothing is written to GitHub."""

import re
from collections.abc import Sequence
from contextlib import suppress

from bot import commands, markers
from bot.context import comments
from bot.context.repo import Repo
from bot.features.disable import requests
from bot.features.rediscovery import texts, trackers
from bot.features.rediscovery.edits import Edits
from bot.github import Pull, Rejected
from bot.github.pulls import DatedPull
from bot.model.disable import AppliedChange, ChangeRequest, Disable, State
from bot.model.enable import EnablePull
from bot.pulls import branches, description, plan, seal
from bot.pulls.own_commits import OwnCommit
from bot.pulls.seal import Sealed
from bot.store import Repositories

_BRANCH = re.compile(rf"{branches.BRANCH_PREFIX}(?:disable-|backport-(\d{{1,9}})-to-)")
_AMENDED = "unknown"  # stands for the key of the last command, which the PR does not hold


class NotUnderstood(Exception):
    """The PR is one of the bot's disables, but neither its body nor its commit says of what."""


class SenderUnknown(Exception):
    """The tests failed in a repository that the bot has not come across again yet."""


def sealed_in(repo: Repo, body: str) -> Sealed | None:
    return seal.read(repo.runtime.app.sealing_key, repo.ref.id, body)


def _edits(changes: Sequence[AppliedChange]) -> set[tuple[str, ...]]:
    return {(change.subject, *change.on, *change.files) for change in changes}


def differs(stored: Disable, sealed: Sealed | None) -> bool:
    """True if the PR may have been amended since it was stored."""
    if not sealed or sealed.request.action != "disable" or stored.merged_at or stored.is_cut_off:
        return False
    old, new = stored.request, sealed.request
    return (
        _edits(stored.applied) != _edits(sealed.applied)
        or [(own.target.test, own.target.on) for own in stored.applied]
        != [(own.target.test, own.target.on) for own in sealed.applied]
        or (old.reason, old.xfail, old.tracker) != (new.reason, new.xfail, new.tracker or old.tracker)
    )


def update(repo: Repo, stored: Disable, pull: Pull) -> Disable | None:
    """Returns the disable if it has changed. Reconciliation then follows its merge or its closing as usual."""
    after, sealed = stored.reopened() if pull.is_open or pull.merged_at else stored, sealed_in(repo, pull.body)
    if sealed and differs(stored, sealed) and _is_newer(Edits(repo, pull), stored, sealed):
        request = sealed.request.with_tracker(sealed.request.tracker or stored.request.tracker)
        tests = {change.target.test for change in sealed.applied}
        after = after.commanded(request, _AMENDED).synced(_with_definitions(repo, request, sealed.applied), "")
        after = after.with_dropped((own for own in stored.applied if own.target.test not in tests), repo.now())
    if after == stored:
        return None
    repo.save_disable(after)
    return after


def _is_newer(edits: Edits, stored: Disable, sealed: Sealed) -> bool:
    """A person who saves an old copy of the body brings back an old request, so the commits have to agree."""
    repo = edits.repo
    if not repo.can_reach(sealed.request.observed):
        return False
    if _edits(stored.applied) == _edits(sealed.applied):
        return True
    if repo.records.get(OwnCommit, edits.pull.head_sha):
        return False
    subjects = {change.subject for change in sealed.applied}
    dropped = [change for change in stored.applied if change.subject not in subjects]
    return edits.proven(sealed.request, sealed.applied) == sealed.applied and not edits.proven(stored.request, dropped)


def _with_definitions(repo: Repo, request: ChangeRequest, applied: Sequence[AppliedChange]) -> list[AppliedChange]:
    return [own.model_copy(update={"defined": plan.exists(repo, request, own.target)}) for own in applied]


def adopt(repo: Repo, pull: DatedPull, *, may_wait: bool, may_blame: bool) -> Disable | None:
    """Returns None if the PR is no disable, or one that is over. Raises `SenderUnknown` only if it `may_wait`."""
    sealed, key = sealed_in(repo, pull.body), texts.key_of(pull.body)
    if not (named := _BRANCH.match(pull.head_branch)):
        _keep_enable(repo, pull, sealed, key)
        return None
    is_backport = bool(named[1])
    if is_backport and not (sealed.request.action == "disable" if sealed else key):  # a cherry-pick has no key
        return None
    edits = Edits(repo, pull)
    is_usable = sealed and sealed.request.action == "disable"
    if not (found := (sealed and is_usable and edits.confirmed(sealed)) or edits.from_diff()):
        if is_backport:  # it may as well re-enable tests
            return None
        raise NotUnderstood
    disable = _proposed(repo, pull, found, may_wait=may_wait)
    if is_backport:
        disable = _as_backport(repo, disable, repo.github.pulls.one(int(named[1])))
    elif is_usable and not edits.is_named_after(found.request):
        disable = disable.model_copy(update={"last_command": _AMENDED})
    if pull.merged_at:
        return _adopt_merged(edits, disable.merged(pull.merged_at, repo.config.reenable.after_days), may_blame)
    if not pull.is_open:  # kept so that the bot does not propose again what a person has turned down
        is_withdrawn = comments.find(repo, pull.number, markers.marker("withdrawn"))
        repo.save_disable((disable.withdrawn if is_withdrawn else disable.closed)(pull.closed_at or repo.now()))
        return None
    disable = _with_command(repo, disable, pull)
    row = trackers.look_up(repo, disable).row
    disable = trackers.as_shown(disable, row) if row else trackers.as_answered(repo, disable)
    # The table of results in the PR is better than the one that a shorter history would give.
    table = description.evidence_table(repo.of(disable.request.observed), disable.applied_request.targets, found.origin)
    applied = _with_definitions(repo, disable.request, disable.applied)
    return _store(repo, disable.synced(applied, "").with_evidence(markers.digest(table)))


def _keep_enable(repo: Repo, pull: Pull, sealed: Sealed | None, key: str) -> None:
    if sealed and pull.is_open and texts.comment_of(key) and Edits(repo, pull).is_named_after(sealed.request):
        record = EnablePull(key=str(pull.number), request=sealed.request, applied=sealed.applied, opened_by=key)
        repo.records.put(record)


def _proposed(repo: Repo, pull: DatedPull, found: Sealed, *, may_wait: bool) -> Disable:
    key, request = texts.key_of(pull.body), found.request
    disable = Disable(
        number=pull.number,
        url=pull.html_url,
        branch=pull.head_branch,
        request=request.with_tracker(request.tracker or texts.tracker_of(pull.body)),
        applied=found.applied,
        cause=texts.cause_of(key),
        idempotency_key=key,
        origin=found.origin,
        opened_at=pull.created_at,
        earlier_setbacks=int(key.startswith("relapse-")),
    )
    if repo.can_reach(request.observed):
        return disable
    if may_wait and not Repositories(repo.runtime.database).get(request.observed.repo_id):
        raise SenderUnknown
    return disable.cut_off()


def _as_backport(repo: Repo, disable: Disable, original: Pull) -> Disable:
    is_own = original.author == repo.bot
    terms = {"cause": "backport", "origin": original.number, "source": original.base_branch, "expires": is_own}
    return disable.model_copy(update=terms)


def _with_command(repo: Repo, disable: Disable, pull: Pull) -> Disable:
    """Adds who asked and for how long, from the comment that the PR links to."""
    sender, comment_id = repo.of(disable.request.observed), texts.comment_of(disable.idempotency_key)
    number, is_review = texts.thread_of(pull.body, comment_id, sender.is_called)
    listing = sender.github.pulls.review_comments if is_review else sender.github.issues.comments
    with suppress(Rejected, commands.Invalid):
        for comment in (own for own in (listing(number) if number else ()) if own.id == comment_id):
            disable = disable.model_copy(update={"requester": comment.author, "origin": disable.origin or number})
            for call in commands.parse(comment.body, repo.runtime.app.slug):
                if disable.idempotency_key == f"{comment_id}-{call.key}":
                    words = {word for name in disable.request.platform_names for word in name.split("+")}
                    if isinstance(command := call.command(words), commands.Disable):
                        return disable.model_copy(update={"wait_days": requests.wait_days(command)})
    return disable


def _adopt_merged(edits: Edits, disable: Disable, may_blame: bool) -> Disable | None:
    repo, request = edits.repo, disable.request.retargeted(edits.pull.base_branch)
    disable = disable.model_copy(update={"request": request})
    if (shown := trackers.look_up(repo, disable)).ended_at:
        return None
    if not repo.has_branch(request.edited.branch):  # it was deleted, or is today's default branch
        on_default = repo.disables.edited_on(repo.ref.default_branch)
        if disable.cause == "backport" or any(own.is_about(disable.applied_request.tests) for own in on_default):
            return None
        disable = disable.branch_renamed(request.edited.branch, repo.ref.default_branch)
    sender, observed = repo.of(disable.request.observed), disable.request.observed.branch
    if not sender.has_branch(observed):
        disable = disable.branch_renamed(observed, sender.ref.default_branch, sender.ref.id)
    request = disable.request
    disable = disable.with_definitions(
        [own.target for own in disable.applied if edits.was_defined(request, own.target)]
    )
    ended = [
        change
        for change in disable.applied
        if edits.has_ended(request, change) or (may_blame and not shown.row and edits.was_written_anew(request, change))
    ]
    if ended != disable.applied:
        disable = disable.reenabled(ended, repo.now())
    elif not (shown.row and shown.is_open):  # else it ended unseen, and reconciliation has a tracker to close
        return None
    disable = _with_command(repo, disable, edits.pull)
    if disable.due_at and disable.merged_at:
        disable = disable.made_due(disable.merged_at + disable.wait(repo.config.reenable.after_days))
    return _store(repo, trackers.as_shown(disable, shown.row) if shown.row else trackers.as_answered(repo, disable))


def _store(repo: Repo, disable: Disable) -> Disable:
    """The bot refuses to disable what is disabled, so an earlier disable of the same tests had ended by then."""
    for old in repo.disables.edited_on(disable.request.edited.branch):
        is_earlier = old.state is State.DISABLED and old.merged_at and old.merged_at < disable.opened_at
        if is_earlier and not disable.request.force and old.request.xfail == disable.request.xfail:
            again = _edits([change for change in disable.applied if not change.widened])
            if ended := [change for change in old.applied if _edits([change]) <= again]:
                repo.save_disable(old.reenabled(ended, disable.opened_at))
    repo.disables.add(disable)
    return disable
