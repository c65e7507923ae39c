"""What a listing read of its branch, which tells whether a later commit can have another listing."""

from collections.abc import Collection

from bot.git import CommitTree
from bot.model.record import Stored
from bot.pulls.footprints import MAX_SEARCHED_FILES, storable
from bot.tree import Paths


def _kind(path: str) -> str:
    return storable(path.rpartition("/")[2].rpartition(".")[2])


class Reads(Stored):
    paths: list[str]
    literals: dict[str, list[str]]  # what it searched for, by the kind of file

    def are_untouched(self, older: CommitTree, tree: CommitTree) -> bool:
        """A file that comes or goes may matter by its name alone, so only changes to others' contents pass."""
        changed, read = tree.changed_since(older), set(self.paths)
        if len(changed) > MAX_SEARCHED_FILES or any(storable(path) in read for path in changed):
            return False
        if older.paths() != tree.paths():
            return False
        searched = [path for path in changed if _kind(path) in self.literals]
        tree.prefetch(searched)
        return not any(tree.search(self.literals[_kind(path)], [path]) for path in searched)


class RecordingTree:
    def __init__(self, tree: CommitTree) -> None:
        self.sha, self._tree, self._paths = tree.sha, tree, set[str]()
        self._literals: dict[str, set[str]] = {}

    @property
    def reads(self) -> Reads:
        literals = {kind: sorted(map(storable, own)) for kind, own in self._literals.items()}
        return Reads(paths=sorted(map(storable, self._paths)), literals=literals)

    def paths(self) -> Paths:
        return self._tree.paths()

    def read(self, path: str) -> bytes | None:
        self._paths.add(path)
        return self._tree.read(path)

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        for kind in set(map(_kind, among)):
            self._literals.setdefault(kind, set()).update(literals)
        self._paths.update(found := self._tree.search(literals, among))
        return found

    def prefetch(self, paths: Collection[str]) -> None:
        self._tree.prefetch(paths)
