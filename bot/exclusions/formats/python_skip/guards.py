"""Splits the condition of a skip into its alternatives, and tells a disabled test from a requirement."""

import ast
import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache, reduce
from operator import and_
from typing import NamedTuple

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery.python_scope import Scope
from bot.exclusions.formats.python_skip import instances, machines
from bot.exclusions.formats.python_skip.imports import names_in
from bot.exclusions.formats.python_skip.instances import Check
from bot.exclusions.syntax.python import last_name
from bot.platforms import names

MAX_TERMS = 64
MAX_DEPTH = 3  # of helpers that are defined through each other

_NEED = re.compile(
    r"(?i)avail|support|\bha(s|ve)|_ha(s|ve)_|version|count|found|install|enough|memory|capab|exist|import|missing"
    r"|(?<![a-z])(no|pre)_[a-z]"
    r"|world_size|num_?(gpu|device)|at_?least|or_?(later|newer|older)|less_?than|_(lt|le|ge|gt)_|\blen\(| <=? "
)
_POSITIVE = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}


class Role(Enum):
    PLATFORM = auto()
    OWN_WORD = auto()  # it asks for something that may be a platform of this repository, as `is_quartz()` does
    OTHER_VENDORS = auto()  # `not is_hip()`
    NEED = auto()  # something that the test needs is missing
    INSTANCE = auto()
    UNKNOWN = auto()


class Part(NamedTuple):
    """One operand of an `and`."""

    role: Role
    where: Truth = ALWAYS
    node: ast.expr | None = None
    is_negated: bool = False
    check: Check | None = None
    argument: Check | None = None  # where the platform is the value of an argument, as in `device == "cuda"`


@dataclass(frozen=True)
class Term:
    """One alternative of a condition, which skips the test where all of its parts hold."""

    parts: tuple[Part, ...] = ()
    choices: tuple[ast.expr, ...] = ()  # the operands of `or` and the items of `in` without which it is gone
    is_shielded: bool = False  # an earlier alternative may keep it from being evaluated, as on a machine with no GPU

    def __and__(self, other: "Term") -> "Term":
        return Term(self.parts + other.parts, self.choices + other.choices, self.is_shielded or other.is_shielded)

    def has(self, *roles: Role) -> bool:
        return any(part.role in roles for part in self.parts)

    @cached_property
    def where(self) -> Truth:
        """Where it holds, for the instances that it is about."""
        return reduce(and_, [part.where for part in self.parts if part.where is not ALWAYS] or [ALWAYS])

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(part.check for part in self.parts if part.check)

    @property
    def names_platform(self) -> bool:
        return self.has(Role.PLATFORM, Role.OWN_WORD)

    @property
    def is_requirement(self) -> bool:
        is_positive = any(part.role in (Role.PLATFORM, Role.OWN_WORD) and not part.is_negated for part in self.parts)
        return self.has(Role.NEED) or (self.has(Role.OTHER_VENDORS) and not is_positive)

    @property
    def is_unclear(self) -> bool:
        """True if nothing shows whether it disables the test or says what the test needs."""
        return self.has(Role.UNKNOWN) and not self.names_platform and not self.is_requirement


class Context(NamedTuple):
    scope: Scope
    arguments: frozenset[str] = frozenset()  # of the test function, without `self`
    local_names: frozenset[str] = frozenset()  # with `self`
    depth: int = 0


def both(left: list[Term], right: list[Term]) -> list[Term]:
    return [first & second for first in left for second in right][:MAX_TERMS]


def terms(node: ast.expr, context: Context, *, negated: bool = False) -> list[Term]:
    """The alternatives under which the condition is true, or false if it is `negated`."""
    match node:
        case ast.Constant(bool(value)):
            return [Term()] if value != negated else []
        case ast.UnaryOp(ast.Not(), operand):
            return terms(operand, context, negated=not negated)
        case ast.Call(ast.Name("bool"), [operand], []):
            return terms(operand, context, negated=negated)
        case ast.BoolOp(operator, operands):
            pairs = [(operand, operand) for operand in operands]
            return _combined(pairs, context, is_any=isinstance(operator, ast.Or) != negated, negated=negated)
        case ast.Compare(left, [operator], [right]) if type(operator) in _POSITIVE:
            return terms(_compared(left, _POSITIVE[type(operator)](), right), context, negated=not negated)
        case ast.Compare(left, [ast.In()], [ast.List(items) | ast.Tuple(items) | ast.Set(items)]) if items:
            pairs = [(item, _compared(left, ast.Eq(), item)) for item in items]
            return _combined(pairs, context, is_any=not negated, negated=negated)
    return _of_atom(node, context, negated=negated)


def _compared(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Compare(left, [operator], [right]), right)


def _combined(pairs: list[tuple[ast.expr, ast.expr]], context: Context, *, is_any: bool, negated: bool) -> list[Term]:
    """`pairs` holds each operand as it is written, with the condition that it stands for."""
    options = [(written, terms(meant, context, negated=negated)) for written, meant in pairs[:MAX_TERMS]]
    if not is_any:
        return reduce(both, (own for _, own in options))
    found: list[Term] = []
    for written, own in options:
        is_shielded = any(term.is_requirement or term.is_unclear for term in found)
        found += [term & Term((), (written,), is_shielded) for term in own]
    return found[:MAX_TERMS]


