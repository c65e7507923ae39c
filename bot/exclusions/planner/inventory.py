"""Lists the tests that are disabled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.exclusions.conditions.truth import ALWAYS
from bot.exclusions.mechanism import Entry, Goal
from bot.exclusions.model import Effect, Evidence, Exclusion, Job, Request, Test
from bot.exclusions.planner.lookup import Found, entries_for, entries_with_container, resolve
from bot.exclusions.syntax.text import Note
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, EVERYWHERE, Platform


def _is_about(entry: Entry, asked: Platform) -> bool:
    return entry.is_everywhere if asked == ALL else (entry.where & entry.read_when).is_about([asked])


def _in_job(workspace: Workspace, found: list[Found], job: Job) -> Iterator[Entry]:
    """The entries that the job may obey. One in a file that it is known to read loses that file's condition."""
    anything = Goal(resolve(workspace, Test("")), EVERYWHERE, Note(), Request((), (ALL,)), job=job)
    for mechanism, entry in found:
        if entry.where & [job.platform]:
            finding = mechanism.finding(workspace, entry, anything)
            if finding.evidence is not Evidence.RULED_OUT:
                yield replace(entry, read_when=ALWAYS) if finding.is_confirmed else entry


def exclusions(
    workspace: Workspace,
    tests: Sequence[str],
    platforms: Sequence[Platform],
    *,
    expected_failures: bool,
    job: Job | None = None,
) -> list[Exclusion]:
    found = [] if tests else entries_for(workspace, None)
    for name in tests:
        found += entries_with_container(workspace, resolve(workspace, Test(name)))
    effects = (Effect.SKIP, Effect.EXPECT_FAILURE) if expected_failures else (Effect.SKIP,)
    wanted = (
        replace(entry.exclusion, is_everywhere=entry.is_everywhere)
        for entry in (_in_job(workspace, found, job) if job else (entry for _, entry in found))
        if entry.effect in effects
        and (not workspace.named_files or entry.file in workspace.named_files)
        and (not platforms or any(_is_about(entry, platform) for platform in platforms))
    )
    return sorted(dict.fromkeys(wanted), key=lambda exclusion: (exclusion.file, exclusion.line))
