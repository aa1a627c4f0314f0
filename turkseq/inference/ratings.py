"""A task's score is the rating that a typical careful worker would give it on average.

It is a weighted mean of its ratings, each corrected for how its worker uses the scale, and drawn toward the
job's mean or the models' prediction. Its error grows where the task's ratings scatter, and shrinks toward
the ends of the scale as far as the job's ratings do.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import scipy  # which loads scipy.special on first use

from turkseq.inference.estimate import PRIOR_VOTES, Estimate, Given
from turkseq.inference.evidence import PRIOR_STRENGTH
from turkseq.inference.layer.scores import PredictedScores, predict_scores
from turkseq.inference.numerics import normalised, sum_by
from turkseq.inference.predictions import Doubt
from turkseq.inference.raters import RaterCrowd, Raters, Tests
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes

_MOST_ITERATIONS, _WARM_ITERATIONS = 12, 2
_TOLERANCE = 0.003  # of the mean change in a standing
_USUAL_SPAN = 0.3  # of the scale: the spread of a job's ratings, before any is seen
_USUAL_SCATTER = 6  # the ratings that the job's noise is worth, beside a task's own
_EXPERT_SKILL, _EXPERT_RECORD = 0.95, 40
_EXPERT_SAY = 20  # known answers that count as much as the whole crowd in placing the scale
_LEAST_ROOM = 0.02

_COUNT, _PRECISION, _PULL, _SQUARES = range(4)  # the sums that are kept for each task


@dataclass
class RatingBeliefs(Estimate):
    """The posterior is a score and its standard error, in steps. A profile is a worker's precision."""

    n_steps: int
    near: int  # a rating that misses by no more steps is right
    crowd: RaterCrowd
    raters: Raters  # the workers, the expert and the stranger
    checked: FloatArray
    prevalence: FloatArray  # the mean and the spread of the scores
    tapering: float  # from 0 for even noise, to 1 for noise in proportion to a binomial's
    usual_room: float  # the mean of `_room`
    shrinking: float  # how far a rated task is drawn toward the job's mean, from 0 to 1
    prior: FloatArray  # (tasks, 2): the models' mean and variance of the standing, or NaN
    sums: FloatArray  # (tasks, 4)
    predicted: PredictedScores | None
    posterior: FloatArray = field(init=False)

    def __post_init__(self) -> None:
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
        centre, spread = self.prevalence / self.n_steps
        bias, error = level - centre, np.sqrt(noise + (slope - spread) ** 2)
        allowed = (self.near + 0.5) / self.n_steps
        within = scipy.special.ndtr((allowed - bias) / error) - scipy.special.ndtr((-allowed - bias) / error)
        return np.asarray(within)

    def profiles(self, workers: IntArray) -> FloatArray:
        return np.asarray((self.raters.slope**2 / self.raters.noise)[self._rows(workers)])

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        """The fall in squared error, where a miss by the whole scale is as bad as a wrong class."""
        precision = self.sums[tasks, _PRECISION] + 1 / np.nan_to_num(self.prior[tasks, 1], nan=1)
        error = self.posterior[tasks, 1:] / self.n_steps
        return np.asarray(error**2 * profiles / (precision[:, None] + profiles))

    def parts(self) -> dict[str, FloatArray]:
        return self.predicted.parts if self.predicted else {}

    @property
    def doubts(self) -> list[Doubt]:
        return [self.predicted.doubt] if self.predicted else []

    def absorb(self, votes: Votes) -> None:
        tasks, which = np.unique(votes.task, return_inverse=True)
        terms = _terms(self.raters, self._rows(votes.worker), votes.label / self.n_steps)
        self.sums[tasks] += sum_by(which, terms, len(tasks))
        self.posterior[tasks] = self._posterior(tasks)

    def of_tasks(self, tasks: IntArray) -> Self:
        return replace(self, prior=self.prior[tasks], sums=self.sums[tasks], predicted=None)

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return np.asarray(rng.normal(self.posterior[:, 0], self.posterior[:, 1]).clip(0, self.n_steps))

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        level, slope, noise, _ = self.raters.take(self._rows(workers))
        standing = (truth - self.prevalence[0]) / self.prevalence[1]
        ratings = rng.normal(level + slope * standing, np.sqrt(noise * self._taper(truth)))
        return np.asarray((ratings.clip(0, 1) * self.n_steps).round(), np.int64)

    def _rows(self, workers: IntArray) -> IntArray:
        return np.where(workers < len(self.raters.level) - 2, workers, -1)

    def _taper(self, score: FloatArray) -> FloatArray:
        return 1 + self.tapering * (_room(score / self.n_steps) / self.usual_room - 1)

    def _posterior(self, tasks: IntArray | slice) -> FloatArray:
        (count, precision, pull, _), (expected, doubt) = self.sums[tasks].T, self.prior[tasks].T
        rated, unpredicted, (centre, spread) = count > 0, np.isnan(doubt), self.prevalence
        expected, doubt = np.nan_to_num(expected), np.nan_to_num(doubt, nan=1)
        weight = np.where(rated & unpredicted, self.shrinking, 1 / doubt)
        score = np.full(len(count), centre)
        for taper in (np.ones_like, self._taper):  # less noisy ratings are drawn in less
            drawn = weight * taper(score)
            score = (centre + spread * (pull + drawn * expected) / (precision + drawn)).clip(0, self.n_steps)
        scatter = _USUAL_SCATTER * self._taper(score) + _scatter(self.sums[tasks])
        noisiness = np.where(rated, scatter / (_USUAL_SCATTER + count - 1), 1)
        return np.column_stack([score, spread * np.sqrt(noisiness / (precision + 1 / doubt))])

    def resumed(self, n_workers: int) -> Raters:
        """For a refit in which there are this many."""
        return self.raters.take(np.append(self._rows(np.arange(n_workers)), [-2, -1]))


