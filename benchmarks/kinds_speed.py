"""A fit and a planning round for each kind of question, in CPU time, at 3 votes an item from 200 workers."""

import time

import numpy as np

from benchmarks._forms import FORMS, simulated_form
from benchmarks._tables import header, row
from turkseq.base.strategy import Strategy
from turkseq.policy.buyer import Buyer
from turkseq.policy.orders import Situation, Steering

NEEDS_CORPUS = False

SIZES = (1000, 100_000)
WORKERS = np.resize([0.95, 0.9, 0.8, 0.7, 0], 200)


def run(corpus):
    columns = [f"{work}, {size:,} items" for work in ("fit", "round") for size in SIZES]
    header("seconds (times a choice's)", *columns)
    choice = None
    for name, questions in FORMS.items():
        seconds = np.transpose([_seconds(questions, size) for size in SIZES]).ravel()
        choice = seconds if choice is None else choice
        row(name, *(f"{own:.3f} ({own / base:.1f}x)" for own, base in zip(seconds, choice, strict=True)))


def _seconds(questions, size):
    """A round absorbs 20 answers, ranks the workers, and orders 100 labels."""
    votes, _ = simulated_form(questions, WORKERS, size)
    buyer, offers = Buyer(Strategy(), questions), np.bincount(votes.worker)
    buyer.add_tasks(size)
    situation = Situation(
        steering=Steering.LISTS,
        labels_left=size,
        room=100,
        pending=np.zeros(size, dtype=np.int64),
        headroom=np.full(size, 6),
        offers=offers + 10,
        taken=offers,
        available=offers > 0,
    )

    def observe(part):
        buyer.observe(votes.task[part], votes.worker[part], votes.labels[part])

    def one_round(first):
        observe(slice(first, first + 20))
        buyer.infer()
        buyer.rank_workers(situation)
        buyer.plan(situation)

    observe(slice(-40))
    fit = min(_timed(buyer.infer, True) for _ in range(2))
    return fit, min(_timed(one_round, len(votes) - left) for left in (40, 20))


def _timed(work, argument):
    start = time.process_time()
    work(argument)
    return time.process_time() - start
