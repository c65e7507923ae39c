"""Tells whether a repository wants a tracker beside each entry of a list, so that entries cannot share a comment."""

import re

from bot.exclusions.lists.model import NameList
from bot.exclusions.workspace import Workspace

_LINTS = ("*lint*", "*check*", "*valid*", "*verify*", ".pre-commit-config.yaml")
_SCRIPTS = (".py", ".sh", ".yaml", ".yml", ".cmake")
_TRACKER = r"(?:ticket|issue|tracker|jira|\bbugs?\b)"
_RULE = re.compile(rf"(?im)^[ \t]*(?:#|//).*\b(?:each|every)\b.*\b(?:must|needs?|requires?)\b.*{_TRACKER}")
MAX_SEARCHED = 200


def wants_tracker_on_each(workspace: Workspace, names: NameList) -> bool:
    """True if a comment says so, or if each entry has a tracker and a lint that names the file speaks of trackers."""
    if _RULE.search(names.source.text):
        return True
    if not names.items or not all(item.note.tracker for item in names.items):
        return False
    path = names.source.path
    lints = [own for own in workspace.select(*_LINTS) if own.endswith(_SCRIPTS) and own != path][:MAX_SEARCHED]
    naming = workspace.sources(workspace.search([path.rpartition("/")[2]], lints))
    return any(re.search(_TRACKER, source.text, re.IGNORECASE) for source in naming)
