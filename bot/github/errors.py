"""The ways in which a call to GitHub fails."""

RATE_LIMITED = "GitHub's rate limit is reached"
SHORTEST_PAUSE_SECONDS = 60


class GitHubError(Exception):
    pass


class Unavailable(GitHubError):
    """A temporary failure, to be retried after `retry_after` seconds. A write may have taken effect."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Throttled(Unavailable):
    """A rate limit that does not say when it ends."""

    def __init__(self) -> None:
        super().__init__(RATE_LIMITED, SHORTEST_PAUSE_SECONDS)


class Untrusted(Unavailable):
    """The server's TLS certificate was refused. Jobs wait, so that none is lost while the operator fixes that."""

    def __init__(self, cause: str) -> None:
        remedy = "the operator can name its certificate authority in SSL_CERT_FILE"
        super().__init__(f"GitHub's TLS certificate could not be verified ({cause}); {remedy}")


class Rejected(GitHubError):
    """GitHub refused the request, and a retry would not help."""

    def __init__(self, status: int, message: str, permissions: str = "") -> None:
        needs = f" (the App needs the permission {permissions})" if permissions else ""
        super().__init__(f"GitHub answered {status}: {message}{needs}")
        self.status, self.message, self.permissions = status, message, permissions


class AlreadyRunning(Rejected):
    """A workflow run cannot be re-run, because it has not finished."""


class NoDrafts(Rejected):
    """The owner's billing plan has no draft pull requests."""


class DiffTooLarge(Rejected):
    """GitHub gave up comparing two distant commits, and would give up again."""


class Suspended(GitHubError):
    """The installation is suspended or gone, so there is no one to tell."""
