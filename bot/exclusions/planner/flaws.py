"""What an audit finds."""

from dataclasses import dataclass
from enum import StrEnum

from bot.exclusions.mechanism import messages
from bot.exclusions.model import Exclusion
from bot.wording import Message

message = messages("audit")


class FlawKind(StrEnum):
    GONE = "gone"  # its test no longer exists
    DUPLICATE = "duplicate"  # another entry says the same
    COVERED = "covered"  # another entry holds for more tests or more platforms


@dataclass(frozen=True)
class Flaw:
    """An entry that can be removed without changing which tests run."""

    kind: FlawKind
    entry: Exclusion
    because: Message


@dataclass(frozen=True)
class Audit:
    flaws: list[Flaw]
    entries: list[Exclusion]  # all that were judged
    skipped: list[str]  # a sentence for each thing that kept a part of the repository from being judged
