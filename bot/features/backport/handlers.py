"""Labels and commands ask for backports; one comment on the PR shows where each stands."""

from collections.abc import Collection
from functools import partial

from bot import commands, markers
from bot.config.schema import Targets
from bot.context import comments
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.events import BackportDue, PullChanged, Pushed, Reconcile
from bot.features.backport import apply
from bot.features.backport.merged_pull import MergedPull
from bot.features.backport.record import Backport, Outcome
from bot.github import Pull, Suspended
from bot.policy import releases
from bot.pulls.isolation import Isolation
from bot.wording import Markdown, say

MARK = markers.marker("backport")
MAX_TARGETS = 20
BY_COMMAND, NEWEST_BY_COMMAND = "/backport BRANCH", "/backport"


def _record(repo: Repo, number: int) -> Backport:
    return repo.records.get(Backport, number) or Backport(key=str(number))


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.action in ("labeled", "unlabeled"):
        repo.forget_config()  # a label is a command, and the config may just have named it
        relevant = repo.config.backport.targets_of(event.label) is not None
    else:
        asked = repo.records.get(Backport, event.number) or any(map(repo.config.backport.targets_of, event.labels))
        relevant = event.action in ("closed", "reopened") and bool(asked)
    if relevant:
        repo.later(BackportDue(repo=repo.ref, number=event.number))


def on_new_branch(repo: Repo, event: Pushed | Reconcile) -> None:
    if isinstance(event, Pushed) and not (event.created and any(map(str.isdigit, event.branch))):
        return
    if waiting := [backport for backport in repo.records.all(Backport) if backport.waiting]:
        branches = repo.clone.branches()
        for backport in waiting:
            if any(
                _choose(repo, _targets(repo, trigger), branches, newest)[-1:] != [newest]
                for trigger, newest in backport.waiting.items()
            ):
                repo.later(BackportDue(repo=repo.ref, number=int(backport.key)))


def on_reconcile(repo: Repo, event: Reconcile) -> None:
    """Catch the merges whose webhook was lost, or that happened while the config was broken."""
    with Isolation(repo) as isolation:
        for number in [int(backport.key) for backport in repo.records.all(Backport) if backport.awaits_merge]:
            with isolation.of(number):
                if not repo.github.pulls.one(number).is_open:
                    repo.later(BackportDue(repo=repo.ref, number=number))
        on_new_branch(repo, event)


def on_command(repo: Repo, invocation: Invocation, command: commands.Backport) -> Markdown:
    assert invocation.pull is not None
    if not invocation.pull.is_open and not invocation.pull.merged_at:
        raise Declined(say("backport", "not_merged"))
    backport = _record(repo, invocation.pull.number)
    if command.cancel:
        backport.commanded, backport.newest_commanded = [], False
    else:
        branches = repo.clone.branches()
        if unknown := [name for name in command.branches if name not in branches]:
            raise Declined(
                say("backport", "no_such_branch", names=unknown, known=releases.release_branches(branches)[-3:])
            )
        backport.commanded = list(dict.fromkeys([*backport.commanded, *command.branches]))
        backport.newest_commanded |= not command.branches
        for outcome in backport.outcomes.values():
            outcome.stale = True  # its PR may have been closed since
    repo.records.put(backport)
    repo.later(BackportDue(repo=repo.ref, number=invocation.pull.number))
    return say("backport", "heard", command=command, merged=bool(invocation.pull.merged_at))


def _targets(repo: Repo, trigger: str) -> Targets:
    return repo.config.backport.targets_of(trigger) or Targets(newest=1)


def _choose(repo: Repo, targets: Targets, branches: Collection[str], base: str) -> list[str]:
    patterns = targets.branches or repo.config.release_branches
    found = releases.matching(patterns, branches) if patterns else releases.release_branches(branches, base)
    return found[-targets.newest :] if targets.newest else found


def _labels(repo: Repo, pull: Pull) -> tuple[list[str], list[str]]:
    """The PR's backport labels in two lists: set by someone with write access, and set by anyone else."""
    labels = [label for label in pull.labels if repo.config.backport.targets_of(label)]
    setters = repo.github.issues.label_setters(pull.number) if labels else {}
    trusted = {
        login
        for login in {setters.get(label, "") for label in labels}
        if login and (login == repo.bot or repo.can_write(login))
    }
    allowed = [label for label in labels if setters.get(label) in trusted]
    return allowed, [label for label in labels if label not in allowed]


def _plan(repo: Repo, pull: Pull, backport: Backport, labels: list[str]) -> None:
    """Work out each trigger's branches."""
    triggers = [*labels, NEWEST_BY_COMMAND] if backport.newest_commanded else labels
    branches = repo.clone.branches() if triggers else {}
    chosen, waiting = {BY_COMMAND: backport.commanded} if backport.commanded else {}, {}
    for trigger in triggers:
        targets = _targets(repo, trigger)
        fixed = backport.chosen.get(trigger) if backport.outcomes else None
        now = _choose(repo, targets, branches, pull.base_branch)
        if not fixed or trigger in backport.waiting:
            fixed = list(dict.fromkeys([*(fixed or ()), *now]))
        chosen[trigger] = fixed
        if targets.newest and now and now[-1] == pull.base_branch:
            waiting[trigger] = now[-1]
    backport.chosen, backport.waiting = chosen, waiting


def on_due(repo: Repo, event: BackportDue) -> None:
    pull, backport = repo.github.pulls.one(event.number), _record(repo, event.number)
    labels, unauthorised = _labels(repo, pull)
    if not (labels or unauthorised or backport.commanded or backport.newest_commanded or backport.comment_id):
        return
    _plan(repo, pull, backport, labels)
    targets = list(
        dict.fromkeys(name for names in backport.chosen.values() for name in names if name != pull.base_branch)
    )
    backport.outcomes = {name: old for name, old in backport.outcomes.items() if name in targets or old.is_final}

    backport.awaits_merge = pull.is_open and bool(backport.chosen)
    source, faults = MergedPull(repo, pull), []
    for target in targets[:MAX_TARGETS] if pull.merged_at else ():
        if not (old := backport.outcomes.get(target)) or old.stale or not old.is_final:
            try:
                backport.outcomes[target] = apply.backport_to(repo, source, target)
            except Suspended:
                raise
            except Exception as fault:  # the other branches go on, and a retry does this one
                backport.outcomes[target] = Outcome(kind="retrying")
                faults.append(fault)
    repo.records.put(backport)
    facts = {"pull": pull, "backport": backport, "targets": targets, "unauthorised": unauthorised}
    _show(repo, backport, say("backport", "status", most=MAX_TARGETS, **facts))
    if faults:
        raise faults[0]


def _show(repo: Repo, backport: Backport, text: Markdown) -> None:
    """A deleted comment is written again, because nothing else reports a conflict."""
    if markers.digest(text) != backport.digest:
        write = partial(comments.keep_current, repo, int(backport.key), text, MARK)
        backport.comment_id, backport.digest = write(backport.comment_id) or write(0), markers.digest(text)
        repo.records.put(backport)
