"""Submitted work: stored once, counted as a vote at most once, and paid."""

from typing import Any, NamedTuple

from turkseq.questions import Labels
from turkseq.store.hit import Hit
from turkseq.store.jobs import note_rewrite
from turkseq.store.labels import loaded, stored
from turkseq.store.ledger import book
from turkseq.store.members import enrol
from turkseq.store.store import Store

_READ_UP_TO = "answers_read_up_to"


class Answer(NamedTuple):
    assignment_id: str
    worker_id: str
    labels: Labels | None
    problem: str | None
    seconds: float
    raw: str
    reward: int
    fee: int
    comment: str = ""
    may_vote: bool = True  # not if all that it chose has been removed since


class Debt(NamedTuple):
    id: int
    job: int
    task: int
    assignment_id: str
    reward: int
    fee: int


def stored_text(store: Store, assignment_id: str) -> str | None:
    """The answer as the marketplace last gave it: None for one that is new, and empty if it was erased."""
    raw: str | None = store.value("SELECT raw FROM answers WHERE assignment_id = ?", [assignment_id])
    return raw


def add_answer(store: Store, hit: Hit, answer: Answer, now: float) -> Debt:
    """Turn one of the HIT's reserved slots into a debt. The caller then saves the HIT."""
    worker = enrol(store, hit.job, answer.worker_id)
    row = {
        **_as_kept(store, answer)._asdict(),
        "labels": stored(answer.labels),
        "job": hit.job,
        "task": hit.task,
        "hit": hit.id,
        "worker": worker,
        "now": now,
    }
    row["counted"] = store.execute(
        """INSERT INTO votes
           SELECT :job, (SELECT coalesce(max(position) + 1, 0) FROM votes WHERE job = :job),
               :task, :worker, :labels, :seconds
           FROM hits WHERE id = :hit AND NOT superseded AND :may_vote
           ON CONFLICT (job, task, worker) DO NOTHING""",
        row,
    ).rowcount
    answer_id = store.value(
        """INSERT INTO answers VALUES (NULL, :job, :task, :worker, :assignment_id, :hit, :problem,
               :seconds, :now, :reward, :fee, 'owed', 0, :raw, :comment, :counted, :labels) RETURNING id""",
        row,
    )
    store.execute(
        """UPDATE members SET last_seen = :now, votes = votes + :counted,
               unusable = unusable + (:counted AND :labels IS NULL)
           WHERE job = :job AND worker = :worker""",
        row,
    )
    slots = min(1, hit.held)  # none is held for a slot that was added by hand
    freed = hit.reserved // hit.held if slots else 0
    hit.answered += 1
    hit.held -= slots
    hit.reserved -= freed
    book(
        store,
        hit.job,
        now,
        "answer",
        task=hit.task,
        reference=answer.assignment_id,
        reserved=-freed,
        owed=answer.reward + answer.fee,
        slots=-slots,
        labels=1,
    )
    return Debt(answer_id, hit.job, hit.task, answer.assignment_id, answer.reward, answer.fee)


def _as_kept(store: Store, answer: Answer) -> Answer:
    """Without the words of someone who asked to be forgotten."""
    forgotten = store.value("SELECT 1 FROM forgotten WHERE id = ?", [answer.worker_id])
    return answer._replace(raw="", comment="") if forgotten else answer


def correct_answer(store: Store, answer: Answer) -> None:
    """The worker has changed their answer or their comment. Their pay stays as it is."""
    sql = """SELECT job, task, worker, counted, labels AS old_labels, problem AS old_problem
             FROM answers WHERE assignment_id = ?"""
    row = {**store.execute(sql, [answer.assignment_id]).fetchone(), **answer._asdict()}
    row["labels"] = stored(answer.labels)
    store.execute(
        """UPDATE answers SET labels = :labels, problem = :problem, comment = :comment, raw = :raw
           WHERE assignment_id = :assignment_id""",
        row,
    )
    if not row["counted"] or (row["old_labels"], row["old_problem"]) == (row["labels"], answer.problem):
        return
    vote = "job = :job AND task = :task AND worker = :worker"
    store.execute(
        f"""UPDATE members
            SET unusable = unusable + (:labels IS NULL) - (SELECT labels IS NULL FROM votes WHERE {vote})
            WHERE job = :job AND worker = :worker""",
        row,
    )
    store.execute(f"UPDATE votes SET labels = :labels WHERE {vote}", row)
    note_rewrite(store, row["job"])


