"""CrowdInc (Singh, Hélouët and Miklos 2020, algorithm 2): hard tasks get more workers."""

import numpy as np

from turkseq.inference.difficulty import chance_right, state_of
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.policy.fixed import fill_evenly
from turkseq.policy.orders import ANYONE, Order, Plan, Verdict
from turkseq.policy.round import Round

TAU = 3  # the most workers hired for a task in one round; the paper leaves it open


class CrowdInc:
    def rank(self, round: Round) -> IntArray:
        return np.full(len(round.situation.offers), ANYONE)

    def plan(self, round: Round) -> Plan:
        situation, history = round.situation, round.history
        closed = np.zeros_like(round.known) if situation.closed is None else situation.closed
        spent = round.spent
        left = int(situation.headroom.sum()) if situation.labels_left is None else situation.labels_left
        budget, unknown = max(1, spent + left), ~round.known

        depth = max(1, budget // (3 * max(1, int(unknown.sum()))))
        estimating = unknown & ~closed & (history.per_task < depth)
        if (estimating & (round.have < depth) & (situation.headroom > 0)).any():
            verdicts = round.verdicts(closed, Verdict.CONFIDENT)
            return Plan(fill_evenly(round, estimating & (verdicts == Verdict.WANTED), depth), verdicts)

        threshold = (1 + (1 - spent / budget) ** (unknown & ~closed).mean()) / 2
        closed = closed | (~estimating & (_agreement(round) > threshold) & (left > 0))
        verdicts = round.verdicts(closed, Verdict.CONFIDENT)
        difficulty = -np.expm1(-state_of(round.classes).hardness)
        tasks = round.best(round.orderable(verdicts), difficulty + round.owed, situation.room)
        tau = round.strategy.labels_per_round or TAU
        labels = np.ceil(tau * difficulty[tasks] / difficulty.max(initial=0.01)).astype(np.int64)
        orders = [Order(t, round.anyone, n) for t, n in zip(tasks.tolist(), labels.tolist(), strict=True)]
        return Plan(round.fitting(orders), verdicts)


def _agreement(round: Round) -> FloatArray:
    """Equations 11 and 12: the mean probability of a task's votes given its label. It is no posterior."""
    (place,) = round.beliefs.estimates
    votes, state = round.history.votes().on(place, round.classes.n_outcomes), state_of(round.classes)
    label = round.classes.posterior.argmax(axis=1)[votes.task]
    right = chance_right(state.hardness[votes.task], state.weakness[votes.worker, label], votes.n_classes)
    chance = np.where(votes.label == label, right, (1 - right) / (votes.n_classes - 1))
    return np.bincount(votes.task, chance, votes.n_tasks) / np.maximum(round.history.per_task, 1)
