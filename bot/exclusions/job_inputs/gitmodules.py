"""Reads `.gitmodules`, and tells which repository on GitHub a submodule is."""

import posixpath
import re
from dataclasses import dataclass

from bot.exclusions.syntax import git_config
from bot.exclusions.syntax.text import decode
from bot.tree import Tree

MAX_SUBMODULES = 1000

_URL = re.compile(r"(?i)(?:https?|git|ssh|git\+ssh|ssh\+git)://(?:[^/@?#\\]*@)?([\w.-]+|\[::1\])(?::\d*)?(/.*)?")
_SCP = re.compile(r"(?:[^/@:]*@)?([\w.-]+):(?!//)(.*)")
_FULL_NAME = re.compile(r"/*([A-Za-z0-9][\w-]*/(?!\.\.?(?:\.git)?/*$)[\w.-]+?)(?:\.git)?/*", re.ASCII)
_GITHUB = ("github.com", "www.github.com", "ssh.github.com")
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


@dataclass(frozen=True)
class Submodule:
    path: str
    url: str
    branch: str = ""  # empty for the default branch, and `.` for the branch of the superproject's own name

    def followed_branch(self, superproject_branch: str, default_branch: str) -> str:
        """The branch that bumps come from. `default_branch` is that of the submodule's own repository."""
        return superproject_branch if self.branch == "." else self.branch or default_branch

    def repository(self, host_url: str, own_full_name: str) -> str:
        """`OWNER/NAME` if the submodule is on the GitHub at `host_url`, and otherwise an empty string."""
        if self.url.startswith(("./", "../")):
            # The folder above the owner keeps a URL that climbs past the host from coming back.
            path = posixpath.normpath(f"/~/{own_full_name}/{self.url}")
            return _full_name(path.removeprefix("/~")) if path.startswith("/~/") else ""
        ours, theirs = _URL.fullmatch(host_url), _URL.fullmatch(self.url) or _SCP.fullmatch(self.url)
        if not ours or not theirs:
            return ""
        host = ours[1].lower()
        # A rehearsal serves real repositories from loopback, and their submodules still name github.com.
        hosts = (host, *_GITHUB) if host in (*_GITHUB, *_LOOPBACK) else (host,)
        return _full_name(theirs[2] or "") if theirs[1].lower() in hosts else ""


def _full_name(path: str) -> str:
    return found[1] if (found := _FULL_NAME.fullmatch(path)) else ""


def _is_inside(path: str) -> bool:
    parts = path.split("/")
    return path.isprintable() and not path.startswith("-") and not {"", ".", "..", ".git"} & {*parts}


def submodules_of(tree: Tree) -> list[Submodule]:
    """The submodules that `.gitmodules` declares, in its order, without those that git would refuse to check out."""
    declared: dict[str, dict[str, str]] = {}
    for section, name, key, value in git_config.settings(decode(tree.read(".gitmodules") or b"")):
        if section == "submodule" and name and value is not None and ".." not in re.split(r"[/\\]", name):
            declared.setdefault(name, {})[key] = value
    found = (
        Submodule(values.get("path", "").rstrip("/"), values.get("url", ""), values.get("branch", ""))
        for values in declared.values()
    )
    usable = {module.path: module for module in found if _is_inside(module.path) and module.url[:1] not in ("", "-")}
    return list(usable.values())[:MAX_SUBMODULES]