def read_up_to(store: Store) -> int:
    """The number of the local market's answer up to which all are stored."""
    return int(store.get(_READ_UP_TO) or 0)


def set_read_up_to(store: Store, number: int) -> None:
    if number != read_up_to(store):
        store.set(_READ_UP_TO, number)


def debts_by_next_try(store: Store, job: int) -> list[tuple[float, Debt]]:
    rows = store.tuples(
        f"""SELECT pay_at, {", ".join(Debt._fields)} FROM answers INDEXED BY answers_owed
            WHERE job = ? AND payment = 'owed'""",
        [job],
    )
    return [(pay_at, Debt(*debt)) for pay_at, *debt in rows]


def has_debts(store: Store, job: int) -> bool:
    sql = "SELECT 1 FROM answers INDEXED BY answers_owed WHERE job = ? AND payment = 'owed'"
    return store.value(sql, [job]) is not None


def postpone(store: Store, debt: Debt, until: float) -> None:
    store.execute("UPDATE answers SET pay_at = ? WHERE id = ?", [until, debt.id])


def settle(store: Store, debt: Debt, paid: bool, now: float) -> None:
    cost = debt.reward + debt.fee
    payment = "paid" if paid else "rejected"
    store.execute("UPDATE answers SET payment = ? WHERE id = ?", [payment, debt.id])
    reference = debt.assignment_id
    book(store, debt.job, now, payment, task=debt.task, reference=reference, owed=-cost, paid=cost * paid)


def answers_after(store: Store, job: int, after: int) -> list[tuple[int, int]]:
    """The id and task of each answer that is newer than the one with id `after`, and not superseded."""
    index = "NOT INDEXED" if after else "INDEXED BY answers_by_task"
    superseded = "SELECT id FROM hits INDEXED BY hits_superseded WHERE job = ?1 AND superseded"
    sql = f"SELECT id, task FROM answers {index} WHERE id > ?2 AND job = ?1 AND hit NOT IN ({superseded})"
    return store.tuples(sql, [job, after]).fetchall()


def workers_who_answered(store: Store, job: int, task: int) -> list[str]:
    """Those whose votes on the task were bought."""
    sql = """SELECT members.id FROM answers CROSS JOIN members USING (job, worker)
              WHERE job = ?1 AND task = ?2 AND counted"""
    return [worker_id for (worker_id,) in store.tuples(sql, [job, task])]


def count_since(store: Store, job: int, since: float, limit: int) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM answers WHERE job = ? AND collected_at >= ? LIMIT ?)"
    return int(store.value(sql, [job, since, limit]))


def latest_answers(store: Store, job: int, since: float, limit: int) -> list[tuple[int, bool]]:
    """The worker behind each of the latest answers, and whether it is unusable. The excluded do not count."""
    return store.tuples(
        """SELECT worker, problem IS NOT NULL FROM answers JOIN members USING (job, worker)
           WHERE job = ? AND collected_at > ? AND counted AND level > 0
           ORDER BY collected_at DESC LIMIT ?""",
        [job, since, limit],
    ).fetchall()


def problem_with(store: Store, job: int, task: int, worker: int) -> str | None:
    sql = "SELECT problem FROM answers WHERE job = ? AND task = ? AND worker = ? AND counted"
    problem: str | None = store.value(sql, [job, task, worker])
    return problem


def comments_of(store: Store, job: int) -> list[tuple[int, int, str]]:
    """The task, the worker and the text of each."""
    sql = """SELECT task, worker, comment FROM answers INDEXED BY answers_commented
             WHERE job = ? AND comment != '' ORDER BY id"""
    return store.tuples(sql, [job]).fetchall()


def votes_on(store: Store, job: int, task: int) -> list[dict[str, Any]]:
    """In order of arrival, each with the answer that cast it. An imported vote has none."""
    rows = store.execute(
        """SELECT votes.worker, members.id, name, set_aside, votes.labels, votes.seconds,
               problem, comment, reward + fee AS cost, payment
           FROM votes CROSS JOIN members USING (job, worker) LEFT JOIN worker_names USING (id)
           LEFT JOIN answers ON (answers.job, answers.task, answers.worker) = (?1, ?2, votes.worker)
               AND counted
           WHERE votes.job = ?1 AND votes.task = ?2 ORDER BY position""",
        [job, task],
    )
    return [{**row, "labels": loaded(row["labels"])} for row in rows]
