"""The report that googletest writes for --gtest_output=json."""

import codecs
from collections.abc import Iterable
from functools import partial
from typing import Any

import ijson  # type: ignore[import-untyped]

from bot.failures.collector import Collector
from bot.failures.console.lines import cleaned
from bot.failures.evidence import Evidence, describe
from bot.failures.model import Report, Unreadable

PIECE = 1 << 16
MAX_TEST = 4 << 20
MAX_BRACKETS = 2_000  # This is for one test. The parser's memory grows with the square of the depth.


def read_gtest_json(chunks: Iterable[bytes], collector: Collector) -> Report:
    tests = ijson.sendable_list()
    parser = ijson.items_coro(tests, "testsuites.item.testsuite.item")
    pieces = (chunk[start : start + PIECE] for chunk in chunks for start in range(0, len(chunk), PIECE))
    size = depth = 0
    try:
        for text in codecs.iterdecode(pieces, "utf-8-sig", "replace"):
            if collector.allowance.is_out_of_time():
                return collector.report()
            size += len(text)
            depth += text.count("[") + text.count("{") - text.count("]") - text.count("}")
            if size > MAX_TEST or depth > MAX_BRACKETS:
                raise Unreadable("One test in the JSON is over 4 MiB or nested too deep. Scan the job's log instead.")
            parser.send(text.encode())
            if tests:
                size = depth = 0
                _record(tests, collector)
        parser.close()
    except (ijson.JSONError, UnicodeError) as error:
        _record(tests, collector)
        if not collector.entries and not collector.passed:
            raise Unreadable("The JSON is malformed or cut short. Scan the job's log instead.") from error
        collector.allowance.exceeded = True
    return collector.report()


def _record(tests: list[Any], collector: Collector) -> None:
    for test in tests:
        if not isinstance(test, dict) or not test.get("name") or "classname" not in test:
            continue
        name = f"{test['classname']}.{test['name']}"
        if test.get("failures"):
            collector.fail(name, "gtest", partial(_evidence, test["failures"]))
        elif test.get("status") == "RUN" and test.get("result", "COMPLETED") == "COMPLETED":
            collector.succeed(name, "gtest")
        else:
            collector.skip(name, "gtest")
    tests.clear()


def _evidence(failures: object) -> Evidence:
    listed = failures[:10] if isinstance(failures, list) else []
    text = "\n".join(str(failure.get("failure", "")) for failure in listed if isinstance(failure, dict))
    return describe(cleaned(text))
