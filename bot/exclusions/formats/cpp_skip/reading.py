"""Finds the statements that end a test early, and the conditions around them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bot.exclusions.conditions.cpp import CPP, value_in
from bot.exclusions.conditions.expression import And, Compare, Expr, Flag, Not, Operator, Or, joined, opaque
from bot.exclusions.conditions.preprocessor import PREPROCESSOR
from bot.exclusions.formats.cpp_skip.bodies import Kind
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.syntax.cpp import STRING, Branch, Code, Directive, fragment, string_literal
from bot.exclusions.syntax.cpp_outline import Macro
from bot.exclusions.syntax.cpp_statements import (
    Block,
    Call,
    If,
    Statement,
    Variable,
    block,
    call_in,
    inside,
    variable_in,
)
from bot.exclusions.syntax.text import Span

MAX_NESTING = 4  # of macros
MAX_EXPANSION = 5000  # characters

SKIP_WORDS = re.compile(r"(?i)skip|known_?fail|xfail|disable|unsupported|not[ _]run")
_HINTS = ("skip", "known_fail", "knownfail", "xfail", "disable", "unsupported", "return", "exit")
_BUILT_IN = ("GTEST_SKIP", "GTEST_SKIP_", "SKIP")
_LEAVES = re.compile(r"(?:return|(?:std::)?exit)\b ?\(?(|0|77|EXIT_SUCCESS|\w*(?i:skip)\w*)\)? ?;")
_PRINTS = re.compile(
    r"(?:\w*::)*(?:f?printf|f?puts|print(?:ln)?|cout|cerr|clog|WARN|INFO|\w*MESSAGE|SUCCEED|\w*LOG\w*|\w*(?i:skip)\w*)\s*[(<]"
)
_REMARK = re.compile(r"//\s*(?i:skip(?:ped)?|disabled):")
_THROWS = re.compile(r"throw\s+(?:\w*::)*\w*(?i:skip)\w*\s*[({]")
_CHECKS = re.compile(r"\b(?:EXPECT_|ASSERT_|REQUIRE|CHECK\b|assert\b)")
_INVERTS = re.compile(r"(?i)(?:^|_)(?:unless|not|no|non|only|except|requires?|without)(?:_|$)")


class Guard(NamedTuple):
    condition: Expr
    is_macro: bool = False  # it is the preprocessor's
    spans_directives: bool = False  # it joins the conditions of an `#if` and an `#elif`


@dataclass(frozen=True)
class Skip:
    span: Span  # the statements that report the skip and leave
    guards: tuple[Guard, ...] = ()
    parents: tuple[If | Block, ...] = ()  # outermost first
    variables: tuple[Variable, ...] = ()  # those that are declared before it
    call: Call | None = None  # of a project's macro that has a condition of its own
    guessed: tuple[Guard, ...] = ()  # what the macro's name and arguments suggest, in place of `inner`
    inner: tuple[Guard, ...] = ()  # the conditions inside the macro
    is_silent: bool = False  # a bare `return`

    @property
    def own_variables(self) -> list[Variable]:
        """The variables of the test itself, without those of a macro's expansion."""
        return [variable for variable in self.variables if variable.span != (0, 0)]


def directive_condition(code: Code, directive: Directive) -> Expr:
    start, end = directive.argument
    condition = PREPROCESSOR.parse(code.bare[start:end].replace("\\\r", "  "), start)
    return Not(condition) if directive.name.endswith("ndef") else condition


def branch_condition(code: Code, branch: Branch) -> Expr:
    earlier: list[Expr] = [Not(directive_condition(code, directive)) for directive in branch.chain[: branch.at]]
    own = branch.chain[branch.at]
    return joined(And, earlier if own.name == "else" and earlier else [*earlier, directive_condition(code, own)])


def branch_guard(code: Code, branch: Branch) -> Guard:
    directives = branch.at + (branch.chain[branch.at].name != "else")
    return Guard(branch_condition(code, branch), is_macro=True, spans_directives=directives > 1)


def condition_at(code: Code, span: Span) -> Expr:
    return CPP.parse(code.bare[slice(*span)], span[0])


