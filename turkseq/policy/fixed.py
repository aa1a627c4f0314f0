"""The usual practice: the same number of labels for every task, from whoever comes."""

import numpy as np

from turkseq.inference.votes import BoolArray, IntArray
from turkseq.policy.orders import ANYONE, Order, Plan, Verdict
from turkseq.policy.round import Round


class Fixed:
    def rank(self, round: Round) -> IntArray:
        return np.full(len(round.situation.offers), ANYONE)

    def plan(self, round: Round) -> Plan:
        overlap = round.strategy.overlap
        verdicts = round.verdicts(round.history.per_task >= overlap, Verdict.OVERLAP_REACHED)
        return Plan(fill_evenly(round, verdicts == Verdict.WANTED, overlap), verdicts)


def fill_evenly(round: Round, among: BoolArray, depth: int) -> list[Order]:
    """Orders that bring tasks to this many labels, one layer at a time if the budget falls short."""
    situation = round.situation
    missing = np.minimum(depth - round.have, situation.headroom).clip(0) * among
    if situation.labels_left is not None and situation.labels_left < missing.sum() and missing.any():
        missing = missing.clip(max=1) * (round.have == round.have[missing > 0].min())
    tasks = round.best(missing > 0, -round.have.astype(np.float64), situation.room)
    return round.fitting([Order(task, round.anyone, int(missing[task])) for task in tasks.tolist()])
