"""The classes' scores as a linear function of one tier's predictions.

A score has two kinds of term. A *voice* is a row that a weight scales: the mean of the models' log
probabilities, the scores of the tiers before, the models' plurality, and each one's own log probabilities.
A *pair* adds to one class whenever a model, or their plurality, names another: a bias, its own or shared.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from turkseq.base.predictors import has_prediction
from turkseq.inference.votes import FloatArray, IntArray

_BARE_LABEL = 0.8  # how often a label that comes with no probability is presumed right
_NEVER_SURE = 0.002  # of a row's probability is spread evenly, so that its log is finite
_MOST_PAIRS = 400
_STRETCHES = 8  # of the job, along which a voice's weight may change

_TOGETHER, _EARLIER, _PLURALITY, _OWN = range(4)  # the voices' roles, in their order
_VOICE_MEANS, _VOICE_SPREADS = np.array([0.75, 0.75, 0, 0]), np.array([0.75, 0.35, 1, 0.25])  # as priors
_DRIFT = 0.05  # the spread of a voice's weight from stretch to stretch
_SHARES, _SHARED_BIAS, _OWN_BIAS, _SHARES_BY_STRETCH = range(4)  # the pairs' sources, in their order
_PAIR_SPREADS = np.array([1.0, 0.7, 0.35, 0.5])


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
            speaks = has_prediction(given)
            logs[model, speaks] = _centred_log(given[speaks])
            rows[model, speaks] = given[speaks] - given[speaks].mean(axis=0)
        speakers = np.sum([has_prediction(given) for given in predictions], axis=0)[:, None]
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
        """The pairs' first halves: a constant, the plurality's classes, each model's, and the stretches."""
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

        n_voices, n_columns = self._voices_shape = _OWN + n_models, inputs.stretch.shape[1]
        role = np.minimum(np.arange(n_voices), _OWN)
        means, spreads = np.zeros((n_voices, n_columns)), np.full((n_voices, n_columns), _DRIFT)
        means[:, 0], spreads[:, 0] = _VOICE_MEANS[role], _VOICE_SPREADS[role]
        sizes = [1, k, k * n_models, n_columns - 1]
        source = np.repeat([_SHARES, _SHARED_BIAS, _OWN_BIAS, _SHARES_BY_STRETCH], sizes)[self._named]
        self.mean = np.append(means, np.zeros(len(source)))
        self.spread = np.append(spreads, _PAIR_SPREADS[source])
        # In a file sorted by class, the classes' shares change along the job. That is fitted, lest it pass
        # for a change in a model, and then dropped: a task's place is no evidence of its class.
        self.predicts = np.append(np.ones(means.size), source != _SHARES_BY_STRETCH)

        # The votes revise a spread for each group: a role, one voice's drift, or a source.
        drift = len(_VOICE_MEANS) + np.arange(n_voices)
        voice_groups = np.column_stack([role] + [drift] * (n_columns - 1))
        self.group = np.append(voice_groups, drift[-1] + 1 + source)

    def unheeding(self, bias: FloatArray) -> FloatArray:
        """The weights that ignore this tier: they give the earlier scores, plus a bias for each class."""
        voices = np.zeros(self._voices_shape)
        voices[_EARLIER, 0] = 1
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
