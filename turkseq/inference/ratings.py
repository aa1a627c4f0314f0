"""Fits a rating: its workers, the scale on which they agree, and how its noise varies along the scale."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from turkseq.inference.estimate import Given
from turkseq.inference.evidence import PRIOR_STRENGTH
from turkseq.inference.layer.scores import PredictedScores, predict_scores
from turkseq.inference.numerics import normalised, sum_by
from turkseq.inference.raters import RaterCrowd, Raters, Tests
from turkseq.inference.rating_beliefs import (
    COUNT,
    EXPERT,
    PRECISION,
    PULL,
    SQUARES,
    RatingBeliefs,
    room_of,
    scatter_of,
    terms_of,
)
from turkseq.inference.votes import UNKNOWN, FloatArray

_MOST_ITERATIONS, _WARM_ITERATIONS, _SLIP_ITERATIONS = 12, 2, 6
_TOLERANCE = 0.003  # of the mean change in a standing
_USUAL_SPAN = 0.3  # of the scale: the spread of a job's ratings, before any is seen
_EXPERT_SKILL, _EXPERT_RECORD = 0.95, 40
_EXPERT_SAY = 20  # known answers that count as much as the whole crowd in placing the scale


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
        terms = terms_of(raters, self.worker, self.rating)
        sums = sum_by(self.task, terms, len(self.per_task))
        presumed = 1 / np.nan_to_num(self.prior[:, 1], nan=1)
        precision = sums[:, PRECISION] + presumed
        pull = sums[:, PULL] + presumed * np.nan_to_num(self.prior[:, 0])
        standing, doubt, rated = pull / precision, 1 / precision, self.per_task > 0
        # Standard units are restored at each step, which the priors alone would take many steps to do.
        count = rated.sum() + PRIOR_STRENGTH
        shift = rated @ standing / count
        variance = (rated @ ((standing - shift) ** 2 + doubt) + PRIOR_STRENGTH) / count

        tested = self.tested
        precision = precision[self.task[tested]] - terms[tested, PRECISION]
        pull = pull[self.task[tested]] - terms[tested, PULL]
        others = (pull / precision - shift) / np.sqrt(variance), 1 / precision / variance
        return sums, standing, Tests(self.worker[tested], self.rating[tested], *others, self.weight[tested])


class _Fit(NamedTuple):
    crowd: RaterCrowd
    raters: Raters
    sums: FloatArray
    centre: float  # of the scores, in lengths of the scale
    spread: float
    excess_kurtosis: float

    def by_people(self) -> tuple[FloatArray, FloatArray]:
        """Each task's weighted mean, and the variance of that."""
        rated = self.sums[:, COUNT] > 0
        precision = np.where(rated, self.sums[:, PRECISION], 1)
        mean = self.centre + self.spread * self.sums[:, PULL] / precision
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

    tapering, usual_room = _tapering(fit, fit.by_people()[0])
    beliefs = RatingBeliefs(
        n_steps=n_steps,
        near=near,
        crowd=fit.crowd,
        raters=fit.raters,
        checked=ratings.n_tests(ratings.weight)[:EXPERT],
        scale=(fit.centre * n_steps, fit.spread * n_steps),
        tapering=tapering,
        usual_room=usual_room,
        # With no sign of how much workers err, they are taken at their word.
        shrinking=len(ratings.tested) / (len(ratings.tested) + PRIOR_STRENGTH),
        prior=ratings.prior,
        sums=_without_slips(ratings, fit),
        predicted=predicted,
    )
    beliefs.posterior[known] = np.outer(given.known[known], [1, 0, 0])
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
    return _Fit(crowd, raters, sums, *_scale(raters, ratings.n_tests()), tests.excess_kurtosis(raters))


def _without_slips(ratings: _Ratings, fit: _Fit) -> FloatArray:
    """The sums, with each mean moved toward where Student's t puts it. The scatter stays.

    If ratings scatter less at the ends of the scale even so, one that lies far from the rest is no slip: it
    is how such ratings are skewed, and the mean stays too.
    """
    sums, rows = fit.sums.copy(), np.flatnonzero(ratings.per_task[ratings.task] > 2)
    tasks, which = np.unique(ratings.task[rows], return_inverse=True)
    terms = terms_of(fit.raters, ratings.worker[rows], ratings.rating[rows])
    own, plain = terms[:, PULL] / terms[:, PRECISION], sums[tasks, PULL] / sums[tasks, PRECISION]
    robust, wildness = plain, fit.excess_kurtosis / (2 * fit.excess_kurtosis + 6)  # 1 / (t's freedom - 2)
    for _ in range(_SLIP_ITERATIONS):
        weight = 1 / (1 / terms[:, PRECISION] + wildness * (own - robust[which]) ** 2)
        robust = np.bincount(which, weight * own) / np.bincount(which, weight)
    skewed, _ = _tapering(fit._replace(sums=sums[tasks]), fit.centre + fit.spread * robust)
    mean = plain + (1 - skewed) * (robust - plain)
    sums[tasks, SQUARES] = scatter_of(sums[tasks]) + sums[tasks, PRECISION] * mean**2
    sums[tasks, PULL] = sums[tasks, PRECISION] * mean
    return sums


def _scale(raters: Raters, n_tests: FloatArray) -> tuple[float, float]:
    """The mean and the spread of the scores: the careful workers' level and slope, and then the expert's."""
    says = raters.skill**2 * n_tests / (n_tests + PRIOR_STRENGTH)
    says[EXPERT:] = 0, not says[:EXPERT].any()  # the stranger stands in for a crowd that nothing has tested
    says = normalised(says)
    says[EXPERT] = n_tests[EXPERT] / _EXPERT_SAY
    return float(np.average(raters.level, weights=says)), float(np.average(raters.slope, weights=says))


def _tapering(fit: _Fit, scores: FloatArray) -> tuple[float, float]:
    """The slope of the tasks' scatter on their room, both as shares of the usual; and the usual room."""
    room, repeats = room_of(scores), np.maximum(fit.sums[:, COUNT] - 1, 0)
    usual = float(repeats @ room + room_of(np.array(fit.centre))) / (repeats.sum() + 1)
    more_room = room / usual - 1
    slope = more_room @ (scatter_of(fit.sums) - repeats) / (repeats @ more_room**2 + 1)
    return float(np.clip(slope, 0, 1)), usual
