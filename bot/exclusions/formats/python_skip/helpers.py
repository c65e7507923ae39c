"""Ways to name a platform that no neighbour has used in a skip: the test's own arguments, and its helpers' names."""

import ast
import re
from collections.abc import Iterator

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.formats.python_skip import guards, machines
from bot.exclusions.formats.python_skip.guards import Context
from bot.exclusions.formats.python_skip.imports import Import, bindings, names_in
from bot.exclusions.formats.python_skip.spellings import Spelling
from bot.exclusions.formats.python_skip.target import Target
from bot.platforms import ALL, Platform

MAX_MODULES = 10

_ASKS = re.compile(r"(?i)_?(is|on|has|running)_")


def _where(target: Target, condition: str, part: Platform) -> Truth | None:
    """Where the condition would skip the test, if that is a set of platforms that holds the wanted one."""
    scope = target.module.scope
    terms = guards.terms(ast.parse(condition, mode="eval").body, Context(scope, frozenset(target.arguments)))
    where = own_words.named(Truth.union(term.where for term in terms), scope.workspace.own_words)
    is_apt = where.certain.covers(part) and ALL not in where.certain
    return where if is_apt and not any(term.is_requirement for term in terms) else None


def by_argument(target: Target, part: Platform) -> Iterator[Spelling]:
    """`backend == "vulkan"`, for a test that is parametrised with that value."""
    for axis in target.axes:
        values = (pair for case in axis.cases for pair in zip(axis.names, case.values, strict=False))
        for name, value in values if axis.is_direct else ():
            is_usable = (
                name in target.arguments and machines.KIND.search(name) and {*names_in(value)} <= {*target.bound}
            )
            text = f"{name} == {ast.unparse(value)}"
            if is_usable and machines.word_of(value) and (where := _where(target, text, part)):
                yield Spelling(where, text, needs_body=True, is_doubtful=True, value=machines.word_of(value))


def _question(statement: ast.stmt) -> str:
    """The code that asks a helper such as `def is_hip():` or `IS_WINDOWS = ...`."""
    match statement:
        case ast.FunctionDef(name, ast.arguments(args=[], posonlyargs=[], kwonlyargs=[])) if _ASKS.match(name):
            is_fixture = any("fixture" in ast.unparse(node) for node in statement.decorator_list)
            return "" if is_fixture else f"{name}()"
        case ast.Assign([ast.Name(name)], ast.Compare() | ast.BoolOp()) if _ASKS.match(name):
            return name
    return ""


def by_helper(target: Target, part: Platform) -> Iterator[Spelling]:
    """The helpers of the test's file, and of the modules for tests that it imports names from."""
    scope, tree = target.module.scope, target.module.tree
    modules = dict.fromkeys(own.module for own in target.bound.values() if own and own.module and not own.otherwise)
    others = ((module, scope.module(module)) for module in list(modules)[:MAX_MODULES])
    homes = [("", tree), *((module, own.tree) for module, own in others if own and "test" in own.source.path.lower())]
    for module, home in homes:
        for text in filter(None, map(_question, home.body)):
            name = text.removesuffix("()")
            is_there = bool(module) or name in bindings(tree, target.module.top_line(target.test))
            if is_there and (where := _where(target, text, part)):
                # Nothing shows that it is safe to call while tests are collected, or on a machine with no GPU.
                needed = (Import(module, name),) if module else ()
                yield Spelling(where, text, needed, needs_body=text != name, is_doubtful=True)
