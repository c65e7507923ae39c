"""`disablebot serve`"""

import argparse
import signal
import sys

import structlog

from bot import logs, settings
from bot.cli.errors import Refused
from bot.server import Server
from bot.store import DATABASE_TROUBLE


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Settings are DISABLEBOT_* environment variables or a .env file: see docs/deployment.md."


def run(arguments: argparse.Namespace) -> int:
    try:
        chosen = settings.load()
        if missing := chosen.missing_credentials():
            raise Refused(f"set {', '.join(missing)} in the environment or in .env; see docs/deployment.md")
        logs.configure(chosen.log_level)
        server = Server(chosen)
    except (settings.SettingsError, OSError, *DATABASE_TROUBLE) as error:
        raise Refused(f"cannot start: {error}") from None
    # uvicorn raises the signal again once it has stopped, which must not cut the draining short.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    structlog.get_logger().info("listening", url=server.url)
    server.schedule.start()
    server.serve()
    return 0
