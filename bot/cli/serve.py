"""`disablebot serve`"""

import argparse
import signal
import sys
import uuid
from typing import get_args

import structlog

from bot import logs, settings
from bot.cli.database import opened
from bot.cli.errors import Refused
from bot.events import Chore
from bot.features.installations import leave_old_app
from bot.jobs.job import Job
from bot.server import Role, Server, listen
from bot.store import DATABASE_TROUBLE
from bot.web.setup import Setup


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--role", choices=get_args(Role), default="all", help="on Postgres, run web and workers apart")
    parser.add_argument("--poll", action="store_true", help="fetch events from GitHub, for want of a public address")
    parser.epilog = "Settings are DISABLEBOT_* environment variables or a .env file: see docs/deployment.md."


def run(arguments: argparse.Namespace) -> int:
    try:
        flags = {"poll": True} if arguments.poll else {}
        chosen, listener = settings.load(**flags), None
        logs.configure(chosen.log_level)
        if chosen.needs_setup and arguments.role != "worker":
            setup = Setup(chosen, listener := listen(chosen))
            print(f"There is no GitHub App yet. Create it with this one-time link:\n\n  {setup.link}\n", flush=True)
            setup.serve()
            chosen = settings.load(**flags)
        if missing := chosen.missing_credentials():
            raise Refused(f"set {', '.join(missing)} in the environment or in .env; see docs/deployment.md")
        opened(chosen).close()
        server = Server(chosen, role=arguments.role, listener=listener)
        if leave_old_app(server.runtime, is_new=listener is not None):
            server.jobs.submit(Job(uuid.uuid4().hex, Chore(name="repositories"))).result()
    except (settings.SettingsError, OSError, *DATABASE_TROUBLE) as error:
        raise Refused(f"cannot start: {error}") from None
    # uvicorn raises the signal again once it has stopped, which must not cut the draining short.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    structlog.get_logger().info("listening", url=server.url)
    if arguments.role != "web":
        server.keep_schedule(poll=chosen.poll)
    server.serve()
    return 0