def _expanded(macro: Macro, arguments: Sequence[str]) -> str:
    values = dict(zip(macro.parameters or (), arguments, strict=False))
    if macro.parameters and macro.parameters[-1] == "...":
        values["__VA_ARGS__"] = ", ".join(arguments[len(macro.parameters) - 1 :])

    def substituted(found: re.Match[str]) -> str:
        if found["name"] not in values:
            return found[0]
        return string_literal(values[found["name"]]) if found["quote"] else values[found["name"]]

    text = re.sub(rf"{STRING.pattern}|(?P<quote>(?<!#)#\s*)?(?P<name>\w+)", substituted, macro.body)
    return re.sub(r"^do\b(.*)while ?\((?:0|false)\);?$", r"\1", text)[:MAX_EXPANSION]


def argument_condition(text: str, span: Span = (0, 0)) -> Expr:
    """The meaning of a macro's argument that names a platform, such as `"gfx90a"` or `Backend::Hip`."""
    value = value_in(text)
    return opaque(text, span) if value is None else Compare("", Operator.EQUALS, value, text=text, span=span)


def is_message(text: str) -> bool:
    return text.startswith('"') and (" " in text or not re.search(r"\d|^.(?i:win|linux|mac|cuda|hip|rocm)", text))


def _guessed(code: Code, call: Call) -> tuple[Guard, ...]:
    """The condition that a macro's name and arguments suggest."""
    arguments = [span for span in call.arguments if not is_message(code.text(span))]
    if _INVERTS.search(call.name):
        return ()
    if not arguments:
        name = re.split(r"(?i)skip(?:_test)?|known_?failure|disabled?", call.name)[-1]
        return (Guard(Flag(name, text=call.name)),) if name else ()
    if re.search(r"(?i)(?:if|when)$", call.name):
        return (Guard(condition_at(code, arguments[0])),)
    if re.search(r"(?i)_(?:on|for)(?:_|$)", call.name):
        return (Guard(joined(Or, [argument_condition(code.text(span), span) for span in arguments])),)
    return ()


def _may_leave(code: Code, span: Span) -> bool:
    """A quick test that spares most code the parsing. Some suites have `RETURN_IF_SKIP` in every test."""
    text = code.masked[slice(*span)].lower().replace("return_if_skip", "")
    return any(hint in text for hint in _HINTS)


