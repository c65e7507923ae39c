"""Whether a name that a person typed is the name that a log printed."""

import re

from bot import platforms
from bot.platforms import Platform


def backend_of(label: str) -> Platform:
    """What a Bazel target's generated suffix says: `_amdgpu_any` runs on ROCm only."""
    suffix = re.search(r"_((?:amdgpu|nvgpu|intelgpu)_any|[abhpv]\d00)$", label) if "//" in label else None
    return platforms.of_job(suffix[1]).platform if suffix else platforms.ALL


def matches(typed: str, logged: str) -> bool:
    if "*" in typed:
        return _glob(typed, logged)
    if typed == logged or logged.endswith((f" :: {typed}", f"::{typed}")):
        return True
    target = logged[logged.find("//") :] if "//" in logged else ""
    return typed == target or (
        backend_of(target) != platforms.ALL and bool(re.fullmatch(rf"{re.escape(typed)}_[a-z0-9]+(_any)?", target))
    )


def _glob(pattern: str, text: str) -> bool:
    first, *middle, last = pattern.split("*")
    position = len(first)
    for piece in middle:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return text.startswith(first) and text.endswith(last) and position <= len(text) - len(last)


def is_named_in(test: str, text: str) -> bool:
    """As a whole name: `Rope.Rotate` is not named by `Rope.RotateTwice`."""
    return bool(re.search(rf"(?<![\w/.]){re.escape(test)}(?![\w/]|\.\w)", text))


def suite_of(test: str) -> str:
    """What a test's siblings share with it."""
    return re.sub(r"(?:/\d+| - .*|\[.*\])$", "", test) if "//" in test else re.split(r"\.(?!py|cpp)| - |\[", test)[0]
