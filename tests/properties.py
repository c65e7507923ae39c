"""How many examples a property-based test tries."""

import os

from hypothesis import settings


def examples(count):
    """All of them in CI, and a third elsewhere. They are seeded, so `CI=true` repeats what CI found."""
    return settings(max_examples=count if os.environ.get("CI") else count // 3)
