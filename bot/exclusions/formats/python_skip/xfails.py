"""What only an `xfail` mark needs: the neighbours' `strict`, and the `request` fixture for a mark set in the body."""

import ast
import re
from collections import Counter
from os.path import commonprefix

from bot.exclusions.discovery.pytest import TEST_FILES
from bot.exclusions.discovery.python_module import Function
from bot.exclusions.formats.python_skip.imports import names_in
from bot.exclusions.formats.python_skip.sites import arguments_of
from bot.exclusions.formats.python_skip.style import Style, restyled
from bot.exclusions.formats.python_skip.target import Target
from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.python import keyword, parse, span
from bot.exclusions.syntax.text import SourceText, Splice, Unreadable
from bot.exclusions.workspace import Workspace, is_vendored

MAX_SEARCHED, MAX_PARSED = 1000, 10
APPLY, ADD = "request.applymarker", "request.node.add_marker"


def _strict_values(source: SourceText) -> list[str]:
    try:
        calls = [node for node in ast.walk(parse(source)) if isinstance(node, ast.Call)]
    except Unreadable:
        return []
    marks = (call for call in calls if isinstance(call.func, ast.Attribute) and call.func.attr == "xfail")
    values = (keyword(call, "strict") for call in marks if ast.unparse(call.func).endswith("mark.xfail"))
    return [str(value.value) if isinstance(value, ast.Constant) else "" for value in values]


def _customary_strict(workspace: Workspace, path: str) -> str:
    paths = [file for file in workspace.select(*TEST_FILES) if not is_vendored(file) and file != path]
    paths = sorted(paths, key=lambda file: (-len(commonprefix([file, path])), file))[:MAX_SEARCHED]  # noqa: RUF071
    marked = {*workspace.search(["mark.xfail"], [path, *paths])}
    for files in ([path], paths):
        sources = workspace.sources([file for file in files if file in marked][:MAX_PARSED])
        if values := Counter(value for source in sources for value in _strict_values(source)):
            return values.most_common(1)[0][0]
    return ""


def strictness(target: Target) -> str:
    """The `strict` argument that most marks of the file have, or else those of the nearest files."""
    value = target.module.scope.workspace.learned(_customary_strict, target.test.file)
    return f", strict={value}" if value in ("True", "False") else ""


def _uses_request(function: Function) -> bool:
    return any("request" in names_in(statement) for statement in function.body)


def applier(target: Target) -> str:
    """Removing the last `applymarker` takes an unused `request` along, so one that was unused before gets the other."""
    function = target.test.function
    assert function
    is_idle = "request" in target.arguments and not _uses_request(function)
    return ADD if is_idle or ADD in ast.unparse(function) else APPLY


def _parameters(source: SourceText, function: Function) -> Brackets:
    spans = tuple(span(source, own) for own in function.args.args)
    start = source.text.index("(", span(source, function)[0]) + 1
    closing = re.compile(r"(?:[\s,]|#.*)*").match(source.text, spans[-1][1] if spans else start)
    return Brackets(source, start, closing.end() if closing else start, spans)


def _with_head(source: SourceText, function: Function, splices: list[Splice], style: Style | None) -> Splice:
    """One splice for the function's head, which stays formatted if it was."""
    start = span(source, function)[0]
    after = span(source, function.returns)[1] if function.returns else _parameters(source, function).close
    end, text = source.text.index(":", after) + 1, source.spliced(*splices)
    if style:
        text = restyled(source, start, end, text[start : end + len(text) - len(source.text)], style)
    return start, end, text[start : end + len(text) - len(source.text)]


def with_request(source: SourceText, function: Function, style: Style) -> list[Splice]:
    """The head is formatted anew only if that can be undone: a new trailing comma would outlast the argument."""
    if "request" in arguments_of(function):
        return []
    added = _parameters(source, function).add("request")
    formatted = _with_head(source, function, added, style)
    undone = without_request(SourceText(source.path, source.spliced(formatted)), function.lineno, style)
    return [formatted if undone == source.text else _with_head(source, function, added, None)]


def without_request(source: SourceText, line: int, style: Style) -> str:
    """The file without the last argument of the function at this line, if that is an unused `request`."""
    functions = (node for node in ast.walk(parse(source)) if isinstance(node, Function))
    function = next((node for node in functions if node.lineno == line), None)
    if not function or [own.arg for own in function.args.args[-1:]] != ["request"] or _uses_request(function):
        return source.text
    given = _parameters(source, function)
    return source.spliced(_with_head(source, function, given.remove(len(given.spans) - 1), style))
