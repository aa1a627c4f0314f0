"""Known answers from a table of tasks and labels."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from turkseq.base.errors import InputError
from turkseq.base.text import name_key, some
from turkseq.tables.cells import READERS
from turkseq.tables.layout import LABEL, OWN_TASK, TASK, TRUTH, UNNAMED, Named, share_values
from turkseq.tables.table import Table, read_table

Answer = TypeVar("Answer")


def read_known(path: Path | Table, named: Named = UNNAMED, notes: list[str] | None = None) -> dict[str, str]:
    """Each task's label. Rows with no label are passed over.

    `named` is what the user calls the columns elsewhere, and this table may call them that too.
    """
    table = read_table(path, [*named.columns, *TASK, *TRUTH, *LABEL], named.encoding)
    column = answer_column(table, also=[f"{named.label}.label", named.label] if named.label else [])
    codes, labels = READERS[named.kind](table, column, "|")
    if notes is not None:
        notes += table.notes
    return by_task(table.only(codes >= 0), named, [column], [labels[c] for c in codes[codes >= 0].tolist()])


def by_task(
    table: Table,
    named: Named,
    columns: Sequence[str],
    answers: Sequence[Answer],
    in_words: Callable[[Answer], str] = str,
) -> dict[str, Answer]:
    """`answers` has one for each row, from these `columns`. A task's rows must agree."""
    ids = task_columns(table, named, columns)
    if not len(table):
        raise InputError(f"{table.name} has no answers: its {some(columns)} column is empty")
    task, tasks = table.ids(*ids)
    known: dict[str, Answer] = {}
    for row, (code, answer) in enumerate(zip(task.tolist(), answers, strict=True)):
        if (earlier := known.setdefault(tasks[code], answer)) != answer:
            raise InputError(
                f"{table.where(row)}: task {tasks[code]!r} is {in_words(answer)!r} here and "
                f"{in_words(earlier)!r} further up"
            )
    return known


def answer_column(table: Table, also: Sequence[str] = (), shown: Sequence[str] = ()) -> str:
    """The column of right answers, which is none of those that workers are `shown`."""
    taken = table.find_all(*shown)
    found = [name for name in table.find_all(LABEL[0], *TRUTH) if name not in taken]
    found = found or [name for name in table.find_all(*also) or table.find_all(*LABEL) if name not in taken]
    if not found:
        raise InputError(
            f"{table.name} has no column 'label' of right answers; it has {some(table.columns, 12)}"
        )
    first = table.columns[found[0]]
    rivals = [
        name
        for name in found
        if share_values(table, name, found[0]) and not table.columns[name].equals(first)
    ]
    if rivals:
        raise InputError(
            f"{table.name}: {some([found[0], *rivals])} could each hold the right answer; keep one"
        )
    return found[0]


def task_columns(table: Table, named: Named, answers: Sequence[str]) -> list[str]:
    if named.task and all(map(table.find, named.task)) and not table.find(TASK[0]):
        return table.find_all(*named.task)
    column = table.require(*TASK)
    if name_key(column) != TASK[0]:
        rivals = table.find_all(*OWN_TASK) or [c for c in table.columns if name_key(c).endswith("id")]
        if others := [name for name in rivals if name not in (column, *answers)]:
            raise InputError(
                f"{table.name}: {some([column, *others])} could each hold the task; call it 'task'"
            )
    return [column]
