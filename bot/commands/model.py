"""What a comment can ask for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.exclusions.model import Test
from bot.platforms import Platform
from bot.wording import Message


@dataclass(frozen=True)
class Selection:
    """Tests and platforms, and whatever else was said about them."""

    tests: tuple[Test, ...] = ()
    platforms: tuple[Platform, ...] = ()
    files: tuple[str, ...] = ()
    reason: str = ""
    tracker: str = ""  # a ticket, `#12` or an issue's URL
    job_url: str = ""
    period: timedelta | None = None
    force: bool = False
    doubtful: str = ""  # the reason's first word, if it may as well be a platform or a test
    names_runtime: bool = False  # it says `rocm` or `cuda`, and not `amd` or `nvidia`
    base: str = ""  # the branch that is to receive the PR
    repo: str = ""  # the repository that is to receive it, as `OWNER/NAME`
    here: bool = False  # commit to the PR that the command was written on
    replace: bool = False  # on the bot's own PR, the command is the whole request
    xfail: bool = False  # write an expected failure, and not a skip

    @property
    def may_name_feature(self) -> bool:
        """True if a word that was taken for a test or a reason may be one of the repository's own platforms."""
        return bool(self.doubtful) or any(re.fullmatch(r"[\w-]+", test.name) for test in self.tests if not test.literal)


class Disable(Selection):
    pass


class Enable(Selection):
    pass


class Status(Selection):
    pass


@dataclass(frozen=True)
class Sweep:
    platforms: tuple[Platform, ...] = ()
    files: tuple[str, ...] = ()
    base: str = ""
    size: int = 0  # 0 leaves it to the config


@dataclass(frozen=True)
class Keep:
    tests: tuple[str, ...] = ()
    pinned: bool = True


@dataclass(frozen=True)
class Retest:
    platforms: tuple[Platform, ...] = ()


@dataclass(frozen=True)
class Summary:
    wanted: bool
    for_good: bool = False


@dataclass(frozen=True)
class Backport:
    branches: tuple[str, ...] = ()
    cancel: bool = False


@dataclass(frozen=True)
class Help:
    pass


class Invalid(Exception):
    """A command that cannot be carried out as typed."""

    def __init__(self, name: str, /, **facts: object) -> None:
        super().__init__(name)
        self.message = Message("commands", name, facts)


class UnknownPlatform(Invalid):
    def __init__(self, text: str, suggestions: Sequence[str]) -> None:
        super().__init__("unknown_platform", text=text, suggestions=suggestions)
