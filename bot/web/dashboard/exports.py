"""The listing for spreadsheets, programs and READMEs."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from starlette.responses import Response

from bot.web import pages
from bot.web.dashboard import rows
from bot.web.dashboard.visit import RepoVisit

FIELDS = (
    *("test", "platforms", "state", "by", "since", "reason", "tracker", "file", "line", "url", "pull", "next"),
    *("author", "commit", "effect"),
)


def _entries(here: RepoVisit) -> Iterator[dict[str, Any]]:
    for row in here.chosen:
        yield {
            "test": row.test,
            "platforms": row.platforms,
            "state": "proposed" if row.state == "proposed" else "off",
            "by": "bot" if row.disable else "person",
            "since": row.since.isoformat(timespec="seconds"),
            "reason": row.reason,
            "tracker": row.tracker,
            "file": row.file,
            "line": row.line or None,
            "url": here.line_url(row),
            "pull": row.disable.url if row.disable else _pull_url(here, row),
            "next": str(row.next(here.config) or ""),
            "author": row.blame.author if row.blame else "",
            "commit": row.blame.sha if row.blame else "",
            "effect": "xfail" if row.still_runs else "skip",
        }


def _pull_url(here: RepoVisit, row: rows.Row) -> str:
    return f"{here.github_url}/pull/{row.blame.pull}" if row.blame and row.blame.pull else ""


def inert(text: str) -> str:
    """The text, quoted if it starts like a formula, which a spreadsheet would run."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r", "\n")) else text


def as_csv(here: RepoVisit) -> Response:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(FIELDS)
    for entry in _entries(here):
        entry["platforms"] = ", ".join(entry["platforms"])
        writer.writerow([inert(str(entry[name] or "")) for name in FIELDS])
    name = f"{here.repo.full_name.replace('/', '-')}-disabled.csv"
    headers = pages.headers() | {"Content-Disposition": f'attachment; filename="{name}"'}
    body = text.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs a BOM
    return Response(body, 200, headers, "text/csv")


def as_json(here: RepoVisit) -> Response:
    about = {
        "repository": here.repo.full_name,
        "branch": here.branch,
        "commit": here.inventory_state and here.inventory_state.sha,
        "frozen": here.frozen is not None,
    } | ({"problem": str(here.unknown_platform)} if here.unknown_platform else {})
    return Response(json.dumps(about | {"entries": list(_entries(here))}), 200, pages.headers(), "application/json")


def badge(here: RepoVisit) -> Response:
    headers = pages.headers() | ({} if here.repo.private else {"Cache-Control": "public, max-age=300"})
    label = "proposed disables" if here.filters.show == "proposed" else "disabled tests"
    label += f" on {here.filters.on[:30]}" if here.asked and here.filters.on != "all" else ""
    image = pages.render("badge.svg.j2", label=label, count=here.count, is_frozen=here.frozen is not None)
    return Response(image, 200, headers, "image/svg+xml")
