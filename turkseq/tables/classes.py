"""From what a cell says to the class that it names."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.tables.formats import as_text
from turkseq.tables.records import structure
from turkseq.tables.table import Table

MOST_CLASSES = 1000

_MARKUP = re.compile(r"<\?xml|<(\w+)[ >].*</\1>", re.DOTALL)
_MISSING = ("NA", "NaN", "nan", "NULL", "null", "\\N")


def values_in(cell: str, joiner: str, cells: Collection[str]) -> list[str] | None:
    """The values that an answer holds, kept apart, or None if it is a document or a drawing.

    A comma or semicolon may be part of a class, so it joins only values that are also among `cells`.
    """
    if (parsed := structure(cell)) is not None:
        if isinstance(parsed, dict) or any(isinstance(value, list | dict) for value in parsed):
            return None
        return list(dict.fromkeys(filter(None, (as_text(value).strip() for value in parsed))))
    if _MARKUP.match(cell) or re.match(r"""\[(['"]).*\1\s+\1.*\]$""", cell, re.DOTALL):
        return None
    for mark in (joiner, "|", ";", ","):
        parts = list(filter(None, map(str.strip, cell.split(mark))))
        by_form = (
            mark in ";," and not re.fullmatch(r"-?\d+,\d+", cell) and all(part in cells for part in parts)
        )
        if len(parts) > 1 and (by_form or mark not in ";,"):
            return list(dict.fromkeys(parts))
    return [cell] if cell else []


def values_by_cell(
    table: Table, column: str, joiner: str, classes: Collection[str] = ()
) -> tuple[NDArray[np.int64], list[list[str]]]:
    """As `Table.codes`, with the values that each distinct cell holds."""
    table.refuse_errors(column)
    codes, cells = table.codes(column)
    found, distinct = [], {*cells, *classes}
    for code, cell in enumerate(cells):
        values = [cell] if cell in classes else values_in(cell, joiner, distinct)
        if values is None:
            where = _first_with(table, column, codes, code)
            raise InputError(f"{where} holds {some([cell])}, which is structured data and not a class")
        found.append(values)
    return codes, found


def single_labels(table: Table, column: str, joiner: str = "|") -> tuple[NDArray[np.int64], list[str]]:
    """As `Table.codes`, for the one value in each cell, or -1. What is not one class is refused."""
    codes, cells = values_by_cell(table, column, joiner)
    labels: dict[str, int] = {}
    indices = []
    for code, values in enumerate(cells):
        if len(values) > 1:
            raise InputError(
                f"{_first_with(table, column, codes, code)} holds several values, {some(values)}. "
                "Such answers are tags, which `--kind tags` takes"
            )
        indices.append(labels.setdefault(values[0], len(labels)) if values else -1)
    return np.array(indices, np.int64)[codes], list(labels)


def _first_with(table: Table, column: str, codes: NDArray[np.int64], code: int) -> str:
    return f"{table.where(int((codes == code).argmax()))}: {column!r}"


def as_seen(name: str) -> str:
    """Without the differences that nobody means: a Mac's accents, a web page's spaces, full-width digits."""
    return unicodedata.normalize("NFKC" if name.isdecimal() else "NFC", name).replace("\xa0", " ")


def classes_among(labels: Sequence[str], name: str, notes: list[str]) -> tuple[list[str], list[int]]:
    """The classes, sorted with numbers by value, and each label's index among them."""
    spellings: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        same = re.sub(r"^(-?\d+)\.0$", r"\1", as_seen(label))  # a data frame writes 1.0 for 1
        spellings.setdefault(same, []).append(label)
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f"{name} has {len(spellings):,} different labels, such as {some(labels[-3:])}; "
            f"the limit is {MOST_CLASSES:,} classes"
        )
    groups = {group[0] if len(group) == 1 else same: group for same, group in spellings.items()}
    classes = sorted(groups, key=_by_value)
    if alike := [group for group in _by_spelling(classes).values() if len(group) > 1]:
        notes.append(f"{name}: {some(alike[0])} look alike, and count as different classes")
    if missing := [label for label in classes if label in _MISSING]:
        notes.append(f"{name}: {some(missing)} counts as a class. If it means no vote, empty those cells")
    index = {label: position for position, chosen in enumerate(classes) for label in groups[chosen]}
    return classes, [index[label] for label in labels]


def class_index(label: str, classes: Sequence[str]) -> int | None:
    """Spreadsheets turn true into TRUE and +1 into 1, so a label may be any spelling of just one class."""
    if label in classes:
        return classes.index(label)
    alike = _by_spelling(classes).get(_spelling(label), [])
    return classes.index(alike[0]) if len(alike) == 1 else None


def _by_spelling(classes: Iterable[str]) -> dict[object, list[str]]:
    groups: dict[object, list[str]] = {}
    for name in classes:
        groups.setdefault(_spelling(name), []).append(name)
    return groups


def _spelling(label: str) -> object:
    number = as_number(label)
    return (
        number if np.isfinite(number) else " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    )


def _by_value(label: str) -> tuple[float, str]:
    return (number if np.isfinite(number := as_number(label)) else np.inf), label


def as_number(text: str) -> float:
    """NaN for anything else."""
    try:
        return float(text)
    except ValueError:
        return np.nan
