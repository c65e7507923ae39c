"""The routes."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.web.door import Door


async def _healthy(_request: Request) -> Response:
    return PlainTextResponse("ok\n")


def application(door: Door) -> Starlette:
    return Starlette(routes=[Route("/webhook", door.receive, methods=["POST"]), Route("/healthz", _healthy)])
