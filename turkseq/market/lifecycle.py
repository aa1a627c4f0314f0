"""How HITs and assignments move between states, by request and as time passes."""

import sqlite3

import msgspec

from turkseq.market import account, earnings
from turkseq.market.errors import Refusal
from turkseq.market.hit_types import type_of
from turkseq.market.state import State


class Hit(msgspec.Struct):
    """A row of `hits`. Change it, then `save` it."""

    n: int
    id: str
    annotation: str | None
    created: float
    type: str
    expires: float
    live: bool
    slots: int
    free: int
    pending: int = 0
    unreviewed: int = 0
    reviewed: int = 0
    promised: int = 0
    held: int = 0
    status: str = "Assignable"
    changed: float = 0.0


def find_hit(state: State, hit_id: str) -> Hit:
    row = state.row("SELECT * FROM hits WHERE id = ?", hit_id)
    if row is None:
        raise no_such_hit(hit_id)
    return Hit(*row)


def hit_of(state: State, assignment: sqlite3.Row) -> Hit:
    return Hit(*state.run("SELECT * FROM hits WHERE n = ?", assignment["hit"]).fetchone())


def question_of(state: State, hit_number: int) -> str:
    return str(state.run("SELECT xml FROM questions WHERE hit = ?", hit_number).fetchone()[0])


def no_such_hit(hit_id: str) -> Refusal:
    return Refusal("HITDoesNotExist", f"Hit {hit_id} does not exist.")


def save(state: State, hit: Hit, *, buying: bool = False) -> None:
    """Derive the HIT's status and hold, and store it. When `buying`, a larger hold needs the funds."""
    if (status := _status(state, hit)) != hit.status:
        hit.status, hit.changed = status, state.now
    state.openings += buying and hit.status == "Assignable"
    held = hit.promised
    if hit.free and state.conduct.holds_money_for_free_slots(hit.live, hit.status):
        hit_type = type_of(state, hit.type)
        held += hit.free * (hit_type.reward + account.reward_fee(state, hit_type, hit.slots))
    if held != hit.held:
        if buying:
            account.require_funds(state, held - hit.held)
        state.run("UPDATE account SET held = held + ?", held - hit.held)
        hit.held = held
    state.run(
        "UPDATE hits SET (type, expires, live, slots, free, pending, unreviewed, reviewed, promised, held, "
        "status, changed) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE n = ?",
        *msgspec.structs.astuple(hit)[4:],
        hit.n,
    )


def free_slot(state: State, assignment: sqlite3.Row, status: str, offer_after: float = 0) -> None:
    """End an accepted assignment without an answer."""
    state.run(
        "UPDATE assignments SET status = ?, offer_after = ? WHERE n = ?", status, offer_after, assignment["n"]
    )
    hit = hit_of(state, assignment)
    hit.pending -= 1
    hit.free += 1
    state.openings += 1
    hit.promised -= assignment["reward"] + assignment["fee"]
    save(state, hit)


def review(
    state: State, assignment: sqlite3.Row, status: str, when: float, feedback: str | None = None
) -> None:
    """Approve or reject submitted work, or approve work that was rejected."""
    approved, overriding = status == "Approved", assignment["status"] == "Rejected"
    reward, fee = assignment["reward"], assignment["fee"]
    hit, worker = hit_of(state, assignment), assignment["worker"]
    if overriding:
        account.require_funds(state, reward + fee)
    else:
        hit.unreviewed -= 1
        hit.reviewed += 1
        hit.promised -= reward + fee
        save(state, hit)
        earnings.add(state, worker, hit.type, awaited=-reward)
    state.run(
        "UPDATE assignments SET status = ?, decided = ?, feedback = ? WHERE n = ?",
        *(status, when, feedback, assignment["n"]),
    )
    state.run(
        "UPDATE workers SET approved = approved + ?, rejected = rejected + ? WHERE id = ?",
        *(approved, (not approved) - overriding, worker),
    )
    if approved:
        account.pay(state, worker, hit.type, reward, fee)


# What the passing of time makes due.
_EXPIRED = "SELECT * FROM hits WHERE live AND expires <= ?1"
_OVERDUE = "SELECT * FROM assignments WHERE status = 'Accepted' AND deadline < ?1"
_UNREVIEWED = "SELECT * FROM assignments WHERE status = 'Submitted' AND auto_approval <= ?1"
_ANY_DUE = f"SELECT EXISTS ({_EXPIRED}) OR EXISTS ({_OVERDUE}) OR EXISTS ({_UNREVIEWED})"


def anything_due(state: State) -> bool:
    return bool(state.run(_ANY_DUE, state.now).fetchone()[0])


def catch_up(state: State) -> None:
    for row in state.run(_EXPIRED, state.now).fetchall():
        save(state, msgspec.structs.replace(Hit(*row), live=False))
    for assignment in state.run(_OVERDUE, state.now).fetchall():
        free_slot(state, assignment, "Abandoned")
    for assignment in state.run(_UNREVIEWED, state.now).fetchall():
        review(state, assignment, "Approved", assignment["auto_approval"])


def _status(state: State, hit: Hit) -> str:
    if state.conduct.stays_closed(hit.status):
        return hit.status
    if hit.live and hit.free:
        return "Assignable"
    if hit.pending:
        return "Unassignable"
    return "Reviewing" if hit.status == "Reviewing" else "Reviewable"
