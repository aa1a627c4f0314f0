"""An expert's answers, and the random samples that measure the crowd against them.

An audit holds the answers from its own sheets. A review changes a task's label, and never an audit's answer.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from turkseq.store.jobs import Job
from turkseq.store.states import REMOVED, Stop
from turkseq.store.store import Store


class Check(NamedTuple):
    task: int
    label: int  # the job's label when the task was drawn
    answer: int | None  # the expert's


class Audit(NamedTuple):
    id: int
    number: int  # counts from 1 within the job
    basis: str
    population: int
    expected_error: float
    drawn_at: float


class Score(NamedTuple):
    drawn: int
    reached: int  # the rows down to the last answer, in the order drawn
    answered: int
    wrong: int
    blind: int  # answers from sheets that are known to hide the crowd's


def audits_of(store: Store, job: int) -> list[Audit]:
    """Oldest first."""
    sql = """SELECT id, row_number() OVER (ORDER BY id), basis, population, expected_error, drawn_at
             FROM audits WHERE job = ? ORDER BY id"""
    return list(map(Audit._make, store.tuples(sql, [job])))


def checks_of(store: Store, audit: Audit) -> list[Check]:
    """In the order drawn."""
    sql = """SELECT task, json_extract(labels, '$[0]'), json_extract(answer, '$[0]') FROM audited
             WHERE audit = ? ORDER BY position"""
    return list(map(Check._make, store.tuples(sql, [audit.id])))


def score_of(store: Store, audit: Audit) -> Score:
    sql = """SELECT count(*), max(iif(answer IS NULL, 0, position + 1)), count(answer),
                 sum(answer IS NOT NULL AND answer != labels), sum(blind)
             FROM audited WHERE audit = ?"""
    return Score._make(store.tuples(sql, [audit.id]).fetchone())


def audit_basis(store: Store, job: Job) -> str:
    """Changes when the job gains evidence from anything but an audit."""
    sql = """SELECT count(*) FROM tasks INDEXED BY tasks_known
             WHERE job = ? AND task < ? AND known IS NOT NULL AND known_by != 'audit'"""
    known = store.value(sql, [job.id, job.n_tasks])
    return f"{job.n_tasks} {job.labels} {job.rewrites} {known}"


def begin_audit(
    store: Store, job: int, basis: str, population: int, expected_error: float, now: float
) -> Audit:
    sql = "INSERT INTO audits VALUES (NULL, ?, ?, ?, ?, ?)"
    store.execute(sql, [job, basis, population, expected_error, now])
    return audits_of(store, job)[-1]


def extend_audit(store: Store, audit: Audit, labels: Mapping[int, int]) -> None:
    first = store.value("SELECT count(*) FROM audited WHERE audit = ?", [audit.id])
    rows = ((audit.id, position, *drawn) for position, drawn in enumerate(labels.items(), first))
    store.execute_many(
        "INSERT INTO audited (audit, position, task, labels) VALUES (?, ?, ?, json_array(?))", rows
    )


def answer_audit(store: Store, audit: Audit, answers: Mapping[int, int], *, blind: bool) -> dict[int, int]:
    """Returns the answers that the audit did not hold yet."""
    checks = {n: check for n, check in enumerate(checks_of(store, audit)) if check.task in answers}
    store.execute_many(
        "UPDATE audited SET answer = json_array(?), blind = ? WHERE audit = ? AND position = ?",
        ((answers[check.task], blind, audit.id, position) for position, check in checks.items()),
    )
    return {task: answers[task] for task, _, earlier in checks.values() if earlier != answers[task]}


def set_known(store: Store, job: int, answers: Mapping[int, int], source: Literal["review", "audit"]) -> None:
    with store.transaction():
        store.execute_many(
            f"""UPDATE tasks SET known = json_array(?1), known_by = ?2, state = ?3,
                   crowd_state = iif(known IS NULL, state, crowd_state)
               WHERE job = ?4 AND task = ?5 AND known IS NOT json_array(?1) AND state != '{REMOVED}'""",
            ((label, source, Stop.KNOWN, job, task) for task, label in answers.items()),
        )
        store.execute("UPDATE jobs SET revision = revision + 1 WHERE id = ?", [job])


def crowd_states(store: Store, job: int) -> dict[int, str]:
    """Where each task that an expert has answered stood before that."""
    sql = """SELECT task, crowd_state FROM tasks INDEXED BY tasks_known
             WHERE job = ? AND known IS NOT NULL AND crowd_state IS NOT NULL"""
    return dict(store.tuples(sql, [job]))


def tasks_by_id(store: Store, job: Job, ids: Sequence[str]) -> dict[str, int]:
    sql = """SELECT value, task FROM json_each(?) CROSS JOIN tasks_by_id
             WHERE job = ? AND tasks_by_id.key = value AND task < ?"""
    return dict(store.tuples(sql, [json.dumps(ids), job.id, job.n_tasks]))


def ids_by_task(store: Store, job: int, tasks: Iterable[int]) -> dict[int, str]:
    sql = "SELECT task, tasks.id FROM json_each(?) CROSS JOIN tasks WHERE job = ? AND task = value"
    return dict(store.tuples(sql, [json.dumps(list(tasks)), job]))
