"""Pushes a commit, and reads why the remote refused it."""

import re

from bot.git.process import Git, GitError

MAX_REASON = 600

_REJECTED = re.compile(
    r"\[(?:remote )?rejected\] \((.*)\)|(Permission to \S+ denied.*|Write access to repository not granted)"
)
_TRANSIENT = re.compile(r"Internal Server Error|failure$|Unable to determine if workflow")
_NOT_A_REASON = re.compile(
    r"(?:Resolving deltas|Processing changes|Review all repository rules|Found \d+ violation)|[0-9a-f]{40}$|\W*$"
)


class PushRefused(Exception):
    """The remote rejected a push. The message is the remote's own."""

    @property
    def needs_workflows(self) -> bool:
        """True if GitHub wants the `workflows` permission, which it says only in its message."""
        return bool(re.search(r"without `?workflows?`? (?:permission|scope)", str(self)))

    @property
    def needs_signatures(self) -> bool:
        return bool(re.search(r"must have (?:verified|valid) signature", str(self)))


class PushFailed(GitError):
    """The remote rejected a push for a fault of its own, so a retry may succeed."""

    def __init__(self, reason: str) -> None:
        super().__init__("push", reason)


def _explanation(said: str) -> str:
    """A ruleset or a hook rejects with a bare reason, and names the rule in the `remote:` lines."""
    lines = [line.strip() for line in re.findall(r"^remote:(.*)$", said.replace("\r", "\n"), re.MULTILINE)]
    rules = [line.removeprefix("- ") for line in lines if line.startswith("- ")]
    others = [line.removeprefix("error: ") for line in lines if not _NOT_A_REASON.match(line)]
    return " ".join(dict.fromkeys(rules or others))


def push(git: Git, sha: str, branch: str, expected: str = "") -> None:
    """Push only if the branch is still at `expected`. An empty `expected` means that it must not exist."""
    ref = f"refs/heads/{branch}"
    flags = ("--porcelain", "--no-verify", "--no-signed", f"--force-with-lease={ref}:{expected}")
    done = git.attempt("push", *flags, "origin", f"{sha}:{ref}")
    said = (done.stdout + done.stderr).decode(errors="replace")
    if rejected := _REJECTED.search(said):
        if _TRANSIENT.match(reason := rejected[1] or rejected[2]):
            raise PushFailed(reason)
        explanation = _explanation(said) if rejected[1] else ""
        raise PushRefused(": ".join(filter(None, [reason, explanation]))[:MAX_REASON])
    if done.returncode:
        raise GitError("push", said.strip()[-2000:])
