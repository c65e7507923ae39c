"""The `disablebot` command. Each subcommand's module is imported only when it runs, so that it starts fast."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from bot.cli.errors import Refused

# Each module has `configure(parser)` and `run(arguments) -> int`.
SUBCOMMANDS = {
    "disable": ("disable", "disable tests in a checkout"),
    "enable": ("enable", "re-enable tests in a checkout"),
    "explain": ("explain", "show every place that a disable considers, and why it wins or loses"),
    "list": ("listing", "show which tests are disabled"),
    "audit": ("audit", "find entries that are dead, duplicated or covered, or whose tracker is closed"),
    "init": ("init", "print what the bot learned about a repository, as a config file"),
    "scan": ("scan", "name the failed tests in logs and reports"),
    "platform": ("platform", "show what a job's name says about its platform"),
    "check-config": ("check_config", "check a disablebot.yml"),
    "rehearse": ("rehearse", "show what the bot would do in a repository, with no account or network"),
    "demo": ("demo", "watch the bot work on a built-in sample"),
    "serve": ("serve", "run the GitHub App"),
    "doctor": ("doctor", "find what is wrong with an installation or a repository"),
    "jobs": ("jobs", "list and retry failed jobs"),
    "backup": ("backup", "copy the database to a file, while the server runs"),
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"disablebot {version('disablebot')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="disablebot", description="Keeps GPU CI green, and tracks the disabled tests."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name, (_, summary) in SUBCOMMANDS.items():
        subparsers.add_parser(name, help=summary)
    if not words or words[0] not in SUBCOMMANDS:
        parser.parse_args(words)  # exits, with the help, the version or a usage error
        return 2

    if isinstance(sys.stdout, io.TextIOWrapper):  # a test's name may hold letters that the locale lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    module_name, summary = SUBCOMMANDS[words[0]]
    module = import_module(f"bot.cli.{module_name}")
    subparser = argparse.ArgumentParser(
        prog=f"disablebot {words[0]}", description=f"{summary[0].upper()}{summary[1:]}."
    )
    module.configure(subparser)
    try:
        status: int = module.run(subparser.parse_intermixed_args(words[1:]))
        sys.stdout.flush()
    except Refused as refusal:
        print(f"disablebot: {refusal}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as in `disablebot list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status
