"""Writing tables: whole or not at all, in the format that the file's name asks for."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.tables.delimited import guard_formulas

# Text or numbers, as a list, a numpy array or what `picked` returns. None and NaN are empty cells.
Column: TypeAlias = Sequence[Any] | NDArray[Any] | pa.Array
Inputs = Iterable[Path | None]

STDOUT = Path("-")
DECIMALS = 6
_BATCH_ROWS = 50_000
_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_575, 32_767
_TERMINAL_CODES = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]"


def picked(names: Sequence[str], indices: NDArray[np.int64]) -> pa.Array:
    """The column `names[i] for i in indices`, empty where i is negative."""
    return pa.array(names, pa.string()).take(pa.array(indices, mask=indices < 0))


def write_table(
    path: Path,
    columns: Mapping[str, Column],
    *,
    inputs: Inputs = (),
    choices: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """CSV unless the suffix names another format. In a workbook, `choices` become drop-down lists."""
    table = pa.table({name: _as_arrow(column) for name, column in columns.items()})
    suffix = path.suffix.lower()
    with replacing(path, inputs) as file:
        if suffix == ".xlsx":
            _write_xlsx(file, table, choices or {})
        elif suffix == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(table, file)
        elif suffix == ".json":
            file.write(msgspec.json.encode(table.to_pylist()))
        elif suffix in (".jsonl", ".ndjson"):
            for batch in table.to_batches(_BATCH_ROWS):
                file.write(msgspec.json.Encoder().encode_lines(batch.to_pylist()))
        else:
            separator = "\t" if suffix == ".tsv" else ","
            _write_lines(file, [pa.array([name]) for name in columns], separator)
            for batch in table.to_batches(_BATCH_ROWS):
                _write_lines(file, batch.columns, separator)


def check_output(path: Path, inputs: Inputs = ()) -> None:
    """Refuse a place that cannot or must not be written. Call it before long work."""
    if path == STDOUT:
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as {path / 'results.csv'}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")
    if path.suffix.lower() in (".xls", ".xlsm", ".ods", ".gz", ".zip", ".db", ".sqlite", ".toml"):
        raise InputError(f"{path}: turkseq does not write {path.suffix} files; try .csv or .xlsx")
    if path.is_file() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"{path} is one of this command's inputs; write to another file")


@contextmanager
def replacing(path: Path, inputs: Inputs = ()) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    check_output(path, inputs)
    if path == STDOUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists() and (not path.is_file() or path.parts[:2] == ("/", "dev")):  # a pipe or /dev/stdout
        with path.open("ab") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".turkseq-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _as_arrow(column: Column) -> pa.Array:
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return pa.array(column.round(DECIMALS), mask=np.isnan(column))
    return column if isinstance(column, pa.Array) else pa.array(column)


def _write_lines(file: IO[bytes], columns: Sequence[pa.Array], separator: str) -> None:
    """Arrow's own CSV writer would quote every text cell, and is no quicker."""
    cells = [_quoted(c) if pa.types.is_string(c.type) else c.cast(pa.string()) for c in columns]
    lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
    if file.isatty():
        text = pc.replace_substring_regex(text, _TERMINAL_CODES, "\ufffd")
    file.write(text[0].as_buffer())
    file.write(b"\n")


def _quoted(cells: pa.Array) -> pa.Array:
    cells = guard_formulas(cells)
    # Any separator, since some spreadsheets split on semicolons whatever the file says.
    special = pc.match_substring_regex(cells, r'[",;\t\r\n]')
    if not special.true_count:
        return cells
    enclosed = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(special, enclosed, cells)


def _write_xlsx(file: IO[bytes], table: pa.Table, choices: Mapping[str, Sequence[str]]) -> None:
    import xlsxwriter

    if table.num_rows > _XLSX_ROWS:
        raise InputError(f"a workbook holds {_XLSX_ROWS:,} rows, and this has {table.num_rows:,}; write CSV")
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("turkseq")
        bold, as_text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
        wrapped = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        writers = []
        for index, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
            is_number = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)
            longest = 8 if is_number else pc.max(pc.utf8_length(cells.cast(pa.string()))).as_py() or 0
            if longest > _XLSX_CHARACTERS:
                raise InputError(f"{name!r} holds more text than fits a workbook's cell; write CSV")
            style = None if is_number else wrapped if longest > 70 else as_text
            sheet.set_column(index, index, min(max(longest, len(name), 8), 70) + 3, style)
            sheet.write_string(0, index, name, bold)
            writers.append(sheet.write_number if is_number else sheet.write_string)
            options = list(choices.get(name, ()))
            # A workbook joins the list with commas, in at most 255 characters.
            if options and len(",".join(options)) <= 255 and not set(',"=') & set("".join(options)):
                sheet.data_validation(
                    1, index, table.num_rows, index, {"validate": "list", "source": options}
                )
        sheet.freeze_panes(1, 0)
        rows = (
            row
            for batch in table.to_batches(_BATCH_ROWS)
            for row in zip(*(cells.to_pylist() for cells in batch.columns), strict=True)
        )
        for number, row in enumerate(rows, 1):
            for index, cell in enumerate(row):
                if cell is not None:
                    writers[index](number, index, cell)
