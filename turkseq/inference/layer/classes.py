"""Each task's prior over the classes, from all the models' predictions at once.

It is a softmax regression with normal priors, trained on people's votes and known answers. The class is
hidden, and only the votes' likelihood is raised, so it does not matter which tasks the policy chose to buy.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from turkseq.base.predictors import has_prediction
from turkseq.inference.layer.design import Design, Inputs
from turkseq.inference.layer.training import Training
from turkseq.inference.numerics import normalised, row_max, softmax
from turkseq.inference.predictions import Doubt, Predictions, tiers
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes

_MOST_TASKS = 5000  # to train on
_GROWTH = 1.1  # of the votes, after which it is trained anew


class Stage(NamedTuple):
    """One tier, trained."""

    names: list[str]
    tasks: IntArray
    inputs: Inputs
    design: Design
    weights: FloatArray


@dataclass(frozen=True)
class Predicted:
    prior: FloatArray  # (tasks, classes), NaN where no model speaks. A task's own votes play no part in it
    doubt: Doubt
    predictions: Predictions
    stages: list[Stage]
    n_heard: int  # the votes and known answers that it was trained on

    def holds_for(self, predictions: Predictions, votes: Votes, known: IntArray) -> bool:
        """Whether training anew would change little."""
        return (
            _n_heard(votes, known) <= _GROWTH * self.n_heard
            and predictions.keys() == self.predictions.keys()
            and all(np.array_equal(rows, self.predictions[name], True) for name, rows in predictions.items())
        )

    def parts(self, label: IntArray) -> dict[str, FloatArray]:
        """The log odds that each model adds to each task's label, or NaN where it says nothing."""
        scores: dict[str, FloatArray] = {}
        for names, tasks, inputs, design, weights in self.stages:
            for part in scores.values():
                part[tasks] = design.scores(inputs.only(None, part[tasks]), weights)
            for model, name in enumerate(names):
                scores[name] = np.zeros_like(self.prior)
                scores[name][tasks] = design.scores(inputs.only(model, scores[name][tasks]), weights)
        k, every = self.prior.shape[1], np.arange(len(label))
        odds = {name: (k * part[every, label] - part.sum(axis=1)) / (k - 1) for name, part in scores.items()}
        return {name: np.where(has_prediction(self.predictions[name]), odds[name], np.nan) for name in odds}


def predict_classes(predictions: Predictions, votes: Votes, known: IntArray, in_order: bool) -> Predicted:
    """If the tasks are `in_order`, a model may be good on one stretch of them and bad on another."""
    scores = np.zeros((votes.n_tasks, votes.n_classes))
    prior, tally, stages = np.full_like(scores, np.nan), votes.tally(), []
    is_heard = (votes.per_task() > 0) | (known != UNKNOWN)
    doubts = [np.full(votes.n_tasks, 1 - normalised(tally.sum(axis=0) + 1).max())]
    for names, covered in tiers(predictions):
        tasks = np.flatnonzero(covered)
        inputs = Inputs.of([predictions[name][tasks] for name in names], scores[tasks], in_order)
        rows = np.flatnonzero(is_heard[tasks])
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_TASKS)).astype(np.int64)]
        heard = tasks[rows]
        training = Training(inputs.take(rows), tally[heard], known[heard])
        weights, held_out = training.result()
        stages.append(Stage(names, tasks, inputs, training.design, weights))
        scores[tasks] = training.design.scores(inputs, weights)
        scores[heard] = held_out
        prior[tasks] = softmax(scores[tasks])
        doubts.append(np.where(covered, 1 - row_max(prior), doubts[-1]))
    doubt = Doubt([stage.names for stage in stages], doubts)
    return Predicted(prior, doubt, predictions, stages, _n_heard(votes, known))


def _n_heard(votes: Votes, known: IntArray) -> int:
    return len(votes) + int((known != UNKNOWN).sum())
