"""What a visitor can narrow the rows to. All pure."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from bot import platforms, testnames
from bot.exclusions.conditions.truth import Truth
from bot.platforms import ALL, Platform, names
from bot.web.dashboard.rows import Row, platform_of

_SHOWN: dict[str, Callable[[Row], bool]] = {
    "bot": lambda row: row.state == "bot",
    "person": lambda row: row.state == "person",
    "proposed": lambda row: row.state == "proposed",
    "untracked": lambda row: not row.tracker and row.state != "proposed",
}
_ORDERS: dict[str, Callable[[Row], Any]] = {
    "": lambda row: (-row.since.timestamp(), row.test),
    "oldest": lambda row: (row.since, row.test),
    "name": lambda row: row.test.casefold(),
    "file": lambda row: (row.file, row.line),
}


class Filters(NamedTuple):
    """The filters, named like the URL's query parameters."""

    q: str = ""
    on: str = ""
    show: str = ""
    sort: str = ""

    @property
    def narrows(self) -> bool:
        return bool(self.q or self.on or self.show in _SHOWN)


def platform_choices(rows: Iterable[Row]) -> list[str]:
    stored = {name for row in rows for name in row.platforms}
    named = [Truth.from_output([platform_of(name)]).possible[0] for name in stored]
    return sorted({part for platform in named for part in (platform.gpu, platform.os, *platform.features) if part})


def product_choices(rows: Sequence[Row]) -> list[tuple[str, str]]:
    """The first product of each architecture that an entry for a GPU is about, with that architecture."""
    gpus = [Platform(gpu) for gpu in {platform_of(name).gpu for row in rows for name in row.platforms} if gpu]
    return [
        (products[0], arch)
        for arch, products in names.PRODUCTS.items()
        if Platform(arch).architectures == (arch,) and any(gpu.covers(Platform(arch)) for gpu in gpus)
    ]


def asked_for(text: str, choices: Sequence[str]) -> tuple[Platform, ...]:
    """The platforms of the filter `on`, read as on the command line. Raises `UnknownPlatform`."""
    if not text:
        return ()
    return (platform_of(text),) if text in choices else platforms.parse(text, choices)


def _is_on(asked: Sequence[Platform]) -> Callable[[Row], bool]:
    """As in `disablebot list --on`, where `all` asks for the entries that hold wherever their file is read."""
    named = [platform for platform in asked if platform != ALL]
    is_about = cache(lambda stored: Truth.from_output([platform_of(stored)]).is_about(named))
    return lambda row: (ALL in asked and row.is_everywhere) or any(map(is_about, row.platforms))


def _is_pattern_for(row: Row, word: str) -> bool:
    """A pattern of wildcards alone is left out, or every search would find it."""
    return "*" in row.test and any(map(str.isalnum, row.test)) and testnames.matches(row.test.casefold(), word)


def _finds(word: str) -> Callable[[Row], bool]:
    """A GPU's name also finds the entries that cover it. A vendor's does not, since `hip` is in many tests' names."""
    gpus = [platform for platform in platforms.lookup(word) if platform.gpu and platform.gpu not in names.VENDORS]
    is_on = _is_on(gpus)
    return lambda row: word in row.text or is_on(row) or _is_pattern_for(row, word)


def chosen(rows: Iterable[Row], filters: Filters, asked: Sequence[Platform]) -> list[Row]:
    query = filters.q.casefold()
    words = [query] if platforms.lookup(query) else query.split()  # `Strix Halo` is one name
    for keeps in (*map(_finds, words), *([_is_on(asked)] if filters.on else []), _SHOWN.get(filters.show)):
        rows = filter(keeps, rows)
    return sorted(rows, key=_ORDERS.get(filters.sort, _ORDERS[""]))
