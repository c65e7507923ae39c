"""Turns the macros in `templates/` into words, and keeps foreign text from becoming Markdown.

Every value that a template prints is escaped, unless a filter here has already given it a safe place.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:
    import jinja2

# A wheel carries the templates inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parent
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"

JOINER = "\u2060"  # invisible, and ends a mention, an issue reference or a marker
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
CLOSING_WORD = re.compile(
    r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b(?=:?\s+(?:[\w./-]*#\d|GH-\d|https?://\S+/issues/\d))"
)


class Markdown(str):
    """Text that is safe to print as it is."""

    def __html__(self) -> str:
        return self


@dataclass(frozen=True)
class Message:
    """A message that is rendered later: the macro `name` of `templates/<topic>.md.j2`, and its arguments."""

    topic: str
    name: str
    facts: Mapping[str, object] = field(default_factory=dict)

    def markdown(self) -> Markdown:
        return _render(self, plain=False)

    def __str__(self) -> str:
        """Return the message as plain text for a terminal."""
        return str.__str__(_render(self, plain=True))


def say(topic: str, name: str, /, **facts: object) -> Markdown:
    return Message(topic, name, facts).markdown()


def paragraphs(*texts: Markdown) -> Markdown:
    return Markdown("\n\n".join(filter(None, texts)))


def _one_line(value: object) -> str:
    return re.sub(r"(?<!\s)\s*[\n\x85\u2028\u2029]\s*", " ", _CONTROLS.sub("", str(value)))


def defused(value: object) -> str:
    """Return the value as one line that cannot mention a user, close an issue, link or run a command.

    Use this for titles and commit messages, which are not Markdown.
    """
    return re.sub(r"(@(?=\w)|#(?=\d)|(?i:\bgh-)(?=\d)|^\s*/(?!/)|:(?=//))", rf"\1{JOINER}", _one_line(value))


def escape(value: object) -> Markdown:
    """Return one line of Markdown that shows as typed and cannot mention, close, link, format or run a command."""
    text = re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]", r"\\\g<0>", _one_line(value))
    return Markdown(defused(text))


def backticks(text: str, at_least: int = 1) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _inert(text: str) -> str:
    """Return the text with its closing keywords and comment markers broken up.

    A code span is not enough, because the bot looks for markers in the raw text and a squash merge commits that text.
    """
    text = CLOSING_WORD.sub(lambda word: f"{word[0][0]}{JOINER}{word[0][1:]}", text)
    return text.replace("<!--", f"<{JOINER}!--")


def code(value: object) -> Markdown:
    text = _inert(_one_line(value)) or " "
    ticks, pad = backticks(text), " " if "`" in text else ""
    return Markdown(f"{ticks}{pad}{text}{pad}{ticks}")


def cell(value: object) -> Markdown:
    """Return a code span, or a macro's spans, for a table. Bars are escaped: they end a cell even inside a span."""
    spans = str(value).strip("\n") if hasattr(value, "__html__") else code(value)
    return Markdown(spans.replace("|", "\\|"))


def fenced(value: object, language: str = "text") -> Markdown:
    text = _inert(_CONTROLS.sub("", str(value))).strip("\n")
    fence = backticks(text, 3)
    return Markdown(f"{fence}{language}\n{text}\n{fence}")


def is_web_address(text: str) -> bool:
    return text.startswith(("https://", "http://"))


def counted(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def link(text: object, url: str | None) -> Markdown:
    label = _shown(text, plain=False)
    if not url or not is_web_address(url):
        return label
    return Markdown(f"[{label}]({quote(url, safe=':/?#&=%@+,;~', errors='replace')})")


def _shown(value: object, *, plain: bool) -> Markdown:
    if isinstance(value, Message):
        return _render(value, plain=plain)
    if hasattr(value, "__html__"):
        return Markdown(str(value).strip("\n"))
    return Markdown(_one_line(value)) if plain else escape(value)


@cache
def _environment(*, plain: bool) -> "jinja2.Environment":
    import jinja2  # slow to import, and a command that prints only a patch never needs it

    def series(values: Iterable[object], last: str = "and", most: int = 20) -> Markdown:
        words: list[str] = [_shown(value, plain=plain) for value in values]
        if len(words) > most:
            words[most:] = [f"{len(words) - most} more"]
        return Markdown(f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])))

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        autoescape=True,  # marks what macros return as safe; `finalize` leaves it nothing else to escape
        finalize=jinja2.pass_context(lambda _, value: _shown(value, plain=plain)),  # so constants pass through it too
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "code": code,
        "cell": cell,
        "fenced": fenced,
        "link": link,
        "markdown": lambda message: _shown(message, plain=plain),
        "series": series,
        "codes": lambda values, *args, **kwargs: series(map(code, values), *args, **kwargs),
        "counted": counted,
    }
    return environment


def _render(message: Message, *, plain: bool) -> Markdown:
    module = _environment(plain=plain).get_template(f"{message.topic}.md.j2").module
    return Markdown(str(getattr(module, message.name)(**message.facts)).strip())
