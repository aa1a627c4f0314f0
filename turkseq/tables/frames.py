"""Tables from pandas, and to it. pandas is optional, and is imported only to make a DataFrame."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from turkseq.base.errors import InputError, TurkseqError
from turkseq.base.text import some
from turkseq.tables.formats import arrow_columns, columns_of, text_column
from turkseq.tables.output import Column
from turkseq.tables.table import Table, from_columns

DataFrame: TypeAlias = Any


def is_frame(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_series(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "Series", ()))


def table_in(name: str, value: Any) -> Table | None:
    """That of a DataFrame or a list of dicts."""
    if is_frame(value):
        return frame_table(name, value)
    if isinstance(value, list) and value and all(isinstance(row, Mapping) for row in value):
        return from_columns(name, columns_of(iter(value)))
    return None


def frame_table(name: str, frame: DataFrame) -> Table:
    """Cells become text as a Parquet file's do. A named index counts as a column."""
    frame = _flat(frame)
    if twice := frame.columns[frame.columns.duplicated()].tolist():
        raise InputError(f"{name} has the column {some(twice)} more than once")
    columns: dict[str, pa.Array] = {}
    for column, cells in frame.items():
        try:
            columns |= arrow_columns(pa.table({column: pa.array(cells, from_pandas=True)}))
        except (pa.ArrowException, OverflowError):  # it mixes kinds of value
            columns[column] = text_column(cells.astype(object).where(cells.notna(), None).tolist())
    if not len(table := from_columns(name, columns)):
        raise InputError(f"{name} has no rows of data")
    return table


def values_behind(texts: Sequence[str], frame: DataFrame, table: Table, column: str | None) -> list[Any]:
    """What the frame holds where its table has these texts, such as the number 7 for "7"."""
    frame = _flat(frame)
    if column is None or column not in frame.columns:
        return list(texts)
    codes, distinct = table.codes(column)
    first_rows = table.rows[np.unique(codes, return_index=True)[1]] - 1
    values = dict(zip(distinct, frame[column].iloc[first_rows].tolist(), strict=True))
    return [values.get(text, text) for text in texts]


def to_frame(columns: Mapping[str, Column]) -> DataFrame:
    try:
        import pandas
    except ImportError:
        raise TurkseqError("to_pandas() needs pandas: pip install pandas") from None
    return pandas.DataFrame(
        {name: cells.to_pandas() if isinstance(cells, pa.Array) else cells for name, cells in columns.items()}
    )


def _flat(frame: DataFrame) -> DataFrame:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return (frame.reset_index(named) if named else frame).rename(columns=lambda name: str(name).strip())
