"""What a job's text learner was last trained on, and what it reads."""

from typing import NamedTuple

import msgspec

from turkseq.store.jobs import Job
from turkseq.store.store import Store


class Training(NamedTuple):
    basis: str  # changes with the items, the questions, and votes that were stored already
    lessons: int  # votes and known answers
    trouble: str | None = None  # for the operator


def last_training(store: Store, job: int) -> Training | None:
    row = store.tuples("SELECT basis, lessons, trouble FROM trainings WHERE job = ?", [job]).fetchone()
    return Training._make(row) if row else None


def training_now(store: Store, job: Job) -> Training:
    """What a training would be on."""
    sql = """SELECT (SELECT coalesce(max(position) + 1, 0) FROM votes WHERE job = ?1)
             + (SELECT count(*) FROM tasks INDEXED BY tasks_known WHERE job = ?1 AND known IS NOT NULL)"""
    return Training(f"{job.version} {job.rewrites} {job.n_tasks}", store.value(sql, [job.id]))


def note_training(store: Store, job: int, training: Training) -> None:
    with store.transaction():
        store.execute("REPLACE INTO trainings VALUES (?, ?, ?, ?)", [job, *training])


def item_columns(store: Store, job: Job, names: list[str]) -> dict[str, list[str]]:
    """A cell for each task, which is empty where it has none."""
    columns: dict[str, list[str]] = {name: [] for name in names}
    sql = "SELECT fields FROM tasks WHERE job = ? AND task < ? ORDER BY task"
    for (fields,) in store.tuples(sql, [job.id, job.n_tasks]):
        cells = msgspec.json.decode(fields)
        for name, column in columns.items():
            column.append(cells.get(name, ""))
    return columns
