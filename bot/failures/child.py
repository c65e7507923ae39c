"""The program that reads large logs for the server. `bot.ci.parsers` starts it.

Its standard input is a socket. A request is one byte with an open file, and then a line of JSON. The answer is a line
of JSON.
"""

import json
import os
import socket
import sys
import threading
from dataclasses import asdict
from queue import SimpleQueue
from typing import Any

from bot.failures.model import Unreadable
from bot.failures.scanning import scan_file


def _listen(server: socket.socket, requests: SimpleQueue[tuple[int, dict[str, Any]]]) -> None:
    """The socket closes when the server ends, however it ends. This process then ends too, even amid a log."""
    try:
        while files := socket.recv_fds(server, 1, 1)[1]:
            with server.makefile("rb") as lines:
                requests.put((files[0], json.loads(lines.readline())))
    finally:
        os._exit(0)


def main() -> None:
    server = socket.socket(fileno=sys.stdin.fileno())
    requests: SimpleQueue[tuple[int, dict[str, Any]]] = SimpleQueue()
    threading.Thread(target=_listen, args=(server, requests), daemon=True).start()
    while True:
        descriptor, options = requests.get()
        with os.fdopen(descriptor, "rb") as file:
            try:
                answer: dict[str, Any] = {"report": asdict(scan_file(file, **options))}
            except Unreadable as error:
                answer = {"unreadable": str(error)}
        server.sendall(json.dumps(answer).encode() + b"\n")


if __name__ == "__main__":
    main()
