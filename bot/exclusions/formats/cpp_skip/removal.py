"""Takes a skip out of a test, with the `if`, the `#if` and the variables that were there only for it."""

import re
from collections.abc import Callable, Iterator, Sequence

from bot.exclusions.conditions.expression import And, Expr, Not, Or
from bot.exclusions.formats.cpp_skip.bodies import Body
from bot.exclusions.formats.cpp_skip.reading import Skip
from bot.exclusions.formats.cpp_skip.style import Style
from bot.exclusions.syntax.cpp import Branch, Code
from bot.exclusions.syntax.cpp_statements import Block, If, call_in, inside, variable_in
from bot.exclusions.syntax.text import SourceText, Span, Splice

_FILLS = re.compile(r"(?:\w+\()*(?:hip|cuda)GetDevice\w*\(&")


def _is_alone(code: Code, span: Span, within: Span) -> bool:
    """True if only comments and space surround the span."""
    return not (code.bare[within[0] : span[0]] + code.bare[span[1] : within[1]]).strip()


def _with_variables(body: Body, span: Span, holder: Block) -> Span:
    """The span with the declarations just before it that nothing else uses, because compilers warn of those."""
    code, (start, end) = body.code, span
    before = [statement for statement in holder.statements if statement.span[1] <= start]
    reached = start
    for statement in reversed(before):
        variable = variable_in(code, statement)
        if code.bare[statement.span[1] : reached].strip():
            break
        reached = statement.span[0]
        if not variable and call_in(code, statement) and _FILLS.match(code.masked, reached):
            continue
        name = re.compile(rf"\b{variable.name}\b") if variable else None
        if (
            not name
            or not name.search(code.masked, statement.span[1], end)
            or name.search(code.bare, end, holder.span[1])
        ):
            break
        start = reached
    return start, end


def _around(body: Body, span: Span) -> Branch | None:
    """The branch of an `#if` inside the test that holds nothing but the span."""
    branches = [branch for branch in body.code.branches_around(span[0]) if branch.span[0] > body.braces[0]]
    return branches[-1] if branches and _is_alone(body.code, span, branches[-1].span) else None


def extent(body: Body, skip: Skip) -> tuple[Span, If | Branch | None]:
    """All that is there only for the skip, and the `if` or `#if` that chooses between that and other code.

    There is no such choice to undo once the skip has a condition of its own.
    """
    code, span, has_condition = body.code, skip.span, bool(skip.inner)
    statement = span  # the last span that a block held, so that it can go without leaving a gap
    for parent in reversed(skip.parents):
        if isinstance(parent, If):
            if parent.otherwise and has_condition:
                return span if parent.otherwise.span == span else statement, None
            if parent.otherwise:
                return span, parent
            span, has_condition = parent.span, True
            continue
        span = _with_variables(body, span, parent)
        while branch := _around(body, span):
            if len(branch.chain) > 2:
                return span, None if has_condition else branch
            span, has_condition = _with_variables(body, (branch.chain[0].start, branch.chain[1].end), parent), True
        if parent.span == body.braces or not _is_alone(code, span, (parent.span[0] + 1, parent.span[1] - 1)):
            break
        statement, span = span, parent.span
    return span, None


def comments_of(source: SourceText, span: Span) -> list[Span]:
    """The comment lines above a span. A mark for a tool is not about the skip."""
    above = source.comments_above(span[0], "//") if source.starts_line(span[0]) else []
    return [own for own in above if not re.search(r"clang-format|NOLINT(?:BEGIN|END)", source.text[slice(*own)])]


def _cut(body: Body, span: Span) -> list[Splice]:
    """Removes the span with its comments, and a blank line that would be left at the top or beside another."""
    source, code, (start, end) = body.source, body.code, span
    if not source.starts_line(start) or code.bare[end : source.line_end(end)].strip():
        return [(start, end + len(source.rest_of_line(end)) - len(source.rest_of_line(end).lstrip()), "")]
    comments = comments_of(source, span)
    first = source.line_start(min([start, *(own[0] for own in comments)]))
    previous, following = source.rest_of_line(source.line_start(first - 1)).strip(), source.next_line(end)
    is_spare = not source.rest_of_line(following).strip() and (not previous or previous.endswith("{"))
    return [
        *(source.without_lines(*own) for own in comments),
        source.without_lines(start, following if is_spare else end),
    ]


