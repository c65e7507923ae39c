"""Values that are computed on first use, or prefetched in the background."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar, cast

T = TypeVar("T")
P = ParamSpec("P")


class cached_property(Generic[T]):
    """A property that is computed once, even when two threads ask for it.

    In Python 3.11, `functools.cached_property` has one lock for all instances, so one repository's slow fetch would
    block the jobs of every other. In later versions it has no lock at all.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: object, _owner: type | None = None) -> T:
        values = vars(instance)
        with values.setdefault(f"{self._name} lock", threading.RLock()):
            if self._name not in values:
                values[self._name] = self._compute(instance)
            return cast(T, values[self._name])


class ReadAhead(ThreadPoolExecutor):
    """A pool that prefetches slow reads. If a read fails, the error is raised only to the caller that takes it."""

    def __init__(self) -> None:
        super().__init__(max_workers=8, thread_name_prefix="ahead")
        self._begun: dict[Hashable, Future[Any]] = {}

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Run it in the caller's context, which says whose job this is."""
        return super().submit(copy_context().run, partial(fn, *args, **kwargs))

    def begin(self, read: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        self._begun[read, args, *kwargs.items()] = self.submit(read, *args, **kwargs)

    def take(self, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Return the result prefetched for these arguments, or else read it now. A prefetched result is used once."""
        begun = self._begun.pop((read, args, *kwargs.items()), None)
        return cast(T, begun.result()) if begun else read(*args, **kwargs)
