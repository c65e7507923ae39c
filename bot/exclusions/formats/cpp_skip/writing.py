"""The lines of a new skip, and where they go in a test's body."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.exclusions.discovery.catch2 import is_boost
from bot.exclusions.formats.cpp_skip.bodies import Body, Kind
from bot.exclusions.formats.cpp_skip.custom import Form
from bot.exclusions.formats.cpp_skip.harness import Harness, harness_of
from bot.exclusions.formats.cpp_skip.neighbours import Example, is_declared, names_in
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.formats.cpp_skip.standard import Condition, fresh_name
from bot.exclusions.formats.cpp_skip.style import Style
from bot.exclusions.syntax.cpp import STRING, string_literal
from bot.exclusions.syntax.cpp_statements import call_in
from bot.exclusions.syntax.text import Splice
from bot.exclusions.workspace import Workspace

DEFAULT_MESSAGE = "Disabled"
MARK = re.compile(r"\s*(?:\[ *\w+ *\]:?|[A-Z][A-Z _]+:|(?i:skip\w*(?: test)?):)\s*")
_LINE_END = re.compile(r"(?:\\n)*$")
_MACRO = re.compile(r"defined\((\w+)\)")


class Action(NamedTuple):
    """The statements that report a skip and leave, around the text of their message."""

    before: str
    after: str
    leaves: str = ""

    def lines(self, message: str) -> list[str]:
        text = string_literal(message.replace("%", "%%") if "printf" in self.before else message)[1:-1]
        if not self.after:  # a comment, which a backslash at its end would continue
            text = message.rstrip("\\?/ ")
        return [self.before + text + self.after, *([self.leaves] if self.leaves else [])]


_RETURN = Action("return;  // Skipped: ", "")


def _has_old_googletest(workspace: Workspace) -> bool:
    """True if the repository holds a copy of googletest from before 1.10, which has no `GTEST_SKIP`."""
    copies = [own for own in workspace.sources(workspace.select("gtest.h")) if "RUN_ALL_TESTS" in own.text]
    return bool(copies) and not any("GTEST_SKIP" in own.text for own in copies)


def _copied(scope: Scope, example: Example) -> Action | None:
    """The example's way to leave, if that is one statement with a plain message and perhaps a `return`."""
    text = example.scope.body.code.text(example.skip.span)
    found = re.fullmatch(rf'([^";]*){STRING.pattern}([^";,]*;) ?([^";]*;)?', text)
    if not found or example.skip.call or example.skip.is_silent:
        return None
    names = [name for name in names_in(text) if name not in ("return", "SKIP", "WARN", "SUCCEED", "EXIT_SUCCESS")]
    own = scope.body.code.masked
    library = (
        name for name in names if re.fullmatch(r"(std::)?(f?printf|f?puts|cout|cerr|endl|stderr|stdout|exit)", name)
    )
    known = {name for name in library if re.search(rf"(?<![\w:]){name}\b", own) or _includes_header_of(name, scope)}
    if not all(name in known or is_declared(name, scope, example) for name in names):
        return None
    mark, end = MARK.match(found[2]), _LINE_END.search(found[2])
    prefix = mark[0] if mark else "" if re.search(r"(?i)skip", found[1]) else "Skipped: "
    return Action(f'{found[1]}"{prefix}', f'{end[0] if end else ""}"{found[3]}', found[4] or "")


def _includes_header_of(name: str, scope: Scope) -> bool:
    headers = {"cstdio"} if name.startswith("std::") else {"cstdio", "stdio.h"}
    headers = {"iostream"} if re.search(r"std::(cout|cerr|endl)", name) else headers
    is_known = re.search("print|puts|std(err|out)|std::(cout|cerr|endl)", name)
    return bool(is_known) and any(own.name in headers and not scope.open_guards(own) for own in scope.includes)


def action_for(scope: Scope, examples: Sequence[Example]) -> Action | None:
    """How the test leaves. A `main` has no standard way, because only its runner's settings make a skip visible."""
    if scope.body.kind is Kind.GTEST:
        return _RETURN if scope.workspace.learned(_has_old_googletest) else Action('GTEST_SKIP() << "', '";')
    copies = list(filter(None, (_copied(scope, example) for example in examples)))
    if copies or scope.body.kind is Kind.MAIN:
        return max(copies, key=copies.count, default=None)
    # Catch2 has `SKIP` only since 3.3, and doctest's `WARN` is an assertion.
    reports = {Harness.CATCH2: "WARN", Harness.DOCTEST: "MESSAGE", Harness.BOOST: "BOOST_TEST_MESSAGE"}
    if macro := reports.get(harness_of(scope)):
        return Action(f'{macro}("Skipped: ', '");', "return;")
    return _RETURN


