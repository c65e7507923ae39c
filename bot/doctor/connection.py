"""Opens a repository as a handler would see it, apart from the server's database and clones."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from bot.context.repo import Repo
from bot.context.runtime import Runtime
from bot.doctor.credentials import sign_in
from bot.doctor.diagnosis import CannotExamine, words
from bot.events import RepoRef
from bot.github import operating
from bot.github.app import App
from bot.github.repository import Repository
from bot.settings import Settings
from bot.store import Database


@dataclass(frozen=True)
class Connection:
    repo: Repo
    about: dict[str, Any]  # the repository, as GitHub describes it
    installation: dict[str, Any]

    def is_granted(self, permission: str, level: str) -> bool:
        return self.installation["permissions"].get(permission) in (level, "write")


@contextmanager
def connect(settings: Settings, full_name: str) -> Iterator[Connection]:
    if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", full_name, re.ASCII):
        raise CannotExamine(words("not_a_name", name=full_name))
    if missing := settings.missing_credentials():
        raise CannotExamine(words("no_credentials", missing=missing))
    with tempfile.TemporaryDirectory(prefix="disablebot-doctor-") as folder, closing(App(settings)) as app:
        app_url = sign_in(app).json()["html_url"]
        installation = operating.installation_on(app, full_name)
        about = installation and Repository(app.installation(installation["id"]), full_name).describe()
        if not (installation and about):
            raise CannotExamine(words("not_installed", name=full_name, url=app_url))
        own = settings.model_copy(update={"data_dir": Path(folder), "database_url": SecretStr("")})
        with closing(Database(own.database)) as database:
            database.migrate()
            runtime = Runtime(own, app, database, lambda: datetime.now(UTC))
            ref = RepoRef.model_validate(about | {"installation_id": installation["id"]})
            repo = Repo(runtime, ref, lambda _event, _seconds: None)  # There is no queue to take later jobs.
            with repo.ahead:
                yield Connection(repo, about, installation)
