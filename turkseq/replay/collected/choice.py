"""The classes are the answers that were given."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray
from turkseq.questions import Choice
from turkseq.replay.collected.asked import Asked
from turkseq.replay.recorded import Answers, Priors, Recorded
from turkseq.replay.scoring import Score, score
from turkseq.tables.classes import class_index
from turkseq.tables.frames import DataFrame, is_frame


def as_choice(record: Recorded, gold: Answers, truth: Answers | None) -> Asked[Score]:
    classes, n_tasks = list(record.classes), len(record.tasks)
    known, strays = _indices(gold, classes, n_tasks)
    if strays:
        unrelated = len(strays) > 1 and not _any_voted(known, classes)
        if unrelated or not set(map(_letters, strays)).isdisjoint(map(_letters, classes)):
            raise _not_classes(gold.name, strays, classes)
        record.notes.append(
            f"{gold.name}: nobody voted for {some(map(str, strays))}, which counts as a class too"
        )
        classes += strays
    scorer = partial(score, truth=reference_classes(record, truth, classes)) if truth else None
    question = Choice(name="label", ask="Which class?", classes=tuple(map(str, classes)))
    return Asked(question, np.arange(len(record.classes)), known, scorer, classes)


def reference_classes(record: Recorded, truth: Answers, classes: Sequence[Any]) -> IntArray:
    """A class per task. One that nobody voted for gets an index that no result can have."""
    reference, strays = _indices(truth, classes, len(record.tasks))
    if not _any_voted(reference, classes):
        raise _not_classes(truth.name, strays, classes)
    if strays:
        record.notes.append(f"{truth.name}: nobody voted for {some(map(str, strays))}")
    return reference


def classifier_rows(record: Recorded, classes: Sequence[Any], priors: Priors) -> FloatArray:
    if not classes:
        raise InputError("priors are for a choice among classes; give others as `predictions`")
    rows = np.full((len(record.tasks), len(classes)), np.nan)
    for row, given in record.answers(
        _by_task(priors) if is_frame(priors) else priors, "priors"
    ).by_row.items():
        if strays := [name for name in given if name not in classes]:
            raise _not_classes("priors", strays, classes)
        rows[row] = [given.get(name, 0) for name in classes]
        if not (rows[row].min() >= 0 and abs(rows[row].sum() - 1) < 0.05):
            raise InputError(
                f"priors: those of task {record.tasks[row]!r} are not probabilities that sum to 1"
            )
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def _by_task(frame: DataFrame) -> dict[Any, dict[Any, float]]:
    if not frame.index.is_unique:
        raise InputError("priors: its index must name each task once")
    return dict(frame.dropna(how="all").to_dict("index"))


def _not_classes(name: str, strays: Sequence[Any], classes: Sequence[Any]) -> InputError:
    return InputError(
        f"{name}: no vote is for {some(map(str, strays))}; the classes are {some(map(str, classes), 12)}"
    )


def _indices(answers: Answers, classes: Sequence[Any], n_tasks: int) -> tuple[IntArray, list[Any]]:
    """A class per task. Labels that nobody voted for are listed, and numbered after the classes."""
    index: dict[Any, int] = {}
    strays: list[Any] = []
    for label in dict.fromkeys(answers.by_row.values()):
        found = classes.index(label) if label in classes else class_index(str(label), list(map(str, classes)))
        if found is None:
            found = len(classes) + len(strays)
            strays.append(label)
        index[label] = found
    result = np.full(n_tasks, UNKNOWN)
    result[list(answers.by_row)] = [index[label] for label in answers.by_row.values()]
    return result, strays


def _any_voted(indices: IntArray, classes: Sequence[Any]) -> bool:
    return bool(((indices != UNKNOWN) & (indices < len(classes))).any())


def _letters(label: object) -> str:
    """N/A and NA are more likely one class spelt in two ways than two classes."""
    return re.sub(r"(?<=[^\W\d])[ /._-]+(?=\w)|\.$", "", str(label)).casefold()
