"""What is believed about one question, whatever its kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from turkseq.base.strategy import Strategy
from turkseq.inference.evidence import Evidence, Records
from turkseq.inference.layer.classes import Predicted, predict_classes
from turkseq.inference.predictions import Doubt, Predictions, covered
from turkseq.inference.votes import FloatArray, IntArray, Votes

PRIOR_VOTES = 4


class Estimate(ABC):
    """A worker's *profile* is an array that says how they answer, such as a confusion matrix.

    Only the estimate can read it. A mean of profiles is a profile, and the worker -1 is a stranger.
    """

    posterior: FloatArray  # (tasks, width), in the kind's own terms
    prevalence: FloatArray  # the same terms, for a task of which nothing is known
    checked: FloatArray  # (workers,) how many of their votes could be compared with other evidence

    @property
    @abstractmethod
    def n_outcomes(self) -> int:
        """A guesser is right about once in this many times."""

    @abstractmethod
    def skill_of(self, workers: IntArray) -> FloatArray:
        """0 for any way of guessing, and 1 for no errors."""

    @abstractmethod
    def accuracy_of(self, workers: IntArray) -> FloatArray:
        """The chance of being right."""

    @abstractmethod
    def profiles(self, workers: IntArray) -> FloatArray: ...

    @abstractmethod
    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        """The error that another vote should remove, shaped (tasks, profiles). A wrong class counts 1."""

    @abstractmethod
    def absorb(self, votes: Votes) -> None:
        """Move only the posteriors that these votes touch."""

    @abstractmethod
    def of_tasks(self, tasks: IntArray) -> Self:
        """A copy about these tasks alone. It can absorb votes, but no refit can start from it."""

    @abstractmethod
    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        """For each task, one way that it could be."""

    @abstractmethod
    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        """What each of these workers might answer, given a row of `draw_truth` for each."""

    @property
    def skill(self) -> FloatArray:
        return self.skill_of(np.arange(len(self.checked)))

    @property
    def accuracy(self) -> FloatArray:
        return self.accuracy_of(np.arange(len(self.checked)))

    @property
    def skill_error(self) -> FloatArray:
        """A binomial standard error, on the scale of skill."""
        k, accuracy = self.n_outcomes, self.accuracy
        return np.asarray(np.sqrt(accuracy * (1 - accuracy) / (self.checked + PRIOR_VOTES)) * k / (k - 1))

    @property
    def doubts(self) -> list[Doubt]:
        """What models leave of the error in each thing that is predicted apart, such as each tag."""
        return []

    def parts(self) -> dict[str, FloatArray]:
        """By model: how far it moves each task's result, in log odds or in steps. NaN where it is silent."""
        return {}

    def welcome(self, n_workers: int) -> None:
        """Extend the arrays to this many workers, the new ones being strangers."""
        self.checked = np.pad(self.checked, (0, max(0, n_workers - len(self.checked))))


@dataclass(frozen=True)
class Given:
    """What the model of one question is given."""

    votes: Votes  # a label is the kind's own, and `n_classes` counts the question's options
    model: str | Strategy  # with a strategy, the votes are in order of time
    known: IntArray  # a label per task, or UNKNOWN
    predictions: Predictions
    records: Records | None = None  # per worker: skill elsewhere, and on how many votes
    start: Estimate | None = None  # an earlier fit of the same question

    @property
    def model_name(self) -> str:
        return self._strategy.model if self._strategy else str(self.model)

    def evidence(self, predicted: Predicted | None = None) -> Evidence:
        prior, strategy = predicted.prior if predicted else None, self._strategy
        half_life = strategy.half_life if strategy else None
        return Evidence(self.votes, self.known, prior, self.records, strategy is not None, half_life)

    def predicted(self, earlier: Predicted | None) -> Predicted | None:
        """What the models make of the tasks, where labels are classes."""
        if not covered(self.predictions, self.votes.n_tasks).any():
            return None
        if earlier and earlier.holds_for(self.predictions, self.votes, self.known):
            return earlier
        return predict_classes(self.predictions, self.votes, self.known, self._strategy is not None)

    @property
    def _strategy(self) -> Strategy | None:
        return self.model if isinstance(self.model, Strategy) else None