def _of_atom(node: ast.expr, context: Context, *, negated: bool) -> list[Term]:
    text, used = ast.unparse(node), set(names_in(node))
    arguments = used & context.arguments
    is_about_machine = all(map(machines.KIND.search, arguments))
    if check := instances.name_check(node, negated=negated):
        return [Term((Part(Role.INSTANCE, check=check),))]
    match node:
        case ast.Compare(left, [ast.Is() | ast.Eq()], [ast.Constant(None)]) if not arguments:
            # In a helper, `target is not None and target.backend == "hip"` is only about the backend.
            is_precaution = context.depth and negated and not machines.where(context.scope.source, left)
            found = [Term()] if is_precaution else terms(left, context, negated=not negated)
            return [_as_written(term, left) for term in found]
    check = instances.argument_check(node, context.arguments, negated=negated)
    if is_about_machine and (truth := machines.where(context.scope.source, node)):
        return [Term((_on_platform(node, truth, negated=negated)._replace(argument=check if arguments else None),))]
    if not negated and (word := machines.torch_device(node)):
        return [Term((Part(Role.OWN_WORD, Truth.unknown(word), node),))]
    if arguments and is_about_machine and not negated and _is_asked_word(node, context):
        return [Term((Part(Role.OWN_WORD, Truth.unknown(text), node, argument=check),))]
    if arguments and (check.argument or not _NEED.search(text)):
        return [Term((Part(Role.INSTANCE, check=check),))]
    if not negated and any(own_words.is_true_on(text, word) for word in context.scope.workspace.own_words):
        return [Term((Part(Role.OWN_WORD, Truth.unknown(text), node),))]
    is_need, is_global = bool(_NEED.search(text)), not used & context.local_names
    if not is_need and is_global and (defined := _as_defined(node, context, negated=negated)):
        return defined
    is_own_word = is_global and _asks_for_platform(node)
    role = Role.NEED if is_need or negated else Role.OWN_WORD if is_own_word else Role.UNKNOWN
    return [Term((Part(role, Truth.unknown(f"not {text}" if negated else text), node, negated),))]


def _as_written(term: Term, value: ast.expr) -> Term:
    """The term with `value is not None` in the place of the value, so that a copy of it is true or false."""
    compared = _compared(value, ast.IsNot(), ast.copy_location(ast.Constant(None), value))
    parts = (
        part._replace(node=compared) if part.node is value and not part.is_negated else part for part in term.parts
    )
    return replace(term, parts=tuple(parts))


@lru_cache(maxsize=2**10)
def _negated(truth: Truth, label: str) -> Truth:
    return truth.negated(label)


def _on_platform(node: ast.expr, truth: Truth, *, negated: bool) -> Part:
    if not negated:
        return Part(Role.PLATFORM, Truth.on(truth.certain), node)
    role = Role.NEED
    if all(platform.os and not platform.gpu for platform in truth.certain):
        role = Role.PLATFORM
    elif all(platform.gpu in names.VENDORS for platform in truth.certain):
        role = Role.OTHER_VENDORS
    return Part(role, _negated(truth, ast.unparse(node)), node, is_negated=True)


def _is_asked_word(node: ast.expr, context: Context) -> bool:
    """True for `backend == "quartz"` once somebody has named `quartz` as a platform. Until then it picks instances."""
    compared = machines.comparison(node)
    return bool(compared and compared.value.lower() in context.scope.workspace.own_words)


def _asks_for_platform(node: ast.expr) -> bool:
    if compared := machines.comparison(node):
        return bool(machines.KIND.search(ast.unparse(compared.subject))) and compared.value.isidentifier()
    is_flag = not isinstance(node, ast.Call) or not (node.args or node.keywords)
    return is_flag and bool(re.match(r"_?(is|IS|on|ON|running|RUNNING|TEST_WITH)[_A-Z]", last_name(node)))


def returned(function: ast.FunctionDef) -> ast.expr | None:
    """What a short helper returns. It may first give up with `if ...: return False`."""
    *before, last = function.body
    last = last.body[-1] if isinstance(last, ast.Try) else last
    returns = (node for statement in before for node in ast.walk(statement) if isinstance(node, ast.Return))
    gives_up = all(isinstance(own.value, ast.Constant) and not own.value.value for own in returns)
    return last.value if isinstance(last, ast.Return) and gives_up else None


def _as_defined(node: ast.expr, context: Context, *, negated: bool) -> list[Term]:
    """The meaning of a helper whose name says nothing, if its definition is only about platforms."""
    is_call = isinstance(node, ast.Call) and not node.args and not node.keywords
    callee = node.func if isinstance(node, ast.Call) and is_call else node
    binding = context.scope.resolve(callee) if context.depth < MAX_DEPTH else None
    body = binding and (returned(binding.node) if isinstance(binding.node, ast.FunctionDef) else binding.node)
    if not binding or not isinstance(body, ast.expr) or is_call != isinstance(binding.node, ast.FunctionDef):
        return []
    inner = terms(body, Context(binding.scope, depth=context.depth + 1))
    if inner and all(term.is_requirement for term in inner) and not negated:
        return [Term((Part(Role.NEED, Truth.unknown(ast.unparse(node)), node),))]
    if not inner or not all(term.has(Role.PLATFORM) and term.where.is_certain for term in inner):
        return []
    part = _on_platform(node, Truth.union(term.where for term in inner), negated=negated)
    return [Term((part._replace(role=Role.NEED) if any(term.is_requirement for term in inner) else part,))]


def without_choices(found: list[Term]) -> list[Term]:
    """The terms of a condition that is written elsewhere, so that no part of it can be removed here."""
    return [replace(term, choices=()) for term in found]
