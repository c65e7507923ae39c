"""Skips in the macro that defines a test: Catch2's tags, decorators, and an argument that is a condition."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.exclusions.formats.cpp_skip.bodies import Body, Kind
from bot.exclusions.formats.cpp_skip.reading import Guard, condition_at
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.formats.cpp_skip.style import Style
from bot.exclusions.model import Effect
from bot.exclusions.syntax.cpp import STRING
from bot.exclusions.syntax.text import Span, Splice

NOTE_ABOVE = "Disabled: "

_TAG = re.compile(r"\[(?:\.|!hide|!mayfail|!shouldfail)\]|(?<=\[)\.(?=[^\]])")
_DECORATOR = re.compile(
    r"\s*\*\s*doctest::(skip|may_fail|should_fail)\((?:true)?\)|,\s*\*\s*(?:\w+::)*(disabled)\(\)(?=\s*\))"
)
_TAKES_A_CONDITION = re.compile(r"_SKIP_?(?:COND(?:ITION)?|IF)")
# Hidden cases are also how projects keep benchmarks and tests for other runs apart.
_KEPT_APART = re.compile(r"(?i)bench|perf|stress|manual|integration|slow|long|example|approval|multigpu")
_IS_ABOUT_A_SKIP = re.compile(r"(?i)disabl|enabl|skip|flak")


class Mark(NamedTuple):
    what: str
    splices: tuple[Splice, ...]  # remove it; there are none if a person must
    effect: Effect = Effect.SKIP
    guards: tuple[Guard, ...] = ()
    comments: tuple[Span, ...] = ()  # give its reason


def _arguments(body: Body) -> tuple[Span, ...]:
    brackets = body.code.group(body.start + len(body.macro), "(")
    return body.code.arguments(brackets) if brackets else ()


def _tags(body: Body) -> Iterator[Mark]:
    for literal in list(STRING.finditer(body.code.bare, body.start, body.braces[0]))[1:]:
        for found in _TAG.finditer(body.code.bare, *literal.span()) if literal[1].startswith("[") else ():
            if "fail" in found[0]:
                yield Mark(found[0], ((*found.span(), ""),), Effect.EXPECT_FAILURE)
            elif not _KEPT_APART.search(f"{literal[1]} {body.test} {body.source.path}"):
                yield Mark("[.]", ((*found.span(), ""),))


def _decorators(body: Body) -> Iterator[Mark]:
    for found in _DECORATOR.finditer(body.code.masked, body.start, body.braces[0]):
        source, what = body.source, found[1] or found[2]
        comments = source.comments_above(body.start, "//")
        starts = (at for at, span in enumerate(comments) if _IS_ABOUT_A_SKIP.search(source.words([span], "//")))
        reason = tuple(comments[next(starts, len(comments)) :])
        splices = (*(source.without_lines(*span) for span in reason), (*found.span(), ""))
        yield Mark(f"{what}()", splices, Effect.EXPECT_FAILURE if "fail" in what else Effect.SKIP, comments=reason)


def _condition(scope: Scope) -> Iterator[Mark]:
    """`ACME_TEST_SKIP_IF_F(Suite, Case, condition)` becomes `ACME_TEST_F(Suite, Case)`, if there is such a macro."""
    body, arguments = scope.body, _arguments(scope.body)
    if arguments[2:]:
        plain = _TAKES_A_CONDITION.sub("", body.macro)
        splices = ((body.start, body.start + len(body.macro), plain), (arguments[1][1], arguments[2][1], ""))
        guard = Guard(condition_at(body.code, arguments[2]))
        yield Mark(body.macro, splices if scope.macros(plain, sure=True) else (), guards=(guard,))


def marks(scope: Scope) -> Iterator[Mark]:
    if scope.body.kind is Kind.CATCH2:
        yield from (*_tags(scope.body), *_decorators(scope.body))
    elif _TAKES_A_CONDITION.search(scope.body.macro):
        yield from _condition(scope)


def _hands_name_on(scope: Scope) -> bool:
    """True for doctest's own macro, and for a project's that only hands its last argument to that."""
    own = [macro for macro in scope.macros(scope.body.macro) if "doctest" not in macro.code.source.path.lower()]
    if not own:
        return bool(re.fullmatch(r"(DOCTEST_)?TEST_CASE(_FIXTURE)?", scope.body.macro))
    name = re.escape((own[0].parameters or ("",))[-1])
    return len(re.findall(rf"\b{name}\b", own[0].body)) == 1 and bool(re.search(rf"TEST_CASE\({name}\)", own[0].body))


def skipped_by_doctest(scope: Scope, note: str, style: Style) -> list[Splice]:
    """The splices for `doctest::skip()`, which makes doctest count the case as skipped. The name must come last."""
    body, arguments, source = scope.body, _arguments(scope.body), scope.body.source
    if not arguments or body.code.masked[arguments[-1][0]] != '"' or not _hands_name_on(scope):
        return []
    comment = style.comment(source.indent(body.start), note and NOTE_ABOVE + note)
    return [source.lines_before(body.start, comment), (arguments[-1][1], arguments[-1][1], " * doctest::skip()")]
