"""A classifier's word in the item table's own columns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.predictors import CLASSIFIER, Predictions
from turkseq.base.text import some
from turkseq.jobfile.keys import JobKeys
from turkseq.questions import Question
from turkseq.tables.classes import as_number, class_indices
from turkseq.tables.table import Table

_PREDICTION = ("prediction", "predicted", "predicted_label", "model_label")
_NO_VALUE = ("", "nan", "na", "n/a", "null", "none")
_UNSTATED_CONFIDENCE = 0.8  # only a start: the engine learns how far the classifier is right


def in_columns(table: Table, keys: JobKeys, questions: Sequence[Question]) -> tuple[Predictions, list[str]]:
    """With a row for each of the table's, and the columns that they came from."""
    predictions: Predictions = [{} for _ in questions]
    rows, used = _read(table, keys, questions[0].options)
    if rows is not None:
        predictions[0][CLASSIFIER] = rows
    return predictions, used


def for_items(predictions: Predictions, row_ids: Sequence[str], item_ids: Sequence[str]) -> Predictions:
    """From a row for each of the table's to a row for each item, of which a table may repeat some."""
    if len(row_ids) == len(item_ids):
        return predictions
    row_of = {item_id: row for row, item_id in enumerate(row_ids)}
    kept = [row_of[item_id] for item_id in item_ids]
    return [{model: rows[kept] for model, rows in models.items()} for models in predictions]


def _read(
    table: Table, keys: JobKeys, classes: Sequence[str]
) -> tuple[NDArray[np.float64] | None, list[str]]:
    if keys.probability_columns is not None and len(keys.probability_columns) != len(classes):
        raise InputError("probability_columns: name one column for each class, in the order of the classes")
    if keys.probability_columns:
        return _probabilities(table, [table.require(name) for name in keys.probability_columns])
    found = list(filter(None, (table.find(f"p_{name}") for name in classes)))
    if keys.prediction_column is None and len(set(found)) == len(classes):
        return _probabilities(table, found)
    if (column := _named_or_usual(table, keys.prediction_column, *_PREDICTION)) is None:
        return None, []
    predicted, used = class_indices(table, column, classes), [column]
    confidence = np.full(len(table), _UNSTATED_CONFIDENCE)
    if sureness := _named_or_usual(table, keys.confidence_column, "confidence"):
        stated = _shares(table, sureness)
        confidence = np.where(np.isnan(stated), confidence, stated)
        used.append(sureness)
    n_classes = len(classes)
    confidence = np.maximum(confidence, 1 / n_classes)[
        :, None
    ]  # the predicted class is never the least likely
    rows = np.where(
        predicted[:, None] == np.arange(n_classes), confidence, (1 - confidence) / (n_classes - 1)
    )
    rows[predicted < 0] = np.nan
    return rows, used


def _named_or_usual(table: Table, named: str | None, *usual: str) -> str | None:
    """An empty name turns the column off."""
    if named is None:
        return table.find(*usual)
    return table.require(named) if named else None


def _probabilities(table: Table, columns: list[str]) -> tuple[NDArray[np.float64], list[str]]:
    shares = np.column_stack([_shares(table, column) for column in columns])
    total = shares.sum(axis=1)
    if (wrong := ~np.isnan(shares).all(axis=1) & ~(abs(total - 1) <= 0.05)).any():
        raise InputError(
            f"{table.where(int(wrong.argmax()))}: {some(columns)} must add up to 1, or all be empty"
        )
    return shares / total[:, None], columns


def _shares(table: Table, column: str) -> NDArray[np.float64]:
    codes, texts = table.codes(column)
    # Below 1 a comma can only be a decimal mark.
    values = np.array([as_number(t.replace(",", ".").rstrip("%")) / (100 if "%" in t else 1) for t in texts])
    stated = np.array([text.lower() not in _NO_VALUE for text in texts])
    if (wrong := (stated & ~((values >= 0) & (values <= 1)))[codes]).any():
        row = int(wrong.argmax())
        raise InputError(f"{table.where(row)}: {column!r} is {texts[codes[row]]!r}, and not from 0 to 1")
    return values[codes]
