"""What the self-test learned, as lines for the terminal and as a report to attach to an issue."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import urlsplit

from bot.redaction import redact
from bot.wording import Message, say


class Verdict(StrEnum):
    HELD = "held"
    NOT_HELD = "NOT HELD"
    SETTLED = "settled"  # an open question has its answer, and the bot works with either
    UNTESTED = "not tested"


class Finding(NamedTuple):
    name: str
    verdict: Verdict
    detail: str = ""

    @property
    def claim(self) -> str:
        return words("claim", name=self.name)

    @property
    def is_good(self) -> bool:
        return self.verdict in (Verdict.HELD, Verdict.SETTLED)


def words(name: str, /, **facts: object) -> str:
    return str(Message("self_test", name, facts))


def report(findings: Sequence[Finding], left: Sequence[str], about: Mapping[str, str], repo_url: str) -> str:
    """The report in Markdown, without secrets and without the names of the repository and its server."""
    place = urlsplit(repo_url)
    owner, name = place.path.strip("/").split("/")
    private = {
        f"{owner}/{name}": "OWNER/REPO",
        f"{owner}:": "OWNER:",
        place.netloc: "HOST",
        str(place.hostname): "HOST",
    }

    def public(text: str) -> str:
        for word, placeholder in private.items():
            text = re.sub(re.escape(word), placeholder, text, flags=re.IGNORECASE)
        return redact(text)

    shown = [finding._replace(detail=public(finding.detail)) for finding in findings]
    return say("self_test", "report", findings=shown, left=list(map(public, left)), about=about) + "\n"
