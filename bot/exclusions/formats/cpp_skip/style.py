"""How new C++ lines are laid out: as the nearest `.clang-format` says, or else as the file does."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from bot.exclusions.syntax.text import BOM, SourceText
from bot.exclusions.workspace import Workspace

MAX_SETTINGS = 20_000  # characters

_LLVM: dict[str, Any] = {"IndentWidth": 2, "ColumnLimit": 80, "PointerAlignment": "Right"}
_GOOGLE = {"PointerAlignment": "Left", "AllowShortIfStatementsOnASingleLine": "WithoutElse"}
_PRESETS: dict[str, dict[str, Any]] = {
    "google": _GOOGLE | {"DerivePointerAlignment": True},
    "chromium": {"PointerAlignment": "Left", "AllowShortFunctionsOnASingleLine": "Inline"},
    "mozilla": {"PointerAlignment": "Left", "AllowShortFunctionsOnASingleLine": "Inline"},
    "webkit": {"IndentWidth": 4, "ColumnLimit": 0, "PointerAlignment": "Left", "BreakBeforeBinaryOperators": "All"},
    "microsoft": {
        "IndentWidth": 4,
        "ColumnLimit": 120,
        "BreakBeforeBraces": "Allman",
        "AllowShortFunctionsOnASingleLine": "None",
    },
}


@dataclass(frozen=True)
class Style:
    step: str = "  "
    limit: int = 100  # 0 for none
    brace_on_own_line: bool = False
    keyword: str = "if ("
    padding: str = ""  # inside the brackets of an `if`
    operators_lead: bool = False
    directives: str = "None"  # clang-format's IndentPPDirectives
    directive_step: str = "  "
    pointer: str = "* "
    joins_blocks: bool = False
    joins_functions: bool = False
    wraps_functions: bool = False  # a function's opening brace has a line of its own

    def fits(self, line: str) -> bool:
        return not self.limit or len(line.expandtabs(4)) <= self.limit

    def comment(self, indent: str, text: str) -> list[str]:
        width = max(20, (self.limit or 120) - len(indent.expandtabs(4)) - 3)
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
        # A backslash at the end, also as a trigraph, would make the next line part of the comment.
        return [f"{indent}// " + re.sub(r"(\\|\?\?/)$", r"\1.", line) for line in lines]

    def directive(self, text: str, depth: int) -> str:
        space = self.directive_step * depth
        return {"AfterHash": f"#{space}{text}", "BeforeHash": f"{space}#{text}"}.get(self.directives, f"#{text}")

    def if_block(self, indent: str, operands: Sequence[str], operator: str, body: Sequence[str]) -> list[str]:
        """An `if` around lines that are already indented."""
        opening = self.keyword + self.padding
        closing = f"{self.padding})" + ("" if self.brace_on_own_line else " {")
        lines = [indent + opening + operands[0]]
        for at, operand in enumerate(operands[1:], 2):
            tail = closing if at == len(operands) else "" if self.operators_lead else f" {operator}"
            if self.fits(f"{lines[-1]} {operator} {operand}{tail}"):
                lines[-1] += f" {operator} {operand}"
            elif self.operators_lead:
                lines.append(f"{indent}{' ' * len(opening)}{operator} {operand}")
            else:
                lines[-1:] = [f"{lines[-1]} {operator}", f"{indent}{' ' * len(opening)}{operand}"]
        lines[-1] += closing
        joined = f"{lines[0]} {body[0].strip()} }}"
        if self.joins_blocks and not self.brace_on_own_line and len(lines) == len(body) == 1 and self.fits(joined):
            return [joined]
        return [*lines, *([f"{indent}{{"] if self.brace_on_own_line else []), *body, f"{indent}}}"]


def _settings(source: SourceText) -> dict[str, Any]:
    """The options for C++ in a `.clang-format`. A file that does not parse has none."""
    try:
        documents = list(yaml.safe_load_all(source.text.removeprefix(BOM)[:MAX_SETTINGS]))
    except (yaml.YAMLError, ValueError):
        return {}
    own = [
        document for document in documents if isinstance(document, dict) and document.get("Language", "Cpp") == "Cpp"
    ]
    return {key: value for document in own for key, value in document.items()}


def _options(workspace: Workspace, path: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    parts = path.split("/")[:-1]
    for folder in ("/".join([*parts[:depth], ""]) for depth in range(len(parts), -1, -1)):
        for name in filter(workspace.has, (f"{folder}.clang-format", f"{folder}_clang-format")):
            own = workspace.parsed(_settings, name) or {}
            options = own | options
            if (base := str(own.get("BasedOnStyle")).lower()) != "inheritparentconfig":
                return {} if not own or options.get("DisableFormat") else _LLVM | _PRESETS.get(base, {}) | options
    return options


def _count(pattern: str, text: str) -> int:
    return len(re.findall(pattern, text))


def _of_file(text: str) -> Style:
    steps = Counter(re.findall(r"(?m)^(?:[^\s#].*)?\{\r?\n([ \t]+)[^\s]", text))
    return Style(
        step=steps.most_common(1)[0][0] if steps else "  ",
        limit=80 if all(len(line) <= 80 for line in text.splitlines()) and text.count("\n") > 100 else 100,
        brace_on_own_line=_count(r"\bif ?\(.*\)\s*\n\s*\{", text) > _count(r"\bif ?\(.*\) ?\{", text),
        keyword="if(" if _count(r"\bif\(", text) > _count(r"\bif \(", text) else "if (",
        pointer=" *" if _count(r"\w [*&]\w", text) > _count(r"\w[*&] \w", text) else "* ",
    )


def _number(value: object, default: int) -> int:
    return value if isinstance(value, int) and 0 <= value <= 1000 else default


def _nested(options: dict[str, Any], group: str, name: str) -> object:
    return options[group].get(name) if isinstance(options.get(group), dict) else None


def style_for(workspace: Workspace, source: SourceText) -> Style:
    own = _of_file(source.text)
    if not (options := _options(workspace, source.path)):
        return own
    width = _number(options.get("IndentWidth"), 2)
    braces, spaces = options.get("BreakBeforeBraces"), options.get("SpaceBeforeParens")
    wraps = braces == "Custom" and _nested(options, "BraceWrapping", "AfterControlStatement") in (True, "Always")
    is_tight = spaces == "Custom" and not _nested(options, "SpaceBeforeParensOptions", "AfterControlStatements")
    is_padded = options.get("SpacesInParentheses") or options.get("SpacesInConditionalStatement")
    pointer = {"Left": "* ", "Middle": " * "}.get(str(options.get("PointerAlignment")), " *")
    return Style(
        step="\t" if own.step == "\t" else " " * width,
        limit=_number(options.get("ColumnLimit"), 80),
        brace_on_own_line=wraps or braces in ("Allman", "GNU", "Whitesmiths"),
        keyword="if(" if is_tight or spaces in ("Never", False) else "if (",
        padding=" " if is_padded or _nested(options, "SpacesInParensOptions", "InConditionalStatements") else "",
        operators_lead=options.get("BreakBeforeBinaryOperators") in ("All", "NonAssignment", True),
        directives=str(options.get("IndentPPDirectives")),
        directive_step=" " * _number(options.get("PPIndentWidth"), width),
        pointer=own.pointer if options.get("DerivePointerAlignment") else pointer,
        joins_blocks=options.get("AllowShortBlocksOnASingleLine") in (True, "Always")
        and options.get("AllowShortIfStatementsOnASingleLine") not in (None, False, "Never"),
        joins_functions=options.get("AllowShortFunctionsOnASingleLine", "All") in ("All", True),
        wraps_functions=braces not in (None, "Attach", "Custom")
        or (braces == "Custom" and bool(_nested(options, "BraceWrapping", "AfterFunction"))),
    )
