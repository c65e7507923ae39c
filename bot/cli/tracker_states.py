"""Looks up trackers from the command line, as the App, where its settings are at hand."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from bot.git import Git
from bot.redaction import redact

MAX_REQUESTS = 1000

_NOT_ISSUES = "only issues of this repository and of public ones on the same GitHub can be."


class States(NamedTuple):
    known: dict[str, bool]  # whether each tracker is closed
    why_not: str = ""  # why others may be missing


def look_up(trackers: Collection[str], directory: Path, full_name: str | None) -> States:
    if not any("#" in tracker or "/issues/" in tracker for tracker in trackers):
        return States({}, _NOT_ISSUES)
    from bot import settings  # these are slow to import, and most audits need none of them

    try:
        chosen = settings.load()
    except settings.SettingsError as error:
        return States({}, redact(str(error)))
    if missing := chosen.missing_credentials():
        return States({}, f"that needs the App's settings, and {', '.join(missing)} are not set.")
    if not (full_name := full_name or _origin(directory, chosen.github_url)):
        return States({}, f"the remote `origin` is not on {chosen.github_url}. Name the repository with --repo.")

    from bot.context import trackers as lookup
    from bot.doctor.connection import connect
    from bot.doctor.diagnosis import CannotExamine
    from bot.github import GitHubError

    try:
        with connect(chosen, full_name) as connection:
            known = lookup.states(connection.repo, sorted(trackers), MAX_REQUESTS)
    except (CannotExamine, GitHubError, settings.SettingsError) as error:
        return States({}, redact(str(error)))
    return States(known, "they are not issues that the App can read on its GitHub, or GitHub did not answer.")


def _origin(directory: Path, github_url: str) -> str:
    """The `owner/name` of the remote `origin`, if that is on the App's GitHub."""
    url = Git(directory).attempt("config", "--get", "remote.origin.url").stdout.decode(errors="replace").strip()
    host = re.escape(re.split("[:/]", github_url.partition("://")[2])[0])
    found = re.fullmatch(rf"(?i)(?:\w+://)?(?:[^/@]+@)?{host}(?::\d+)?[:/]([\w-]+/[\w.-]+?)(?:\.git)?/?", url)
    return found[1] if found else ""
