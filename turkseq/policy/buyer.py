"""One job's beliefs and policy, kept in memory between rounds."""

import numpy as np

from turkseq.inference import Beliefs, Votes, fit
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.jobs.strategy import Strategy
from turkseq.policy.acceptance import acceptance_bound
from turkseq.policy.orders import ANYONE, EXCLUDED, Order, Plan, Situation, Verdict


class Buyer:
    def __init__(self, strategy: Strategy, n_classes: int) -> None:
        self.strategy = strategy
        self._k = n_classes
        self._rows = np.empty((3, 0), np.int64)
        self._known = np.empty(0, np.int64)
        self._priors = np.empty((0, n_classes))
        self.infer()

    def add_tasks(self, count: int, priors: FloatArray | None = None) -> None:
        self._known = np.append(self._known, np.full(count, -1))
        rows = np.full((count, self._k), np.nan) if priors is None else priors
        self._priors = np.concatenate([self._priors, rows])

    def know(self, tasks: IntArray, labels: IntArray) -> None:
        self._known[tasks] = labels

    def observe(
        self, task: IntArray, worker: IntArray, label: IntArray, seconds: FloatArray | None = None
    ) -> None:
        self._rows = np.concatenate([self._rows, np.array([task, worker, label], np.int64)], axis=1)

    def infer(self, full: bool = False) -> None:
        task, worker, label = self._rows
        answers = Votes(task, worker, label, len(self._known), int(worker.max(initial=-1)) + 1, self._k)
        self._votes = answers.take(label >= 0)
        self._beliefs = fit(self._votes, self.strategy.model, self._known, self._priors)

    @property
    def beliefs(self) -> Beliefs:
        return self._beliefs

    def rank_workers(self, situation: Situation) -> IntArray:
        levels = np.full(len(situation.offers), ANYONE)
        if self.strategy.policy in ("fixed", "random", "crowdinc"):
            return levels
        n = len(self.beliefs.accuracy)
        skill = (self.beliefs.accuracy * self._k - 1) / (self._k - 1)
        merit = skill * acceptance_bound(situation.taken, situation.offers)[:n] ** 0.25
        levels[:n] += np.digitize(merit, [0.55, 0.7]) * (self.beliefs.checked >= 5)
        if (skill > 0.4).sum() >= 3:
            levels[:n][(skill < 0.15) & (self.beliefs.checked >= 20)] = EXCLUDED
        return levels

    def plan(self, situation: Situation) -> Plan:
        count = self._votes.per_task()
        rng = np.random.default_rng([self.strategy.seed, len(self._votes)])
        doubt = 1 - self.beliefs.posterior.max(1)
        verdicts = np.zeros(len(count), np.int8)
        fixed = self.strategy.policy == "fixed"
        if fixed:
            verdicts[count >= self.strategy.overlap] = Verdict.OVERLAP_REACHED
        else:
            verdicts[doubt < 0.01] = Verdict.CONFIDENT
        verdicts[self._known >= 0] = Verdict.KNOWN
        left = len(count) * 9 if situation.labels_left is None else situation.labels_left
        have = count + situation.pending
        wanted = (verdicts == Verdict.WANTED) & (situation.headroom > 0) & (situation.pending == 0)
        pilot = (np.arange(len(count)) < 40) & (count < 3) & (left > (have == 0).sum() + 120)
        urgency = 4 * pilot + 2 * (have == 0) + doubt + 1e-6 * rng.random(len(count))
        tasks = np.flatnonzero(wanted)
        tasks = tasks[np.argsort(-urgency[tasks])][: min(situation.room, left)]
        top = ANYONE if situation.levels is None else int(situation.levels.max(initial=ANYONE))
        unsteered = pilot[tasks] | (rng.random(len(tasks)) < 0.1)
        orders = [Order(int(t), ANYONE if u else top, 1) for t, u in zip(tasks, unsteered, strict=True)]
        return Plan(orders, verdicts)
