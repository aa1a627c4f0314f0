"""What the daemon leaves behind for `status`: its pulse and its latest problems."""

import shutil
from typing import Any

import msgspec

from turkseq.store.store import Store

_PROBLEMS_KEPT = 50
_NEARLY_FULL = 10**7  # bytes


class Pulse(msgspec.Struct, kw_only=True):
    marketplace: str
    poll_seconds: float
    at: float  # the latest sign of progress
    cycle_finished_at: float | None = None
    error: str | None = None  # what spoiled the latest cycle


def read_pulse(store: Store) -> Pulse | None:
    pulse: Pulse | None = msgspec.convert(store.get("pulse"), Pulse | None)
    return pulse


def write_pulse(store: Store, pulse: Pulse) -> None:
    store.set("pulse", msgspec.to_builtins(pulse))


def disk_concerns(store: Store) -> list[str]:
    """A daemon with a full disk cannot say so in its pulse."""
    path = store.value("SELECT file FROM pragma_database_list WHERE name = 'main'")
    return ["the state folder's disk is full"] if path and shutil.disk_usage(path).free < _NEARLY_FULL else []


def note_problem(store: Store, message: str, now: float) -> None:
    with store.transaction():
        store.execute("REPLACE INTO problems VALUES (?, ?)", [message, now])
        store.execute("DELETE FROM problems WHERE rowid <= last_insert_rowid() - ?", [_PROBLEMS_KEPT])


def latest_problems(store: Store, limit: int) -> list[dict[str, Any]]:
    return [dict(row) for row in store.execute("SELECT * FROM problems ORDER BY rowid DESC LIMIT ?", [limit])]
