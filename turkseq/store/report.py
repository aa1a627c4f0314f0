"""The queries behind the report, the exports and the forecast."""

from collections.abc import Iterable

from msgspec import Struct

from turkseq.store.store import Store


class RunningTotal(Struct, frozen=True):
    at: float  # epoch seconds
    labels: int
    cents: int


def running_totals(store: Store, job: int, steps: int) -> list[RunningTotal]:
    """Labels and cents so far, at up to this many even steps of time."""
    start, end = store.execute("SELECT min(at), max(at) FROM ledger WHERE job = ?", [job]).fetchone()
    if start is None:
        return []
    totals = store.execute(
        """SELECT max(at) AS at, sum(sum(labels)) OVER so_far AS labels,
               sum(sum(paid + owed)) OVER so_far AS cents
           FROM ledger WHERE job = ? AND (labels OR paid + owed) GROUP BY CAST((at - ?) / ? AS INTEGER)
           WINDOW so_far AS (ORDER BY max(at))""",
        [job, start, (end - start + 1) / steps],
    )
    return [RunningTotal(start, 0, 0), *(RunningTotal(*row) for row in totals)]


def bought_by_task(store: Store, job: int) -> list[tuple[int, int, int]]:
    """Each answered task, its answers, and the workers who gave them."""
    sql = "SELECT task, count(*), count(DISTINCT worker) FROM answers WHERE job = ? GROUP BY task"
    return store.tuples(sql, [job]).fetchall()


def totals_by_worker(store: Store, job: int) -> list[tuple[int, int, int, float, int, int, int]]:
    """The worker, their answers, unusable ones and seconds, and the cents earned, approved and in fees."""
    sql = """SELECT worker, count(*), count(problem), total(seconds), sum(reward * (payment != 'rejected')),
                 sum(reward * (payment = 'paid')), sum(fee * (payment != 'rejected'))
             FROM answers WHERE job = ? GROUP BY worker"""
    return store.tuples(sql, [job]).fetchall()


def answer_costs(store: Store, job: int) -> Iterable[tuple[int, int, int]]:
    """Each answer's task, worker and cents."""
    sql = "SELECT task, worker, (reward + fee) * (payment != 'rejected') FROM answers WHERE job = ?"
    return store.tuples(sql, [job])


def latest_answer_times(store: Store, job: int, limit: int) -> list[float]:
    """The newest first."""
    sql = "SELECT collected_at FROM answers WHERE job = ? ORDER BY collected_at DESC LIMIT ?"
    return [at for (at,) in store.tuples(sql, [job, limit])]


def first_booked_at(store: Store, job: int) -> float:
    return float(store.value("SELECT at FROM ledger WHERE job = ? ORDER BY id LIMIT 1", [job]))


def raw_answers(
    store: Store, job: int, task: int | None = None
) -> Iterable[tuple[int, int, int | None, str]]:
    """The task, worker, job's version and document of each answer that counts, on one task or on all."""
    sql = f"""SELECT answers.task, worker, version, raw FROM answers CROSS JOIN hits ON hits.id = hit
              WHERE answers.job = :job AND counted {"" if task is None else "AND answers.task = :task"}"""
    return store.tuples(sql, {"job": job, "task": task})
