"""Finds what a log shows of how its job runs tests: scripts, traced commands, variables and filters."""

import re
from collections.abc import Iterable

from bot.failures.console.echo import step_of
from bot.failures.console.job import echo_after
from bot.failures.console.lines import Line
from bot.failures.console.scope import Scope
from bot.failures.model import MAX_COMMANDS, MAX_ENVIRONMENT, MAX_FILTERS, Invocation, within
from bot.redaction import redact, redact_around_names

MAX_TRACE = 16_000  # A longer line is left out, because part of a command would mislead.
MAX_TRACES = 32_000
MAX_TEST_COMMANDS = 50
MAX_SELECTIONS = 50  # CTest may start a binary once for each case, with a filter that selects only that case.

_STEP = "##[group]Run "
_AZURE_OUTPUT = "= Starting Command Output ="
_AZURE_FILE = "Formatted command: "
_SHOWN = re.compile(
    r"(?:(?P<stream>\d{1,7}): )?(?>\d{1,7}: )*+(?:(?P<trace>\+{1,9} (?=\S))|(?P<test>Test command: )"
    r"|(?P<gtest>Note: Google Test filter = )"
    r"|(?P<bazel> *(?:Inherited )?'\w+' options: |INFO: Found applicable config definition ))"
)
_SHELL_NOISE = re.compile(r"(?:'?\[\[?'?|echo|printf|for|case|test|set|shift|true|:)(?: |$)")
_BAZEL_OPTIONS = ("--test_tag_filters", "--build_tag_filters", "--test_filter")
_LIT_FILTER = re.compile(r"(?:export )?LIT_FILTER_OUT=(?:'([^']+)'|([^\s']+))$")
_SECRET_VARIABLE = re.compile(r"(?i)key|token|secret|passw|credential|auth|cookie|webhook")
_PATTERNS = re.compile(r"[\w/.*?:,-]*")


