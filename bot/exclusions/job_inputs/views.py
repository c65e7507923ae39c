"""The edited repository as the jobs of another repository see it, and the way back from their paths to ours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.exclusions.job_inputs import workflows
from bot.exclusions.job_inputs.fetches import Fetch, fetches_of
from bot.exclusions.job_inputs.mounted_tree import MountedTree
from bot.exclusions.job_inputs.paths import words_in
from bot.exclusions.model import CiRepository, Job
from bot.exclusions.workspace import Workspace
from bot.tree import Tree


@dataclass(frozen=True)
class View:
    tree: MountedTree
    workspace: Workspace  # of `tree`; jobs are traced here
    prefix: str  # that marks a path of the other repository
    fetches: tuple[Fetch, ...] = ()  # by which the jobs get our files, if we are not their submodule

    def ours(self, path: str) -> str:
        """The path as the edited workspace reads it and as people are shown it. Other text is left as it is."""
        return self.tree.inner_path(path) or (self.prefix + path if path in self.tree.outer.paths() else path)

    def source_of(self, path: str) -> str:
        """The repository from which the jobs fetch this file of ours."""
        place = self.tree.place_of(path) or ""
        return next((fetch.repository for fetch in self.fetches if place.startswith(fetch.place)), "")


def _view(workspace: Workspace, tree: MountedTree, fetches: tuple[Fetch, ...] = ()) -> View:
    return View(tree, Workspace(tree), workspace.ci_prefix, fetches)


def _downloaded(fetch: Fetch, tree: Tree) -> str:
    """The file of the tree that a download's URL ends with. A branch's name may have any number of slashes."""
    parts = fetch.url_path.removeprefix("refs/heads/").split("/")
    endings = ("/".join(parts[start:]) for start in range(1, len(parts)))
    return next((ending for ending in endings if ending in tree.paths()), "")


def _words(theirs: Workspace, job: Job) -> Iterator[str]:
    """The paths that the job's steps name, each also below the folders to which its step changes."""
    runs = workflows.find(theirs, job.name, job.workflow)
    steps = [step.script for run in runs for step in workflows.steps_of(theirs, run)]
    for script in (*job.commands, *steps):
        folders = [word for line in re.findall(r"\b(?:cd|pushd) +(\S+)", script) for word in words_in(line)]
        for word in words_in(script):
            named = (word, *(f"{folder}/{word}" for folder in folders[:5]))
            yield from (re.sub(r"^\*/|(?<![^/])\./", "", path) for path in named)


def _is_of(checkout: Fetch, words: set[str], ours: Tree, theirs: Tree) -> bool:
    """True if the job names a file in the checkout that only our tree has."""
    inside = (word for word in words if word.startswith(checkout.place) and word not in theirs.paths())
    return any(word.removeprefix(checkout.place) in ours.paths() for word in inside)


def _fetched(workspace: Workspace, ci: CiRepository) -> View:
    theirs, tree = Workspace(ci.tree), workspace.tree
    fetches = dict.fromkeys(fetch for job in workspace.ci_jobs for fetch in fetches_of(theirs, job))
    foreign = [fetch for fetch in fetches if fetch.repository.lower() != ci.name.lower()]
    downloads = {fetch: path for fetch in foreign if (path := _downloaded(fetch, tree))}
    words = {word for job in workspace.ci_jobs for word in _words(theirs, job)}
    checkouts = [fetch for fetch in foreign if not fetch.url_path and _is_of(fetch, words, tree, ci.tree)][:1]
    files = {fetch.place: path for fetch, path in downloads.items()}
    mounted = MountedTree(ci.tree, tree, checkouts[0].place if checkouts else None, files)
    return _view(workspace, mounted, (*downloads, *checkouts))


def _at_head(workspace: Workspace) -> View | None:
    if not (ci := workspace.ci):
        return None
    if not ci.mount:
        return _fetched(workspace, ci)
    return _view(workspace, MountedTree(ci.tree, workspace.tree, f"{ci.mount.strip('/')}/", {}))


def _at_pin(workspace: Workspace) -> View | None:
    if not (ci := workspace.ci) or not ci.mount or not ci.pinned or ci.pinned is workspace.tree:
        return None
    if workspace.commit and workspace.commit == Workspace(ci.pinned).commit:
        return None
    return _view(workspace, MountedTree(ci.tree, ci.pinned, f"{ci.mount.strip('/')}/", {}))


def at_head(workspace: Workspace) -> View | None:
    """What the jobs will see once they take the edited branch, or None if they are this repository's own."""
    return workspace.learned(_at_head) if workspace.ci else None


def at_pin(workspace: Workspace) -> View | None:
    """What the jobs saw when they ran, or None unless that was another commit of their submodule."""
    return workspace.learned(_at_pin) if workspace.ci else None


def path_at_pin(workspace: Workspace, path: str) -> str:
    """The path that this file had at the pinned commit, or an empty string if the file is newer."""
    pin = at_pin(workspace)
    if not pin or path in pin.tree.inner.paths():
        return path
    gone = workspace.learned(_gone_since_pin)
    name, folder = path.rpartition("/")[2], path[: path.rfind("/") + 1]
    likely = [old for old in gone if old.rpartition("/")[2] == name or old[: old.rfind("/") + 1] == folder][:20]
    now = _lines(workspace.tree, path)
    # As for git, a file was moved if half of it is the same.
    moved = [old for old in likely if (then := _lines(pin.tree.inner, old)) and 2 * len(then & now) >= len(then)]
    return moved[0] if len(moved) == 1 else ""


def _gone_since_pin(workspace: Workspace) -> list[str]:
    pin = at_pin(workspace)
    return sorted({*pin.tree.inner.paths()} - {*workspace.tree.paths()}) if pin else []


def _lines(tree: Tree, path: str) -> set[bytes]:
    return {line.strip() for line in (tree.read(path) or b"").splitlines()} - {b""}
