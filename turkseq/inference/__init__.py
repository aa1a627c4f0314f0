"""Votes in, beliefs out. No I/O.

Each model is a module with a function `fit(evidence, start)`, where `start` holds earlier beliefs or None.
"""

from collections.abc import Callable

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.strategy import MODELS, Strategy
from turkseq.base.text import suggestion
from turkseq.inference import dawid_skene, default, difficulty, majority, one_coin
from turkseq.inference.beliefs import Beliefs
from turkseq.inference.confusion import Confusion
from turkseq.inference.estimate import Given
from turkseq.inference.evidence import Evidence, Records
from turkseq.inference.predictions import Predictions
from turkseq.inference.votes import UNKNOWN, IntArray, Votes

__all__ = ["Beliefs", "Votes", "fit", "too_large"]

MOST_NUMBERS = 50_000_000  # in any one of a fit's tables

_FITS: dict[str, Callable[[Evidence, Beliefs | None], Beliefs]] = {
    "default": default.fit,
    "majority": majority.fit,
    "one-coin": one_coin.fit,
    "dawid-skene": dawid_skene.fit,
    "difficulty": difficulty.fit,
}


def too_large(n_tasks: int, n_workers: int, n_classes: int, n_votes: int = 0) -> str | None:
    """Why a job of this size cannot be fitted, or None if it can."""
    rows = {
        "tasks": n_tasks,
        "workers": n_workers,
        "classes": n_classes,
        "votes": n_votes if n_workers * n_classes**2 > MOST_NUMBERS else 0,  # like votes share a row
    }
    name, count = max(rows.items(), key=lambda row: row[1])
    if count * n_classes <= MOST_NUMBERS:
        return None
    return (
        f"{n_classes:,} classes are too many for {count:,} {name}: "
        f"{name} x classes may be {MOST_NUMBERS:,} at most"
    )


def fit(
    votes: Votes,
    model: str | Strategy = "default",
    known: IntArray | None = None,
    predictions: Predictions | None = None,
    records: Records | None = None,
    start: Beliefs | None = None,
) -> Beliefs:
    """`known` holds a class per task, or -1. `predictions` holds each model's probabilities.

    With a model's name the order of the votes means nothing. With the strategy that bought them it is taken
    as the order of time, so that old evidence can fade and a worker can be seen to turn bad.
    """
    name = model.model if isinstance(model, Strategy) else model
    if name not in MODELS:
        raise InputError(f"model {name!r} is unknown; {suggestion(name, MODELS)}")
    if problem := too_large(votes.n_tasks, votes.n_workers, votes.n_classes, len(votes)):
        raise InputError(problem)
    if votes.n_classes == 1:
        sure = Confusion.even(np.ones((1, 1)), np.zeros((1, 1)), 1)
        return Beliefs(np.ones((votes.n_tasks, 1)), np.ones(1), sure, np.zeros(votes.n_workers))
    known = np.full(votes.n_tasks, UNKNOWN) if known is None else known
    given = Given(votes, model, known, predictions or {}, records)
    predicted = given.predicted(start.predicted if start else None)
    beliefs = _FITS[name](given.evidence(predicted), start)
    beliefs.predicted = predicted
    return beliefs
