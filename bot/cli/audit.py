"""`disablebot audit`"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from bot.cli import checkout, tracker_states
from bot.cli.errors import Refused
from bot.cli.listing import fields_of
from bot.exclusions import Exclusion, audit_report
from bot.wording import Message, counted

CLOSED = "closed"
_WIDEST_TEST = 70


class _Finding(NamedTuple):
    kind: str
    entry: Exclusion
    because: Message


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--in", dest="files", metavar="FILE", action="append", default=[], help="only this file")
    parser.add_argument(
        "--repo", metavar="OWNER/REPO", help="where trackers such as #12 are (default: the remote `origin`)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    checkout.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    with checkout.opened(arguments) as here:
        rules, _ = here.settings()
        files = here.files(arguments.files)
        if missing := [path for path in files if path not in here.tree.paths()]:
            raise Refused(f"the repository has no file {missing[0]}. `disablebot list` shows the files with entries.")
        report = audit_report(here.tree, rules, files)
    found = [_Finding(flaw.kind.value, flaw.entry, flaw.because) for flaw in report.flaws]
    entries, skipped = report.entries, [*report.skipped]
    trackers = {entry.tracker for entry in entries if entry.tracker}
    states = tracker_states.look_up(trackers, arguments.directory, arguments.repo)
    flawed = {finding.entry for finding in found}
    found += [
        _Finding(CLOSED, entry, Message("exclusions/audit", "closed", {"tracker": entry.tracker}))
        for entry in entries
        if states.known.get(entry.tracker) and entry not in flawed
    ]
    found.sort(key=lambda finding: (finding.entry.file, finding.entry.line))
    if unchecked := len(trackers) - len(states.known):
        skipped.append(f"{unchecked} of {counted(len(trackers), 'tracker')} could not be checked: {states.why_not}")
    if arguments.json:
        print(json.dumps(list(map(_as_json, found)), indent=2))
    else:
        print("\n".join(map(_printable, _table(found, len(entries)))))
    for problem in skipped:
        print(f"disablebot: {_printable(problem)}", file=sys.stderr)
    return 0


def _printable(line: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in line)


def _as_json(finding: _Finding) -> dict[str, object]:
    return {"kind": finding.kind, **fields_of(finding.entry), "because": str(finding.because)}


def _table(found: Sequence[_Finding], entries: int) -> Iterator[str]:
    for file, group in groupby(found, lambda finding: finding.entry.file):
        rows = list(group)
        width = min(_WIDEST_TEST, max(len(row.entry.test) for row in rows))
        yield file
        yield from (f"{entry.line:>6}  {kind:9}  {entry.test:{width}}  {because}" for kind, entry, because in rows)
        yield ""
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(finding.kind for finding in found).most_common())
    yield f"{counted(len(found), 'finding')} in {counted(entries, 'exclusion')}" + (f": {kinds}" if kinds else "")
