"""`disablebot doctor`"""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from bot import settings
from bot.cli import self_test
from bot.cli.database import opened
from bot.cli.errors import Refused
from bot.doctor import credentials, polling
from bot.doctor.connection import connect
from bot.doctor.diagnosis import CannotExamine, Diagnosis, about_server
from bot.doctor.examination import examine
from bot.git import Git, GitError
from bot.github import GitHubError, Rejected, Unavailable, clock
from bot.github.app import App
from bot.github.permissions import EVENTS, OPTIONAL_PERMISSIONS, PERMISSIONS
from bot.jobs.runner import FailedJob
from bot.redaction import redact
from bot.settings import Settings
from bot.store import DATABASE_TROUBLE, Records
from bot.store.database import UnusableDatabase

OLDEST_GIT = (2, 39)
RECENT_DELIVERIES = 20
SELF_TEST_DEFAULTS = {
    "yes": False,
    "runs_on": "ubuntu-latest",
    "timeout": 600,
    "report": Path("disablebot-self-test.md"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--poll", action="store_true", help="the server polls, so failed deliveries are expected")
    parser.add_argument(
        "repository", nargs="?", metavar="OWNER/REPO", help="check this repository's workflows and rules"
    )
    trial = parser.add_argument_group("self-test")
    trial.add_argument(
        "--self-test", action="store_true", help="play the bot's job in OWNER/REPO, a scratch repository"
    )
    trial.add_argument("--yes", action="store_true", help="do not ask first")
    trial.add_argument("--runs-on", metavar="LABEL", help="the runners to use (default: %(default)s)")
    trial.add_argument("--timeout", type=int, metavar="SECONDS", help="the longest single wait (default: %(default)s)")
    trial.add_argument("--report", type=Path, metavar="FILE", help="where to write the report (default: %(default)s)")
    parser.set_defaults(**SELF_TEST_DEFAULTS)


def run(arguments: argparse.Namespace) -> int:
    _check_arguments(arguments)
    try:
        chosen = settings.load()
    except settings.SettingsError as error:
        return _show("settings", Diagnosis(str(error), "Fix it in the environment or in .env."))
    if arguments.repository is not None:
        return _in_repository(chosen, arguments)
    polls = arguments.poll or chosen.poll
    checks: dict[str, Callable[[], Iterator[Diagnosis]]] = {
        "git": _git,
        "storage": lambda: _storage(chosen),
        "GitHub": lambda: _github(chosen, polls=polls),
        "server": lambda: _polling(chosen) if polls else iter(()),
    }
    return max([_show(name, diagnosis) for name, check in checks.items() for diagnosis in check()])


def _check_arguments(arguments: argparse.Namespace) -> None:
    if arguments.self_test and arguments.repository is None:
        raise Refused("--self-test needs a repository: create one with only a README, and name it as OWNER/REPO.")
    for name, default in SELF_TEST_DEFAULTS.items():
        if not arguments.self_test and getattr(arguments, name) != default:
            raise Refused(f"--{name.replace('_', '-')} works only with --self-test.")
    if arguments.timeout < 1:
        raise Refused("--timeout takes a positive number of seconds.")
    if not re.fullmatch(r"[\w.=/:+-]+", arguments.runs_on):
        raise Refused("--runs-on takes one runner label, such as self-hosted.")


def _in_repository(chosen: Settings, arguments: argparse.Namespace) -> int:
    try:
        with connect(chosen, arguments.repository) as connection:
            if arguments.self_test:
                return self_test.run(connection, arguments)
            return max([_show(topic, diagnosis) for topic, diagnosis in examine(connection)])
    except CannotExamine as error:
        raise Refused(redact(str(error))) from None
    except credentials.NotSignedIn as error:
        return _show("GitHub", error.diagnosis)
    except (GitHubError, GitError, settings.SettingsError) as error:
        return _show("GitHub", _stopped_by(error))


def _stopped_by(error: Exception) -> Diagnosis:
    if isinstance(error, GitError) and error.is_about_certificate:
        return about_server("untrusted", cause=str(error))
    if isinstance(error, Unavailable) or (isinstance(error, Rejected) and error.status == 410):
        return credentials.trouble(error)
    return Diagnosis(str(error), "`disablebot doctor` checks the App itself.")


def _show(name: str, diagnosis: Diagnosis) -> int:
    mark = "FAIL" if diagnosis.is_fault else "warn" if diagnosis.remedy else "ok"
    print(f"{mark:6}{name}: {redact(diagnosis.text)}")
    if diagnosis.remedy:
        print("      -> " + diagnosis.remedy.replace("\n", "\n         "))
    return int(diagnosis.is_fault)


def _git() -> Iterator[Diagnosis]:
    remedy = "Install git 2.39 or later; backports need its `merge-tree --write-tree`."
    try:
        version = Git(Path("/")).text("version")
    except GitError as error:
        yield Diagnosis(error.stderr, remedy)
    else:
        yield Diagnosis(version, remedy if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT else "")


def _storage(chosen: Settings) -> Iterator[Diagnosis]:
    try:
        chosen.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=chosen.data_dir).close()
        yield Diagnosis(f"{chosen.data_dir} is writable")
        with closing(opened(chosen)) as database:
            database.migrate()
            failed = len(Records(database).all(FailedJob))
        yield Diagnosis(f"{'SQLite' if database.is_sqlite else 'Postgres'} answers, and its tables are current")
        if failed:
            yield Diagnosis(f"{failed} jobs have failed", "`disablebot jobs` lists them, and retries them.")
    except OSError as error:
        yield Diagnosis(
            f"{error.filename}: {error.strerror}", "Set DISABLEBOT_DATA_DIR to a folder that this user may write."
        )
    except UnusableDatabase as error:
        yield Diagnosis(str(error), "Nothing in it was changed.")
    except DATABASE_TROUBLE as error:
        yield Diagnosis(str(error).partition("\n")[0], "Check DISABLEBOT_DATABASE_URL, and that the database runs.")


def _polling(chosen: Settings) -> Iterator[Diagnosis]:
    # The check of the storage has reported these already.
    with suppress(OSError, UnusableDatabase, *DATABASE_TROUBLE), closing(opened(chosen)) as database:
        yield polling.check(chosen, database)


def _github(chosen: Settings, *, polls: bool) -> Iterator[Diagnosis]:
    if missing := chosen.missing_credentials():
        yield Diagnosis(f"{', '.join(missing)} not set", "Run `disablebot serve` and follow its link, or set them.")
        return
    try:
        with closing(App(chosen)) as app:
            answer = credentials.sign_in(app)
            about = answer.json()
            yield Diagnosis(f"signed in as the App {about['slug']}")
            yield _clock(clock.skew(answer))
            yield from _grants("the App", about, "Add it under Permissions & events in the App's settings.")
            for name, (level, use) in OPTIONAL_PERMISSIONS.items():
                if about["permissions"].get(name) not in (level, "write"):
                    yield Diagnosis(f"the App goes without the optional permission {name}: {level}, which is for {use}")
            yield from credentials.of_sign_in(app, about)
            yield from _installations(app, about)
            yield _deliveries(app, polls=polls)
    except settings.SettingsError as error:
        yield Diagnosis(str(error), "Generate a private key in the App's settings, and point to that file.")
    except credentials.NotSignedIn as error:
        yield error.diagnosis
    except GitHubError as error:
        yield credentials.trouble(error)


def _clock(ahead: int | None) -> Diagnosis:
    if not ahead:
        return Diagnosis(f"this machine's clock {'cannot be compared' if ahead is None else 'agrees'} with GitHub's")
    about = f" (about {round(abs(ahead) / 60)} minutes)" if abs(ahead) >= 90 else ""
    return Diagnosis(
        f"this machine's clock is {abs(ahead)} seconds{about} {'ahead of' if ahead > 0 else 'behind'} GitHub's",
        "Synchronise it with NTP. The bot signs in by GitHub's time meanwhile, but the times that it stores are off.",
        is_warning=True,
    )


def _grants(who: str, about: Mapping[str, Any], remedy: str) -> Iterator[Diagnosis]:
    lacking = [
        Diagnosis(f"{who} lacks the permission {name}: {level}, which is for {use}", remedy)
        for name, (level, use) in PERMISSIONS.items()
        if about["permissions"].get(name) not in (level, "write")
    ]
    lacking += [
        Diagnosis(f"{who} does not get the event {name}", remedy) for name in EVENTS if name not in about["events"]
    ]
    yield from lacking or [Diagnosis(f"{who} has every permission and event")]


def _installations(app: App, about: Mapping[str, Any]) -> Iterator[Diagnosis]:
    if not (installations := app.installation_list()):
        yield Diagnosis("the App is installed nowhere", f"Install it at {about['html_url']}/installations/new")
    for one in installations:
        who = f"the installation on {(one.get('account') or {}).get('login', one['id'])}"
        if one.get("suspended_at"):
            yield Diagnosis(f"{who} is suspended", f"Its owner can lift that at {one['html_url']}")
        else:
            yield from _grants(who, one, f"Once the App asks for it, the owner must accept at {one['html_url']}")


def _deliveries(app: App, *, polls: bool) -> Diagnosis:
    if not (recent := list(islice(app.deliveries(), RECENT_DELIVERIES))):
        return Diagnosis("GitHub has sent no webhook lately; comment `/help` on an issue to make it send one")
    text = f"{sum(one.arrived for one in recent)} of the last {len(recent)} deliveries arrived"
    if recent[0].arrived:
        return Diagnosis(text)
    if polls:
        return Diagnosis(f"{text}, which is as expected for a server that polls")
    if app.settings.created().poll and recent[0].status_code not in (401, 503):  # those come from a server of ours
        return about_server("must_poll")
    remedies = {
        401: "DISABLEBOT_WEBHOOK_SECRET must equal the secret in the App's settings.",
        **dict.fromkeys((404, 405), "The App's webhook URL must end in /webhook."),
    }
    fallback = "GitHub must be able to reach the App's webhook URL; without a public address, use `serve --poll`."
    return Diagnosis(
        f"{text}; the latest got {recent[0].status_code or 'no answer'}", remedies.get(recent[0].status_code, fallback)
    )
