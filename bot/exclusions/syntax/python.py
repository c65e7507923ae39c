"""Python and Starlark through `ast`, with offsets into the source."""

import ast
import re
import warnings
from collections.abc import Sequence

from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.text import BOM, SourceText, Span, Unreadable

# Python 3.12 lets an f-string's fields hold its own quotes. The repository's Python may be newer than ours.
_NESTED_QUOTES = re.compile(r"""\bf(["'])(?!\1)(?:\{[^{}\n]*\}|(?!\1)[^{\n])*\1""")


def parse(source: SourceText) -> ast.Module:
    # Bytes that are not UTF-8 become one byte each, so that columns stay true.
    text = source.text.removeprefix(BOM).encode(errors="replace").decode()
    text = text.replace("\r\n", "\n").replace("\r", " ")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return ast.parse(text)
            except SyntaxError:
                return ast.parse(_NESTED_QUOTES.sub(lambda found: '"' + " " * (len(found[0].encode()) - 2) + '"', text))
    except SyntaxError as error:
        raise Unreadable(source.path, error.lineno or 1, error.msg) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Unreadable(source.path, 1, str(error) or "nested too deeply") from None


def span(source: SourceText, node: ast.expr | ast.stmt | ast.keyword | ast.arg) -> Span:
    return source.at_byte(node.lineno, node.col_offset), source.at_byte(node.end_lineno or 1, node.end_col_offset or 0)


def string(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def keyword(node: ast.expr, name: str) -> ast.expr | None:
    """Return the value that a call gives this keyword."""
    return next((own.value for own in node.keywords if own.arg == name), None) if isinstance(node, ast.Call) else None


def last_name(node: ast.expr) -> str:
    """Return the name that an expression ends in: `skipif` for `pytest.mark.skipif(...)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def brackets(source: SourceText, node: ast.List | ast.Set | ast.Tuple | ast.Dict) -> Brackets:
    start, end = span(source, node)
    spans: Sequence[Span]
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        spans = [(span(source, key or value)[0], span(source, value)[1]) for key, value in pairs]
    else:
        spans = [span(source, item) for item in node.elts]
    return Brackets(source, start + 1, end - 1, tuple(spans))


def arguments(source: SourceText, call: ast.Call) -> Brackets:
    nodes: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    spans = sorted(span(source, node) for node in nodes)
    opening = source.text.index("(", span(source, call.func)[1])
    return Brackets(source, opening + 1, span(source, call)[1] - 1, tuple(spans))
