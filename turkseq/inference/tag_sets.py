"""Ties a task's tags together through how many of them it has: none, one or several."""

from typing import NamedTuple

import numpy as np

from turkseq.inference.votes import FloatArray

SURE = 40.0  # log odds


class Sets(NamedTuple):
    tags: FloatArray  # (tasks, tags): the probability of each
    sizes: FloatArray  # (tasks, 3): that of none, of one and of several


def weighed(log_odds: FloatArray, size_weights: FloatArray) -> Sets:
    """A set's probability is that of independent tags with these odds, times the weight of its size."""
    odds = np.exp(log_odds.clip(-SURE, SURE))
    apart = odds / (1 + odds)
    log_none = -np.einsum("tg->t", np.log1p(odds))
    none = np.exp(log_none)
    alone = odds * none[:, None]
    one = np.einsum("tg->t", alone)
    sizes = np.column_stack([none, one, np.maximum(-np.expm1(log_none) - one, 0)]) * size_weights
    total = np.einsum("ts->t", sizes)[:, None]
    tags = size_weights[2] * apart + (size_weights[1] - size_weights[2]) * alone
    return Sets((tags / total).clip(0, 1), sizes / total)


def logit(chance: FloatArray) -> FloatArray:
    with np.errstate(divide="ignore"):
        return np.asarray((np.log(chance) - np.log1p(-chance)).clip(-SURE, SURE))
