"""A model's work in the item table's own columns: a classifier's word, and embeddings."""

from collections.abc import Iterable, Sequence

from turkseq.base.errors import InputError
from turkseq.base.predictors import CLASSIFIER, Predictions
from turkseq.base.text import some
from turkseq.jobfile.answers import only_result
from turkseq.jobfile.imported import predicted_rows
from turkseq.jobfile.keys import JobKeys
from turkseq.questions import Question
from turkseq.tables.table import Table

_PREDICTION = ("prediction", "predicted", "predicted_label", "model_label")
_KEYS = ("prediction_column", "confidence_column", "probability_columns")


def in_columns(table: Table, keys: JobKeys, questions: Sequence[Question]) -> tuple[Predictions, list[str]]:
    """With a row for each of the table's, and the columns that a model made."""
    predictions: Predictions = [{} for _ in questions]
    used = [table.require(keys.embedding_column)] if keys.embedding_column else []
    if (question := only_result(questions)) is None:
        if named := [key for key in _KEYS if getattr(keys, key)]:
            raise InputError(
                f"{named[0]} is for a job with one question; name a file of `predictions` instead"
            )
        return predictions, used
    probabilities = _probability_columns(table, keys, question)
    label = None if probabilities else _named_or_usual(table, keys.prediction_column, *_PREDICTION)
    confidence = label and _named_or_usual(table, keys.confidence_column, "confidence")
    if label or probabilities:
        places = {column: place for place, column in enumerate(probabilities)}
        rows = predicted_rows(table, question, label, confidence, places)
        predictions[questions.index(question)][CLASSIFIER] = rows
    return predictions, [*used, *probabilities, *filter(None, [label, confidence])]


def refuse_showing(table: Table, shown: Iterable[str], made_by_models: Sequence[str]) -> None:
    """People who see a model's answer lean toward it, and could no longer check it."""
    if seen := [column for column in table.find_all(*shown) if column in made_by_models]:
        raise InputError(
            f"workers would see {some(seen)}, which a model made. Do not show it; or, if it is what they are "
            'to judge, keep it out of the results with prediction_column = ""'
        )


def for_items(predictions: Predictions, row_ids: Sequence[str], item_ids: Sequence[str]) -> Predictions:
    """From a row for each of the table's to a row for each item, of which a table may repeat some."""
    if len(row_ids) == len(item_ids):
        return predictions
    row_of = {item_id: row for row, item_id in enumerate(row_ids)}
    kept = [row_of[item_id] for item_id in item_ids]
    return [{model: rows[kept] for model, rows in models.items()} for models in predictions]


def _probability_columns(table: Table, keys: JobKeys, question: Question) -> list[str]:
    """One for each option, or none."""
    if keys.probability_columns is None:
        found = list(filter(None, (table.find(f"p_{name}") for name in question.options)))
        return found if keys.prediction_column is None and len(set(found)) == len(question.options) else []
    named = list(map(table.require, keys.probability_columns))
    if not len(named) == len(set(named)) == len(question.options):
        raise InputError("probability_columns: name one column for each class, in the order of the classes")
    return named


def _named_or_usual(table: Table, named: str | None, *usual: str) -> str | None:
    """An empty name turns the column off."""
    if named is None:
        return table.find(*usual)
    return table.require(named) if named else None
