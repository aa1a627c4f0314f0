"""A table of text in memory, and the one reader of users' files. Blank rows and titles are passed over."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.text import count, decode, name_key, read_bytes, some
from turkseq.tables import delimited, formats
from turkseq.tables.formats import MOST_BYTES, MOST_COLUMNS, columns_of, trimmed
from turkseq.tables.header import HEAD_ROWS, find_header, find_separator, has_header
from turkseq.tables.records import flattened, json_records, structure
from turkseq.tables.workbook import Sheet, read_sheets

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON_LINES = (".jsonl", ".ndjson")
_COMPRESSED = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".parquet", *_JSON_LINES, *_WORKBOOKS, *_COMPRESSED)

_ERROR_CELLS = pa.array(
    ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
)
_OPENS_AS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_ROUNDED = r"^\d(?:[.,]\d+[eE]|E)\+\d\d$"


@dataclass(frozen=True)
class Table:
    name: str  # what messages call it
    columns: dict[str, pa.Array]
    rows: NDArray[np.int64]  # the number of each row, as a spreadsheet shows it
    notes: list[str]  # what the user should know about how it was read
    concealed: set[str] = field(default_factory=set)  # the columns that a workbook hides

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, *names: str) -> str | None:
        """The column that goes by the first of these names, whatever its case, spaces and underscores."""
        by_key = {name_key(column): column for column in reversed(self.columns)}
        found = (name if name in self.columns else by_key.get(name_key(name)) for name in names)
        return next(filter(None, found), None)

    def find_all(self, *names: str) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.find, names))))

    def require(self, *names: str) -> str:
        if (column := self.find(*names)) is None:
            raise InputError(f"{self.name} has no column {names[0]!r}; it has {some(self.columns, 12)}")
        return column

    def texts(self, column: str) -> list[str]:
        texts: list[str] = self.columns[column].to_pylist()
        return texts

    def codes(self, column: str) -> tuple[NDArray[np.int64], list[str]]:
        """Each row's index into the column's distinct values, which are in order of appearance."""
        encoded = self.columns[column].dictionary_encode()
        return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()

    def ids(self, *columns: str) -> tuple[NDArray[np.int64], list[str]]:
        """As `codes`, for the ids that these columns make together. Blank and spoilt ones are refused."""
        column = " | ".join(columns)
        if len(columns) > 1:
            joined = pc.binary_join_element_wise(*map(self.columns.get, columns), " | ")
            return self.adding({column: joined}).ids(column)
        self.refuse_blanks(column)
        encoded = self.columns[column].dictionary_encode()
        if spoilt := _spoilt_id(encoded.dictionary):
            row = pc.index(self.columns[column], spoilt[0]).as_py()
            raise InputError(
                f"{self.where(row)}: a spreadsheet or data frame has changed the ids in {column!r}: "
                f"{' '.join(spoilt)}. Export the file again with that column as text"
            )
        return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()

    def distinct(self, *columns: str) -> int:
        """How many different values these columns have, taken together."""
        combined = np.zeros(len(self), np.int64)
        for column in columns:
            codes = self.columns[column].dictionary_encode().indices.to_numpy()
            combined = (
                pa.array(combined << 32 | codes).dictionary_encode().indices.to_numpy().astype(np.int64)
            )
        return int(combined.max(initial=-1)) + 1

    def filled(self, column: str) -> NDArray[np.bool_]:
        return _filled(self.columns[column])

    def holds(self, column: str | None, *values: str) -> NDArray[np.bool_]:
        """The rows whose cell is one of these lower-case words, in any case. None if there is no column."""
        if column is None:
            return np.zeros(len(self), bool)
        return _as_mask(pc.is_in(pc.utf8_lower(self.columns[column]), pa.array(values)))

    def sample(self, column: str) -> str:
        """A few of the column's values, for a message."""
        values = pc.unique(self.columns[column].filter(self.filled(column))[:1000])[:3].to_pylist()
        return ", ".join(repr(value if len(value) <= 30 else f"{value[:27]}...") for value in values)

    def refuse_blanks(self, column: str) -> None:
        if not (filled := self.filled(column)).all():
            raise InputError(f"{self.where(int(filled.argmin()))}: {column!r} is empty")

    def refuse_errors(self, column: str) -> None:
        if (errors := _as_mask(pc.is_in(self.columns[column], _ERROR_CELLS))).any():
            row = int(errors.argmax())
            raise InputError(
                f"{self.where(row)}: {column!r} is {self.columns[column][row]}, a formula's error"
            )

    def adding(self, columns: Mapping[str, pa.Array]) -> "Table":
        return replace(self, columns={**self.columns, **columns})

    def renaming(self, column: str, name: str) -> "Table":
        return replace(
            self, columns={name if old == column else old: self.columns[old] for old in self.columns}
        )

    def without(self, unwanted: Collection[str]) -> "Table":
        return replace(
            self, columns={name: cells for name, cells in self.columns.items() if name not in unwanted}
        )

    def inside(self, column: str) -> dict[str, pa.Array]:
        """The fields of a column of objects, under dotted names. Any other column has none."""
        if not pc.starts_with(self.columns[column], "{").true_count:
            return {}
        objects = [structure(cell or "{}") for cell in self.texts(column)]
        if not all(isinstance(value, dict) for value in objects):
            return {}
        fields = columns_of(flattened(value, f"{column}.") for value in objects)
        return {name: trimmed(cells) for name, cells in fields.items()}

    def reaching(self, names: Iterable[str]) -> "Table":
        """The table with a column for each of these names that is a nested field, such as data.text."""
        absent = [name for name in names if not self.find(name)]
        parents = self.find_all(*(name.partition(".")[0] for name in absent))
        wanted = set(map(name_key, absent))
        fields = (field for parent in parents for field in self.inside(parent).items())
        return self.adding({name: cells for name, cells in fields if name_key(name) in wanted})

    def take(self, positions: NDArray[np.int64]) -> "Table":
        columns = {name: cells.take(positions) for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[positions])

    def only(self, keep: NDArray[np.bool_]) -> "Table":
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def leave_out(self, unwanted: NDArray[np.bool_], noun: str, why: str) -> "Table":
        """The table without these rows, which a note accounts for."""
        if unwanted.any():
            what = f"{count(int(unwanted.sum()), noun)} {why}"
            self.notes.append(
                f"{self.name}: left out {what}; the first is row {self.rows[unwanted.argmax()]}"
            )
        return self.only(~unwanted)

    def where(self, position: int) -> str:
        return f"{self.name}, row {self.rows[position]}"


