"""Conditions that pick some instances of a parameterised or generated test: reads, evaluates and writes them."""

import ast
import re
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from bot.exclusions.discovery import pytest_ids
from bot.exclusions.discovery.pytest_ids import Axis, Case, Choice, is_literal
from bot.exclusions.discovery.python_module import PythonTest
from bot.exclusions.formats.python_skip import machines
from bot.exclusions.syntax.python import last_name, string

CURRENT_TEST = "PYTEST_CURRENT_TEST"  # pytest sets it to the node id, a space and the phase


class Kind(Enum):
    ARGUMENT = auto()  # an argument has a value
    CASE = auto()  # the mark is on one item of a `parametrize` list
    NAME = auto()  # the running test has a name
    CLASS = auto()
    OTHER = auto()  # anything else about the arguments


class Check(NamedTuple):
    kind: Kind
    label: str  # for people
    value: str = ""  # a name, or the source of an argument's value
    argument: str = ""
    case: Case | None = None
    is_negated: bool = False


def _label(node: ast.expr, *, negated: bool) -> str:
    return f"not {ast.unparse(node)}" if negated else ast.unparse(node)


def name_check(node: ast.expr, *, negated: bool) -> Check | None:
    label = _label(node, negated=negated)
    match node:
        case ast.Compare(left, [ast.Eq()], [ast.Constant(str(name))]):
            subject = ast.unparse(left)
            if subject.endswith(("._testMethodName", ".node.name")):
                return Check(Kind.NAME, label, name, is_negated=negated)
            if subject in ("type(self).__name__", "self.__class__.__name__"):
                return Check(Kind.CLASS, label, name, is_negated=negated)
        case ast.Compare(ast.Constant(str(part)), [ast.In()], [right]) if CURRENT_TEST in ast.unparse(right):
            if found := re.fullmatch(r"::(.+) \(", part):
                return Check(Kind.NAME, f"the test is {found[1]}", found[1], is_negated=negated)
    return None


def argument_check(node: ast.expr, arguments: Collection[str], *, negated: bool) -> Check:
    label = _label(node, negated=negated)
    match node:
        case ast.Compare(ast.Name(name), [ast.Eq() | ast.Is()], [value]) if name in arguments and _is_plain(value):
            return Check(Kind.ARGUMENT, label, ast.unparse(value), name, is_negated=negated)
        case ast.Name(name):
            return Check(Kind.ARGUMENT, label, str(not negated), name)
    return Check(Kind.OTHER, label)


def case_check(case: Case) -> Check:
    return Check(Kind.CASE, f"the case is {case.ids[-1] if case.ids else ast.unparse(case.node)}", case=case)


def _is_plain(value: ast.expr) -> bool:
    """True for a literal, or for a member such as `torch.float16`."""
    return is_literal(value) or (isinstance(value, ast.Attribute) and isinstance(value.value, ast.Name | ast.Attribute))


def full_name(test: PythonTest) -> str:
    """The last part of the instance's node id."""
    return (test.generated or test.id.path[-1]) + (f"[{test.parameter}]" if test.parameter else "")


def _values(choice: Choice) -> dict[str, ast.expr]:
    direct = (zip(axis.names, case.values, strict=False) for axis, case in choice if axis.is_direct)
    return {name: value for pairs in direct for name, value in pairs}


def shows(test: PythonTest, word: str) -> bool:
    """True if the instance's name has the word. A number or a flag could belong to any argument."""
    suffix = full_name(test).removeprefix(test.id.path[-1])
    is_telling = bool(re.search(r"[A-Za-z]", word)) and word not in ("True", "False", "None")
    return is_telling and bool(re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", suffix))


def holds(check: Check, test: PythonTest, choice: Choice) -> bool | None:
    """Whether the check picks the asked instance. None if that cannot be told."""
    result: bool | None = None
    if check.kind is Kind.NAME:
        result = check.value == full_name(test) if test.generated or test.parameter else None
    elif check.kind is Kind.CLASS:
        result = check.value == (test.heir or test.id.path[-2]) if test.classes else None
    elif not test.generated and not test.parameter:
        return None
    elif check.case:
        chosen = any(case.node is check.case.node for _, case in choice)
        return chosen if choice else any(shows(test, own) for own in check.case.ids)
    elif check.kind is Kind.ARGUMENT and (value := _values(choice).get(check.argument)):
        result = ast.unparse(value) == check.value if _is_plain(value) else None
    elif check.kind is Kind.ARGUMENT:
        written = ast.parse(check.value, mode="eval").body
        result = shows(test, last_name(written) or check.value.strip("'\""))
        return result and not check.is_negated
    return result if result is None else result != check.is_negated


def only_instance(checks: Sequence[Check], function: str, axes: Sequence[Axis]) -> str:
    """The last part of the node id of the one instance that the checks pick, if they pick one that has a sure id."""
    if any(check.is_negated or check.kind in (Kind.OTHER, Kind.CLASS) for check in checks):
        return ""
    if named := [check.value for check in checks if check.kind is Kind.NAME]:
        return named[0]
    if not {check.argument for check in checks if check.argument} <= {name for axis in axes for name in axis.names}:
        return ""
    picked = [[case for case in axis.cases if all(_admits(check, axis, case) for check in checks)] for axis in axes]
    is_one = picked and all(len(cases) == 1 and cases[0].is_sure for cases in picked)
    return f"{function}[{'-'.join(cases[0].ids[0] for cases in picked)}]" if is_one else ""


def _admits(check: Check, axis: Axis, case: Case) -> bool:
    if check.case:
        return case.node is check.case.node or all(own.node is not check.case.node for own in axis.cases)
    value = _values(((axis, case),)).get(check.argument)
    return value is None or ast.unparse(value) == check.value


def by_arguments(choice: Choice, arguments: Collection[str]) -> list[str]:
    """The comparisons that hold for the chosen instance alone, or none if they cannot be written."""
    found = []
    for axis, case in choice:
        rows = [[_meaning(value) for value in own.values] for own in axis.cases]
        is_usable = axis.is_direct and {*axis.names} <= {*arguments} and all(own.is_sure for own in axis.cases)
        # `device == "cuda"` would be read as a platform.
        is_usable = is_usable and not any(machines.device(string(value) or "") for value in case.values)
        if not is_usable or not all(map(is_literal, case.values)) or rows.count([*map(_meaning, case.values)]) != 1:
            return []
        found += [_compared(name, value) for name, value in zip(axis.names, case.values, strict=True)]
    return found


def _meaning(value: ast.expr) -> object:
    """The value as `==` sees it, for which `1`, `1.0` and `True` are the same."""
    return value.value if isinstance(value, ast.Constant) else ast.unparse(value)


def _compared(name: str, value: ast.expr) -> str:
    is_singleton = isinstance(value, ast.Constant) and (value.value is None or isinstance(value.value, bool))
    return f"{name} {'is' if is_singleton else '=='} {ast.unparse(value)}"


def choice_of(test: PythonTest, axes: Sequence[Axis]) -> Choice:
    return pytest_ids.choice(axes, test.parameter) if test.parameter and not test.generated else ()
