"""A job's predictions in memory, handed to the engine at a pace that its refits can keep."""

import numpy as np

from turkseq.base.predictors import Predictions, has_prediction
from turkseq.inference.votes import BoolArray
from turkseq.store.jobs import Job
from turkseq.store.predictions import catch_up_predictions, load_predictions
from turkseq.store.store import Store

_TASKS_A_SECOND = 10_000  # between two refits, which then take about a tenth of the time


class PredictionFeed:
    def __init__(self, store: Store, job: Job) -> None:
        self._store, self._read_at = store, job
        self.latest: Predictions = [{} for _ in job.spec.questions]
        self._handed_over: Predictions | None = None
        self._handed_over_at = 0.0

    @property
    def is_holding_back(self) -> bool:
        return self.latest is not self._handed_over

    def catch_up(self, job: Job, now: float) -> Predictions | None:
        """The predictions, if the engine should take them now."""
        before, self._read_at = self._read_at, job
        if self._handed_over is None:
            self.latest = load_predictions(self._store, job)
        elif (job.revision, job.n_tasks) != (before.revision, before.n_tasks):
            self.latest = catch_up_predictions(self._store, job, self.latest, before)
        can_wait = self._handed_over and job.state == "active" and job.n_tasks == before.n_tasks
        too_soon = abs(now - self._handed_over_at) < job.n_tasks // _TASKS_A_SECOND
        if not self.is_holding_back or (can_wait and too_soon):
            return None
        self._handed_over, self._handed_over_at = self.latest, now
        return self.latest

    def held_back(self) -> BoolArray:
        """The tasks for which a model has spoken since. Nothing is ordered for them until that counts."""
        tasks = np.zeros(self._read_at.n_tasks, np.bool_)
        if self._handed_over and self.is_holding_back:
            for models, earlier in zip(self.latest, self._handed_over, strict=True):
                for name, rows in models.items():
                    tasks |= (
                        has_prediction(rows) & ~has_prediction(earlier[name])
                        if name in earlier
                        else has_prediction(rows)
                    )
        return tasks
