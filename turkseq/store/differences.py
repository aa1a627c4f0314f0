"""How the items of a job file differ from the stored ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.text import count
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.moves import Moves
from turkseq.store.jobs import Job
from turkseq.store.labels import loaded
from turkseq.store.members import worker_ids_for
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
    known: dict[int, Item] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)  # ids that the operator has removed, and that stay so
    absent: int = 0  # stored items that the file no longer has

    @property
    def alter_stored_items(self) -> bool:
        return bool(self.corrected or self.annotated or self.predicted or self.known)


def compare_items(
    store: Store, job: Job, spec: JobSpec, items: Sequence[Item], moves: Moves
) -> ItemDifferences:
    """`moves` leads from the job's questions to those of `spec`. An expert's answer beats the file's."""
    found, given = ItemDifferences(), {item.id: item for item in items}
    sql = "SELECT task, id, fields, prior, known, known_by, state FROM tasks WHERE job = ? AND task < ?"
    same_classes = not moves.change_labels
    for task, id_, fields, prior, known, known_by, state in store.tuples(sql, [job.id, job.n_tasks]):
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
            if item.prior and not (same_classes and prior and msgspec.json.decode(prior) == [*item.prior]):
                found.predicted[task] = item
            known = known and moves.apply(loaded(known))
            if item.known not in (None, known) and (known is None or known_by == "gold"):
                found.known[task] = item
    found.fresh = list(given.values())
    return found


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
