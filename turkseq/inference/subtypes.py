"""Several subtypes of each class, for workers who err together (after Li, Rubinstein and Cohn 2019).

Each worker has a row of confusion for each subtype, so a kind of item that misleads some of them is
explained once and not counted as independent agreement.
"""

import numpy as np

from turkseq.inference.evidence import Evidence
from turkseq.inference.numerics import log, normalised, settled, softmax
from turkseq.inference.pooled import Fit, log_likelihood
from turkseq.inference.votes import FloatArray

N_SUBTYPES = 3
_RIGHT, _WRONG = 4.0, 1.0  # the same prior for every worker ties each subtype to its class
_ITERATIONS = 25
_TOLERANCE = 3e-4


def fit(evidence: Evidence, pooled: Fit) -> Fit:
    """Starts from the pooled fit, with each class split by how much of the vote it got."""
    k = evidence.votes.n_classes
    share = evidence.vote_shares()
    split = np.stack([(1 - share) ** 2, 2 * share * (1 - share), share**2], axis=2)
    posterior = (pooled.posterior[:, :, None] * split).reshape(len(share), -1)
    prior = np.repeat(np.where(np.eye(k, dtype=bool), _RIGHT, _WRONG), N_SUBTYPES, axis=1)
    informed = (evidence.per_task > 0).astype(np.float64)
    anchor = informed @ share + 1
    lift = 0.0  # what a classifier adds to the classes' shares
    if pooled.log_prior.ndim == 2:
        lift = np.repeat(pooled.log_prior - log(softmax(pooled.log_prior).mean(axis=0)), N_SUBTYPES, axis=1)
    for _ in range(_ITERATIONS):
        counted = posterior
        dirichlet = evidence.count(counted) + prior
        sizes = (informed @ posterior).reshape(k, N_SUBTYPES)
        shares = normalised(sizes + 0.1) * normalised(sizes.sum(axis=1) + anchor)[:, None]
        log_prior = log(shares.ravel()) + lift
        posterior, previous = (
            evidence.posterior(evidence.score(log_likelihood(dirichlet)) + log_prior),
            posterior,
        )
        if settled(previous, posterior, _TOLERANCE):
            break
    return Fit(dirichlet, counted, log_prior, posterior)


def by_class(probabilities: FloatArray) -> FloatArray:
    summed: FloatArray = np.einsum("tkm->tk", probabilities.reshape(len(probabilities), -1, N_SUBTYPES))
    return summed
