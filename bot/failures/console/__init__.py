"""Console logs: one reader for each test runner's output, and one for the job around them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import chain

from bot.failures.collector import Collector
from bot.failures.console import devices
from bot.failures.console.bazel import Bazel
from bot.failures.console.boost import Boost
from bot.failures.console.cargo import Cargo
from bot.failures.console.case_xml import CaseXml
from bot.failures.console.catch2 import Catch2
from bot.failures.console.ctest import CTest
from bot.failures.console.doctest import Doctest
from bot.failures.console.file_runners import FileRunners
from bot.failures.console.gtest import GoogleTest
from bot.failures.console.gtest_parallel import GtestParallel
from bot.failures.console.invocation import InvocationReader
from bot.failures.console.job import Job
from bot.failures.console.lines import Sieve
from bot.failures.console.lit import Lit
from bot.failures.console.meson import Meson
from bot.failures.console.nextest import Nextest
from bot.failures.console.pytest import Pytest
from bot.failures.console.scope import Ending, Reader, Scope
from bot.failures.console.stretches import Stretches
from bot.failures.console.unittest import Unittest
from bot.failures.model import Report

READERS: tuple[type[Reader], ...] = (
    *(GoogleTest, GtestParallel, CTest, Bazel, Lit, Meson, Catch2, Doctest, CaseXml, Boost),
    *(Pytest, Unittest, FileRunners, Cargo, Nextest),
)
CUES = (*(reader.CUES for reader in READERS), Job.CUES, devices.CUES, InvocationReader.CUES)
_JOB, _DEVICES, _INVOCATION = range(len(READERS), len(READERS) + 3)
_BYTES_BETWEEN_CLOCKS = 4096
_ANNOTATIONS = ("##[error]", "##[warning]")  # Actions and Azure put these before a runner's lines that look alarming.


@cache
def _sieve() -> Sieve:
    return Sieve(CUES)


def read_log(chunks: Iterable[bytes], collector: Collector) -> Report:
    job, present, shown = read_into(collector, chunks)
    kind, cause = job.verdict()
    report = collector.report(kind=kind, cause=cause, red=job.red)
    invocation = shown.invocation(read_to_end=not (collector.allowance.is_cut or collector.allowance.is_out_of_time()))
    return replace(report, devices=present, invocation=replace(invocation, ran=report.invocation.ran))


def read_into(collector: Collector, chunks: Iterable[bytes]) -> tuple[Job, tuple[str, ...], InvocationReader]:
    root = Scope(collector)
    job = Job(root)
    shown = InvocationReader(root)
    present: dict[str, None] = {}
    stretches, timed_at = Stretches(READERS, CUES), 0
    for line, groups in _sieve().lines(chain([b"\n"], chunks)):  # Some cues begin with the end of the line before.
        if line.start >= timed_at:
            timed_at = line.start + _BYTES_BETWEEN_CLOCKS
            if collector.allowance.is_out_of_time():
                root.finish(line, Ending.STOPPED)
                break
        if line.start < job.echo_ends:
            continue
        if not groups:  # This is the end of the log.
            root.finish(line, Ending.STOPPED) if collector.allowance.is_cut else job.finish(line)
            break
        if _INVOCATION in groups:
            shown.read(line)
            groups.remove(_INVOCATION)
            if not groups:
                continue
        scope = root.route(line)
        if _JOB in groups:
            job.read(line, nested=scope is not root)
            groups.remove(_JOB)
        if line.text.startswith(_ANNOTATIONS):
            line.text = line.text.partition("]")[2]
        for group in groups:
            if group == _DEVICES:
                present |= dict.fromkeys(devices.named_in(line.text))
            else:
                scope.reader(READERS[group]).read(line)
        if scope.last_success == line.start:
            stretches.count_after(line, scope, groups)
    return job, tuple(present), shown
