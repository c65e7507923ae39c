"""`disablebot backup`"""

import argparse
import signal
import sys
from contextlib import closing
from pathlib import Path

from bot import settings
from bot.cli.database import opened
from bot.cli.errors import Refused
from bot.store import DATABASE_TROUBLE, backup


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="where to write the copy; an earlier one is replaced")
    parser.epilog = "It takes the server's settings. To restore a backup, see docs/backups.md."


def run(arguments: argparse.Namespace) -> int:
    if str(arguments.file) == "-":
        raise Refused("a backup cannot go to standard output; name a file")
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the unfinished copy is removed
    try:
        chosen = settings.load()
        with closing(opened(chosen)) as database:
            if database.revision() is None:
                raise Refused("there is no database to back up; give this command the same settings as the server")
            backup.write(database, arguments.file)
    except (settings.SettingsError, backup.BackupFailed, *DATABASE_TROUBLE) as error:
        raise Refused(f"no backup was made: {str(error).splitlines()[0]}") from None
    except OSError as error:
        raise Refused(f"cannot write {arguments.file}: {error.strerror}") from None
    finally:
        signal.signal(signal.SIGTERM, before)
    print(f"Wrote {arguments.file}.")
    if chosen.credentials_path.exists():
        print(f"The App's credentials are not in it. Keep a copy of {chosen.credentials_path} too.")
    return 0
