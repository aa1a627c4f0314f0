"""A job's results, raw votes and payments as tables."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from itertools import chain

import msgspec
import numpy as np
import pyarrow as pa

from turkseq.base.clock import HOUR
from turkseq.inference.votes import IntArray
from turkseq.questions import NO_LABEL, Labels, Question
from turkseq.questions.form import applies
from turkseq.questions.outcome import applying
from turkseq.results.costs import Pay, cost_by_task, pay_by_worker
from turkseq.results.evidence import Evidence
from turkseq.results.labels import Labelled, Results
from turkseq.results.sources import SOURCE_NAMES, label_sources, seen_by_person
from turkseq.results.wording import answer_column, as_said, column_under, seen_on_the_left, with_results
from turkseq.results.written import Words, words_in
from turkseq.store.answers import comments_of
from turkseq.store.store import Store
from turkseq.store.tasks import ids_and_fields, task_ids
from turkseq.tables.formats import as_text, columns_of, text_column
from turkseq.tables.output import Column, picked
from turkseq.tables.tags import NOT_ASKED

_MOST_WRITTEN_COLUMNS = 100  # a template may name its fields after each item
_OVERFLOW = "other_fields"


def labels_of(store: Store, evidence: Evidence, notes: list[str]) -> Results:
    """One row for each item."""
    tasks, beliefs = np.flatnonzero(~evidence.left_out), evidence.beliefs
    ids, fields = items_at(store, evidence, tasks)
    parts, more = _by_question(store, evidence, tasks), _about_items(store, evidence, tasks)
    ours = ["task", *(name for part in parts for name in part.columns), *more]
    theirs = apart_from(ours, fields, "item_")
    more |= apart_from([*ours, *theirs], _words_by_item(store, evidence, tasks), "answer_") | theirs
    accuracy = {
        member["name"] or member["id"]: float(beliefs.accuracy[worker])
        for worker, member in enumerate(evidence.members)
        if beliefs.checked[worker]
    }
    return Results(tasks=ids, parts=parts, worker_accuracy=accuracy, notes=notes, more_columns=more)


def results_of(store: Store, evidence: Evidence) -> dict[str, Column]:
    return labels_of(store, evidence, []).columns


def _by_question(store: Store, evidence: Evidence, tasks: IntArray) -> list[Labelled]:
    questions, sources = evidence.job.spec.questions, label_sources(store, evidence)[tasks]
    n_labels, asked = evidence.votes.per_question()[tasks], applying(questions, evidence.labels[tasks])
    return [
        Labelled(
            question,
            evidence.beliefs.posteriors[at][tasks],
            n_labels[:, at],
            prefix=column_under(questions, question, ""),
            beside={
                "n_labels": pa.array(n_labels[:, at], mask=~asked[:, at]),
                "source": picked(SOURCE_NAMES, sources[:, at]).fill_null(""),
            },
        )
        for at, question in with_results(questions)
    ]


def _about_items(store: Store, evidence: Evidence, tasks: IntArray) -> dict[str, Column]:
    table: dict[str, Column] = {
        "stop_reason": text_column(evidence.states).take(tasks),
        "cost": cost_by_task(store, evidence.job)[tasks] / 100,
    }
    if any(evidence.predictions):
        table["seen_by_person"] = picked(("no", "yes"), seen_by_person(evidence)[tasks].astype(np.int64))
    lines = defaultdict(list)
    for task, worker, text in comments_of(store, evidence.job.id):
        lines[task].append(f"{_name(evidence, worker)}: {text}")
    return table | {"comments": _joined(lines, tasks)} if lines else table


def _words_by_item(store: Store, evidence: Evidence, tasks: IntArray) -> dict[str, Column]:
    """One line for each person. Their words may speak of sides, so it says which they saw on the left."""
    questions, (task, worker, labels, _) = evidence.job.spec.questions, evidence.answers
    names, words = _words_by_answer(store, evidence, task, worker)
    dependent = {each.name: each for each in questions if each.when}

    @cache
    def sides(answer: Labels) -> str:
        return "".join(f" (saw {column} on the left)" for column in seen_on_the_left(questions, answer))

    lines: dict[str, dict[int, list[str]]] = {name: defaultdict(list) for name in names}
    for at, own in words.items():
        writer, item = _name(evidence, worker[at]) + sides(tuple(labels[at].tolist())), int(task[at])
        for name, text in own.items():
            if name not in dependent or applies(dependent[name], questions, evidence.labels[item].tolist()):
                lines[name][item].append(f"{writer}: {text}")
    return {name: _joined(own, tasks) for name, own in lines.items()}


def _name(evidence: Evidence, worker: int) -> str:
    member = evidence.members[worker]
    return str(member["name"] or member["id"])


def _joined(lines: Mapping[int, list[str]], tasks: IntArray) -> pa.Array:
    return text_column(["\n".join(lines.get(task, ())) for task in tasks.tolist()])


def votes_of(store: Store, evidence: Evidence) -> dict[str, Column]:
    """Each person's whole answer to each of the job's own items, in order of arrival, if it is usable."""
    questions, answers = evidence.job.spec.questions, evidence.answers
    kept = (answers.labels != NO_LABEL).any(axis=1) & ~evidence.left_out[answers.task]
    task, worker, labels, seconds = (column[kept] for column in answers)
    table = {
        "task": picked(task_ids(store, evidence.job.id), task),
        "worker": picked([member["id"] for member in evidence.members], worker),
    }
    for place, question in with_results(questions):
        table |= _answer_columns(question, answer_column(questions, question), labels[:, place])
    table["seconds"] = seconds
    if any(people := [member["name"] for member in evidence.members]):
        taken = [*table, *(question.name for question in questions)]
        table |= apart_from(taken, {"name": picked(people, worker)}, "worker_")
    names, words = _words_by_answer(store, evidence, task, worker)
    written = {
        name: text_column([words.get(at, {}).get(name, "") for at in range(len(task))]) for name in names
    }
    return table | apart_from(table, written, "answer_")


def _answer_columns(question: Question, column: str, labels: IntArray) -> dict[str, Column]:
    """The answer, and whatever else its form sent, such as the side on which a column stood."""
    distinct, which = np.unique(labels, return_inverse=True)
    unasked = NOT_ASKED if question.takes_several else None  # an empty cell would read as "no tags"
    columns = {column: [unasked if n == NO_LABEL else as_said(question, n) for n in distinct.tolist()]}
    forms = [{} if label == NO_LABEL else question.fields(label) for label in distinct.tolist()]
    for field in question.field_names[1:]:
        columns[column + field.removeprefix(question.name)] = [
            "".join(form.get(field, ())) or None for form in forms
        ]
    return {name: pa.array(cells, pa.string()).take(which) for name, cells in columns.items()}


def _words_by_answer(
    store: Store, evidence: Evidence, task: IntArray, worker: IntArray
) -> tuple[list[str], dict[int, Words]]:
    """The names of the columns, and by position the words of those of these answers that have any."""
    found = words_in(store, evidence.job)
    answers = zip(task.tolist(), worker.tolist(), strict=True) if found else ()
    words = {at: found[answer] for at, answer in enumerate(answers) if answer in found}
    asked = [question.name for question in evidence.job.spec.questions if not question.has_result]
    others = Counter(name for name in chain.from_iterable(words.values()) if name not in asked)
    names = [*asked, *sorted(name for name, _ in others.most_common(_MOST_WRITTEN_COLUMNS))]
    if len(others) <= _MOST_WRITTEN_COLUMNS:
        return names, words
    with_a_column = set(names) - {_OVERFLOW}
    words = {at: _with_overflow(own, with_a_column) for at, own in words.items()}
    return list(dict.fromkeys([*names, _OVERFLOW])), words


def _with_overflow(words: Words, with_a_column: Collection[str]) -> Words:
    rest = {name: text for name, text in words.items() if name not in with_a_column}
    kept = {name: text for name, text in words.items() if name in with_a_column}
    return kept | {_OVERFLOW: as_text(rest)} if rest else kept


def payments_of(store: Store, evidence: Evidence) -> dict[str, Column]:
    """One row for each worker who has submitted anything, in the job's currency."""
    pay = pay_by_worker(store, evidence.job)
    columns = np.array(list(pay.values()), np.float64).reshape(-1, len(Pay._fields)).T
    answers, unusable, seconds, earned, approved, fees = columns
    return {
        "worker": [evidence.members[worker]["id"] for worker in pay],
        "name": [evidence.members[worker]["name"] for worker in pay],
        "answers": answers.astype(np.int64),
        "unusable": unusable.astype(np.int64),
        "hours": (seconds / HOUR).round(3),
        "earned": earned / 100,
        "approved": approved / 100,
        "fees": fees / 100,
        "currency": [evidence.job.spec.currency] * len(pay),
    }


def items_at(store: Store, evidence: Evidence, tasks: IntArray) -> tuple[list[str], dict[str, pa.Array]]:
    """The ids and columns of these tasks, in the order given."""
    rows = ids_and_fields(store, evidence.job.id, tasks.tolist())
    ids: list[str] = []

    def fields(row: tuple[str, str]) -> dict[str, str]:
        ids.append(row[0])
        return msgspec.json.decode(row[1])  # type: ignore[no-any-return]

    return ids, columns_of(map(fields, rows))


def apart_from(taken: Collection[str], columns: Mapping[str, Column], prefix: str) -> dict[str, Column]:
    """The columns, with `prefix` before each name that is taken, in any case."""
    used, renamed = set(map(str.casefold, taken)), {}
    for name, cells in columns.items():
        while name.casefold() in used:
            name = prefix + name
        used.add(name.casefold())
        renamed[name] = cells
    return renamed
