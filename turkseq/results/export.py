"""A job's results, raw votes and payments as tables."""

from collections import defaultdict
from collections.abc import Mapping

import msgspec
import numpy as np
import pyarrow as pa

from turkseq.base.clock import HOUR
from turkseq.inference.votes import IntArray
from turkseq.results.costs import Pay, cost_by_task, pay_by_worker
from turkseq.results.evidence import Evidence
from turkseq.results.labels import Labelled, Results
from turkseq.store.answers import comments_of
from turkseq.store.store import Store
from turkseq.store.tasks import ids_and_fields, sources_of_known, task_ids
from turkseq.tables.formats import columns_of, text_column
from turkseq.tables.output import Column, picked, results_table


def results_of(store: Store, evidence: Evidence) -> dict[str, Column]:
    job, tasks = evidence.job, np.flatnonzero(~evidence.left_out)
    ids, fields = items_at(store, evidence, tasks)
    posterior = np.where(evidence.labelled[:, None], evidence.beliefs.posteriors[0], np.nan)
    n_labels = evidence.votes.per_task()
    source = np.select([n_labels > 0, evidence.labelled], ["crowd", "prediction"], "").tolist()
    for task, known_by in sources_of_known(store, job.id):
        source[task] = "known" if known_by == "gold" else known_by
    table = results_table(ids, job.spec.classes, posterior[tasks], n_labels[tasks])
    table["source"] = text_column(source).take(tasks)
    table["stop_reason"] = text_column(evidence.states).take(tasks)
    table["cost"] = cost_by_task(store, job)[tasks] / 100
    if comments := _comments(store, evidence):
        table["comments"] = [comments.get(task, "") for task in tasks.tolist()]
    return with_fields(table, fields)


def labels_of(store: Store, evidence: Evidence, notes: list[str]) -> Results:
    """The same table, for Python."""
    columns, classes, beliefs = results_of(store, evidence), evidence.job.spec.classes, evidence.beliefs
    tasks, n_labels = columns.pop("task"), np.asarray(columns.pop("n_labels"))
    probabilities = np.column_stack([columns.pop(f"p_{name}") for name in classes])
    del columns["label"], columns["confidence"]
    accuracy = {
        member["name"] or member["id"]: float(beliefs.accuracy[worker])
        for worker, member in enumerate(evidence.members)
        if beliefs.checked[worker]
    }
    parts = [Labelled(evidence.job.spec.questions[0], probabilities, n_labels)]
    return Results(
        tasks=list(tasks), parts=parts, worker_accuracy=accuracy, notes=notes, more_columns=columns
    )


def _comments(store: Store, evidence: Evidence) -> dict[int, str]:
    """By task, one line for each, led by its writer."""
    lines = defaultdict(list)
    for task, worker, text in comments_of(store, evidence.job.id):
        member = evidence.members[worker]
        lines[task].append(f"{member['name'] or member['id']}: {text}")
    return {task: "\n".join(own) for task, own in lines.items()}


def votes_of(store: Store, evidence: Evidence) -> dict[str, Column]:
    """Usable votes on the job's own items, in order of arrival."""
    task, worker, labels, seconds = evidence.answers
    label = labels[:, 0]
    kept = (label >= 0) & ~evidence.left_out[task]
    table = {
        "task": picked(task_ids(store, evidence.job.id), task[kept]),
        "worker": picked([member["id"] for member in evidence.members], worker[kept]),
        "label": picked(evidence.job.spec.classes, label[kept]),
        "seconds": seconds[kept],
    }
    names = [member["name"] for member in evidence.members]
    return table | {"name": picked(names, worker[kept])} if any(names) else table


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


def with_fields(table: Mapping[str, Column], fields: Mapping[str, Column]) -> dict[str, Column]:
    """An item's column that has the name of one of ours gets the prefix `item_`."""
    joined = dict(table)
    for name, cells in fields.items():
        while name.casefold() in map(str.casefold, joined):
            name = f"item_{name}"
        joined[name] = cells
    return joined
