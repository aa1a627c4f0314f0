"""Opening SQLite the same careful way for the daemon's store and for the market."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from turkseq.jobs.errors import TurkseqError

BUSY_SECONDS = 60


def connect(path: Path | None, migrations: Sequence[str], *, durable: bool = True) -> sqlite3.Connection:
    """Open or create a private database (in memory for no path) and bring it up to date.

    Each migration is an SQL script; append to the list and never edit a released one. The connection
    may pass between threads, one at a time. Simulations turn `durable` off to skip waiting for the disk.
    """
    if path is not None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    connection = sqlite3.connect(
        path or ":memory:", timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    connection.row_factory = sqlite3.Row
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(migrations):
        connection.close()
        raise TurkseqError(
            f"{path} was written by a newer turkseq (format {version}; this one reads up to "
            f"{len(migrations)}). Upgrade turkseq."
        )
    if version < len(migrations):
        _migrate(connection, migrations)
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Take the write lock first: a deferred BEGIN fails at once if another process wrote since our read."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.commit()
    except BaseException:
        connection.rollback()
        raise


def _migrate(connection: sqlite3.Connection, migrations: Sequence[str]) -> None:
    import sqlite_utils  # slow to import, and `status` seldom needs it

    database = sqlite_utils.Database(connection, execute_plugins=False)
    database.enable_wal()
    with transaction(connection):
        # Read again under the lock: another process may have migrated meanwhile.
        for script in migrations[database.execute("PRAGMA user_version").fetchone()[0] :]:
            database.executescript(script)
        database.execute(f"PRAGMA user_version = {len(migrations)}")
