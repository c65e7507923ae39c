"""Puts a further instance into the `if` that skips another instance on the same platforms for the same reason."""

import ast
from collections.abc import Sequence

from bot.exclusions.formats.python_skip.choosing import Skip
from bot.exclusions.formats.python_skip.guards import Role
from bot.exclusions.formats.python_skip.sites import Place, sites
from bot.exclusions.formats.python_skip.style import Style, formatted
from bot.exclusions.formats.python_skip.target import Target
from bot.exclusions.syntax.python import span
from bot.exclusions.syntax.text import Splice


def _operands(node: ast.expr, kind: type[ast.boolop]) -> list[ast.expr]:
    return node.values if isinstance(node, ast.BoolOp) and isinstance(node.op, kind) else [node]


def _joined(nodes: Sequence[ast.expr], operator: ast.boolop) -> ast.expr:
    return ast.BoolOp(operator, [*nodes]) if nodes[1:] else nodes[0]


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _either(old: ast.expr, new: ast.expr) -> ast.expr:
    """Comparisons of one thing with several strings become an `in`."""
    match old, new:
        case ast.Compare(left, [ast.Eq() | ast.In()], [had]), ast.Compare(
            same, [ast.Eq()], [ast.Constant(str()) as one]
        ):
            items = had.elts if isinstance(had, ast.List) else [had] if isinstance(old.ops[0], ast.Eq) else []
            if items and ast.dump(left) == ast.dump(same):
                return ast.Compare(left, [ast.In()], [ast.List([*items, one])])
    return ast.BoolOp(ast.Or(), [*_operands(old, ast.Or), new])


def into_existing(target: Target, skip: Skip, reason: str, style: Style) -> Splice | None:
    source, where = target.module.source, _operands(_parsed(skip.spelling.text), ast.And) if skip.spelling.text else []
    for site in sites(target.module):
        is_alike = site.place is Place.BODY and site.holders == target.test.holders and site.meaning.reason == reason
        statement = site.around[-1] if is_alike and len(site.around) == 2 else None
        word = "mark.xfail" if target.expects_failure else "skip"
        if not isinstance(statement, ast.If) or word not in ast.unparse(site.node).partition("(")[0].lower():
            continue
        parts, start = _operands(statement.test, ast.And), span(source, statement)[0]
        end = source.text.index(":", span(source, statement.test)[1]) + 1
        has_same_platforms = [*map(ast.dump, parts[: len(where)])] == [*map(ast.dump, where)]
        is_plain = not statement.orelse and source.text.startswith("if", start) and "#" not in source.text[start:end]
        picks = all(term.has(Role.INSTANCE) for term in site.meaning.terms)
        if is_plain and has_same_platforms and picks and (old := parts[len(where) :]):
            instances = _either(_joined(old, ast.And()), _parsed(" and ".join(target.picker[0])))
            head, indent = f"if {ast.unparse(_joined([*where, instances], ast.And()))}:", source.indent(start)
            lines = formatted(f"{head}\n{style.step}pass", indent, style)[:-1]
            return start, end, source.newline.join(lines).removeprefix(indent)
    return None