def instance_condition(scope: Scope, style: Style, instance: str, base: Condition) -> Condition:
    """The condition, narrowed to one instance by the framework's names for the running test."""
    if is_boost(scope.body.macro):
        name = fresh_name(scope, "case_name")
        declaration = f"const std::string {name} = boost::unit_test::framework::current_test_case().full_name();"
        is_it = f"{name} == {string_literal(instance)}"
        return base._replace(operands=(is_it, *base.operands), declarations=(declaration, *base.declarations))
    suite, _, case = instance.partition(".")
    unit = fresh_name(scope, "unit_test")
    declarations, operands = [f"const auto{style.pointer}{unit} = ::testing::UnitTest::GetInstance();"], []
    word = "case" if scope.workspace.learned(_has_old_googletest) else "suite"  # it was renamed in 1.10
    for variable, query, value in (("suite_name", word, suite), ("case_name", "info", case)):
        if "/" in value or query == word:
            name = fresh_name(scope, variable)
            declarations.append(f"const std::string {name} = {unit}->current_test_{query}()->name();")
            operands.append(f"{name} == {string_literal(value)}")
    return base._replace(operands=(*operands, *base.operands), declarations=(*declarations, *base.declarations))


def _grouped(parts: Sequence[str]) -> list[str]:
    return [f"({part})" if "||" in part and len(parts) > 1 else part for part in parts]


class Writer:
    def __init__(self, body: Body, style: Style, note: str) -> None:
        self._body, self._style, self._note = body, style, note
        source, statements = body.source, body.block.statements
        first = statements[0].span[0] if statements else None
        is_plain = (
            first is not None
            and source.starts_line(first)
            and len(source.indent(first)) > len(source.indent(body.start))
        )
        self._indent = source.indent(first) if first and is_plain else source.indent(body.start) + style.step

    def _with_message(self, indent: str, action: Action) -> tuple[list[str], list[str]]:
        """The comment and the statements. A reason that is too long for its line becomes a comment."""
        lines = [indent + line for line in action.lines(self._note or DEFAULT_MESSAGE)]
        if all(map(self._style.fits, lines)):
            return [], lines
        return self._style.comment(self._indent, self._note), [indent + line for line in action.lines(DEFAULT_MESSAGE)]

    def _under(self, condition: Condition, lines: list[str]) -> list[str]:
        lines = [*(self._indent + line for line in condition.declarations), *lines]
        if not condition.macros:
            return lines
        text, depth = " && ".join(_grouped(condition.macros)), len(self._body.code.branches_around(self._body.start))
        single, written = _MACRO.fullmatch(text), self._body.source.text
        is_short = single and written.count("#ifdef") >= len(re.findall(r"(?m)#if defined ?\(\w+\)\s*$", written))
        opening = f"ifdef {single[1]}" if single and is_short else f"if {text}"
        return [self._style.directive(opening, depth), *lines, self._style.directive("endif", depth)]

    def plain(self, condition: Condition, action: Action) -> list[str]:
        comment, lines = self._with_message(self._indent + (self._style.step if condition.operands else ""), action)
        if len(condition.operands) == 1 and "&&" not in condition.operands[0]:
            lines = self._style.if_block(self._indent, condition.operands[0].split(" || "), "||", lines)
        elif condition.operands:
            lines = self._style.if_block(self._indent, _grouped(condition.operands), "&&", lines)
        return self._under(condition, [*comment, *lines])

    def call(self, form: Form, argument: str, around: Condition) -> list[str]:
        indent = self._indent + (self._style.step if around.operands else "")
        line, note = indent + form.written(argument, string_literal(self._note or DEFAULT_MESSAGE)), ""
        if not form.has_message or not self._style.fits(line):
            line, note = indent + form.written(argument, string_literal(DEFAULT_MESSAGE)), self._note
        lines = self._style.if_block(self._indent, around.operands, "&&", [line]) if around.operands else [line]
        return self._under(around, [*self._style.comment(self._indent, note), *lines])

    def splices(self, lines: list[str], after: int) -> list[Splice]:
        """Puts the lines first in the body, but below the test's description and not before `after`."""
        body, source, (start, end) = self._body, self._body.source, self._body.braces
        position = max(after, start + 1)
        for statement in body.block.statements[:1]:
            call = call_in(body.code, statement)
            if call and "DESCRIPTION" in call.name and source.starts_line(statement.span[0]):
                position = max(position, statement.span[1])
        line_end = source.line_end(position)
        if not body.code.bare[position:line_end].strip() and source.text.count(
            "/*", position, line_end
        ) <= source.text.count("*/", position, line_end):
            while position == start + 1 and not source.rest_of_line(source.next_line(line_end)).strip():
                line_end = source.line_end(source.next_line(line_end))
            return [source.lines_after(line_end, lines)]
        # The body goes on in this line, so it is broken there, and also before a closing brace that shares the line.
        rest = source.text[position : end - 1]
        first, last = position + len(rest) - len(rest.lstrip()), position + len(rest.rstrip())
        new = "".join(source.newline + line for line in lines)
        closing = source.newline + source.indent(body.start)
        moves_brace = self._style.wraps_functions and not source.starts_line(start) and position == start + 1
        brace = [(len(source.text[:start].rstrip()), start, closing)] if moves_brace else []
        if not rest.strip():
            return [(position, end - 1, new + closing)]
        is_shared = not source.starts_line(end - 1)
        return [
            *brace,
            (position, first, new + source.newline + self._indent),
            *([(last, end - 1, closing)] if is_shared else []),
        ]
