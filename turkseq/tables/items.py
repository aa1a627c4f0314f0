"""The text of the items that were voted on, to learn from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.tables.known import task_columns
from turkseq.tables.layout import LABEL, TASK, TRUTH, Named
from turkseq.tables.table import Table, read_table

_SAMPLE = 1000


@dataclass(frozen=True)
class ItemTable:
    """One row for each task."""

    table: Table
    tasks: list[str]
    task_column: str | None  # None if several make the id together
    text_columns: list[str]
    embedding_column: str | None


def read_items(source: Path | Table, named: Named) -> ItemTable:
    """With no column `text`, it is in those of several words. A shorter one may well hold the answer."""
    table = read_table(source, [*named.task, *TASK, "text"], named.encoding)
    ids = task_columns(table, named, [])
    codes, tasks = table.ids(*ids)
    embedding = table.find("embedding")
    taken = {*ids, embedding, *table.find_all(*LABEL, *TRUTH, *filter(None, [named.label]))}
    others = [name for name in table.columns if name not in taken]
    texts = table.find_all("text") or [name for name in others if is_prose(sample(table, name))]
    if not (texts or embedding):
        raise InputError(f"{table.name} has no column 'text' to learn from; it has {some(table.columns, 12)}")
    if len(tasks) < len(table):
        if table.distinct(*ids, *texts) > len(tasks):
            raise InputError(f"{table.name}: rows with the same {some(ids)} differ in {some(texts)}")
        table = table.take(np.unique(codes, return_index=True)[1])
    return ItemTable(table, tasks, None if ids[1:] else ids[0], texts, embedding)


def sample(table: Table, column: str) -> list[str]:
    filled = table.columns[column].filter(table.filled(column))
    cells: list[str] = filled[:: max(1, len(filled) // _SAMPLE)].to_pylist()
    return cells


def is_prose(cells: list[str]) -> bool:
    return 2 * sum(cell.count(" ") > 1 for cell in cells) > len(cells)