class InvocationReader:
    CUES = (
        *(_STEP, "Script contents:", _AZURE_OUTPUT, "Test command: ", "Note: Google Test filter = "),
        *("' options: ", "Found applicable config definition "),
        # A bare `+ ` is too common to look at, so these are the ways in which a line's own text can begin.
        *(f"{before}{depth} " for before in ("\n", "Z ", "] ", ": ") for depth in ("+", "++", "+++")),
        *(f"{before}{depth} " for before in ("\x07", "O ", "E ") for depth in ("+", "++")),  # Buildkite, GitLab
        *(f"{digit}  + " for digit in range(10)),
    )

    def __init__(self, root: Scope) -> None:
        self._root = root
        self._has_steps = self._lost_step = False
        self._scripts = _Texts(MAX_COMMANDS - 2 * MAX_TRACES)
        self._first_traces, self._last_traces = _Texts(MAX_TRACES // 2), _Texts(MAX_TRACES // 2)
        self._test_commands: dict[str, str] = {}  # The key is the command, and the value is its CTest test.
        self._variables = _Texts(MAX_ENVIRONMENT)
        self._filters = _Texts(MAX_FILTERS)
        self._selections = 0
        self._lost_options: set[str] = set()

    def read(self, line: Line) -> None:
        text = line.text
        if shown := _SHOWN.match(text):
            whole = line.whole()
            self._read_shown(shown, None if whole is None else whole[shown.end() :])
        elif text.startswith(_STEP):
            self._read_step(line)
        elif text == "Script contents:":
            self._add_script("\n".join(line.following(lambda later: _AZURE_OUTPUT in later)))
        elif _AZURE_OUTPUT in text:
            # Azure echoes a script of one line, or the name of a script's file. It does not echo a longer script.
            before = "".join(line.previous(1))
            if before.startswith(_AZURE_FILE):
                self._add_script(before.removeprefix(_AZURE_FILE))
            else:
                self._lost_step = True

    def invocation(self, *, read_to_end: bool) -> Invocation:
        failed_first = sorted(self._test_commands, key=lambda command: not self._has_failed(command))
        commands = [*self._scripts.kept, *self._first_traces.kept, *self._last_traces.kept]
        commands += within(MAX_TRACES, failed_first)
        # The filters that are left of an option would suggest that the job skips nothing else.
        unsafe = {option.partition("=")[0] for option in self._filters.kept if _holds_secret(option)}
        lost = self._lost_options | unsafe
        return Invocation(
            commands=tuple(dict.fromkeys(map(redact_around_names, commands))),
            has_all_steps=self._has_steps and not self._lost_step and read_to_end,
            environment=tuple(_without_secrets(self._variables.kept)),
            filters=tuple(option for option in self._filters.kept if option.partition("=")[0] not in lost),
        )

    def _read_shown(self, shown: re.Match[str], rest: str | None) -> None:
        """`rest` is the text after the words that `shown` matched, or None if the line is too long to read."""
        if shown["gtest"]:
            self._selections += (selects := rest is not None and "-" not in rest)
            if not selects or self._selections <= MAX_SELECTIONS:
                self._add_filter("--gtest_filter", rest)
        elif shown["bazel"] and rest is None:
            self._lost_options.update(_BAZEL_OPTIONS)
        elif shown["bazel"] and rest:
            for option, _, value in (word.partition("=") for word in rest.split()):
                if option in _BAZEL_OPTIONS:
                    self._add_filter(option, value)
        elif rest and len(rest) <= MAX_TRACE:
            if shown["test"]:
                self._add_test_command(rest, self._root.stream_names.get(shown["stream"], ""))
            elif not _SHELL_NOISE.match(rest):
                self._add_trace(rest)

    def _read_step(self, line: Line) -> None:
        if (echo := echo_after(line)) is None:
            return
        if not echo.is_whole:
            self._lost_step = True
            return
        group = echo.text.decode(errors="replace").split("\n")[1:-1]
        step = step_of(line.text.removeprefix(_STEP), group)
        for script in step.scripts:
            self._add_script(script)
        for name, value in step.environment:
            if name == "LIT_FILTER_OUT" and value:
                self._add_filter("--filter-out", value)
            if not _SECRET_VARIABLE.search(name) and "***" not in value:
                self._variables.add_latest(f"{name}={value}")

    def _add_script(self, script: str) -> None:
        self._has_steps = True
        if script and not self._scripts.add(script):
            self._lost_step = True

    def _add_trace(self, command: str) -> None:
        """The first commands name the scripts that a job calls, and the last ones run its tests."""
        if lit := _LIT_FILTER.match(command):
            self._add_filter("--filter-out", lit[1] or lit[2])
        if not self._first_traces.add(command):
            self._last_traces.add_latest(command)

    def _add_test_command(self, command: str, test: str) -> None:
        if len(self._test_commands) >= MAX_TEST_COMMANDS:
            spare = next((known for known in self._test_commands if not self._has_failed(known)), None)
            if spare is None:
                return
            del self._test_commands[spare]
        self._test_commands[command] = test

    def _has_failed(self, test_command: str) -> bool:
        return self._root.collector.has_failed(self._test_commands[test_command])

    def _add_filter(self, option: str, value: str | None) -> None:
        if value is None or not self._filters.add(f"{option}={value}"):
            self._lost_options.add(option)


class _Texts:
    """Distinct texts in order, up to a number of characters in all."""

    def __init__(self, limit: int) -> None:
        self.kept: dict[str, None] = {}
        self._limit = self._room = limit

    def add(self, text: str) -> bool:
        """Return False if there is no room for the text."""
        if text not in self.kept:
            if len(text) > self._room:
                return False
            self.kept[text] = None
            self._room -= len(text)
        return True

    def add_latest(self, text: str) -> None:
        """Put the text last, and drop the oldest ones to make room for it."""
        if text in self.kept:
            self._drop(text)
        while len(text) <= self._limit and not self.add(text):
            self._drop(next(iter(self.kept)))

    def _drop(self, text: str) -> None:
        del self.kept[text]
        self._room += len(text)


def _holds_secret(option: str) -> bool:
    value = option.partition("=")[2]
    if _PATTERNS.fullmatch(value):  # In `Auth.Token:Pool.Trim`, the colon separates two tests.
        value = value.replace(":", " ").removeprefix("-")
    return redact_around_names(value) != value


def _without_secrets(assignments: Iterable[str]) -> Iterable[tuple[str, str]]:
    for assignment in assignments:
        if redact(assignment) == assignment:
            name, _, value = assignment.partition("=")
            yield name, value