def read_table(
    path: Path | Table, expected: Collection[str] = (), encoding: str | None = None, *, or_lines: bool = False
) -> Table:
    """Read CSV, TSV, JSON, a workbook or Parquet. `expected` column names help to find the header.

    With `or_lines`, a .txt file that has no header is a column `text` of its lines. A table that came
    from Python stands in for a file.
    """
    if isinstance(path, Table):
        return path
    name, keys = str(path), set(map(name_key, expected))
    suffix = unpacked_name(path).suffix.lower()
    notes: list[str] = []
    if suffix in _WORKBOOKS:
        table = _from_workbook(name, read_sheets(name, _unpacked(path)), keys)
    elif suffix == ".parquet":
        table = from_columns(name, formats.read_parquet(name, _unpacked(path)))
    elif _OPENS_AS_JSON.match(text := _text(path, encoding, notes)) or suffix in (".json", *_JSON_LINES):
        records = json_records(name, text, keys, notes, lines=suffix in _JSON_LINES)
        table = from_columns(name, columns_of(records))
    elif or_lines and suffix == ".txt" and not has_header(text, keys):
        table = from_columns(name, {"text": pa.array(re.split(r"\r\n?|\n", text), pa.string())})
    else:
        separator, header = find_separator(text, keys)
        if header.width > MOST_COLUMNS:
            raise InputError(f"{name} has more than the limit of {MOST_COLUMNS:,} columns")
        columns = delimited.split_columns(name, text, separator, header.width, notes)
        del text
        columns = list(map(delimited.unguard_formulas, columns))
        table = _from_grid(name, Sheet(columns, np.arange(len(columns[0])) + 1, set()), header.position)
    if not len(table):
        raise InputError(f"{name} has no rows of data")
    return replace(table, notes=[*notes, *table.notes])


def from_columns(name: str, columns: Mapping[str, pa.Array]) -> Table:
    """A table of columns of text, from anywhere."""
    merged: dict[str, pa.Array] = {}
    spelling: dict[str, str] = {}
    for column, untrimmed in columns.items():
        cells = trimmed(untrimmed)
        # Records from different sources may spell one key differently.
        first = spelling.setdefault(name_key(column), column.strip())
        if first in merged and not (_filled(merged[first]) & _filled(cells)).any():
            merged[first] = pc.if_else(_filled(cells), cells, merged[first])
        else:
            merged[column.strip()] = cells
    rows = np.arange(max(map(len, merged.values()), default=0)) + 1
    return _without_blank_rows(Table(name, merged, rows, []))


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def _unpacked(path: Path) -> bytes:
    data = read_bytes(path, MOST_BYTES)
    if (library := _COMPRESSED.get(path.suffix.lower())) is None:
        return data
    try:
        unpacked: bytes = library.open(io.BytesIO(data)).read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} cannot be unpacked: {error}") from error
    formats.check_unpacked(str(path), len(unpacked))
    return unpacked


