"""Who has taken a job's entry quiz, and who may work on the job."""

import json
from collections.abc import Sequence
from typing import Any

from turkseq.base.errors import InputError
from turkseq.base.text import suggestion
from turkseq.questions import Labels
from turkseq.store.jobs import Job
from turkseq.store.store import Store


def jobs_by_quiz(store: Store) -> dict[str, int]:
    return dict(store.tuples("SELECT quiz_qualification, id FROM jobs WHERE quiz_qualification IS NOT NULL"))


def set_quiz_qualification(store: Store, job: Job, qualification: str) -> None:
    """Nobody holds a new qualification, so everyone who was let in is owed it."""
    with store.transaction():
        # Not if an edit has come between, for then its test is the old one.
        sql = "UPDATE jobs SET quiz_qualification = ? WHERE id = ? AND terms = ?"
        store.execute(sql, [qualification, job.id, job.terms])
        store.execute("UPDATE entrants SET grant_owed = admitted WHERE job = ?", [job.id])


def renew_quiz(store: Store, job: int, *, new_try: bool) -> None:
    """The daemon then sets a new test. Whoever has worked on the job stays admitted."""
    store.execute("UPDATE jobs SET quiz_qualification = NULL WHERE id = ?", [job])
    if new_try:
        store.execute("DELETE FROM entrants WHERE job = ? AND NOT admitted", [job])
        store.execute("UPDATE entrants SET choices = NULL, correct = NULL WHERE job = ?", [job])
    store.execute(
        """INSERT INTO entrants (job, id, admitted) SELECT job, id, 1 FROM members
           WHERE job = ? AND last_seen IS NOT NULL ON CONFLICT DO UPDATE SET admitted = 1""",
        [job],
    )


def record_try(
    store: Store, job: int, worker_id: str, choices: Sequence[Labels], correct: int, passed: bool
) -> tuple[list[Labels], bool]:
    """Keep a person's first try and no other. Returns its choices, and whether they may work."""
    store.execute(
        """INSERT INTO entrants (job, id, choices, correct, admitted) VALUES (?1, ?2, ?3, ?4, ?5)
           ON CONFLICT DO UPDATE SET choices = ?3, correct = ?4 WHERE choices IS NULL""",
        [job, worker_id, json.dumps(choices), correct, passed],
    )
    sql = "SELECT choices, admitted FROM entrants WHERE job = ? AND id = ?"
    first, admitted = store.tuples(sql, [job, worker_id]).fetchone()
    return list(map(tuple, json.loads(first))), bool(admitted)


def admit(store: Store, job: int, name_or_id: str) -> None:
    people = dict(store.tuples("SELECT id, id FROM entrants UNION ALL SELECT name, id FROM worker_names"))
    known = {key.casefold(): worker for name, worker in people.items() for key in (name, worker)}
    worker_id = known.get(" ".join(name_or_id.split()).casefold())
    if worker_id is None:
        advice = suggestion(name_or_id, list(people)) if people else "the daemon has not met anyone yet"
        raise InputError(f"there is no worker {name_or_id!r}; {advice}")
    store.execute(
        """INSERT INTO entrants (job, id, admitted, grant_owed) VALUES (?, ?, 1, 1)
           ON CONFLICT DO UPDATE SET admitted = 1, grant_owed = 1""",
        [job, worker_id],
    )


def grants_owed(store: Store) -> list[tuple[str, str]]:
    """Each as a qualification and a worker's id."""
    sql = """SELECT quiz_qualification, entrants.id FROM entrants JOIN jobs ON jobs.id = job
             WHERE grant_owed AND quiz_qualification IS NOT NULL AND state != 'done'"""
    return store.tuples(sql).fetchall()


def settle_grant(store: Store, job: int, worker_id: str) -> None:
    store.execute("UPDATE entrants SET grant_owed = 0 WHERE job = ? AND id = ?", [job, worker_id])


def admitted_ids(store: Store, job: int) -> frozenset[str]:
    """Whoever has answered got in somehow, be it by a grant that was made by hand."""
    sql = """SELECT id FROM entrants WHERE job = ?1 AND admitted
             UNION SELECT id FROM members WHERE job = ?1 AND last_seen IS NOT NULL"""
    return frozenset(worker for (worker,) in store.tuples(sql, [job]))


def failed_ids(store: Store, job: int) -> frozenset[str]:
    sql = "SELECT id FROM entrants WHERE job = ? AND NOT admitted"
    return frozenset(worker for (worker,) in store.tuples(sql, [job]))


def entrants_of(store: Store, job: int) -> dict[str, dict[str, Any]]:
    sql = "SELECT id, name, correct, admitted FROM entrants LEFT JOIN worker_names USING (id) WHERE job = ?"
    return {row["id"]: dict(row) for row in store.execute(sql, [job])}
