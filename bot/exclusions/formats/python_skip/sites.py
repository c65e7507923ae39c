"""Finds every place in a Python file that skips a test: decorators, marks, and calls in a body."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from bot.exclusions.discovery import pytest_ids
from bot.exclusions.discovery.pytest_ids import Axis, Case
from bot.exclusions.discovery.python_module import Function, Holder, Module
from bot.exclusions.formats.python_skip import guards, instances, marks
from bot.exclusions.formats.python_skip.guards import Context, Part, Role, Term
from bot.exclusions.formats.python_skip.marks import Meaning
from bot.exclusions.model import Effect
from bot.exclusions.syntax.python import keyword, last_name

SET_UPS = ("setUp", "setUpClass", "setup_method", "setup_class", "setUpModule", "setup_module")
_APPLIES = ("request.applymarker", "request.node.add_marker")
_STOPS = re.compile(r"(pytest\.)?(skip|xfail)|.*\.skipTest|(.*\.)?SkipTest|pytest\.skip\.Exception")


class Place(Enum):
    DECORATOR = auto()
    PARAMETER = auto()  # among the marks of a `pytest.param`
    KEYWORD = auto()  # in an argument of one of the test's decorators
    PYTESTMARK = auto()
    BODY = auto()


@dataclass(frozen=True)
class Site:
    place: Place
    holders: tuple[Holder, ...]  # the classes and the function that it is for; none for the whole file
    node: ast.expr  # the mark, or the call that skips
    meaning: Meaning
    statement: ast.stmt | None = None  # the one that skips, or the assignment to `pytestmark`
    around: tuple[ast.stmt | ast.Module, ...] = ()  # the function or module of a skip in a body, and each `if` in it
    case: tuple[Axis, Case] | None = None

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(holder.name for holder in self.holders)


def arguments_of(function: Function) -> list[str]:
    return [own.arg for own in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]


def local_names(function: Function) -> frozenset[str]:
    """The names that mean something else inside the function than at the top of its file."""
    found = set(arguments_of(function))
    for node in (node for statement in function.body for node in ast.walk(statement)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.add(node.id)
        elif isinstance(node, ast.alias):
            found.add(node.asname or node.name.partition(".")[0])
    return frozenset(found)


def _skip_call(statement: ast.stmt, context: Context) -> tuple[ast.expr, Meaning] | None:
    call = statement.value if isinstance(statement, ast.Expr) else getattr(statement, "exc", None)
    if isinstance(call, ast.Call) and ast.unparse(call.func) in _APPLIES and call.args:
        # pytest looks for `xfail` again after the body has run, but for no other mark.
        applied = marks.meaning(call.args[0], context)
        return (call.args[0], applied) if applied and applied.effect is Effect.EXPECT_FAILURE else None
    if not isinstance(call, ast.expr) or not re.search(r"(?i)skip|xfail|exception", last_name(call)):
        return None
    if _STOPS.fullmatch(ast.unparse(call.func if isinstance(call, ast.Call) else call)):
        given = [*call.args, *(own.value for own in call.keywords)] if isinstance(call, ast.Call) else []
        return call, Meaning([Term()], reason=next(filter(None, map(marks.text_of, given)), ""))
    found = marks.meaning(call, context) if isinstance(call, ast.Call) else None
    return (call, found) if found and not found.defined else None


def is_skip(statement: ast.stmt, context: Context) -> bool:
    """True for a statement that does nothing but skip the test, perhaps under conditions."""
    if isinstance(statement, ast.If):
        return all(is_skip(own, context) for own in (*statement.body, *statement.orelse))
    return _skip_call(statement, context) is not None


def _in_block(
    body: Sequence[ast.stmt], guard: list[Term], around: tuple[ast.stmt | ast.Module, ...], context: Context
) -> Iterator[tuple[ast.expr, Meaning, ast.stmt, tuple[ast.stmt | ast.Module, ...]]]:
    for at, statement in enumerate(body):
        if found := _skip_call(statement, context):
            call, meaning = found
            yield call, meaning._replace(terms=guards.both(guard, meaning.terms)), statement, around
        elif isinstance(statement, ast.If) and _may_skip(statement, is_first=len(around) == 1 and at < 2):
            inside, taken = (*around, statement), guards.both(guard, guards.terms(statement.test, context))
            if _only_returns(statement) and (terms := [term for term in taken if term.has(Role.PLATFORM)]):
                yield statement.test, Meaning(terms), statement.body[-1], inside
            yield from _in_block(statement.body, taken, inside, context)
            # After a branch that skips, the next one skips whether or not the first condition is false.
            last = _skip_call(statement.body[-1], context)
            ends = last and last[1].effect is Effect.SKIP
            otherwise = [Term()] if ends else guards.terms(statement.test, context, negated=True)
            yield from _in_block(
                statement.orelse, guards.both(guard, guards.without_choices(otherwise)), inside, context
            )


def _only_returns(statement: ast.If) -> bool:
    *before, last = statement.body
    is_quiet = all(isinstance(own, ast.Expr) and last_name(own.value) == "print" for own in before)
    return isinstance(last, ast.Return) and last.value is None and is_quiet and not statement.orelse


def _may_skip(statement: ast.If, *, is_first: bool) -> bool:
    """A quick look, because working out a condition is slow. A `return` skips only before the test has begun."""
    names = (last_name(node) for node in ast.walk(statement) if isinstance(node, ast.Call | ast.Attribute | ast.Name))
    return (is_first and _only_returns(statement)) or any(re.search(r"(?i)skip|xfail", name) for name in names)


def _in_body(module: Module, holders: tuple[Holder, ...], function: Function | ast.Module) -> Iterator[Site]:
    context = Context(module.scope)
    if isinstance(function, Function):
        lines = module.source.line_starts
        text = module.source.text[lines[function.lineno - 1] : lines[(function.end_lineno or 1) - 1] + 200]
        if not re.search(r"(?i)skip|xfail|return\s*$", text, re.MULTILINE):
            return
        context = Context(module.scope, frozenset(arguments_of(function)) - {"self", "cls"}, local_names(function))
    for call, meaning, statement, around in _in_block(function.body, [Term()], (function,), context):
        yield Site(Place.BODY, holders, call, meaning, statement, around)


def _in_scope(module: Module, holders: tuple[Holder, ...], body: Sequence[ast.stmt]) -> Iterator[Site]:
    """The skips in the statements of a module or a class, which are for all of its tests."""
    for statement in body:
        match statement:
            case ast.Assign([ast.Name("pytestmark")], value):
                for mark in marks.items_of(value):
                    if found := marks.meaning(mark, Context(module.scope)):
                        yield Site(Place.PYTESTMARK, holders, mark, found, statement)
            case ast.FunctionDef(name) if name in SET_UPS:
                yield from _in_body(module, holders, statement)


def _on_holder(module: Module, holders: tuple[Holder, ...]) -> Iterator[Site]:
    context = Context(module.scope)
    for node in holders[-1].decorator_list:
        if found := marks.meaning(node, context):
            yield Site(Place.DECORATOR, holders, node, found)
        elif (argument := marks.exclusion_keyword(node)) and (found := marks.by_keyword(argument)).terms:
            yield Site(Place.KEYWORD, holders, node, found)
    for axis in pytest_ids.axes(module.scope, holders[-1:]):
        for case in axis.cases:
            for mark in marks.items_of(keyword(case.node, "marks")):
                if found := marks.meaning(mark, context):
                    picked = Term((Part(Role.INSTANCE, check=instances.case_check(case)),))
                    found = found._replace(terms=guards.both(found.terms, [picked]))
                    yield Site(Place.PARAMETER, holders, mark, found, case=(axis, case))


def sites(module: Module) -> Iterator[Site]:
    yield from _in_scope(module, (), module.tree.body)
    yield from _in_body(module, (), module.tree)
    for owner in module.classes.values():
        yield from _on_holder(module, owner.holders)
        yield from _in_scope(module, owner.holders, owner.holders[-1].body)
    for test in module.tests:
        yield from _on_holder(module, test.holders)
        yield from _in_body(module, test.holders, test.function) if test.function else ()
