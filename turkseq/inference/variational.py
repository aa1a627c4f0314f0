"""Mean-field variational Bayes for models whose parameters are all Dirichlet."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import scipy  # which loads scipy.special, a slow import that the default does without, on first use

from turkseq.inference.beliefs import Beliefs
from turkseq.inference.confusion import Confusion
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
    def confusion(self, counts: FloatArray) -> Confusion:
        """The workers' posterior, given counts by (cell, class)."""

    @abstractmethod
    def expected_log_likelihood(self, counts: FloatArray) -> FloatArray:
        """Under that posterior, by (cell, class)."""

    @abstractmethod
    def log_evidence(self, counts: FloatArray) -> float:
        """The log probability of such counts, with the workers integrated out."""

    @abstractmethod
    def class_prior(self) -> FloatArray | None:
        """The Dirichlet over the classes' shares, or None when the shares are fixed and equal."""

    def fit(self, start: Beliefs | None) -> Beliefs:
        posterior = self.evidence.vote_shares
        if start is not None:
            cells = self.evidence.cells
            table = np.log(start.confusion.likelihood(cells.worker, cells.label))
            posterior = self._posterior(table, np.log(start.prevalence))
        for update in islice(self.iterate(posterior), _MOST_ITERATIONS):
            done, posterior = settled(posterior, update, _TOLERANCE), update
            if done:
                break
        confusion = self.confusion(self.evidence.count(posterior))
        prevalence = normalised(posterior.sum(axis=0) + 1)
        return Beliefs(posterior, prevalence, confusion, self.evidence.checked)

    def iterate(self, posterior: FloatArray) -> Iterator[FloatArray]:
        while True:
            table = self.expected_log_likelihood(self.evidence.count(posterior))
            shares = self._shares(posterior)
            posterior = self._posterior(table, np.zeros(1) if shares is None else expected_log(shares))
            yield posterior

    def bound(self, posterior: FloatArray) -> float:
        """The lower bound on the votes' log probability, with no predictions. No iteration lowers it."""
        bound = self.log_evidence(self.evidence.count(posterior))
        shares, share_prior = self._shares(posterior), self.class_prior()
        if shares is None or share_prior is None:
            bound -= len(posterior) * np.log(posterior.shape[1])
        else:
            bound += log_beta(shares) - log_beta(share_prior)
        return float(bound - scipy.special.xlogy(posterior, posterior).sum())

    def _shares(self, posterior: FloatArray) -> FloatArray | None:
        prior = self.class_prior()
        return None if prior is None else prior + ~self.evidence.has_prior @ posterior

    def _posterior(self, table: FloatArray, log_shares: FloatArray) -> FloatArray:
        scores = self.evidence.score(table)
        scores += self.evidence.log_prior(log_shares)
        return self.evidence.posterior(scores)


def expected_log(dirichlet: FloatArray) -> FloatArray:
    digamma = scipy.special.digamma
    expected: FloatArray = digamma(dirichlet) - digamma(dirichlet.sum(axis=-1, keepdims=True))
    return expected


def log_beta(dirichlet: FloatArray) -> float:
    return float(scipy.special.gammaln(dirichlet).sum() - scipy.special.gammaln(dirichlet.sum(axis=-1)).sum())
