"""The stand-in as a whole: what a test or a rehearsal drives."""

import itertools
import re
import tempfile
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from bot.sandbox.github.accounts import App, Installation, InstallationToken, UserToken
from bot.sandbox.github.downloads import Downloads
from bot.sandbox.github.faults import Fault, Limits
from bot.sandbox.github.gate import ApiRequest, Gate
from bot.sandbox.github.importing import adopt, survey
from bot.sandbox.github.repository import Repository
from bot.sandbox.github.shapes import accounts
from bot.sandbox.github.storage import Files
from bot.sandbox.github.webhooks import Courier, Delivery
from bot.sandbox.loopback import Listener


class GitHub:
    def __init__(self, directory: Path, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = Path(tempfile.mkdtemp(prefix="github-", dir=directory.resolve()))
        self.clock = clock
        self.lock = threading.RLock()
        self.app = App()
        self.webhook_url: str | None = None
        self.browser_user: str | None = "maintainer"  # who is signed in; None declines to authorise the App
        self.repositories: list[Repository] = []
        self.installations: list[Installation] = []
        self.tokens: dict[str, InstallationToken | UserToken] = {}
        self.manifest_codes: dict[str, tuple[datetime, str, accounts.Json]] = {}
        self.sign_in_codes: dict[str, tuple[datetime, str]] = {}
        self.requests: list[ApiRequest] = []
        self.deliveries: list[Delivery] = []
        self.latency = 0.0
        self.down = False
        self.signs_commits = True  # Enterprise Server does so only once its administrator has turned that on
        self.faults: list[Fault] = []
        self.limits = Limits(self.now)
        # Both run outside the lock; `after_request` runs when the effect is done and the answer not yet sent.
        self.before_request: Callable[[ApiRequest], object] | None = None
        self.after_request: Callable[[ApiRequest], object] | None = None
        self._ids = itertools.count(1001)
        self.courier = Courier(self)
        self.downloads = Downloads(self)
        self._listener = Listener(Gate(self).answer)
        self.url = self._listener.url
        self.api_url = f"{self.url}/api/v3"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.courier.stop()
        self._listener.stop()
        self.downloads.listener.stop()

    def now(self) -> datetime:
        return self.clock().astimezone(UTC).replace(microsecond=0)

    def next_id(self) -> int:
        return next(self._ids)

    def create_repo(
        self,
        full_name: str,
        files: Files | None = None,
        default_branch: str = "main",
        private: bool = False,
        has_issues: bool = True,
        installed: bool = True,
    ) -> Repository:
        """No webhook is sent: it is as if the repository and the installation had always been there."""
        with self.lock:
            repo = Repository(self, full_name, default_branch, private, has_issues)
            first = repo.write_commit(None, files or {}, "Initial commit", "maintainer")
            if not repo.storage.set_ref(f"refs/heads/{default_branch}", first):
                raise ValueError(f"{default_branch} cannot be the name of a branch")
            if installed:
                repo.install(announce=False)
            return repo

    def import_repo(
        self, full_name: str, source: Path, default_branch: str | None = None, installed: bool = True
    ) -> Repository:
        """Serve the commits of a checkout or bare repository, which is only read."""
        git_dir, branches, current = survey(source)
        if (default_branch := default_branch or current) not in branches:
            raise ValueError(f"{source} has no branch {default_branch}; name one that it has, or commit first")
        with self.lock:
            repo = Repository(self, full_name, default_branch)
            adopt(repo.storage, git_dir, branches)
            if installed:
                repo.install(announce=False)
            return repo

    def find_repo(self, full_name: str, former: bool = False) -> Repository | None:
        """With `former`, a name that was given up still leads to its repository, until it is used again."""
        name = full_name.lower()
        found = [repo for repo in self.repositories if repo.full_name.lower() == name]
        found += [repo for repo in self.repositories if former and name in repo.former_names]
        return next(iter(found), None)

    def ping(self) -> None:
        self.courier.send(Delivery("ping", accounts.ping(self)))

    def redeliver(self, delivery: Delivery) -> None:
        self.courier.send(replace(delivery, redelivery=True))

    def flush(self) -> None:
        """Wait until every webhook that is not held has been answered."""
        self.courier.flush()

    def holding_webhooks(self) -> AbstractContextManager[list[Delivery]]:
        """Collects webhooks in a list, and at the end sends whatever that list then holds."""
        return self.courier.holding()

    def fail(
        self,
        method: str,
        path_regex: str,
        status: int = 502,
        times: int = 1,
        after_effect: bool = False,
        message: str = "Server Error",
        headers: dict[str, str] | None = None,
        delay: float = 0.0,
        drop: bool = False,
    ) -> Fault:
        """Spoil the next requests (API, git or download) whose path holds the pattern. The method may be `*`.

        `after_effect` lets the write happen first, `delay` holds the answer back, and `drop` hangs up instead.
        With the method `PUSH`, the pattern is for a ref, and git is told `message` as the reason for rejecting it.
        """
        fault = Fault(method, re.compile(path_regex), status, times, after_effect, message, headers or {}, delay, drop)
        with self.lock:
            self.faults.append(fault)
        return fault

    def trickle(self, path_regex: str = "^/blobs/", times: int = 1, seconds_per_byte: float = 1.0) -> Fault:
        """Send the body of the next answers to a GET one byte at a time. A job's log is at `/blobs/logs/ID.txt`."""
        with self.lock:
            fault = self.fail("GET", path_regex, times=times)
            fault.seconds_per_byte = seconds_per_byte
        return fault

    def rate_limit(
        self,
        kind: Literal["primary", "secondary"] = "primary",
        seconds: float = 60,
        status: int = 403,
        retry_after: bool = True,
    ) -> None:
        """Refuse installations for so many real seconds; 0 lifts it. A secondary limit may lack `Retry-After`."""
        with self.lock:
            self.limits.impose(kind, seconds, status, retry_after)

    def expire_tokens(self) -> None:
        with self.lock:
            self.tokens.clear()
