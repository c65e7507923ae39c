"""Keeps an error with the disable, trial or backport that met it, so that a loop over them goes on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import structlog

from bot import markers
from bot.config import ConfigError
from bot.context import comments
from bot.context.repo import OutOfReach, Repo
from bot.dry_run import DryRunRefused
from bot.git import GitError
from bot.github import Rejected, Suspended, Unavailable
from bot.pulls.sync import BranchRefused
from bot.redaction import redact
from bot.store import DATABASE_TROUBLE
from bot.wording import Markdown, say

MAX_TOLD = 5  # in one job; an error that hits every PR must not bring a flood of comments
MAX_PASSING = 3  # so many failures of GitHub, git or the disk are an outage, which the others would meet too

log = structlog.get_logger()


class Isolation:
    """Surrounds the loop. At its end it raises the first error that calls for a retry, or for the operator."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._told = repo, 0
        self._passing: list[Exception] = []
        self._faults: list[Exception] = []
        self.stuck: set[int] = set()  # the PRs whose error an early retry would only meet again

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if not kind and (errors := self._passing or self._faults):
            raise errors[0]

    @contextmanager
    def of(self, number: int = 0) -> Iterator[None]:
        """Surrounds the work on one PR, which is told once. Without a number, only the activity log is."""
        try:
            yield
        except (Suspended, *DATABASE_TROUBLE):
            raise
        except (Unavailable, GitError, OSError) as error:
            self._passing.append(error)
            if len(self._passing) >= MAX_PASSING or (isinstance(error, Unavailable) and error.retry_after):
                raise
        except Exception as error:
            self.stuck.add(number)
            self._report(number, error)

    def _report(self, number: int, error: Exception) -> None:
        match error:
            case OutOfReach() | ConfigError():
                pass  # the other repository is cut off, or its broken config is reported, by a handler of its own
            case DryRunRefused():
                self._repo.note("declined", say("commands", "dry_run", write=error.write), self._url(number))
            case BranchRefused():
                text = say("trouble", "branch_refused", pull=error.pull, cause=redact(str(error)))
                self._tell(error.pull.number, text, "branch")
            case Rejected() if error.status != 410:  # that one is the operator's to fix
                self._tell(number, say("trouble", "refused", cause=redact(str(error))), error.status)
            case _:
                log.error("an error is kept to one PR", pull=number, exc_info=error)
                self._faults.append(error)
                self._tell(number, say("trouble", "fault"), "fault")

    def _url(self, number: int) -> str:
        return f"{self._repo.url}/pull/{number}" if number else ""

    def _tell(self, number: int, text: Markdown, cause: object) -> None:
        mark = markers.marker("trouble", cause)
        with suppress(Rejected):  # the PR is locked, which leaves the activity log
            if number and self._told < MAX_TOLD:
                if comments.find(self._repo, number, mark):
                    return
                self._repo.github.issues.comment(number, comments.fitted(text, mark))
                self._told += 1
        self._repo.note("failed", text, self._url(number))
