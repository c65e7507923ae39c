"""Writes a skip into a Python file."""

import ast
import re
import textwrap
from collections.abc import Sequence

from bot.exclusions.discovery.python_module import Function, Holder
from bot.exclusions.formats.python_skip import imports, joining, machines, marks, xfails
from bot.exclusions.formats.python_skip.choosing import Skip, decorator_for, imports_of
from bot.exclusions.formats.python_skip.guards import Context
from bot.exclusions.formats.python_skip.removal import FAILURE_ABOVE, NOTE_ABOVE
from bot.exclusions.formats.python_skip.sites import Place, is_skip
from bot.exclusions.formats.python_skip.spellings import REASON, Kind
from bot.exclusions.formats.python_skip.style import Style, formatted, literal, restyled, style_of
from bot.exclusions.formats.python_skip.target import Target
from bot.exclusions.syntax.brackets import comment_above
from bot.exclusions.syntax.python import arguments, brackets, span
from bot.exclusions.syntax.text import SourceText, Splice
from bot.exclusions.workspace import Workspace


def _no_string(condition: str) -> str:
    """pytest runs a condition that is a string as code, so one such as `torch.version.hip` is made true or false."""

    def may_be_string(node: ast.expr) -> bool:
        if isinstance(node, ast.BoolOp):
            return any(map(may_be_string, node.values if isinstance(node.op, ast.Or) else node.values[-1:]))
        is_value = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
        return is_value and bool(re.search(r"(?i)^(?!bool\().*(version|getenv|environ)", ast.unparse(node)))

    return f"bool({condition})" if may_be_string(ast.parse(condition, mode="eval").body) else condition


def _failure(target: Target, skip: Skip, step: str) -> str:
    condition = skip.spelling.text
    if not target.heeds_xfail:
        return f"{target.fails_if}({condition})" if condition else "unittest.expectedFailure"
    rest = f"reason={REASON}{xfails.strictness(target)}"
    if skip.place is not Place.BODY:
        return f"pytest.mark.xfail({f'{_no_string(condition)}, ' if condition else ''}{rest})"
    condition = " and ".join(filter(None, [condition, *(target.picker[0] if skip.picks_instance else [])]))
    call = f"{xfails.applier(target)}(pytest.mark.xfail({rest}))"
    return f"if {condition}:\n{step}{call}" if condition else call


def code(target: Target, skip: Skip, step: str = "    ") -> str:
    """The skip's source, with `REASON` in the place of the reason."""
    spelling = skip.spelling
    if spelling.kind is not Kind.CONDITION:
        return spelling.text
    if target.expects_failure:
        return _failure(target, skip, step)
    if skip.place is Place.BODY:
        picker = target.picker[0] if skip.picks_instance else []
        condition = " and ".join(filter(None, [spelling.text, *picker]))
        stop = (
            f"{target.case}.skipTest"
            if target.case
            else "pytest.skip"
            if target.heeds_marks
            else "raise unittest.SkipTest"
        )
        return f"if {condition}:\n{step}{stop}({REASON})" if condition else f"{stop}({REASON})"
    if target.heeds_marks:
        return f"pytest.mark.{f'skipif({_no_string(spelling.text)}, ' if spelling.text else 'skip('}reason={REASON})"
    return f"unittest.{f'skipIf({spelling.text}, ' if spelling.text else 'skip('}{REASON})"


def _lines(text: str, note: str, indent: str, style: Style) -> list[str]:
    """The formatted lines of a decorator or a statement. One that takes no reason gets it as a comment."""
    lines = formatted(text.replace(REASON, literal(note or "Disabled", indent, style)), indent, style)
    if REASON in text or not note:
        return lines
    if len(lines) == 1 and len(f"{lines[0]}  # {note}".expandtabs(4)) <= style.width:
        return [f"{lines[0]}  # {note}"]
    room = max(style.width - len(indent.expandtabs(4)) - 2, 20)
    lead = FAILURE_ABOVE if re.match(r"(?i)[@\w.]*fail", text) else NOTE_ABOVE
    above = textwrap.wrap(lead + note, room, break_long_words=False, break_on_hyphens=False)
    return [*(f"{indent}# {line}" for line in above), *lines]


def _start(source: SourceText, node: ast.stmt) -> int:
    """Where a statement begins, with its decorators and the comments right above it."""
    start = min(span(source, own)[0] for own in (node, *getattr(node, "decorator_list", ())))
    return next(iter(source.comments_above(start)), (start,))[0]


def _as_decorator(source: SourceText, holder: Holder, text: str, note: str, style: Style) -> Splice:
    """It goes right above `def`, so that decorators which make instances pass it on to each."""
    head, _, argument = text.partition("(")
    for node in holder.decorator_list:
        if not note and (listed := marks.devices(node)) and ast.unparse(node).startswith(f"{head}("):
            start, end = span(source, listed[-1])
            return end, end, ", " + argument[:-1].replace("'", source.text[start])
    start = span(source, holder)[0]
    return source.lines_before(start, _lines(f"@{text}", note, source.indent(start), style))


