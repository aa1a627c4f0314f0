"""Reading an expert's sheet back. All of its answers are stored, or none."""

import shlex
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from pathlib import Path

from turkseq.base.errors import InputError
from turkseq.base.text import count, some
from turkseq.inference.votes import IntArray
from turkseq.results.evidence import Evidence, reading
from turkseq.results.marks import MARK_COLUMN, REVIEW, Mark, mark_of, parse_mark
from turkseq.results.sheets import is_page, saved_by
from turkseq.store.expert import (
    Audit,
    answer_audit,
    audits_of,
    checks_of,
    ids_by_task,
    set_known,
    tasks_by_id,
)
from turkseq.store.jobs import Job
from turkseq.store.store import Store
from turkseq.tables.classes import class_indices
from turkseq.tables.known import answer_column, task_columns
from turkseq.tables.layout import LABEL, TASK, TRUTH, UNNAMED
from turkseq.tables.table import Table, read_table

_NOT_BLIND = ("crowd_label", "stop_reason")  # columns of a review sheet and of an export
_SPREADSHEET_DIGITS = 15


@dataclass(frozen=True)
class Effect:
    answers: int
    new: int
    overruled: int  # labels that the answers replaced
    others_changed: int  # labels that moved because workers were judged anew


@dataclass(frozen=True)
class _Sheet:
    table: Table  # its answered rows
    audit: Audit | None  # the one that its marks name
    marked: bool
    answers: dict[int, int]


def take_review(store: Store, name: str, path: Path) -> Effect:
    with reading(store, name) as before:
        sheet = _read(store, before.job, path, "review")
        labels = before.labels[:, 0]
    set_known(store, before.job.id, sheet.answers, "review")
    return _effect(store, before, labels, sheet)


def take_audit(store: Store, name: str, path: Path) -> tuple[Effect, Audit]:
    with reading(store, name) as before:
        sheet = _read(store, before.job, path, "audit")
        audit = _audit_for(store, before.job, sheet)
        labels = before.labels[:, 0]
    with store.transaction():
        # Only what is news, so that reading a sheet again does not undo a later review.
        news = answer_audit(store, audit, sheet.answers, blind=sheet.marked)
        set_known(store, before.job.id, news, "audit")
    return _effect(store, before, labels, sheet), audit


def _effect(store: Store, before: Evidence, labels: IntArray, sheet: _Sheet) -> Effect:
    with reading(store, before.job.name) as after:
        moved = (after.labels[:, 0][: len(labels)] != labels) & before.labelled
    tasks = list(sheet.answers)
    new, overruled = int((after.known[tasks] != before.known[tasks]).sum()), int(moved[tasks].sum())
    return Effect(len(tasks), new, overruled, int(moved.sum()) - overruled)


def _read(store: Store, job: Job, path: Path, command: str) -> _Sheet:
    if is_page(path):
        raise InputError(
            f"{path} is the page to answer in a browser. Read the file that its Save button writes, "
            f"{saved_by(path).name}"
        )
    table = read_table(path, [*TASK, *TRUTH, *LABEL, MARK_COLUMN])
    marks = _marks(table)
    audit = _audit_named(store, job, path, [mark for mark, _ in marks.values()], command)
    label_column = answer_column(table)
    (task_column,) = task_columns(table, UNNAMED, label_column)
    labels = class_indices(table, label_column, job.spec.classes)
    table, labels = table.only(labels >= 0), labels[labels >= 0]
    if not len(table):
        raise InputError(f"{path} has no answers: its {label_column!r} column is empty")
    table.refuse_blanks(task_column)
    tasks = _tasks(store, job, table, task_column, {row: task for row, (_, task) in marks.items()})
    answers: dict[int, int] = {}
    for position, (task, label) in enumerate(zip(tasks, labels.tolist(), strict=True)):
        if answers.setdefault(task, label) != label:
            raise InputError(
                f"{table.where(position)}: task {table.texts(task_column)[position]!r} is "
                f"{job.spec.classes[label]!r} here and {job.spec.classes[answers[task]]!r} further up"
            )
    return _Sheet(table, audit, bool(marks), answers)


