"""Tasks: what they show, and where they stand."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turkseq.base.errors import InputError
from turkseq.jobfile.spec import Item
from turkseq.questions import Labels, Question
from turkseq.questions.form import is_complete
from turkseq.store.jobs import Job, digest
from turkseq.store.labels import loaded
from turkseq.store.states import OPEN, REMOVED, Stop
from turkseq.store.store import Store

# `add` writes tasks beyond this number, and they join the job when it raises the number.
_LOADED = "(SELECT n_tasks FROM jobs WHERE id = ?1)"


class Task(NamedTuple):
    task: int
    item: Item
    digest: str
    correction: str
    state: str


def item_digest(item: Item) -> str:
    return digest(item.id, item.fields)


def state_given(known: Labels | None, questions: Sequence[Question]) -> str:
    """Of a task that nobody has answered, or that the daemon has yet to judge anew."""
    return Stop.KNOWN if known and is_complete(questions, known) else OPEN


def task_at(store: Store, job: int, task: int) -> Task:
    row = store.execute("SELECT * FROM tasks WHERE job = ? AND task = ?", [job, task]).fetchone()
    item = Item(row["id"], json.loads(row["fields"]), loaded(row["known"]), bool(row["gold"]))
    return Task(task, item, row["digest"], row["correction"], row["state"])


def task_named(store: Store, job: Job, task_id: str) -> Task:
    number = task_with_id(store, job.id, task_id)
    if number is None or (task := task_at(store, job.id, number)).state == REMOVED:
        raise InputError(f"job {job.name!r} has no task {task_id!r}; `turkseq export` lists the ids")
    return task


def task_with_id(store: Store, job: int, task_id: str) -> int | None:
    return _look_up(store, "tasks_by_id", job, task_id)


def task_with_digest(store: Store, job: int, digest: str) -> int | None:
    return _look_up(store, "tasks_by_digest", job, digest)


def _look_up(store: Store, table: str, job: int, key: str) -> int | None:
    sql = f"SELECT task FROM {table} WHERE job = ?1 AND key = ?2 AND task < {_LOADED}"
    task: int | None = store.value(sql, [job, key])
    return task


def state_counts(store: Store, job: int) -> dict[str, int]:
    """Counted over an index, less the tasks that are still being loaded, which are seldom any."""
    sql = "SELECT state, count(*) FROM tasks WHERE job = ?1 AND {} GROUP BY {}"
    stored = Counter(dict(store.tuples(sql.format("gold = 0", "state"), [job])))
    loading = Counter(dict(store.tuples(sql.format(f"task >= {_LOADED} AND NOT gold", "+state"), [job])))
    del stored[REMOVED]
    return dict(stored - loading)


def set_task_states(store: Store, job: int, states: Iterable[tuple[int, str]]) -> None:
    rows = ((state, job, task) for task, state in states)
    sql = f"UPDATE tasks SET state = ? WHERE job = ? AND task = ? AND state != '{REMOVED}'"
    store.write_in_turns(sql, rows)


def close_task(store: Store, job: int, task: int, reason: Stop) -> None:
    with store.transaction():
        sql = "UPDATE tasks SET closed = ? WHERE job = ? AND task = ? AND closed IS NULL"
        store.execute(sql, [reason, job, task])
        store.execute("UPDATE jobs SET revision = revision + 1 WHERE id = ?", [job])


def set_too_long(store: Store, job: Job, ids: Sequence[str], among: set[str]) -> None:
    """Closes these items for being too long. The others `among` those that were measured open again."""
    closed = "SELECT id FROM tasks INDEXED BY tasks_closed WHERE job = ? AND closed = ?"
    before = {id_ for (id_,) in store.tuples(closed, [job.id, Stop.TOO_LONG])}
    close = "closed = coalesce(closed, :long), state = iif(state = :open, :long, state)"
    reopen = "closed = NULL, state = iif(state = :long, :open, state)"
    changes = dict.fromkeys(set(ids) - before, close) | dict.fromkeys((before & among) - set(ids), reopen)
    with store.transaction():
        for id_, change in changes.items():
            row = {
                "job": job.id,
                "task": task_with_id(store, job.id, id_),
                "long": Stop.TOO_LONG,
                "open": OPEN,
            }
            store.execute(f"UPDATE tasks SET {change} WHERE job = :job AND task = :task", row)
        store.execute("UPDATE jobs SET revision = revision + ? WHERE id = ?", [bool(changes), job.id])


def closed_tasks(store: Store, job: int) -> list[tuple[int, str]]:
    sql = "SELECT task, closed FROM tasks INDEXED BY tasks_closed WHERE job = ? AND closed IS NOT NULL"
    return store.tuples(sql, [job]).fetchall()


def sources_of_known(store: Store, job: int) -> list[tuple[int, str]]:
    sql = f"SELECT task, known_by FROM tasks WHERE job = ?1 AND known IS NOT NULL AND task < {_LOADED}"
    return store.tuples(sql, [job]).fetchall()


def task_ids(store: Store, job: int) -> list[str]:
    sql = f"SELECT id FROM tasks WHERE job = ?1 AND task < {_LOADED} ORDER BY task"
    return [task_id for (task_id,) in store.tuples(sql, [job])]


def ids_and_fields(store: Store, job: int, tasks: list[int]) -> Iterable[tuple[str, str]]:
    """In the order given. The fields are a JSON object."""
    sql = """SELECT tasks.id, fields FROM json_each(?) AS chosen CROSS JOIN tasks
             WHERE job = ? AND task = chosen.value"""
    return store.tuples(sql, [json.dumps(tasks), job])
