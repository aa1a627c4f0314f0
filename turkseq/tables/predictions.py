"""Models' predictions from a table with a row for each task and model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.tables.classes import as_number
from turkseq.tables.known import task_columns
from turkseq.tables.layout import LABEL, TASK, WORKER, Named
from turkseq.tables.numbers import NO_NUMBER
from turkseq.tables.table import Table, read_table, unpacked_name
from turkseq.tables.votes import Coded, repeats

MOST_MODELS = 100
MODEL = ("model", "model_name", "model_id", *WORKER)
PREDICTION = (*LABEL, "prediction", "predicted", "predicted_label", "model_label", "score")


@dataclass(frozen=True)
class PredictionTable:
    """One row for each (task, model)."""

    table: Table
    task: Coded
    model: Coded
    task_column: str | None  # None if several make the id together


def read_predictions(source: Path | Table, named: Named) -> PredictionTable:
    """A table that names no model holds one, which is called after its file."""
    table = read_table(source, [*named.task, *TASK, *MODEL, *PREDICTION], named.encoding)
    column = table.find(*MODEL)
    ids = task_columns(table, named, [column] if column else [])
    task, tasks = table.ids(*ids)
    own_name = unpacked_name(Path(table.name)).stem
    model, models = table.ids(column) if column else (np.zeros_like(task), [own_name])
    if len(models) > MOST_MODELS:
        raise InputError(
            f"{table.name} names {len(models):,} models, like {some(models, 3)}; the limit is {MOST_MODELS}"
        )
    repeated = repeats(task, model)
    table = table.leave_out(repeated, "prediction", "by a model that had already made one for that task")
    return PredictionTable(
        table, (task[~repeated], tasks), (model[~repeated], models), None if ids[1:] else ids[0]
    )


def shares(table: Table, column: str) -> NDArray[np.float64]:
    """A column of probabilities, NaN where it has none."""
    codes, texts = table.codes(column)
    # Below 1 a comma can only be a decimal mark.
    values = np.array([as_number(t.replace(",", ".").rstrip("%")) / (100 if "%" in t else 1) for t in texts])
    stated = np.array([text.lower() not in NO_NUMBER for text in texts])
    if (wrong := (stated & ~((values >= 0) & (values <= 1)))[codes]).any():
        row = int(wrong.argmax())
        raise InputError(f"{table.where(row)}: {column!r} is {texts[codes[row]]!r}, and not from 0 to 1")
    return values[codes]
