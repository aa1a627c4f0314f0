"""What a model is given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]

UNKNOWN = -1


@dataclass(frozen=True)
class Votes:
    """Parallel arrays of indices, in order of arrival, with each (task, worker) at most once."""

    task: IntArray
    worker: IntArray
    label: IntArray
    n_tasks: int
    n_workers: int
    n_classes: int

    def __len__(self) -> int:
        return len(self.task)

    def take(self, which: IntArray | BoolArray | slice) -> "Votes":
        sizes = self.n_tasks, self.n_workers, self.n_classes
        return Votes(self.task[which], self.worker[which], self.label[which], *sizes)

    def of_tasks(self, tasks: IntArray) -> "Votes":
        """The votes on these tasks, which are numbered anew and may repeat, sorted by task."""
        chosen = np.flatnonzero(np.isin(self.task, tasks))
        chosen = chosen[np.argsort(self.task[chosen], kind="stable")]
        first, counts = np.searchsorted(self.task[chosen], tasks), self.per_task()[tasks]
        task = np.repeat(np.arange(len(tasks)), counts)
        rows = chosen[first[task] + np.arange(len(task)) - np.searchsorted(task, task)]
        return Votes(task, self.worker[rows], self.label[rows], len(tasks), self.n_workers, self.n_classes)

    def per_task(self) -> IntArray:
        return np.bincount(self.task, minlength=self.n_tasks)

    def tally(self, weights: FloatArray | None = None) -> FloatArray:
        """Votes for each class, shaped (tasks, classes)."""
        cells = np.bincount(self.task * self.n_classes + self.label, weights, self.n_tasks * self.n_classes)
        return cells.reshape(self.n_tasks, self.n_classes).astype(np.float64)
