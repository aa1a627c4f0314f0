"""The one set of beliefs that every view of a job reads. It counts only while its evidence is the job's."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import msgspec
import numpy as np

from turkseq import __version__
from turkseq.questions.arrays import FloatArray
from turkseq.store.jobs import Job
from turkseq.store.store import Store

if TYPE_CHECKING:
    from turkseq.questions.fitting import FormBeliefs

_DOUBLE, _SINGLE = np.dtype("<f8"), np.dtype("<f4")


@dataclass(frozen=True)
class StoredBeliefs:
    """Each field has an entry for each question. That of a text question is empty, or NaN for each worker."""

    prevalences: Sequence[FloatArray]
    accuracy_on: FloatArray  # (questions, workers)
    checked_on: FloatArray  # the same: how many of their votes could be compared with other evidence
    posteriors: Sequence[FloatArray]  # a row of NaN where the question does not apply, or has no evidence
    parts: Sequence[dict[str, FloatArray]]  # by model, for each task: see `Estimate.parts`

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


def read_beliefs(store: Store, job: Job) -> StoredBeliefs | None:
    """None if they are out of date."""
    sql = "SELECT prevalence, accuracy, checked, posterior, parts FROM beliefs WHERE job = ? AND evidence = ?"
    if (row := store.tuples(sql, [job.id, evidence_of(job)]).fetchone()) is None:
        return None
    prevalence, accuracy, checked, posterior = (np.frombuffer(data, _DOUBLE) for data in row[:-1])
    parts = msgspec.msgpack.decode(row[-1])
    edges = np.cumsum([question.width for question in job.spec.questions])
    return StoredBeliefs(
        np.split(prevalence, edges[:-1]),
        accuracy.reshape(len(edges), -1),
        checked.reshape(len(edges), -1),
        np.hsplit(posterior.reshape(-1, edges[-1]), edges[:-1]),
        [{name: np.frombuffer(data, _SINGLE) for name, data in models.items()} for models in parts],
    )


def write_beliefs(store: Store, job: Job, beliefs: StoredBeliefs) -> None:
    """`job` is as it stood when its evidence was read."""
    prevalence, posterior = np.hstack(beliefs.prevalences), np.hstack(beliefs.posteriors)
    arrays = prevalence, beliefs.accuracy_on, beliefs.checked_on, posterior
    parts = [{name: part.tobytes() for name, part in models.items()} for models in beliefs.parts]
    blobs = *(np.asarray(array, _DOUBLE).tobytes() for array in arrays), msgspec.msgpack.encode(parts)
    # On a full disk, or once the job is removed, nothing is kept, and the next view fits them again.
    with suppress(sqlite3.OperationalError, sqlite3.IntegrityError), store.transaction():
        store.execute("REPLACE INTO beliefs VALUES (?, ?, ?, ?, ?, ?, ?)", [job.id, evidence_of(job), *blobs])
