"""The tables of right answers that a job file names: known answers, gold and the quiz."""

from collections.abc import Mapping, Sequence
from functools import partial

from turkseq.base.errors import InputError
from turkseq.base.text import count, some
from turkseq.jobfile.answers import answer_columns, answers_in
from turkseq.jobfile.items import content_id, without_repeats
from turkseq.jobfile.sources import Sources
from turkseq.jobfile.spec import FieldKind, Item, QuizItem
from turkseq.questions import NO_LABEL, Labels
from turkseq.questions.form import in_words
from turkseq.tables.known import by_task
from turkseq.tables.layout import LABEL, TASK, TRUTH, Named
from turkseq.tables.table import Table, read_table

MOST_QUIZ_ITEMS = 50


def with_known(items: list[Item], files: Sources) -> list[Item]:
    questions, named = files.keys.questions, Named(task=files.keys.listed("id_column"))
    table = _table(files, "known", [*named.task, *TASK])
    columns = answer_columns(table, questions)
    answers = answers_in(table, columns, questions)
    stated, name = (answers != NO_LABEL).any(axis=1), table.name
    rows: list[Labels] = list(map(tuple, answers[stated].tolist()))
    known = by_task(
        table.only(stated), named, list(filter(None, columns)), rows, partial(in_words, questions)
    )
    strays = sorted(known.keys() - {item.id for item in items})
    if len(strays) == len(known):
        raise InputError(f"{name} has no answer for any item; the items' ids are like {items[0].id!r}")
    if strays:
        files.notes.append(
            f"{name}: left out {count(len(strays), 'answer')} for no item of this job: {some(strays)}"
        )
    return [item._replace(known=known[item.id]) if item.id in known else item for item in items]


def gold_items(files: Sources, shown: Mapping[str, FieldKind], items: Sequence[Item]) -> list[Item]:
    table, fields, answers = _answered(files, "gold", shown)
    gold = [
        Item(f"gold-{content_id(row, shown)}", row, known=answer, gold=True)
        for row, answer in zip(fields, answers, strict=True)
    ]
    gold = without_repeats(table, gold)
    if taken := {item.id for item in gold}.intersection(item.id for item in items):
        raise InputError(f"{table.name}: an item already has the id {some(taken)}")
    return gold


def quiz_items(files: Sources, shown: Mapping[str, FieldKind]) -> tuple[QuizItem, ...]:
    table, fields, answers = _answered(files, "quiz", shown)
    if len(table) > MOST_QUIZ_ITEMS:
        raise InputError(f"{table.name} has {len(table):,} questions; the limit is {MOST_QUIZ_ITEMS}")
    column = table.find("feedback", "explanation")
    feedback = table.texts(column) if column and column not in map(table.find, shown) else [""] * len(table)
    return tuple(
        QuizItem(fields=row, answer=answer, feedback=why)
        for row, answer, why in zip(fields, answers, feedback, strict=True)
    )


def _answered(
    files: Sources, key: str, shown: Mapping[str, FieldKind]
) -> tuple[Table, list[dict[str, str]], list[Labels]]:
    """A table of extra items, each with the right answer to at least one question."""
    table = _table(files, key, list(shown))
    columns = answer_columns(table, files.keys.questions, list(shown))
    answers = answers_in(table, columns, files.keys.questions)
    if (blank := (answers == NO_LABEL).all(axis=1)).any():
        raise InputError(f"{table.where(int(blank.argmax()))}: {some(filter(None, columns))} is empty")
    return table, files.fields(table, shown), list(map(tuple, answers.tolist()))


def _table(files: Sources, key: str, expected: Sequence[str]) -> Table:
    names = [question.name for question in files.keys.questions]
    table = read_table(files.source(key), [*expected, *names, *LABEL, *TRUTH], files.keys.encoding)
    files.notes += table.notes
    return table
