"""Starts a sweep, on a command or once a week."""

from collections.abc import Sequence

from bot import commands, exclusions
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.events import Reconcile, SweepDue
from bot.exclusions import Plan
from bot.features.disable import answers
from bot.features.sweep import batch, clean_up, rounds
from bot.github.permissions import WORKFLOW_FOLDER
from bot.model.record import Record, Retention
from bot.model.sweep import Sweep
from bot.platforms import Platform
from bot.pulls import lifecycle, run_budget, trial_pulls
from bot.pulls.description import PullContext
from bot.pulls.plan import plan_edits
from bot.wording import Markdown, paragraphs, say


class Weekly(Record):
    kind = "weekly_sweep"  # Its key is the branch.
    retention = Retention.WITH_HISTORY

    week: int


def on_command(repo: Repo, invocation: Invocation, command: commands.Sweep) -> Markdown:
    base, why = command.base or invocation.base, say("description", "asked_by", thread=invocation.thread)
    if missing := [file for file in command.files if file not in repo.tree(base).paths()]:
        raise Declined(say("sweep", "no_such_file", files=missing, base=base))
    size = command.size or repo.config.sweep.batch
    return _sweep(
        repo, base, command.platforms, command.files, size, PullContext(invocation.key, why, invocation.thread.sender)
    )


def _week(repo: Repo) -> int:
    return repo.now().toordinal() // 7


def _weekly_key(repo: Repo) -> str:
    return f"sweep-{_week(repo)}"


def _is_due(repo: Repo) -> bool:
    if not repo.config.sweep.weekly or repo.config.dry_run or not run_budget.is_left(repo, _weekly_key(repo)):
        return False
    last = repo.records.get(Weekly, repo.ref.default_branch)
    is_done = last and last.week == _week(repo)
    return not is_done and not any(own.opened_at > repo.days_ago(7) for own in rounds.sweeps(repo))


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    if _is_due(repo):
        repo.later(SweepDue(repo=repo.ref))


def on_due(repo: Repo, _event: SweepDue) -> None:
    if not _is_due(repo):
        return
    base, week = repo.ref.default_branch, _week(repo)
    try:
        _sweep(repo, base, (), (), repo.config.sweep.batch, PullContext(_weekly_key(repo), say("sweep", "weekly")))
    except Declined as declined:
        repo.note("declined", declined.answer)
    repo.records.put(Weekly(key=base, week=week))


def _sweep(
    repo: Repo, base: str, asked: Sequence[Platform], files: Sequence[str], size: int, context: PullContext
) -> Markdown:
    for earlier in rounds.sweeps(repo):
        if earlier.opened_by == context.idempotency_key:  # an earlier attempt at this job opened it
            return say("sweep", "opened", sweep=earlier, batch=batch.Batch(), needed=rounds.passes_needed(repo))
        if not earlier.done and rounds.is_open(repo, earlier):
            raise Declined(say("sweep", "still_running", sweep=earlier))
    flaws = exclusions.audit(repo.tree(base), repo.config.own_rules, files)
    if not repo.config.dry_run and not run_budget.is_left(repo, context.idempotency_key):
        return paragraphs(_no_budget(repo), clean_up.propose(repo, base, flaws, asked, context.why))
    dead = {flaw.entry for flaw in flaws if flaw.kind in clean_up.KINDS}
    chosen = batch.choose(repo, base, asked, files, size, dead)
    cleaned = clean_up.propose(repo, base, flaws, asked, context.why)
    if not chosen.items:
        nothing = say("sweep", "nothing", batch=chosen, base=base, platforms=asked)
        if not cleaned:
            raise Declined(nothing)
        return paragraphs(nothing, cleaned)
    return paragraphs(_open(repo, base, chosen, files, context), cleaned)


def _no_budget(repo: Repo) -> Markdown:
    return say("sweep", "no_budget", runs=repo.config.reenable.runs_per_day)


def _open(repo: Repo, base: str, chosen: batch.Batch, files: Sequence[str], context: PullContext) -> Markdown:
    request, needed = batch.request_for(repo, base, chosen.items, files), rounds.passes_needed(repo)
    if not isinstance(plan := plan_edits(repo, request), Plan):
        return say("sweep", "cannot_open", refusal=plan)
    if repo.config.dry_run:
        return say("sweep", "dry_run", batch=chosen, diff=answers.diff(plan))
    repo.take_turn()
    if not run_budget.spend(repo, context.idempotency_key):
        return _no_budget(repo)
    tree = repo.tree(base)
    as_draft = trial_pulls.runs_drafts(repo, tree, tree.paths().select(f"{WORKFLOW_FOLDER}*"))
    why = Markdown(f"{context.why} {say('sweep', 'why')}")
    trial = PullContext(context.idempotency_key, why, context.requester, as_draft=as_draft, is_trial=True)
    pull = lifecycle.propose(repo, request, plan, trial).pull
    if not pull.draft:
        trial_pulls.mark_by_title(repo, pull)
    sweep = Sweep(
        key=str(pull.number),
        url=pull.html_url,
        base=base,
        files=list(files),
        items=chosen.items,
        opened_at=repo.now(),
        opened_by=context.idempotency_key,
        pushed_at=repo.now(),
    )
    repo.records.put(sweep.model_copy(update={"pushed": sweep.wanted}))
    return say("sweep", "opened", sweep=sweep, batch=chosen, needed=needed)
