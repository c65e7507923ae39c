"""Follows a lit config as text, to find the names that reach `config.excludes` and the conditions on their way."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.exclusions.conditions import python as conditions
from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.expression import Not
from bot.exclusions.conditions.truth import ALWAYS, NEVER, Truth
from bot.exclusions.syntax import python
from bot.exclusions.syntax.text import SourceText

_EXCLUDES = "config.excludes"
_RUNS_EXCLUDED = re.compile(r"(?i)(enable|run|include)_(\w+_)?(excluded|disabled|skipped|broken|failing)")
_MAX_HOLDERS = 500

Literal = ast.List | ast.Set | ast.Tuple


class Holder(NamedTuple):
    """Code that gives names: a written-out collection, or a statement that adds one name."""

    node: Literal | ast.Expr
    where: Truth
    is_requirement: bool = False  # a condition on its way says what is missing, as in `if not config.has_pvc`

    @property
    def items(self) -> Sequence[ast.expr]:
        if isinstance(self.node, ast.Expr):
            return self.node.value.args if isinstance(self.node.value, ast.Call) else ()
        return self.node.elts


class Unsupported(NamedTuple):
    statement: ast.stmt
    where: Truth
    is_requirement: bool  # its condition says what is missing, as in `if "hip" not in features`


class _Terms(conditions.PythonTerms):
    def flag(self, name: str) -> Truth | None:
        # An option that runs the excluded tests after all is off in an ordinary run.
        return NEVER if _RUNS_EXCLUDED.search(name) else super().flag(name)


@dataclass
class Config:
    source: SourceText
    variables: dict[str, list[Holder]] = field(default_factory=dict)
    unsupported: list[Unsupported] = field(default_factory=list)
    parents: dict[ast.stmt, ast.If] = field(default_factory=dict)
    is_negated: bool = False  # the statement that is being followed is under a condition that says what is missing
    forgets_inherited: bool = False  # it replaces the names that the folders above exclude

    @property
    def excludes(self) -> list[Holder]:
        return self.variables.get(_EXCLUDES, [])

    def _holders(self, node: ast.expr, where: Truth) -> list[Holder]:
        match node:
            case ast.List() | ast.Set() | ast.Tuple():
                return [Holder(node, where)]
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
                parts = [left, right]
            case ast.Call(ast.Name("set" | "list" | "frozenset" | "tuple" | "sorted"), parts):
                pass
            case ast.Call(ast.Attribute(holder, "union" | "copy"), arguments):
                parts = [holder, *arguments]
            case _:
                return [own._replace(where=own.where & where) for own in self.variables.get(ast.unparse(node), [])]
        return [holder for part in parts for holder in self._holders(part, where)][:_MAX_HOLDERS]

    def _extend(self, target: ast.expr, holders: list[Holder]) -> None:
        name = ast.unparse(target)
        new = (holder._replace(is_requirement=holder.is_requirement or self.is_negated) for holder in holders)
        self.variables[name] = [*self.variables.get(name, []), *new][:_MAX_HOLDERS]

    def _assign(self, target: ast.expr, value: ast.expr, where: Truth) -> None:
        name, new = ast.unparse(target), self._holders(value, where)
        if name in ast.unparse(value):
            old = {holder.node for holder in self.variables.get(name, [])}
            new = [holder for holder in new if holder.node not in old]
        else:
            self.forgets_inherited |= name == _EXCLUDES
            kept = (own._replace(where=own.where - where) for own in self.variables.get(name, []))
            self.variables[name] = [holder for holder in kept if holder.where]
        self._extend(target, new)

    def follow(self, body: Sequence[ast.stmt], where: Truth, *, is_negated: bool = False) -> None:
        for statement in body:
            self.is_negated = is_negated
            match statement:
                case ast.If(test, inside, otherwise):
                    self.parents |= dict.fromkeys([*inside, *otherwise], statement)
                    condition, terms = conditions.parse(self.source, test), _Terms(cuda_may_be_rocm=False)
                    holds, fails = evaluate(condition, terms), evaluate(Not(condition), terms)
                    lacks = bool(re.search(r"\bnot\b|!=", ast.unparse(test)))
                    self.follow(inside, where & holds, is_negated=is_negated or (lacks and bool(fails)))
                    is_chain = len(otherwise) == 1 and isinstance(otherwise[0], ast.If)
                    needs = bool(holds) and not lacks and not is_chain
                    self.follow(otherwise, where & fails, is_negated=is_negated or needs)
                case ast.Assign([ast.Attribute(ast.Name("config"), "unsupported")], ast.Constant(True)):
                    self.unsupported.append(Unsupported(statement, where, is_negated))
                case ast.Assign([target], value):
                    self._assign(target, value, where)
                case ast.AugAssign(target, ast.Add() | ast.BitOr(), value):
                    self._extend(target, self._holders(value, where))
                case ast.Expr(ast.Call(ast.Attribute(target, "update" | "extend"), [value])):
                    self._extend(target, self._holders(value, where))
                case ast.Expr(ast.Call(ast.Attribute(target, "add" | "append"), [_])):
                    self._extend(target, [Holder(statement, where)])
                case ast.For(ast.Name(name), names, [ast.Expr(ast.Call(ast.Attribute(target), [ast.Name(added)]))]):
                    self._extend(target, self._holders(names, where) if added == name else [])

    def without(self, statement: ast.stmt) -> str | None:
        """The text without a statement, its comment, and each `if` that holds nothing else."""
        while (parent := self.parents.get(statement)) and [statement] in (parent.body, parent.orelse):
            if parent.orelse:
                return None
            statement = parent
        source, (start, end) = self.source, python.span(self.source, statement)
        if not source.starts_line(start) or source.rest_of_line(end).lstrip()[:1] not in ("", "#"):
            return None
        return source.spliced(source.without_lines(next(iter(source.comments_above(start)), (start,))[0], end))


def read(source: SourceText) -> Config:
    config = Config(source)
    config.follow(python.parse(source).body, ALWAYS)
    return config
