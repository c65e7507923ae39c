"""The stretches of a source file that hold a test's definition as a comment, a string or dead code."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.exclusions.syntax.cpp import code_of, fragment
from bot.exclusions.syntax.python import parse, span, string
from bot.exclusions.syntax.text import SourceText, Span, Splice

MAX_LINES = 1000  # of one test

_CPP_HEAD = r"[ \t]*[A-Z_]*TEST[A-Z_]*\s*\("
_CPP_LINES = re.compile(rf"(?m)^[ \t]*(// ?){_CPP_HEAD}")
_CPP_BLOCK = re.compile(r"(?m)^[ \t]*/\*+(?s:(.*?))\*/")
_PYTHON_HEAD = r"[ \t]*(?:async )?def test"
_PYTHON_LINES = re.compile(rf"(?m)^([ \t]*)(# ?){_PYTHON_HEAD}")


class Block(NamedTuple):
    span: Span
    what: str  # the mark that makes it dead
    splices: tuple[Splice, ...]  # they make it live
    remark: str = ""


def _without(source: SourceText, start: int, end: int) -> Splice:
    """Drops a mark, and its line if that holds nothing else."""
    is_alone = source.starts_line(start) and not source.rest_of_line(end).strip()
    return source.without_lines(start, end) if is_alone else (start, end, "")


def _marked(source: SourceText, first: int, mark: str, step: int = 1) -> Iterator[tuple[str, list[Splice]]]:
    """The comment lines and blank lines from a line on, each without its mark and with the splice for that."""
    for number in range(first, first + step * MAX_LINES, step):
        start = source.line_starts[number - 1] if 0 < number <= len(source.line_starts) else len(source.text)
        line = source.rest_of_line(start)
        at = len(line) - len(line.lstrip())
        if start == len(source.text) or (line.strip() and not line.startswith(mark.strip(), at)):
            return
        end = at + len(mark if line.startswith(mark, at) else mark.strip())
        cut = (0, len(line)) if not line[end:].strip() else (at, end)
        yield line[: cut[0]] + line[cut[1] :], [(start + cut[0], start + cut[1], "")] if line else []


def _cpp_lines(source: SourceText, head: re.Match[str]) -> Iterator[Block]:
    text, splices = "", list[Splice]()
    for line, cuts in _marked(source, source.line(head.start()), head[1]):
        text, splices = f"{text}{line}\n", [*splices, *cuts]
        if line.strip().startswith("}") or line.rstrip().endswith("}"):
            masked = fragment(text).masked
            if masked.count("{") == masked.count("}"):
                yield Block((head.start(), source.line_end(splices[-1][0])), "//", tuple(splices))
                return


def in_cpp(source: SourceText) -> Iterator[Block]:
    for head in _CPP_LINES.finditer(source.text):
        yield from _cpp_lines(source, head)
    for found in _CPP_BLOCK.finditer(source.text):
        if re.match(rf"(?:\s|//.*)*{_CPP_HEAD}", found[1]):
            opening = source.text.index("/", found.start()), found.start(1) + found[1].startswith(" ")
            closing = found.end(1) - (found[1].endswith(" ") and not source.starts_line(found.end(1))), found.end()
            yield Block(found.span(), "/*", (_without(source, *opening), _without(source, *closing)))
    code = code_of(source) if re.search(r"#\s*if\s+(0|false)\b", source.text) else fragment("")
    for branch in code.branches:
        opening_line = branch.chain[0]
        if len(branch.chain) == 2 and opening_line.name == "if" and code.text(opening_line.argument) in ("0", "false"):
            cuts = tuple(source.without_lines(own.start, own.end) for own in branch.chain)
            remark = source.rest_of_line(opening_line.start).partition("//")[2]
            yield Block((opening_line.start, branch.chain[1].end), "#if 0", cuts, remark)


def _python_lines(source: SourceText, head: re.Match[str]) -> Block:
    first = source.line(head.start())
    (line, splices), *rest = _marked(source, first, head[2])
    depth, pending = len(line) - len(line.lstrip()), []
    for line, cuts in rest:
        if line.strip() and len(line) - len(line.lstrip()) <= depth and not line.lstrip().startswith(")"):
            break
        pending += cuts
        splices, pending = ([*splices, *pending], []) if line.strip() else (splices, pending)
    for line, cuts in _marked(source, first - 1, head[2], step=-1):
        if not line.strip() or not (line[depth:].startswith(("@", ")", "]", " "))):
            break
        splices = [*cuts, *splices]
    return Block((splices[0][0], source.line_end(splices[-1][0])), "#", tuple(splices))


def in_python(source: SourceText) -> Iterator[Block]:
    yield from (_python_lines(source, head) for head in _PYTHON_LINES.finditer(source.text))
    tree = parse(source)
    for body in (tree.body, *(own.body for own in tree.body if isinstance(own, ast.ClassDef))):
        for node in (node for node in body[1:] if isinstance(node, ast.Expr)):
            start, end = span(source, node)
            is_code = re.search(rf"(?m)^{_PYTHON_HEAD}", string(node.value) or "")
            if is_code and source.text[start : start + 3] in ('"""', "'''") and source.starts_line(end - 3):
                cuts = source.without_lines(start, start), source.without_lines(end - 3, end)
                yield Block((start, end), source.text[start : start + 3], cuts, source.rest_of_line(start + 3))
