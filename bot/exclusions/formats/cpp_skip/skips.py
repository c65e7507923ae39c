"""Skips in the body of a C++, CUDA or HIP test."""

from collections.abc import Iterable

from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, ResolvedTest
from bot.exclusions.workspace import Workspace


class Skips(Mechanism[Entry]):
    ids = ()

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        return ()

    def read(self, workspace: Workspace, path: str) -> Iterable[Entry]:
        return ()

    def add(self, workspace: Workspace, goal: Goal) -> Iterable[Candidate]:
        return ()


MECHANISM = Skips()
