"""The one place that runs the git binary."""

import base64
import os
import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot import attempt
from bot.dry_run import UNGUARDED, Write, WriteGuard

TIMEOUT_SECONDS = 900
# A partial clone downloads what it lacks. If that is a ref's commit, each download starts another, without end.
NO_LAZY_FETCH = {"GIT_NO_LAZY_FETCH": "1"}
OFFLINE = NO_LAZY_FETCH | {"GIT_ALLOW_PROTOCOL": "none"}

# Nothing in a repository may make git run a program, and no clean-up may start behind our back.
_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "credential.helper": "",
    "gc.auto": "0",
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
    "maintenance.auto": "false",
}
# These apply only to the server's own clones.
_SERVER_SETTINGS = {
    "safe.bareRepository": "all",
    # A stalled transfer would hold up its repository until the timeout.
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
    # Without negotiation, a base branch that has moved on makes git download every file, only to send it back.
    "push.negotiate": "true",
}
# The API client reads these variables, and git must trust the same certificates.
_TRUST = {"SSL_CERT_FILE": "http.sslCAInfo", "SSL_CERT_DIR": "http.sslCAPath"}
# These point at parts of whichever repository we were started in, or clash with literal pathspecs.
_NOT_INHERITED = {
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"),
    *("GIT_CONFIG", "GIT_GRAFT_FILE", "GIT_NAMESPACE", "GIT_SHALLOW_FILE"),
    *("GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_NOGLOB_PATHSPECS"),
}


class GitError(Exception):
    def __init__(self, command: str, stderr: str) -> None:
        super().__init__(f"git {command} failed: {stderr}")
        self.command, self.stderr = command, stderr

    @property
    def is_about_certificate(self) -> bool:
        return bool(re.search(r"(?i)unable to access.*(?:certificate|server verification failed)", self.stderr))


@dataclass(frozen=True)
class Git:
    directory: Path
    token: Callable[[], str] | None = None  # asked at each run, because tokens expire
    guard: WriteGuard = field(default=UNGUARDED, compare=False)  # Each job has its own, and they share cached trees.
    is_git_dir: bool = False  # Without this, git takes a damaged repository for a folder of the one above it.

    def generation(self) -> bytes:
        """A value that changes when the repository is rebuilt, which only the server's own clones are."""
        return b""

    def repair(self, generation: bytes) -> bool:
        """Rebuild the repository if it is damaged. True if it is another one now than that of `generation`."""
        return False

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git and leave the exit status to the caller."""
        attempt.current().before_read()
        if args[0] == "push":
            self.guard.check(Write.PUSH)
        try:
            return subprocess.run(
                ["git", "-C", str(self.directory), *args],
                input=stdin,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                env=self._environment() | dict(env or {}),
                check=False,
            )
        except FileNotFoundError:
            raise GitError(args[0], "git is not installed; install git 2.39 or later") from None
        except subprocess.TimeoutExpired:
            raise GitError(args[0], f"no answer in {TIMEOUT_SECONDS} seconds") from None

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            raise GitError(args[0], done.stderr.decode(errors="replace").strip()[-2000:])
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*args, stdin=stdin, env=env).decode(errors="surrogateescape").strip()

    def _environment(self) -> dict[str, str]:
        settings = dict(_SETTINGS)
        if self.token:
            # The environment keeps the token out of URLs, argv and the clone's config.
            secret = base64.b64encode(f"x-access-token:{self.token()}".encode()).decode()
            settings |= _SERVER_SETTINGS | {"http.extraHeader": f"Authorization: Basic {secret}"}
            settings |= {key: os.environ[name] for name, key in _TRUST.items() if os.environ.get(name)}
        env = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        env |= {"GIT_DIR": "."} if self.is_git_dir else {}
        first = int(env.get("GIT_CONFIG_COUNT") or 0)
        for index, (key, value) in enumerate(settings.items(), first):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return env | {
            "GIT_ASKPASS": "",
            "GIT_CONFIG_COUNT": str(first + len(settings)),
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
