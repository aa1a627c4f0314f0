"""Right answers to only some of a job's questions. Arrays are shaped (rows, questions)."""

from collections.abc import Sequence

import numpy as np

from turkseq.questions.arrays import BoolArray, IntArray
from turkseq.questions.outcome import conditions
from turkseq.questions.question import NO_LABEL, Labels, Question


def as_rows(questions: Sequence[Question], answers: Sequence[Labels | None]) -> IntArray:
    blank = (NO_LABEL,) * len(questions)
    return np.array([answer or blank for answer in answers], np.int64).reshape(-1, len(questions))


def ruled_out(questions: Sequence[Question], labels: IntArray) -> BoolArray:
    """The questions that a row's earlier answers say are not asked. A missing answer rules nothing out."""
    out = np.zeros(labels.shape, np.bool_)
    for place, earlier, options in conditions(questions):
        given = labels[:, earlier]
        others = [
            n for n in np.unique(given).tolist() if set(options).isdisjoint(questions[earlier].chosen(n))
        ]
        out[:, place] |= out[:, earlier] | (np.isin(given, others) & (given != NO_LABEL))
    return out


def overlaid(questions: Sequence[Question], earlier: IntArray, later: IntArray) -> IntArray:
    """A later answer replaces an earlier one, and a blank takes nothing back."""
    labels = np.where(later == NO_LABEL, earlier, later)
    return np.where(ruled_out(questions, labels), NO_LABEL, labels)
