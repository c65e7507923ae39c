"""The files and branches that the self-test makes. Clean-up knows them by these names, so it needs no state."""

import json
import re

from bot.exclusions import Edit
from bot.github import Run
from bot.pulls.branches import BRANCH_PREFIX
from bot.wording import TEMPLATES

SUBJECT = "Add the files of disablebot's self-test"
WORKFLOW = ".github/workflows/disablebot-self-test.yml"
TARGET_WORKFLOW = ".github/workflows/disablebot-self-test-target.yml"
FLAKY_TEST = "test_flaky"
DISABLE, DRAFT, BASE, RELEASE = (f"{BRANCH_PREFIX}self-test-{name}" for name in ("disable", "draft", "base", "release"))

_SOURCES = {WORKFLOW: "ci.yml", TARGET_WORKFLOW: "target.yml", "test_scratch.py": "test_scratch.py.txt"}
_OWN_BRANCH = re.compile(rf"{BRANCH_PREFIX}(?:backport-\d+-to-disablebot-)?self-test-[\w-]+")


def files(default_branch: str, runs_on: str) -> list[Edit]:
    values = {"DEFAULT_BRANCH": default_branch, "BASE_BRANCH": BASE, "RUNNER_LABEL": runs_on}

    def filled(name: str) -> bytes:
        text = (TEMPLATES / "self_test" / name).read_text()
        return re.sub("|".join(values), lambda found: json.dumps(values[found[0]]), text).encode()

    # A running server hears of this repository too, and must not join in.
    quiet = Edit(".github/disablebot.yml", b"", b"enabled: false\n")
    return [quiet, *(Edit(path, b"", filled(name)) for path, name in _SOURCES.items())]


def is_own_branch(name: str) -> bool:
    return bool(_OWN_BRANCH.fullmatch(name))


def workflow_of(run: Run) -> str:
    """The path of the self-test's workflow that the run belongs to, or an empty string."""
    return next((path for path in (WORKFLOW, TARGET_WORKFLOW) if path in run.path), "")
