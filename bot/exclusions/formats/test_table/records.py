"""Finds the tables of a Python or a YAML file, and edits their records."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from bot.exclusions.syntax import yaml
from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.python import parse, span, string
from bot.exclusions.syntax.text import SourceText, Span

_NAME_KEYS = ("name", "test", "test_name", "test_case", "id")


class Field(NamedTuple):
    key: str
    is_set: bool
    span: Span  # of the key and the value
    remove: Callable[[], str]


class Record(NamedTuple):
    name: str
    start: int
    fields: list[Field]
    add: Callable[[str, str], str | None]  # returns the file with a field, given its text and a note


def _python_record(source: SourceText, node: ast.expr) -> Record | None:
    start, end = span(source, node)
    if isinstance(node, ast.Call) and all(keyword.arg for keyword in node.keywords):
        values = [(keyword.arg or "", keyword.value, span(source, keyword)) for keyword in node.keywords]
        # Without a keyword, the name is the first argument that is one word. Another may be a description.
        first = [argument for argument in node.args if re.fullmatch(r"\S+", string(argument) or "")][:1] or node.args[
            :1
        ]
        spans = [span(source, argument) for argument in node.args]
        opening = source.text.index("(", span(source, node.func)[1]) + 1
    elif isinstance(node, ast.Dict) and all(isinstance(key, ast.Constant) for key in node.keys):
        pairs = (
            (key, value) for key, value in zip(node.keys, node.values, strict=True) if isinstance(key, ast.Constant)
        )
        values = [(str(key.value), value, (span(source, key)[0], span(source, value)[1])) for key, value in pairs]
        first, spans, opening = [], [], start + 1
    else:
        return None
    named = [*(value for key, value, _ in values if key in _NAME_KEYS), *first]
    name = named[0].value if named and isinstance(named[0], ast.Constant) else None
    spans = sorted([*spans, *(own for *_, own in values)])
    # A value in round brackets ends after its node does.
    if not isinstance(name, str) or source.text[spans[-1][1] : end - 1].lstrip().startswith(")"):
        return None
    brackets = Brackets(source, opening, end - 1, tuple(spans))

    def remove(own: Span) -> str:
        return source.spliced(*brackets.remove(spans.index(own), name))

    fields = [
        Field(key, isinstance(value, ast.Constant) and value.value is True, own, partial(remove, own))
        for key, value, own in values
    ]
    return Record(name, start, fields, lambda text, note: source.spliced(*brackets.add(text, note, name)))


def _yaml_record(document: yaml.Document, node: yaml.Node) -> Record | None:
    source = document.source
    name = next((node.values[key].text for key in _NAME_KEYS if key in node.values), "")
    if not name or node.flow or node in document.anchors.values():
        return None

    def remove(field: yaml.Node) -> str:
        if source.starts_line(document.head(field)):
            return source.spliced(*document.remove(field))
        return source.spliced((document.head(field), document.head(node.children[1]), ""))

    def add(text: str, note: str) -> str:
        lines = [document.indent_below(node) + line for line in ([f"# {note}", text] if note else [text])]
        return source.spliced(source.lines_after(document.last(node), lines))

    fields = [
        Field(own.name, own.text.lower() == "true", (document.head(own), own.end), partial(remove, own))
        for own in node.children
    ]
    return Record(name, node.start, fields, add)


def tables(source: SourceText) -> Iterator[list[Record]]:
    if source.path.endswith(".py"):
        lists = (node.elts for node in ast.walk(parse(source)) if isinstance(node, ast.List | ast.Tuple))
        yield from ([record for own in rows if (record := _python_record(source, own))] for rows in lists)
        return
    document = yaml.read(source)
    for node in (node for node in document.walk() if node.kind == "list"):
        yield [record for own in node.children if (record := _yaml_record(document, own))]
