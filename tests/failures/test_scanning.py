"""The samples in logs/ are model-labelled."""

import gzip
import io
import json
import random
import re
import zipfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.failures import Unreadable, collector, merge, scan
from bot.failures.console import lines
from tests.failures.runners import read

SAMPLES = sorted((Path(__file__).parent / "logs").glob("*.log"))
LINES = [line for path in SAMPLES for line in path.read_bytes().splitlines(keepends=True)]
BARE_SAMPLES = [path for path in SAMPLES if not re.search(rb"\d\d:\d\d:\d\d\S*[ \]]|<testsuite", path.read_bytes())]
PREFIXES = {
    "gitlab": b"2026-03-04T09:12:00.021881Z 01O ",
    "gitlab continued": b"2026-03-04T09:12:00.021881Z 0aE+",
    "azure": b"2026-03-04T09:12:00.0218814Z ",
    "buildkite": b"\x1b_bk;t=1772615520021\x07",
    "buildkite as text": b"[2026-03-04T09:12:00Z] ",
}
FAILURE = b"[  FAILED  ] A.B (1 ms)\n"


def zipped(*members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(members):
            archive.writestr(str(number), content)
    return buffer.getvalue()


FORMS = {
    "plain": lambda log: log,
    "crlf": lambda log: log.replace(b"\n", b"\r\n"),
    "trailing spaces": lambda log: re.sub(rb"\r?\n", b"  \n", log),
    "utf-16": lambda log: log.decode("utf-8-sig").encode("utf-16"),
    "jenkins": lambda log: b"".join(b"09:12:07  " + line + b"\n" for line in log.split(b"\n")),
    "gzip": lambda log: gzip.compress(log[:100]) + gzip.compress(log[100:]),
    "zip": lambda log: zipped(bytes(range(256)) + FAILURE, gzip.compress(log)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_samples(path, form):
    if form == "jenkins" and b"<testsuite" in path.read_bytes():
        form = "plain"  # A report is a file, and gets no timestamps.
    label, report = json.loads(path.with_suffix(".json").read_text()), read(FORMS[form](path.read_bytes()))
    assert report.kind == label["kind"]
    assert sorted(report.flaky) == sorted(label["flaky"])
    assert sorted(report.failed) == sorted(label["failed"])


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("path", BARE_SAMPLES, ids=lambda path: path.stem)
def test_a_ci_systems_prefix_changes_nothing(path, prefix):
    log = path.read_bytes()
    plain, prefixed = read(log), read(b"".join(PREFIXES[prefix] + line + b"\r\n" for line in log.split(b"\n")))
    assert (prefixed.kind, prefixed.failed, prefixed.flaky) == (plain.kind, plain.failed, plain.flaky)
    assert [result.signature for result in prefixed.results] == [result.signature for result in plain.results]


@given(st.lists(st.sampled_from(LINES), max_size=60), st.integers(1, 500))
def test_any_chunking_of_any_lines_gives_the_same_report(some, size):
    log = b"".join(some)
    assert scan(log[start : start + size] for start in range(0, len(log), size)) == scan([log])


@given(st.sampled_from(SAMPLES), st.integers(300, 3000))
def test_block_edges_change_nothing(path, size):
    log = b"ordinary output\n" * 5000 + path.read_bytes() + b"\nordinary output" * 5000
    whole = scan([log])
    with patch.object(lines, "BLOCK", size):
        assert scan([log]) == whole


@given(st.sampled_from(SAMPLES), st.sampled_from(list(FORMS)), st.integers(0, 400), st.binary(max_size=20))
def test_damage_gives_a_report_or_a_refusal(path, form, at, noise):
    data = FORMS[form](path.read_bytes())
    try:
        report = read(data[:at] + noise + data[at + len(noise) :])
    except Unreadable as refusal:
        assert ". " in str(refusal)
    else:
        assert all(result.test and len(result.excerpt) <= 3000 for result in report.results)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: zipped(b"x" * 70_000_000), "bomb"),
        (lambda: b'<?xml version="1.0"?><!DOCTYPE t [<!ENTITY a "b">]><testsuite>&a;</testsuite>', "entities"),
        (lambda: b"<testsuite>" + b"<a>" * 200, "nested"),
        (lambda: b'{"testsuites": ' + b"[" * 9000, "nested"),
        (lambda: zipped(zipped(zipped(zipped(FAILURE)))), "nested"),
        (lambda: zipped(FAILURE)[:-9], "damaged"),
        (lambda: gzip.compress(FAILURE)[:-9], "cut short"),
        (lambda: random.Random(0).randbytes(9000), "binary"),
    ],
)
def test_refusals(make, words):
    with pytest.raises(Unreadable, match=words):
        read(make())


def test_a_report_cut_short_keeps_what_it_had():
    report = read('<testsuite><testcase classname="A" name="B"><failure/></testcase><testca')
    assert (report.failed, report.complete) == (["A.B"], False)


@pytest.mark.parametrize(
    "data",
    [
        FAILURE,
        zipped(FAILURE),
        b'<testsuite><testcase name="B"><failure/></testcase></testsuite>',
        b'{"testsuites": []}',
    ],
    ids=["log", "zip", "xml", "json"],
)
def test_reading_stops_when_its_time_is_up(data):
    assert read(data).complete
    with patch.object(collector, "MAX_SECONDS", -1):
        report = read(data)
    assert (report.failed, report.complete) == ([], False)


def test_the_files_of_a_zip_share_one_allowance():
    half = b"".join(b"[  FAILED  ] A.B%d\n" % number for number in range(6))
    few = collector.Allowance(tests=10)
    with patch.object(collector, "Allowance", lambda: few):
        report = read(zipped(half, half.replace(b"A.", b"C."), FAILURE))
    assert (len(report.failed), report.complete) == (10, False)


def test_a_marker_at_the_end_of_a_long_line():
    assert read(b"x" * 3_000_000 + FAILURE).failed == ["A.B"]


def test_excerpts_hold_no_secret():
    (result,) = read(b"[ RUN      ] A.B\nlogin with password=hunter2 failed\n" + FAILURE).results
    assert "password=[redacted]" in result.excerpt


def test_a_report_names_the_case_behind_a_failed_target():
    summary = b"//k:t FAILED in 1s\n"
    report = merge([read(summary), read(b"=" * 20 + b" Test output for //k:t:\n" + FAILURE + summary)])
    assert [(result.test, result.container) for result in report.results] == [("A.B", "//k:t")]
