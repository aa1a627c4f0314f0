"""Waiting for the disk, outside the market's lock and once for many commits."""

import os
import sqlite3
import threading
from pathlib import Path


class WriteAheadLog:
    """Gives commits the durability of `synchronous = FULL`, but only when `sync` is called.

    Until then a commit survives a killed process, and not a power cut. Left to SQLite, every commit would
    wait for the disk in turn, which limits a market on a busy disk to a few dozen labels a second.
    """

    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        db.execute("PRAGMA synchronous = NORMAL")
        self.committed = self._synced = db.total_changes
        self._file = Path(f"{path.resolve()}-wal").open("r+b", buffering=0)  # noqa: SIM115 (see close)
        self._lock = threading.Lock()

    def sync(self) -> None:
        needed = self.committed
        with self._lock:
            if self._synced < needed:
                covered = self.committed
                os.fsync(self._file)
                self._synced = covered

    def close(self) -> None:
        self.sync()
        self._file.close()
