"""What is going on in a job: who answers, how fast, and whether anything has changed."""

from typing import NamedTuple

from turkseq.store.store import Store

_MOST_ANSWERS = 5000  # enough to tell a pace by


class Recent(NamedTuple):
    answers: int
    first_at: float | None


def recent_answers(store: Store, job: int, since: float) -> Recent:
    sql = """SELECT count(*), min(collected_at) FROM (SELECT collected_at FROM answers
             WHERE job = ? AND collected_at >= ? ORDER BY collected_at DESC LIMIT ?)"""
    return Recent._make(store.tuples(sql, [job, since, _MOST_ANSWERS]).fetchone())


def traces_of_change(store: Store, job: int) -> tuple[object, ...]:
    """Sums that move with whatever a job's own row does not count: its people's standing, and its audits."""
    sql = """SELECT (SELECT total((worker + 1) * level) FROM members WHERE job = ?1),
                 (SELECT count(*) + total(admitted) FROM entrants WHERE job = ?1),
                 (SELECT count(*) FROM worker_names),
                 (SELECT count(*) FROM audited WHERE audit IN (SELECT id FROM audits WHERE job = ?1))"""
    return tuple(store.tuples(sql, [job]).fetchone())


def seen_since(store: Store, job: int, since: float) -> list[str]:
    """By name, or else by id."""
    sql = """SELECT coalesce(name, id) FROM members LEFT JOIN worker_names USING (id)
             WHERE job = ? AND last_seen >= ? ORDER BY 1"""
    return [name for (name,) in store.tuples(sql, [job, since])]
