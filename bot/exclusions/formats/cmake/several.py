"""Joins mechanisms that are one kind of edit to a user."""

from collections.abc import Iterable, Iterator
from typing import Any

from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, Rejection, ResolvedTest
from bot.exclusions.workspace import Workspace


class Several(Mechanism[Entry]):
    def __init__(self, parts: dict[type[Entry], Mechanism[Any]]) -> None:
        """Each mechanism is given under the type of its entries."""
        self._parts = parts
        self.ids = tuple(dict.fromkeys(name for part in parts.values() for name in part.ids))

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        return [path for part in self._parts.values() for path in part.files(workspace, subject)]

    def read(self, workspace: Workspace, path: str) -> Iterator[Entry]:
        for part in self._parts.values():
            yield from part.read(workspace, path)

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate | Rejection]:
        for part in self._parts.values():
            yield from part.add(workspace, goal)

    def remove(self, workspace: Workspace, entry: Entry, goal: Goal) -> Candidate:
        return self._parts[type(entry)].remove(workspace, entry, goal)

    def conventions(self, workspace: Workspace) -> Iterable[dict[str, object]]:
        return [rule for part in self._parts.values() for rule in part.conventions(workspace)]