def _in_keyword(target: Target, skip: Skip, note: str, style: Style) -> Sequence[Splice]:
    """A keyword has no room for a reason, so that goes above the decorator."""
    source, call = target.module.source, decorator_for(target, skip.spelling)
    model = marks.exclusion_keyword(ast.parse(skip.spelling.text, mode="eval").body)
    assert call and model
    item, had = marks.items_of(model.value)[0], marks.exclusion_keyword(call)
    text = ast.unparse(item).replace("'", style.quote)
    if not had:
        splices = arguments(source, call).add(f"{model.arg}=[{text}]")
    elif isinstance(had.value, ast.List):
        splices = brackets(source, had.value).add(text)
    else:
        listed = [source.text[slice(*span(source, own))] for own in marks.items_of(had.value)]
        splices = [(*span(source, had.value), f"[{', '.join([*listed, text])}]")]
    start, end = source.text.rindex("@", 0, span(source, call)[0]), span(source, call)[1]
    edited = source.spliced(*splices)
    edited = restyled(source, start, end, edited[start : end + len(edited) - len(source.text)], style)
    new = edited[start : end + len(edited) - len(source.text)]
    return [*comment_above(source, start, machines.word_of(item), note), (start, end, new)]


def _in_body(target: Target, function: Function, text: str, note: str, style: Style) -> Splice:
    """It follows the docstring and the test's other skips, which may make sure that there is a GPU to ask."""
    source, context = target.module.source, Context(target.module.scope)
    body = function.body[ast.get_docstring(function) is not None :]
    first = next((statement for statement in body if not is_skip(statement, context)), None)
    lines = _lines(text, note, source.indent(span(source, function.body[0])[0]), style)
    if not first:
        return source.lines_after(span(source, function.body[-1])[1], lines)
    start = _start(source, first)
    follows_gap = not source.rest_of_line(source.line_start(source.line_start(start) - 1)).strip()
    needs_gap = follows_gap or (isinstance(first, Holder) and first is function.body[0])
    return source.lines_before(start, [*lines, *([""] if needs_gap else [])])


def _on_case(target: Target, text: str, note: str, style: Style) -> Splice:
    source, (_, case) = target.module.source, target.choice[0]
    start, end = span(source, case.node)
    values = ", ".join(source.text[slice(*span(source, value))] for value in case.values)
    indent = source.indent(start)
    mark = text.replace(REASON, literal(note or "Disabled", indent + style.step, style))
    # The comma after the item counts towards the line's length.
    lines = formatted(f"pytest.param({values}, marks={mark})", indent + " ", style)
    return start, end, source.newline.join(indent + line[len(indent) + 1 :] for line in lines).removeprefix(indent)


def _for_file(target: Target, skip: Skip, text: str, note: str, style: Style) -> Sequence[Splice]:
    source, body = target.module.source, target.module.tree.body
    mark = text.replace(REASON, literal(note or "Disabled", style.step, style))
    for statement in body:
        match statement:
            case ast.FunctionDef("setUpModule") if skip.place is Place.BODY:
                return [_in_body(target, statement, text, note, style)]
            case ast.Assign([ast.Name("pytestmark")], value) if skip.place is Place.PYTESTMARK:
                had = (
                    brackets(source, value).spans if isinstance(value, ast.List | ast.Tuple) else [span(source, value)]
                )
                listed = ", ".join([*(source.text[start:end] for start, end in had), mark])
                return [
                    (*span(source, statement), source.newline.join(formatted(f"pytestmark = [{listed}]", "", style)))
                ]
    if skip.place is Place.BODY:  # both unittest and pytest call it before the file's tests
        lines = ["def setUpModule():", *_lines(text, note, style.step, style)]
    else:
        lines = _lines(f"pytestmark = {text}", note, "", style)
    first = next(statement for statement in body if statement.lineno == target.module.top_line(target.test))
    before = body[: body.index(first)][-1:]
    if before and skip.place is Place.PYTESTMARK and not isinstance(before[0], Holder):
        return [source.lines_after(span(source, before[0])[1], ["", *lines])]
    return [source.lines_before(_start(source, first), [*lines, "", ""])]


def _splices(target: Target, skip: Skip, note: str, style: Style) -> Sequence[Splice]:
    text, test = code(target, skip, style.step), target.test
    note = note or ("Known failure" if target.expects_failure and REASON in text else "")
    if not test.holders:
        return _for_file(target, skip, text, note, style)
    if skip.place is Place.KEYWORD:
        return _in_keyword(target, skip, note, style)
    if skip.place is Place.PARAMETER:
        return [_on_case(target, text, note, style)]
    if skip.place is Place.BODY and test.function:
        if skip.picks_instance and (joined := joining.into_existing(target, skip, note or "Disabled", style)):
            return [joined]
        fixture = xfails.with_request(target.module.source, test.function, style) if target.expects_failure else []
        return [*fixture, _in_body(target, test.function, text, note, style)]
    return [_as_decorator(target.module.source, test.holders[-1], text, note, style)]


def written(workspace: Workspace, targets: Sequence[Target], skip: Skip, note: str) -> dict[str, str]:
    """The file with the skip on each definition of the test, and with the imports that it needs."""
    source, first = targets[0].module.source, targets[0]
    style = style_of(workspace, source)
    text = source.spliced(*(splice for target in targets for splice in _splices(target, skip, note, style)))
    line = first.module.top_line(first.test)
    for needed in (own for own in imports_of(first, skip) if own.bound not in first.bound):
        longer = imports.added(workspace, SourceText(source.path, text), needed, line, style)
        text, line = longer, line + longer.count("\n") - text.count("\n")
    return {source.path: text}
