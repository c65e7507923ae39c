"""Servers for tests of the pages, which stop however the test ends."""

import threading
from contextlib import contextmanager

from bot.server import Server, utc_now

# Nothing here is timed. On a loaded machine, a server alone can take minutes to start.
PATIENCE = 600


@contextmanager
def web_process(settings, clock=utc_now, listener=None):
    """A server in the role `web`. It shares only the database with others, and runs no job."""
    server = Server(settings, clock, "web", listener)
    thread = threading.Thread(target=server.serve, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.web.should_exit = True
        thread.join()
