"""Tables of models' predictions, in the terms of the questions that they answer."""

from collections.abc import Mapping, Sequence

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.predictors import LEARNER, Predictions, has_prediction
from turkseq.base.text import count, some
from turkseq.inference.votes import FloatArray
from turkseq.jobfile.answers import label_from, no_answers, no_option, only_result
from turkseq.questions import NO_LABEL, Question, Unreadable
from turkseq.tables.classes import class_index, values_in
from turkseq.tables.layout import prefixed
from turkseq.tables.numbers import number_in
from turkseq.tables.predictions import PREDICTION, PredictionTable, shares
from turkseq.tables.table import Table

_SLACK = 0.05  # by which rounded probabilities may miss a sum of 1


def add_imported(
    predictions: Predictions,
    sources: Sequence[PredictionTable],
    tasks: Sequence[str],
    questions: Sequence[Question],
    notes: list[str],
) -> None:
    """Adds each model's rows, one for each of `tasks`. A model may go on from one table to the next."""
    places = {name: place for place, name in enumerate(tasks)}
    for source in sources:
        (task, ids), (model, models) = source.task, source.model
        if LEARNER in models:
            raise InputError(f"{source.table.name}: {LEARNER!r} is the name of turkseq's own model")
        task = np.array([places.get(name, -1) for name in ids], np.int64)[task]
        if (task < 0).all():
            raise InputError(
                f"{source.table.name}: none of its tasks, such as {ids[0]!r}, is like {tasks[0]!r}"
            )
        table = source.table.leave_out(task < 0, "prediction", "for other tasks")
        task, model = task[task >= 0], model[task >= 0]
        found = [_rows_for(table, question, question is only_result(questions)) for question in questions]
        if all(rows is None for rows in found):
            raise no_answers(table, questions, table.columns)
        if all(rows is None or np.isnan(rows).all() for rows in found):
            raise InputError(f"{table.name} has no predictions: its answers are all empty")
        for by_model, rows in zip(predictions, found, strict=True):
            for index, name in enumerate(models):
                if rows is not None and (own := (model == index) & has_prediction(rows)).any():
                    kept = by_model.setdefault(name, np.full((len(tasks), rows.shape[1]), np.nan))
                    if not np.isnan(kept[task[own], 0]).all():
                        raise InputError(
                            f"{table.name}: the model {name!r} predicts the same tasks elsewhere"
                        )
                    kept[task[own]] = rows[own]
        notes += table.notes


def predicted_rows(
    table: Table,
    question: Question,
    label: str | None,
    confidence: str | None,
    probabilities: Mapping[str, int | None],
) -> FloatArray:
    """From these columns, with NaN where a row says nothing. Its probabilities count before its label.

    `probabilities` gives the place of each column's option, or None for one that the question lacks.
    """
    rows = np.full((len(table), question.prediction_width), np.nan)
    if probabilities:
        rows = _from_probabilities(table, question, probabilities)
    if label and (silent := ~has_prediction(rows) & (table.filled(label) | (not probabilities))).any():
        rows[silent] = _from_labels(table.only(silent), question, label, confidence)
    return rows


def _rows_for(table: Table, question: Question, is_only: bool) -> FloatArray | None:
    """The columns are named as an export's are."""
    if not question.has_result:
        return None
    own = f"{question.name}."
    label = table.find(f"{own}label", *["label"] * is_only, question.name, *PREDICTION * is_only)
    confidence = table.find(f"{own}confidence", *["confidence"] * is_only)
    columns = prefixed(table, f"{own}p_") or (prefixed(table, "p_") if is_only else {})
    places = {column: class_index(option, question.options) for option, column in columns.items()}
    if all(place is None for place in places.values()):
        places = {}
    return predicted_rows(table, question, label, confidence, places) if label or places else None


def _from_probabilities(table: Table, question: Question, places: Mapping[str, int | None]) -> FloatArray:
    stated = np.column_stack([shares(table, column) for column in places])
    silent, stated = np.isnan(stated).all(axis=1), np.nan_to_num(stated)
    if not question.takes_several and (wrong := ~silent & (abs(stated.sum(axis=1) - 1) > _SLACK)).any():
        raise InputError(
            f"{table.where(int(wrong.argmax()))}: {some(places)} must add up to 1, or all be empty"
        )
    by_option = np.zeros((len(table), len(question.options)))
    for place, column in zip(places.values(), stated.T, strict=True):
        if place is not None:
            by_option[:, place] = column
    by_option[silent] = np.nan
    return question.from_probabilities(by_option)


def _from_labels(table: Table, question: Question, column: str, confidence: str | None) -> FloatArray:
    """Models ramble and refuse, so a few answers that the question does not allow are only left out."""
    codes, cells = table.codes(column)
    if (rows := question.from_numbers(np.array(list(map(number_in, cells)))[codes])) is None:
        labels = [_label_or_none(cell, question) for cell in cells]
        label = np.array(labels, np.int64 if max(labels) < 2**63 else object)[codes]
        rows = question.as_prediction(label, _confidence(table, confidence, question) if confidence else None)
    if (strays := ~has_prediction(rows) & table.filled(column)).any():
        what = f"not among the answers, {some(question.options, 12)}"
        examples = table.only(strays).sample(column)
        if 2 * strays.sum() > table.filled(column).sum():
            raise InputError(
                f"{table.where(int(strays.argmax()))}: {column!r} holds {examples}, which is {what}"
            )
        table.notes.append(
            f"{table.name}: left out {count(int(strays.sum()), 'prediction')} {what}, such as {examples}"
        )
    return rows


def _confidence(table: Table, column: str, question: Question) -> FloatArray:
    """An empty cell is the usual one, and the predicted answer is never less likely than a guess."""
    stated = shares(table, column)
    if not (empty := np.isnan(stated)).all():
        stated[empty] = np.median(stated[~empty])
    return np.maximum(stated, question.chance)


def _label_or_none(cell: str, question: Question) -> int:
    if (values := [cell] if cell in question.options else values_in(cell, "|", question.options)) is None:
        return NO_LABEL
    try:
        return label_from(values, question) if values else no_option(question)
    except Unreadable:
        return NO_LABEL