class _Ratings:
    """The votes, and the known answers as those of one more worker, the expert."""

    def __init__(self, given: Given) -> None:
        evidence = given.evidence()
        votes, known = given.votes, np.flatnonzero(given.known != UNKNOWN)
        self.task = np.append(votes.task, known)
        self.worker = np.append(votes.worker, np.full(len(known), votes.n_workers))
        self.rating = np.append(votes.label, given.known[known]) / (votes.n_classes - 1)
        self.weight = np.append(evidence.freshness, np.ones(len(known)))
        self.per_task = np.bincount(self.task, minlength=votes.n_tasks)
        self.tested = np.flatnonzero(self.per_task[self.task] > 1)
        self.prior = np.full((votes.n_tasks, 2), np.nan)
        skill, weight = evidence.past
        self.past = np.insert(skill, -1, _EXPERT_SKILL), np.insert(weight, -1, _EXPERT_RECORD)

    def expect(self, predicted: PredictedScores, centre: float, spread: float) -> None:
        """A prediction is the prior of a standing, and tests a lone rating. The scale is in steps."""
        self.prior = np.column_stack([(predicted.mean - centre) / spread, predicted.variance / spread**2])
        self.tested = np.flatnonzero((self.per_task + ~np.isnan(predicted.mean))[self.task] > 1)

    def n_tests(self, weight: FloatArray | None = None) -> FloatArray:
        """By worker."""
        weight = None if weight is None else weight[self.tested]
        return np.bincount(self.worker[self.tested], weight, len(self.past[0])).astype(np.float64)

    def usual_crowd(self) -> RaterCrowd:
        """Each task has one say, since more ratings are bought for some scores than for others."""
        says = 1 / self.per_task[self.task]
        centre = (says @ self.rating + 0.5) / (says.sum() + 1)
        variance = (says @ (self.rating - centre) ** 2 + _USUAL_SPAN**2) / (says.sum() + 1)
        return RaterCrowd.usual(float(centre), float(np.sqrt(variance)))

    def weigh(self, raters: Raters) -> tuple[FloatArray, FloatArray, Tests]:
        """The tasks' sums and standings, and each rating beside the others on its task."""
        terms = _terms(raters, self.worker, self.rating)
        sums = sum_by(self.task, terms, len(self.per_task))
        presumed = 1 / np.nan_to_num(self.prior[:, 1], nan=1)
        precision = sums[:, _PRECISION] + presumed
        pull = sums[:, _PULL] + presumed * np.nan_to_num(self.prior[:, 0])
        standing, doubt, rated = pull / precision, 1 / precision, self.per_task > 0
        # Standard units are restored at each step, which the priors alone would take many steps to do.
        count = rated.sum() + PRIOR_STRENGTH
        shift = rated @ standing / count
        variance = (rated @ ((standing - shift) ** 2 + doubt) + PRIOR_STRENGTH) / count

        tested = self.tested
        precision = precision[self.task[tested]] - terms[tested, _PRECISION]
        pull = pull[self.task[tested]] - terms[tested, _PULL]
        others = (pull / precision - shift) / np.sqrt(variance), 1 / precision / variance
        return sums, standing, Tests(self.worker[tested], self.rating[tested], *others, self.weight[tested])


class _Fit(NamedTuple):
    crowd: RaterCrowd
    raters: Raters
    sums: FloatArray
    centre: float  # of the scores, in lengths of the scale
    spread: float

    def by_people(self) -> tuple[FloatArray, FloatArray]:
        """Each task's weighted mean, and the variance of that."""
        rated = self.sums[:, _COUNT] > 0
        precision = np.where(rated, self.sums[:, _PRECISION], 1)
        mean = self.centre + self.spread * self.sums[:, _PULL] / precision
        return mean, np.where(rated, self.spread**2 / precision, np.inf)


