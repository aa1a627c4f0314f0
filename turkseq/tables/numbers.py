"""Answers that are numbers."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.tables.classes import as_number
from turkseq.tables.table import Table

LARGEST = 10**8
NO_NUMBER = ("", "nan", "na", "n/a", "null", "none", "\\n")  # in lower case


def number_in(text: str) -> float:
    """NaN for anything else, such as 1,000, which is a thousand in one country and one in the next."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    number = as_number(text.replace(",", ".") if re.fullmatch(r"[-+]?\d+,(\d\d?|\d{4,})", text) else text)
    return number if abs(number) <= LARGEST else np.nan


def ratings(table: Table, column: str, joiner: str = "") -> tuple[NDArray[np.int64], list[str]]:
    """As `Table.codes`, for cells that `number_in` can read, and -1 for those that hold no answer."""
    codes, cells = table.codes(column)
    stated = np.array([cell.lower() not in NO_NUMBER for cell in cells], np.bool_)
    if (wrong := (stated & np.isnan(list(map(number_in, cells))))[codes]).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table.where(row)}: {column!r} is {some([cells[codes[row]]])}. A rating is a number such as "
            f"4 or -0.5, up to {LARGEST:,}"
        )
    indices = np.where(stated, stated.cumsum() - 1, -1)
    return indices[codes], [cell for cell, kept in zip(cells, stated, strict=True) if kept]
