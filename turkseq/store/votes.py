"""A job's evidence as arrays, for the engine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turkseq.questions import NO_LABEL
from turkseq.store.jobs import Job
from turkseq.store.labels import loaded
from turkseq.store.store import Store

_VOTE = np.dtype([("task", np.int64), ("worker", np.int64), ("labels", object), ("seconds", np.float64)])


class StoredVotes(NamedTuple):
    task: NDArray[np.int64]
    worker: NDArray[np.int64]
    labels: NDArray[np.int64]  # (votes, questions). An unusable answer has NO_LABEL throughout
    seconds: NDArray[np.float64]  # NaN where unknown


class StoredTasks(NamedTuple):
    states: list[str]
    gold: NDArray[np.bool_]


def load_votes(store: Store, job: Job, start: int = 0) -> StoredVotes:
    """From the position `start` on, without those that are set aside or still being loaded."""
    sql = """SELECT task, worker, labels, seconds FROM votes WHERE job = ?1 AND position >= ?2
             AND +task < (SELECT n_tasks FROM jobs WHERE id = ?1)
             AND +worker NOT IN (SELECT worker FROM members WHERE job = ?1 AND set_aside) ORDER BY position"""
    rows = np.fromiter(store.tuples(sql, [job.id, start]), _VOTE)
    task, worker, seconds = (np.ascontiguousarray(rows[name]) for name in ("task", "worker", "seconds"))
    return StoredVotes(task, worker, _as_rows(rows["labels"].tolist(), job), seconds)


def load_known(store: Store, job: Job) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The tasks that have a known answer, and a row of labels for each."""
    sql = """SELECT task, known FROM tasks INDEXED BY tasks_known
             WHERE job = ? AND known IS NOT NULL AND task < ?"""
    rows = store.tuples(sql, [job.id, job.n_tasks]).fetchall()
    return np.array([row[0] for row in rows], np.int64), _as_rows([row[1] for row in rows], job)


def _as_rows(texts: list[str | None], job: Job) -> NDArray[np.int64]:
    """Most answers repeat another, so each distinct one is decoded once."""
    width = len(job.spec.questions)
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    distinct = np.array([loaded(text) or (NO_LABEL,) * width for text in places], np.int64).reshape(-1, width)
    return distinct[np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))]


def next_position(store: Store, job: int) -> int:
    return int(store.value("SELECT coalesce(max(position) + 1, 0) FROM votes WHERE job = ?", [job]))


def load_tasks(store: Store, job: Job, start: int = 0) -> StoredTasks:
    sql = "SELECT state, gold FROM tasks WHERE job = ? AND task >= ? AND task < ? ORDER BY task"
    rows = store.tuples(sql, [job.id, start, job.n_tasks]).fetchall()
    return StoredTasks([row[0] for row in rows], np.array([row[1] for row in rows], np.bool_))
