"""A repository's submodules, and which of them may hold a test."""

import re

from bot.exclusions.job_inputs.gitmodules import Submodule, submodules_of
from bot.exclusions.model import Test
from bot.tree import Tree

__all__ = ["Submodule", "likely_homes", "submodules_of"]


def likely_homes(tree: Tree, test: Test) -> list[Submodule]:
    """Every submodule, the one that is most likely to hold the test first."""
    names = " ".join([test.name, test.container, *(job.name for job in test.jobs)])
    words = set(re.findall(r"[a-z0-9]+", names.lower()))
    return sorted(
        submodules_of(tree), key=lambda module: -len(words & {*re.findall(r"[a-z0-9]+", module.path.lower())})
    )
