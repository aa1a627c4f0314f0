"""The scale runs from the lowest answer to the highest, in the largest steps that reach them all."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.questions import NO_LABEL, Rating
from turkseq.questions.rating import MOST_STEPS
from turkseq.replay.collected.asked import Asked
from turkseq.replay.recorded import Answers, Recorded
from turkseq.tables.formats import as_text
from turkseq.tables.numbers import number_in

_UNIT = 10**6  # millionths, since a scale has up to six decimals


@dataclass(frozen=True)
class RatingScore:
    tasks: int  # those with a reference answer
    pearson: float  # NaN if the scores, or the references, are all the same
    rmse: float
    coverage: float  # the share of references from `low` to `high`


def as_rating(record: Recorded, gold: Answers, truth: Answers | None) -> Asked[RatingScore]:
    voted, right = _numbers(record.classes, "the votes"), _numbers(gold.by_row.values(), gold.name)
    question = _scale(voted, right)
    known = np.full(len(record.tasks), NO_LABEL)
    known[list(gold.by_row)] = _nearest(question, right)
    scorer = None
    if truth:
        scorer = partial(_score, question, list(truth.by_row), _numbers(truth.by_row.values(), truth.name))
    return Asked(question, _nearest(question, voted), known, scorer)


def _numbers(answers: Collection[Any], name: str) -> FloatArray:
    texts = list(map(as_text, answers))
    numbers = np.array(list(map(number_in, texts)), np.float64)
    if np.isnan(numbers).any():
        raise InputError(
            f"{name}: {some([texts[np.isnan(numbers).argmax()]])} is not a number, as a rating is"
        )
    return numbers


def _scale(voted: FloatArray, right: FloatArray) -> Rating:
    """Whole points at most. Answers too fine for MOST_STEPS, as a slider's may be, are rounded."""
    points = np.round(np.concatenate([voted, right]) * _UNIT).astype(np.int64)
    least, most = int(points.min()), int(points.max())
    step = int(np.gcd.reduce(points[: len(voted)], initial=_UNIT))
    coarser = (digit * 10**power for power in range(16) for digit in (1, 2, 5))
    while math.ceil(most / step) - least // step > MOST_STEPS:
        step = max(step, next(coarser))
    low = least // step * step
    high = max(math.ceil(most / step) * step, low + step)
    scale = Decimal(low) / _UNIT, Decimal(high) / _UNIT
    return Rating(name="label", ask="What rating?", scale=scale, step=Decimal(step) / _UNIT)


def _nearest(question: Rating, numbers: FloatArray) -> IntArray:
    return question.from_numbers(numbers)[:, 0].round().astype(np.int64)


def _score(question: Rating, rows: list[int], reference: FloatArray, posterior: FloatArray) -> RatingScore:
    """A task with no score counts as having the mean of the others'."""
    figures = question.figures(posterior)
    scores = np.nan_to_num(figures["score"][rows], nan=float(np.nanmean(figures["score"])))
    varies = np.ptp(scores) > 0 and np.ptp(reference) > 0
    return RatingScore(
        tasks=len(rows),
        pearson=float(np.corrcoef(scores, reference)[0, 1]) if varies else math.nan,
        rmse=float(np.sqrt(np.mean((scores - reference) ** 2))),
        coverage=float(np.mean((figures["low"][rows] <= reference) & (reference <= figures["high"][rows]))),
    )
