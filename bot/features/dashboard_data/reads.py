"""What a listing read of its branch, which tells whether a later commit can have another listing."""

from collections.abc import Collection

from bot.git import CommitTree
from bot.model.record import Stored
from bot.pulls.footprints import MAX_SEARCHED_FILES, storable
from bot.tree import Paths, Tree


class Reads(Stored):
    paths: list[str]
    literals: list[str]  # what it searched files for

    def are_untouched(self, older: CommitTree, tree: CommitTree) -> bool:
        """A file that comes or goes may matter by its name alone, so only changes to others' contents pass."""
        changed, read = tree.changed_since(older), set(self.paths)
        if len(changed) > MAX_SEARCHED_FILES or any(storable(path) in read for path in changed):
            return False
        return older.paths() == tree.paths() and not tree.search(self.literals, changed)


class RecordingTree:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._paths, self._literals = tree, set[str](), set[str]()

    @property
    def reads(self) -> Reads:
        return Reads(paths=sorted(map(storable, self._paths)), literals=sorted(map(storable, self._literals)))

    def paths(self) -> Paths:
        return self._tree.paths()

    def read(self, path: str) -> bytes | None:
        self._paths.add(path)
        return self._tree.read(path)

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        self._literals.update(literals)
        self._paths.update(found := self._tree.search(literals, among))
        return found

    def prefetch(self, paths: Collection[str]) -> None:
        self._tree.prefetch(paths)