class Reader:
    def __init__(self, scope: Scope, code: Code, depth: int = 0) -> None:
        self._scope, self._code, self._depth = scope, code, depth

    def skips(self, body: Block) -> Iterator[Skip]:
        for skip in self._walk(body, Skip(body.span)):
            before = self._code.masked[body.span[0] : skip.span[0]]
            # A skip at the end of a test that returns when it has done its work means that no way to do it was found.
            is_fallback = not skip.guards and not skip.inner and "return;" in before
            if not is_fallback and not (skip.is_silent and _CHECKS.search(before)):
                branches = self._code.branches_around(skip.span[0])
                guards = (branch_guard(self._code, branch) for branch in branches if branch.span[0] > body.span[0])
                yield replace(skip, guards=(*guards, *skip.guards))

    def _walk(self, holder: Statement, around: Skip) -> Iterator[Skip]:
        statements = inside(holder)
        around = replace(around, parents=(*around.parents, holder)) if isinstance(holder, Block) else around
        last = max((at for at, own in enumerate(statements) if _may_leave(self._code, own.span)), default=-1)
        for at, statement in enumerate(statements[: last + 1]):
            if isinstance(statement, Block):
                yield from self._walk(statement, around)
            elif isinstance(statement, If):
                yield from self._branches(statement, around)
            elif variable := variable_in(self._code, statement):
                around = replace(around, variables=(*around.variables, variable))
            elif _may_leave(self._code, statement.span):
                yield from self._leaving(statements, at, around)

    def _branches(self, statement: If, around: Skip) -> Iterator[Skip]:
        if not _may_leave(self._code, statement.span):
            return
        condition = condition_at(self._code, statement.condition)
        for branch, guard in ((statement.then, condition), (statement.otherwise, Not(condition))):
            if branch:
                guards, parents = (*around.guards, Guard(guard)), (*around.parents, statement)
                yield from self._walk(branch, replace(around, guards=guards, parents=parents))

    def _leaving(self, statements: Sequence[Statement], at: int, around: Skip) -> Iterator[Skip]:
        code, statement = self._code, statements[at]
        if _THROWS.match(code.masked, statement.span[0]):
            yield replace(around, span=statement.span)
            return
        if not (call := call_in(code, statement)) and not code.masked.startswith("return", statement.span[0]):
            return
        if leaves := _LEAVES.fullmatch(code.text(statement.span)):
            first = at
            while first and self._announces(statements[first - 1], statement):
                first -= 1
            if (
                first == at
                and at
                and any(self._leaving(statements, at - 1, around))
                and self._is_beside(statements[at - 1], statement)
            ):
                return
            span = statements[first].span[0], statement.span[1]
            remark = code.source.rest_of_line(span[1]).strip()
            is_silent = not SKIP_WORDS.search(code.text(span)) and leaves[1] != "77" and not _REMARK.match(remark)
            # A silent return ends a test that ran, unless it is all that its `if` does.
            if not is_silent or (first == 0 and self._scope.body.kind is not Kind.SET_UP):
                yield replace(around, span=span, is_silent=is_silent)
        elif call and call.name in _BUILT_IN and not (call.name == "SKIP" and self._scope.body.kind is Kind.MAIN):
            following = statements[at + 1 : at + 2]
            needless = [
                own for own in following if code.text(own.span) == "return;" and self._is_beside(own, statement)
            ]
            yield replace(around, span=(statement.span[0], (needless or [statement])[0].span[1]))
        elif call and SKIP_WORDS.search(call.name) and self._depth < MAX_NESTING:
            yield from self._through(call, replace(around, span=statement.span))

    def _is_beside(self, one: Statement, other: Statement) -> bool:
        return self._code.branches_around(one.span[0]) == self._code.branches_around(other.span[0])

    def _announces(self, statement: Statement, leaving: Statement) -> bool:
        """True for a statement that only prints, just before one that leaves."""
        if not _PRINTS.match(self._code.masked, statement.span[0]) or not self._is_beside(statement, leaving):
            return False
        return not any(self._leaving([statement], 0, Skip(statement.span)))

    def _through(self, call: Call, skip: Skip) -> Iterator[Skip]:
        """The skips inside a project's macro or helper."""
        macros = self._scope.macros(call.name) or self._as_macros(call.name)
        if any("IsSkipped" in macro.body for macro in macros):
            return  # it passes on a skip that a helper has made
        arguments, guessed = [self._code.text(span) for span in call.arguments], _guessed(self._code, call)
        if not macros and guessed and call.name.isupper():
            yield replace(skip, call=call, inner=guessed)
        for macro in macros:
            code = fragment(f"{{{_expanded(macro, arguments)};}}")
            branches = macro.code.branches_around(macro.start)
            outer = tuple(branch_guard(macro.code, branch) for branch in branches)
            for found in Reader(self._scope, code, self._depth + 1).skips(block(code, (0, len(code.masked)))):
                inner, variables = (
                    (*outer, *found.guards, *found.inner),
                    (*skip.variables, *(own._replace(span=(0, 0)) for own in found.variables)),
                )
                yield replace(
                    skip,
                    call=call if inner else None,
                    inner=inner,
                    guessed=guessed if inner else (),
                    variables=variables,
                )

    def _as_macros(self, name: str) -> list[Macro]:
        """A helper function, where a skip in it stops the test: Catch2's throws, and SetUp need not return."""
        macros = []
        for found in self._scope.declarations(name):
            if found.body and found.parameters:
                text = found.code.text(found.body)
                stops = r"\bSKIP ?\(|\bexit ?\(" + ("|GTEST_SKIP" if self._scope.body.kind is Kind.SET_UP else "")
                names = (
                    re.findall(r"\w+", found.code.text(span))[-1:] for span in found.code.arguments(found.parameters)
                )
                if re.search(stops, text) and "return" not in text:
                    macros.append(Macro(name, tuple("".join(own) for own in names), text, found.code, found.start))
        return macros


def skips_in(scope: Scope) -> list[Skip]:
    body = scope.body
    return list(Reader(scope, body.code).skips(body.block)) if _may_leave(body.code, body.braces) else []
