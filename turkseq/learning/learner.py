"""Predicts each question from the items' text.

It learns from what people's votes say by themselves, so neither it nor another model can confirm its
mistakes. The row of a task with votes comes from a regression that never saw them.
"""

from collections.abc import Sequence

import numpy as np

from turkseq.base.predictors import LEARNER, Predictions
from turkseq.inference.form_votes import FormVotes
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.learning.calibration import calibrate
from turkseq.learning.features import Features
from turkseq.learning.ridge import FOLDS, Ridge
from turkseq.learning.schedule import is_due
from turkseq.questions import Question
from turkseq.questions.fitting import fit_form

_PENALTIES = (8.0, 2.0, 0.5)  # tried in turn, for as long as held-out tasks are foretold better
_MOST_TO_LEARN_FROM = 20_000  # tasks


class TextLearner:
    def __init__(self, features: Features, questions: Sequence[Question]) -> None:
        self._features, self._questions = features, questions
        self._learned_from = 0

    def is_due(self, n_votes: int) -> bool:
        return is_due(n_votes, self._learned_from)

    def predict(
        self, task: IntArray, worker: IntArray, labels: IntArray, known: IntArray | None = None
    ) -> Predictions:
        """`labels` is shaped (votes, questions) and `known` (tasks, questions). A question gets a row for
        every task once anyone has answered it."""
        self._learned_from = len(task)
        votes = FormVotes(task, worker, labels, len(self._features), int(worker.max(initial=0)) + 1)
        people = fit_form(self._questions, "default", votes, known)
        predictions: Predictions = [{} for _ in self._questions]
        for place, estimate in people.estimates.items():
            if len(tasks := np.flatnonzero(people.spoken_for[:, place])):
                targets = self._questions[place].predicted_by(estimate.posterior)
                predictions[place][LEARNER] = self._rows(tasks, targets)
        return predictions

    def _rows(self, tasks: IntArray, every_target: FloatArray) -> FloatArray:
        tasks = np.random.default_rng(0).permutation(tasks)[:_MOST_TO_LEARN_FROM]
        targets, taught = every_target[tasks], self._features.take(tasks)
        ridge, best = Ridge(taught, np.arange(len(tasks)) % FOLDS), None
        for penalty in _PENALTIES:
            fit = ridge.fit(targets.astype(np.float32), penalty)
            calibration = calibrate(fit.held_out.astype(np.float64), targets)
            if best and calibration.loss >= best[1].loss:
                break
            best = fit, calibration
        assert best
        fit, calibration = best
        scores = self._features.likeness_to(taught, fit.weights).astype(np.float64)
        scores[tasks] = fit.held_out
        return calibration.rows(scores)
