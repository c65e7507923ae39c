"""Links that leave no "mentioned this" line on the issue or PR that they lead to."""

from bot.context.repo import Repo

_GITHUB, _QUIET = "https://github.com/", "https://redirect.github.com/"


def quiet(url: str) -> str:
    """Only github.com has such an address. The URL of any other host is returned as it is."""
    return _QUIET + url.removeprefix(_GITHUB) if url.startswith(_GITHUB) else url


def root_of(repo: Repo) -> str:
    return quiet(repo.url)


def are_quiet(repo: Repo) -> bool:
    return root_of(repo) != repo.url
