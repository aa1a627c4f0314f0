"""The classes' scores as a linear function of one tier's predictions.

A score has two kinds of term. A *voice* is a row of log probabilities, which a weight scales: each model's
own, their mean, and the scores of the tiers before. A *pair* adds to one class whenever a model, or their
mean, names another: that is a bias, its own or shared.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from turkseq.inference.predictions import answered
from turkseq.inference.votes import FloatArray, IntArray

_BARE_LABEL = 0.8  # how often a label that comes with no probability is presumed right
_NEVER_SURE = 0.002  # of a row's probability is spread evenly, so that its log is finite
_MOST_PAIRS = 400
_STRETCHES = 8  # of the job, along which a voice's weight may change

# The prior of the weights, as a mean and a spread. All others have a mean of 0.
_TOGETHER, _EARLIER = (0.75, 0.75), (0.75, 0.35)
_PLURALITY, _OWN, _DRIFT = 1.0, 0.25, 0.05
_PAIR_SPREADS = np.array([1.0, 0.7, 0.35, 0.5])  # the classes' shares, shared and own bias, shares by stretch


@dataclass(frozen=True)
class Inputs:
    logs: FloatArray  # (models, tasks, classes): centred, and 0 where a model says nothing
    rows: FloatArray  # the same shape: probabilities, less the model's usual ones
    speakers: FloatArray  # (tasks, 1): how many models speak
    earlier: FloatArray  # (tasks, classes): the scores of the tiers before
    stretch: FloatArray  # (tasks, 1 + stretches): a constant, and where in the job the task lies
    constant: float = 1

    @classmethod
    def of(cls, predictions: list[FloatArray], earlier: FloatArray, in_order: bool) -> "Inputs":
        logs, rows = np.zeros((2, len(predictions), *earlier.shape))
        for model, given in enumerate(predictions):
            speaks = answered(given)
            logs[model, speaks] = _centred_log(given[speaks])
            rows[model, speaks] = given[speaks] - given[speaks].mean(axis=0)
        speakers = np.sum([answered(given) for given in predictions], axis=0)[:, None]
        place = np.linspace(0, _STRETCHES - 1, len(earlier))[:, None]
        nearness = np.maximum(1 - np.abs(place - np.arange(_STRETCHES if in_order else 0)), 0)
        return cls(logs, rows, speakers, earlier, np.column_stack([np.ones(len(earlier)), nearness]))

    def take(self, tasks: IntArray) -> "Inputs":
        by_task = self.speakers[tasks], self.earlier[tasks], self.stretch[tasks]
        return Inputs(self.logs[:, tasks], self.rows[:, tasks], *by_task)

    def only(self, model: int | None, earlier: FloatArray) -> "Inputs":
        """With every other source of a score silenced."""
        heard = (np.arange(len(self.logs)) == model)[:, None, None]
        return replace(self, logs=self.logs * heard, rows=self.rows * heard, earlier=earlier, constant=0)

    @cached_property
    def plurality(self) -> FloatArray:
        return np.asarray(self.rows.sum(axis=0) / self.speakers)

    @cached_property
    def voices(self) -> FloatArray:
        together = self.logs.sum(axis=0) / self.speakers
        return np.stack([together, self.earlier, self.plurality, *self.logs], axis=1)

    @cached_property
    def named(self) -> FloatArray:
        """The pairs' first halves: a constant, the mean's classes, each model's, and the stretches."""
        constant = np.full(len(self.earlier), self.constant)
        return np.column_stack([constant, self.plurality, *self.rows, self.stretch[:, 1:]])


class Design:
    """A flat vector of weights holds the voices' by stretch, and then the pairs'."""

    def __init__(self, inputs: Inputs, tally: FloatArray) -> None:
        """Where there are too many pairs, those that this tally of the votes supports best are kept."""
        n_models, _, k = inputs.logs.shape
        support = np.abs(inputs.named).T @ tally
        self._pairs_shape = support.shape
        kept = np.argsort(-support, axis=None, kind="stable")[:_MOST_PAIRS]
        self._named, self._class = np.divmod(np.sort(kept), k)

        means, spreads = np.zeros((2, 3 + n_models, inputs.stretch.shape[1]))
        (means[0, 0], means[1, 0]), spreads[:2, 0] = zip(_TOGETHER, _EARLIER, strict=True)
        spreads[2, 0], spreads[3:, 0], spreads[:, 1:] = _PLURALITY, _OWN, _DRIFT
        source = np.repeat(np.arange(4), [1, k, k * n_models, means.shape[1] - 1])[self._named]
        self._voices_shape = means.shape
        self.mean = np.append(means, np.zeros(len(source)))
        self.spread = np.append(spreads, _PAIR_SPREADS[source])
        # In a file sorted by class, the classes' shares change along the job. That is fitted, lest it pass
        # for a change in a model, and then dropped: a task's place is no evidence of its class.
        self.predicts = np.append(np.ones(means.size), source != 3)

        # Weights of one group share a spread, which the votes revise.
        groups = np.zeros(means.shape, dtype=np.int64)
        groups[:, 0] = np.minimum(np.arange(len(groups)), 3)
        groups[:, 1:] = 4 + np.arange(len(groups))[:, None]
        self.group = np.append(groups, 4 + len(groups) + source)

    def unheeding(self, bias: FloatArray) -> FloatArray:
        """The weights that ignore this tier: they give the earlier scores, plus a bias for each class."""
        voices = np.zeros(self._voices_shape)
        voices[1, 0] = 1
        return np.append(voices, bias[self._class] * (self._named == 0))

    def scores(self, inputs: Inputs, weights: FloatArray) -> FloatArray:
        voices, pairs = np.split(weights, [len(weights) - len(self._class)])
        table = np.zeros(self._pairs_shape)
        table[self._named, self._class] = pairs
        volume = inputs.stretch @ voices.reshape(self._voices_shape).T
        return np.asarray(np.einsum("tv,tvk->tk", volume, inputs.voices) + inputs.named @ table)

    def gradient(self, inputs: Inputs, pull: FloatArray) -> FloatArray:
        """In the weights, given the gradient in the scores."""
        voices = np.einsum("tvk,tk->vt", inputs.voices, pull) @ inputs.stretch
        return np.append(voices, (inputs.named.T @ pull)[self._named, self._class])

    def gradients(self, inputs: Inputs, pull: FloatArray) -> FloatArray:
        """The same for each task apart, shaped (tasks, weights)."""
        voices = np.einsum("tvk,tk->tv", inputs.voices, pull)[:, :, None] * inputs.stretch[:, None]
        pairs = inputs.named[:, self._named] * pull[:, self._class]
        return np.column_stack([voices.reshape(len(pull), len(self.mean) - len(self._class)), pairs])

    def each_scores(self, inputs: Inputs, weights: FloatArray) -> FloatArray:
        """Scores with a row of weights for each task."""
        voices, pairs = np.split(weights, [weights.shape[1] - len(self._class)], axis=1)
        volume = np.einsum("tvs,ts->tv", voices.reshape(-1, *self._voices_shape), inputs.stretch)
        biases = (inputs.named[:, self._named] * pairs) @ np.eye(self._pairs_shape[1])[self._class]
        return np.asarray(np.einsum("tv,tvk->tk", volume, inputs.voices) + biases)


def _centred_log(rows: FloatArray) -> FloatArray:
    k = rows.shape[1]
    bare = np.isin(rows, (0, 1)).all()
    doubt = (1 - _BARE_LABEL) * k / (k - 1) if bare else _NEVER_SURE
    logs = np.log(rows * (1 - doubt) + doubt / k)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))
