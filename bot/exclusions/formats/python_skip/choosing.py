"""Chooses how to write a skip: the narrowest way to say the platform, in a place where the runner obeys it."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import NamedTuple

from bot.exclusions.conditions.truth import ALWAYS
from bot.exclusions.formats.python_skip import helpers, instances, marks, queries, spellings
from bot.exclusions.formats.python_skip.imports import Import
from bot.exclusions.formats.python_skip.sites import Place
from bot.exclusions.formats.python_skip.spellings import Kind, Spelling, kind_of
from bot.exclusions.formats.python_skip.target import Target
from bot.exclusions.model import Effect
from bot.exclusions.syntax.python import keyword
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, Platform, exact

EVERYWHERE = Spelling(ALWAYS, "")
# For each kind of target, what a decorator must have been seen on. One for methods may need their `self`.
_WORKS_ON = {"class": ("class",), "function": ("function", "class"), "method": ("method", "function", "class")}


class Skip(NamedTuple):
    """A skip that can be written."""

    spelling: Spelling
    place: Place
    picks_instance: bool = False


def _parts(platform: Platform) -> list[Platform]:
    features = (Platform(features=(name,)) for name in platform.features)
    return [part for part in (Platform(os=platform.os), Platform(platform.gpu), *features) if part != ALL]


def _may_hold_on_amd(target: Target, spelling: Spelling) -> bool:
    """PyTorch's "cuda" is true on ROCm too, unless the condition looks at the vendor."""
    if spelling.where.certain != exact("cuda") or "torch" not in target.module.source.text:
        return False
    return not re.search(r"(?i)version\.cuda|hip|rocm|nvidia|backend|vendor|is_cuda\(\)", spelling.text)


def _for_part(workspace: Workspace, target: Target, part: Platform) -> list[Spelling]:
    """The ways to say a GPU, a system or a feature, the most customary first."""
    had = {present.module for present in target.bound.values() if present}
    learned = [
        replace(own, is_doubtful=True)
        # `sys.platform` names a system, so no library is worth importing for that.
        if _may_hold_on_amd(target, own) or (part.os and any(new.module not in {"", *had} for new in own.imports))
        else own
        for own in workspace.learned(spellings.learned, target.test.file, part)
        # One GPU is never worth disabling the test on a whole system.
        if not part.gpu or all(platform.gpu for platform in own.where.possible)
    ]
    unused = (*helpers.by_argument(target, part), *helpers.by_helper(target, part))
    options = [*learned, *queries.standard(target.module.scope, part), *unused]
    return sorted((own for own in options if _means_the_same(target, own)), key=lambda own: own.is_doubtful)


def _means_the_same(target: Target, spelling: Spelling) -> bool:
    """False if the test lacks a neighbour's argument or variable, or if the asked instance has another value."""
    test = target.test
    if spelling.value and (test.parameter or test.generated) and not instances.shows(test, spelling.value):
        return False
    return all(spellings.origin(target.module, test.holders, name) == own for name, own in spelling.shared)


def _both(left: Spelling, right: Spelling) -> Spelling:
    text, needs_body = f"{left.text} and {right.text}", left.needs_body or right.needs_body
    imports, value = left.imports + right.imports, left.value or right.value
    return Spelling(left.where & right.where, text, imports, needs_body=needs_body, value=value)


def _options(workspace: Workspace, target: Target, platform: Platform) -> list[Spelling]:
    by_part = [_for_part(workspace, target, part) for part in _parts(platform.plain)]
    conditions = [
        sorted((own for own in options if own.kind is Kind.CONDITION), key=lambda own: own.where.size)[:2]
        for options in by_part
    ]
    joined = [reduce(_both, choice) for choice in product(*conditions)] if by_part[1:] else []
    alone = [own for options in by_part for own in options]
    names_gpu = [own for own in alone if all(where.gpu for where in own.where.possible)]
    return [*joined, *(names_gpu if platform.gpu else alone)] if by_part else [EVERYWHERE]


def _fits_on_case(target: Target) -> bool:
    """True if the instance is one item of a list that only this test has, and the item can take a mark."""
    if len(target.choice) != 1 or target.test.heir or not target.keeps_marks or not target.test.function:
        return False
    axis, case = target.choice[0]
    is_own = axis.decorator in target.test.function.decorator_list and axis.listing in axis.decorator.args
    text = target.module.source.text
    start = target.module.source.at_byte(case.node.lineno, case.node.col_offset)
    is_plain = case.values == (case.node,) or (text[start] == "(" and len(case.values) > 1)
    return is_own and is_plain and case.is_sure and target.module.source.starts_line(start)


def _placed_condition(target: Target, spelling: Spelling) -> Iterator[Skip]:
    test = target.test
    if test.is_instance and not spelling.needs_body and _fits_on_case(target):
        yield Skip(spelling, Place.PARAMETER, picks_instance=True)
    if test.is_instance and target.has_body and target.picker[0]:
        yield Skip(spelling, Place.BODY, picks_instance=True)
    # unittest's decorator wraps a function, so any runner obeys it. On a class it works only for a `TestCase`.
    is_obeyed = target.keeps_marks if target.heeds_marks else bool(test.function or target.is_case)
    if target.has_body and (spelling.needs_body or not is_obeyed):
        yield Skip(spelling, Place.BODY)
    if is_obeyed and not (spelling.needs_body and (spelling.is_doubtful or spelling.value)):
        yield Skip(spelling, Place.DECORATOR)


