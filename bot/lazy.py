"""`cached_property` without the lock that Python 3.11 shares among all instances of a class.

With that lock, one repository's slow fetch would hold up every other repository's job.
"""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:
    import functools
    from contextlib import nullcontext

    class cached_property(functools.cached_property):
        def __init__(self, func):
            super().__init__(func)
            self.lock = nullcontext()


__all__ = ["cached_property"]
