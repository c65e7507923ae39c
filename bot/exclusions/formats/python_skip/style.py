"""How a repository lays out Python, read from its tools' settings as data, and our lines in that layout."""

import configparser
import json
import re
import subprocess
import textwrap
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ruff import find_ruff_bin

from bot.exclusions.syntax.text import BOM, SourceText, decode, encode
from bot.exclusions.workspace import Workspace, folder_of

DEFAULT_WIDTH, MIN_WIDTH, MAX_WIDTH = 88, 40, 320  # black's and ruff's default, and what ruff accepts
_FILES = (".ruff.toml", "ruff.toml", "pyproject.toml", ".isort.cfg", ".style.yapf", "setup.cfg", ".flake8", "tox.ini")
_HOOKS = ".pre-commit-config.yaml"
# A formatter's limit comes first, because a linter often allows more than the formatter would leave on one line.
_WIDTHS = ("black.line_length", "ruff.line_length", "hooks.line_length", "style.column_limit", "yapf.column_limit")
_LINT_WIDTHS = ("flake8.max_line_length", "pycodestyle.max_line_length")


@dataclass(frozen=True)
class Style:
    width: int
    quote: str
    step: str  # one level of indentation
    root: str  # the folder of the nearest settings, from which a sorter tells the project's own modules
    one_import_a_line: bool
    first_party: frozenset[str]
    third_party: frozenset[str]


def _flat(value: object, prefix: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{prefix}.{key}")
    else:
        yield re.sub(r"^\.(tool[.:])?|\blint\.", "", prefix.replace("-", "_")), value


def _settings_in(source: SourceText) -> dict[str, object]:
    """A file that does not parse gives none: its own tool rejects it too, and then checks nothing."""
    text, name = source.text.removeprefix(BOM), source.path.rpartition("/")[2]
    try:
        if name.endswith(".toml"):
            return dict(_flat(tomllib.loads(text), ".ruff" if "ruff" in name else ""))
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
        return dict(_flat({section: dict(parser[section]) for section in parser.sections()}, ""))
    except (tomllib.TOMLDecodeError, configparser.Error):
        return {}


def _settings(workspace: Workspace, folder: str) -> dict[str, object]:
    """The settings for the files of a folder, of which the nearest win."""
    found = dict(workspace.learned(_settings, folder_of(folder[:-1]))) if folder else {}
    hooks = None if folder else workspace.source(_HOOKS)
    if hooks and (width := re.search(r"""(?<![\w-])(?:--line-length|-l)[="',\s-]+(\d{2,3})\b""", hooks.text)):
        found["hooks.line_length"] = width[1]
    elif hooks and re.search(r"id: *(black|ruff-format)", hooks.text):
        found["hooks.line_length"] = DEFAULT_WIDTH
    for source in workspace.sources([folder + name for name in _FILES[::-1] if workspace.has(folder + name)]):
        own = _settings_in(source)
        found |= own | ({"root": folder} if any(key.startswith(("ruff.", "isort.")) for key in own) else {})
    return found


def _words(settings: dict[str, object], ending: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", " ".join(str(own) for key, own in settings.items() if key.endswith(ending))))


def style_of(workspace: Workspace, source: SourceText) -> Style:
    """What the settings leave open is taken from the file."""
    settings, text = workspace.learned(_settings, folder_of(source.path)), source.text
    has_formatter = any(key.startswith(("ruff.", "black.")) for key in settings)
    given = (str(settings.get(key, "")) for key in (*_WIDTHS, *(() if has_formatter else _LINT_WIDTHS)))
    longest = min(120, max(len(line.rstrip()) for line in text.split("\n")))
    width = int(next(filter(str.isdecimal, given), DEFAULT_WIDTH if has_formatter else max(DEFAULT_WIDTH, longest)))
    quotes = settings.get("ruff.format.quote_style")
    is_single = quotes == "single" or (quotes != "double" and text.count("'") > text.replace('"""', "").count('"') + 2)
    step = re.search(r"(?m)^(?:def|class) .*:\r?\n\s*?^([ \t]+)\S", text)
    return Style(
        width=min(max(width, MIN_WIDTH), MAX_WIDTH),
        quote="single" if is_single else "double",
        step=step[1] if step and len(step[1]) <= 8 else "    ",
        root=str(settings.get("root", "")),
        one_import_a_line=bool(_words(settings, ".force_single_line") & {"True", "true"}),
        first_party=_words(settings, ".known_first_party"),
        third_party=_words(settings, ".known_third_party"),
    )


@lru_cache(maxsize=256)
def _ruff(code: str, width: int, quote: str, step: str) -> str:
    """`--isolated` keeps ruff from reading any file: it gets our few lines, and settings that we have checked."""
    settings = [f"line-length={width}", f"format.quote-style='{quote}'", "format.line-ending='lf'"]
    settings.append("format.indent-style='tab'" if "\t" in step else f"indent-width={len(step)}")
    options = [word for setting in settings for word in ("--config", setting)]
    command = [find_ruff_bin(), "format", "--isolated", "--no-cache", *options, "-"]
    done = subprocess.run(command, input=encode(code), capture_output=True, timeout=30, check=False)
    return code if done.returncode else decode(done.stdout)


def formatted(code: str, indent: str, style: Style) -> list[str]:
    """The lines of a statement, a decorator or the head of an `if`, as ruff and black lay them out at this indent."""
    rest = "\ndef f(): ..." if code.startswith("@") else f"\n{style.step}pass" if code.endswith(":") else ""
    width = max(style.width - len(indent.expandtabs(4)), 10)
    lines = _ruff(f"{code}{rest}\n", width, style.quote, style.step).rstrip("\n").split("\n")
    return [indent + line if line else "" for line in lines[: -1 if rest else None]]


def literal(text: str, indent: str, style: Style) -> str:
    """A string, in pieces that each fit on a line. The formatter joins them again where the whole fits."""
    room = max(style.width - len((indent + 2 * style.step).expandtabs(4)) - len('reason="",'), 20)
    pieces = textwrap.wrap(text, room, drop_whitespace=False, break_long_words=False, break_on_hyphens=False)
    return " ".join(json.dumps(piece, ensure_ascii=False) for piece in (pieces if "".join(pieces) == text else [text]))


def restyled(source: SourceText, start: int, end: int, new: str, style: Style) -> str:
    """The file with new text for a statement or a decorator, which is formatted if the old text was."""
    indent, old = source.indent(start), source.text[start:end]

    def laid_out(code: str) -> str:
        flush = code.replace("\r\n", "\n").replace(f"\n{indent}", "\n")
        return source.newline.join(formatted(flush, indent, style)).removeprefix(indent)

    is_safe = '"""' not in old and "'''" not in old and source.starts_line(start)
    return source.spliced((start, end, laid_out(new) if is_safe and laid_out(old) == old else new))
