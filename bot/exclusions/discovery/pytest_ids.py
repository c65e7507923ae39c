"""Works out which values of `pytest.mark.parametrize` an id such as `rye-2` stands for."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bot.exclusions.discovery.python_scope import Scope
from bot.exclusions.syntax.python import keyword, last_name, string


class Case(NamedTuple):
    node: ast.expr  # an item of the list
    values: tuple[ast.expr, ...]  # one for each of the axis's names, or none if the item is computed
    ids: tuple[str, ...]  # what pytest may print for it
    is_sure: bool  # pytest prints exactly the first of these


class Axis(NamedTuple):
    """One `parametrize` decorator."""

    decorator: ast.Call
    names: tuple[str, ...]
    listing: ast.List | ast.Tuple | None  # None when the values are computed
    cases: tuple[Case, ...]

    @property
    def is_direct(self) -> bool:
        """False if a fixture turns the values into something else."""
        return keyword(self.decorator, "indirect") is None


Choice = tuple[tuple[Axis, Case], ...]


def is_param(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node) == "param"


def is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _value_ids(value: ast.expr, name: str, index: int) -> tuple[str, ...]:
    if isinstance(value, ast.Constant):
        return (str(value.value).encode("unicode_escape").decode(),)
    if is_literal(value):
        return (ast.unparse(value),)
    if isinstance(value, ast.Lambda):
        return ("<lambda>",)
    if isinstance(value, ast.Name | ast.Attribute):  # an enum prints with its class, and a class prints its name
        return f"{name}{index}", last_name(value), ".".join(ast.unparse(value).split(".")[-2:])
    return (f"{name}{index}",)


def _case(node: ast.expr, names: Sequence[str], index: int, given: ast.expr | None) -> Case:
    values: Sequence[ast.expr] = [node]
    if isinstance(node, ast.Call) and is_param(node):
        values, given = node.args, keyword(node, "id") or given
    elif len(names) > 1:
        values = node.elts if isinstance(node, ast.Tuple | ast.List) else []
    values = values if len(values) == len(names) else []
    if given is not None:
        return Case(node, tuple(values), (own,) if (own := string(given)) else (), bool(own))
    ids = [""] if values else []
    for value, name in zip(values, names, strict=False):
        ids = [f"{head}-{own}" for head in ids[:100] for own in _value_ids(value, name, index)]
    is_sure = all(is_literal(value) or isinstance(value, ast.Tuple | ast.List | ast.Dict) for value in values)
    return Case(node, tuple(values), tuple(own[1:] for own in ids), bool(values) and is_sure)


def _numbered(cases: Sequence[Case]) -> Iterator[Case]:
    """pytest numbers the cases that would have one id. Since version 8, an underscore parts two numbers."""
    total, seen = Counter(case.ids for case in cases), Counter[tuple[str, ...]]()
    for case in cases:
        if len(case.ids) == 1 and total[case.ids] > 1:
            name, number = case.ids[0], seen[case.ids]
            seen[case.ids] += 1
            ids = (f"{name}_{number}", f"{name}{number}") if name[-1:].isdigit() else (f"{name}{number}",)
            yield case._replace(ids=ids, is_sure=case.is_sure and not ids[1:])
        else:
            yield case


def _listing(scope: Scope, node: ast.expr | None) -> ast.List | ast.Tuple | None:
    binding = scope.resolve(node, hops=0) if isinstance(node, ast.Name) else None
    found = binding.node if binding else node
    is_plain = isinstance(found, ast.List | ast.Tuple) and not any(isinstance(own, ast.Starred) for own in found.elts)
    return found if is_plain and isinstance(found, ast.List | ast.Tuple) else None


def axes(scope: Scope, holders: Sequence[ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]) -> list[Axis]:
    """The axes of a function and the classes around it, given outermost first, in the order of an id's parts."""
    found = []
    for node in (node for holder in holders[::-1] for node in holder.decorator_list[::-1]):
        if not isinstance(node, ast.Call) or not ast.unparse(node.func).endswith("mark.parametrize") or not node.args:
            continue
        texts = node.args[0].elts if isinstance(node.args[0], ast.Tuple | ast.List) else node.args[:1]
        names = tuple(re.findall(r"\w+", ",".join(filter(None, map(string, texts)))))
        listing = _listing(scope, node.args[1] if node.args[1:] else keyword(node, "argvalues"))
        items, ids = listing.elts if listing else [], keyword(node, "ids")
        listed = _listing(scope, ids)
        given = listed.elts if listed and len(listed.elts) == len(items) else [ids] * len(items)
        cases = tuple(_numbered([_case(item, names, at, given[at]) for at, item in enumerate(items)]))
        found.append(Axis(node, names, listing, cases))
    return found


def _readings(remaining: Sequence[Axis], text: str) -> Iterator[Choice]:
    if not remaining:
        yield from [] if text else [()]
        return
    for case in remaining[0].cases:
        for own in dict.fromkeys(case.ids):
            if text.startswith(f"{own}-"):
                yield from (((remaining[0], case), *rest) for rest in _readings(remaining[1:], text[len(own) + 1 :]))


def choice(all_axes: Sequence[Axis], parameter: str) -> Choice:
    """The case of each axis that makes up the whole id. It is empty unless exactly one reading fits."""
    readings = list(islice(_readings(all_axes, f"{parameter}-"), 2))
    return readings[0] if len(readings) == 1 else ()


def sure_ids(all_axes: Sequence[Axis], most: int) -> list[str]:
    """Some of the ids that the axes make, or none unless every case's id is certain."""
    if not all_axes or not all(axis.cases and all(case.is_sure for case in axis.cases) for axis in all_axes):
        return []
    ids = [""]
    for axis in all_axes:
        ids = [f"{head}-{case.ids[0]}" for head in ids for case in axis.cases][:most]
    return [own[1:] for own in ids]