def _without_branch(body: Body, branch: Branch) -> list[Splice] | None:
    source, chain, at = body.source, branch.chain, branch.at
    own = source.without_lines(chain[at].start, source.line_start(chain[at + 1].start) - 1 - (source.newline == "\r\n"))
    if len(chain) == 3 and chain[1].name == "else":
        return [own, *(source.without_lines(directive.start, directive.end) for directive in chain)]
    if chain[at].name == "else":
        return None
    keyword = source.text.index("el", chain[1].start)
    return [own] if at else [own, (keyword, keyword + 2, "")]


def _without_arm(body: Body, span: Span, statement: If, skip: Skip) -> list[Splice] | None:
    """Leaves the other arm of an `if` to run always."""
    source, otherwise = body.source, statement.otherwise
    is_first = statement.then.span[0] <= span[0] < statement.then.span[1]
    kept = otherwise if is_first else statement.then
    if not kept or any(statement.span[0] < own.start < statement.span[1] for own in body.code.directives):
        return None
    is_chained = any(isinstance(parent, If) and parent.otherwise == statement for parent in skip.parents)
    if not isinstance(kept, Block) or is_chained or not inside(kept) or 'R"' in source.text[slice(*kept.span)]:
        return [(*statement.span, source.text[slice(*kept.span)])]
    outer, inner = source.indent(statement.span[0]), source.indent(kept.statements[0].span[0])
    text = source.text[kept.span[0] + 1 : kept.span[1] - 1].strip().replace(f"\n{inner}", f"\n{outer}")
    return [(*statement.span, text)]


def _joined_again(body: Body, splices: Sequence[Splice], style: Style) -> list[Splice]:
    """Puts a body that is left empty, or with one short statement, on one line if the formatter would."""
    source, (start, end) = body.source, body.braces
    rest = SourceText("", source.text[:end]).spliced(*splices)[start + 1 : -1].strip()
    head = len(source.text[:start].rstrip())
    line = source.text[source.line_start(head) : head] + f" {{ {rest} }}"
    is_short = style.joins_functions and style.limit and style.fits(line) and re.fullmatch(r"[^;\n#/{]*;", rest)
    if source.starts_line(start) != style.wraps_functions or (rest and not is_short):
        return list(splices)
    if style.wraps_functions:
        is_bare = is_short and source.text[head - 1] == ")" and body.code.bare[head - 1] == ")"
        return [(head, end, f" {{ {rest} }}")] if is_bare else list(splices)
    return [(start + 1, end - 1, f" {rest} " if rest else "")]


def without_skip(body: Body, skip: Skip, style: Style) -> list[Splice] | None:
    """The splices that remove the skip, or None if that takes more than deleting code."""
    span, fork = extent(body, skip)
    if isinstance(fork, Branch):
        return _without_branch(body, fork)
    if fork:
        return _without_arm(body, span, fork, skip)
    for parent in skip.parents:
        if isinstance(parent, If) and parent.otherwise and parent.otherwise.span == span:
            return [(parent.then.span[1], span[1], "")]
        if isinstance(parent, If) and parent.then.span == span:
            return None
    return _joined_again(body, _cut(body, span), style)


def alternatives(condition: Expr, *, holds: bool = True) -> Iterator[tuple[Sequence[Expr], bool]]:
    """The lists of operands of which any one makes a skip happen, and the value that it must have for that."""
    if isinstance(condition, Not):
        yield from alternatives(condition.operand, holds=not holds)
    elif isinstance(condition, And | Or):
        if isinstance(condition, Or) == holds:
            yield condition.parts, holds
        for part in condition.parts:
            yield from alternatives(part, holds=holds)


def without_operands(code: Code, spans: Sequence[Span], drops: Callable[[int], bool], style: Style) -> list[Splice]:
    """Removes some operands of a list with their separators. It removes none if none would be left."""
    kept = [at for at in range(len(spans)) if not drops(at)]
    if not kept or len(kept) == len(spans):
        return []
    source, start, end = code.source, spans[0][0], spans[-1][1]
    pieces = [source.text[spans[at - 1][1] if at != kept[0] else spans[at][0] : spans[at][1]] for at in kept]
    text = "".join(pieces)
    flat = re.sub(r"\s*\\?\r?\n\s*", " ", text)
    line = source.text[source.line_start(start) : start] + flat + source.rest_of_line(end)
    return [(start, end, flat if style.limit and style.fits(line) and "//" not in text else text)]
