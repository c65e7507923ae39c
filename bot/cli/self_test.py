"""`disablebot doctor --self-test`"""

import argparse
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from bot.cli.errors import Refused
from bot.doctor.connection import Connection
from bot.doctor.self_test import findings
from bot.doctor.self_test.findings import Finding, Verdict, words
from bot.doctor.self_test.play import STEPS, Play
from bot.doctor.self_test.scratch import Scratch
from bot.doctor.self_test.waiting import Patience
from bot.github.client import API_VERSION
from bot.redaction import redact


def run(connection: Connection, arguments: argparse.Namespace) -> int:
    repo, patience = connection.repo, Patience(arguments.timeout)
    scratch = Scratch(connection, patience)
    scratch.require_usable()
    if not arguments.yes:
        _confirm(words("question", name=repo.ref.full_name, branch=repo.ref.default_branch, runs_on=arguments.runs_on))
        scratch.require_usable()  # The question may have waited for hours.
    _require_writable(arguments.report)
    if left := scratch.clean():
        raise Refused(redact(words("not_clean", left=left)))
    found: list[Finding] = []
    try:
        polls = arguments.poll or repo.runtime.settings.poll
        for finding in Play(connection, patience, arguments.runs_on, polls=polls).findings():
            found.append(finding)
            print(f"{finding.verdict:12}{finding.claim}", flush=True)
            if finding.detail:
                print(f"{'':12}-> {redact(finding.detail)}", flush=True)
    finally:  # Also after Ctrl-C.
        left = scratch.clean()
        found += [Finding(step.play.__name__, Verdict.UNTESTED, words("interrupted")) for step in STEPS[len(found) :]]
        print(redact(words("closing", left=left, path=arguments.report)))
        arguments.report.write_text(
            findings.report(found, left, _circumstances(connection), repo.url), encoding="utf-8"
        )
    return int(bool(left) or not all(finding.is_good for finding in found))


def _confirm(question: str) -> None:
    try:
        answer = input(f"{question} ")
    except EOFError:
        answer = ""
    print()
    if answer.strip().lower() not in ("y", "yes"):
        raise Refused(words("declined"))


def _require_writable(report: Path) -> None:
    try:
        report.open("a").close()
    except OSError as error:
        raise Refused(words("unwritable", path=report, cause=error.strerror)) from None


def _circumstances(connection: Connection) -> dict[str, str]:
    repo = connection.repo
    return {
        "Date": f"{datetime.now(UTC):%Y-%m-%d}",
        "disablebot": version("disablebot"),
        "Python": platform.python_version(),
        "git": repo.clone.git.text("version").removeprefix("git version "),
        "GitHub": "Enterprise Server" if repo.runtime.settings.github_api_url.endswith("/api/v3") else "hosted",
        "API version": API_VERSION,
        "Repository": "private" if repo.ref.private else "public",
    }
