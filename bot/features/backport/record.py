"""What was asked for one PR, and what came of it on each branch."""

from typing import Literal

from pydantic import BaseModel

from bot.store import Record


class Outcome(BaseModel):
    kind: Literal[
        "opened", "closed", "already", "nothing", "conflict", "missing", "refused", "taken", "dry_run", "retrying"
    ]
    number: int = 0
    url: str = ""
    files: list[str] = []
    commands: str = ""
    cause: str = ""
    remarks: list[str] = []  # Markdown
    stale: bool = False

    @property
    def is_final(self) -> bool:
        return self.kind in ("opened", "closed", "already")


class Backport(Record):
    kind = "backport"  # its key is the PR's number

    commanded: list[str] = []  # branches named by `/backport`
    newest_commanded: bool = False  # by a `/backport` that named none
    chosen: dict[str, list[str]] = {}  # by trigger; fixed at the merge, so that "the newest" does not move
    waiting: dict[str, str] = {}  # by trigger, the newest release branch, which has the change already
    outcomes: dict[str, Outcome] = {}
    awaits_merge: bool = False
    comment_id: int = 0
    digest: str = ""
