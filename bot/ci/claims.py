"""Keeps two threads from downloading one log, as a job's event and its run's event often arrive together."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

_claimed: set[Hashable] = set()
_changed = threading.Condition()


@contextmanager
def claim(log: Hashable, seconds: float) -> Iterator[bool]:
    """Yield True with the claim, or False if another thread still has it after `seconds`."""
    with _changed:
        is_ours = _changed.wait_for(lambda: log not in _claimed, seconds)
        _claimed.add(log)
    try:
        yield is_ours
    finally:
        if is_ours:
            with _changed:
                _claimed.remove(log)
                _changed.notify_all()
