"""`disablebot explain`"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from bot.cli import checkout, editing
from bot.exclusions import Considered, Plan, Refusal, explain, plan_disable

# A lint may demand a tracker, which has no bearing on where the edit goes.
_ANY_TRACKER = "TICKET-1"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--on", metavar="PLATFORM", action="append", required=True, help="such as gfx942, rocm,windows or all"
    )
    parser.add_argument("--force", action="store_true", help="as for `disable`")
    parser.add_argument("--xfail", action="store_true", help="as for `disable`")
    parser.add_argument("--json", action="store_true", help="print JSON")
    editing.add_request_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    with checkout.opened(arguments) as here:
        rules, _ = here.settings()
        request = replace(editing.request_of(arguments, here), tracker=_ANY_TRACKER)
        outcome = _outcome(plan_disable(here.tree, request, rules))
        rows = explain(here.tree, request, rules)
    if arguments.json:
        print(json.dumps({"outcome": outcome, "candidates": list(map(_as_json, rows))}, indent=2))
    else:
        for line in (*_table(rows), *outcome):
            print("".join(char if char.isprintable() else "?" for char in line))
    return 0


def _outcome(plan: Plan | Refusal) -> list[str]:
    if isinstance(plan, Refusal):
        return f"`disable` would change nothing. {plan.message}".splitlines()
    edits = ((change, ", ".join(map(str, change.platforms))) for change in plan.changes)
    return [f"`disable` would edit {change.file}:{change.line}, for {change.subject} on {on}." for change, on in edits]


def _as_json(row: Considered) -> dict[str, object]:
    shown = {"because": list(map(str, row.because)), "platforms": list(map(str, row.platforms))}
    return vars(row) | shown | {"evidence": row.evidence.name.lower()}


def _table(rows: Sequence[Considered]) -> Iterator[str]:
    if not rows:
        yield "No place was considered."
    for (test, job), group in groupby(rows, lambda row: (row.test, row.job)):
        yield f"{test} in {job}:" if job else f"{test}:"
        for row in group:
            place = ": ".join(filter(None, [row.file, row.place])) or row.mechanism
            details = f" ({row.mechanism}, on {', '.join(map(str, row.platforms))})" if row.platforms else ""
            yield f"  {row.verdict.replace('_', ' '):10} {place}{details}".rstrip()
            yield from (f"{'':13}{reason}" for reason in row.because)
        yield ""
