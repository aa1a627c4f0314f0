"""What the posteriors of a job's questions come to together. Arrays are shaped (tasks, questions)."""

from collections.abc import Sequence

import numpy as np

from turkseq.questions.arrays import BoolArray, FloatArray, IntArray
from turkseq.questions.question import NO_LABEL, Question


def applying(questions: Sequence[Question], labels: IntArray) -> BoolArray:
    """Which questions have a result and apply, going by the labels of the earlier ones."""
    applies = np.tile([question.has_result for question in questions], (len(labels), 1))
    for place, earlier, options in conditions(questions):
        given, which = np.unique(labels[:, earlier], return_inverse=True)
        leads_on = [bool(set(questions[earlier].chosen(label)) & set(options)) for label in given.tolist()]
        applies[:, place] &= applies[:, earlier] & np.array(leads_on, np.bool_)[which]
    return applies


def complete(questions: Sequence[Question], labels: IntArray) -> BoolArray:
    """For each task, whether every question that applies has its label."""
    return np.asarray(((labels != NO_LABEL) | ~applying(questions, labels)).all(axis=1))


def conditions(questions: Sequence[Question]) -> list[tuple[int, int, tuple[str, ...]]]:
    """In order: a question's place, that of an earlier one, and the options of which that must get one."""
    places = {question.name: place for place, question in enumerate(questions)}
    return [
        (place, places[name], options)
        for place, question in enumerate(questions)
        for name, options in question.when.items()
    ]


def best_labels(questions: Sequence[Question], posteriors: Sequence[FloatArray]) -> IntArray:
    """NO_LABEL where a row is NaN."""
    return np.column_stack(
        [question.best(rows) for question, rows in zip(questions, posteriors, strict=True)]
    )


def confidences(questions: Sequence[Question], posteriors: Sequence[FloatArray]) -> FloatArray:
    """NaN where a row is."""
    pairs = zip(questions, posteriors, strict=True)
    return np.column_stack([question.confidence(rows) for question, rows in pairs])


def least(confidence: FloatArray) -> FloatArray:
    """An item is as sure as its least sure result. NaN if it has none."""
    return np.asarray(np.fmin.reduce(confidence.T))
