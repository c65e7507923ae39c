"""Assigns each line to the job itself, or to a container: a test that runs other tests."""

import re
from collections.abc import Callable, Collection, Sequence
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple

from bot.failures.collector import Collector
from bot.failures.console.lines import Line

MAX_DEPTH = 4
MAX_STREAMS = 1024

_STREAM = re.compile(r"(\d{1,7}):(?: |$)")
_SHELL_TRACE = ("+ ", "++ ", "+++ ", "$ ", "##[command]", "##[debug]")


class Ending(Enum):
    """Why output stopped, which decides whether a test that was still running is to blame."""

    EXITED = auto()
    TIMED_OUT = auto()
    STOPPED = auto()  # The job was cancelled or killed, or its machine was lost.


class Passes(NamedTuple):
    """The plainest way in which a runner prints tests that pass, so that `stretches` can count them.

    These are regular expressions. `test` may use `<line>` and `<end>` for the start and the end of a line, `<noise>`
    for a few lines that have no cue, `<passed>`, and a group called `name`.
    """

    passed: str  # The line that says that a test passed.
    test: str  # All lines of one test that passed or was skipped.
    passed_name: str  # Finds the name in such a line, and nowhere else. It may use `<line>`.
    example: str  # It holds each cue that a pass has, and no other. Other readers must do nothing on such lines.
    skipped_name: str = ""
    skip_word: str = ""  # Text without this has no skip, which saves a search.
    skip_example: str = ""  # It holds the further cues that a skip may have.
    names: Callable[[list[Any]], list[str]] = list  # Turns what `passed_name` finds into the names of the tests.


class Reader:
    """Reads one runner's output in one scope. It is shown only the lines that hold one of its cues."""

    CUES: ClassVar[tuple[str, ...]]
    PASSES: ClassVar[tuple[Passes, ...]] = ()
    _passes = 0  # The passes that were named since the runner's last totals.

    def __init__(self, scope: "Scope") -> None:
        self.scope, self.collector = scope, scope.collector

    def read(self, line: Line) -> None:
        raise NotImplementedError

    def finish(self, line: Line, ending: Ending) -> None:
        """No more output will come from the processes seen so far."""

    def is_idle(self) -> bool:
        """False while the reader is in a state in which a line of `PASSES` could mean something else."""
        return True

    def remembered(self) -> Sequence[Collection[str]]:
        """Return the tests whose pass would be more to this reader than one to count."""
        return ()

    def note_stretch(self, passes: int, text: str, position: int) -> None:
        """These lines are left out. The collector is told of their passes separately."""
        self._passes += passes


class Scope:
    """A container's output comes either as one block, or as a stream of lines that start with its number."""

    def __init__(self, collector: Collector, depth: int = 0) -> None:
        self.collector, self.depth = collector, depth
        self.last_success = -1  # The position at which a test last passed or was skipped.
        self.mark = collector.mark  # The collector's mark when the readers last finished.
        self.streams: dict[str, Scope] = {}
        self.stream_names: dict[str, str] = {}
        self.name = ""
        self._block: tuple[Scope, Callable[[Line], object]] | None = None
        self._readers: dict[type[Reader], Reader] = {}

    def reader(self, kind: type[Reader]) -> Reader:
        return self._readers.get(kind) or self._readers.setdefault(kind, kind(self))

    def is_idle(self, kind: type[Reader]) -> bool:
        return kind in self._readers and self._readers[kind].is_idle()

    def route(self, line: Line) -> "Scope":
        """Return the scope that the line belongs to, and strip its stream's prefix from the line."""
        if line.text.startswith(_SHELL_TRACE) and " Timeout +" not in line.text:
            line.text = ""
        if self._block:
            inner, is_end = self._block
            if not is_end(line):
                return inner.route(line)
            self.close_block(line)
        if (stream := _STREAM.match(line.text)) and self.depth < MAX_DEPTH:
            number = stream[1]
            if number not in self.streams:
                if len(self.streams) >= MAX_STREAMS:
                    self.close_stream(next(iter(self.streams)), line)
                name = self.stream_names.get(number, "")
                self.streams[number] = self._child(
                    name, self.collector.inside(name) if name else self.collector.apart()
                )
            line.prefix += f"{number}: "
            line.text = line.text[stream.end() :]
            return self.streams[number].route(line)
        return self

    def open_block(self, name: str, collector: Collector, is_end: Callable[[Line], object]) -> None:
        if self.depth < MAX_DEPTH:
            self._block = self._child(name, collector), is_end

    def close_block(self, line: Line, ending: Ending = Ending.EXITED) -> None:
        if self._block:
            self._block[0].finish(line, ending)
            self._block = None

    def close_stream(self, number: str, line: Line, name: str = "", ending: Ending = Ending.EXITED) -> None:
        if inner := self.streams.pop(number, None):
            inner.finish(line, ending)
            if not inner.name:
                (self.collector.inside(name) if name else self.collector).absorb(inner.collector)

    def finish(self, line: Line, ending: Ending, keep: Reader | None = None) -> None:
        """End all output so far. `keep` is the reader of a wrapper, whose own process goes on."""
        self.close_block(line, ending)
        for number in list(self.streams):
            self.close_stream(number, line, ending=ending)
        for reader in self._readers.values():
            if reader is not keep:
                reader.finish(line, ending)
        self._readers = {type(keep): keep} if keep else {}
        self.mark = self.collector.mark

    def _child(self, name: str, collector: Collector) -> "Scope":
        child = Scope(collector, self.depth + 1)
        child.name = name
        return child
