"""Takes a skip out of a Python file, or one alternative out of its condition."""

import ast
import re
from collections.abc import Sequence

from bot.exclusions.discovery.python_module import Module
from bot.exclusions.formats.python_skip import imports, xfails
from bot.exclusions.formats.python_skip.guards import Term
from bot.exclusions.formats.python_skip.machines import word_of
from bot.exclusions.formats.python_skip.marks import exclusion_keyword
from bot.exclusions.formats.python_skip.sites import SET_UPS, Place, Site
from bot.exclusions.formats.python_skip.style import Style, restyled
from bot.exclusions.syntax.brackets import Brackets, without_comment_above
from bot.exclusions.syntax.python import arguments, keyword, span
from bot.exclusions.syntax.text import SourceText, Span, Splice

# These begin a reason that is too long for the end of its decorator's line.
NOTE_ABOVE, FAILURE_ABOVE = "Disabled: ", "Expected to fail: "

_IS_ABOUT_A_SKIP = re.compile(r"(?i)skip|disabl|flak|fail|enable|broken|hang|crash|todo|fixme|issue|bug|https?:|#\d")


def comments_of(source: SourceText, start: int, *, is_first: bool) -> list[Span]:
    """The comments that explain a skip. Above a test's first line, one may as well be about the test."""
    comments = source.comments_above(start)
    ours = [at for at, own in enumerate(comments) if source.words([own]).startswith((NOTE_ABOVE, FAILURE_ABOVE))]
    if ours or not is_first:
        return comments[ours[-1] :] if ours else comments
    return comments if _IS_ABOUT_A_SKIP.search(source.words(comments)) else []


def _is_blank(source: SourceText, offset: int) -> bool:
    return 0 <= offset < len(source.text) and not source.rest_of_line(source.line_start(offset)).strip()


def _without_lines(source: SourceText, start: int, end: int, *, opens_block: bool = False, gap: int = 1) -> Splice:
    """Drops the lines, and the blank lines that would be left over."""
    is_apart = opens_block or _is_blank(source, source.line_start(start) - 1)
    for _ in range(gap if is_apart else 0):
        end = source.next_line(end) if _is_blank(source, source.next_line(end)) else end
    return source.without_lines(start, end)


def _head(module: Module, site: Site, node: ast.AST) -> Span:
    """The text that is formatted as one piece and holds the node: a decorator, an assignment or the head of an `if`."""
    source = module.source
    for holder in site.around[1:]:
        if isinstance(holder, ast.If) and node in ast.walk(holder.test):
            end = span(source, holder.test)[1]
            return span(source, holder)[0], source.text.index(":", end) + 1
    if site.statement:
        return span(source, site.statement)
    start, end = span(source, site.case[0].decorator if site.case else site.node)
    return source.text.rindex("@", 0, start), end


def _edited(module: Module, site: Site, node: ast.expr, splices: list[Splice], style: Style) -> str:
    source, (start, end) = module.source, _head(module, site, node)
    text = source.spliced(*splices)
    if not all(start <= first and last <= end for first, last, _ in splices):
        return text
    return restyled(source, start, end, text[start : end + len(text) - len(source.text)], style)


def _items(source: SourceText, holder: ast.expr, items: list[ast.expr]) -> Brackets:
    start, end = span(source, holder)
    return Brackets(source, start + 1, end - 1, tuple(span(source, item) for item in items))


def without_choice(module: Module, site: Site, choice: ast.expr, style: Style) -> str | None:
    """The file without one operand of an `or`, one item of an `in`, or one of a decorator's devices."""
    source = module.source
    roots = [site.node, *(own.test for own in site.around if isinstance(own, ast.If))]
    for node in (node for root in roots for node in ast.walk(root)):
        match node:
            case ast.BoolOp(operator, operands) if choice in operands:
                rest = [own for own in operands if own is not choice]
                texts = [f"({ast.unparse(own)})" if isinstance(own, ast.IfExp) else _text(source, own) for own in rest]
                word = " or " if isinstance(operator, ast.Or) else " and "
                grouped = [
                    f"({text})" if isinstance(own, ast.BoolOp) and rest[1:] else text
                    for own, text in zip(rest, texts, strict=True)
                ]
                return _edited(module, site, node, [(*span(source, node), word.join(grouped))], style)
            case ast.Compare(left, [test], [ast.List(items) | ast.Tuple(items) | ast.Set(items) as listed]) if (
                choice in items
            ):
                splices = _items(source, listed, items).remove(items.index(choice))
                if len(items) == 2:
                    kept, sign = items[items[0] is choice], "==" if isinstance(test, ast.In) else "!="
                    splices = [(*span(source, node), f"{_text(source, left)} {sign} {_text(source, kept)}")]
                return _edited(module, site, node, splices, style)
            case ast.keyword(_, ast.List(items) | ast.Tuple(items) as listed) if choice in items:
                return _edited(module, site, listed, _items(source, listed, items).remove(items.index(choice)), style)
            case ast.Call(_, arguments) if choice in arguments:
                return _edited(
                    module, site, node, _items(source, node, arguments).remove(arguments.index(choice)), style
                )
    return None


def _text(source: SourceText, node: ast.expr) -> str:
    own = source.text[slice(*span(source, node))]
    return ast.unparse(node) if "\n" in own else own


