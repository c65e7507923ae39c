"""A server on loopback that never falls silent, and never finishes."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

import httpx
import pytest

from bot import deadlines
from bot.ci.providers.endpoint import Endpoint, ServiceError
from bot.github import Unavailable
from bot.github.client import Client
from bot.sandbox.loopback import Listener, Response

SHORT = deadlines.Limit(grace=0.2, most=60)


@contextmanager
def endless(start, more):
    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(start)
            while True:
                connection.sendall(more)
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["head", "body"])
def test_an_answer_that_trickles_ends(start, monkeypatch):
    monkeypatch.setattr(deadlines, "ONE_REQUEST", SHORT)
    with endless(start, b"x") as url, pytest.raises(ServiceError, match="ReadTimeout") as caught:
        Endpoint("Jenkins", url).get(f"{url}/api/json", dict)
    assert caught.value.transient
    with endless(start, b"x") as url, pytest.raises(Unavailable, match="ReadTimeout"):
        Client(url).send("GET", "/zen")


def test_a_fast_download_earns_time_up_to_the_total_limit():
    limit = deadlines.Limit(grace=0.5, most=1)
    with endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 2**16) as url, deadlines.within(limit) as deadline:
        started = time.monotonic()
        with pytest.raises(ServiceError):
            list(Endpoint("Jenkins", url).stream(f"{url}/consoleText"))
    assert deadline.is_missed and time.monotonic() - started > 0.9


def test_a_connection_that_is_used_again_gets_the_new_deadline():
    listener = Listener(lambda request: Response(200, b"x" * 1000, seconds_per_byte=float(request.query["pause"])))
    with deadlines.enforced(httpx.Client(base_url=listener.url)) as client:
        assert client.get("/?pause=0").content
        with deadlines.within(SHORT), pytest.raises(httpx.ReadTimeout):
            client.get("/?pause=0.05")
        assert client.get("/?pause=0").content
    listener.stop()
