"""`disablebot list`"""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from bot.cli import blame, checkout, failing_job
from bot.exclusions import Exclusion, list_exclusions
from bot.model.blame import Blame

_MAX_PLATFORMS = 4
_WIDEST_TEST, _WIDEST_PLATFORMS, _WIDEST_REASON = 70, 36, 70


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tests", metavar="TEST", nargs="*", help="only what keeps these tests from running")
    parser.add_argument(
        "--on",
        metavar="PLATFORM",
        action="append",
        default=[],
        help="only there; `all` for what is disabled wherever its file is read",
    )
    parser.add_argument("--in", dest="files", metavar="FILE", action="append", default=[], help="only this file")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--blame",
        action=argparse.BooleanOptionalAction,
        help=f"date, author and PR for all files, or none (default: {blame.MAX_FILES} files, on a terminal or in JSON)",
    )
    failing_job.add_arguments(parser)
    checkout.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    with checkout.opened(arguments) as here:
        rules, _ = here.settings()
        skipped: list[str] = []
        platforms, files = here.platforms(arguments.on), here.files(arguments.files)
        job = failing_job.read(arguments, here.tree, []).job
        found = list_exclusions(here.tree, arguments.tests, platforms, rules, files, skipped, job=job)
        # A script that reads the table takes the rest of a row for the reason.
        is_blamed = arguments.json or sys.stdout.isatty() if arguments.blame is None else arguments.blame
        blamed = blame.of(here, found if is_blamed else [], is_complete=bool(arguments.blame))
    for problem in skipped:
        print(f"disablebot: left out a file that does not parse: {problem}", file=sys.stderr)
    if arguments.json:
        print(json.dumps([_as_json(entry, blamed.entries.get(entry)) for entry in found], indent=2))
    else:
        for line in _table(found, blamed.entries):
            print("".join(char if char.isprintable() else "?" for char in line))
    if blamed.files_left_out:
        print(f"disablebot: add --blame for the authors in {blamed.files_left_out} more of the files", file=sys.stderr)
    return 0


def fields_of(entry: Exclusion) -> dict[str, object]:
    names = ("test", "platforms", "mechanism", "file", "line", "reason", "tracker")
    written = {"platforms": list(map(str, entry.platforms)), "effect": "xfail" if entry.still_runs else "skip"}
    return {name: getattr(entry, name) for name in names} | written


def _as_json(entry: Exclusion, own: Blame | None) -> dict[str, object]:
    fields = fields_of(entry)
    if own:
        fields |= {"since": own.at.isoformat(), "author": own.author, "commit": own.sha, "pull": own.pull}
    return fields


def _since(own: Blame | None) -> str:
    return f"  [{own.at:%Y-%m-%d}, {own.author}{f', #{own.pull}' if own.pull else ''}]" if own else ""


def _platforms(exclusion: Exclusion) -> str:
    names = [str(platform).replace("+if ", " if ") for platform in exclusion.platforms]
    more = len(names) - _MAX_PLATFORMS
    return ", ".join(names) if more <= 1 else f"{', '.join(names[:_MAX_PLATFORMS])} and {more} more"


def _why(exclusion: Exclusion) -> str:
    reason = exclusion.reason if len(exclusion.reason) <= _WIDEST_REASON else exclusion.reason[:_WIDEST_REASON] + "..."
    return reason if exclusion.tracker in reason else f"{reason} {exclusion.tracker}".strip()


def _table(found: Sequence[Exclusion], blamed: Mapping[Exclusion, Blame]) -> Iterator[str]:
    """One block for each file."""
    for (file, mechanism), group in groupby(
        sorted(found, key=lambda one: (one.file, one.mechanism)), lambda one: (one.file, one.mechanism)
    ):
        rows = [(one.line, one.test, _platforms(one), (_why(one) + _since(blamed.get(one))).strip()) for one in group]
        tests = min(_WIDEST_TEST, max(len(row[1]) for row in rows))
        platforms = min(_WIDEST_PLATFORMS, max(len(row[2]) for row in rows))
        yield f"{file} ({mechanism})"
        yield from (
            f"{line:>6}  {test:{tests}}  {where:{platforms}}  {why}".rstrip() for line, test, where, why in rows
        )
        yield ""
    files = len({one.file for one in found})
    yield f"{len(found)} exclusion{'s' * (len(found) != 1)} in {files} file{'s' * (files != 1)}"
