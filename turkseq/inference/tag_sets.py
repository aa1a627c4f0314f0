"""Ties a task's tags together through how many of them it has: none, one or several."""

from typing import NamedTuple

import numpy as np

from turkseq.inference.gain import draw
from turkseq.inference.numerics import normalised
from turkseq.inference.votes import BoolArray, FloatArray

SURE = 40.0  # log odds

_SCALING_STEPS = 5
_TRACE = 1e-9  # keeps a size that cannot occur from dividing by zero


class Sets(NamedTuple):
    tags: FloatArray  # (tasks, tags): the probability of each
    sizes: FloatArray  # (tasks, 3): that of none, of one and of several


class SetPrior(NamedTuple):
    """A set's probability is that of independent tags with these odds, times the weight of its size."""

    log_odds: FloatArray
    size_weights: FloatArray

    @classmethod
    def independent(cls, chances: FloatArray, at_least_one: bool) -> "SetPrior":
        return cls(logit(chances), np.array([not at_least_one, 1.0, 1.0]))

    @property
    def alone(self) -> Sets:
        """For one task of which nothing is known."""
        return self.given(np.zeros((1, len(self.log_odds))))

    def given(self, evidence: FloatArray) -> Sets:
        """`evidence` is what is added to the log odds of each task's tags."""
        odds, weights = np.exp((self.log_odds + evidence).clip(-SURE, SURE)), self.size_weights
        log_none = -np.einsum("tg->t", np.log1p(odds))
        none = np.exp(log_none)
        one = np.einsum("tg->t", odds) * none
        sizes = np.column_stack([none, one, np.maximum(-np.expm1(log_none) - one, 0)]) * weights
        total = np.einsum("ts->t", sizes)[:, None]
        tags = odds * (weights[2] / (1 + odds) + (weights[1] - weights[2]) * none[:, None])
        return Sets((tags / total).clip(0, 1), sizes / total)

    def drawn(self, evidence: FloatArray, rng: np.random.Generator) -> BoolArray:
        """A set for each task. One of several tags has its two likeliest by lot, and any others by chance."""
        size = draw(self.given(evidence).sizes, rng)[:, None]
        lots = (self.log_odds + evidence).clip(-SURE, SURE) + rng.logistic(size=evidence.shape)
        return np.asarray((np.argsort(-lots).argsort() < size) | ((size > 1) & (lots > 0)))

    def moved_toward(self, tags: FloatArray, sizes: FloatArray) -> "SetPrior":
        """By iterative scaling, toward these shares of each tag and of each size."""
        prior = self
        for _ in range(_SCALING_STEPS):
            prior = prior._replace(log_odds=prior.log_odds + logit(tags) - logit(prior.alone.tags[0]))
            shortfall = (sizes + _TRACE) / (prior.alone.sizes[0] + _TRACE)
            prior = prior._replace(size_weights=normalised(prior.size_weights * shortfall))
        return prior


def logit(chance: FloatArray) -> FloatArray:
    with np.errstate(divide="ignore"):
        return np.asarray((np.log(chance) - np.log1p(-chance)).clip(-SURE, SURE))
