"""Reading an expert's sheet back. All of its answers are stored, or none."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from pathlib import Path

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.text import count, some
from turkseq.inference.votes import IntArray
from turkseq.jobfile.answers import answer_columns, labels_in
from turkseq.questions import NO_LABEL, Labels, Question
from turkseq.questions.partial import ruled_out
from turkseq.results.evidence import Evidence, reading
from turkseq.results.marks import MARK_COLUMN, REVIEW, Mark, mark_of, parse_mark
from turkseq.results.sheets import CROWD_LABEL, is_page, saved_by
from turkseq.results.wording import as_said, column_under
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
from turkseq.tables.known import task_columns
from turkseq.tables.layout import LABEL, TASK, TRUTH, UNNAMED
from turkseq.tables.table import Table, read_table

_SPREADSHEET_DIGITS = 15


@dataclass(frozen=True)
class Effect:
    answers: int  # items
    new: int
    overruled: int  # labels that the answers replaced
    others_changed: int  # labels that moved because workers were judged anew


@dataclass(frozen=True)
class _Sheet:
    table: Table  # its answered rows
    audit: Audit | None  # the one that its marks name
    marked: bool
    answers: dict[int, Labels]


def take_review(store: Store, name: str, path: Path) -> Effect:
    with reading(store, name) as before:
        sheet = _read(store, before.job, path, "review")
        labels = before.labels
    set_known(store, before.job, sheet.answers, "review")
    return _effect(store, before, labels, sheet)


def take_audit(store: Store, name: str, path: Path) -> tuple[Effect, Audit]:
    with reading(store, name) as before:
        sheet = _read(store, before.job, path, "audit")
        audit = _audit_for(store, before.job, sheet)
        labels = before.labels
    answer_audit(store, before.job, audit, sheet.answers, blind=sheet.marked)
    return _effect(store, before, labels, sheet), audits_of(store, before.job.id)[audit.number - 1]


def _effect(store: Store, before: Evidence, labels: IntArray, sheet: _Sheet) -> Effect:
    with reading(store, before.job.name) as after:
        moved = (after.labels[: len(labels)] != labels) & (labels != NO_LABEL)
    tasks = list(sheet.answers)
    new, overruled = (
        int((after.known[tasks] != before.known[tasks]).any(axis=1).sum()),
        int(moved[tasks].sum()),
    )
    return Effect(len(tasks), new, overruled, int(moved.sum()) - overruled)


def _read(store: Store, job: Job, path: Path, command: str) -> _Sheet:
    if is_page(path):
        raise InputError(
            f"{path} is the page to answer in a browser. Read the file that its Save button writes, "
            f"{saved_by(path).name}"
        )
    questions = job.spec.questions
    table = read_table(path, [*TASK, *TRUTH, *LABEL, MARK_COLUMN, *(each.name for each in questions)])
    marks = _marks(table)
    audit = _audit_named(store, job, path, [mark for mark, _ in marks.values()], command)
    columns = answer_columns(table, questions)
    named = list(filter(None, columns))
    (task_column,) = task_columns(table, UNNAMED, named)
    labels = _labels(table, columns, questions)
    if not (answered := (labels != NO_LABEL).any(axis=1)).any():
        raise InputError(f"{path} has no answers: nothing is filled in under {some(named)}")
    table = table.only(answered)
    table.refuse_blanks(task_column)
    tasks = _tasks(store, job, table, task_column, {row: task for row, (_, task) in marks.items()})
    return _Sheet(table, audit, bool(marks), _by_task(table, task_column, tasks, labels[answered], questions))


def _labels(table: Table, columns: Sequence[str | None], questions: Sequence[Question]) -> IntArray:
    """As (rows, questions). An empty cell is no answer, whatever stands beside it."""
    labels = np.full((len(table), len(questions)), NO_LABEL)
    for place, column in enumerate(columns):
        if column:
            labels[:, place] = labels_in(table, column, questions[place])
    for position, place in np.argwhere(ruled_out(questions, labels) & (labels != NO_LABEL)).tolist():
        raise InputError(
            f"{table.where(position)} answers {questions[place].name!r}, which its answer to "
            f"{some(questions[place].when)} rules out. Change one of them, or empty that cell"
        )
    return labels


def _by_task(
    table: Table, task_column: str, tasks: list[int], labels: IntArray, questions: Sequence[Question]
) -> dict[int, Labels]:
    """Several rows on one task may add to each other, and must not differ."""
    answers: dict[int, list[int]] = {}
    for position, (task, row) in enumerate(zip(tasks, labels.tolist(), strict=True)):
        held = answers.setdefault(task, row)
        for place, (question, label) in enumerate(zip(questions, row, strict=True)):
            if held[place] == NO_LABEL:
                held[place] = label
            elif label not in (NO_LABEL, held[place]):
                raise InputError(
                    f"{table.where(position)}: task {table.texts(task_column)[position]!r} is "
                    f"{as_said(question, label)!r} here and {as_said(question, held[place])!r} further up"
                )
    return {task: tuple(held) for task, held in answers.items()}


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
    of_a_review = [column_under(job.spec.questions, each, CROWD_LABEL) for each in job.spec.questions]
    if not sheet.marked and (column := sheet.table.find(*of_a_review, "stop_reason")):  # or of an export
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
