"""Finds the entries that do nothing: their test is gone, or another entry already has their effect."""

from bot.exclusions.model import Effect
from bot.exclusions.planner import absence, redundancy
from bot.exclusions.planner.flaws import Audit, Flaw, FlawKind, message
from bot.exclusions.planner.lookup import entries_for
from bot.exclusions.workspace import Workspace


def audit(workspace: Workspace) -> Audit:
    entries = [entry for _, entry in entries_for(workspace, None)]
    judged = [
        entry
        for entry in entries
        if entry.effect is not Effect.REQUIREMENT and (not workspace.named_files or entry.file in workspace.named_files)
    ]
    skipped = [str(message("unparsed", problem=str(problem))) for problem in workspace.unreadable.values()]
    gone = absence.gone(workspace, judged, entries, skipped)
    found = [Flaw(FlawKind.GONE, entry.exclusion, because) for entry, because in gone]
    dead = {id(entry) for entry, _ in gone}
    for entry, keeper in redundancy.redundant(workspace, [entry for entry in judged if id(entry) not in dead]):
        kind = FlawKind.DUPLICATE if redundancy.says_the_same(entry, keeper) else FlawKind.COVERED
        found.append(Flaw(kind, entry.exclusion, message(kind.value, entry=entry.exclusion, other=keeper.exclusion)))
    found.sort(key=lambda flaw: (flaw.entry.file, flaw.entry.line))
    return Audit(found, list(dict.fromkeys(entry.exclusion for entry in judged)), skipped)
