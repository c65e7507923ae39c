"""Whether a repository's CI may run tests that another repository defines."""

import re
from collections.abc import Iterable, Iterator

from bot.exclusions.job_inputs.gitmodules import submodules_of
from bot.exclusions.workspace import Workspace

# Projects that are fetched to build tests with, and whose own tests nobody lists.
_TOOLS = re.compile(
    r"(?i)google-?test|gtest|catch2?|doctest|pybind11|(google)?bench(mark)?|fmt|(nlohmann_)?json|rocm.cmake"
)
_FETCHES = (
    re.compile(
        r"(?:FetchContent_Declare|fetchcontent_declare|ExternalProject_Add|CPMAddPackage)\s*\(\s*(?:NAME\s+)?(\S+)"
    ),
    re.compile(r"git clone\b(?:[^\n]*?(\S+/\S+))?"),
    re.compile(r"repository: +(\S+)"),  # of `actions/checkout`
    re.compile(r"--pyargs\b()"),
)


def may_run_others(workspace: Workspace, texts: Iterable[str]) -> bool:
    """`texts` are the build files and the test scripts."""
    ci = workspace.sources(workspace.select(".github/*.yml", ".github/*.yaml", "*.sh"))
    places = [
        *_fetched([*texts, *(source.text for source in ci)]),
        *(own.path for own in submodules_of(workspace.tree)),
    ]
    return not all(_TOOLS.fullmatch(place.strip("\"')").rpartition("/")[2].removesuffix(".git")) for place in places)


def _fetched(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        for fetch in _FETCHES:
            yield from fetch.findall(text)
