"""Votes from users' files, whichever tool wrote them, as one set of arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.text import count, some
from turkseq.tables.cells import READERS
from turkseq.tables.classes import (
    as_number,
    as_seen,
    classes_among,
    values_in,
)
from turkseq.tables.layout import (
    LABEL,
    SECONDS,
    TASK,
    UNNAMED,
    WORKER,
    Layout,
    Named,
    offer,
    question,
    task_columns,
    worker_column,
)
from turkseq.tables.table import SUFFIXES, Table, read_table, unpacked_name
from turkseq.tables.tools import recognise

Coded = tuple[NDArray[np.int64], list[str]]  # an index for each vote, and the names that they point to


class Form(Protocol):
    """A job's questions, which know their own answers."""

    def columns(self, layout: Layout) -> dict[str, str]:
        """Those that hold answers, by the names that the table gives their questions."""

    def labels(self, layout: Layout) -> NDArray[np.int64]:
        """(rows, questions), negative where there is no answer."""


class VoteColumns(NamedTuple):
    """The one column that each came from. None where it came from several, or from a file's name."""

    task: str | None = None
    worker: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class VoteTable:
    """One vote for each (task, worker), in the files' order, as indices into the three lists."""

    task: NDArray[np.int64]
    worker: NDArray[np.int64]
    label: NDArray[np.int64]  # read by a form, it is (votes, questions) and there are no classes
    tasks: list[str]
    workers: list[str]
    classes: list[str]  # sorted, numbers by value
    seconds: NDArray[np.float64] | None  # NaN where the file gives none
    notes: list[str]  # what was left out, and why
    columns_used: list[str] = field(default_factory=list)  # a sentence for each kind of file
    known: dict[str, str] = field(default_factory=dict)  # the labels of the exports' own test questions
    columns: VoteColumns = field(default_factory=VoteColumns)  # of the first table

    def __len__(self) -> int:
        return len(self.task)


@dataclass(frozen=True)
class _Part:
    """One file's votes."""

    rows: Table  # with no columns, since the text is most of the memory
    task: Coded
    worker: Coded | None
    label: Coded
    seconds: NDArray[np.float64] | None
    known: dict[str, str]
    columns_used: str
    columns: VoteColumns


def read_votes(*paths: Path, named: Named = UNNAMED) -> VoteTable:
    return votes_in(read_layouts(paths, named), named)


