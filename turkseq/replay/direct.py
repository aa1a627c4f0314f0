"""Runs a policy against a recorded crowd, with no market in between."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

from turkseq.base.predictors import Predictions
from turkseq.base.strategy import Strategy
from turkseq.inference.votes import UNKNOWN, BoolArray, FloatArray, IntArray, Votes
from turkseq.policy.buyer import Buyer
from turkseq.policy.orders import ANY_WORKER, Order, Situation, Steering, Verdict
from turkseq.questions import Choice, Question

_ROUNDS_PER_PASS = 20  # a round orders for this fraction of the tasks
_LEAST_ROUND = 5


class Learner(Protocol):
    """A model that is trained on the votes as they come."""

    def is_due(self, n_votes: int) -> bool: ...

    def predict(self, task: IntArray, worker: IntArray, labels: IntArray, known: IntArray) -> Predictions: ...


class Record:
    """Hands out recorded votes. It holds no labels, so who answers cannot depend on them."""

    def __init__(self, votes: Votes, rng: np.random.Generator) -> None:
        self._worker = votes.worker
        self._shuffled = np.lexsort((rng.random(len(votes)), votes.task))
        self._starts = np.concatenate([[0], np.cumsum(votes.per_task())])
        self.unused = np.ones(len(votes), dtype=bool)

    def ask(self, task: int, workers: list[int], labels: int) -> tuple[list[int], list[int]]:
        """Asks in turn until it has this many labels. Returns the votes' indices and who declined."""
        rows = self._shuffled[self._starts[task] : self._starts[task + 1]]
        rows = rows[self.unused[rows]]
        on_offer = dict(zip(self._worker[rows].tolist(), rows.tolist(), strict=True))
        bought: list[int] = []
        declined = []
        for worker in workers:
            if worker == ANY_WORKER:
                bought += list(on_offer.values())[: labels - len(bought)]
                if len(bought) < labels:
                    declined.append(ANY_WORKER)
                break
            if worker not in on_offer:
                declined.append(worker)
                continue
            bought.append(on_offer.pop(worker))
            if len(bought) == labels:
                break
        return bought, declined


def replay_directly(
    votes: Votes,
    strategy: Strategy,
    budget_labels: int | None,
    *,
    question: Question | None = None,
    blind: bool = False,
    known: IntArray | None = None,
    predictions: Mapping[str, FloatArray] | None = None,
    learner: Learner | None = None,
    seconds: FloatArray | None = None,
    cost: FloatArray | None = None,
    already: IntArray | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> IntArray:
    """The indices of the votes bought, in order of purchase.

    The votes answer `question`, or else a choice. `seconds` is per vote and `cost` per worker. `already`
    holds an earlier purchase to go on from. The `learner` is shown only the votes bought so far.
    """
    question = question or Choice(name="label", ask="", classes=tuple(map(str, range(votes.n_classes))))
    buyer = Buyer(strategy, [question])
    buyer.add_tasks(votes.n_tasks)
    buyer.predict([dict(predictions or {})])
    known = np.full(votes.n_tasks, UNKNOWN) if known is None else known
    buyer.know(np.flatnonzero(known >= 0), known[known >= 0, None])
    record = Record(votes, np.random.default_rng([strategy.seed, 1]))
    offers, taken = np.zeros((2, votes.n_workers), dtype=np.int64)
    headroom = np.full(votes.n_tasks, votes.n_workers)
    purchases, closed = [], None

    def receive(bought: IntArray) -> None:
        new = votes.take(bought)
        buyer.observe(new.task, new.worker, new.label[:, None], None if seconds is None else seconds[bought])
        np.subtract.at(headroom, new.task, headroom[new.task] > 0)
        np.add.at(taken, new.worker, 1)
        np.add.at(offers, new.worker, 1)
        record.unused[bought] = False
        purchases.append(bought)

    receive(np.zeros(0, dtype=np.int64) if already is None else already)
    while budget_labels is None or taken.sum() < budget_labels:
        if learner and learner.is_due(int(taken.sum())):
            so_far = buyer.history.votes()
            (learned,) = learner.predict(so_far.task, so_far.worker, so_far.labels, known[:, None])
            buyer.predict([{**(predictions or {}), **learned}])
        buyer.infer()
        situation = Situation(
            steering=Steering.NONE if blind else Steering.WORKERS,
            labels_left=None if budget_labels is None else budget_labels - int(taken.sum()),
            room=_round_size(strategy, votes, int(taken.sum())),
            pending=np.zeros(votes.n_tasks, dtype=np.int64),
            headroom=headroom,
            closed=closed,
            offers=offers,
            taken=taken,
            available=taken > 0 if blind else np.ones(votes.n_workers, dtype=bool),
            cost=cost,
        )
        if not (plan := buyer.plan(situation)).orders:
            break
        closed = plan.verdicts == Verdict.CONFIDENT
        bought, task, refuser = _carry_out(plan.orders, record, blind)
        named: BoolArray = refuser != ANY_WORKER
        buyer.declined(task[named], refuser[named])
        headroom[task[~named]] = 0
        np.add.at(offers, refuser[named], 1)
        receive(bought)
        if on_progress:
            on_progress(int(taken.sum()), min(len(votes), budget_labels or len(votes)))
    return np.concatenate(purchases)


def _round_size(strategy: Strategy, votes: Votes, bought: int) -> int:
    if strategy.policy in ("fixed", "crowdinc"):  # their rounds cover every open task
        return votes.n_tasks * votes.n_workers
    if strategy.policy != "default":  # half of the tasks, as in the paper
        return (votes.n_tasks + 1) // 2 * (strategy.labels_per_round or 1)
    # Small at first, when each label teaches the most about its worker.
    return max(_LEAST_ROUND, min(max(votes.n_tasks, bought // 2) // _ROUNDS_PER_PASS, 30 + bought // 5))


def _carry_out(orders: list[Order], record: Record, blind: bool) -> tuple[IntArray, IntArray, IntArray]:
    """The votes bought, and the task and the worker of each refusal."""
    bought: list[int] = []
    tasks: list[int] = []
    refusers: list[int] = []
    for order in orders:
        workers = [ANY_WORKER] if blind else [order.audience, *order.fallback]
        rows, declined = record.ask(order.task, workers, order.labels)
        bought += rows
        tasks += [order.task] * len(declined)
        refusers += declined
    return (
        np.array(bought, dtype=np.int64),
        np.array(tasks, dtype=np.int64),
        np.array(refusers, dtype=np.int64),
    )