def fit_ratings(given: Given, near: int) -> RatingBeliefs:
    n_steps, known = given.votes.n_classes - 1, np.flatnonzero(given.known != UNKNOWN)
    ratings, start = _Ratings(given), None
    if isinstance(given.start, RatingBeliefs) and given.start.checked.any():
        start = given.start.crowd, given.start.resumed(given.votes.n_workers)
    fit = _fit_raters(ratings, start)

    mean, variance = fit.by_people()
    mean[known], variance[known] = given.known[known] / n_steps, 0
    if predicted := predict_scores(given.predictions, mean * n_steps, variance * n_steps**2, n_steps):
        ratings.expect(predicted, fit.centre * n_steps, fit.spread * n_steps)
        fit = _fit_raters(ratings, (fit.crowd, fit.raters))
        ratings.expect(predicted, fit.centre * n_steps, fit.spread * n_steps)

    room = _room(fit.by_people()[0])
    repeats = np.maximum(ratings.per_task - 1, 0)  # from which the noise was learned
    usual_room = float(repeats @ room + _room(np.array(fit.centre))) / (repeats.sum() + 1)
    beliefs = RatingBeliefs(
        n_steps=n_steps,
        near=near,
        crowd=fit.crowd,
        raters=fit.raters,
        checked=ratings.n_tests(ratings.weight)[:-2],
        prevalence=np.array([fit.centre, fit.spread]) * n_steps,
        tapering=_tapering(_scatter(fit.sums), repeats, room / usual_room - 1),
        usual_room=usual_room,
        # With no sign of how much workers err, they are taken at their word.
        shrinking=len(ratings.tested) / (len(ratings.tested) + PRIOR_STRENGTH),
        prior=ratings.prior,
        sums=fit.sums,
        predicted=predicted,
    )
    beliefs.posterior[known] = np.outer(given.known[known], [1, 0])
    return beliefs


def _fit_raters(ratings: _Ratings, start: tuple[RaterCrowd, Raters] | None) -> _Fit:
    crowd = ratings.usual_crowd()
    if start:
        crowd, raters = replace(start[0], span=crowd.span), start[1]
    else:
        raters = crowd.update(Tests(ratings.worker[:0], *np.zeros((4, 0))), *ratings.past)
    sums, standing, tests = ratings.weigh(raters)
    for _ in range(_WARM_ITERATIONS if start else _MOST_ITERATIONS):
        raters, previous = crowd.update(tests.tempered(raters), *ratings.past), standing
        sums, standing, tests = ratings.weigh(raters)
        if np.abs(standing - previous).sum() <= _TOLERANCE * np.count_nonzero(ratings.per_task):
            break
    return _Fit(crowd, raters, sums, *_scale(raters, ratings.n_tests()))


def _terms(raters: Raters, worker: IntArray, rating: FloatArray) -> FloatArray:
    """What each rating adds to its task's sums."""
    slope, noise, offset = raters.slope[worker], raters.noise[worker], rating - raters.level[worker]
    return np.array([np.ones(len(worker)), slope**2 / noise, slope * offset / noise, offset**2 / noise]).T


def _scatter(sums: FloatArray) -> FloatArray:
    """The squared errors of each task's ratings from their own mean. All but one rating add about 1."""
    precision = np.where(sums[:, _COUNT] > 0, sums[:, _PRECISION], 1)
    return np.asarray(np.maximum(sums[:, _SQUARES] - sums[:, _PULL] ** 2 / precision, 0))


def _scale(raters: Raters, n_tests: FloatArray) -> tuple[float, float]:
    """The mean and the spread of the scores: the careful workers' level and slope, and then the expert's."""
    says = raters.skill**2 * n_tests / (n_tests + PRIOR_STRENGTH)
    says[-2:] = 0, not says[:-2].any()  # the stranger stands in for a crowd that nothing has tested
    says = normalised(says)
    says[-2] = n_tests[-2] / _EXPERT_SAY
    return float(np.average(raters.level, weights=says)), float(np.average(raters.slope, weights=says))


def _room(score: FloatArray) -> FloatArray:
    """The most variance that ratings with this mean can have."""
    return np.asarray(np.maximum(score * (1 - score), _LEAST_ROOM))


def _tapering(scatter: FloatArray, repeats: IntArray, more_room: FloatArray) -> float:
    """The slope of the tasks' scatter on the room that they have, both as shares of the usual."""
    slope = more_room @ (scatter - repeats) / (repeats @ more_room**2 + 1)
    return float(np.clip(slope, 0, 1))
