"""What the columns of an item table are for: an id, or content."""

from turkseq.base.text import name_key
from turkseq.jobfile.keys import JobKeys
from turkseq.tables.items import is_prose, sample
from turkseq.tables.table import Table

ID = ("id", "task", "task_id", "item_id")
CONTENT = ("text", "image", "image_url", "audio", "audio_url")


def id_column(table: Table, keys: JobKeys) -> str | None:
    if keys.id_column:
        return table.require(keys.id_column)
    found = table.find(*ID)
    # A column called "task" may just as well hold the work itself.
    if found and name_key(found) == "task" and (len(table.columns) == 1 or is_prose(sample(table, found))):
        return None
    return found
