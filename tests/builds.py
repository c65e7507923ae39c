"""Programs that are compiled once in a run of the suite, whichever of its processes needs them first."""

import fcntl
import hashlib
import os
import tempfile
from pathlib import Path

_VARIABLE = "TEST_BUILDS"

if "PYTEST_XDIST_WORKER" not in os.environ or _VARIABLE not in os.environ:
    _OWNED = tempfile.TemporaryDirectory(prefix="builds-", ignore_cleanup_errors=True)
    os.environ[_VARIABLE] = _OWNED.name  # The workers inherit it.
_FOLDER = Path(os.environ[_VARIABLE])


def once(inputs, build):
    """A folder that `build` has filled. `inputs` must hold everything that the result depends on."""
    folder = _FOLDER / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    folder.mkdir(exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done := folder.with_suffix(".done")).exists():
            build(folder)
            done.touch()
    return folder
