"""`disablebot rehearse`"""

import argparse
import json
import logging
import tempfile
from dataclasses import asdict
from pathlib import Path

from bot import logs
from bot.cli import terminal
from bot.cli.errors import Refused
from bot.failures import Unreadable
from bot.git import GitError
from bot.sandbox.rehearsal import SETTINGS, Other, Performance, RehearsalError, Script, rehearse
from bot.sandbox.stage import Stage


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-C", dest="directory", type=Path, default=Path(), metavar="DIR", help="the repository; it is left untouched")
    add("--job", required=True, metavar="NAME", help="the CI job's name, such as 'test (gfx942)'")
    add("--workflow", metavar="FILE", help="the workflow that has the job; default: the one found by the job's name")
    add("--runner", action="append", default=[], metavar="LABEL", help="a label of the job's runner; may be repeated")
    add("--log", type=Path, nargs="+", action="extend", required=True, metavar="FILE", help="one run of the job each")
    add("--base", metavar="BRANCH", help="the branch to work on; default: the current one")
    add(
        "--other",
        action="append",
        default=[],
        metavar="[NAME=]DIR",
        help="the checkout of another repository, where NAME is a submodule's path or OWNER/NAME; may be repeated",
    )
    add("--comment", metavar="TEXT", help="the runs belong to a PR, and a maintainer then writes this")
    add("--label", action="append", default=[], help="put this label on the first PR that the bot opens")
    add("--merge", action="store_true", help="merge the first PR that the bot opens")
    add("--json", action="store_true", help="print JSON")
    add("--verbose", action="store_true", help="show the server's log")


def run(arguments: argparse.Namespace) -> int:
    logs.configure()
    if not arguments.verbose:
        logging.disable()
    if arguments.comment is not None and not arguments.comment.strip():
        raise Refused("--comment is empty; give it a command such as '/disable gfx942'")
    script = Script(
        arguments.directory,
        arguments.job,
        arguments.log,
        arguments.runner,
        arguments.base,
        arguments.comment,
        arguments.label,
        arguments.merge,
        arguments.workflow,
        list(map(Other.parse, arguments.other)),
    )
    try:
        with tempfile.TemporaryDirectory(prefix="disablebot-") as scratch, Stage(Path(scratch), **SETTINGS) as stage:
            performance = rehearse(stage, script)
    except OSError as error:
        raise Refused(f"cannot read {error.filename}: {error.strerror}") from None
    except GitError as error:
        raise Refused(f"{arguments.directory} is not a git repository that I can read: {error.stderr}") from None
    except (RehearsalError, Unreadable, ValueError) as error:
        raise Refused(str(error)) from None
    if arguments.json:
        print(json.dumps(asdict(performance), indent=2))
    else:
        _show(performance, has_others=bool(script.others))
    return 0


def _show(performance: Performance, *, has_others: bool) -> None:
    def place(preposition: str, name: str) -> str:
        return f" {preposition} {name}" if has_others else ""

    for comment, thread in zip(performance.comments, performance.commented_on, strict=True):
        terminal.heading(f"The bot comments{place('on', thread)}:")
        terminal.markdown(comment)
    for pull in performance.pulls:
        terminal.heading(f"It opens a PR{place('in', pull['repo'])} against {pull['base']}: {pull['title']}")
        terminal.markdown(pull["body"])
        terminal.patch(pull["patch"])
    if performance.needs_workflows:
        terminal.heading("This needed the App's optional `workflows` permission.")
        terminal.markdown(
            "Without it, the bot makes another edit if there is one, and otherwise replies with the patch."
        )
    for issue in performance.issues:
        terminal.heading(f"It opens an issue{place('in', issue['repo'])}: {issue['title']}")
        terminal.markdown(issue["body"])
    for note in performance.declined if not performance.comments else ():
        terminal.heading("It notes:")
        terminal.markdown(note)
    if not (performance.comments or performance.pulls or performance.issues):
        terminal.heading("The bot opens nothing. Unasked, it takes three failures of one test; --comment asks it.")
    print(f"\n{performance.requests} API requests.")
