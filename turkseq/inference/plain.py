"""A second opinion with one number per worker.

With few votes a task, confusion matrices are barely determined, and two workers who share a bias can pass
for the best of the crowd. Steering would then feed them. A model with no room for bias resists that.
"""

import numpy as np

from turkseq.inference.evidence import Evidence
from turkseq.inference.numerics import log, settled
from turkseq.inference.pooled import OPENING_ITERATIONS, Fit
from turkseq.inference.votes import FloatArray

_MOST_SAY, _SAY_TIMES_VOTES = 0.5, 2.0
_STRENGTH = 8.0  # votes, at halfway between chance and perfect
_SHARE_POWER = 1 / 3  # in full, the classes' shares would soak up the biases that it cannot express
_ITERATIONS = 10
_TOLERANCE = 1e-3


def say(evidence: Evidence) -> float:
    """Its weight, which falls as the votes per task rise."""
    return min(
        _MOST_SAY, _SAY_TIMES_VOTES * np.count_nonzero(evidence.per_task) / max(1, len(evidence.votes))
    )


def scores(evidence: Evidence, pooled: Fit) -> FloatArray:
    k = evidence.votes.n_classes
    right, wrong = evidence.right_and_wrong(_STRENGTH)
    heard = (evidence.per_task > 0).astype(np.float64)
    posterior, lift = evidence.vote_shares(), pooled.classifier_lift()
    for iteration in range(_ITERATIONS):
        opening = iteration < OPENING_ITERATIONS
        counts = evidence.count(posterior * evidence.corroborated[:, None] if opening else posterior)
        accuracy = (np.einsum("wkk->w", counts) + right) / (counts.sum(axis=(1, 2)) + right + wrong)
        result = evidence.score(log(accuracy * (k - 1) / (1 - accuracy))[:, None, None] * np.eye(k))
        result += _SHARE_POWER * log(heard @ posterior + 1) + lift
        posterior, previous = evidence.posterior(result), posterior
        if not opening and settled(previous, posterior, _TOLERANCE):
            break
    return result
