"""A job that came through a browser. It can reach no file, variable or address of the server's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.jobfile.keys import checked_keys
from turkseq.jobfile.media import Media, is_url
from turkseq.jobfile.reading import NO_FILE, JobFile, job_with
from turkseq.jobfile.spec import FieldKind
from turkseq.tables.table import Table

_HARMLESS = (
    *("name", "questions", "instructions", "id_column", "show", "languages", "side_by_side"),
    *("reward", "budget", "max_labels", "currency", "deadline", "learn"),
)


class _NoLocalFiles(Media):
    def link(self, cell: str, base: Path, kind: FieldKind) -> str:
        if is_url(cell) or cell.startswith("data:"):
            return super().link(cell, base, kind)
        raise InputError(
            f"{some([cell])} is not an https:// address, and an uploaded table cannot name files. To show "
            "files, download the job file, put it beside them, and use `turkseq add`"
        )


def uploaded_job(values: Mapping[str, Any], items: Table) -> JobFile:
    """From a job file's keys but `items`, and the table that stands for that one."""
    if others := [key for key in values if key not in _HARMLESS]:
        raise InputError(f"a job that comes through the console cannot have {some(others)}")
    keys = checked_keys(NO_FILE, {**values, "items": items.name})
    return job_with(NO_FILE, keys, [], {"items": items}, _NoLocalFiles([]))
