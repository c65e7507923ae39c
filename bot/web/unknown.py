"""The page for an address or a method that no route takes. It reads nothing, so it cannot reveal a repository."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response

from bot.web import pages


def handlers(serving: str) -> dict[int, Callable[[Request, Exception], Response]]:
    """`serving` is `dashboard`, `setup` or `webhooks`, and chooses the next step that the page gives."""

    def answer(_request: Request, error: Exception) -> Response:
        allowed = dict(getattr(error, "headers", None) or {})  # Only a 405 has a header, which is `Allow`.
        problem, status = ("wrong_method", 405) if allowed else ("no_page", 404)
        response = pages.page("problem", status, problem=problem, serving=serving)
        response.headers.update(allowed)
        return response

    return {404: answer, 405: answer}
