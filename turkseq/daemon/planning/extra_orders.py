"""Orders that do not come from the policy: gold items, and slots by which a newcomer can show up."""

from collections.abc import Sequence

import numpy as np

from turkseq.base.audience import Audience
from turkseq.daemon.planning.snapshot import Snapshot
from turkseq.inference.votes import BoolArray
from turkseq.policy.orders import Order

_FOR_NEWCOMERS = 10  # slots kept open on waiting tasks


def for_newcomers(snapshot: Snapshot, waiting: BoolArray, already_open: int) -> list[Order]:
    """On the waiting tasks that are most in doubt."""
    tasks = np.flatnonzero(waiting & _free(snapshot))
    confidence = snapshot.view.buyer.beliefs.confidence[tasks]
    count = _FOR_NEWCOMERS - already_open
    if snapshot.labels_left is not None:
        count = min(count, snapshot.labels_left)
    return [
        Order(task, Audience.ANYONE, 1) for task in tasks[np.argsort(confidence)[: max(0, count)]].tolist()
    ]


def for_gold(snapshot: Snapshot, orders: Sequence[Order], takeable: BoolArray) -> list[Order]:
    """Gold keeps to its share of what has been bought so far, and never takes a first label's money."""
    gold, share = snapshot.view.gold, snapshot.job.spec.gold_share
    if not gold.any():
        return []
    have = snapshot.view.answered + snapshot.pending
    on_items = int(have[~gold].sum()) + sum(order.labels for order in orders)
    count = int(on_items * share / (1 - share)) - int(have[gold].sum())
    if snapshot.labels_left is not None:
        predicted = snapshot.view.buyer.beliefs.predicted.any(axis=1)
        unlabelled = ~gold & (have == 0) & (snapshot.stops == 0) & ~predicted
        count = min(count, snapshot.labels_left - int(unlabelled.sum()))
    free = np.flatnonzero(gold & takeable & _free(snapshot))
    least_used = free[np.argsort(have[free], kind="stable")][: max(0, count)]
    return [Order(task, Audience.NEWCOMERS, 1) for task in least_used.tolist()]


def _free(snapshot: Snapshot) -> BoolArray:
    return np.asarray((snapshot.headroom > 0) & (snapshot.pending == 0))
