"""Writing a job into the store: its items, and the answers and votes that came with them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from turkseq.base.errors import TurkseqError
from turkseq.base.predictors import Predictions
from turkseq.jobfile.changes import moves_between
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.moves import Moves
from turkseq.store.differences import compare_items, fresh_predictions, refuse_late_history
from turkseq.store.editing import Edit, apply_edit
from turkseq.store.jobs import Job, all_jobs, free_tag, job_by_id, note_rewrite, reopen_if_finished
from turkseq.store.labels import stored
from turkseq.store.members import enrol, worker_ids_for
from turkseq.store.predictions import stage_predictions, write_predictions
from turkseq.store.purging import LOOK_UP_TABLES, purge_unpublished
from turkseq.store.store import Store, as_json
from turkseq.store.tasks import item_digest, state_given
from turkseq.store.versions import append_version

if TYPE_CHECKING:
    from turkseq.tables.votes import VoteTable

_CACHE_KB = 100_000  # imported votes may come in any order


def add_job(
    store: Store,
    spec: JobSpec,
    items: Sequence[Item],
    now: float,
    history: "VoteTable | None" = None,
    predictions: Predictions | None = None,
) -> Job:
    """Load a new job, or bring the one of that name in line."""
    edit = edit_for(store, spec, items, history, predictions=predictions)
    return load(store, spec, items, history, edit, now, predictions)


def edit_for(
    store: Store,
    spec: JobSpec,
    items: Sequence[Item],
    history: "VoteTable | None",
    renamed: Mapping[str, str] | None = None,
    predictions: Predictions | None = None,
) -> Edit | None:
    """None if there is no job of this name."""
    with store.snapshot():
        if (job := _stored_job(store, spec.name)) is None:
            return None
        moves = moves_between(job.spec.questions, spec.questions, renamed or {})
        if history is not None:
            refuse_late_history(store, job, history)
        return Edit(job, spec, moves, compare_items(store, job, spec, items, moves, predictions or []))


def load(
    store: Store,
    spec: JobSpec,
    items: Sequence[Item],
    history: "VoteTable | None",
    edit: Edit | None,
    now: float,
    predictions: Predictions | None = None,
) -> Job:
    """Either all of it counts or nothing does.

    New tasks and their votes are written in short turns, numbered beyond the job's `n_tasks`, where no
    reader looks. One transaction then applies the edit and raises that number.
    """
    store.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
    with store.reshaping():
        purge_unpublished(store)
        job = _stored_job(store, spec.name)
        if _shape(job) != _shape(edit.job if edit else None):
            raise TurkseqError(f"another command has just changed job {spec.name!r}; add it again")
        job, fresh = job or _empty_job(store, spec, now), edit.items.fresh if edit else items
        _write_items(store, job, spec, fresh)
        unwritten = stage_predictions(store, job, fresh_predictions(job, items, fresh, predictions or []))
        votes_cast = _write_votes(store, job, history, fresh) if history and fresh else Counter()
        with store.transaction():
            if edit and edit.changes_anything:
                apply_edit(store, edit, now)
            if fresh:
                _publish(store, job, len(fresh), votes_cast, now)
            if unwritten:
                write_predictions(store, job.id, unwritten)
        return job_by_id(store, job.id)


def _stored_job(store: Store, name: str) -> Job | None:
    return next((job for job in all_jobs(store) if job.name == name), None)


def _shape(job: Job | None) -> tuple[str, int, int] | None:
    return (job.tag, job.version, job.n_tasks) if job else None


def _empty_job(store: Store, spec: JobSpec, now: float) -> Job:
    with store.transaction():
        job_id = store.value(
            """INSERT INTO jobs (name, spec, tag, budget, max_labels, created_at, active_since)
               VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
            [spec.name, as_json(spec), free_tag(store, spec), spec.budget, spec.max_labels, now, now],
        )
        append_version(store, job_by_id(store, job_id), spec, Moves.none(spec.questions), now)
    return job_by_id(store, job_id)


def _publish(store: Store, job: Job, n_tasks: int, votes_cast: Mapping[int, int], now: float) -> None:
    with store.transaction():
        sql = "UPDATE jobs SET n_tasks = n_tasks + ?, revision = revision + 1 WHERE id = ?"
        store.execute(sql, [n_tasks, job.id])
        store.execute_many(
            "UPDATE members SET votes = votes + ? WHERE job = ? AND worker = ?",
            ((votes, job.id, worker) for worker, votes in votes_cast.items()),
        )
        if votes_cast:
            note_rewrite(store, job.id)
        reopen_if_finished(store, job, now)


def sources_of(store: Store, name: str) -> list[Path]:
    """The user's files that the job came from, which an export must not replace."""
    return list(map(Path, store.get(f"sources of {name}") or ()))


def note_sources(store: Store, name: str, paths: Iterable[Path]) -> None:
    with store.transaction():
        store.set(f"sources of {name}", sorted(map(str, {*sources_of(store, name), *paths})))


def _write_items(store: Store, job: Job, spec: JobSpec, items: Sequence[Item]) -> None:
    digests = list(map(item_digest, items))
    store.write_in_turns(
        f"""INSERT INTO tasks (job, task, id, digest, fields, gold, known, known_by, state)
            VALUES ({job.id}, ?1, ?2, ?3, ?4, ?5, ?6, iif(?6 IS NULL, NULL, 'gold'), ?7)""",
        (
            (
                job.n_tasks + n,
                item.id,
                digests[n],
                as_json(item.fields),
                item.gold,
                stored(item.known),
                state_given(item.known, spec.questions),
            )
            for n, item in enumerate(items)
        ),
    )
    for table, keys in zip(LOOK_UP_TABLES, ([item.id for item in items], digests), strict=True):
        in_order = sorted(range(len(keys)), key=keys.__getitem__)
        sql = f"INSERT INTO {table} VALUES ({job.id}, ?, ?)"
        store.write_in_turns(sql, ((keys[n], job.n_tasks + n) for n in in_order))


def _write_votes(store: Store, job: Job, history: "VoteTable", items: Sequence[Item]) -> Counter[int]:
    """Those on the given items, which are new. Returns how many each member cast."""
    numbers = {item.id: number for number, item in enumerate(items, job.n_tasks)}
    task = np.array([numbers.get(name, -1) for name in history.tasks])[history.task]
    rows = np.flatnonzero(task >= 0)
    voters, voter = np.unique(history.worker[rows], return_inverse=True)
    ids = worker_ids_for(store, history.workers)
    with store.transaction():
        worker = np.array([enrol(store, job.id, ids[index]) for index in voters], np.int64)[voter]
    # Two spellings of one name are one person, whose first vote counts.
    first = np.sort(np.unique(task[rows] << 32 | worker, return_index=True)[1])
    rows, worker = rows[first], worker[first]
    seconds = np.full(len(history), np.nan) if history.seconds is None else history.seconds  # stored as NULL
    position = f"SELECT coalesce(max(position) + 1, 0) FROM votes WHERE job = {job.id}"
    labels = history.label.reshape(len(history), -1)[rows].T
    columns, slots = (task[rows], worker, *labels, seconds[rows]), ", ".join("?" * len(labels))
    store.write_in_turns(
        f"INSERT INTO votes VALUES ({job.id}, ({position}), ?, ?, json_array({slots}), ?)",
        zip(*(column.tolist() for column in columns), strict=True),
    )
    return Counter(worker.tolist())
