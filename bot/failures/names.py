"""Finds test names in a person's text, such as pasted log lines or an issue's title and body."""

import re
from collections.abc import Iterator

from bot import testnames
from bot.failures import pasted_commands
from bot.failures.collector import Collector
from bot.failures.console import bazel, ctest, gtest, lit, pytest, read_log, unittest
from bot.failures.console.lines import clean

MAX_TEXT = 1 << 18
MAX_LINE = 2000

_DECORATION = re.compile(r"\s*(?:>\s*)*(?:(?:[-*+]|\d{1,3}[.)]) (?:\[[ xX]\] )?)?")
_GTEST = re.compile(rf"\[ *(FAILED|RUN|OK|SKIPPED) *\] +({gtest.NAME})")
_UNITTEST = re.compile(rf"\b(?=test){unittest.TEST}")
_NOT_FAILED = re.compile(r"\b(?:PASS|PASSED|Passed|SKIPPED|UNSUPPORTED|XFAIL|NO STATUS)\b| \.\.\. (?:ok|skipped)")
_LIT = re.compile(r"(?<!\S)(?:[\w.+-]+ :: ){1,3}([\w./+-]*\w\.\w+|[\w.+-]+/[\w./+-]*\w)")
_HIDDEN = re.compile(r"(?s)<!--.*?(?:-->|\Z)")  # Issue templates keep their examples there.
_EMPHASIS = re.compile(r"(?<![\w*])\*\*([^*\s][^*]*)\*\*(?!\*)|(?<!\w)\[([^\[\]]+)\]\(https?://[^\s()]+\)")
_LEFT_OUT = re.compile(r"--(?:deselect|ignore)[= ]\S+")
_PASSED_CELL = re.compile(r"(?i)(?:✅|✔|✓|:white_check_mark:|(?:pass(?:ed|es)?|ok|skip(?:ped)?|xfail|unsupported)\b)")
_FAILED_CELL = re.compile(r"(?i)❌|✗|:x:|\b(?:fail(?:ed|s|ure)?|error|crash\w*|hangs?|time ?out|flaky|segfault)\b")
_COLUMNS = (r"[\w./-]+\.py", r"(?:\w+\.)*(?:Test[A-Z_]\w*|[A-Z]\w*Test\w*)", r"test\w+(?:\[.*\])?")
_BLOCK_RUNNERS = ("catch2", "doctest", "boost", "cargo", "nextest", "meson")
_QUOTED = re.compile(r"`([^`]+)`")
# Both parts of `Suite.Case` must be capitalised, so that file names and attributes do not match.
_CASE = r"(?:\w+/)?[A-Z]\w+(?:/\w+)?\.[A-Z]\w*[a-z0-9]\w*(?:/\w+)?"
_WORD = re.compile(
    rf"{_CASE}|\w+/\w+\.\w+/\w+|Unit_\w+|(?:\w+\.)*[A-Z]\w*\.test\w+|[A-Z]\w*Test\w*\.(?!(?:c|cc|cpp|cu|h|hpp|hip|py"
    r"|exe|log|xml|json|txt|cmake|sh|java)$)\w+"
)
_CATCH2 = re.compile(r"Unit_\w+(?: \(.+\))? - .+")
_TEST_TARGET = re.compile(rf"(?=.*test){bazel.LABEL}")


def names_in(text: str) -> list[str]:
    """Return the tests named in a runner's output or a command, and test-like names in backticks, tables and the title.

    The title is the first line. Where a test is named both in short and in full, only the full name is returned.
    """
    found: list[str] = []
    reported: set[str] = set()
    running = ""
    for number, line in enumerate(lines_of(text)):
        if markers := _GTEST.findall(line.replace("`", " ")):
            for status, test in markers:
                found += [test] if status == "FAILED" else []
                reported |= {test} if status == "FAILED" else set()
                running = test if status == "RUN" else ""
        elif test := _reported(line.strip("`")):
            found.append(test)
            reported.add(test)
        elif not says_it_passed(line):
            found += _written(line, is_title=number == 0)
    blocks = _reported_in_blocks(text)
    return testnames.without_short_forms(filter(None, [*found, running, *blocks]), {*reported, running, *blocks})


def lines_of(text: str) -> Iterator[str]:
    """Yield the lines without hidden comments, the marks of Markdown and the prefixes of logs."""
    for raw in _HIDDEN.sub(" ", text[:MAX_TEXT]).splitlines():
        line = re.sub(r"^\d+: ", "", clean(_DECORATION.sub("", raw[:MAX_LINE], count=1)))
        line = _EMPHASIS.sub(lambda marked: marked[1] or marked[2], re.sub(r"</?code>", "`", line))
        yield line.replace("\\_", "_").strip()


