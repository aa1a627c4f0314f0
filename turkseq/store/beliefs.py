"""The one set of beliefs that every view of a job reads. It is current while its evidence is the job's."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import msgspec
import numpy as np

from turkseq import __version__
from turkseq.base.errors import InputError
from turkseq.questions.arrays import FloatArray
from turkseq.store.jobs import Job, job_by_id
from turkseq.store.store import Store
from turkseq.store.votes import next_position

if TYPE_CHECKING:
    from turkseq.questions.fitting import FormBeliefs

_DOUBLE, _SINGLE = np.dtype("<f8"), np.dtype("<f4")
_SLOW_SIZE = 10_000


@dataclass(frozen=True)
class StoredBeliefs:
    """Each field has an entry for each question. That of a text question is empty, or NaN for each worker."""

    prevalences: Sequence[FloatArray]
    accuracy_on: FloatArray  # (questions, workers)
    checked_on: FloatArray  # the same: how many of their votes could be compared with other evidence
    posteriors: Sequence[FloatArray]  # a row of NaN where the question does not apply, or has no evidence
    parts: Sequence[dict[str, FloatArray]]  # by model, for each task: see `Estimate.parts`
    fitted_at: float = field(default_factory=time.time)
    current: bool = True  # nothing has changed since

    @classmethod
    def of(cls, fitted: "FormBeliefs") -> Self:
        prevalences = [np.empty(0)] * len(fitted.questions)
        parts: list[dict[str, FloatArray]] = [{}] * len(fitted.questions)
        accuracy, checked = np.full((2, len(fitted.questions), len(fitted.checked)), np.nan)
        for at, each in fitted.estimates.items():
            prevalences[at], accuracy[at], checked[at] = each.prevalence, each.accuracy, each.checked
            parts[at] = {name: part.astype(_SINGLE) for name, part in each.parts().items()}
        return cls(prevalences, accuracy, checked, fitted.results, parts)

    @cached_property
    def accuracy(self) -> FloatArray:
        """Of each worker, as a mean over the questions."""
        return np.asarray(np.nanmean(self.accuracy_on, axis=0))

    @cached_property
    def checked(self) -> FloatArray:
        return np.asarray(np.fmax.reduce(self.checked_on))


def evidence_of(job: Job) -> str:
    """Changes with the tasks, the known answers, the votes and the engine."""
    return f"{job.revision} {job.labels} {job.rewrites} {__version__}"


def _shape_of(job: Job) -> str:
    """Older beliefs can stand in only while they are about the same questions and tasks."""
    return f"{job.version} {job.n_tasks} {__version__}"


def size_of_fit(store: Store, job: Job) -> int:
    return (next_position(store, job.id) + job.n_tasks) * len(job.spec.questions)


def is_slow_to_fit(store: Store, job: Job) -> bool:
    """If so, a running daemon keeps its stored beliefs recent."""
    return size_of_fit(store, job) >= _SLOW_SIZE


def has_current_beliefs(store: Store, job: Job) -> bool:
    return bool(store.value("SELECT evidence FROM beliefs WHERE job = ?", [job.id]) == evidence_of(job))


def read_beliefs(store: Store, job: Job, *, latest: bool = False) -> StoredBeliefs | None:
    """None if they are out of date. With `latest`, those of a job that is slow to fit may be."""
    sql = """SELECT prevalence, accuracy, checked, posterior, parts, fitted_at, evidence = ?2 FROM beliefs
             WHERE job = ?1 AND (evidence = ?2 OR shape = ?3)"""
    shape = _shape_of(job) if latest and is_slow_to_fit(store, job) else None
    if (row := store.tuples(sql, [job.id, evidence_of(job), shape]).fetchone()) is None:
        return None
    *arrays, parts, fitted_at, current = row
    prevalence, accuracy, checked, posterior = (np.frombuffer(data, _DOUBLE) for data in arrays)
    edges = np.cumsum([question.width for question in job.spec.questions])
    n_members = store.value("SELECT count(*) FROM members WHERE job = ?", [job.id])
    newcomers = (0, 0), (0, max(0, n_members - len(checked) // len(edges)))  # of whom nothing is checked
    return StoredBeliefs(
        np.split(prevalence, edges[:-1]),
        np.pad(accuracy.reshape(len(edges), -1), newcomers, constant_values=0.5),
        np.pad(checked.reshape(len(edges), -1), newcomers),
        np.hsplit(posterior.reshape(-1, edges[-1]), edges[:-1]),
        [
            {name: np.frombuffer(data, _SINGLE) for name, data in models.items()}
            for models in msgspec.msgpack.decode(parts)
        ],
        fitted_at,
        bool(current),
    )


def write_beliefs(store: Store, job: Job, beliefs: StoredBeliefs) -> None:
    """`job` is as it stood when its evidence was read."""
    prevalence, posterior = np.hstack(beliefs.prevalences), np.hstack(beliefs.posteriors)
    arrays = prevalence, beliefs.accuracy_on, beliefs.checked_on, posterior
    parts = [{name: part.tobytes() for name, part in models.items()} for models in beliefs.parts]
    blobs = *(np.asarray(array, _DOUBLE).tobytes() for array in arrays), msgspec.msgpack.encode(parts)
    row = [job.id, evidence_of(job), *blobs, _shape_of(job), beliefs.fitted_at]
    # On a full disk, or once the job is removed, nothing is kept, and the next view fits them again.
    with suppress(sqlite3.OperationalError, InputError), store.transaction():
        if not has_current_beliefs(store, job_by_id(store, job.id)):  # a later fit may have finished first
            store.execute(f"REPLACE INTO beliefs VALUES ({', '.join('?' * len(row))})", row)
