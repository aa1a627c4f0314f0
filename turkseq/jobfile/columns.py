"""What the columns of an item table are for: an id, or content."""

from collections.abc import Sequence

from turkseq.base.text import name_key
from turkseq.jobfile.keys import JobKeys
from turkseq.tables.table import Table

ID = ("id", "task", "task_id", "item_id")
CONTENT = ("text", "image", "image_url", "audio", "audio_url")
_SAMPLE = 1000


def id_column(table: Table, keys: JobKeys) -> str | None:
    if keys.id_column:
        return table.require(keys.id_column)
    found = table.find(*ID)
    # A column called "task" may just as well hold the work itself.
    if found and name_key(found) == "task" and (len(table.columns) == 1 or _is_prose(sample(table, found))):
        return None
    return found


def sample(table: Table, column: str) -> list[str]:
    filled = table.columns[column].filter(table.filled(column))
    cells: list[str] = filled[:: max(1, len(filled) // _SAMPLE)].to_pylist()
    return cells


def _is_prose(cells: Sequence[str]) -> bool:
    return 2 * sum(cell.count(" ") > 1 for cell in cells) > len(cells)
