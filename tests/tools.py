"""The real programs that judge our edits."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), str(ROOT / ".tools/bin"), os.environ["PATH"]])


def missing(name):
    """A missing tool fails the test in CI, and skips it elsewhere."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"missing tool: {name}")


def require(name):
    """The program's path."""
    return shutil.which(name, path=SEARCH_PATH) or missing(name)
