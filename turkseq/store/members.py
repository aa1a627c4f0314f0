"""Each worker's standing in each job."""

import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any

from turkseq.questions.form import chance_of_guessing
from turkseq.store.jobs import decode_spec, note_rewrite
from turkseq.store.store import Store


def enrol(store: Store, job: int, worker_id: str) -> int:
    """The worker's number within the job. A new member brings a record from other jobs and the quiz."""
    number = store.value("SELECT worker FROM members WHERE id = ? AND job = ?", [worker_id, job])
    if number is None:
        number = store.value("SELECT coalesce(max(worker) + 1, 0) FROM members WHERE job = ?", [job])
        row = [job, number, worker_id, *_past_record(store, job, worker_id)]
        store.execute(
            "INSERT INTO members (job, worker, id, past_skill, past_votes) VALUES (?, ?, ?, ?, ?)", row
        )
    return int(number)


def _past_record(store: Store, job: int, worker_id: str) -> tuple[float, int]:
    """Their skill, from 0 for guessing to 1, and the votes that it rests on."""
    sql = """SELECT spec, usable, accuracy FROM jobs JOIN (
                 SELECT job, votes - unusable AS usable, accuracy FROM members WHERE id = ?2 AND NOT set_aside
                 UNION ALL
                 SELECT job, json_array_length(choices), 1.0 * correct / json_array_length(choices)
                 FROM entrants WHERE job = ?1 AND id = ?2
             ) ON job = jobs.id WHERE accuracy IS NOT NULL"""
    total, n_votes = 0.0, 0
    for spec, votes, accuracy in store.tuples(sql, [job, worker_id]):
        chance = chance_of_guessing(decode_spec(spec).questions)
        total += votes * max(0, (accuracy - chance) / (1 - chance))
        n_votes += votes
    return total / max(n_votes, 1), n_votes


def update_members(store: Store, job: int, column: str, values: Iterable[tuple[int, object]]) -> None:
    rows = ((value, job, worker) for worker, value in values)
    store.execute_many(f"UPDATE members SET {column} = ? WHERE job = ? AND worker = ?", rows)


def count_offers(store: Store, job: int, offers: Iterable[tuple[int, bool]]) -> None:
    rows = ((taken, job, worker) for worker, taken in offers)
    sql = "UPDATE members SET offers = offers + 1, taken = taken + ? WHERE job = ? AND worker = ?"
    store.execute_many(sql, rows)


def set_names(store: Store, names: Mapping[str, str]) -> None:
    """Votes that were imported under one of these names become that worker's."""
    with store.transaction():
        store.execute_many("REPLACE INTO worker_names VALUES (?, ?)", names.items())
        ids = ids_by_name(store)
        imported = store.tuples("SELECT job, worker, id FROM members WHERE last_seen IS NULL AND votes")
        for job, worker, name in imported.fetchall():
            if (worker_id := ids.get(plain_name(name), name)) != name:
                _hand_over(store, job, worker, worker_id)


def plain_name(name: str) -> str:
    return " ".join(name.casefold().split())


def ids_by_name(store: Store) -> dict[str, str]:
    names = store.tuples("SELECT id, name FROM worker_names")
    return {plain_name(name): worker_id for worker_id, name in names}


def worker_ids_for(store: Store, names: Iterable[str]) -> list[str]:
    """A colleague's name stands for her, and any other for itself."""
    ids = ids_by_name(store)
    return [ids.get(plain_name(name), name) for name in names]


def _hand_over(store: Store, job: int, imported: int, worker_id: str) -> None:
    """Where both have voted, the imported vote came first and counts. The other stays among the answers."""
    row = {"job": job, "imported": imported, "worker": enrol(store, job, worker_id)}
    store.execute(
        """UPDATE answers SET counted = 0 WHERE job = :job AND worker = :worker
           AND task IN (SELECT task FROM votes WHERE job = :job AND worker = :imported)""",
        row,
    )
    store.execute("UPDATE OR REPLACE votes SET worker = :worker WHERE job = :job AND worker = :imported", row)
    recount_votes(store, job)


def recount_votes(store: Store, job: int) -> None:
    """After votes were moved or taken away."""
    store.execute("UPDATE members SET votes = 0, unusable = 0 WHERE job = ?", [job])
    store.execute(
        """UPDATE members SET votes = counts.votes, unusable = counts.unusable FROM (
               SELECT worker, count(*) AS votes, sum(labels IS NULL) AS unusable FROM votes
               WHERE job = ?1 AND task < (SELECT n_tasks FROM jobs WHERE id = ?1) GROUP BY worker
           ) AS counts WHERE job = ?1 AND members.worker = counts.worker""",
        [job],
    )
    note_rewrite(store, job)


def forget_grants(store: Store, job: int, no_grant: int) -> None:
    """What each worker holds on the marketplace becomes unknown, unless that is nothing."""
    store.execute("UPDATE members SET granted = NULL WHERE job = ? AND granted != ?", [job, no_grant])


def member_columns(store: Store, job: int, columns: Iterable[str]) -> sqlite3.Cursor:
    return store.tuples(f"SELECT {', '.join(columns)} FROM members WHERE job = ? ORDER BY worker", [job])


def voters_on(store: Store, job: int, task: int) -> list[str]:
    sql = "SELECT id FROM votes CROSS JOIN members USING (job, worker) WHERE job = ? AND task = ?"
    return [worker_id for (worker_id,) in store.tuples(sql, [job, task])]


def has_voted(store: Store, job: int, worker_id: str) -> bool:
    return bool(store.value("SELECT votes FROM members WHERE id = ? AND job = ?", [worker_id, job]))


def members_of(store: Store, job: int) -> list[dict[str, Any]]:
    sql = "SELECT * FROM members LEFT JOIN worker_names USING (id) WHERE job = ? ORDER BY worker"
    return [dict(row) for row in store.execute(sql, [job])]


def excluded_ids(store: Store, job: int) -> frozenset[str]:
    return frozenset(
        id_
        for (id_,) in store.tuples("SELECT id FROM members WHERE job = ? AND (set_aside OR NOT level)", [job])
    )
