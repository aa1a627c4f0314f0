"""Several subtypes of each class, for workers who err together (after Li, Rubinstein and Cohn 2019).

Each worker has a row of confusion for each subtype, so a kind of item that misleads some of them is
explained once and not counted as independent agreement.
"""

import numpy as np

from turkseq.inference.evidence import Evidence
from turkseq.inference.held_out import HeldOut, log_predictive
from turkseq.inference.numerics import log, normalised, settled
from turkseq.inference.pooled import Fit, log_likelihood
from turkseq.inference.votes import FloatArray

N_SUBTYPES = 3
TRIAL_VOTES = 30_000

_LEAST_TASKS = 30
_CONVINCING = 3.0  # standard errors by which they must predict better to get their full say
_FULL_SAY = 0.9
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
    lift = np.repeat(pooled.classifier_lift(), N_SUBTYPES, axis=-1)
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


def say(pooled: HeldOut) -> float:
    """Their weight, which rises as they predict held-out votes better than the pooled model does."""
    evidence = pooled.evidence
    if (evidence.per_task > 2).sum() < _LEAST_TASKS:
        return 0.0
    lead = np.zeros(evidence.votes.n_tasks)
    for sign, model in ((1, HeldOut(evidence, fit(evidence, pooled.fit))), (-1, pooled)):
        task, scores, likelihood, _ = model.predictors(evidence.per_task > 0)
        lead += sign * np.bincount(task, log_predictive(scores, likelihood), len(lead))
    return float(_FULL_SAY * np.clip(lead.sum() / np.sqrt(lead @ lead + 1e-9) / _CONVINCING, 0, 1))


def by_class(probabilities: FloatArray) -> FloatArray:
    summed: FloatArray = np.einsum("tkm->tk", probabilities.reshape(len(probabilities), -1, N_SUBTYPES))
    return summed
