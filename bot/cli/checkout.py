"""What `disable`, `enable`, `list` and `init` share: the repository that they work on."""

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bot import exclusions, platforms
from bot.cli.errors import Refused
from bot.git import CommitTree, Git, GitError, WorkTree
from bot.tree import Tree

if TYPE_CHECKING:
    from bot.exclusions.rules import Rule

# As in `bot.config`, which is too slow to import for a repository with no config.
_CONFIG_PATHS = (".github/disablebot.yml", ".github/disablebot.yaml")


@dataclass(frozen=True)
class Checkout:
    tree: Tree
    root: Path | None  # None when a commit is read, and nothing can be written
    prefix: str  # the folder that the command was run in, from the root

    def platforms(self, texts: Sequence[str]) -> tuple[platforms.Platform, ...]:
        if not texts:
            return ()
        try:
            try:
                return platforms.parse(",".join(texts))
            except platforms.UnknownPlatform:
                unknown = [word for word in re.findall(r"[\w-]+", ",".join(texts)) if not platforms.lookup(word)]
                return platforms.parse(",".join(texts), exclusions.features(self.tree, unknown))
        except platforms.UnknownPlatform as error:
            raise Refused(str(error)) from None

    def files(self, paths: Sequence[str]) -> tuple[str, ...]:
        """Paths as typed, from the current folder or the root, as paths from the root."""

        def from_root(path: str) -> str:
            if self.root and Path(path).is_absolute():
                return Path(os.path.relpath(Path(path).resolve(), self.root)).as_posix()
            here = Path(os.path.normpath(self.prefix + path)).as_posix()
            return here if self.tree.read(here) is not None else Path(os.path.normpath(path)).as_posix()

        return tuple(map(from_root, paths))

    def settings(self) -> tuple[Sequence["Rule"], bool]:
        """The config's rules, and whether trackers are written into files."""
        for path in _CONFIG_PATHS:
            if (data := self.tree.read(path)) is not None:
                break
        else:
            return (), True
        from bot import config

        try:
            found = config.parse(data)
        except config.ConfigError as error:
            raise Refused(f"{path}, {error}") from None
        return found.own_rules, found.trackers.in_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-C", dest="directory", metavar="DIR", type=Path, default=Path(), help="the repository")
    parser.add_argument("--rev", help="read this commit instead of the work tree")


@contextmanager
def opened(arguments: argparse.Namespace) -> Iterator[Checkout]:
    git = Git(arguments.directory)
    try:
        found = git.attempt("rev-parse", "--is-inside-work-tree", "--show-prefix")
        if found.returncode:
            cause = found.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise Refused(f"{cause}. Run this in a git repository, or name one with -C.")
        inside, _, prefix = os.fsdecode(found.stdout).removesuffix("\n").partition("\n")
        if arguments.rev or inside != "true":
            yield Checkout(CommitTree(git, arguments.rev or "HEAD"), None, prefix)
        else:
            root = Path(git.text("rev-parse", "--show-toplevel"))
            yield Checkout(WorkTree(root), root, prefix)
    except GitError as error:
        raise Refused(str(error)) from None
