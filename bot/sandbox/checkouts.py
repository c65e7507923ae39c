"""Puts a person's checkouts into the stand-in, each under the name by which the others know it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.config import CONFIG_PATHS
from bot.exclusions.submodules import Submodule, submodules_of
from bot.git import CommitTree, Git, GitError
from bot.sandbox.github import GitHub, Gitlink, Repository
from bot.sandbox.github.storage import Person

_FULL_NAME = r"[\w.-]+/[\w.-]+"
_REMOTE = re.compile(
    rf"(?:(?:https?|ssh|git)://(?:[^/@]*@)?|[\w.-]+@)([\w.-]+)(?::\d+)?[:/]({_FULL_NAME}?)(?:\.git)?/?"
)
_ASKED_FOR = re.compile(rf"""(?:--repo[= ]+|(?<![\w-])repo: *)["'`]?({_FULL_NAME})""")


class RehearsalError(Exception):
    pass


@dataclass(frozen=True)
class Other:
    """The checkout of another repository."""

    source: Path
    name: str = ""  # a submodule's path or `OWNER/NAME`; empty to have it worked out

    @classmethod
    def parse(cls, text: str) -> "Other":
        name, is_named, directory = text.partition("=")
        if not is_named or Path(text).is_dir():
            return cls(Path(text))
        return cls(Path(directory).expanduser(), name.strip("/"))


def _folder_name(source: Path) -> str:
    return re.sub(r"[^\w-]", "-", source.resolve().name.removesuffix(".git"), flags=re.ASCII) or "repository"


def _origin(source: Path) -> tuple[str, str]:
    """The host and the `OWNER/NAME` that the checkout was cloned from, or two empty strings."""
    url = Git(source).attempt("config", "--get", "remote.origin.url").stdout.decode(errors="replace").strip()
    return (found[1], found[2]) if (found := _REMOTE.fullmatch(url)) else ("", "")


def _try_config(repo: Repository, source: Path) -> None:
    """A config is worth trying before it is committed."""
    for path in CONFIG_PATHS:
        held = repo.storage.git.attempt("cat-file", "blob", f"{repo.default_branch}:{path}").stdout
        if (file := source / path).is_file() and held != file.read_bytes():
            repo.commit({path: file.read_bytes()}, message="Try a config")


def copy(github: GitHub, source: Path, base: str | None, others: Sequence[Other]) -> Repository:
    """Beside other repositories it keeps its real name, which their configs and relative URLs depend on."""
    name = _origin(source)[1] if others else ""
    if not name or any(name in (other.name, other.name or _origin(_readable(other))[1]) for other in others):
        name = f"rehearsal/{_folder_name(source)}"
    try:
        repo = github.import_repo(name, source)
    except ValueError:  # a detached head
        repo = github.import_repo(name, source, base)
    if base and base not in repo.branches():
        raise RehearsalError(f"{source} has no branch {base}")
    _try_config(repo, source)
    return repo


def _readable(other: Other) -> Path:
    """The checkout's folder. In a submodule that was never cloned, git would answer for the superproject."""
    try:
        if other.source.is_dir() and not Git(other.source).text("rev-parse", "--show-prefix"):
            return other.source
    except GitError:
        pass
    raise RehearsalError(f"--other: {other.source} is not the top folder of a git repository; clone one there first")


