"""Answers that hold any number of tags."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.tables.classes import values_by_cell
from turkseq.tables.table import Table

BAR = "|"
NONE, NOT_ASKED = "(none)", "(not asked)"  # an empty cell could mean either


def joined(tags: Iterable[str]) -> str:
    """One spelling for each set of tags."""
    tags = sorted(set(tags))
    if barred := [tag for tag in tags if BAR in tag]:
        raise InputError(f"the tag {barred[0]!r} has a bar in it, which would make it two")
    return BAR.join(tags)


def split(label: str) -> list[str]:
    return list(filter(None, map(str.strip, label.split(BAR))))


def tag_sets(table: Table, column: str, joiner: str = BAR) -> tuple[NDArray[np.int64], list[str]]:
    """As `Table.codes`, for each cell's tags, joined. An empty cell has none, unless others say NONE."""
    codes, cells = values_by_cell(table, column, joiner)
    if not any(cell.startswith("[") or joiner in cell for cell in table.codes(column)[1]):
        _refuse_other_joiners({tag for tags in cells for tag in tags}, f"{table.name}: {column!r}")
    sets: dict[str, int] = {}
    no_answer = [[NOT_ASKED], []] if [NONE] in cells else [[NOT_ASKED]]
    indices = [
        -1 if tags in no_answer else sets.setdefault(joined(set(tags) - {NONE}), len(sets)) for tags in cells
    ]
    return np.array(indices, np.int64)[codes], list(sets)


def _refuse_other_joiners(tags: set[str], where: str) -> None:
    parts = {tag: set(filter(None, map(str.strip, re.split("[;,]", tag)))) for tag in sorted(tags)}
    uses = Counter(part for own in parts.values() for part in own)
    for tag, own in parts.items():
        if own != {tag} and any(uses[part] > 1 for part in own):
            raise InputError(
                f"{where} holds {some([tag])}, which may be one tag or several. Join tags by a bar"
            )
