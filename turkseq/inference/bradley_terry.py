"""Systems' strengths from games whose outcomes are uncertain, with ties as in Davidson 1970.

Each game comes with the likelihood of its outcomes. Counting labels instead would pull every win rate toward
a half, as far as the votes are noisy.
"""

from typing import NamedTuple

import numpy as np

from turkseq.base.intervals import Z_95
from turkseq.inference.numerics import log, normalised, softmax
from turkseq.inference.votes import FloatArray, IntArray

_SPREAD = 3.0  # of the normal priors, which keep an unbeaten system's strength finite
_MOST_ITERATIONS = 100
_TOLERANCE = 1e-3  # of the log likelihood that a step is to gain
_LONGEST_STEP = 1.0
_DRAWS = 2000
# For a win, a loss and a tie: what the difference in strength, and the taste for ties, add to the log odds.
_TERMS = np.array([[0.5, 0], [-0.5, 0], [0, 1]])


class Ranking(NamedTuple):
    """Each is shaped (systems, 3): a value, and the ends of its interval."""

    win_rate: FloatArray
    strength: FloatArray
    rank: FloatArray


class _Games:
    """The parameters are each system's strength, and last the taste for ties."""

    def __init__(self, first: IntArray, second: IntArray, likelihood: FloatArray) -> None:
        self._first, self._second, self._likelihood = first, second, likelihood
        self.size = int(max(first.max(), second.max())) + 2
        self._terms = _TERMS[: likelihood.shape[1]]

    def chances(self, parameters: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Of each game's outcomes: before its votes, and after."""
        lead = parameters[self._first] - parameters[self._second]
        before = softmax(np.outer(lead, self._terms[:, 0]) + parameters[-1] * self._terms[:, 1])
        return before, normalised(before * self._likelihood)

    def totals(self, chances: FloatArray) -> FloatArray:
        """For each system, its expected score less half its games. Last, the expected ties."""
        lead, tie = (chances @ self._terms).T
        totals = np.bincount(self._first, lead, self.size) - np.bincount(self._second, lead, self.size)
        totals[-1] = tie.sum()
        return np.asarray(totals)

    def covariance(self, chances: FloatArray) -> FloatArray:
        """Of those totals."""
        lead, tie = (chances @ self._terms).T
        first, second, size = self._first, self._second, self.size
        pairs = np.bincount(first * size + second, (1 - tie) / 4 - lead**2, size**2).reshape(size, size)
        matrix = np.diag(pairs.sum(axis=0) + pairs.sum(axis=1)) - pairs - pairs.T
        matrix[-1] = matrix[:, -1] = np.bincount(second, lead * tie, size) - np.bincount(
            first, lead * tie, size
        )
        matrix[-1, -1] = tie @ (1 - tie)
        return np.asarray(matrix)


def rank_systems(first: IntArray, second: IntArray, likelihood: FloatArray) -> Ranking:
    """Systems are numbered from 0. `likelihood` is of a win by the first, of a loss, and of any tie."""
    games = _Games(first, second, likelihood)
    parameters, prior = np.zeros(games.size), np.eye(games.size) / _SPREAD**2
    for _ in range(_MOST_ITERATIONS):  # EM, with one Newton step for each maximisation
        before, after = games.chances(parameters)
        gradient = games.totals(after) - games.totals(before) - prior @ parameters
        step = np.linalg.solve(games.covariance(before) + prior, gradient)
        parameters += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        if gradient @ step < _TOLERANCE:
            break

    # What the outcomes would tell, less what the votes leave open of them (Louis 1982).
    complete = games.covariance(before)
    information, axes = np.linalg.eigh(complete - games.covariance(after))
    errors = axes / np.sqrt(np.maximum(information, 0) + 1 / _SPREAD**2)  # a factor of the covariance

    played = np.bincount(np.append(first, second))
    rate = 0.5 + games.totals(before)[:-1] / played
    log_odds_error = np.linalg.norm(complete[:-1] @ errors, axis=1) / played / (rate * (1 - rate))
    win_rate = 1 / (1 + np.exp(-_with_interval(log(rate / (1 - rate)), log_odds_error)))

    strength, errors = parameters[:-1], errors[:-1] - errors[:-1].mean(axis=0)
    draws = strength + np.random.default_rng(0).normal(size=(_DRAWS, games.size)) @ errors.T
    ranks = np.quantile(_ranks(draws), [0.025, 0.975], axis=0, method="nearest")
    rank = np.column_stack([_ranks(strength), ranks.T])
    return Ranking(win_rate, _with_interval(strength, np.linalg.norm(errors, axis=1)), rank)


def _with_interval(value: FloatArray, error: FloatArray) -> FloatArray:
    return value[:, None] + np.outer(error, [0, -Z_95, Z_95])


def _ranks(strengths: FloatArray) -> IntArray:
    return np.asarray(1 + np.argsort(-strengths, kind="stable").argsort())
