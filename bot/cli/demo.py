"""`disablebot demo`"""

import argparse
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from bot import logs
from bot.cli import terminal
from bot.sandbox.stage import Stage
from bot.sandbox.story import Story


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-wait", action="store_true", help="exit at the end, rather than keep the dashboard up")


def run(arguments: argparse.Namespace) -> int:
    logs.configure("error")
    print("This is the real server, talking to a stand-in for GitHub on this machine.")
    with tempfile.TemporaryDirectory(prefix="disablebot-") as scratch, Stage(Path(scratch)) as stage:
        for number, scene in enumerate((story := Story(stage)).scenes(), 1):
            terminal.heading(f"{number}. {scene.happens}")
            if scene.bot_says:
                terminal.markdown(scene.bot_says)
            terminal.patch(scene.patch)
        terminal.heading("To try it on a repository of yours: disablebot rehearse --help")
        if not arguments.no_wait:
            print(f"The PRs and issues are at {story.repo.url}")
            print(f"The dashboard is at {stage.server.url}/ until you press Ctrl-C.", flush=True)
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
    return 0
