"""One lock a GitHub guards all of its state, against the driver's thread and the server's alike."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def locked(method: Method) -> Method:
    """For methods of an object that has a `github`."""

    @wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        with self.github.lock:
            return method(self, *args, **kwargs)

    return cast(Method, guarded)