def _without_statement(source: SourceText, site: Site) -> str | None:
    """Drops the skip with each `if` that holds nothing else. It is None where the rest cannot stand by itself."""
    assert site.statement
    gone, around = site.statement, [*site.around]
    while (
        isinstance(parent := around[-1], ast.If)
        and gone in parent.body
        and all(map(_only_reports, _rest(parent, gone)))
    ):
        gone = parent
        around.pop()
    start, end = span(source, gone)
    block: list[ast.stmt] = next(own for name in ("body", "orelse") if gone in (own := getattr(parent, name, [])))
    is_elif = source.text.startswith("elif", start)
    if isinstance(gone, ast.If) and gone.orelse:
        following = span(source, gone.orelse[0])[0]
        if not source.text.startswith("elif", following):
            return None
        return source.spliced((start, following if is_elif else following + len("el"), ""))
    if not source.starts_line(start) or source.rest_of_line(end).strip()[:1] not in ("", "#"):
        return None
    if len(block) == 1 and not is_elif:
        if not isinstance(parent, ast.FunctionDef) or parent.name not in SET_UPS or parent.decorator_list:
            return None
        return source.spliced(_without_lines(source, *span(source, parent), gap=2))
    comments = comments_of(source, start, is_first=True)
    opens_block = gone is block[0] and not is_elif
    return source.spliced(_without_lines(source, comments[0][0] if comments else start, end, opens_block=opens_block))


def _rest(parent: ast.If, gone: ast.stmt) -> list[ast.stmt]:
    return [own for own in parent.body if own is not gone]


def _only_reports(statement: ast.stmt) -> bool:
    """True for what is written beside a skip: a `return` after it, or its message."""
    is_call = isinstance(statement, ast.Expr) and ast.unparse(statement).startswith("print(")
    is_text = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.JoinedStr | ast.Constant)
    return (
        is_call
        or (is_text and bool(re.match("reason|msg|message", ast.unparse(statement))))
        or isinstance(statement, ast.Return)
    )


def _without_mark(module: Module, site: Site, listed: ast.expr, style: Style) -> str:
    """The file without one of several marks. The last one that is left needs no list."""
    assert isinstance(listed, ast.List | ast.Tuple)
    source, marks = module.source, listed.elts
    splices = _items(source, listed, marks).remove(marks.index(site.node))
    if len(marks) == 2 and not isinstance(kept := marks[marks[0] is site.node], ast.Starred):
        splices = [(*span(source, listed), source.text[slice(*span(source, kept))])]
    return _edited(module, site, listed, splices, style)


def _without_parameter_mark(module: Module, site: Site, style: Style) -> str:
    assert site.case
    source, (axis, case) = module.source, site.case
    call, listed = case.node, keyword(case.node, "marks")
    assert isinstance(call, ast.Call)
    if isinstance(listed, ast.List | ast.Tuple) and listed.elts[1:]:
        return _without_mark(module, site, listed, style)
    values = [source.text[slice(*span(source, own))] for own in call.args]
    others = [source.text[slice(*span(source, own))] for own in call.keywords if own.arg != "marks"]
    if others or not case.values or (len(axis.names) == 1 and not isinstance(axis.decorator.args[0], ast.Constant)):
        item = f"{ast.unparse(call.func)}({', '.join([*values, *others])})"
    else:
        item = f"({', '.join(values)})" if values[1:] else values[0]
    return _edited(module, site, call, [(*span(source, call), item)], style)


def _without_keyword(module: Module, site: Site, style: Style) -> str | None:
    source, call, argument = module.source, site.node, exclusion_keyword(site.node)
    if not isinstance(call, ast.Call) or not argument:
        return None
    given = arguments(source, call)
    return _edited(module, site, call, given.remove(given.spans.index(span(source, argument))), style)


def without_site(module: Module, site: Site, style: Style) -> str | None:
    source = module.source
    if site.place is Place.BODY:
        return _without_statement(source, site)
    if site.place is Place.PARAMETER:
        return _without_parameter_mark(module, site, style)
    if site.place is Place.KEYWORD:
        return _without_keyword(module, site, style)
    if isinstance(site.statement, ast.Assign):
        if isinstance(listed := site.statement.value, ast.List | ast.Tuple) and listed.elts[1:]:
            return _without_mark(module, site, listed, style)
        start, end = span(source, site.statement)
        comments = comments_of(source, start, is_first=True)
        after = source.text[end:].lstrip()
        before_definition = _is_blank(source, source.line_start(source.line_start(start) - 1) - 1)
        if not before_definition and after.startswith(("@", "def ", "class ", "async ")):
            blank = source.line_start(comments[0][0] if comments else start) - 1
            return source.spliced(source.without_lines(blank if _is_blank(source, blank) else blank + 1, end))
        return source.spliced(_without_lines(source, comments[0][0] if comments else start, end, gap=2))
    start, end = span(source, site.node)
    comments = comments_of(source, start, is_first=True)
    return source.spliced(source.without_lines(comments[0][0] if comments else start, end))


def tidied(module: Module, text: str, site: Site, gone: Sequence[Term], style: Style) -> str:
    """The file without the imports and the notes that only the removed alternatives needed."""
    if site.place is Place.KEYWORD:
        start, words = span(module.source, site.node)[0], (word_of(item) for term in gone for item in term.choices)
        notes = (cut for word in words for cut in without_comment_above(module.source, start, word))
        text = SourceText(module.source.path, text).spliced(*notes)
    if site.statement and site.holders and ast.unparse(site.statement).startswith(xfails.APPLY):
        text = xfails.without_request(SourceText(module.source.path, text), site.holders[-1].lineno, style)
    tests = (own.test for own in site.around if isinstance(own, ast.If))
    roots = [site.node, *tests, *([site.case[1].node] if site.case else [])]
    for name in dict.fromkeys(name for root in roots for name in imports.names_in(root)):
        text = imports.dropped_if_unused(SourceText(module.source.path, text), name, style)
    return text
