"""A variable in a test's own Makefile."""

from collections.abc import Iterable

from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, ResolvedTest
from bot.exclusions.workspace import Workspace


class Variables(Mechanism[Entry]):
    ids = ()

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        return ()

    def read(self, workspace: Workspace, path: str) -> Iterable[Entry]:
        return ()

    def add(self, workspace: Workspace, goal: Goal) -> Iterable[Candidate]:
        return ()


MECHANISM = Variables()
