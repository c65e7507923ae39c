"""A real Postgres server of the test's own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.tools import require


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, directory):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        self._pg_ctl = debian[-1] if debian else require("pg_ctl")
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(directory, self._user)
        self._directory, self.port = directory, free_port()
        self.url = f"postgresql://bot@127.0.0.1:{self.port}/postgres"
        self._run("init", "-o", "--username=bot --auth=trust --no-sync --encoding=UTF8 --locale=C")
        self.start()

    def _run(self, *args):
        command = [self._pg_ctl, "--silent", "-D", f"{self._directory}/data", *args]
        subprocess.run(command, user=self._user, cwd=self._directory, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._directory} -N 200 -F"  # -F: no fsync
        self._run("start", "--wait", "-l", f"{self._directory}/log", "-o", options)

    def stop(self):
        self._run("stop", "--mode=immediate")


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory(prefix="postgres-") as directory:
        server = Postgres(directory)
        try:
            yield server
        finally:
            server.stop()
