"""Large logs are read in real child processes."""

import gzip
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bot import failures
from bot.ci import parsers

FAILURE = b"[ RUN      ] Pool.Trim\npool.cc:24: Failure\n\xff\n[  FAILED  ] Pool.Trim (0 ms)\n"
LARGE = FAILURE + b"".join(b"[ RUN      ] A.B/%d\n[       OK ] A.B/%d (3 ms)\n" % (n, n) for n in range(5000))


@pytest.fixture
def children(monkeypatch):
    """Fresh pools, and the children that they have started."""
    started, start = [], parsers._Child
    monkeypatch.setattr(parsers, "_Child", lambda niceness: started.append(start(niceness)) or started[-1])
    monkeypatch.setattr(parsers, "_BACKGROUND", parsers.Pool(1, parsers.BACKGROUND_NICENESS))
    monkeypatch.setattr(parsers, "_COMMANDS", parsers.Pool(1, 0))
    yield started
    for child in started:
        child.end()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_child_gives_the_same_report_at_low_priority_and_without_secrets(children, tmp_path, monkeypatch):
    monkeypatch.setenv("DISABLEBOT_WEBHOOK_SECRET", "hunter2")
    assert parsers.parse([FAILURE], [], tmp_path).failed == ["Pool.Trim"]
    assert not children

    assert parsers.parse([LARGE], {"A.B/7"}, tmp_path) == failures.scan([LARGE], {"A.B/7"})
    assert parsers.parse([gzip.compress(LARGE)], [], tmp_path).passed == 5000
    with pytest.raises(failures.Unreadable, match="binary data"):
        parsers.parse([b"\1\2" * 100_000], [], tmp_path)

    (child,) = children
    assert os.getpriority(os.PRIO_PROCESS, child.process.pid) == min(19, os.getpriority(os.PRIO_PROCESS, 0) + 10)
    assert b"hunter2" not in Path(f"/proc/{child.process.pid}/environ").read_bytes()
    assert not list(tmp_path.iterdir())


def test_a_command_passes_a_stuck_child_whose_death_is_no_report(children, tmp_path):
    parsers.parse([LARGE], [], tmp_path)
    children[0].process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        stuck = threads.submit(parsers.parse, [LARGE], [], tmp_path)
        until(lambda: not parsers._BACKGROUND._idle)
        try:
            assert parsers.parse([LARGE], [], tmp_path, is_awaited=True).failed == ["Pool.Trim"]
        finally:
            children[0].process.kill()
        with pytest.raises(parsers.ParserDied):
            stuck.result()
    assert parsers.parse([LARGE], [], tmp_path).failed == ["Pool.Trim"]


def test_an_idle_child_ends(children, tmp_path, monkeypatch):
    monkeypatch.setattr(parsers, "IDLE_SECONDS", 0)
    parsers.parse([LARGE], [], tmp_path)
    until(lambda: children[0].process.returncode is not None)


def test_a_child_ends_when_the_server_is_killed(tmp_path):
    """The child inherits the server's standard error, which stays open until both have ended."""
    script = "from bot.ci import parsers; parsers.parse([b'x' * 2**20], [], '.'); print(flush=True); input()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as server:
        assert server.stdout.readline() == b"\n"
        server.kill()
        assert server.communicate(timeout=60) == (b"", b"")


def test_a_log_past_the_size_limit_is_partly_read_and_blames_no_running_test(tmp_path, monkeypatch):
    monkeypatch.setattr(parsers, "MAX_BYTES", len(FAILURE))
    report = parsers.parse([FAILURE, b"[ RUN      ] Pool.Grow\n", b"[       OK ] Pool.Grow (1 ms)\n"], [], tmp_path)
    assert (report.failed, report.complete) == (["Pool.Trim"], False)
