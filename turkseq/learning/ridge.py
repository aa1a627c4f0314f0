"""Ridge regression, scored out of fold.

Each fold and each column of the targets is one linear system in the items' inner products. They are solved
side by side, by conjugate gradients.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turkseq.learning.embeddings import Vectors
from turkseq.learning.features import Features

FOLDS = 10

_SIDE_BY_SIDE = 64  # systems
_MOST_TO_TABULATE = 4000  # items, up to which a table of their inner products is the quicker way
_TOLERANCE = 0.03  # of the residual, against the targets
_MOST_STEPS = 60


class Fit(NamedTuple):
    held_out: Vectors  # each item's scores, from the model that never saw its target
    weights: Vectors  # of the items in the mean of the folds' models, for `Features.likeness_to`


class Ridge:
    def __init__(self, features: Features, folds: NDArray[np.int64]) -> None:
        self._folds = folds
        self._times: Callable[[Vectors], Vectors] = (
            features.inner_products().dot
            if len(features) <= _MOST_TO_TABULATE
            else partial(features.likeness_to, features)
        )

    def fit(self, targets: Vectors, penalty: float) -> Fit:
        held_out, weights = np.zeros_like(targets), np.zeros_like(targets)
        width = targets.shape[1]
        for start in range(0, FOLDS * width, _SIDE_BY_SIDE):
            fold, column = np.divmod(np.arange(start, min(start + _SIDE_BY_SIDE, FOLDS * width)), width)
            seen = self._folds[:, None] != fold
            mean = (targets[:, column] * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
            solution = self._solve(((targets[:, column] - mean) * seen).astype(np.float32), seen, penalty)
            by_column = np.eye(width, dtype=np.float32)[column]
            held_out += (self._times(solution) * ~seen) @ by_column
            weights += solution @ by_column / FOLDS
        return Fit(held_out, weights)

    def _solve(self, residual: Vectors, seen: NDArray[np.bool_], penalty: float) -> Vectors:
        solution, direction = np.zeros_like(residual), residual.copy()
        size = _dot(residual, residual)
        enough = _TOLERANCE**2 * size
        for _ in range(_MOST_STEPS):
            if not (unsolved := size > enough).any():
                break
            moved = self._times(direction) * seen + penalty * direction
            step = _ratio(size, _dot(direction, moved), unsolved)
            solution += step * direction
            residual = residual - step * moved
            size, before = _dot(residual, residual), size
            direction = residual + _ratio(size, before, unsolved) * direction
        return solution


def _dot(one: Vectors, other: Vectors) -> Vectors:
    return np.asarray(np.einsum("ts,ts->s", one, other))


def _ratio(top: Vectors, bottom: Vectors, where: NDArray[np.bool_]) -> Vectors:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=where))