def says_it_passed(line: str) -> bool:
    """A table's row may have a column for each platform, so it counts unless none of them failed."""
    if cells := cells_of(line):
        return any(map(_PASSED_CELL.match, cells)) and not any(map(_FAILED_CELL.search, cells))
    return bool(_NOT_FAILED.search(line))


def cells_of(line: str) -> list[str]:
    """Return the cells of a table's row, or nothing for any other line."""
    is_row = line.startswith("|") or (" | " in line and not pasted_commands.is_command(line))
    return [cell.strip().strip("`") for cell in re.split(r"\||<br ?/?>", line.strip("|"))] if is_row else []


def _written(line: str, is_title: bool) -> list[str]:
    if pasted_commands.is_command(line) and (run := pasted_commands.tests_run_by(line)):
        return run
    line = _LEFT_OUT.sub(" ", line)
    cells = cells_of(line)
    if node := _node_in(cells):
        return [node]
    found = [_whole(cell) for cell in cells]
    found += [_reported(quoted) or _whole(quoted.strip()) for quoted in _QUOTED.findall(line)]
    return found + _in_prose(_QUOTED.sub(" ", line).replace("|", " "), is_title)


def _node_in(cells: list[str]) -> str:
    """Return the Python test whose file or class is in another column than its name."""
    files, classes, tests = ([cell for cell in cells if re.fullmatch(form, cell)] for form in _COLUMNS)
    if len(tests) != 1 or len(files) > 1 or len(classes) > 1 or not classes:
        return ""
    return "::".join([*files, classes[0].rpartition(".")[2], *tests]) if files else f"{classes[0]}.{tests[0]}"


def _reported_in_blocks(text: str) -> list[str]:
    """Return the failures that take the readers of logs to find, as where a heading names the case."""
    log = "\n".join(re.sub(r"^(?:> ?)+|^`+|`+$", "", line) for line in _HIDDEN.sub(" ", text[:MAX_TEXT]).splitlines())
    report = read_log([log.encode(errors="replace")], Collector(()))
    return [result.test for result in report.results if result.runner in _BLOCK_RUNNERS]


def _reported(line: str) -> str:
    """Return the test that a runner's line reports as failed."""
    if result := lit.RESULT.match(line):
        return result[2] if result[1] in (*lit.FAILURES, "FLAKYPASS") else ""
    if result := ctest.RESULT.match(line):
        return result[2] if re.search(r"\*\*\*(?!Skipped|Not Run)", result[3]) else ""
    if result := ctest.LISTED.match(line):
        return result[1]
    if result := bazel.SUMMARY.match(line):
        return result[1] if result[3] in ("FAILED", "TIMEOUT", "FLAKY") else ""
    if result := bazel.PROGRESS.match(line):
        return result[2] if result[1] != "PASS" else ""
    if result := unittest.HEADING.match(line):
        return unittest.dotted(result[2], result[3])
    if (result := pytest.STATUS_FIRST.match(line)) and result[1].startswith(("FAILED", "ERROR", "SUBFAIL")):
        return pytest.split_node(line[result.end() :])[0]
    return ""


def _whole(quoted: str) -> str:
    if _WORD.fullmatch(quoted) or _CATCH2.fullmatch(quoted) or _TEST_TARGET.fullmatch(quoted):
        return quoted
    if ".py::" in quoted and not pytest.split_node(quoted)[1]:
        return quoted
    if found := _UNITTEST.fullmatch(quoted):
        return unittest.dotted(found[1], found[2])
    return found[1] if (found := _LIT.fullmatch(quoted)) else ""


def _in_prose(line: str, is_title: bool) -> list[str]:
    found = [unittest.dotted(*test) for test in _UNITTEST.findall(line) if "." in test[1]] + _LIT.findall(line)
    line = _LIT.sub(" ", _UNITTEST.sub(" ", line))
    for word in re.finditer(r"[^\s\"'(]\S*", line):
        bare = word[0].rstrip(".,:;!?)\"'")
        if ".py::" in bare:
            found.append(pytest.split_node(line[word.start() :] if "[" in bare else bare)[0])
        elif is_title and (_WORD.fullmatch(bare) or _TEST_TARGET.fullmatch(bare)):
            found.append(bare)
    return found
