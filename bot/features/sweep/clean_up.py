"""The PR that removes entries whose test is gone, and duplicates. The same tests run, so it needs no trial."""

from collections.abc import Sequence
from itertools import count

from bot import exclusions, markers
from bot.context import comments
from bot.context.repo import Repo
from bot.events import Reconcile
from bot.exclusions import Flaw, Plan
from bot.features.sweep import batch
from bot.github import Pull
from bot.github.permissions import WORKFLOW_FOLDER
from bot.model.sweep import CleanUp, Pin
from bot.platforms import Platform
from bot.policy import sweep_choice
from bot.pulls import branches, description
from bot.pulls.description import Description
from bot.pulls.sync import remake
from bot.wording import Markdown, Message, say

KINDS = ("gone", "duplicate")
MAX_ENTRIES = 100  # so that a person can still review it


def propose(repo: Repo, base: str, flaws: Sequence[Flaw], asked: Sequence[Platform], why: str) -> Markdown:
    """Returns what to tell the asker, which is nothing if there is nothing to remove."""
    last = repo.records.get(CleanUp, base)
    pull = repo.github.pulls.one(last.number) if last else None
    if pull and pull.is_open:
        return say("sweep", "clean_up_open", pull=pull)
    declined = [*last.declined, *(last.entries if pull and not pull.merged_at else ())] if last else []
    pins, is_declined = repo.records.all(Pin), {*declined}.__contains__
    chosen = [
        flaw
        for flaw in flaws
        if flaw.kind in KINDS
        and (not asked or sweep_choice.platforms_to_try(flaw.entry, asked))
        and not flaw.entry.file.startswith(WORKFLOW_FOLDER)
        and not is_declined(_identity(flaw))
        and not batch.is_pinned(flaw.entry.test, pins)
    ]
    if not chosen:
        return Markdown()
    chosen, more = chosen[:MAX_ENTRIES], len(chosen[MAX_ENTRIES:])
    if not isinstance(plan := exclusions.plan_removal(repo.tree(base), chosen, repo.config.own_rules), Plan):
        return say("sweep", "cannot_clean_up", refusal=plan, flaws=chosen)
    chosen = _removed(chosen, plan)
    if repo.config.dry_run:
        return say("sweep", "would_clean_up", flaws=chosen)
    repo.take_turn()
    pull = _open(repo, base, plan, _describe(repo, chosen, why))
    repo.records.put(CleanUp(key=base, number=pull.number, entries=list(map(_identity, chosen)), declined=declined))
    return say("sweep", "cleaned_up", pull=pull, flaws=chosen, more=more)


def _removed(flaws: Sequence[Flaw], plan: Plan) -> list[Flaw]:
    """The plan leaves an entry that cannot be removed by itself."""
    places = {(change.file, change.line, change.test) for change in plan.changes}
    return [flaw for flaw in flaws if (flaw.entry.file, flaw.entry.line, flaw.entry.test) in places]


def _identity(flaw: Flaw) -> tuple[str, str]:
    return flaw.entry.file, flaw.entry.test.encode(errors="replace").decode()


def _describe(repo: Repo, flaws: Sequence[Flaw], why: str) -> Description:
    blocks = {"targets": say("sweep", "removes", flaws=flaws), "edit": say("sweep", "flaws", flaws=flaws)}
    sections = {
        "Motivation": f"{markers.block('targets', blocks['targets'])}\n\n{why}",
        "Technical Details": markers.block("edit", blocks["edit"]),
        "Test Plan": say("sweep", "clean_up_plan"),
        "Test Result": say("sweep", "clean_up_result"),
    }
    return Description(str(Message("sweep", "clean_up_title")), description.in_template(repo, sections), blocks)


def _open(repo: Repo, base: str, plan: Plan, text: Description) -> Pull:
    name = f"{branches.BRANCH_PREFIX}clean-up-{markers.digest(base)[:8]}"
    sha = branches.commit(repo, base, plan.edits, text.title)
    for attempt in count(1):
        earlier = repo.github.pulls.from_branch(branch := f"{name}-{attempt}")
        if own := next((pull for pull in earlier if pull.is_open and pull.author == repo.bot), None):
            return own
        if not earlier and branches.claim(repo, branch, sha):
            break
    pull = branches.open_pull(repo, branches.NewPull(branch, base, text.title, comments.fitted(text.body)))
    branches.add_labels_and_reviewers(repo, pull)
    repo.note("done", say("pulls", "opened_note", pull=pull), pull.html_url)
    return pull


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    """Resolve a conflict by finding the same entries again on the new base."""
    for record in repo.records.all(CleanUp):
        if record.closed or repo.config.dry_run:
            continue
        if not (pull := repo.github.pulls.one(record.number)).is_open:
            repo.records.put(record.model_copy(update={"closed": True}))
        elif pull.mergeable is False and pull.base_branch == record.key:
            tree, rules = repo.tree(record.key), repo.config.own_rules
            found = exclusions.audit(tree, rules, sorted({file for file, _ in record.entries if file in tree.paths()}))
            flaws = [flaw for flaw in found if flaw.kind in KINDS and _identity(flaw) in record.entries]
            if not flaws:
                branches.withdraw(repo, pull, say("sweep", "clean_up_needless"))
            elif isinstance(plan := exclusions.plan_removal(tree, flaws, rules), Plan):
                remake(repo, pull, record.key, plan.edits, _describe(repo, _removed(flaws, plan), ""))
