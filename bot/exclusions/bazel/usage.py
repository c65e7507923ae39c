"""How the other rules of a repository are written."""

import re

from bot.exclusions.repository import Repository
from bot.exclusions.source import Source
from bot.exclusions.table import BUILD_FILES


def build_files(repo: Repository) -> list[Source]:
    return repo.sources(repo.select(*BUILD_FILES))


def uses(repo: Repository, word: str) -> int:
    return sum(source.text.count(word) for source in repo.learned(build_files))


def takes(repo: Repository, kind: str, attribute: str) -> bool:
    """Whether this kind of rule has the attribute, going by its other uses or by its macro."""
    use = re.compile(rf"(?m)^{re.escape(kind)}\(\r?\n(?:[ \t].*\n)*?[ \t]+{attribute} =")
    if any(attribute in source.text and use.search(source.text) for source in repo.learned(build_files)):
        return True
    macros = repo.sources(repo.search([f"def {kind}("], repo.select("*.bzl")))
    return any(re.search(rf"def {re.escape(kind)}\([^)]*\b{attribute}\b", source.text) for source in macros)
