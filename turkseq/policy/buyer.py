"""One job's beliefs and policy, kept in memory between rounds."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from turkseq.base.strategy import Strategy
from turkseq.inference import Beliefs, fit
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray
from turkseq.policy import raykar, value
from turkseq.policy.crowdinc import CrowdInc
from turkseq.policy.default import Default
from turkseq.policy.fixed import Fixed
from turkseq.policy.history import History
from turkseq.policy.orders import Plan, Situation
from turkseq.policy.round import Round

# Refits come as the votes grow by a share, so their cost per vote does not grow with the job.
_WARM_GROWTH = 1.02
_COLD_GROWTH = 1.5


class Policy(Protocol):
    def rank(self, round: Round) -> IntArray: ...

    def plan(self, round: Round) -> Plan: ...


_POLICIES: dict[str, Callable[[], Policy]] = {
    "default": Default,
    "fixed": Fixed,
    "random": raykar.Random,
    "welinder": raykar.Welinder,
    "lindley": lambda: raykar.Greedy(value.lindley_information),
    "okg": lambda: raykar.Greedy(value.optimistic_gain),
    "crowdinc": CrowdInc,
}


class Buyer:
    """Tell it what happened, call `infer`, then ask it to rank and plan. A seed repeats its choices."""

    def __init__(self, strategy: Strategy, n_classes: int) -> None:
        self.strategy = strategy
        self._policy = _POLICIES[strategy.policy]()
        self.history = History(n_classes)
        self._known = np.zeros(0, dtype=np.int64)
        self._priors: FloatArray | None = None
        self._records = np.zeros(0), np.zeros(0, dtype=np.int64)
        self._beliefs: Beliefs | None = None
        self._stale = False  # something other than votes has changed
        self._held = False
        # These two are read through more than the posterior, or have no likelihood to absorb a vote with.
        self._absorbs = strategy.model not in ("majority", "difficulty")
        self._cold_at = self._warm_at = self._absorbed = 0  # numbers of votes

    def add_tasks(self, count: int, priors: FloatArray | None = None) -> None:
        """`priors` holds a classifier's probabilities for the new tasks, NaN where it has none."""
        if not count:
            return
        if priors is not None or self._priors is not None:
            blank = np.full((len(self._known) + count, self.history.n_classes), np.nan)
            if self._priors is not None:
                blank[:-count] = self._priors
            if priors is not None:
                blank[-count:] = priors
            self._priors = blank
        self._known = np.pad(self._known, (0, count), constant_values=UNKNOWN)
        self.history.add_tasks(count)
        self._stale = True

    def know(self, tasks: IntArray, labels: IntArray) -> None:
        self._stale |= bool((self._known[tasks] != labels).any())
        self._known[tasks] = labels

    def remember(self, workers: IntArray, skill: FloatArray, n_votes: IntArray) -> None:
        """Records from earlier jobs, for the next refit. Skill 0 is guessing and 1 is perfect."""
        self.history.meet(np.asarray(workers))
        more = 0, self.history.n_workers - len(self._records[0])
        self._records = np.pad(self._records[0], more), np.pad(self._records[1], more)
        self._records[0][workers], self._records[1][workers] = skill, n_votes

    def observe(
        self, task: IntArray, worker: IntArray, label: IntArray, seconds: FloatArray | None = None
    ) -> None:
        """Answers in order of arrival. A label of -1 is unusable: no vote, but that worker had that task."""
        rows = np.array([task, worker, label], dtype=np.int64)
        self.history.add_answers(rows, None if seconds is None else np.asarray(seconds, dtype=np.float64))

    def declined(self, task: IntArray, worker: IntArray) -> None:
        """Single workers who were asked and said no. They are not asked for those tasks again."""
        self.history.add_declines(task, worker)

    def hold(self, beliefs: Beliefs) -> None:
        """Take these beliefs for the votes so far and refit no more, if the model can absorb later votes."""
        if self._absorbs:
            self._beliefs, self._absorbed, self._held = beliefs, self.history.n_votes, True

    def infer(self, full: bool = False) -> None:
        history, growth = self.history, _WARM_GROWTH if self._absorbs else 1
        if self._held:
            self._absorb()
        elif full or self._beliefs is None or history.n_votes > _COLD_GROWTH * self._cold_at:
            self._refit(None)
            self._cold_at = history.n_votes
        elif self._stale or history.n_votes > growth * self._warm_at:
            self._refit(self._beliefs)
        else:
            self._absorb()

    @property
    def beliefs(self) -> Beliefs:
        return self._beliefs or self._refit(None)

    def rank_workers(self, situation: Situation) -> IntArray:
        """A list level for each worker of the situation."""
        return self._policy.rank(self._round(situation))

    def plan(self, situation: Situation) -> Plan:
        return self._policy.plan(self._round(situation))

    def _absorb(self) -> None:
        self.beliefs.welcome(self.history.n_workers)
        if len(fresh := self.history.votes(since=self._absorbed)):
            self.beliefs.absorb(fresh.take(self._known[fresh.task] < 0))
        self._absorbed = self.history.n_votes

    def _refit(self, start: Beliefs | None) -> Beliefs:
        history = self.history
        self._beliefs = fit(history.votes(), self.strategy, self._known, self._priors, self._records, start)
        self._stale, self._warm_at, self._absorbed = False, history.n_votes, history.n_votes
        return self._beliefs

    def _round(self, situation: Situation) -> Round:
        self.history.meet(np.array([len(situation.offers) - 1]))
        self.beliefs.welcome(self.history.n_workers)
        has_prior = (
            np.zeros(len(self._known), dtype=bool) if self._priors is None else ~np.isnan(self._priors[:, 0])
        )
        return Round(self.strategy, situation, self.beliefs, self.history, self._known >= 0, has_prior)
