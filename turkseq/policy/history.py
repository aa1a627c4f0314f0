"""Who has answered or declined what."""

import numpy as np

from turkseq.inference.form_votes import FormVotes
from turkseq.inference.votes import BoolArray, FloatArray, IntArray


class History:
    def __init__(self, n_questions: int) -> None:
        self.n_workers = 0
        self.n_votes = 0
        self.per_task = np.zeros(0, dtype=np.int64)  # usable votes
        self.answers = 0  # unusable ones too
        self._rows = np.empty((2 + n_questions, 1024), dtype=np.int64)  # task, worker and labels, with room
        self._passed: dict[int, BoolArray] = {}  # by worker: the tasks that they declined
        self._unusable = np.empty((2, 0), dtype=np.int64)
        self._timing = np.zeros((2, 0))  # by worker: the sum of log seconds, and how many were timed

    def add_tasks(self, count: int) -> None:
        self.per_task = np.pad(self.per_task, (0, count))
        self._passed = {worker: np.pad(tasks, (0, count)) for worker, tasks in self._passed.items()}

    def meet(self, workers: IntArray) -> None:
        self.n_workers = max(self.n_workers, int(workers.max(initial=-1)) + 1)

    def add_answers(self, rows: IntArray, seconds: FloatArray | None) -> None:
        """`rows` holds the tasks, the workers and each question's labels."""
        self.meet(rows[1])
        self.answers += rows.shape[1]
        usable = (rows[2:] >= 0).any(axis=0)
        self._unusable = np.concatenate([self._unusable, rows[:2, ~usable]], axis=1)
        end = self.n_votes + int(usable.sum())
        if end > self._rows.shape[1]:
            self._rows = np.pad(self._rows[:, : self.n_votes], ((0, 0), (0, 2 * end - self.n_votes)))
        self._rows[:, self.n_votes : end] = rows[:, usable]
        self.n_votes = end
        np.add.at(self.per_task, rows[0, usable], 1)
        if seconds is not None:
            timed = usable & (seconds > 0)
            self._timing = np.pad(self._timing, ((0, 0), (0, self.n_workers - self._timing.shape[1])))
            np.add.at(self._timing[0], rows[1, timed], np.log(seconds[timed]))
            np.add.at(self._timing[1], rows[1, timed], 1)

    def add_declines(self, tasks: IntArray, workers: IntArray) -> None:
        order = np.argsort(workers, kind="stable")
        names, firsts = np.unique(workers[order], return_index=True)
        for worker, theirs in zip(names.tolist(), np.split(tasks[order], firsts)[1:], strict=True):
            if worker not in self._passed:
                self._passed[worker] = np.zeros(len(self.per_task), dtype=bool)
            self._passed[worker][theirs] = True

    def votes(self, since: int = 0) -> FormVotes:
        rows = self._rows[:, since : self.n_votes]
        return FormVotes(rows[0], rows[1], rows[2:].T, len(self.per_task), self.n_workers)

    def may_ask(self, tasks: IntArray, workers: IntArray) -> BoolArray:
        """Shaped (tasks, workers): who has neither answered nor declined."""
        row = np.full(len(self.per_task), -1)
        row[tasks] = np.arange(len(tasks))
        column = np.full(max(self.n_workers, int(workers.max(initial=0)) + 1), -1)
        column[workers] = np.arange(len(workers))
        free = np.ones((len(tasks), len(workers) + 1), dtype=bool)  # the last column takes everyone else
        for task, worker in (self._rows[:2, : self.n_votes], self._unusable):
            among = np.flatnonzero((row >= 0).take(task))
            free[row[task[among]], column[worker[among]]] = False
        for index, who in enumerate(workers.tolist()):
            if who in self._passed:
                free[:, index] &= ~self._passed[who][tasks]
        return free[:, :-1]

    def used_up(self, workers: IntArray, weights: FloatArray) -> FloatArray:
        """For each task, the total weight of those of these workers who have answered or declined it."""
        weight = np.zeros(max(self.n_workers, int(workers.max(initial=0)) + 1))
        weight[workers] = weights
        total = np.zeros(len(self.per_task))
        for task, worker in (self._rows[:2, : self.n_votes], self._unusable):
            total += np.bincount(task, weight[worker], len(total))
        for who in self._passed.keys() & workers.tolist():
            total += weight[who] * self._passed[who]
        return total

    def slowness(self, n_workers: int) -> FloatArray:
        """Each worker's usual time as a multiple of the crowd's. Geometric means forgive a coffee break."""
        logs, timed = np.pad(self._timing, ((0, 0), (0, n_workers)))[:, :n_workers]
        usual = logs.sum() / max(timed.sum(), 1)
        ratio: FloatArray = np.exp((logs - usual * timed) / (timed + 2))
        return ratio