def _marks(table: Table) -> dict[int, tuple[Mark, int]]:
    """By row number. A row that was added by hand has none."""
    marks = {}
    cells = table.texts(column) if (column := table.find(MARK_COLUMN)) else []
    for position, cell in enumerate(cells):
        if parsed := parse_mark(cell):
            marks[int(table.rows[position])] = parsed
        elif cell:
            raise InputError(f"{table.where(position)}: {MARK_COLUMN!r} has been changed to {some([cell])}")
    return marks


def _audit_named(store: Store, job: Job, path: Path, marks: list[Mark], command: str) -> Audit | None:
    """Refuses the sheets of another job, of the other command, and of several samples at once."""
    own = {mark_of(store, job, audit).key: audit for audit in [None, *audits_of(store, job.id)]}
    for mark in dict.fromkeys(marks):
        reader = "review" if mark.sample == REVIEW else "audit"
        if mark.key not in own and mark.job == job.name:
            raise InputError(
                f"{path} was handed out from another state folder, or after the backup that this one was "
                f"restored from. To use its answers all the same, delete its {MARK_COLUMN!r} column and "
                "read it with `turkseq review`"
            )
        if mark.key != marks[0].key:
            raise InputError(f"{path} joins the sheets {marks[0]} and {mark}; read each on its own")
        if mark.key not in own or reader != command:
            right_command = shlex.join(["turkseq", reader, mark.job, "--answers", str(path)])
            raise InputError(
                f"{path} is the {reader} sheet of job {mark.job!r}. Read it with: {right_command}"
            )
    return own[marks[0].key] if marks else None


def _tasks(store: Store, job: Job, table: Table, column: str, marked: dict[int, int]) -> list[int]:
    """Each row's task. A mark makes up for an id that a spreadsheet has turned into a number."""
    cells = table.texts(column)
    by_id, ids = tasks_by_id(store, job, cells), ids_by_task(store, job.id, marked.values())
    tasks, strays = [], []
    for position, (row, cell) in enumerate(zip(table.rows.tolist(), cells, strict=True)):
        handed_out = ids.get(marked.get(row, -1))
        if handed_out is not None and (cell == handed_out or _could_become(handed_out, cell)):
            tasks.append(marked[row])
        elif cell not in by_id:
            strays.append(cell)
        elif handed_out is not None:
            raise InputError(
                f"{table.where(position)} was handed out for task {handed_out!r}, and now names {cell!r}. "
                f"If that is meant, empty its {MARK_COLUMN!r} cell"
            )
        else:
            tasks.append(by_id[cell])
    if strays:
        raise InputError(
            f"{table.name} names {count(len(strays), 'task')} that job {job.name!r} lacks: {some(strays)}. "
            "If a spreadsheet has changed the ids, hand the sheet out as .xlsx, which keeps them as text"
        )
    return tasks


def _could_become(task_id: str, cell: str) -> bool:
    """Whether a spreadsheet could have made this cell of the id: 7 of 007, or 1.2E+17 of a long number."""
    try:
        shown, exact = Decimal(cell.replace(",", ".")), Decimal(task_id)
        kept = len(shown.as_tuple().digits) if "e" in cell.lower() else _SPREADSHEET_DIGITS
        return shown in (exact, *(Context(kept, way).plus(exact) for way in (ROUND_HALF_UP, ROUND_DOWN)))
    except ArithmeticError:
        return False


def _audit_for(store: Store, job: Job, sheet: _Sheet) -> Audit:
    """A sheet with no marks belongs to the one sample that holds all of its tasks."""
    path, advice = sheet.table.name, "Answers that are not from an audit's sheet go to `turkseq review`"
    if not sheet.marked and (column := sheet.table.find(*_NOT_BLIND)):
        raise InputError(f"{path} shows the crowd's work in its column {column!r}. {advice}")
    holding = [
        audit
        for audit in ([sheet.audit] if sheet.audit else audits_of(store, job.id))
        if sheet.answers.keys() <= {check.task for check in checks_of(store, audit)}
    ]
    if not holding:
        raise InputError(
            f"{path} answers tasks that were not drawn for one audit of job {job.name!r}. {advice}"
        )
    if len(holding) > 1:
        raise InputError(
            f"{path} has no {MARK_COLUMN!r} column, and fits {len(holding)} audits of job {job.name!r}. "
            "Read the sheet that has the column, or hand out a new one with -o"
        )
    return holding[0]
