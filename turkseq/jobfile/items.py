"""Items from a table or a folder."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.text import MEGABYTE, read_text, some
from turkseq.jobfile.chat import messages_in
from turkseq.jobfile.media import SUFFIXES, Media, kind_by_name, unshowable
from turkseq.jobfile.spec import FieldKind, Item
from turkseq.tables.formats import text_column, trimmed
from turkseq.tables.table import Table

MOST_ITEMS = 5_000_000
_MOST_NOTES = 5


def folder_table(folder: Path, encoding: str | None) -> Table:
    """One row for each image, recording or text file, whose id is its path within the folder."""
    paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = [
        path.as_posix() for path in paths if not any(p.startswith((".", "__MACOSX")) for p in path.parts)
    ]
    kinds = {
        name: kind
        for name in names
        if (kind := kind_by_name(name)) != "text" or name.lower().endswith(".txt")
    }
    if not kinds:
        why = "".join(f", and turkseq cannot show {what} yet" for what in {*map(unshowable, names)} if what)
        raise InputError(f"{folder} holds no images, audio or .txt files{why}")
    kind = Counter(kinds.values()).most_common(1)[0][0]
    ids = [name for name in kinds if kinds[name] == kind]
    others = [name for name in names if kinds.get(name) != kind]
    notes = [f"{folder}: read the {kind} files, and not {some(others)}"] if others else []
    cells = [read_text(folder / name, MEGABYTE, encoding, notes) for name in ids] if kind == "text" else ids
    return Table(
        str(folder),
        {"id": text_column(ids), kind: trimmed(text_column(cells))},
        np.arange(len(ids)) + 1,
        notes[:_MOST_NOTES],
    )


def read_fields(
    table: Table, shown: Mapping[str, FieldKind], media: Media, base: Path, kept: Iterable[str] = ()
) -> list[dict[str, str]]:
    """Each row's shown columns, with local media checked and linked, and the `kept` ones as they are."""
    if len(table) > MOST_ITEMS:
        raise InputError(f"{table.name} has {len(table):,} rows; the limit is {MOST_ITEMS:,} items a job")
    table = table.reaching(shown)
    sources = {name: table.require(name) for name in shown}
    for column in sources.values():
        table.refuse_errors(column)
    if (empty := ~np.logical_or.reduce([table.filled(column) for column in sources.values()])).any():
        raise InputError(f"{table.where(int(empty.argmax()))}: there is nothing to show in {some(shown)}")
    renamed = {column: name for name, column in sources.items()}
    wanted = {*kept, *renamed}
    columns = {renamed.get(name, name): table.texts(name) for name in table.columns if name in wanted}
    columns |= {name: table.texts(column) for name, column in sources.items() if name not in columns}
    for name, kind in shown.items():
        if kind == "chat":
            _check_chats(table, name, columns[name])
        elif kind in SUFFIXES:
            columns[name], written = _linked(table, columns[name], kind, media, base), columns[name]
            written = ["" if cell.startswith("data:") else cell for cell in written]
            if any(written) and written != columns[name] and base != Path(table.name):
                columns.setdefault(f"{name}_file", written)  # so that an export still names the file
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _check_chats(table: Table, name: str, cells: list[str]) -> None:
    for row, cell in enumerate(cells):
        try:
            messages_in(cell)
        except InputError as error:
            raise InputError(f"{table.where(row)}: {name!r}: {error}") from error


def _linked(table: Table, cells: list[str], kind: FieldKind, media: Media, base: Path) -> list[str]:
    links = []
    for row, cell in enumerate(cells):
        try:
            links.append(cell and media.link(cell, base, kind))
        except (InputError, OSError) as error:
            raise InputError(
                str(error) if base == Path(table.name) else f"{table.where(row)}: {error}"
            ) from error
    return links


def content_id(fields: Mapping[str, str], shown: Iterable[str]) -> str:
    """Follows from what workers see, whatever the columns are called and however they are ordered."""
    cells = "\0".join([fields[name].lstrip() for name in sorted(shown, key=str.casefold)])
    content = unicodedata.normalize("NFC", cells).replace("\r\n", "\n").replace("\xa0", " ")
    # The letter keeps a spreadsheet from reading the hash as a number.
    return "i" + hashlib.sha256(content.encode()).hexdigest()[:15]


def content_ids(rows: Sequence[Mapping[str, str]], shown: Iterable[str]) -> list[str]:
    """Rows that differ only in hidden columns are numbered, so that each keeps its line in the results."""
    names = list(shown)
    ids = [content_id(row, names) for row in rows]
    if len(set(ids)) < len(ids):
        variants: dict[str, dict[tuple[str, ...], int]] = {}
        for position, row in enumerate(rows):
            seen = variants.setdefault(ids[position], {})
            if (number := seen.setdefault(tuple(row.values()), len(seen) + 1)) > 1:
                ids[position] += f"-{number}"
    return ids


def without_repeats(table: Table, items: list[Item]) -> list[Item]:
    """An item that repeats another is loaded once."""
    if len({item.id for item in items}) == len(items):
        return items
    first: dict[str, int] = {}
    repeats = np.array([first.setdefault(item.id, row) != row for row, item in enumerate(items)])
    for row in np.flatnonzero(repeats).tolist():
        item, earlier = items[row], first[items[row].id]
        if item != items[earlier]:
            shared = "the same item, with another answer" if item.gold else f"the id {item.id!r} too"
            raise InputError(f"{table.where(row)}: row {table.rows[earlier]} has {shared}")
    table.leave_out(repeats, "row", "that repeated an earlier item")
    return [items[row] for row in first.values()]
