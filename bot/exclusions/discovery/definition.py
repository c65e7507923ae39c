"""Where a test is written, and what a framework's finder provides."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bot.exclusions.syntax.text import Span
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, TestId


class Parameter(NamedTuple):
    """Something that makes several instances of one definition."""

    name: str  # a pytest argument, the prefix of a googletest instantiation, or a type of a Catch2 template
    span: Span  # the code that gives its values


@dataclass(frozen=True)
class Definition:
    id: TestId  # as it is written, so without a parameter
    name: str  # in full; two definitions with different names make the asked name ambiguous
    file: str
    name_span: Span | None = None  # None where the test is a whole file
    body_span: Span | None = None
    parameters: tuple[Parameter, ...] = ()
    aliases: tuple[str, ...] = ()  # other names that entries may use for it
    glob: str = ""  # the googletest filter for all of its instances, when the asked name has no parameter

    @property
    def is_whole_file(self) -> bool:
        return self.name_span is None


class Finder:
    """Finds the tests of one framework. Spans refer to the files as they are in the workspace that is passed."""

    framework: Framework

    def find(self, workspace: Workspace, name: str) -> Iterable[Definition]:
        """The definitions of the test that the framework's runner prints under this name."""
        raise NotImplementedError

    def find_computed(self, workspace: Workspace, name: str) -> Iterable[Definition]:
        """Like `find`, for a name that no file spells out. This is slow, so it is the last thing to be tried."""
        return ()

    def matching(self, workspace: Workspace, pattern: str) -> Iterable[Definition]:
        """The tests that a glob covers. A parameterised test counts once."""
        return ()

    def defined_in(self, workspace: Workspace, path: str) -> Iterable[Definition]:
        """The test cases of one source file."""
        return ()

    def containers(self, workspace: Workspace, definition: Definition) -> Iterable[str]:
        """The tests of this framework that run another framework's case, as a Bazel target runs a googletest case."""
        return ()
