"""Runs `python ARGUMENTS` in a process of its own that need not import the bot, which takes over a second.

Each is forked from a process that has imported the bot and done nothing else. It skips Python's clean-up at exit, so a
test of starting or exiting uses `subprocess`.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["bot.cli.serve", "bot.sandbox.rehearsal", "psycopg"])


def _main(arguments, environment, directory, outputs):
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), descriptor)
    option, *sys.argv = arguments
    (runpy.run_module if option == "-m" else runpy.run_path)(sys.argv[0], run_name="__main__")


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, *, env, cwd, stdout, stderr):
        words = list(map(str, arguments))
        self._process = _context.Process(target=_main, args=(words, dict(env), cwd, (stdout, stderr)), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(str(self.pid), timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def run(*arguments, env=os.environ, cwd="."):
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        status = Fork(arguments, env=env, cwd=cwd, stdout=stdout, stderr=stderr).wait()
        return subprocess.CompletedProcess(arguments, status, stdout.read_text(), stderr.read_text())
