"""Parses large logs in child processes, so that they never hold the server's interpreter lock."""

import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pydantic import BaseModel

from bot.failures import Report, Unreadable
from bot.failures.model import SAMPLE
from bot.failures.scanning import ARCHIVES, scan_file

SMALL_BYTES = 128 * 2**10  # Up to this size, a log takes a few milliseconds, and is parsed in the server itself.
MAX_BYTES = 2 * 2**30
MAX_CHILDREN = 4
IDLE_SECONDS = 120  # A child then ends, and gives back its memory.
ANSWER_SECONDS = 1800  # A child limits its own CPU time, but may get a small share of a busy machine.
BACKGROUND_NICENESS = 10
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE", "PYTHONHOME", "PYTHONPYCACHEPREFIX", "TMPDIR")


class ParserDied(Exception):
    """The child ended without an answer, as when the system ran out of memory."""


class _Answer(BaseModel):
    report: Report | None = None
    unreadable: str = ""


class _Child:
    def __init__(self, niceness: int) -> None:
        # The server's environment holds its secrets, so the child gets only what Python needs.
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(ANSWER_SECONDS)
        with theirs:
            command = [sys.executable, "-P", "-m", "bot.failures.child"]
            # In a group of its own, it can finish its log while the server shuts down after Ctrl-C.
            self.process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, env=environment, process_group=0
            )
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.process.pid, os.getpriority(os.PRIO_PROCESS, 0) + niceness)

    def ask(self, file: IO[bytes], options: dict[str, Any]) -> _Answer:
        try:
            socket.send_fds(self._socket, [b"?"], [file.fileno()])
            self._socket.sendall(json.dumps(options).encode() + b"\n")
            with self._socket.makefile("rb") as lines:
                return _Answer.model_validate(json.loads(lines.readline()))
        except (OSError, ValueError) as error:
            self.end()
            raise ParserDied from error

    def end(self) -> None:
        self._socket.close()
        self.process.kill()
        self.process.wait()


class Pool:
    """Children start when they are needed. An idle one is blocked on its socket, and uses no CPU."""

    def __init__(self, size: int, niceness: int) -> None:
        self._places, self._niceness = threading.Semaphore(size), niceness
        self._idle: dict[_Child, threading.Timer] = {}
        self._lock = threading.Lock()

    def scan(self, file: IO[bytes], options: dict[str, Any]) -> Report:
        with self._places:
            child = self._take_idle() or _Child(self._niceness)
            answer = child.ask(file, options)
            with self._lock:
                timer = self._idle[child] = threading.Timer(IDLE_SECONDS, self._retire, [child])
                timer.daemon = True
                timer.start()
        if answer.report is None:
            raise Unreadable(answer.unreadable)
        return answer.report

    def _take_idle(self) -> _Child | None:
        with self._lock:
            while self._idle:
                child, timer = self._idle.popitem()
                timer.cancel()
                if child.process.poll() is None:
                    return child
                child.end()
        return None

    def _retire(self, child: _Child) -> None:
        with self._lock:
            if self._idle.pop(child, None):
                child.end()


_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_BACKGROUND = Pool(min(MAX_CHILDREN, max(1, _CORES - 1)), BACKGROUND_NICENESS)  # One core is left to the server.
_COMMANDS = Pool(min(MAX_CHILDREN, max(2, _CORES)), 0)


def parse(
    chunks: Iterable[bytes], watch: Collection[str], folder: Path, *, sample: int = SAMPLE, is_awaited: bool = False
) -> Report:
    """Download a log into a nameless file in `folder`, and read it. Raises `Unreadable` or `ParserDied`.

    The download comes first, so that a slow one occupies no child. `is_awaited` says that a person is waiting: such
    logs have children of their own, at normal priority.
    """
    with SpooledTemporaryFile(SMALL_BYTES, dir=str(folder)) as file:
        for chunk in chunks:
            file.write(chunk)
            if file.tell() > MAX_BYTES:
                break
        size = file.tell()
        options: dict[str, Any] = {"watch": list(watch), "is_cut": size > MAX_BYTES, "sample": sample}
        file.seek(0)
        is_small = size <= SMALL_BYTES and not file.read(4).startswith(ARCHIVES)
        if is_small:
            return scan_file(file, **options)
        file.rollover()
        file.flush()
        return (_COMMANDS if is_awaited else _BACKGROUND).scan(file, options)
