"""JUnit XML. Each runner fills it in its own way, and a test gets the name that the runner's log gives it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from bot.failures.collector import Collector
from bot.failures.console import meson, read_into
from bot.failures.console.lines import cleaned
from bot.failures.evidence import Evidence, describe
from bot.failures.model import Report, Unreadable

MAX_TEXT = 1 << 18  # This limits one test's failure text, and separately its output.
MAX_TAG = 8 << 20
MAX_DEPTH = 100

_FAILURES = ("failure", "error")
_RETRIES = ("flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun")
_NOT_RUN = ("notrun", "disabled", "skipped", "suppressed")


@dataclass
class _Case:
    attributes: dict[str, str]
    children: set[str] = field(default_factory=set)
    message: str = ""
    failure: bytearray = field(default_factory=bytearray)
    output: bytearray = field(default_factory=bytearray)


def read_junit(chunks: Iterable[bytes], collector: Collector) -> Report:
    cases = _Cases(collector)
    parser = DefusedXMLParser(target=cases, encoding="utf-8")
    begun = False
    try:
        for chunk in chunks:
            if collector.allowance.is_out_of_time():
                return collector.report()
            chunk = chunk if begun else chunk.lstrip()
            begun = begun or bool(chunk)
            cases.unparsed += len(chunk)
            parser.feed(chunk)
            if cases.unparsed > MAX_TAG:
                raise Unreadable("The XML has a tag longer than 8 MiB. Scan the job's log instead.")
        parser.close()
    except DefusedXmlException as error:
        raise Unreadable("The XML declares entities, as an entity bomb does. Remove its DOCTYPE.") from error
    except ParseError as error:
        if not collector.entries and not collector.passed:
            raise Unreadable(f"The XML is malformed ({error}). Scan the job's log instead.") from error
        collector.allowance.exceeded = True  # A crash truncates a report, but the earlier tests are still valid.
    return collector.report()


class _Cases:
    """The parser's target. It holds one test at a time."""

    def __init__(self, collector: Collector) -> None:
        self.unparsed = 0
        self._collector = collector
        self._open: list[str] = []
        self._suite: dict[str, str] = {}
        self._is_nextest = False
        self._case: _Case | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.unparsed = 0
        self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise Unreadable(f"The XML is nested more than {MAX_DEPTH} deep. Scan the job's log instead.")
        if tag == "testsuites":
            self._is_nextest = attributes.get("name") == "nextest-run"
        elif tag == "testsuite":
            self._suite = attributes
        elif tag == "testcase":
            self._case = _Case(attributes)
        elif self._case and tag in (*_FAILURES, *_RETRIES, "skipped"):
            self._case.children.add(tag)
            self._case.message = self._case.message or attributes.get("message", "")[:MAX_TEXT]

    def data(self, text: str) -> None:
        self.unparsed = 0
        if self._case:
            kept = self._case.output if self._open[-1].startswith("system-") else self._case.failure
            if len(kept) < MAX_TEXT:
                kept += text.encode()

    def end(self, tag: str) -> None:
        self._open.pop()
        if tag == "testcase" and self._case:
            self._record(self._case)
            self._case = None

    def close(self) -> None:
        pass

    def _record(self, case: _Case) -> None:
        runner, test = _name(self._suite, case.attributes)
        if self._is_nextest:
            runner, test = "nextest", case.attributes.get("name", "")
        if not test:
            return
        if case.message.endswith(
            "tagged with !mayfail"
        ):  # Catch2 adds the failure, and says so of `[!shouldfail]` too.
            self._collector.skip(test, runner)
        elif case.children.intersection(_FAILURES):
            self._collector.fail(test, runner, lambda: _evidence(case))
            if runner == "ctest" and case.output:
                read_into(self._collector.inside(test), [bytes(case.output)])
        elif "skipped" in case.children or any(case.attributes.get(key) in _NOT_RUN for key in ("status", "result")):
            self._collector.skip(test, runner)
        elif case.children:
            self._collector.fail(test, runner, lambda: _evidence(case))
            self._collector.flaky(test, runner)
        elif not self._collector.has_failed(test):  # A name is repeated for each section or subtest.
            self._collector.succeed(test, runner)


def _evidence(case: _Case) -> Evidence:
    text = case.failure.decode().strip() or f"{case.message}\n{case.output.decode()}".strip()
    return describe(cleaned(text))


def _name(suite: dict[str, str], case: dict[str, str]) -> tuple[str, str]:
    """Return the runner that wrote the report, and its name for the test."""
    name, owner, suite_name = case.get("name", ""), case.get("classname", ""), suite.get("name", "")
    if not name:
        return "", ""
    if "status" in case and owner == name:
        return "ctest", name
    if "result" in case and owner:
        return "gtest", f"{owner}.{name}"
    if "status" in case and not owner and name == suite_name and "/" in name:
        return "bazel", "//{}:{}".format(*re.sub(r"_shard_\d+/\d+$", "", name).rpartition("/")[::2])
    if suite_name == "pytest":
        return "pytest", _node_id(owner, name, case.get("file", ""))
    if suite.get("hostname") == "tbd":
        return "catch2", name.partition("/")[0]
    if "doctest_version" in suite:
        return "doctest", name.partition("/")[0].strip()
    if "assertions" in case and "id" in suite and "file" not in case:
        return "boost", "/".join(filter(None, [*owner.split("."), name]))
    if owner and owner == suite_name and re.match(rf"(?:\S+ - )?{re.escape(owner)}:(?!:)", name):
        return "meson", meson.name_of(name)
    if owner.startswith(f"{suite_name}.") and re.search(r"\.\w+$", name):
        folder = owner.removeprefix(f"{suite_name}.")
        return "lit", name if folder in ("", suite_name) else f"{folder}/{name}"
    return "junit", f"{owner}.{name}" if owner and owner != name else name


def _node_id(owner: str, name: str, file: str) -> str:
    if not owner:  # The file failed to import.
        return file or f"{name.replace('.', '/')}.py"
    parts = owner.split(".")
    modules = next((at for at in range(len(parts), 0, -1) if not parts[at - 1][:1].isupper()), 1)
    return "::".join([f"{'/'.join(parts[:modules])}.py", *parts[modules:], name])
