"""What models say of a job's tasks: imported predictions, language models and the text learner alike.

One stored row holds one `model`'s word on one `question`, for the block of tasks that starts at `task`:
which `tasks` it speaks of, and their rows of `numbers`, end to end. Both are JSON arrays. A write raises the
job's revision, so stored beliefs follow, and marks its blocks with it, so a reader can catch up.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from turkseq.base.predictors import LEARNER, Predictions, has_prediction
from turkseq.questions.moves import Moves
from turkseq.store.jobs import Job
from turkseq.store.store import Store, as_json

BLOCK = 256  # tasks; the store's format fixes it
DECIMALS = 6

Rows = NDArray[np.float64]

_COLUMNS = "question, model, task, tasks, numbers"
_WRITE = f"REPLACE INTO predictions (job, revision, n_tasks, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"


class Batch(NamedTuple):
    """One model's word on one question. It replaces what it said of these tasks; a row of NaN erases."""

    question: int
    model: str
    tasks: NDArray[np.int64]
    rows: Rows

    def take(self, which: NDArray[np.int64] | NDArray[np.bool_]) -> "Batch":
        return self._replace(tasks=self.tasks[which], rows=self.rows[which])


def load_predictions(store: Store, job: Job) -> Predictions:
    return _updated([{} for _ in job.spec.questions], job, _blocks(store, job, "TRUE"))


def catch_up_predictions(store: Store, job: Job, held: Predictions, since: Job) -> Predictions:
    """`held` was read when the job stood at `since`, with the same questions. Its arrays are left as they
    are, and it is itself returned if there is nothing new."""
    blocks = _blocks(store, job, f"revision > {since.revision}")
    if job.n_tasks > since.n_tasks:
        blocks += _blocks(store, job, f"task >= {since.n_tasks}")
    return _updated(held, job, blocks) if blocks or job.n_tasks > since.n_tasks else held


def predictions_on(store: Store, job: Job, task: int) -> list[dict[str, Rows]]:
    """For each question, the one row of each model that speaks of this task."""
    found: list[dict[str, Rows]] = [{} for _ in job.spec.questions]
    for _, block in _blocks(store, job, f"task = {task // BLOCK * BLOCK}"):
        for row in block.rows[block.tasks == task]:
            found[block.question][block.model] = row
    return [dict(sorted(models.items())) for models in found]


def last_predicted(store: Store, job: Job) -> int:
    """The revision at which a model last spoke. The text learner, which only follows the votes, is none."""
    sql = "SELECT revision FROM predictions WHERE job = ? AND model != ? ORDER BY revision DESC LIMIT 1"
    return int(store.value(sql, [job.id, LEARNER]) or 0)


def write_predictions(store: Store, job: int, batches: Iterable[Batch]) -> None:
    with store.transaction():
        sql = "UPDATE jobs SET revision = revision + 1 WHERE id = ? RETURNING revision"
        ((revision,),) = store.tuples(sql, [job]).fetchall()
        for batch in batches:
            for first, part in _in_blocks(batch):
                store.execute(_WRITE, _row(job, revision, first, _with_others(store, job, first, part)))


def stage_predictions(store: Store, job: Job, batches: Iterable[Batch]) -> list[Batch]:
    """Of tasks that are being loaded. Blocks that no reader sees yet are written in turns. The rest is
    returned, to be written as the tasks join the job."""
    parts = [part for batch in batches for part in _in_blocks(batch)]
    unseen = (_row(job.id, job.revision, first, part) for first, part in parts if first >= job.n_tasks)
    store.write_in_turns(_WRITE, unseen)
    return [part for first, part in parts if first < job.n_tasks]


def erase_model(store: Store, job: Job, model: str) -> None:
    """In an edit, after which every reader starts afresh."""
    store.execute(
        "DELETE FROM predictions WHERE job = ? AND model = ? AND task < ?", [job.id, model, job.n_tasks]
    )


def erase_predictions(store: Store, job: Job, tasks: Collection[int], model: str | None = None) -> None:
    """What this model, or any, said of these tasks."""
    said = [batch for batch in _said_of(store, job, tasks) if model in (None, batch.model)]
    write_predictions(store, job.id, [batch._replace(rows=batch.rows * np.nan) for batch in said])


