"""Opens the server's database for a subcommand."""

from bot.jobs.queue import has_newer_tables
from bot.settings import Settings
from bot.store import Database
from bot.store.database import NewerDatabase


def opened(settings: Settings) -> Database:
    """Raises `UnusableDatabase`, having changed nothing, if this release must not work with it."""
    database = Database(settings.database)
    try:
        if database.revision() and has_newer_tables(database):
            raise NewerDatabase("the job queue's tables are from a later version of the dbos package")
    except BaseException:
        database.close()
        raise
    return database
