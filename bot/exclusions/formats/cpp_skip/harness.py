"""Tells apart the test frameworks whose cases a `TEST_CASE` macro defines, because each skips in its own way."""

from enum import Enum, auto

from bot.exclusions.discovery.catch2 import is_boost
from bot.exclusions.formats.cpp_skip.scope import Scope


class Harness(Enum):
    CATCH2 = auto()
    DOCTEST = auto()
    BOOST = auto()
    OWN = auto()  # the project's own, of which nothing is known but that a case can return


def harness_of(scope: Scope) -> Harness:
    body, included = scope.body, " ".join(include.name.lower() for include in scope.includes)
    if is_boost(body.macro):
        return Harness.BOOST
    if "doctest" in included:
        return Harness.DOCTEST
    is_quoted = '"' in body.code.masked[body.start : body.braces[0]]
    return Harness.CATCH2 if "catch" in included or (is_quoted and not scope.macros(body.macro)) else Harness.OWN
