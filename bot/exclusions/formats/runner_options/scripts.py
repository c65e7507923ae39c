"""The shell commands of a script or a CI file, and the platforms on which each runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from bot.exclusions.conditions import actions
from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.shell_guards import guard_at
from bot.exclusions.conditions.terms import Terms
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.job_inputs import matrix, workflows
from bot.exclusions.lists.model import reach_of
from bot.exclusions.syntax import yaml
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.syntax.trees import parse
from bot.exclusions.syntax.yaml import Node
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, mentioned_in, of_job

_SCRIPT_KEYS = ("run", "script", "command", "commands", "bash")
_SEQUENCE = re.compile(r"(?m)^(?![ \t]*(?:(?:el)?if|test|&&)\b)[^\[\n]*&&")
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")


@dataclass(frozen=True)
class Script:
    """A stretch of a file that a shell runs."""

    workspace: Workspace
    source: SourceText
    start: int
    end: int
    node: Node | None = None  # the scalar, in a YAML file

    @property
    def is_literal(self) -> bool:
        """True if the shell gets the lines as they stand, so that a comment may go between them."""
        return not self.node or self.source.text[self.node.start] == "|"

    @cached_property
    def _above(self) -> list[Node]:
        """The nodes from the document's root down to the scalar."""
        found, node = [], self.node
        while node and node.parent:
            found.append(node)
            node = node.parent
        return found[::-1]

    @property
    def job(self) -> str:
        """The id of the job, in a GitHub workflow."""
        is_job = (
            self.source.path.startswith(workflows.FOLDER) and len(self._above) > 3 and self._above[1].name == "jobs"
        )
        return self._above[2].name if is_job else ""

    @cached_property
    def reach(self) -> Truth:
        of_file = reach_of(self.workspace, self.source.path)
        if not self.job:
            titles = (own.text for node in self._above for key, own in node.values.items() if key in ("label", "name"))
            return of_file & [mentioned_in(" ".join([*(node.name for node in self._above), *titles]))] or of_file
        step = self._above[-2].values
        runs = workflows.runs_of(self.workspace, self.source.path, self.job)
        places = (self._where(run, step["if"].text if "if" in step else "", of_file) for run in runs)
        return Truth.union(places)

    @staticmethod
    def _where(run: workflows.WorkflowJob, condition: str, of_file: Truth) -> Truth:
        title, labels = workflows.description(run)
        own = of_job(title, labels).platform
        named = Truth.on([own]) & [replace(platform, os="") for platform in of_file.possible] or Truth.on([own])
        guard = actions.condition(condition, run.known) & actions.condition(matrix.text(run.body.get("if")), run.known)
        # A condition on the event or on an earlier step says when the job runs, and not on which machines.
        return (of_file if own == ALL else named) & guard.possible

    def guard(self, offset: int) -> Truth:
        """Where the `if` and `case` statements around an offset let it run."""
        text = self.source.text[self.start : self.end]
        if not self.is_literal or not re.search(r"\b(if|case)\s|\]\s*(&&|\|\|)", text[: offset - self.start]):
            return ALWAYS
        # `${{ matrix.gpu }}` becomes a variable of the same length, which the shell's grammar can read.
        text = _EXPRESSION.sub(
            lambda own: ("$" + re.sub(r"\W", "_", own[0][3:-2].strip())).ljust(len(own[0]), "_"), text
        )
        # In `cd build && ctest` the first command is a step on the way, and no condition.
        shell = SourceText("", _SEQUENCE.sub(lambda line: line[0].replace("&&", "; "), text))
        return evaluate(guard_at(shell, parse(shell, "bash"), offset - self.start), Terms())

    def survives(self, text: str, entry: str) -> bool:
        """True if YAML hands the new entry to the shell as it was written."""
        if not self.node:
            return True
        document = self.workspace.after({self.source.path: text}).parsed(yaml.read, self.source.path)
        now = next((node for node in document.walk() if node.start == self.node.start), None) if document else None
        return bool(now and now.kind == "scalar" and now.text.count(entry) > self.node.text.count(entry))


def scripts_in(workspace: Workspace, source: SourceText) -> Iterator[Script]:
    if not source.path.endswith((".yml", ".yaml")):
        yield Script(workspace, source, 0, len(source.text))
        return
    document = workspace.parsed(yaml.read, source.path)
    for holder in (node for node in document.walk() if node.name in _SCRIPT_KEYS) if document else ():
        for node in [holder] if holder.kind == "scalar" and holder.text else holder.strings:
            sign = source.text[node.start]
            is_quoted = sign in "'\""
            start = source.next_line(node.start) if sign in "|>" else node.start + is_quoted
            # In a quoted scalar the file's text is the shell's only if it has no escapes.
            if not is_quoted or source.text[start : node.end - 1] == node.text:
                yield Script(workspace, source, start, node.end - is_quoted, node)
