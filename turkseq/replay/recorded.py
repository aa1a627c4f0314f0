"""A recorded crowd, from a file or from Python values, with its names kept exactly as given."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.text import count
from turkseq.inference.votes import FloatArray, Votes
from turkseq.tables.formats import as_text
from turkseq.tables.frames import DataFrame, frame_table, is_frame, is_series, table_in, values_behind
from turkseq.tables.known import read_known
from turkseq.tables.layout import UNNAMED, Named
from turkseq.tables.table import Table
from turkseq.tables.tags import joined, split
from turkseq.tables.votes import VoteColumns, read_layouts, vote_files, votes_in

File = str | PathLike[str]
VoteSource = File | Sequence[File] | Iterable[Sequence[Hashable]] | DataFrame  # or (task, worker, label)s
AnswerSource = File | Mapping[Any, Any] | DataFrame  # or a Series: a label by task
Priors = Mapping[Any, Mapping[Any, float]] | DataFrame  # by task, a probability by class
TableSource = File | Sequence[Mapping[str, Any]] | Mapping[Any, str] | DataFrame  # or a text by task
PredictionSource = TableSource | Sequence[File] | Iterable[Sequence[Any]]  # or (task, model, label)s


class Answers(NamedTuple):
    name: str  # of their source, for messages
    by_row: dict[int, Any]  # as they were given, by the task's place in the record


@dataclass(frozen=True)
class Recorded:
    votes: Votes
    tasks: Sequence[Any]
    workers: Sequence[Any]
    classes: Sequence[Any]  # each different answer
    seconds: FloatArray | None = None
    notes: list[str] = field(default_factory=list)  # what was left out, and why
    columns_used: list[str] = field(default_factory=list)
    named: Named = UNNAMED
    test_answers: Mapping[Any, str] = field(default_factory=dict)  # of an export's own test questions

    @cached_property
    def ids(self) -> list[str]:
        """The tasks as a table has them. Ours need not be text."""
        return list(map(as_text, self.tasks))

    def with_tasks(self, ids: Sequence[str], source: object, table: Table, column: str | None) -> "Recorded":
        """With the tasks that another table names, even if nobody voted on them."""
        ours = set(self.ids)
        if ours.isdisjoint(ids):
            raise self.unrelated(table.name, ids[0])
        new = [name for name in ids if name not in ours]
        tasks = [*self.tasks, *(values_behind(new, source, table, column) if is_frame(source) else new)]
        return replace(self, tasks=tasks, votes=replace(self.votes, n_tasks=len(tasks)))

    def answers(self, source: AnswerSource, role: str) -> Answers:
        """Those for the record's tasks."""
        given: Any = source
        name = str(source) if _is_file(source) else role
        if _is_file(given) or is_frame(given):
            known = read_known(table_of(given, name), self.named, self.notes)
            tasks = dict(zip(self.ids, self.tasks, strict=True))
            given = {tasks.get(text, text): label for text, label in known.items()}
        by_task = dict(given.dropna().items() if is_series(given) else given)
        by_row = {row: by_task[task] for row, task in enumerate(self.tasks) if task in by_task}
        if by_task and not by_row:
            raise self.unrelated(name, next(iter(by_task)))
        if extra := len(by_task) - len(by_row):
            self.notes.append(f"{name}: left out {count(extra, 'task')} with no votes")
        return Answers(name, by_row)

    def unrelated(self, name: str, task: object) -> InputError:
        return InputError(
            f"{name}: none of its tasks, such as {task!r}, has votes, as {self.tasks[0]!r} does"
        )


def load(source: VoteSource, named: Named = UNNAMED, others: Iterable[object] = ()) -> Recorded:
    """The files among `others` are not taken for votes, even if they lie in a folder of votes."""
    if is_frame(source):
        return _from_frame(source, named)
    given: Any = [source] if _is_file(source) else source
    if not _are_files(given):
        record = _from_rows(_with_tags_as_sets(given) if named.kind == "tags" else given)
        return replace(record, named=named)
    return _from_tables(
        vote_files(map(Path, given), [Path(file) for file in others if _is_file(file)]), named
    )[0]


def prediction_sources(source: PredictionSource | None) -> list[TableSource]:
    given: Any = source
    if given is None:
        return []
    if _is_file(given) or is_frame(given):
        return [given]
    if _are_files(given := list(given)) or not given:
        return list(given)
    return [[_as_prediction(number, row) for number, row in enumerate(given, 1)]]


