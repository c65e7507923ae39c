"""Tells formats apart by their first bytes, and hands each to its reader."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from bot.failures import archives, sampling
from bot.failures.collector import MAX_DESCRIBED, Allowance, Collector
from bot.failures.console import read_log
from bot.failures.merging import merge
from bot.failures.model import SAMPLE, Kind, Report, Unreadable

HEAD = 8192
MAX_NESTING = 3
ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"PK\x05\x06")  # How gzip and zip files begin.

_JUNIT = re.compile(rb"(?s)\s*<(?:testsuite|(?:\?xml|!--|!DOCTYPE).*<(?:testsuite|!ENTITY))")
_GTEST_JSON = re.compile(rb'(?s)\s*\{(?=\s*").*"testsuites"\s*:')
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])


class _NotText(Unreadable):
    pass


def scan(chunks: Iterable[bytes], watch: Collection[str] = ()) -> Report:
    """Read a log, JUnit XML, googletest JSON, or a gzip or zip of them, in bounded memory.

    The passes and skips of the tests in `watch` are among the results too. Raises `Unreadable`.
    """
    meter = archives.Meter()
    return _read(meter.packed(chunks), Collector(watch), meter, 0)


def scan_file(file: IO[bytes], watch: Collection[str], *, is_cut: bool = False, sample: int = SAMPLE) -> Report:
    """Read a download, and keep a `sample` of its failures. `is_cut` says that the file holds only its start."""
    file.seek(0)
    allowance = Allowance(described=max(MAX_DESCRIBED, 2 * sample), is_cut=is_cut, exceeded=is_cut)
    meter = archives.Meter()
    report = _read(meter.packed(iter(partial(file.read, archives.MIB), b"")), Collector(watch, allowance), meter, 0)
    return sampling.of_failures(report, watch, sample)


def _read(chunks: Iterator[bytes], collector: Collector, meter: archives.Meter, depth: int) -> Report:
    start = bytearray()
    while len(start) < HEAD and (chunk := next(chunks, None)) is not None:
        start += chunk
    head = bytes(start[:HEAD])
    chunks = chain([bytes(start)], chunks)
    if head.startswith(ARCHIVES):
        if depth >= MAX_NESTING:
            raise Unreadable(f"Archives are nested more than {MAX_NESTING} deep. Unpack it and scan its files.")
        if head.startswith(b"PK"):
            return _read_zip(chunks, collector, meter, depth + 1)
        return _read(archives.gunzip(chunks, meter), collector, meter, depth + 1)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # PowerShell redirects output as UTF-16.
        return _read(map(str.encode, codecs.iterdecode(chunks, "utf-16", "replace")), collector, meter, depth)
    text = head.removeprefix(codecs.BOM_UTF8)
    if _JUNIT.match(text):
        from bot.failures.junit import read_junit  # Most inputs are logs, which need no XML or JSON library.

        return read_junit(chunks, collector)
    if _GTEST_JSON.match(text):
        from bot.failures.gtest_json import read_gtest_json

        return read_gtest_json(chunks, collector)
    if len(head.translate(None, _CONTROLS)) < 0.97 * len(head) or head.count(0) > 0.3 * len(head):
        raise _NotText("This is binary data. Give a text log, JUnit XML, googletest JSON, or a gzip or zip of them.")
    return read_log(chunks, collector)


def _read_zip(chunks: Iterator[bytes], collector: Collector, meter: archives.Meter, depth: int) -> Report:
    reports: list[Report] = []
    for member in archives.unzip(chunks, meter):
        if collector.allowance.tests <= 0 or collector.allowance.is_out_of_time():
            reports.append(Report(Kind.NONE, complete=False))
            break
        try:
            reports.append(_read(member, collector.apart(), meter, depth))
        except _NotText:  # Artifacts also hold programs and pictures.
            continue
    if not reports:
        raise _NotText("The zip archive holds no log or report. Check that it is the right artifact.")
    return merge(reports)
