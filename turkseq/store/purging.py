"""Deleting the rows that no reader sees: those of a removed job, and of an `add` that was cut short."""

from turkseq.store.jobs import note_rewrite
from turkseq.store.store import Store

LOOK_UP_TABLES = ("tasks_by_id", "tasks_by_digest")

# Each with a column that tells a job's rows apart. `tasks` goes last, since it shows what is left to do.
_BY_TASK = {
    "votes": "position",
    "predictions": "rowid",
    **dict.fromkeys(LOOK_UP_TABLES, "key"),
    "tasks": "task",
}
_BY_JOB = (
    *("bonuses", "submissions", "studies", "ledger", "answers", "hits", "superseded_votes"),
    *("entrants", "members", "audits", "beliefs", "versions"),
    *("model_accounts", "spot_checks", "trainings"),
)


def purge_unpublished(store: Store) -> None:
    """Whatever lies beyond a job's `n_tasks`, and all of a job that has none. Hold `store.reshaping`."""
    store.execute("PRAGMA foreign_keys = OFF")  # or each HIT that goes would have all answers searched
    try:
        for job, n_tasks in store.tuples("SELECT id, n_tasks FROM jobs").fetchall():
            if store.value("SELECT 1 FROM tasks WHERE job = ? AND task >= ?", [job, n_tasks]):
                for table, key in _BY_TASK.items():
                    _delete(store, table, key, job, f"task >= {n_tasks}")
                    note_rewrite(store, job)  # the votes' positions are free again
            if not n_tasks:
                store.execute(
                    "DELETE FROM audited WHERE audit IN (SELECT id FROM audits WHERE job = ?)", [job]
                )
                for table in _BY_JOB:
                    _delete(store, table, "rowid", job, "TRUE")
                store.execute("DELETE FROM jobs WHERE id = ?", [job])
    finally:
        store.execute("PRAGMA foreign_keys = ON")


def _delete(store: Store, table: str, key: str, job: int, condition: str) -> None:
    keys = store.tuples(f"SELECT job, {key} FROM {table} WHERE job = ? AND {condition}", [job]).fetchall()
    store.write_in_turns(f"DELETE FROM {table} WHERE job = ? AND {key} = ?", keys)