def table_of(source: TableSource, name: str) -> Path | Table:
    given: Any = source
    if _is_file(given):
        return Path(given)
    if isinstance(given, Mapping):
        given = [{"task": task, "text": text} for task, text in given.items()]
    if (table := table_in(name, given)) is None:
        raise InputError(f"{name} must be a file, a DataFrame or a list of dicts")
    return table


def _as_prediction(number: int, row: Any) -> Mapping[str, Any]:
    if isinstance(row, Mapping):
        return row
    if not isinstance(row, list | tuple) or len(row) not in (3, 4):
        raise InputError(
            f"prediction {number} is {row!r}, not (task, model, label) with or without a confidence"
        )
    return dict(zip(("task", "model", "label", "confidence"), row, strict=False))


def _from_tables(sources: list[Path] | Table, named: Named) -> tuple[Recorded, VoteColumns]:
    table = votes_in(read_layouts(sources, named), named)
    names = table.tasks, table.workers, table.classes
    votes = Votes(table.task, table.worker, table.label, *map(len, names))
    record = Recorded(votes, *names, table.seconds, table.notes, table.columns_used, named, table.known)
    return record, table.columns


def _from_frame(frame: DataFrame, named: Named) -> Recorded:
    """Read as a file is, but its ids and labels keep their types, so that results join back onto it."""
    table = frame_table("the votes", frame)
    record, columns = _from_tables(table, named)
    tasks = values_behind(record.tasks, frame, table, columns.task)
    own_tasks = dict(zip(record.tasks, tasks, strict=True))
    return replace(
        record,
        tasks=tasks,
        workers=values_behind(record.workers, frame, table, columns.worker),
        classes=values_behind(record.classes, frame, table, columns.label),
        test_answers={own_tasks[task]: label for task, label in record.test_answers.items()},
    )


def _from_rows(rows: Iterable[Sequence[Hashable]]) -> Recorded:
    tasks: dict[Hashable, int] = {}
    workers: dict[Hashable, int] = {}
    given: dict[tuple[int, int], Hashable] = {}
    number = 0
    for number, row in enumerate(rows, 1):
        if isinstance(row, str | Mapping) or len(row) != 3:
            raise InputError(f"vote {number} is {row!r}, not (task, worker, label)")
        task, worker, label = row
        if _is_blank(task) or _is_blank(worker):
            raise InputError(f"vote {number} has no task or no worker: {row!r}")
        if not _is_blank(label):
            given.setdefault(
                (tasks.setdefault(task, len(tasks)), workers.setdefault(worker, len(workers))), label
            )
    if not given:
        raise InputError("there are no votes")
    classes = sorted(
        set(given.values()), key=lambda name: (0, name) if isinstance(name, int | float) else (1, str(name))
    )
    index = {name: position for position, name in enumerate(classes)}
    task_index, worker_index = np.array(list(given), dtype=np.int64).T.copy()
    label_index = np.array([index[name] for name in given.values()], dtype=np.int64)
    votes = Votes(task_index, worker_index, label_index, len(tasks), len(workers), len(classes))
    left_out = number - len(given)
    notes = [f"left out {count(left_out, 'vote')} with no label, or repeated"] if left_out else []
    return Recorded(votes, list(tasks), list(workers), classes, None, notes)


def tags_in(label: Any) -> list[str]:
    """Those joined in a text, or the members of a collection."""
    is_collection = isinstance(label, Iterable) and not isinstance(label, str)
    return split(joined(map(as_text, label)) if is_collection else as_text(label))


def _with_tags_as_sets(rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    """Unlike an empty text, an empty set is an answer."""
    for row in rows:
        has_tags = isinstance(row, list | tuple) and len(row) == 3 and isinstance(row[2], Iterable)
        yield (*row[:2], frozenset(tags_in(row[2]))) if has_tags else row


def _is_blank(value: Hashable) -> bool:
    return value is None or value == "" or value != value  # NaN is unequal to itself


def _is_file(source: object) -> TypeGuard[File]:
    return isinstance(source, str | PathLike)


def _are_files(source: object) -> bool:
    return isinstance(source, Sequence) and bool(source) and all(map(_is_file, source))
