"""A task's score is the rating that a typical careful worker would give it on average.

It is a weighted mean of its ratings, each corrected for how its worker uses the scale, and drawn toward the
job's mean or the models' prediction. Its error grows where the task's ratings scatter, and shrinks toward
the ends of the scale as far as the job's ratings do.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import scipy  # which loads scipy.special on first use

from turkseq.inference.estimate import PRIOR_VOTES, Estimate, Given
from turkseq.inference.evidence import PRIOR_STRENGTH, Evidence
from turkseq.inference.layer.scores import predict_scores
from turkseq.inference.numerics import normalised, sum_by
from turkseq.inference.raters import P, RaterCrowd, Raters, Tests
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes

_MOST_ITERATIONS, _TOLERANCE = 20, 0.002  # the mean change of a standing
_USUAL_SPAN = 0.3  # of the scale: the spread of a job's ratings, before any is seen
_USUAL_SCATTER = 6  # the ratings that the job's noise is worth, beside a task's own
_EXPERT_SKILL, _EXPERT_RECORD = 0.95, 40
_EXPERT_SAY = 20  # known answers that count as much as the whole crowd in placing the scale
_EDGE = 0.02  # of the scale: no score is taken to be nearer to an end

_COUNT, _PRECISION, _PULL, _SQUARES = range(4)  # the sums that are kept for each task


@dataclass
class RatingBeliefs(Estimate):
    """The posterior is a score and its standard error, in steps. A profile is a worker's precision."""

    n_steps: int
    near: int  # a rating that misses by no more steps is right
    crowd: RaterCrowd
    raters: Raters
    checked: FloatArray
    prevalence: FloatArray  # the mean and the spread of the scores
    tapering: float  # from 0 for even noise, to 1 for noise in proportion to a binomial's
    usual_room: float  # the mean of `_room`
    shrinking: FloatArray  # (tasks,) how far the prior counts, from 0 to 1
    prior: FloatArray  # (tasks, 2): the mean and the variance of the standing
    sums: FloatArray  # (tasks, 4)
    models: dict[str, FloatArray]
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
        level, slope, noise, _ = (column[self._rows(workers)] for column in self.raters)
        centre, spread = self.prevalence / self.n_steps
        bias, error = level - centre, np.sqrt(noise + (slope - spread) ** 2)
        allowed = (self.near + 0.5) / self.n_steps
        within = scipy.special.ndtr((allowed - bias) / error) - scipy.special.ndtr((-allowed - bias) / error)
        return np.asarray(within)

    def profiles(self, workers: IntArray) -> FloatArray:
        return np.asarray((self.raters.slope**2 / self.raters.noise)[self._rows(workers)])

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        """The fall in squared error, where a miss by the whole scale is as bad as a wrong class."""
        precision = self.sums[tasks, _PRECISION] + 1 / self.prior[tasks, 1]
        error = self.posterior[tasks, 1:] / self.n_steps
        return np.asarray(error**2 * profiles / (precision[:, None] + profiles))

    def parts(self) -> dict[str, FloatArray]:
        return self.models

    def absorb(self, votes: Votes) -> None:
        tasks, which = np.unique(votes.task, return_inverse=True)
        terms = _terms(self.raters, self._rows(votes.worker), votes.label / self.n_steps)
        self.sums[tasks] += sum_by(which, terms, len(tasks))
        self.posterior[tasks] = self._posterior(tasks)

    def of_tasks(self, tasks: IntArray) -> Self:
        return replace(self, shrinking=self.shrinking[tasks], prior=self.prior[tasks], sums=self.sums[tasks])

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return rng.normal(self.posterior[:, 0], self.posterior[:, 1]).clip(0, self.n_steps)

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        level, slope, noise, _ = (column[self._rows(workers)] for column in self.raters)
        standing = (truth - self.prevalence[0]) / self.prevalence[1]
        ratings = rng.normal(level + slope * standing, np.sqrt(noise * self._taper(truth)))
        return (ratings.clip(0, 1) * self.n_steps).round().astype(np.int64)

    def _rows(self, workers: IntArray) -> IntArray:
        return np.where(workers < len(self.raters.level) - 1, workers, -1)

    def _taper(self, score: FloatArray) -> FloatArray:
        return 1 + self.tapering * (_room(score / self.n_steps) / self.usual_room - 1)

    def _posterior(self, tasks: IntArray | slice) -> FloatArray:
        (count, precision, pull, squares), (expected, doubt) = self.sums[tasks].T, self.prior[tasks].T
        heard, (centre, spread) = count > 0, self.prevalence
        weight = np.where(heard, self.shrinking[tasks], 1) / doubt
        score = (centre + spread * (pull + weight * expected) / (precision + weight)).clip(0, self.n_steps)
        scatter = np.maximum(squares - pull**2 / np.where(heard, precision, 1), 0)
        noisiness = (_USUAL_SCATTER * self._taper(score) + scatter) / (_USUAL_SCATTER + count - 1)
        error = spread * np.sqrt(np.where(heard, noisiness, 1) / (precision + 1 / doubt))
        return np.column_stack([score, error])


