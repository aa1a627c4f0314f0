"""Every call to a model, in a database of its own.

A server cannot be asked what was bought from it. This file can, so a restore leaves it in place.
A call is written down as lost, at the most that it can cost, before it is sent. Its outcome replaces that,
with a `receipt`: a number by which the store knows what it has counted.
"""

import sqlite3
import threading
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from turkseq.base.database import connect, transaction
from turkseq.llm.outcomes import OF_UNKNOWN_COST, REPLIES, Answer, Outcome, Result

JOURNAL_FILE = "calls.db"
FORMATS = Path(__file__).with_name("formats")

_MOST_TRIES = 3


class Subject(NamedTuple):
    """What a call buys, in names that outlast a restore."""

    job: str  # its tag
    model: str
    basis: str  # names the wording, and the model behind the name
    item: str  # the task's digest
    correction: str


class Receipt(NamedTuple):
    number: int
    call: int
    subject: Subject
    outcome: Outcome
    cost: int
    answer: Answer | None
    spell: str


class Journal:
    """It may be shared between threads. Only a process that cycles may write to it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._last_receipt: dict[str, int] = {}

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def was_read_for(self, job: str) -> bool:
        """No call may begin before that."""
        return job in self._last_receipt

    def receipts_after(self, job: str, counted: int) -> list[Receipt]:
        """The first look at a job also gives up on the calls that an earlier process left under way."""
        if not self.was_read_for(job):
            with self._lock:
                (last,) = self._connection.execute(_LAST_RECEIPT, [job]).fetchone()
            self.give_up(job, max(last, counted))  # the store has counted more if this file was lost
        return self._receipts("job = ? AND receipt > ?", [job, counted])

    def receipts_for(self, subject: Subject) -> list[Receipt]:
        columns = ", ".join(Subject._fields)
        return self._receipts(f"({columns}) = (?, ?, ?, ?, ?) AND +receipt", subject)

    def begin(self, subject: Subject, spell: str, most: int, now: float) -> int:
        """Returns the call's id."""
        with self._lock:
            sql = "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)"
            return self._connection.execute(sql, [*subject, spell, now, Outcome.LOST, most]).lastrowid or 0

    def finish(self, job: str, call: int, result: Result) -> None:
        answer = result.answer and msgspec.json.encode(result.answer).decode()
        with self._lock:
            self._connection.execute(
                "UPDATE calls SET outcome = ?, cost = ?, answer = ?, receipt = ?"
                " WHERE id = ? AND receipt ISNULL",
                [result.outcome, result.cost, answer, self._last_receipt[job] + 1, call],
            )
            self._last_receipt[job] += 1

    def give_up(self, job: str, last: int = 0) -> None:
        """The job's calls that are under way stay lost."""
        with self._lock:
            last = max(last, self._last_receipt.get(job, 0))
            sql = "SELECT id FROM calls WHERE job = ? AND receipt ISNULL"
            calls = [call for (call,) in self._connection.execute(sql, [job])]
            with transaction(self._connection):
                self._connection.executemany(
                    "UPDATE calls SET receipt = ? WHERE id = ?", enumerate(calls, last + 1)
                )
            self._last_receipt[job] = last + len(calls)

    def _receipts(self, condition: str, parameters: Sequence[object]) -> list[Receipt]:
        sql = f"SELECT {', '.join(Subject._fields)}, receipt, id, outcome, cost, answer, spell FROM calls"
        with self._lock:
            rows = self._connection.execute(f"{sql} WHERE {condition}", parameters).fetchall()
        return [
            Receipt(
                number, call, Subject(*subject), Outcome(outcome), cost, answer and _decoded(answer), spell
            )
            for *subject, number, call, outcome, cost, answer, spell in rows
        ]


_LAST_RECEIPT = "SELECT coalesce(max(receipt), 0) FROM calls WHERE job = ?"
_decoded = msgspec.json.Decoder(Answer).decode


def may_repeat(earlier: Sequence[Receipt], spell: str) -> bool:
    """Never a call that may have bought a reply. One that keeps failing waits for the next spell."""
    if any(each.outcome in REPLIES or (each.outcome == Outcome.LOST and each.cost) for each in earlier):
        return False
    outcomes = [each.outcome for each in earlier if each.spell == spell]
    return Outcome.DECLINED not in outcomes and sum(map(outcomes.count, OF_UNKNOWN_COST)) < _MOST_TRIES


def forget_answers(home: Path, job: str, items: Iterable[str] | None = None) -> None:
    """To these items, or to all. What they cost stays, since a restore may bring the job back."""
    if (home / JOURNAL_FILE).exists():
        with closing(connect(home / JOURNAL_FILE, FORMATS)) as connection, transaction(connection):
            sql = "UPDATE calls SET answer = NULL WHERE job = ?"
            if items is None:
                connection.execute(sql, [job])
            else:
                connection.executemany(f"{sql} AND item = ?", ((job, item) for item in items))
