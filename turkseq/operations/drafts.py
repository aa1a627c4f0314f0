"""A job in the making: an uploaded table, and what its owner has entered so far. Both wait in the state
folder until the job starts."""

import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import IO

import msgspec

from turkseq.base.clock import DAY
from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.base.text import some
from turkseq.jobfile.columns import CONTENT, ID
from turkseq.jobfile.shown import showable_columns
from turkseq.jobfile.spec import FieldKind
from turkseq.tables.output import replacing
from turkseq.tables.table import SUFFIXES, Table, read_table, unpacked_name

MOST_DRAFTS = 5  # a new one pushes out the oldest
_KEPT_SECONDS = DAY  # after its last change
_SAMPLE_CHARACTERS = 100
_ABOUT = "draft.json"


class Column(msgspec.Struct, frozen=True):
    name: str
    sample: str
    kind: FieldKind | None  # how to show it, if it is plainly there to be seen


class Draft(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    file_name: str  # as its owner knows it; never part of a path
    suffix: str
    rows: int = 0
    columns: tuple[Column, ...] = ()
    entries: dict[str, list[str]] = msgspec.field(default_factory=dict)  # the form, as it was last sent


def upload(settings: Settings, file_name: str, data: IO[bytes]) -> Draft:
    name = PureWindowsPath(file_name).name  # which splits at either slash
    draft = Draft(id=secrets.token_hex(8), file_name=name, suffix=_suffix_of(name))
    for oldest in drafts(settings)[MOST_DRAFTS - 1 :]:
        discard(settings, oldest)
    folder = _folder(settings, draft.id)
    for each in (settings.home, folder.parent, folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with _table_path(settings, draft).open("wb") as file:
            shutil.copyfileobj(data, file)
        table, kinds = showable_columns(table_of(settings, draft))
        columns = tuple(Column(name, _sample(table, name), kind) for name, kind in kinds.items())
        return _saved(settings, msgspec.structs.replace(draft, rows=len(table), columns=columns))
    except BaseException:
        discard(settings, draft)
        raise


def drafts(settings: Settings) -> list[Draft]:
    """The latest first. Those that have lain too long are deleted."""
    found = []
    for folder in _folder(settings, "").glob("*"):
        with suppress(FileNotFoundError, InputError):  # another request is making it, or has just deleted it
            if (changed := folder.stat().st_mtime) < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder)
            else:
                found.append((changed, draft_with(settings, folder.name)))
    return [draft for _, draft in sorted(found, key=lambda pair: -pair[0])]


def draft_with(settings: Settings, draft_id: str) -> Draft:
    if re.fullmatch("[0-9a-f]+", draft_id):
        with suppress(FileNotFoundError):
            return msgspec.json.decode((_folder(settings, draft_id) / _ABOUT).read_bytes(), type=Draft)
    raise InputError("that upload is gone: its job has started, or it was discarded or left for a day")


def save(settings: Settings, draft: Draft, entries: dict[str, list[str]]) -> Draft:
    return _saved(settings, msgspec.structs.replace(draft, entries=entries))


def discard(settings: Settings, draft: Draft) -> None:
    shutil.rmtree(_folder(settings, draft.id), ignore_errors=True)


def table_of(settings: Settings, draft: Draft) -> Table:
    """Its messages call it what its owner does."""
    path = _table_path(settings, draft)
    try:
        table = read_table(path, [*ID, *CONTENT], or_lines=True)
    except InputError as error:
        raise InputError(str(error).replace(str(path), draft.file_name)) from error
    notes = [note.replace(str(path), draft.file_name) for note in table.notes]
    return replace(table, name=draft.file_name, notes=notes)


def _sample(table: Table, column: str) -> str:
    cells = dict.fromkeys(
        cell[:_SAMPLE_CHARACTERS] for cell in table.columns[column][:100].to_pylist() if cell
    )
    text = " · ".join(list(cells)[:5])
    return text if len(text) < _SAMPLE_CHARACTERS else f"{text[:_SAMPLE_CHARACTERS]}…"


def _suffix_of(name: str) -> str:
    path = Path(name.lower())
    suffixes = dict.fromkeys([unpacked_name(path).suffix, path.suffix])
    if not all(suffix in SUFFIXES for suffix in suffixes):
        raise InputError(
            f"{some([name])} is not a table; choose a CSV, TSV, Excel, JSON Lines, Parquet or text file"
        )
    return "".join(suffixes)


def _saved(settings: Settings, draft: Draft) -> Draft:
    with replacing(_folder(settings, draft.id) / _ABOUT) as file:
        file.write(msgspec.json.encode(draft))
    return draft


def _table_path(settings: Settings, draft: Draft) -> Path:
    return _folder(settings, draft.id) / f"table{draft.suffix}"


def _folder(settings: Settings, draft_id: str) -> Path:
    return settings.home / "uploads" / draft_id
