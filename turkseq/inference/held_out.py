"""Judges each vote by its worker's record on other tasks: a collapsed variational step.

A vote then cannot vouch for itself, and a fit can be scored on votes that it has in effect not seen.
"""

from dataclasses import dataclass

import numpy as np

from turkseq.inference.evidence import Evidence
from turkseq.inference.numerics import log, softmax
from turkseq.inference.pooled import Fit
from turkseq.inference.votes import BoolArray, FloatArray, IntArray

_CHUNK_CELLS = 200_000


@dataclass
class HeldOut:
    evidence: Evidence
    fit: Fit

    def __post_init__(self) -> None:
        votes, dirichlet = self.evidence.votes, self.fit.dirichlet
        self._cells, self._totals = dirichlet.reshape(-1, dirichlet.shape[2]), dirichlet.sum(axis=1)
        self.scores = np.zeros_like(self.fit.counted) + self.fit.log_prior  # known answers play no part
        flat, states = self.scores.reshape(-1), np.arange(self.scores.shape[1])
        for chunk in self.chunks():
            where = votes.task[chunk, None] * len(states) + states
            np.add.at(flat, where.ravel(), log(self.likelihood(chunk)).ravel())

    def chunks(self) -> list[slice]:
        step = max(1, _CHUNK_CELLS // self.scores.shape[1])
        return [slice(first, first + step) for first in range(0, len(self.evidence.votes), step)]

    def likelihood(self, which: IntArray | slice) -> FloatArray:
        """The probability of each of these votes in each state of its task."""
        evidence = self.evidence
        own = self.fit.counted.take(evidence.votes.task[which], axis=0) * evidence.freshness[which, None]
        cells = self._cells.take(evidence.cell[which], axis=0)
        return np.asarray((cells - own) / (self._totals.take(evidence.votes.worker[which], axis=0) - own))

    def without(self, which: IntArray | slice) -> tuple[FloatArray, FloatArray]:
        """For each of these votes, its task's scores had it not been cast, and its likelihood."""
        likelihood = self.likelihood(which)
        return self.scores.take(self.evidence.votes.task[which], axis=0) - log(likelihood), likelihood

    def predictors(self, tasks: BoolArray) -> tuple[IntArray, FloatArray, FloatArray, IntArray]:
        """For each vote on these tasks: the task, the scores to predict it from, its likelihood, and how
        many votes those scores rest on."""
        evidence = self.evidence
        which = np.flatnonzero(tasks[evidence.votes.task])
        which = which[np.argsort(evidence.votes.task[which], kind="stable")]
        task = evidence.votes.task[which]
        scores, likelihood = self.without(which)
        others = evidence.per_task[task] - 1
        if evidence.in_order:
            # Later votes were bought because of this one, so only the earlier ones may predict it.
            last = np.searchsorted(task, task, side="right") - 1
            running = np.cumsum(log(likelihood), axis=0)
            scores -= running[last] - running
            others -= last - np.arange(len(task))
        return task, scores, likelihood, others


def log_predictive(scores: FloatArray, likelihood: FloatArray) -> FloatArray:
    return log(np.einsum("vk,vk->v", softmax(scores), likelihood))