def questions_that_keep_predictions(moves: Moves) -> dict[int, int]:
    """The new place of each question whose options an edit leaves where they are."""
    return {
        old: new
        for old, (new, options) in enumerate(moves.each)
        if new is not None and options == tuple(range(len(moves.to[new].options)))
    }


def move_predictions(store: Store, job: Job, moves: Moves) -> None:
    """Follow an edit of the questions. Those that were for other options go."""
    loaded = f"job = {job.id} AND task < {job.n_tasks}"
    for old, new in questions_that_keep_predictions(moves).items():  # by way of places that are free
        store.execute(f"UPDATE predictions SET question = ? WHERE {loaded} AND question = ?", [~new, old])
    store.execute(f"DELETE FROM predictions WHERE {loaded} AND question >= 0")
    store.execute(f"UPDATE predictions SET question = ~question WHERE {loaded}")


def _blocks(store: Store, job: Job, condition: str) -> list[tuple[int, Batch]]:
    """Each with its first task."""
    sql = f"SELECT {_COLUMNS} FROM predictions WHERE job = ? AND +task < ? AND {condition}"
    return [
        (first, Batch(question, model, *_decoded(tasks, numbers)))
        for question, model, first, tasks, numbers in store.tuples(sql, [job.id, job.n_tasks])
    ]


def _said_of(store: Store, job: Job, tasks: Collection[int]) -> list[Batch]:
    chosen = np.fromiter(tasks, np.int64)
    firsts = ",".join(map(str, np.unique(chosen // BLOCK * BLOCK)))
    blocks = _blocks(store, job, f"task IN ({firsts})")
    return [block.take(np.isin(block.tasks, chosen)) for _, block in blocks]


def _decoded(tasks: str, numbers: str) -> tuple[NDArray[np.int64], Rows]:
    which = np.array(msgspec.json.decode(tasks), np.int64)
    flat = np.array(msgspec.json.decode(numbers), np.float64)
    return which, flat.reshape(len(which), -1 if len(which) else 1)


def _updated(held: Predictions, job: Job, blocks: Iterable[tuple[int, Batch]]) -> Predictions:
    predictions = [{model: _padded(rows, job.n_tasks) for model, rows in models.items()} for models in held]
    for first, block in blocks:
        models = predictions[block.question]
        if block.model not in models and len(block.tasks):
            models[block.model] = _padded(block.rows[:0], job.n_tasks)
        if block.model in models:
            models[block.model][first : first + BLOCK] = np.nan
            models[block.model][block.tasks] = block.rows
    return [
        {model: rows for model, rows in sorted(models.items()) if has_prediction(rows).any()}
        for models in predictions
    ]


def _padded(rows: Rows, n_tasks: int) -> Rows:
    return np.pad(rows, ((0, n_tasks - len(rows)), (0, 0)), constant_values=np.nan)


def _in_blocks(batch: Batch) -> Iterator[tuple[int, Batch]]:
    order = np.argsort(batch.tasks, kind="stable")
    numbers, starts = np.unique(batch.tasks[order] // BLOCK, return_index=True)
    for number, which in zip(numbers.tolist(), np.split(order, starts[1:]), strict=False):
        yield number * BLOCK, batch.take(which)


def _with_others(store: Store, job: int, first: int, part: Batch) -> Batch:
    """The whole block: `part`, and what is stored of the tasks that it does not name."""
    sql = "SELECT tasks, numbers FROM predictions WHERE job = ? AND task = ? AND question = ? AND model = ?"
    stored = store.tuples(sql, [job, first, part.question, part.model]).fetchone()
    if len(part.tasks) == BLOCK or stored is None:
        return part
    tasks, rows = _decoded(*stored)
    if not (others := ~np.isin(tasks, part.tasks)).any():
        return part
    return part._replace(
        tasks=np.append(tasks[others], part.tasks), rows=np.vstack([rows[others], part.rows])
    )


def _row(job: int, revision: int, first: int, block: Batch) -> tuple[object, ...]:
    question, model, tasks, rows = block.take(np.flatnonzero(np.isfinite(block.rows).all(axis=1)))
    numbers = as_json(rows.round(DECIMALS).ravel().tolist())
    return job, revision, len(tasks), question, model, first, as_json(tasks.tolist()), numbers
