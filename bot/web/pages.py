"""Turns `templates/pages/` into responses, in which foreign text stays text and no script can run."""

import hashlib
import re
from datetime import datetime
from functools import cache
from urllib.parse import urlsplit

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bot.wording import TEMPLATES, counted, is_web_address

FOLDER = TEMPLATES / "pages"
SHORT_NAME = 32  # this many characters fit on a phone
_POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'"
_SPANS = (
    ("year", 730, 365),
    ("month", 60, 30),
    ("day", 1, 1),
    ("hour", 1 / 24, 1 / 24),
    ("minute", 1 / 1440, 1 / 1440),
)


def headers(forms_to: str = "'self'") -> dict[str, str]:
    return {
        "Content-Security-Policy": f"{_POLICY}; form-action {forms_to}",
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "strict-origin",
        "Cache-Control": "private, no-store",
    }


def age(then: datetime, now: datetime) -> str:
    days = (now - then).total_seconds() / 86400
    for unit, at_least, length in _SPANS:
        if days >= at_least:
            return counted(max(1, int(days / length)), unit)
    return "under a minute"


def tracker_name(url: str, home: str = "") -> str:
    """`#12` for an issue of the repository at `home`, `owner/name#12` for another's, or else the address's end."""
    try:
        parts = urlsplit(url).path.strip("/").split("/")
    except ValueError:
        return url
    if not parts[-1].isdigit():
        return parts[-1] or url
    if url.lower().startswith(f"{home.lower()}/"):
        return f"#{parts[-1]}"
    return f"{'/'.join(parts[:2]) if parts[2:-1] in (['issues'], ['pull']) else urlsplit(url).netloc}#{parts[-1]}"


def breakable(name: str) -> Markup:
    """A long name may break after its separators, where a browser would otherwise break it anywhere."""
    return Markup("<wbr>").join(re.split(r"(?<=[_./:,])(?=[^_./:,])", name) if len(name) > SHORT_NAME else [name])


def short_path(path: str) -> str:
    """The end of a long path, which says the most."""
    end = "/".join(path.split("/")[-2:])
    return path if len(path) <= len(end) + 12 else f"…/{end}"


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_address(url)


@cache
def _parser() -> MarkdownIt:
    return _Markdown("commonmark", {"html": False}).enable("table").disable("image")


def markdown(text: str) -> Markup:
    """A table's cells lose their alignment, which is an inline style and so against the content policy."""
    return Markup(re.sub(r'(<t[hd]) style="[^"]*"', r"\1", _parser().render(text)))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "age": age,
        "breakable": breakable,
        "counted": counted,
        "markdown": markdown,
        "inline_markdown": lambda text: Markup(_parser().renderInline(text)),
        "short_path": short_path,
        "tracker_name": tracker_name,
    }
    environment.tests["web_address"] = is_web_address
    environment.globals["style_version"] = hashlib.sha256((FOLDER / "style.css").read_bytes()).hexdigest()[:10]
    return environment


def render(template: str, /, **facts: object) -> bytes:
    return _environment().get_template(template).render(facts).encode(errors="replace")


def page(name: str, /, status: int = 200, *, forms_to: str = "'self'", **facts: object) -> Response:
    return Response(render(f"{name}.html.j2", **facts), status, headers(forms_to), "text/html")


def _asset(name: str, media_type: str) -> Route:
    def send(_request: Request) -> Response:
        lasting = headers() | {"Cache-Control": "public, max-age=86400"}
        return Response((FOLDER / name).read_bytes(), 200, lasting, media_type)

    return Route(f"/static/{name}", send)


ASSETS = (_asset("style.css", "text/css"), _asset("icon.svg", "image/svg+xml"))
