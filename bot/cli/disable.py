"""`disablebot disable`"""

import argparse

from bot.cli import editing
from bot.exclusions import plan_disable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--on", metavar="PLATFORM", action="append", required=True, help="such as gfx942, rocm,windows or all"
    )
    parser.add_argument("--reason", default="", help="why; written beside the entry")
    parser.add_argument("--tracker", default="", help="an issue's URL or a ticket; written beside the entry")
    parser.add_argument(
        "--force", action="store_true", help="edit even where something else keeps the test from running"
    )
    parser.add_argument(
        "--xfail", action="store_true", help="mark the test as an expected failure, so that it still runs"
    )
    parser.add_argument("--json", action="store_true", help="print the changes and the patch as JSON")
    editing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    return editing.run(arguments, "disable", plan_disable, arguments.reason, arguments.tracker)
