"""How many of a branch's tests are disabled on each GPU, day by day."""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta

from bot import platforms
from bot.model.record import Record, Retention
from bot.platforms import Platform, names
from bot.platforms.model import VENDOR_OF_ARCHITECTURE
from bot.policy import entries

KEEP_COUNTS = timedelta(days=730)
_FAMILIES = {arch[:-size] + "X" * size for arch in names.ARCHITECTURES["rocm"].split() for size in (1, 2)}

Series = dict[date, int]


class GpuCounts(Record):
    """Every known GPU and family is counted, so that one which CI or an entry starts to use has its past too."""

    kind = "gpu_counts"  # its key is the branch
    retention = Retention.UNTIL_DELETED

    started: date
    named: list[str] = []  # the GPUs that the entries name today
    changes: dict[str, Series] = {}  # only the days on which a count changed, from zero at first

    def series(self, gpu: str) -> Series:
        return {self.started: 0} | self.changes.get(gpu, {})

    def with_day(self, day: date, listed: Iterable[tuple[str, tuple[str, ...]]]) -> "GpuCounts":
        """`listed` has each entry's test and platforms."""
        tests_on: dict[tuple[str, ...], set[str]] = {}
        for test, where in listed:
            tests_on.setdefault(where, set()).add(test)
        groups = [([*map(platforms.from_stored, where)], tests) for where, tests in tests_on.items()]
        named = sorted({platform.gpu for where, _ in groups for platform in where} - {""})
        changes: dict[str, Series] = {}
        for gpu in {*VENDOR_OF_ARCHITECTURE, *_FAMILIES, *names.VENDORS, *named, *self.changes}:
            off = {test for where, tests in groups if entries.is_certain(where, [Platform(gpu)]) for test in tests}
            series = _with(self.changes.get(gpu, {}), day, len(off))
            changes |= {gpu: series} if series else {}
        return self.model_copy(
            update={"named": named, "changes": changes, "started": max(self.started, day - KEEP_COUNTS)}
        )


def _with(series: Mapping[date, int], day: date, count: int) -> Series:
    first = day - KEEP_COUNTS
    earlier = {max(when, first): old for when, old in sorted(series.items()) if when < day}
    return earlier | ({day: count} if count != count_on(earlier, day) else {})


def count_on(series: Mapping[date, int], day: date) -> int:
    """The count at the end of that day, or zero before the series begins."""
    return series[max(days)] if (days := [when for when in series if when <= day]) else 0
