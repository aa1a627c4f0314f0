"""How the items of a job file differ from the stored ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.predictors import Predictions, has_prediction
from turkseq.base.text import count
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.moves import Moves
from turkseq.store.jobs import Job
from turkseq.store.labels import loaded
from turkseq.store.members import worker_ids_for
from turkseq.store.predictions import DECIMALS, Batch, load_predictions, questions_that_keep_predictions
from turkseq.store.states import REMOVED
from turkseq.store.store import Store
from turkseq.store.tasks import closed_tasks, task_with_id

if TYPE_CHECKING:
    from turkseq.tables.votes import VoteTable


@dataclass
class ItemDifferences:
    """Stored items are keyed by their task's number."""

    fresh: list[Item] = field(default_factory=list)
    corrected: dict[int, Item] = field(default_factory=dict)  # in what workers see
    annotated: dict[int, Item] = field(default_factory=dict)  # only in columns that they do not see
    predicted: dict[int, Item] = field(default_factory=dict)
    predictions: list[Batch] = field(default_factory=list)  # the new ones for those, under the new questions
    known: dict[int, Item] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)  # ids that the operator has removed, and that stay so
    absent: int = 0  # stored items that the file no longer has

    @property
    def alter_stored_items(self) -> bool:
        return bool(self.corrected or self.annotated or self.predicted or self.known)


def compare_items(
    store: Store, job: Job, spec: JobSpec, items: Sequence[Item], moves: Moves, predictions: Predictions
) -> ItemDifferences:
    """`moves` leads from the job's questions to those of `spec`. An expert's answer beats the file's."""
    found, given = ItemDifferences(), {item.id: item for item in items}
    sql = "SELECT task, id, fields, known, known_by, state FROM tasks WHERE job = ? AND task < ?"
    kept: dict[str, int] = {}
    for task, id_, fields, known, known_by, state in store.tuples(sql, [job.id, job.n_tasks]):
        item = given.pop(id_, None)
        if state == REMOVED:
            found.removed += [id_] if item else []
        elif item is None:
            found.absent += 1
            if spec.shown != job.spec.shown:
                _require_columns(id_, msgspec.json.decode(fields), spec)
        else:
            if (stored := msgspec.json.decode(fields)) != item.fields:
                seen = any(stored.get(name) != item.fields[name] for name in spec.shown if name in stored)
                (found.corrected if seen else found.annotated)[task] = item
            kept[id_] = task
            known = known and moves.apply(loaded(known))
            if item.known not in (None, known) and (known is None or known_by == "gold"):
                found.known[task] = item
    found.fresh = list(given.values())
    if any(predictions):
        tasks = np.array([kept.get(item.id, -1) for item in items], np.int64)
        found.predictions = _new_predictions(store, job, moves, _batches(tasks, predictions))
        changed = {task for batch in found.predictions for task in batch.tasks.tolist()}
        found.predicted = {
            task: item for task, item in zip(tasks.tolist(), items, strict=True) if task in changed
        }
    return found


def fresh_predictions(
    job: Job, items: Sequence[Item], fresh: Sequence[Item], predictions: Predictions
) -> list[Batch]:
    """For those of the items that are about to be added to the job."""
    return _batches(_numbered(items, fresh, job.n_tasks), predictions) if any(predictions) else []


def count_predicted(items: Sequence[Item], among: Sequence[Item], predictions: Predictions) -> int:
    batches = _batches(_numbered(items, among, 0), predictions) if any(predictions) else []
    return len({task for batch in batches for task in batch.tasks.tolist()})


def _numbered(items: Sequence[Item], chosen: Sequence[Item], start: int) -> NDArray[np.int64]:
    """For each item, its number among the chosen ones, or -1."""
    numbers = {item.id: number for number, item in enumerate(chosen, start)}
    return np.array([numbers.get(item.id, -1) for item in items], np.int64)


def _batches(tasks: NDArray[np.int64], predictions: Predictions) -> list[Batch]:
    """`tasks` holds the task of each row, or -1 to leave it out."""
    whole = (
        Batch(question, model, tasks[: len(rows)], rows)
        for question, models in enumerate(predictions)
        for model, rows in models.items()
    )
    return [batch.take((batch.tasks >= 0) & has_prediction(batch.rows)) for batch in whole]


def _new_predictions(store: Store, job: Job, moves: Moves, given: Sequence[Batch]) -> list[Batch]:
    stored = load_predictions(store, job)
    staying = {new: stored[old] for old, new in questions_that_keep_predictions(moves).items()}
    new = []
    for batch in given:
        if (rows := staying.get(batch.question, {}).get(batch.model)) is not None:
            same = (rows[batch.tasks] == batch.rows.round(DECIMALS)).all(axis=1)
            batch = batch.take(np.flatnonzero(~same))
        new += [batch] if len(batch.tasks) else []
    return new


def _require_columns(item_id: str, fields: dict[str, str], spec: JobSpec) -> None:
    if lacking := [name for name in spec.shown if name not in fields]:
        raise InputError(
            f"show: the stored item {item_id!r} has no column {lacking[0]!r}, and the file no longer has it. "
            "Put it back in the file, or take it out with `turkseq remove items`"
        )


def refuse_late_history(store: Store, job: Job, history: "VoteTable") -> None:
    """Votes come with their items."""
    sql = """SELECT task, id FROM (SELECT task, worker FROM votes WHERE job = ?1
                 UNION ALL SELECT task, worker FROM superseded_votes WHERE job = ?1)
             JOIN members USING (worker) WHERE job = ?1"""
    tasks = [task_with_id(store, job.id, name) for name in history.tasks]
    voters = worker_ids_for(store, history.workers)
    removed = {task for task, reason in closed_tasks(store, job.id) if reason == REMOVED}
    pairs = zip(history.task.tolist(), history.worker.tolist(), strict=True)
    given = {(tasks[t], voters[w]) for t, w in pairs if tasks[t] is not None and tasks[t] not in removed}
    if late := len(given.difference(store.tuples(sql, [job.id]))):
        raise InputError(
            f"history: it has {count(late, 'new vote')} on items that are already loaded, and votes can be "
            "imported only with their items. Take those votes out of it"
        )