def vote_files(paths: Iterable[Path], apart_from: Iterable[Path | None] = ()) -> list[Path]:
    """A folder stands for the tables in it."""
    files, others = [], {path.resolve() for path in apart_from if path}
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = (file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~$")))
        tables = [file for file in inside if file.suffix.lower() in SUFFIXES and file.resolve() not in others]
        if not tables:
            raise InputError(f"{path} holds no table of votes")
        files += tables
    return list(dict.fromkeys(files))


def read_layouts(sources: Iterable[Path] | Table, named: Named) -> Iterator[Layout]:
    expected = [*named.columns, *TASK, *WORKER, *LABEL]
    tables = [sources] if isinstance(sources, Table) else vote_files(sources)
    return (recognise(read_table(table, expected, named.encoding), named) for table in tables)


def votes_in(layouts: Iterable[Layout], named: Named, form: Form | None = None) -> VoteTable:
    """With no `form`, there is one question, whose classes are the labels that the tables hold."""
    layouts = list(layouts)
    several = len(layouts) > 1
    parts = [_part(layouts.pop(0), named, form, several) for _ in range(len(layouts))]
    name = count(len(parts), "file") if several else parts[0].rows.name
    if not any(len(part.rows) for part in parts):
        raise InputError(f"{name}: there are no votes, since every row has no label or is left out")
    notes: list[str] = []
    task, tasks = _joined([part.task for part in parts])
    worker, workers = _workers(parts, task, named, notes)
    if form:
        label, classes = np.concatenate([part.label[0] for part in parts]), list[str]()
    else:
        label, labels = _joined([part.label for part in parts])
        classes, indices = (
            classes_among(labels, name, notes) if named.kind == "choice" else (labels, range(len(labels)))
        )
        label = np.array(indices, np.int64)[label]
    seconds = _joined_seconds(parts)
    if (repeated := repeats(task, worker)).any():
        _account_for_repeats(parts, repeated, named)
        task, worker, label = task[~repeated], worker[~repeated], label[~repeated]
        seconds = None if seconds is None else seconds[~repeated]
    if len(tasks) == len(task) and len(workers) > 1 and not (named.task or named.in_job_file):
        notes.append(f"{name}: no task has two votes. If some should, name their column with --task")
    notes = [*(note for part in parts for note in part.rows.notes), *notes]
    known = {task: answer for part in parts for task, answer in part.known.items()}
    return VoteTable(
        task,
        worker,
        label,
        tasks,
        workers,
        classes,
        seconds,
        notes,
        _columns_used(parts),
        known,
        parts[0].columns,
    )


def _part(layout: Layout, named: Named, form: Form | None, one_of_several: bool) -> _Part:
    worker = worker_column(layout, named)
    columns = form.columns(layout) if form else dict([question(layout, named)])
    asked, answers = next(iter(columns.items()))
    task = task_columns(layout, named, worker, answers)
    table = layout.table
    if worker is None and (not one_of_several or table.distinct(*task) <= len(table) / 2):
        problem = "it has no column 'worker'. Give a file for each person, or name the column of who voted"
        others = [name for name in table.columns if name not in (*task, answers)]
        offer(table, named, "worker", problem, others)
    if form:
        codes, labels = form.labels(layout), list[str]()
    else:
        codes, labels = READERS[named.kind](table, answers, layout.joiner)
    if (blank := (codes.max(axis=1) if form else codes) < 0).any():
        table, codes = table.leave_out(blank, "row", "with no label"), codes[~blank]
    tasks = table.ids(*task)
    who = f"the worker from {worker!r}" if worker else "the worker from the file's name"
    how = f"the task from {some(task)}, {who}, the label from {some(columns, len(columns))}"
    return _Part(
        rows=replace(table, columns={}),
        task=tasks,
        worker=table.ids(worker) if worker else None,
        label=(codes, labels),
        seconds=_seconds(table, layout.seconds or table.find(*SECONDS)),
        known={}
        if named.kind == "tags"
        else _test_answers(table, layout.known.get(asked), tasks, layout.joiner),
        columns_used=f" as {layout.format}: {how}" if layout.format else f": {how}",
        columns=VoteColumns(None if task[1:] else task[0], worker, None if named.kind == "tags" else answers),
    )


def _test_answers(table: Table, column: str | None, tasks: Coded, joiner: str) -> dict[str, str]:
    """A test question that accepts several answers has no known one."""
    if column is None:
        return {}
    filled = table.filled(column)
    cells = dict(
        zip(tasks[0][filled].tolist(), table.columns[column].filter(filled).to_pylist(), strict=True)
    )
    accepted = {tasks[1][task]: values_in(cell, joiner, ()) or [] for task, cell in cells.items()}
    return {task: values[0] for task, values in accepted.items() if len(values) == 1}


def _workers(parts: list[_Part], task: NDArray[np.int64], named: Named, notes: list[str]) -> Coded:
    stated = [part.worker for part in parts if part.worker]
    if not stated:
        return _file_names(parts)
    if len(stated) < len(parts):
        without, with_one = (
            next(p.rows.name for p in parts if bool(p.worker) == has) for has in (False, True)
        )
        raise InputError(f"{without} has no column 'worker', and {with_one} has. Give only files of votes")
    worker, workers = _joined(stated)
    # People who each ran a tool under its default account, or whose items name an author.
    n_tasks = task.max() + 1
    overlap = sum(len(part.task[1]) for part in parts) > n_tasks
    if parts[1:] and overlap and not named.worker and len(np.unique(task << 32 | worker)) == n_tasks:
        notes.append("the files name the same worker for each task, so each file counts as one person")
        return _file_names(parts)
    return worker, workers


def _file_names(parts: list[_Part]) -> Coded:
    paths = [Path(part.rows.name) for part in parts]
    names = [unpacked_name(path).stem for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    people = zip(parts, names, strict=True)
    return _joined([(np.zeros(len(part.rows), np.int64), [name]) for part, name in people if len(part.rows)])


def _joined(columns: list[Coded]) -> Coded:
    """One list of names for all, in which spellings that nobody can tell apart are one."""
    if len(columns) == 1 and all(map(str.isascii, columns[0][1])):
        return columns[0]
    index: dict[str, tuple[int, str]] = {}
    parts = [
        np.array([index.setdefault(as_seen(name), (len(index), name))[0] for name in names], np.int64)[codes]
        for codes, names in columns
    ]
    return np.concatenate(parts), [name for _, name in index.values()]


def _account_for_repeats(parts: list[_Part], repeated: NDArray[np.bool_], named: Named) -> None:
    if len(parts) == 1 and repeated.mean() > 0.5 and not (named.task or named.in_job_file):
        raise InputError(
            f"Read {parts[0].rows.name}{parts[0].columns_used}. But then most rows repeat a worker's vote on "
            "a task. Name the column that tells tasks apart, or confirm this one, with --task"
        )
    ends = np.cumsum([len(part.rows) for part in parts])
    for part, own in zip(parts, np.split(repeated, ends[:-1]), strict=True):
        part.rows.leave_out(own, "vote", "by a worker who had already voted on that task")


def _columns_used(parts: list[_Part]) -> list[str]:
    files: dict[str, list[str]] = {}
    for part in parts:
        files.setdefault(part.columns_used, []).append(part.rows.name)
    return [
        f"Read {names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''}{how}."
        for how, names in files.items()
    ]


def repeats(task: NDArray[np.int64], worker: NDArray[np.int64]) -> NDArray[np.bool_]:
    """A plain sort finds the few pairs to look at, and is several times quicker than a stable one."""
    pairs = task << 32 | worker
    ordered = np.sort(pairs)
    repeated = np.isin(task, ordered[1:][ordered[1:] == ordered[:-1]] >> 32, kind="table")
    suspects = np.flatnonzero(repeated)
    repeated[suspects[np.unique(pairs[suspects], return_index=True)[1]]] = False
    return repeated


def _seconds(table: Table, column: str | None) -> NDArray[np.float64] | None:
    if column is None:
        return None
    codes, texts = table.codes(column)
    seconds = np.array([as_number(text.replace(",", ".")) for text in texts])
    return np.where(np.isfinite(seconds) & (seconds >= 0), seconds, np.nan)[codes]


def _joined_seconds(parts: list[_Part]) -> NDArray[np.float64] | None:
    if all(part.seconds is None for part in parts):
        return None
    return np.concatenate([np.full(len(p.rows), np.nan) if p.seconds is None else p.seconds for p in parts])
