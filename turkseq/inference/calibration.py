"""Makes confidence true. Workers err together, so a posterior that takes them as independent is too sure.

Two numbers repair it, and neither changes a label: the correlation between a task's votes, which tempers
its posterior, and a floor for the tasks on which the crowd agrees and is wrong.
"""

import numpy as np

from turkseq.inference.beliefs import overcount
from turkseq.inference.held_out import HeldOut, log_predictive
from turkseq.inference.numerics import log, softmax
from turkseq.inference.votes import FloatArray, IntArray

_CORRELATIONS = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 1.0])
_FLOORS = np.array([0.002, 0.005, 0.01, 0.02, 0.04, 0.07, 0.11, 0.16, 0.23, 0.32, 0.45, 0.6, 0.8])
_USUAL_CORRELATION, _CORRELATION_SPREAD = 0.3, 0.8  # of the log
_FLOOR_PER_CORRELATION = 0.12  # a crowd that visibly errs together also does so unseen
_KNOWN_SPREAD = 0.8, 1.3  # how far known answers may be expected to move the logs of the two
_MOST_VOTES = 5000
_VOTE_WEIGHT = 0.3  # the votes of one task predict each other, so they are not separate tests


def from_votes(held_out: HeldOut) -> tuple[float, float]:
    """The correlation with which a task's other votes best predict each vote, and its floor."""
    evidence = held_out.evidence
    tasks = np.flatnonzero(evidence.per_task > 2)
    stride = 1 + int(evidence.per_task[tasks].sum()) // (4 * _MOST_VOTES)
    sampled = np.zeros(evidence.votes.n_tasks, dtype=bool)
    sampled[tasks[::stride]] = True
    which = np.flatnonzero(sampled[evidence.votes.task])
    which = which[np.argsort(evidence.votes.task[which], kind="stable")]
    task = evidence.votes.task[which]
    scores, likelihood = held_out.without(which)
    others = evidence.per_task[task, None] - 1
    if evidence.in_order:
        # Later votes were bought because of this one, so only the earlier ones may predict it.
        last = np.searchsorted(task, task, side="right") - 1
        running = np.cumsum(log(likelihood), axis=0)
        scores -= running[last] - running
        others -= (last - np.arange(len(task)))[:, None]
    fits = np.array([log_predictive(scores / overcount(others, c), likelihood).sum() for c in _CORRELATIONS])
    fits *= _VOTE_WEIGHT * min(1, _MOST_VOTES / max(1, len(which)))
    belief = softmax((fits + _near(_CORRELATIONS, _USUAL_CORRELATION, _CORRELATION_SPREAD))[None])[0]
    correlation = float(belief @ _CORRELATIONS)
    return correlation, correlation * _FLOOR_PER_CORRELATION


def from_known(
    scores: FloatArray, n_votes: IntArray, truth: IntArray, correlation: float, floor: float
) -> tuple[float, float]:
    """The posterior mean of both, given the scores of tasks with known answers and a first estimate."""
    right = scores.argmax(axis=1) == truth
    fits = np.empty((len(_CORRELATIONS), len(_FLOORS)))
    for row, candidate in enumerate(_CORRELATIONS):
        top = softmax(scores / overcount(n_votes, candidate)[:, None]).max(axis=1)
        confidence = np.outer(1 - _FLOORS, top) + _FLOORS[:, None] / scores.shape[1]
        fits[row] = log(np.where(right, confidence, 1 - confidence)).sum(axis=1)
    fits += _near(_CORRELATIONS, correlation, _KNOWN_SPREAD[0])[:, None]
    fits += _near(_FLOORS, floor, _KNOWN_SPREAD[1])
    belief = softmax(fits.reshape(1, -1)).reshape(fits.shape)
    return float(belief.sum(axis=1) @ _CORRELATIONS), float(belief.sum(axis=0) @ _FLOORS)


def _near(grid: FloatArray, centre: float, spread: float) -> FloatArray:
    return -0.5 * (np.log(grid / centre) / spread) ** 2