class Neighbours:
    """The other repositories of one rehearsal."""

    def __init__(self, repo: Repository, source: Path, base: str | None, comment: str) -> None:
        self._repo, self._source, self._base = repo, source, base or repo.default_branch
        self._tree = CommitTree(repo.storage.git, repo.head(self._base))
        self._pins = self._tree.gitlinks()
        self._modules = submodules_of(self._tree)
        default = CommitTree(repo.storage.git, repo.head(), CONFIG_PATHS)
        configs = [(default.read(path) or b"").decode(errors="replace") for path in CONFIG_PATHS]
        self._asked = list(dict.fromkeys(_ASKED_FOR.findall("\n".join([comment, *configs]))))

    def add(self, other: Other) -> Repository:
        source, github = _readable(other), self._repo.github
        name = other.name or self._guess(source)
        modules = [module for module in self._modules if module.path == name]
        name = self._name_of(modules[0]) if modules else name
        if not re.fullmatch(_FULL_NAME, name):
            paths = ", ".join(module.path for module in self._modules) or "it has none"
            raise RehearsalError(f"--other: {name} is neither OWNER/NAME nor the path of a submodule ({paths})")
        if github.find_repo(name):
            raise RehearsalError(f"--other: two checkouts stand for {name}; name each with OWNER/NAME=DIR")
        copied = github.import_repo(name, source)
        _try_config(copied, source)
        for module in modules or [module for module in self._modules if self._url_name(module).lower() == name.lower()]:
            self._mount(module, copied, source)
        return copied

    def _url_name(self, module: Submodule) -> str:
        on_github = module.repository(self._repo.github.url, self._repo.full_name)
        return on_github or module.repository(f"https://{_origin(self._source)[0]}", self._repo.full_name)

    def _name_of(self, module: Submodule) -> str:
        if name := self._url_name(module):
            return name
        if module.url.startswith(("/", "./", "../", "file://")):  # a clone on this disk stands for one on GitHub
            return f"{self._repo.owner}/{_folder_name(Path(module.url))}"
        raise RehearsalError(f"--other: the submodule {module.path} is on another host, where the bot opens no PR")

    def _guess(self, source: Path) -> str:
        """The path of the submodule, or the name of the repository, that the checkout stands for."""
        origin, git = _origin(source)[1], Git(source)
        names = {module.path: self._url_name(module) for module in self._modules}
        names |= {name: name for name in self._asked if name.lower() not in map(str.lower, names.values())}
        names = {key: name.lower() for key, name in names.items() if not self._repo.github.find_repo(name)}
        called = {_folder_name(source).lower(), origin.rpartition("/")[2].lower()} - {""}
        guesses = (
            (key for key in names if (self._source / key).resolve() == source.resolve()),
            (key for key, name in names.items() if origin and name == origin.lower()),
            (key for key, name in names.items() if called & {key.lower().rpartition("/")[2], name.rpartition("/")[2]}),
            (key for key in names if key in self._pins and _has_commit(git, self._pins[key])),
            (key for key, name in names.items() if name in map(str.lower, self._asked)),
            [origin] if origin else names,
        )
        if found := next((keys[0] for guess in guesses if len(keys := list(guess)) == 1), ""):
            return found
        example = next(iter(names), "OWNER/NAME")
        raise RehearsalError(f"--other: I can't tell which repository {source} is; name it, as in {example}={source}")

    def _mount(self, module: Submodule, copied: Repository, source: Path) -> None:
        """Makes the superproject's copy lead to the submodule's: by its URL, its branch and its pinned commit."""
        head = _copy_of(copied, source, "HEAD") or copied.head()
        branch = self._base if module.branch == "." else module.branch
        if branch and branch not in copied.branches():
            if not copied.accepts_branch_name(branch):
                raise RehearsalError(f".gitmodules names the branch {branch!r} for {module.path}, which git rejects")
            copied.create_branch(branch, head)
        pinned = self._pins.get(module.path, "")
        files: dict[str, bytes | Gitlink] = {}
        if (sha := (pinned and _copy_of(copied, source, pinned)) or head) != pinned:
            files[module.path] = Gitlink(sha)
        if not module.repository(copied.github.url, self._repo.full_name):
            url = re.compile(rb"(?m)(?<=[=\s\"])%b(?=[\s\"]|$)" % re.escape(module.url.encode()))
            files[".gitmodules"] = url.sub(copied.url.encode(), self._repo.read_bytes(".gitmodules", self._base))
        if files:
            self._repo.commit(files, self._base, f"Pin {module.path} to the checkout")


def _has_commit(git: Git, revision: str) -> bool:
    """`--missing` keeps a partial clone from downloading the commit."""
    listed = git.attempt("rev-list", "--missing=print", "--max-count=1", "--end-of-options", revision, "--")
    return not listed.returncode and not listed.stdout.startswith(b"?")


def _copy_of(copied: Repository, source: Path, revision: str) -> str:
    """The id in the stand-in of a commit of the checkout, or an empty string. A shallow clone's commits got new ids."""
    git = Git(source)
    if not _has_commit(git, revision):
        return ""
    if git.text("rev-parse", "--is-shallow-repository") == "false":
        return git.text("rev-parse", revision)
    tree = git.text("rev-parse", f"{revision}^{{tree}}")
    rows = map(str.split, copied.storage.text("log", "--branches", "--format=%H %T").splitlines())
    same = next((sha for sha, own in rows if own == tree), "")
    person = Person.github(copied.github.now())
    return same or copied.storage.write_commit(tree, [], "A detached head\n", person, person)
