"""A confusion matrix per worker (Dawid and Skene 1979), with Dirichlet priors.

With two classes this is the two-coin model that Raykar and Agrawal name as an extension.
"""

import numpy as np

from turkseq.inference.beliefs import Beliefs
from turkseq.inference.evidence import Evidence
from turkseq.inference.one_coin import OneCoin
from turkseq.inference.variational import MeanField
from turkseq.inference.votes import FloatArray


class DawidSkene(MeanField):
    def worker_prior(self) -> FloatArray:
        k = self.evidence.votes.n_classes
        right, wrong = (counts[:, None, None] for counts in self.evidence.right_and_wrong(0))
        return np.where(np.eye(k, dtype=bool), 2 + right / k, (1 + wrong / k) / (k - 1))

    def outcomes(self, counts: FloatArray) -> FloatArray:
        return counts.transpose(0, 2, 1)

    def log_confusion(self, log_outcome: FloatArray) -> FloatArray:
        return log_outcome

    def class_prior(self) -> FloatArray:
        return np.ones(self.evidence.votes.n_classes)


def fit(evidence: Evidence, start: Beliefs | None) -> Beliefs:
    if not evidence.corroborated.any():
        # Lone votes determine no confusion matrix, and iterating on them lets one class swallow the rest.
        return OneCoin(evidence).fit(start)
    return DawidSkene(evidence).fit(start)