def fit_ratings(given: Given, near: int) -> RatingBeliefs:
    """Known answers are the ratings of one more worker, an expert, who is numbered after the stranger."""
    votes, n_steps = given.votes, given.votes.n_classes - 1
    evidence = Evidence(votes, given.known, records=given.records, half_life=given.half_life)
    known = np.flatnonzero(given.known != UNKNOWN)
    task = np.append(votes.task, known)
    worker = np.append(votes.worker, np.full(len(known), votes.n_workers + 1))
    rating = np.append(votes.label, given.known[known]) / n_steps
    weight = np.append(evidence.freshness, np.ones(len(known)))
    past = np.append(evidence.past[0], _EXPERT_SKILL), np.append(evidence.past[1], _EXPERT_RECORD)

    counts = np.bincount(task, minlength=votes.n_tasks)
    tested, heard = np.flatnonzero(counts[task] > 1), counts > 0
    crowd = _first_guess(rating, 1 / counts[task], n_steps)
    raters = crowd.update(Tests(worker[:0], *np.zeros((4, 0))), *past)
    standing = np.zeros(votes.n_tasks)
    for iteration in range(_MOST_ITERATIONS + 1):
        terms = _terms(raters, worker, rating)
        sums = sum_by(task, terms, votes.n_tasks)
        doubt = 1 / (1 + sums[:, _PRECISION])
        standing, previous = sums[:, _PULL] * doubt, standing
        others = 1 / (1 + sums[task[tested], _PRECISION] - terms[tested, _PRECISION])
        expected = (sums[task[tested], _PULL] - terms[tested, _PULL]) * others
        tests = Tests(worker[tested], rating[tested], expected, others, weight[tested])
        if np.abs(standing - previous).sum() <= _TOLERANCE * heard.sum() or iteration == _MOST_ITERATIONS:
            break
        sq = (tests.rating - raters.level[tests.worker] - raters.slope[tests.worker] * expected) ** 2 / (raters.noise[tests.worker] + raters.slope[tests.worker] ** 2 * others)
        P["k"] = kurt = (sq @ sq + 30) / (sq.sum() + 10) ** 2 * (len(sq) + 10)
        tests = tests._replace(weight=tests.weight / max(1, P["t"] * (kurt - 1) / 2))
        # Standard units are restored at each step, which the priors alone would take many steps to do.
        shift = standing.sum() / (heard.sum() + PRIOR_STRENGTH)
        unit = (heard @ ((standing - shift) ** 2 + doubt) + PRIOR_STRENGTH) / (heard.sum() + PRIOR_STRENGTH)
        raters = crowd.update(
            tests._replace(standing=(expected - shift) / unit**0.5, doubt=others / unit), *past
        )

    centre, spread = _scale(raters, np.bincount(tests.worker, minlength=len(past[0])))
    room = _room(centre + spread * tests.standing)
    usual_room = float(_room(centre + spread * standing[heard]).sum() + 0.25) / (heard.sum() + 1)
    prior = np.tile([0.0, 1.0], (votes.n_tasks, 1))
    # With no sign of how much workers err, they are taken at their word.
    shrinking = np.full(votes.n_tasks, len(tested) / (len(tested) + PRIOR_STRENGTH))
    centre, spread = centre * n_steps, spread * n_steps
    precision = np.maximum(sums[:, _PRECISION], 1e-12)
    people = centre + spread * sums[:, _PULL] / precision, np.where(heard, spread**2 / precision, np.inf)
    people[0][known], people[1][known] = given.known[known], 0
    if predicted := predict_scores(given.predictions, *people, n_steps):
        covered = ~np.isnan(predicted.mean)
        prior[covered] = np.column_stack(
            [(predicted.mean - centre) / spread, predicted.variance / spread**2]
        )[covered]
        shrinking[covered] = 1
    beliefs = RatingBeliefs(
        n_steps,
        near,
        crowd,
        Raters(*(column[:-1] for column in raters)),
        evidence.checked,
        np.array([centre, spread]),
        _tapering(raters, tests, room / usual_room - 1),
        usual_room,
        shrinking,
        prior,
        sums,
        predicted.parts if predicted else {},
    )
    beliefs.posterior[known] = np.outer(given.known[known], [1, 0])
    return beliefs


def _first_guess(rating: FloatArray, weight: FloatArray, n_steps: int) -> RaterCrowd:
    """Each task has one say, since further ratings are bought for tasks of some scores more than others."""
    centre = (weight @ rating + 0.5) / (weight.sum() + 1)
    variance = (weight @ (rating - centre) ** 2 + _USUAL_SPAN**2) / (weight.sum() + 1)
    return RaterCrowd.usual(float(centre), float(np.sqrt(variance)))


def _terms(raters: Raters, worker: IntArray, rating: FloatArray) -> FloatArray:
    """What each rating adds to its task's sums."""
    slope, noise, offset = raters.slope[worker], raters.noise[worker], rating - raters.level[worker]
    return np.array([np.ones(len(worker)), slope**2 / noise, slope * offset / noise, offset**2 / noise]).T


def _scale(raters: Raters, n_tests: IntArray) -> tuple[float, float]:
    """The mean and the spread of the scores: the careful workers' level and slope, and then the expert's."""
    says = raters.skill**2 * (n_tests + 1e-6) / (n_tests + PRIOR_STRENGTH)
    says = np.append(normalised(says[:-1]), n_tests[-1] / _EXPERT_SAY)
    return float(np.average(raters.level, weights=says)), float(np.average(raters.slope, weights=says))


def _room(score: FloatArray) -> FloatArray:
    """The most variance that ratings with this mean can have."""
    return np.maximum(score * (1 - score), _EDGE)


def _tapering(raters: Raters, tests: Tests, more_room: FloatArray) -> float:
    """The slope of the squared errors on the room that they have, both as shares of the usual."""
    level, slope, noise, _ = (column[tests.worker] for column in raters)
    squares = (tests.rating - level - slope * tests.standing) ** 2 / (noise + slope**2 * tests.doubt)
    return float(np.clip(more_room @ (squares - 1) / (more_room @ more_room + 1), 0, 1))
