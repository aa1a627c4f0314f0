"""Majority vote. Its confidence is the winning share of the votes."""

import numpy as np

from turkseq.inference.beliefs import Beliefs
from turkseq.inference.evidence import Evidence
from turkseq.inference.numerics import log, normalised, one_coin_confusion


def fit(evidence: Evidence, start: Beliefs | None) -> Beliefs:
    k = evidence.votes.n_classes
    posterior = evidence.posterior(log(evidence.votes.tally()))
    counts = evidence.count(posterior * evidence.corroborated[:, None])
    agreement = (np.einsum("wkk->w", counts) + 1 + 1 / k) / (counts.sum(axis=(1, 2)) + 2)
    confusion = one_coin_confusion(agreement[:, None], k)
    prevalence = normalised(posterior.sum(axis=0) + 1)
    return Beliefs(posterior, prevalence, confusion[:-1], confusion[-1], evidence.checked)
