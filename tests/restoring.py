"""Restores a backup by running the steps in the manual, as they are written."""

import os
import re
import subprocess

import sqlalchemy as sa

from tests.tools import ROOT


def restore(url, backup):
    """Returns the restored database's URL."""
    parts = sa.make_url(url)
    heading = "SQLite" if url.startswith("sqlite") else "Postgres"
    steps = re.search(rf"### {heading}\n.*?```sh\n(.*?)```", (ROOT / "docs/backups.md").read_text(), re.DOTALL)[1]
    values = {"BACKUP": backup, "DATA": parts.database.rpartition("/")[0]}
    values |= {"PGHOST": parts.host, "PGPORT": parts.port, "PGUSER": parts.username}
    environment = os.environ | {name: str(value) for name, value in values.items()}
    subprocess.run(["sh", "-euc", steps], env=environment, check=True)
    return url if heading == "SQLite" else f"{url.rpartition('/')[0]}/disablebot_restored"