def _placed_failure(target: Target, spelling: Spelling) -> Iterator[Skip]:
    """The places for an expected failure. A call that ends the test, as `pytest.xfail()` does, would be a skip."""
    test, is_condition = target.test, spelling.kind is Kind.CONDITION
    takes_mark = target.heeds_xfail and target.keeps_marks
    if not is_condition:
        is_mine = spelling.kind is Kind.DECORATOR and spelling.effect is Effect.EXPECT_FAILURE
        if is_mine and test.holders and spelling.only_for in ("", *_WORKS_ON[kind_of(test.holders)]):
            is_kept = takes_mark if spelling.is_mark else test.function or target.is_case
            yield from [Skip(spelling, Place.DECORATOR)] if is_kept else []
        return
    is_safe_at_import = not (spelling.needs_body and (spelling.is_doubtful or spelling.value or spelling.shared))
    on_case = test.is_instance and takes_mark and is_safe_at_import and _fits_on_case(target)
    if on_case and not (spelling.needs_body and target.can_mark_itself):
        yield Skip(spelling, Place.PARAMETER, picks_instance=True)
    if target.can_mark_itself and test.is_instance and target.picker[0]:
        yield Skip(spelling, Place.BODY, picks_instance=True)
    if target.can_mark_itself and (spelling.needs_body or not takes_mark):
        yield Skip(spelling, Place.BODY)
    if is_safe_at_import and not test.holders:
        yield from [Skip(spelling, Place.PYTESTMARK)] if target.heeds_xfail else []
    elif is_safe_at_import and (takes_mark if target.heeds_xfail else _has_unittest_form(target, spelling)):
        yield Skip(spelling, Place.DECORATOR)


def _has_unittest_form(target: Target, spelling: Spelling) -> bool:
    """unittest's own decorator takes no condition, and has no effect on a function outside a `TestCase`."""
    is_method = bool(target.test.function and target.test.classes) and target.is_case is not False
    return is_method and not target.test.generated and bool(target.fails_if or not spelling.text)


def decorator_for(target: Target, spelling: Spelling) -> ast.Call | None:
    """The test's own decorator that can take the spelling's keyword."""
    head, _, rest = spelling.text.partition("(")
    for node in target.test.holders[-1].decorator_list:
        if isinstance(node, ast.Call) and ast.unparse(node.func) == head and all(own.arg for own in node.keywords):
            return node if marks.exclusion_keyword(node) or not keyword(node, rest.partition("=")[0]) else None
    return None


def _placed(target: Target, spelling: Spelling) -> Iterator[Skip]:
    """The places in which the spelling stops this test, the best first."""
    test, is_obeyed = target.test, target.heeds_marks or not spelling.is_mark
    if target.expects_failure:
        yield from _placed_failure(target, spelling)
    elif spelling.effect is not Effect.SKIP:
        return
    elif not test.holders:
        if spelling.kind is Kind.CONDITION or (spelling.is_mark and not spelling.only_for and is_obeyed):
            yield Skip(spelling, Place.PYTESTMARK if target.heeds_marks else Place.BODY)
    elif spelling.kind is Kind.CONDITION:
        yield from _placed_condition(target, spelling)
    elif spelling.kind is Kind.KEYWORD:
        yield from [Skip(spelling, Place.KEYWORD)] if decorator_for(target, spelling) else []
    elif spelling.kind is Kind.CALL:
        yield from [Skip(spelling, Place.BODY)] if target.has_body and is_obeyed else []
    elif is_obeyed and spelling.only_for in ("", *_WORKS_ON[kind_of(test.holders)]):
        is_kept = target.keeps_marks if spelling.is_mark else test.function or target.is_case
        yield from [Skip(spelling, Place.DECORATOR)] if is_kept else []


def runner_import(target: Target, skip: Skip) -> tuple[Import, ...]:
    """The import of the standard skip that goes with a condition."""
    if skip.spelling.kind is not Kind.CONDITION or (skip.place is Place.BODY and target.case):
        return ()
    if target.expects_failure:
        is_own = not target.heeds_xfail and skip.spelling.text
        return () if is_own else (Import("", "pytest" if target.heeds_xfail else "unittest"),)
    return (Import("", "pytest" if target.heeds_marks else "unittest"),)


def imports_of(target: Target, skip: Skip) -> tuple[Import, ...]:
    picker = target.picker[1] if skip.picks_instance and skip.place is Place.BODY else ()
    return tuple(dict.fromkeys((*skip.spelling.imports, *runner_import(target, skip), *picker)))


def narrowest(workspace: Workspace, target: Target, platform: Platform) -> Skip | None:
    """The skip that takes least besides the asked test on the asked platform. The more customary one wins a tie."""
    placed = (skip for own in _options(workspace, target, platform) for skip in _placed(target, own))
    usable = [
        skip
        for skip in placed
        if all(target.can_use(needed, in_body=skip.place is Place.BODY) for needed in imports_of(target, skip))
    ]
    if target.expects_failure and target.test.is_instance:
        # A mark on every instance would fail the others when it is strict, and hide their failures when it is not.
        usable = [skip for skip in usable if skip.picks_instance]
    return min(usable, key=lambda skip: (skip.spelling.where.size, not skip.picks_instance), default=None)
