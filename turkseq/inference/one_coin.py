"""One accuracy per worker, with a Beta prior (Raykar and Agrawal 2014, section 2).

With more than two classes, a worker's errors fall evenly on the wrong ones.
"""

import numpy as np

from turkseq.inference.beliefs import Beliefs
from turkseq.inference.evidence import Evidence
from turkseq.inference.variational import MeanField
from turkseq.inference.votes import FloatArray


class OneCoin(MeanField):
    def worker_prior(self) -> FloatArray:
        return np.stack(self.evidence.right_and_wrong(4), axis=1)

    def outcomes(self, counts: FloatArray) -> FloatArray:
        right = np.einsum("wkk->w", counts)
        return np.stack([right, counts.sum(axis=(1, 2)) - right], axis=1)

    def log_confusion(self, log_outcome: FloatArray) -> FloatArray:
        k = self.evidence.votes.n_classes
        right, wrong = log_outcome.T[:, :, None, None]
        return np.asarray(np.where(np.eye(k, dtype=bool), right, wrong - np.log(k - 1)))

    def class_prior(self) -> None:
        return None


def fit(evidence: Evidence, start: Beliefs | None) -> Beliefs:
    return OneCoin(evidence).fit(start)
