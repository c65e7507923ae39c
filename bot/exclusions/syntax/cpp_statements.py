"""The statements of a C++ function. Only `if` and plain blocks are taken apart; directives are not seen."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from bot.exclusions.syntax.cpp import Code
from bot.exclusions.syntax.text import Span

_IF = re.compile(r"if\b(?:\s*constexpr\b)?")
_ELSE = re.compile(r"else\b")
_END = re.compile(r"[;({\[]")
_CALL = re.compile(r"(?:::)?(?:\w+::|this->)*(\w+)\s*(?=\(|;|$)")
_HEAD_OF_BLOCK = re.compile(r"(?:for|while|switch|catch|[A-Z][A-Z_\d]+)\s*\(|(?:try|do)\b")
_DECLARATION = re.compile(
    r"(?!(?:return|else|throw|delete|using|goto)\b)(?:[\w:]++(?:<[^;=()]*>)?[\s*&]++)+([A-Za-z_]\w*)\s*(?:=(?!=)|(?=[{(;]))"
)


@dataclass(frozen=True)
class Statement:
    span: Span


@dataclass(frozen=True)
class Block(Statement):
    statements: tuple[Statement, ...]


@dataclass(frozen=True)
class If(Statement):
    condition: Span  # without its brackets, and without a statement before it
    then: Statement
    otherwise: Statement | None


class Call(NamedTuple):
    """A statement that begins with a name, such as `SKIP_IF(x) << "why";` or `SKIP_ON_WINDOWS;`."""

    name: str
    arguments: tuple[Span, ...]
    end: int


class Variable(NamedTuple):
    name: str
    value: str  # empty unless it follows `=`
    span: Span


def block(code: Code, braces: Span) -> Block:
    statements, position, end = [], braces[0] + 1, braces[1] - 1
    while (position := code.next_code(position)) < end:
        statements.append(_statement(code, position, end))
        position = statements[-1].span[1]
    return Block(braces, tuple(statements))


def _statement(code: Code, start: int, limit: int) -> Statement:
    if start >= limit:
        return Statement((limit, limit))
    if (braces := code.group(start, "{")) and braces[1] <= limit:
        return block(code, braces)
    if (keyword := _IF.match(code.masked, start)) and (brackets := code.group(keyword.end(), "(")):
        then = _statement(code, code.next_code(brackets[1]), limit)
        following = _ELSE.match(code.masked, code.next_code(then.span[1]), limit)
        otherwise = _statement(code, code.next_code(following.end()), limit) if following else None
        has_lambda = "[" in code.masked[slice(*brackets)]
        begins = max(brackets[0], -1 if has_lambda else code.masked.rfind(";", *brackets)) + 1
        return If((start, (otherwise or then).span[1]), (begins, brackets[1] - 1), then, otherwise)
    position, has_block = start, _HEAD_OF_BLOCK.match(code.masked, start)
    while found := _END.search(code.masked, position, limit):
        position = code.closers.get(found.start(), found.end())
        if found[0] == ";" or (has_block and (found[0] == "{" or _lacks_semicolon(code, start, position))):
            return Statement((start, min(position, limit)))
    return Statement((start, start + len(code.masked[start:limit].rstrip())))


def _lacks_semicolon(code: Code, start: int, end: int) -> bool:
    """True after a macro's call that is a whole statement by itself."""
    following = code.masked[code.next_code(end) :][:1]
    return code.masked[start].isupper() and (following.isalpha() or following == "_")


def inside(statement: Statement) -> tuple[Statement, ...]:
    return statement.statements if isinstance(statement, Block) else (statement,)


def call_in(code: Code, statement: Statement) -> Call | None:
    if type(statement) is not Statement or not (found := _CALL.match(code.masked, *statement.span)):
        return None
    brackets = code.group(found.end(), "(")
    return Call(found[1], code.arguments(brackets), brackets[1]) if brackets else Call(found[1], (), found.end())


def variable_in(code: Code, statement: Statement) -> Variable | None:
    """Return the local variable that a statement declares."""
    if type(statement) is not Statement or not (found := _DECLARATION.match(code.masked, *statement.span)):
        return None
    value = code.text((found.end(), statement.span[1] - 1)) if found[0].endswith("=") else ""
    return Variable(found[1], value, statement.span)
