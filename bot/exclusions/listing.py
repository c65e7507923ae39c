"""What is switched off."""

from collections.abc import Sequence

from bot.exclusions import scope
from bot.exclusions.mechanism import Entry
from bot.exclusions.model import Exclusion, Test
from bot.exclusions.repository import Repository
from bot.exclusions.subjects import containers_of, entries_for, subject_of
from bot.platforms import ALL, Platform


def _is_about(entry: Entry, asked: Platform) -> bool:
    if asked == ALL:
        return scope.covers(entry.platforms, entry.reach)
    return any(scope.speaks_of(one, asked) for one in entry.platforms)


def exclusions(
    repo: Repository, tests: Sequence[str], platforms: Sequence[Platform], *, expected_failures: bool
) -> list[Exclusion]:
    found = [] if tests else entries_for(repo, None)
    for name in tests:
        subject = subject_of(repo, Test(name))
        found += entries_for(repo, subject)
        if len(containers := containers_of(repo, subject)) == 1:
            found += entries_for(repo, subject_of(repo, Test(containers[0], literal=True)))
    wanted = (
        entry.exclusion
        for _, entry in found
        if not entry.requirement
        and (expected_failures or not entry.still_runs)
        and (not repo.named_files or entry.file in repo.named_files)
        and (not platforms or any(_is_about(entry, one) for one in platforms))
    )
    return sorted(dict.fromkeys(wanted), key=lambda one: (one.file, one.line))
