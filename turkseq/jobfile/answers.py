"""Answers to a job's questions, as a table holds them: a column for each question."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.text import name_key, some, suggestion
from turkseq.questions import NO_LABEL, Question, Unreadable
from turkseq.questions.outcome import applying
from turkseq.questions.partial import ruled_out
from turkseq.tables.classes import class_index, values_by_cell
from turkseq.tables.known import answer_column
from turkseq.tables.numbers import number_in
from turkseq.tables.table import Table
from turkseq.tables.tags import NOT_ASKED

IntArray = NDArray[np.int64]
Columns = list[str | None]  # for each question, the one that holds its answers


def answer_columns(table: Table, questions: Sequence[Question], shown: Sequence[str] = ()) -> Columns:
    """Where a table of right answers has them: in none of the columns that workers are `shown`."""
    columns = columns_by_name(questions, table.without(table.find_all(*shown)).columns)
    if (only := only_result(questions)) and (len(questions) == 1 or not any(columns)):
        column = answer_column(table, [only.name], shown)
        return [column if question is only else None for question in questions]
    if not any(columns):
        raise no_answers(table, questions, table.columns)
    return columns


def columns_by_name(questions: Sequence[Question], names: Iterable[str]) -> Columns:
    """An export of several questions adds ".label" to each name, as Amazon's classifier widgets do."""
    by_key = {name_key(name): name for name in names}
    keys = [name_key(question.name) if question.has_result else None for question in questions]
    return [key and (by_key.get(f"{key}.label") or by_key.get(key)) for key in keys]


def only_result(questions: Sequence[Question]) -> Question | None:
    """The question that a column called `label` can only be about."""
    first, *others = (question for question in questions if question.has_result)
    return None if others else first


def no_answers(table: Table, questions: Sequence[Question], names: Iterable[str]) -> InputError:
    wanted = some(question.name for question in questions if question.has_result)
    return InputError(
        f"{table.name} has no column named after a question, {wanted}; it has {some(names, 12)}"
    )


def answers_in(table: Table, columns: Columns, questions: Sequence[Question]) -> IntArray:
    """Right answers as (rows, questions). An empty cell says nothing, unless an export is sure of it."""
    labels = np.full((len(table), len(questions)), NO_LABEL)
    for place, (column, question) in enumerate(zip(columns, questions, strict=True)):
        if column:
            labels[:, place] = labels_in(table, column, question)
            if column.endswith("label") and (sure := table.find(f"{column[: -len('label')]}confidence")):
                labels[table.filled(sure) & ~table.filled(column), place] = no_option(question)
    return np.where(ruled_out(questions, labels), NO_LABEL, labels)


def votes_in_columns(table: Table, columns: Columns, questions: Sequence[Question], joiner: str) -> IntArray:
    """People's answers as (rows, questions). An empty cell chose no option, if no cell says so in words."""
    labels = np.full((len(table), len(questions)), NO_LABEL)
    for place, (column, question) in enumerate(zip(columns, questions, strict=True)):
        if column:
            own = labels_in(table, column, question, joiner)
            if no_option(question) not in own:
                own[~table.filled(column) & applying(questions, labels)[:, place]] = no_option(question)
            for field in question.field_names[1:]:
                if beside := table.find(column + field.removeprefix(question.name), field):
                    own = _with_field(own, table, beside, question, field)
            labels[:, place] = own
    return np.where(ruled_out(questions, labels), NO_LABEL, labels)


def labels_in(table: Table, column: str, question: Question, joiner: str = "|") -> IntArray:
    """Each row's label, or NO_LABEL for an empty cell. A cell that is no answer is refused, with its row."""
    codes, cells = values_by_cell(table, column, joiner, question.options)
    labels = []
    for code, values in enumerate(cells):
        try:
            labels.append(label_from(values, question) if values else no_option(question))
        except Unreadable as fault:
            raise InputError(f"{table.where(int((codes == code).argmax()))}: {fault}") from None
    return np.where(table.filled(column), np.array(labels, np.int64)[codes], NO_LABEL)


def label_from(values: Sequence[str], question: Question) -> int:
    """From the options that an answer names, in any spelling of a table's or of the form's."""
    if list(values) == [NOT_ASKED]:
        return NO_LABEL
    sent = [_as_sent(value, question) for value in values]
    try:
        return question.read({question.name: sent})
    except Unreadable as fault:
        if stray := next((value for value in sent if value not in question.values), None):
            advice = suggestion(stray, question.options)
            raise Unreadable(f"{stray!r} is not an answer to {question.name!r}; {advice}") from fault
        raise Unreadable(f"{question.name!r} has several values, {some(values)}, and {fault}") from fault


def _as_sent(value: str, question: Question) -> str:
    # A comma may be a decimal mark, but between tags it joins two.
    number = np.nan if question.takes_several else number_in(value)
    for spellings in (question.options, question.values):
        if (place := class_index(value, spellings)) is None and not np.isnan(number):
            place = class_index(str(number), spellings)
        if place is not None:
            return question.values[place]
    return value


def no_option(question: Question) -> int:
    """The label that chooses nothing, as "no tags" does, or NO_LABEL if that is no answer."""
    return NO_LABEL if question.none_value is None else question.label_of([])


def _with_field(labels: IntArray, table: Table, column: str, question: Question, field: str) -> IntArray:
    """The labels with what else the form sent, such as the side on which a column stood."""
    codes, cells = table.codes(column)
    pairs, first_rows, pair = np.unique(
        np.column_stack([labels, codes]), axis=0, return_index=True, return_inverse=True
    )
    completed = []
    for (label, code), row in zip(pairs.tolist(), first_rows.tolist(), strict=True):
        sent = {field: [_as_sent(cells[code], question)]}
        try:
            completed.append(label if label == NO_LABEL else question.read(question.fields(label) | sent))
        except Unreadable as fault:
            raise InputError(f"{table.where(row)}: {column!r}: {fault}") from None
    return np.array(completed, np.int64)[pair]
