"""An expert's answers, and the random samples that measure the crowd against them.

An audit holds the answers from its own sheets. A review changes a task's label, and never an audit's answer.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from turkseq.questions import NO_LABEL, Labels
from turkseq.questions.outcome import complete
from turkseq.questions.partial import as_rows, overlaid
from turkseq.store.jobs import Job
from turkseq.store.labels import loaded, stored
from turkseq.store.predictions import last_predicted
from turkseq.store.states import OPEN, REMOVED, Stop
from turkseq.store.store import Store, as_json

Answers = Mapping[int, Labels]  # by task


class Check(NamedTuple):
    task: int
    labels: Labels  # the job's when the task was drawn, without those that were known
    answer: Labels | None  # the expert's
    blind: bool  # it came on a sheet that is known to hide the crowd's


class Audit(NamedTuple):
    id: int
    number: int  # counts from 1 within the job
    basis: str
    population: int  # of items
    by_question: dict[str, int]  # the labels among them, under the names that the questions had then
    expected_error: float
    drawn_at: float


def audits_of(store: Store, job: int) -> list[Audit]:
    """Oldest first."""
    sql = """SELECT id, row_number() OVER (ORDER BY id) AS number, basis, population, by_question,
                 expected_error, drawn_at FROM audits WHERE job = ? ORDER BY id"""
    rows = store.execute(sql, [job])
    return [Audit._make(row)._replace(by_question=json.loads(row["by_question"])) for row in rows]


def checks_of(store: Store, audit: Audit) -> list[Check]:
    """In the order drawn."""
    sql = "SELECT task, labels, answer, blind FROM audited WHERE audit = ? ORDER BY position"
    rows = store.tuples(sql, [audit.id])
    return [Check(task, loaded(labels), loaded(answer), bool(blind)) for task, labels, answer, blind in rows]


def waiting_in(store: Store, audit: Audit) -> list[int]:
    """The tasks that have no answer and have not been removed, in the order drawn."""
    sql = f"""SELECT task FROM audits JOIN audited ON audit = audits.id CROSS JOIN tasks USING (job, task)
              WHERE audit = ? AND answer IS NULL AND state != '{REMOVED}' ORDER BY position"""
    return [task for (task,) in store.tuples(sql, [audit.id])]


def audit_basis(store: Store, job: Job) -> str:
    """Changes when the job gains evidence from anything but an audit."""
    sql = f"""SELECT count(*) FROM tasks INDEXED BY tasks_known, json_each(known)
              WHERE job = ? AND task < ? AND known IS NOT NULL AND known_by != 'audit'
                  AND value != {NO_LABEL}"""
    basis = f"{job.n_tasks} {job.labels} {job.rewrites} {store.value(sql, [job.id, job.n_tasks])}"
    return f"{basis} {predicted}" if (predicted := last_predicted(store, job)) else basis


def begin_audit(
    store: Store,
    job: int,
    basis: str,
    population: int,
    by_question: dict[str, int],
    expected: float,
    now: float,
) -> Audit:
    sql = """INSERT INTO audits (job, basis, population, expected_error, by_question, drawn_at)
             VALUES (?, ?, ?, ?, ?, ?)"""
    store.execute(sql, [job, basis, population, expected, as_json(by_question), now])
    return audits_of(store, job)[-1]


def extend_audit(store: Store, audit: Audit, drawn: Answers) -> None:
    first = store.value("SELECT count(*) FROM audited WHERE audit = ?", [audit.id])
    rows = ((audit.id, at, task, stored(labels)) for at, (task, labels) in enumerate(drawn.items(), first))
    store.execute_many("INSERT INTO audited (audit, position, task, labels) VALUES (?, ?, ?, ?)", rows)


def answer_audit(store: Store, job: Job, audit: Audit, answers: Answers, *, blind: bool) -> None:
    """Only what the audit did not hold yet becomes known, so that reading a sheet again undoes no review."""
    questions = job.spec.questions
    with store.transaction():
        basis = audit_basis(store, job)
        checks = {at: check for at, check in enumerate(checks_of(store, audit)) if check.task in answers}
        tasks = [check.task for check in checks.values()]
        earlier = as_rows(questions, [check.answer for check in checks.values()])
        held = overlaid(questions, earlier, as_rows(questions, [answers[task] for task in tasks]))
        store.execute_many(
            "UPDATE audited SET answer = ?, blind = ? WHERE audit = ? AND position = ?",
            ((stored(labels), blind, audit.id, at) for at, labels in zip(checks, held.tolist(), strict=True)),
        )
        news = map(tuple, np.where(held == earlier, NO_LABEL, held).tolist())
        set_known(store, job, dict(zip(tasks, news, strict=True)), "audit")
        # Completing an item that was known in part changes the basis, and must not outdate the audit.
        sql = "UPDATE audits SET basis = ? WHERE job = ? AND basis = ?"
        store.execute(sql, [audit_basis(store, job), job.id, basis])


def set_known(store: Store, job: Job, answers: Answers, source: Literal["review", "audit"]) -> None:
    """A question with no answer keeps what was known of it. A task stops once its whole answer is known."""
    questions = job.spec.questions
    with store.transaction():
        sql = "SELECT known FROM json_each(?) CROSS JOIN tasks WHERE job = ? AND task = value"
        held = [loaded(text) for (text,) in store.tuples(sql, [as_json([*answers]), job.id])]
        earlier = as_rows(questions, held)
        known = overlaid(questions, earlier, as_rows(questions, [*answers.values()]))
        rows = zip(answers, map(stored, known.tolist()), complete(questions, known).tolist(), strict=True)
        was_stopped = f"state = '{Stop.KNOWN}'"
        store.execute_many(
            f"""UPDATE tasks SET known = ?4, known_by = ?2,
                   state = iif(?5, '{Stop.KNOWN}',
                       iif({was_stopped}, coalesce(crowd_state, '{OPEN}'), state)),
                   crowd_state = iif(?5, iif({was_stopped}, crowd_state, state), NULL)
               WHERE job = ?1 AND task = ?3 AND state != '{REMOVED}'""",
            ((job.id, source, *row) for row in compress(rows, (known != earlier).any(axis=1))),
        )
        store.execute("UPDATE jobs SET revision = revision + 1 WHERE id = ?", [job.id])


def known_by(store: Store, job: int, task: int) -> str | None:
    source: str | None = store.value("SELECT known_by FROM tasks WHERE job = ? AND task = ?", [job, task])
    return source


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
