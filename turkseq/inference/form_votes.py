"""Whole answers, with a label for each of a job's questions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from turkseq.inference.votes import UNKNOWN, BoolArray, IntArray, Votes


@dataclass(frozen=True)
class FormVotes:
    """Parallel arrays, in order of arrival, with each (task, worker) at most once."""

    task: IntArray
    worker: IntArray
    labels: IntArray  # (votes, questions); UNKNOWN where a question was not asked
    n_tasks: int
    n_workers: int

    @classmethod
    def of(cls, votes: Votes) -> Self:
        """The answers to a form of one question."""
        return cls(votes.task, votes.worker, votes.label[:, None], votes.n_tasks, votes.n_workers)

    def __len__(self) -> int:
        return len(self.task)

    def on(self, place: int, n_options: int) -> Votes:
        """The votes of those who answered the question at this place."""
        votes = Votes(self.task, self.worker, self.labels[:, place], self.n_tasks, self.n_workers, n_options)
        answered = votes.label != UNKNOWN
        return votes if answered.all() else votes.take(answered)

    def take(self, which: IntArray | BoolArray | slice) -> Self:
        return replace(self, task=self.task[which], worker=self.worker[which], labels=self.labels[which])

    def of_tasks(self, tasks: IntArray) -> Self:
        """The votes on these tasks, which are numbered anew and may repeat, sorted by task."""
        rows = Votes(self.task, self.worker, np.arange(len(self)), self.n_tasks, self.n_workers, 0)
        rows = rows.of_tasks(tasks)
        return replace(self.take(rows.label), task=rows.task, n_tasks=len(tasks))

    def per_task(self) -> IntArray:
        return np.bincount(self.task, minlength=self.n_tasks)

    def per_question(self) -> IntArray:
        """The number of votes, shaped (tasks, questions)."""
        answered = (self.task[labels != UNKNOWN] for labels in self.labels.T)
        return np.column_stack([np.bincount(task, minlength=self.n_tasks) for task in answered])
