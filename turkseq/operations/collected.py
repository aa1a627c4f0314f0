"""All that `aggregate` and `replay` are given, read and checked, in the terms of one question."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from turkseq.base.errors import InputError
from turkseq.base.predictors import CLASSIFIER
from turkseq.base.strategy import Strategy
from turkseq.base.text import count, some, suggestion
from turkseq.inference import too_large
from turkseq.inference.votes import FloatArray, Votes
from turkseq.jobfile.imported import add_imported
from turkseq.questions.form import unsuited
from turkseq.replay.collected import KINDS, AnyScore, Asked
from turkseq.replay.collected.choice import classifier_rows
from turkseq.replay.recorded import (
    Answers,
    AnswerSource,
    PredictionSource,
    Priors,
    Recorded,
    TableSource,
    VoteSource,
    load,
    prediction_sources,
    table_of,
)
from turkseq.tables.items import ItemTable, read_items
from turkseq.tables.layout import Named
from turkseq.tables.predictions import read_predictions

if TYPE_CHECKING:
    from turkseq.learning.learner import TextLearner


class Texts(NamedTuple):
    """A cell for each task, empty where the items' table lacks it."""

    columns: dict[str, list[str]]
    embeddings: list[str] | None


@dataclass(frozen=True)
class Collected:
    record: Recorded
    asked: Asked[AnyScore]
    votes: Votes  # the record's, with the question's labels
    predictions: dict[str, FloatArray]
    texts: Texts | None

    @cached_property
    def learner(self) -> "TextLearner | None":
        if self.texts is None:
            return None
        from turkseq.learning.features import features_of
        from turkseq.learning.items import vectors_in
        from turkseq.learning.learner import TextLearner

        vectors = vectors_in(self.texts.embeddings) if self.texts.embeddings else None
        features = features_of(list(self.texts.columns.values()), vectors, self.record.notes)
        return TextLearner(features, [self.asked.question])


def collect(
    votes: VoteSource,
    named: Named,
    model: str | Strategy,
    gold: AnswerSource | None,
    truth: AnswerSource | None,
    predictions: PredictionSource | None,
    priors: Priors | None,
    items: TableSource | None,
    *,
    unvoted_tasks: bool = False,
    no_gold: bool = False,
) -> Collected:
    """With `unvoted_tasks`, those that only the predictions or the items name count too."""
    if named.kind not in KINDS:
        raise InputError(f"kind {named.kind!r} is unknown; {suggestion(named.kind, KINDS)}")
    sources = prediction_sources(predictions)
    record = load(votes, named, [gold, truth, items, *sources])
    tables = [read_predictions(table_of(source, "the predictions"), named) for source in sources]
    item_table = None if items is None else read_items(table_of(items, "the items"), named)
    if unvoted_tasks:
        for source, each in zip(sources, tables, strict=True):
            record = record.with_tasks(each.task[1], source, each.table, each.task_column)
        if item_table:
            record = record.with_tasks(item_table.tasks, items, item_table.table, item_table.task_column)

    known = _known(record, gold, test_answers=truth is None and not no_gold)
    asked = KINDS[named.kind](record, known, None if truth is None else _unseen(record, truth, known))
    question = asked.question
    strategy = model if isinstance(model, Strategy) else Strategy(model=model, policy="fixed")
    problem = unsuited(strategy, [question]) or too_large(
        len(record.tasks), len(record.workers), question.width
    )
    if problem:
        raise InputError(problem)

    by_model = {} if priors is None else {CLASSIFIER: classifier_rows(record, asked.classes, priors)}
    if tables:
        add_imported([by_model], tables, record.ids, [question], record.notes)
        record.columns_used.append(f"Read the predictions of {some(by_model, 12)}.")
    labelled = replace(record.votes, label=asked.labels[record.votes.label], n_classes=len(question.options))
    return Collected(
        record, asked, labelled, by_model, None if item_table is None else _texts(item_table, record)
    )


def _known(record: Recorded, gold: AnswerSource | None, *, test_answers: bool) -> Answers:
    known = Answers("the test questions", {}) if gold is None else record.answers(gold, "gold")
    if test_answers and record.test_answers:
        record.notes.append(f"took the answers of {count(len(record.test_answers), 'test question')} as gold")
        return known._replace(by_row=record.answers(record.test_answers, "gold").by_row | known.by_row)
    return known


def _unseen(record: Recorded, truth: AnswerSource, known: Answers) -> Answers:
    """Reference answers that the model was not given."""
    name, reference = record.answers(truth, "truth")
    if not reference:
        raise InputError(f"{name} has no answers")
    if not (unseen := {row: answer for row, answer in reference.items() if row not in known.by_row}):
        raise InputError("every reference answer is also given as gold, which leaves none to score")
    return Answers(name, unseen)


def _texts(items: ItemTable, record: Recorded) -> Texts:
    table = items.table
    rows = pc.index_in(pa.array(record.ids, pa.string()), pa.array(items.tasks, pa.string()))
    if rows.null_count == len(rows):
        raise record.unrelated(table.name, items.tasks[0])
    record.notes.extend(table.notes)
    if rows.null_count:
        record.notes.append(f"{table.name}: it has no row for {count(rows.null_count, 'task')}")
    used = [*items.text_columns, *filter(None, [items.embedding_column])]
    record.columns_used.append(f"Read {table.name}: learning from {some(used, 12)}.")
    columns = {name: table.columns[name].take(rows).fill_null("").to_pylist() for name in used}
    embeddings = columns.pop(items.embedding_column) if items.embedding_column else None
    return Texts(columns, embeddings)
