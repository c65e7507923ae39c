"""The conditions under which a statement of a shell script runs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.exclusions.conditions.expression import And, Constant, Expr, Not
from bot.exclusions.conditions.shell import SHELL, case_item
from bot.exclusions.syntax.text import SourceText, Unreadable
from bot.exclusions.syntax.trees import node_at, span

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 100

_BRANCHING = ("if_statement", "elif_clause", "case_item", "case_statement", "list")


def _text(source: SourceText, node: "Node") -> str:
    return source.text[slice(*span(source, node))]


def _test(source: SourceText, clause: "Node") -> Expr:
    """The condition of an `if` or an `elif`."""
    then = next((child for child in clause.children if child.type == "then"), clause.children[-1])
    start = span(source, clause.children[0])[1]
    return SHELL.parse(source.text[start : span(source, then)[0]].rstrip(" \t\r\n;"), start)


def _case(source: SourceText, item: "Node") -> Expr:
    subject = item.parent and item.parent.child_by_field_name("value")
    patterns = [_text(source, pattern) for pattern in item.children_by_field_name("value")]
    return case_item(_text(source, subject) if subject else "", patterns or [""])


def _conditions(source: SourceText, parent: "Node", child: "Node") -> Iterator[Expr]:
    """What must be true for the parent to run this child."""
    earlier = [sibling for sibling in parent.children if sibling.end_byte <= child.start_byte]
    if parent.type == "elif_clause" or (parent.type == "if_statement" and not child.type.endswith("_clause")):
        if any(sibling.type == "then" for sibling in earlier):  # otherwise the child is the condition itself
            yield _test(source, parent)
    elif parent.type == "if_statement":
        yield from (
            Not(_test(source, clause))
            for clause in (parent, *earlier)
            if clause is parent or clause.type == "elif_clause"
        )
    elif parent.type == "case_item":
        yield _case(source, parent)
    elif parent.type == "case_statement":
        yield from (Not(_case(source, item)) for item in earlier if item.type == "case_item")
    elif parent.type == "list" and len(earlier) > 1:  # `[[ $GPU == gfx942 ]] && SKIPPED+=(...)`
        condition = SHELL.parse(_text(source, earlier[0]), span(source, earlier[0])[0])
        yield condition if earlier[1].type == "&&" else Not(condition)


def guard_at(source: SourceText, root: "Node", offset: int) -> Expr:
    """The condition that must be true for the statement at this offset to run."""
    return guard_of(source, node_at(source, root, offset) or root)


def guard_of(source: SourceText, node: "Node") -> Expr:
    """The condition that must be true for the statement to run."""
    conditions: list[Expr] = []
    line = node.start_point[0] + 1
    for _ in range(MAX_DEPTH + 1):
        if not (parent := node.parent):
            return And(tuple(conditions)) if conditions else Constant(True, text="true")
        if parent.type in _BRANCHING:
            conditions += _conditions(source, parent, node)
        node = parent
    raise Unreadable(source.path, line, "nested too deeply")
