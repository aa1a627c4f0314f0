"""How each worker uses a scale: where they centre it, how much of it they use, and how well they follow
the items' *standing*, which is their score in standard units.

A rating is `level + span * (skill * standing + sqrt(1 - skill**2) * noise)`. Noise grows with the span, so
whoever keeps to a corner of the scale does not pass for precise. How much workers differ in each of the
three is learned from the crowd. Ratings here are in lengths of the scale.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from turkseq.inference.evidence import PRIOR_STRENGTH
from turkseq.inference.numerics import normalised, softmax
from turkseq.inference.votes import FloatArray, IntArray

_FISHER_Z = np.linspace(0.02, 3.5, 15)
_SKILLS = np.tanh(_FISHER_Z)
_USUAL_SKILLS = normalised(np.exp(-(((_FISHER_Z - 1.2) / 0.8) ** 2) / 2))
_LOG_SPANS = np.linspace(-1.2, 0.8, 11)  # from the crowd's
_USUAL_SPANS = normalised(np.exp(-((_LOG_SPANS / 0.3) ** 2) / 2))
_USUAL_BIAS = 0.3  # the spread of the levels, in spans
_AMBIGUOUS = 0.3  # a crowd whose ratings are this much noise is presumed to share its errors
_NEAR_GUESSING = 1 / 3  # of the usual skill: below it, a worker is never given the benefit of the doubt
_TRACE = 1e-6


class Raters(NamedTuple):
    """By worker, and the stranger last: a rating is `level + slope * standing`, with variance `noise`."""

    level: FloatArray
    slope: FloatArray
    noise: FloatArray
    skill: FloatArray

    def take(self, rows: IntArray) -> "Raters":
        return Raters(*(column[rows] for column in self))


class Tests(NamedTuple):
    """Ratings, each with what the others on its task say of the standing."""

    worker: IntArray
    rating: FloatArray
    standing: FloatArray
    doubt: FloatArray  # the variance of `standing`
    weight: FloatArray

    def tempered(self, raters: Raters) -> "Tests":
        """A few wild ratings say less of their workers than a normal law has it."""
        return self._replace(weight=self.weight / (1 + self.excess_kurtosis(raters)))

    def excess_kurtosis(self, raters: Raters) -> float:
        """Of the errors: 0 if they are normal, and more as a few wild ones make up the noise."""
        level, slope, noise, _ = raters.take(self.worker)
        squares = (self.rating - level - slope * self.standing) ** 2 / (noise + slope**2 * self.doubt)
        count, total = len(squares) + PRIOR_STRENGTH, squares.sum() + PRIOR_STRENGTH
        kurtosis = count * (squares @ squares + 3 * PRIOR_STRENGTH) / total**2
        return max(0.0, float(kurtosis) - 3)


@dataclass
class RaterCrowd:
    centre: float
    span: float
    bias: float  # the variance of the workers' levels
    skills: FloatArray  # the share of workers at each of _SKILLS
    spans: FloatArray

    @classmethod
    def usual(cls, centre: float, span: float) -> "RaterCrowd":
        return cls(centre, span, (_USUAL_BIAS * span) ** 2, _USUAL_SKILLS, _USUAL_SPANS)

    def update(self, tests: Tests, past_skill: FloatArray, past_weight: FloatArray) -> Raters:
        """Each worker's posterior on a grid of skills by spans, with their level integrated out."""
        n_rows = len(past_skill)

        def total(values: FloatArray | float) -> FloatArray:
            return np.bincount(tests.worker, tests.weight * values, n_rows).astype(np.float64)[:, None]

        skill = np.repeat(_SKILLS, len(_LOG_SPANS))
        span = np.tile(self.span * np.exp(_LOG_SPANS), len(_SKILLS))
        slope, noise = skill * span, (1 - skill**2) * span**2
        rating, standing, count = tests.rating - self.centre, tests.standing, total(1)
        variance = noise + slope**2 * (total(tests.doubt) / np.maximum(count, _TRACE))
        errors = total(rating) - slope * total(standing)
        squares = total(rating**2) - 2 * slope * total(rating * standing) + slope**2 * total(standing**2)
        level_doubt = 1 / (count / variance + 1 / self.bias)
        level = level_doubt * errors / variance
        fit = (np.log(level_doubt) - count * np.log(variance) - (squares - level * errors) / variance) / 2

        # A record elsewhere counts as that many ratings whose correlation with the standing was their skill.
        misfit = (1 - 2 * skill * past_skill[:, None] + skill**2) / (1 - skill**2) + np.log1p(-(skill**2))
        prior = np.log(np.outer(self.skills, self.spans)).ravel() - past_weight[:, None] * misfit / 2
        belief = softmax(fit + prior)

        mean_level, mean_slope = np.einsum("wg,wg->w", belief, level), belief @ slope
        level_squared = np.einsum("wg,wg->w", belief, level**2 + level_doubt)
        # The doubt about a level counts twice: it was learned from the very ratings that it corrects.
        unexplained = belief @ span**2 - mean_slope**2 + 2 * (level_squared - mean_level**2)
        tested = count[:, 0] > 0
        mean_skill = belief @ skill
        trusted = _with_shared_errors(mean_slope, unexplained, mean_skill**2 * (tested + _TRACE))
        raters = Raters(self.centre + mean_level, *trusted, mean_skill)

        shares = (tested @ belief).reshape(len(_SKILLS), -1)
        self.skills = normalised(shares.sum(axis=1) + PRIOR_STRENGTH * _USUAL_SKILLS)
        self.spans = normalised(shares.sum(axis=0) + PRIOR_STRENGTH * _USUAL_SPANS)
        n_says = tested.sum() + PRIOR_STRENGTH
        self.bias = (tested @ level_squared + PRIOR_STRENGTH * (_USUAL_BIAS * self.span) ** 2) / n_says
        self.centre += tested @ mean_level / n_says
        return raters


def _with_shared_errors(
    slope: FloatArray, noise: FloatArray, says: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Agreeing with others may mean sharing their errors, and dissent may be insight.

    So in a noisy crowd everyone counts alike, but for those who seem to guess.
    """
    span = np.sqrt(noise + slope**2)
    unexplained = np.exp(np.average(np.log(noise / span**2), weights=says))
    own, usual, shared = slope / span, np.sqrt(1 - unexplained), min(unexplained / _AMBIGUOUS, 1) ** 2
    levelled = np.minimum(usual, own * np.maximum(1, own / usual / _NEAR_GUESSING))
    skill = own + shared * (levelled - own)
    return skill * span, (1 - skill**2) * span**2
