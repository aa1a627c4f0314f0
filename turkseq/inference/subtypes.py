"""Several subtypes of each class, for workers who err together (after Li, Rubinstein and Cohn 2019).

Each worker has a row of confusion for each subtype, so a kind of item that misleads some of them is
explained once and not counted as independent agreement.
"""

import numpy as np

from turkseq.inference.evidence import Evidence
from turkseq.inference.held_out import HeldOut
from turkseq.inference.numerics import log, normalised, settled
from turkseq.inference.pooled import MOST_ITERATIONS, TOLERANCE, Fit, log_likelihood
from turkseq.inference.votes import FloatArray

N_SUBTYPES = 3
_CONVINCING = 3.0  # standard errors by which they must predict better to get all the weight
_RIGHT, _WRONG = 4.0, 1.0  # the same prior for every worker ties each subtype to its class


def fit(evidence: Evidence, pooled: Fit) -> Fit:
    """Starts from the pooled fit, with each class split by how much of the vote it got."""
    k = evidence.votes.n_classes
    share = evidence.vote_shares
    split = np.stack([(1 - share) ** 2, 2 * share * (1 - share), share**2], axis=2)
    posterior = (pooled.posterior[:, :, None] * split).reshape(len(share), -1)
    prior = np.repeat(np.where(np.eye(k, dtype=bool), _RIGHT, _WRONG), N_SUBTYPES, axis=1)
    cells = evidence.cells
    informed = (evidence.per_task > 0).astype(np.float64)
    lift = np.repeat(evidence.lift, N_SUBTYPES, axis=-1)
    for _ in range(MOST_ITERATIONS):
        counted = posterior
        counts = evidence.count(counted)
        weights, totals = counts + prior[cells.label], cells.by_worker(counts) + prior.sum(axis=0)
        sizes = (informed @ posterior).reshape(k, N_SUBTYPES)
        shares = normalised(sizes + 1) * normalised(sizes.sum(axis=1) + evidence.class_sizes + 1)[:, None]
        log_prior = log(shares.ravel()) + lift
        posterior, previous = (
            evidence.posterior(evidence.score(log_likelihood(evidence, weights, totals)) + log_prior),
            posterior,
        )
        if settled(previous, posterior, TOLERANCE):
            break
    return Fit(weights, totals, counted, log_prior, posterior)


def weight(pooled: HeldOut) -> float:
    """It rises from 0 to 1 as they predict a sample's votes better than the pooled model does."""
    detailed = HeldOut(pooled.evidence, fit(pooled.evidence, pooled.fit))
    lead = detailed.log_predictive() - pooled.log_predictive()
    return float(np.clip(lead.sum() / np.sqrt(lead @ lead + 1) / _CONVINCING, 0, 1))


def by_class(probabilities: FloatArray) -> FloatArray:
    summed: FloatArray = np.einsum("tkm->tk", probabilities.reshape(len(probabilities), -1, N_SUBTYPES))
    return summed
