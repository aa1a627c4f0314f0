"""Mean-field variational Bayes for models whose parameters are all Dirichlet."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import digamma, gammaln, xlogy

from turkseq.inference.beliefs import Beliefs
from turkseq.inference.evidence import Evidence
from turkseq.inference.numerics import normalised, settled
from turkseq.inference.votes import FloatArray

_MOST_ITERATIONS = 100
_TOLERANCE = 1e-4


@dataclass
class MeanField(ABC):
    """A subclass says what a worker's Dirichlets count, and how they make a confusion matrix."""

    evidence: Evidence

    @abstractmethod
    def worker_prior(self) -> FloatArray: ...

    @abstractmethod
    def outcomes(self, counts: FloatArray) -> FloatArray:
        """From counts by (worker, label, class) to the shape of the prior."""

    @abstractmethod
    def log_confusion(self, log_outcome: FloatArray) -> FloatArray:
        """From the shape of the prior to (worker, class, label)."""

    @abstractmethod
    def class_prior(self) -> FloatArray | None:
        """The Dirichlet over the classes' shares, or None when the shares are fixed and equal."""

    def fit(self, start: Beliefs | None) -> Beliefs:
        posterior = self.evidence.vote_shares()
        if start is not None:
            table = np.log(np.concatenate([start.confusion, start.stranger[None]]))
            posterior = self._posterior(table, np.log(start.prevalence))
        for update in islice(self.iterate(posterior), _MOST_ITERATIONS):
            done, posterior = settled(posterior, update, _TOLERANCE), update
            if done:
                break
        confusion = np.exp(self.log_confusion(np.log(normalised(self._workers(posterior)))))
        prevalence = normalised(posterior.sum(axis=0) + 1)
        return Beliefs(posterior, prevalence, confusion[:-1], confusion[-1], self.evidence.checked)

    def iterate(self, posterior: FloatArray) -> Iterator[FloatArray]:
        while True:
            table = self.log_confusion(_expected_log(self._workers(posterior)))
            shares = self._shares(posterior)
            posterior = self._posterior(table, np.zeros(1) if shares is None else _expected_log(shares))
            yield posterior

    def bound(self, posterior: FloatArray) -> float:
        """The lower bound on the votes' log probability, with no classifier. No iteration lowers it."""
        workers, prior = self._workers(posterior), self.worker_prior()
        spread = self.log_confusion(np.zeros_like(prior)).transpose(0, 2, 1)
        bound = _log_beta(workers) - _log_beta(prior) + (self.evidence.count(posterior) * spread).sum()
        shares, share_prior = self._shares(posterior), self.class_prior()
        if shares is None or share_prior is None:
            bound -= len(posterior) * np.log(posterior.shape[1])
        else:
            bound += _log_beta(shares) - _log_beta(share_prior)
        return float(bound - xlogy(posterior, posterior).sum())

    def _workers(self, posterior: FloatArray) -> FloatArray:
        return self.worker_prior() + self.outcomes(self.evidence.count(posterior))

    def _shares(self, posterior: FloatArray) -> FloatArray | None:
        prior = self.class_prior()
        return None if prior is None else prior + ~self.evidence.has_prior @ posterior

    def _posterior(self, log_confusion: FloatArray, log_shares: FloatArray) -> FloatArray:
        scores = self.evidence.score(log_confusion.transpose(0, 2, 1))
        scores += self.evidence.log_prior(log_shares)
        return self.evidence.posterior(scores)


def _expected_log(dirichlet: FloatArray) -> FloatArray:
    expected: FloatArray = digamma(dirichlet) - digamma(dirichlet.sum(axis=-1, keepdims=True))
    return expected


def _log_beta(dirichlet: FloatArray) -> float:
    return float(gammaln(dirichlet).sum() - gammaln(dirichlet.sum(axis=-1)).sum())