def _text(path: Path, encoding: str | None, notes: list[str]) -> str:
    data = _unpacked(path)
    if data.startswith((b"PK\x03\x04", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xd0\xcf\x11\xe0", b"PAR1\x15")):
        raise InputError(
            f"{path} is an archive, a workbook or Parquet, and not text. Unpack it, or give it its own suffix"
        )
    return decode(data, str(path), encoding, notes)


def _from_workbook(name: str, sheets: dict[str, Sheet], keys: set[str]) -> Table:
    if not sheets:
        raise InputError(f"{name} has no rows of data")
    headers = {
        title: find_header(list(zip(*(c[:HEAD_ROWS].to_pylist() for c in sheet.columns), strict=True)), keys)
        for title, sheet in sheets.items()
    }
    named = any(header.named for header in headers.values())
    best = max(sheets, key=lambda title: headers[title].named if named else len(sheets[title].rows))
    table = _from_grid(name, sheets[best], headers[best].position)
    if len(sheets) > 1:
        table.notes.append(f"{name}: read the sheet {best!r}, and not {some(s for s in sheets if s != best)}")
    return table


def _from_grid(name: str, sheet: Sheet, header: int) -> Table:
    columns, header_row, rows = sheet.columns, sheet.rows[header], sheet.rows[header + 1 :]
    for position in range(len(columns)):  # in place, to hold one copy of the text
        columns[position] = trimmed(columns[position])
    names = [" ".join(cells[header].as_py().split()) for cells in columns]
    titles = [title for cells in columns for title in cells[:header].to_pylist() if title]
    body = [cells[header + 1 :] for cells in columns]
    last_named = max((position for position, column in enumerate(names) if column), default=-1)
    for cells in body[last_named + 1 :]:
        if (filled := _filled(cells)).any():
            raise InputError(
                f"{name}, row {rows[filled.argmax()]} has more cells than the header in row {header_row}, "
                f"{some(filter(None, names), 12)}. Name every column, and put quotes around a cell that "
                "holds the separator"
            )
    # Files joined end to end repeat their header.
    surplus = _as_mask(reduce(pc.and_, map(pc.equal, body, names))) & (last_named > 0)
    # Dashes under the header are a rule, or say that the columns have no units.
    surplus[:1] |= last_named > 0 and all(set(cell) <= {"-"} for c in body for cell in c[:1].to_pylist())
    for position, cells in enumerate(body):
        # An unnamed column is dropped only if it is a margin, or the row numbers that pandas and R write.
        nothing = r"^\d*$" if position == 0 else "^$"
        if not names[position] and pc.match_substring_regex(cells, nothing).false_count:
            names[position] = f"column {position + 1}"
    if twice := [column for column, times in Counter(filter(None, names)).items() if times > 1]:
        raise InputError(f"{name}, row {header_row}: the header names {some(twice)} more than once")
    notes = [f"{name}: the header is row {header_row}; passed over {some(titles, 2)}"] if titles else []
    named = {column: cells for column, cells in zip(names, body, strict=True) if column}
    concealed = {column for position, column in enumerate(names) if position in sheet.hidden}
    return _without_blank_rows(Table(name, named, rows, notes, concealed).only(~surplus))


def _without_blank_rows(table: Table) -> Table:
    return table.only(reduce(np.logical_or, map(table.filled, table.columns), np.zeros(len(table), bool)))


def _spoilt_id(ids: pa.Array) -> tuple[str, str] | None:
    """An id that was taken for a number or a formula, and what shows it."""
    if errors := ids.filter(pc.is_in(ids, _ERROR_CELLS)):
        return errors[0].as_py(), "is a formula's error"
    signed = ids.filter(pc.match_substring(ids, "+"))  # far quicker to find than the pattern
    if rounded := signed.filter(pc.match_substring_regex(signed, _ROUNDED)):
        return rounded[0].as_py(), "is in exponent form, which drops digits"
    whole = pc.utf8_slice_codeunits(ids.filter(pc.ends_with(ids, ".0")), 0, -2)
    if whole and not pc.match_substring_regex(ids, r"^\d+\.\d*[1-9]$").true_count:  # 1.0 may precede 1.1
        twins = whole.filter(pc.and_(pc.is_in(whole, ids), pc.utf8_is_decimal(whole)))
        return (f"{twins[0]}.0", f"is also there as {twins[0]}") if twins else None
    return None


def _filled(cells: pa.Array) -> NDArray[np.bool_]:
    filled: NDArray[np.bool_] = pc.binary_length(cells).to_numpy() > 0
    return filled


def _as_mask(truths: pa.Array) -> NDArray[np.bool_]:
    mask: NDArray[np.bool_] = truths.to_numpy(zero_copy_only=False)
    return mask
