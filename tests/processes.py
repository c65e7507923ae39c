"""`disablebot serve` as an operator runs it: a process of its own, which can be killed."""

import os
import subprocess
import sys
import time

import httpx

from tests import forks
from tests.postgres import free_port


def get(url):
    """`httpx.get` would read all trusted certificates for each request, though these servers have none."""
    return httpx.get(url, verify=False, timeout=60)


def eventually(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Serve:
    program = ("-m", "bot")
    is_forked = False  # Tests set this to save time. Benchmarks measure a whole start.

    def __init__(self, github, directory, *arguments, **settings):
        directory.mkdir(parents=True, exist_ok=True)
        self.directory, self.arguments, self.process = directory, arguments, None
        self.settings = {
            "app_id": github.app.id,
            "private_key": github.app.private_key,
            "webhook_secret": github.app.webhook_secret,
            "github_api_url": github.api_url,
            "data_dir": directory / "data",
            "port": free_port(),
        } | settings
        self.url = f"http://127.0.0.1:{self.settings['port']}"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def environment(self):
        own = {f"DISABLEBOT_{name.upper()}": str(value) for name, value in self.settings.items()}
        return {name: value for name, value in os.environ.items() if not name.startswith("DISABLEBOT_")} | own

    @property
    def log(self):
        return (self.directory / "log").read_text()

    def spawn(self):
        arguments, log = [*self.program, "serve", *self.arguments], self.directory / "log"
        options = {"env": self.environment, "cwd": self.directory}
        with log.open("a") as file:
            if self.is_forked:
                self.process = forks.Fork(arguments, stdout=log, stderr=log, **options)
            else:
                self.process = subprocess.Popen([sys.executable, *arguments], stdout=file, stderr=file, **options)

    def start(self):
        self.spawn()
        try:
            eventually(self._answers)
        except BaseException:
            self.kill()
            raise
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log
        try:
            return get(f"{self.url}/healthz").is_success
        except httpx.TransportError:
            return False

    def is_idle(self):
        return "disablebot_queue_depth 0.0" in get(f"{self.url}/metrics").text

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, *arguments):
        """Another subcommand, with the same settings."""
        return forks.run("-m", "bot", *arguments, env=self.environment, cwd=self.directory)


def serve(github, tmp_path, *arguments, **settings):
    """A server that GitHub's webhooks go to."""
    server = Serve(github, tmp_path / "server", *arguments, **settings)
    github.flush()
    github.webhook_url = f"{server.url}/webhook"
    return server


def answers(thread):
    return [comment.body for comment in thread.comments if comment.author != "maintainer"]
