"""The market's records in plain form, for auditing a client against them."""

from typing import NamedTuple

from turkseq.market.hit_types import HitType, type_of
from turkseq.market.lifecycle import Hit
from turkseq.market.state import State


class Assignment(NamedTuple):
    id: str | None  # None once a freed slot's id has passed to another worker
    hit: str
    worker: str
    status: str  # Accepted, Returned, Abandoned, Submitted, Approved or Rejected
    reward: int
    fee: int
    submitted: float | None
    answer: str | None


class Bonus(NamedTuple):
    assignment: str
    worker: str
    amount: int
    fee: int


class Books(NamedTuple):
    hits: list[Hit]  # deleted ones too, with the status Disposed
    hit_types: dict[str, HitType]
    assignments: list[Assignment]
    bonuses: list[Bonus]
    qualification_types: dict[str, str]  # the id for each name
    paid: int
    held: int


def read_books(state: State) -> Books:
    assignments = state.run(
        "SELECT a.id, hits.id, worker, a.status, reward, fee, submitted, answer "
        "FROM assignments a JOIN hits ON hits.n = a.hit ORDER BY a.n"
    )
    bonuses = state.run("SELECT assignment, worker, amount, fee FROM bonuses ORDER BY n")
    return Books(
        [Hit(*row) for row in state.run("SELECT * FROM hits ORDER BY n")],
        {type_id: type_of(state, type_id) for (type_id,) in state.run("SELECT id FROM hit_types").fetchall()},
        [Assignment(*row) for row in assignments],
        [Bonus(*row) for row in bonuses],
        dict(state.run("SELECT name, id FROM qualification_types WHERE name IS NOT NULL")),
        *state.run("SELECT paid, held FROM account").fetchone(),
    )
