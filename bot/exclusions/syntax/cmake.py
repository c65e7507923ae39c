"""A CMake file as commands inside blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.text import Note, SourceText, Span, Splice, Unreadable
from bot.exclusions.syntax.trees import parse, span

if TYPE_CHECKING:
    from tree_sitter import Node

_OPENERS = ("if", "function", "macro", "foreach", "while", "block")
_WHOLE_NODES = ("_command", "_comment", "body", "_def", "_condition", "_loop")  # the endings of their type names
_MAX_DEPTH = 100
_MAX_BRANCHES = 500
_LONG_GAP = re.compile(r"(?<!\s)\s{1001}")  # the grammar's time grows with the square of a gap


@dataclass(eq=False)
class Block:
    """A branch of an `if`, or the body of a function or a loop."""

    opener: "Command"
    earlier: tuple["Block", ...] = ()  # the branches before it
    closer: "Command | None" = None  # the next branch, or the end
    end: int = 0  # the end of the whole statement
    children: list["Command"] = field(default_factory=list)

    @property
    def is_branch(self) -> bool:
        return self.opener.name in ("if", "elseif", "else")

    @property
    def start(self) -> int:
        return (self.earlier[0] if self.earlier else self).opener.start


@dataclass(eq=False)
class Command:
    source: SourceText
    name: str  # in lower case
    start: int
    end: int
    spans: tuple[Span, ...]
    blocks: tuple[Block, ...]  # the enclosing blocks, outermost first

    def __post_init__(self) -> None:
        self.words = [self.source.text[start:end] for start, end in self.spans]
        self.values = [re.sub(r"\\(\W)", r"\1", word[1:-1] if word[0] == '"' else word) for word in self.words]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def function(self) -> Block | None:
        return next((block for block in self.blocks if block.opener.name in ("function", "macro")), None)

    @property
    def brackets(self) -> Brackets:
        return Brackets(self.source, self.source.text.index("(", self.start) + 1, self.end - 1, self.spans, comma="")

    @property
    def heading_lines(self) -> list[Span]:
        """Return the comment above the guard whose first command this is."""
        guard = self.blocks[-1] if self.blocks else None
        opens = guard and guard.is_branch and guard.children[0] is self
        return self.source.comments_above(guard.start) if guard and opens else []

    @property
    def heading(self) -> str:
        return self.source.words(self.heading_lines)

    @property
    def note(self) -> Note:
        """Return the comment beside or above the command, or else its heading."""
        source = self.source
        above = source.words(source.comments_above(self.start))
        return Note.read(source.rest_of_line(self.end).strip() or above or self.heading)

    def extent(self, depth: int) -> Span:
        """Return the span of the statement that holds the command at this depth of blocks."""
        return (
            (self.blocks[depth].start, self.blocks[depth].end) if depth < len(self.blocks) else (self.start, self.end)
        )

    def removal(self) -> Splice:
        """Return the splice that removes the command, its comment, and each plain `if` that holds nothing else."""
        source, start, end = self.source, self.start, self.end
        for block in reversed(self.blocks):
            if block.opener.name != "if" or len(block.children) > 1 or not block.closer or block.closer.name != "endif":
                break
            start, end = block.start, block.end
        if not source.starts_line(start) or source.rest_of_line(end).lstrip()[:1] not in ("", "#"):
            return start, end, ""
        below = source.rest_of_line(source.next_line(end)).strip().lower()
        shared = start == self.start and below.startswith(self.name + "(") and not source.rest_of_line(end).strip()
        # A guard may have been put right under a comment that is about something else.
        own = start == self.start or not source.comments_above(self.start)
        comments = source.comments_above(start) if own and not shared else []
        return source.without_lines(comments[0][0] if comments else start, end)


def shared_blocks(first: Command, second: Command) -> tuple[Block, ...]:
    return tuple(block for block in first.blocks if block in second.blocks)


def _command_nodes(source: SourceText, root: "Node") -> Iterator["Node"]:
    stack = [root]
    while stack:
        node = stack.pop()
        is_command = node.type.endswith("_command")
        has_no_arguments = is_command and re.fullmatch(rb"\w+\s*\(\s*\)", node.text or b"")
        is_broken_command = is_command and node.has_error and not has_no_arguments
        if node.is_missing or (node.is_error and not node.children) or is_broken_command:
            raise Unreadable(source.path, node.start_point[0] + 1, "a bracket, a quote or a block is not closed")
        if is_command:
            yield node
        elif node.is_error and (strays := [child for child in node.children if not child.type.endswith(_WHOLE_NODES)]):
            raise Unreadable(source.path, strays[0].start_point[0] + 1, "a bracket or a quote is not closed")
        else:
            stack += node.children[::-1]


def commands(source: SourceText) -> list[Command]:
    if gap := _LONG_GAP.search(source.text):
        raise Unreadable(source.path, source.line(gap.start()), "over 1,000 spaces and line breaks in a row")
    found: list[Command] = []
    stack: list[Block] = []
    for node in _command_nodes(source, parse(source, "cmake")):
        name = (node.children[0].text or b"").decode(errors="replace").lower()
        arguments = [
            argument for child in node.children if child.type == "argument_list" for argument in child.children
        ]
        spans = (span(source, argument) for argument in arguments if not argument.type.endswith("comment"))
        branch, ends = name in ("elseif", "else"), name.removeprefix("end") in _OPENERS and name.startswith("end")
        if (branch or ends) and not stack:
            raise Unreadable(source.path, node.start_point[0] + 1, f"{name}() closes nothing")
        closed = stack.pop() if branch or ends else None
        command = Command(
            source, name, *span(source, node), tuple(bounds for bounds in spans if bounds[0] < bounds[1]), tuple(stack)
        )
        if closed:
            closed.closer = command
            for block in (*closed.earlier, closed):
                block.end = command.end
        elif stack:
            stack[-1].children.append(command)
        if name in _OPENERS or branch:
            stack.append(Block(command, (*closed.earlier, closed) if closed else ()))
        if len(stack) > _MAX_DEPTH or (closed and len(closed.earlier) >= _MAX_BRANCHES):
            raise Unreadable(source.path, source.line(command.start), "nested too deeply, or too many branches")
        found.append(command)
    if stack:
        raise Unreadable(source.path, source.line(stack[-1].start), f"{stack[-1].opener.name}() is not closed")
    return found


def quoted(text: str) -> str | None:
    return None if ";" in text else '"' + re.sub(r'[\\"$]', r"\\\g<0>", text) + '"'


def word(text: str) -> str | None:
    return text if re.fullmatch(r"[\w./+-]+", text) else quoted(text)


def guarded(source: SourceText, offset: int, guard: str, lines: list[str]) -> list[str]:
    """Return the lines, under an `if` when there is a guard, indented like the line at `offset`."""
    indent = source.indent(offset)
    if not guard:
        return [indent + line for line in lines]
    steps = re.search(r"(?mi)^([ \t]*)if\s*\(.*\)\s*\n\1([ \t]+)\w", source.text)
    step = steps[2] if steps else "  "
    return [f"{indent}if({guard})", *(indent + step + line for line in lines), f"{indent}endif()"]
