"""Small array operations that the models share."""

from functools import reduce

import numpy as np

from turkseq.inference.votes import FloatArray, IntArray

_TINY = 1e-300
_NARROW = 16  # numpy reduces along a shorter last axis several times slower than column by column


def log(x: FloatArray) -> FloatArray:
    return np.log(np.maximum(x, _TINY))


def row_max(x: FloatArray) -> FloatArray:
    top: FloatArray = reduce(np.maximum, x.T) if x.shape[1] < _NARROW else x.max(axis=1)
    return top


def normalised(x: FloatArray) -> FloatArray:
    """Scaled to sum to 1 along the last axis."""
    return np.asarray(x / np.einsum("...k->...", x)[..., None])


def softmax(scores: FloatArray) -> FloatArray:
    weights = scores - row_max(scores)[:, None]
    np.exp(weights, out=weights)  # in place: a fit spends a quarter of its time here
    weights /= np.einsum("tk->t", weights)[:, None]
    return weights


def sum_by(group: IntArray, rows: FloatArray, n_groups: int) -> FloatArray:
    return np.stack([np.bincount(group, column, n_groups) for column in rows.T], axis=1, dtype=np.float64)


def deviation(counts: FloatArray) -> FloatArray:
    """The standard deviation of each row's classes, as indicator vectors."""
    shares = normalised(counts + 1 / counts.shape[1])
    return np.asarray(np.sqrt(1 - np.einsum("wk,wk->w", shares, shares)))


def settled(old: FloatArray, new: FloatArray, tolerance: float) -> bool:
    """Whether the mean task moved by less than this much probability."""
    return bool(np.abs(new - old).sum() <= 2 * tolerance * len(new))
