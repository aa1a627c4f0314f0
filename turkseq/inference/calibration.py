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
_USUAL_CORRELATION, _CORRELATION_SPREAD = 0.3, 0.8  # the spread is that of the log
# The share of a useful worker's errors that all of a task's votes make too. It rises with the correlation and
# falls with the votes. These two are fitted to recorded crowds; nothing in the votes can reveal them.
_UNSEEN, _MOST_UNSEEN = 36.0, 0.7
_KNOWN_SPREAD = 0.8, 1.3  # how far known answers may be expected to move the logs of the two
_MOST_VOTES = 20_000
_VOTE_WEIGHT = 0.3  # the votes of one task predict each other, so they are not separate tests
_MOST_WEIGHT = 1500


def estimate(held_out: HeldOut, scores: FloatArray, dirichlet: FloatArray) -> tuple[float, float]:
    """The correlation and the floor. Known answers refine what the votes alone suggest."""
    evidence = held_out.evidence
    correlation = _correlation(held_out)
    votes_a_task = max(3, len(evidence.votes) / max(1, int(np.count_nonzero(evidence.per_task))))
    unseen = min(_UNSEEN * correlation**2 / votes_a_task, _MOST_UNSEEN)
    floor = unseen * _unreliability(dirichlet, evidence.checked)
    tests = np.flatnonzero((evidence.known >= 0) & ((evidence.per_task > 0) | evidence.has_prior))
    if not len(tests):
        return correlation, floor
    return _refined(scores[tests], evidence.per_task[tests], evidence.known[tests], correlation, floor)


def _correlation(held_out: HeldOut) -> float:
    """The posterior mean, by how well each vote is predicted from the tempered rest of its task."""
    evidence = held_out.evidence
    tasks = np.flatnonzero(evidence.per_task > 2)
    sampled = np.zeros(evidence.votes.n_tasks, dtype=bool)
    sampled[tasks[:: 1 + int(evidence.per_task[tasks].sum()) // _MOST_VOTES]] = True
    _, scores, likelihood, others = held_out.predictors(sampled)
    fits = np.array(
        [log_predictive(scores / overcount(others, c)[:, None], likelihood).sum() for c in _CORRELATIONS]
    )
    fits *= min(_VOTE_WEIGHT, _MOST_WEIGHT / max(1, len(others)))
    belief = softmax((fits + _near(_CORRELATIONS, _USUAL_CORRELATION, _CORRELATION_SPREAD))[None])[0]
    return float(belief @ _CORRELATIONS)


def _unreliability(dirichlet: FloatArray, checked: FloatArray) -> float:
    """1 less the skill of the workers who decide the labels. Guessers decide none."""
    chance = 1 / dirichlet.shape[1]
    skill = ((np.einsum("wkk->w", dirichlet) / dirichlet.sum(axis=(1, 2)) - chance) / (1 - chance)).clip(0.01)
    return float(1 - np.average(skill, weights=np.append(checked, 1) * skill**2))


def _refined(
    scores: FloatArray, n_votes: IntArray, truth: IntArray, correlation: float, floor: float
) -> tuple[float, float]:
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
    return -0.5 * (log(grid / max(centre, 1e-6)) / spread) ** 2
