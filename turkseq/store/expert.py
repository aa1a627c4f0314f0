"""An expert's answers, and the random samples that measure the crowd against them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turkseq.store.jobs import Job
from turkseq.store.states import Stop
from turkseq.store.store import Store


class Check(NamedTuple):
    task: int
    label: int  # the job's label when the task was drawn
    known: int | None  # the expert's


class Audit(NamedTuple):
    id: int
    basis: str
    population: int
    expected_error: float
    drawn_at: float
    checks: list[Check]  # in the order drawn


def audits_of(store: Store, job: int) -> list[Audit]:
    """Oldest first."""
    heads = store.tuples(
        "SELECT id, basis, population, expected_error, drawn_at FROM audits WHERE job = ? ORDER BY id", [job]
    )
    sql = """SELECT task, label, known FROM audited CROSS JOIN tasks USING (task)
             WHERE audit = ? AND job = ? ORDER BY position"""
    return [
        Audit._make([*head, list(map(Check._make, store.tuples(sql, [head[0], job])))])
        for head in heads.fetchall()
    ]


def audit_basis(store: Store, job: Job) -> str:
    votes = store.value("SELECT max(position) FROM votes WHERE job = ?", [job.id])
    known = store.value(
        "SELECT count(*) FROM tasks WHERE job = ? AND known >= 0 AND known_by != 'audit'", [job.id]
    )
    return f"{job.n_tasks} {votes} {known}"


def begin_audit(
    store: Store, job: int, basis: str, population: int, expected_error: float, now: float
) -> Audit:
    row = [basis, population, expected_error, now]
    number = store.execute("INSERT INTO audits VALUES (NULL, ?, ?, ?, ?, ?)", [job, *row]).lastrowid
    return Audit._make([number, *row, []])


def extend_audit(store: Store, audit: Audit, checks: Sequence[Check]) -> None:
    rows = ((audit.id, n, check.task, check.label) for n, check in enumerate(checks, len(audit.checks)))
    store.execute_many("INSERT INTO audited VALUES (?, ?, ?, ?)", rows)


def set_known(store: Store, job: int, answers: Mapping[int, int]) -> None:
    """An answer counts for an audit whenever its task is in the sample, whichever command brought it."""
    sampled = {check.task for audit in audits_of(store, job) for check in audit.checks}
    with store.transaction():
        store.execute_many(
            "UPDATE tasks SET known = ?, known_by = ?, state = ? WHERE job = ? AND task = ?",
            (
                (label, "audit" if task in sampled else "review", Stop.KNOWN, job, task)
                for task, label in answers.items()
            ),
        )
        store.execute("UPDATE jobs SET revision = revision + 1 WHERE id = ?", [job])
