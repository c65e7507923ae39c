"""Values that are worked out when first wanted, or ahead of that."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, ParamSpec, TypeVar, cast

T = TypeVar("T")
P = ParamSpec("P")


class cached_property(Generic[T]):
    """Computed once, even when two threads ask.

    That of functools has one lock for all instances in Python 3.11, so one repository's slow fetch would hold up every
    other's job, and no lock at all in later versions.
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
    """Slow reads, begun early. An error stays with its read, and is raised only to whoever takes that."""

    def __init__(self) -> None:
        super().__init__(max_workers=8, thread_name_prefix="ahead")
        self._begun: dict[Hashable, Future[Any]] = {}

    def begin(self, read: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        self._begun[read, args, *kwargs.items()] = self.submit(read, *args, **kwargs)

    def take(self, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """What was begun with these arguments is handed over once. Anything else is read now."""
        begun = self._begun.pop((read, args, *kwargs.items()), None)
        return cast(T, begun.result()) if begun else read(*args, **kwargs)
