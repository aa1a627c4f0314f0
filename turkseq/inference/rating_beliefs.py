"""A task's score is the rating that a typical careful worker would give it on average.

It is a weighted mean of its ratings, each corrected for how its worker uses the scale, and drawn toward the
job's mean or the models' prediction. Its error grows where the task's ratings scatter, and shrinks toward
the ends of the scale as far as the job's ratings do.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import scipy  # which loads scipy.special on first use

from turkseq.inference.confusion import STRANGER
from turkseq.inference.estimate import PRIOR_VOTES, Estimate
from turkseq.inference.layer.scores import PredictedScores
from turkseq.inference.numerics import sum_by
from turkseq.inference.predictions import Doubt
from turkseq.inference.raters import RaterCrowd, Raters
from turkseq.inference.votes import FloatArray, IntArray, Votes

_USUAL_SCATTER = 6  # the ratings that the job's noise is worth, beside a task's own
_LEAST_ROOM = 0.02
_HARMLESS = 1 / 16  # of the scale, or a quarter of a point out of five: a miss that is not worth mending

COUNT, PRECISION, PULL, SQUARES = range(4)  # the sums that are kept for each task
EXPERT = STRANGER - 1  # the row of whoever gives the known answers


@dataclass
class RatingBeliefs(Estimate):
    """The posterior is a score, its standard error, and the spread of an expert's rating about it.

    All are in steps. A profile is a worker's precision.
    """

    n_steps: int
    near: int  # a rating that misses by no more steps is right
    crowd: RaterCrowd
    raters: Raters  # the workers, the expert and the stranger
    checked: FloatArray
    scale: tuple[float, float]  # the mean and the spread of the scores
    tapering: float  # from 0 for even noise, to 1 for noise in proportion to a binomial's
    usual_room: float  # the mean of `room_of`
    shrinking: float  # how far a rated task is drawn toward the job's mean, from 0 to 1
    prior: FloatArray  # (tasks, 2): the models' mean and variance of the standing, or NaN
    sums: FloatArray  # (tasks, 4)
    predicted: PredictedScores | None
    posterior: FloatArray = field(init=False)

    def __post_init__(self) -> None:
        self.prevalence = self._with_experts_spread(*np.array(self.scale)[:, None])[0]
        self.posterior = self._posterior(slice(None))

    @property
    def n_outcomes(self) -> int:
        return 2

    def skill_of(self, workers: IntArray) -> FloatArray:
        return self.raters.skill[self._rows(workers)]

    @property
    def skill_error(self) -> FloatArray:
        """That of a correlation."""
        return np.asarray((1 - self.skill**2) / np.sqrt(self.checked + PRIOR_VOTES))

    def accuracy_of(self, workers: IntArray) -> FloatArray:
        level, slope, noise, _ = self.raters.take(self._rows(workers))
        centre, spread = np.divide(self.scale, self.n_steps)
        bias, error = level - centre, np.sqrt(noise + (slope - spread) ** 2)
        allowed = (self.near + 0.5) / self.n_steps
        within = scipy.special.ndtr((allowed - bias) / error) - scipy.special.ndtr((-allowed - bias) / error)
        return np.asarray(within)

    def profiles(self, workers: IntArray) -> FloatArray:
        return np.asarray((self.raters.slope**2 / self.raters.noise)[self._rows(workers)])

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        """The fall in the squared part of a miss that is not harmless, in lengths of the scale."""
        precision = self.sums[tasks, PRECISION] + 1 / np.nan_to_num(self.prior[tasks, 1], nan=1)
        error = self.posterior[tasks, 1:2] / self.n_steps
        harmful = 2 * scipy.special.ndtr(-_HARMLESS / np.maximum(error, _HARMLESS / 100))
        return np.asarray(harmful * error**2 * profiles / (precision[:, None] + profiles))

    def parts(self) -> dict[str, FloatArray]:
        return self.predicted.parts if self.predicted else {}

    @property
    def doubts(self) -> list[Doubt]:
        return [self.predicted.doubt] if self.predicted else []

    def absorb(self, votes: Votes) -> None:
        tasks, which = np.unique(votes.task, return_inverse=True)
        terms = terms_of(self.raters, self._rows(votes.worker), votes.label / self.n_steps)
        self.sums[tasks] += sum_by(which, terms, len(tasks))
        self.posterior[tasks] = self._posterior(tasks)

    def of_tasks(self, tasks: IntArray) -> Self:
        return replace(self, prior=self.prior[tasks], sums=self.sums[tasks], predicted=None)

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return np.asarray(rng.normal(self.posterior[:, 0], self.posterior[:, 1]).clip(0, self.n_steps))

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        level, slope, noise, _ = self.raters.take(self._rows(workers))
        standing = (truth - self.scale[0]) / self.scale[1]
        ratings = rng.normal(level + slope * standing, np.sqrt(noise * self._taper(truth)))
        return np.asarray((ratings.clip(0, 1) * self.n_steps).round(), np.int64)

    def _rows(self, workers: IntArray) -> IntArray:
        return np.where(workers < len(self.raters.level) - 2, workers, STRANGER)

    def _taper(self, score: FloatArray) -> FloatArray:
        return 1 + self.tapering * (room_of(score / self.n_steps) / self.usual_room - 1)

    def _posterior(self, tasks: IntArray | slice) -> FloatArray:
        (count, precision, pull, _), (expected, doubt) = self.sums[tasks].T, self.prior[tasks].T
        rated, unpredicted, (centre, spread) = count > 0, np.isnan(doubt), self.scale
        expected, doubt = np.nan_to_num(expected), np.nan_to_num(doubt, nan=1)
        weight = np.where(rated & unpredicted, self.shrinking, 1 / doubt)
        score = np.full(len(count), centre)
        for taper in (np.ones_like, self._taper):  # less noisy ratings are drawn in less
            drawn = weight * taper(score)
            score = (centre + spread * (pull + drawn * expected) / (precision + drawn)).clip(0, self.n_steps)
        scatter = _USUAL_SCATTER * self._taper(score) + scatter_of(self.sums[tasks])
        noisiness = np.where(rated, scatter / (_USUAL_SCATTER + count - 1), 1)
        return self._with_experts_spread(score, spread * np.sqrt(noisiness / (precision + 1 / doubt)))

    def _with_experts_spread(self, score: FloatArray, error: FloatArray) -> FloatArray:
        noise = self.raters.noise[EXPERT] * self._taper(score) * self.n_steps**2
        return np.column_stack([score, error, np.sqrt(error**2 + noise)])

    def resumed(self, n_workers: int) -> Raters:
        """For a refit in which there are this many."""
        return self.raters.take(np.append(self._rows(np.arange(n_workers)), [EXPERT, STRANGER]))


def terms_of(raters: Raters, worker: IntArray, rating: FloatArray) -> FloatArray:
    """What each rating adds to its task's sums."""
    slope, noise, offset = raters.slope[worker], raters.noise[worker], rating - raters.level[worker]
    return np.array([np.ones(len(worker)), slope**2 / noise, slope * offset / noise, offset**2 / noise]).T


def scatter_of(sums: FloatArray) -> FloatArray:
    """The squared errors of each task's ratings from their own mean. All but one rating add about 1."""
    precision = np.where(sums[:, COUNT] > 0, sums[:, PRECISION], 1)
    return np.asarray(np.maximum(sums[:, SQUARES] - sums[:, PULL] ** 2 / precision, 0))


def room_of(score: FloatArray) -> FloatArray:
    """The most variance that ratings with this mean can have."""
    return np.asarray(np.maximum(score * (1 - score), _LEAST_ROOM))
