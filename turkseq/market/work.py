"""What a worker does: find HITs, accept one, and submit or give it back."""

import json
import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence

from turkseq.base.venue import Ending
from turkseq.market import account, earnings, sittings
from turkseq.market.errors import Refusal
from turkseq.market.hit_types import HitType, type_of
from turkseq.market.lifecycle import Hit, find_hit, free_slot, hit_of, save
from turkseq.market.requirements import profile_of, qualifies
from turkseq.market.state import State
from turkseq.mturk.answers import answer_xml

SKIP_SECONDS = 600  # for which a returned HIT is not offered to the same worker

_FREED = ("Returned", "Abandoned")

# Steps through the index from each type to the next, and so costs nothing per HIT.
_OPEN_TYPES = """
    WITH RECURSIVE open (type) AS (
        SELECT min(type) FROM hits WHERE status = 'Assignable'
        UNION ALL
        SELECT (SELECT min(type) FROM hits WHERE status = 'Assignable' AND type > open.type)
        FROM open WHERE type IS NOT NULL
    )
    SELECT type FROM open WHERE type IS NOT NULL
"""
# Whether the worker ?1 has answered a HIT's item elsewhere.
_WITHHELD = """EXISTS (
    SELECT 1 FROM withheld w WHERE w.annotation = hits.annotation
    AND w.person IN (?1, (SELECT name FROM workers WHERE id = ?1))
)"""
_OPEN_TO_WORKER = f"""
    SELECT n, id FROM hits INDEXED BY hits_by_type WHERE status = 'Assignable' AND type = ?2 AND NOT EXISTS (
        SELECT 1 FROM assignments a WHERE a.hit = hits.n AND a.worker = ?1
        AND (a.status NOT IN ('Returned', 'Abandoned') OR a.offer_after > ?3)
    ) AND NOT {_WITHHELD} ORDER BY n LIMIT ?4
"""


def open_types(state: State) -> list[tuple[str, HitType]]:
    return [(type_id, type_of(state, type_id)) for (type_id,) in state.run(_OPEN_TYPES).fetchall()]


def available(
    state: State, worker: str, limit: int, rank: Callable[[HitType], tuple[int, ...]] = lambda _: ()
) -> list[str]:
    """The HITs that a worker may accept: those whose type ranks highest first, and then the oldest."""
    profile = profile_of(state, worker)
    if profile is None or limit <= 0:
        return []
    ranks: dict[tuple[int, ...], list[str]] = {}
    in_scope = sittings.scope(state, worker)
    for type_id, hit_type in open_types(state):
        if in_scope(hit_type) and qualifies(state, profile, hit_type.requirements):
            ranks.setdefault(rank(hit_type), []).append(type_id)
    found: list[str] = []
    for _, type_ids in sorted(ranks.items(), reverse=True):
        wanted = limit - len(found)
        terms = (state.now, wanted)
        rows = (
            tuple(row) for type_id in type_ids for row in state.run(_OPEN_TO_WORKER, worker, type_id, *terms)
        )
        found += (hit_id for _, hit_id in sorted(rows)[:wanted])
        if len(found) == limit:
            break
    return found


def accept(state: State, worker: str, hit_id: str) -> str:
    hit = find_hit(state, hit_id)
    hit_type = type_of(state, hit.type)
    profile = profile_of(state, worker)
    in_scope = sittings.scope(state, worker)(hit_type)
    if profile is None or not in_scope or not qualifies(state, profile, hit_type.requirements):
        raise Refusal("NotQualified", f"Worker {worker} may not accept HIT {hit_id}.")
    if state.row(f"SELECT 1 FROM hits WHERE n = ?2 AND {_WITHHELD}", worker, hit.n):
        raise Refusal("NotQualified", f"Worker {worker} has answered the item of HIT {hit_id} elsewhere.")
    return accept_available(state, worker, hit)


def accept_available(state: State, worker: str, hit: Hit) -> str:
    """For a HIT that the worker is known to qualify for."""
    earlier = state.row("SELECT id, status FROM assignments WHERE hit = ? AND worker = ?", hit.n, worker)
    if earlier and earlier["status"] not in _FREED:
        raise Refusal("AlreadyAccepted", f"Worker {worker} has already accepted HIT {hit.id}.")
    if hit.status != "Assignable":
        raise Refusal("NoSlotLeft", f"HIT {hit.id} has no open slot.")
    # A second try keeps the id of the first, under which a page may still hold an answer.
    return _hold(state, worker, hit, (earlier and earlier["id"]) or state.new_id(), state.now)


def take_back(state: State, assignment: sqlite3.Row) -> sqlite3.Row:
    """Hold a freed assignment again, for an answer that was given while the worker was out of touch.

    They qualified when they got the item, so a list that has changed since does not cost them their work.
    """
    hit, worker = hit_of(state, assignment), assignment["worker"]
    sitting = sittings.latest(state, worker)
    if sitting and not sittings.is_running(sitting):
        raise Refusal("NoLongerYours", "Your sitting was over by the time that it arrived.")
    if assignment["offer_after"] > state.now or profile_of(state, worker) is None:
        raise Refusal("NoLongerYours", "The item is no longer open to you.")
    if hit.status != "Assignable":
        cause = "someone else took the item" if hit.live else "the item was withdrawn"
        raise Refusal("NoLongerYours", f"It arrived after {cause}.")
    return own_assignment(state, worker, _hold(state, worker, hit, assignment["id"], assignment["accepted"]))


def _hold(state: State, worker: str, hit: Hit, assignment_id: str, accepted: float) -> str:
    hit_type = type_of(state, hit.type)
    fee = account.reward_fee(state, hit_type, hit.slots)
    state.run(
        "REPLACE INTO assignments (id, hit, worker, status, reward, fee, accepted, deadline) "
        "VALUES (?, ?, ?, 'Accepted', ?, ?, ?, ?)",
        *(assignment_id, hit.n, worker, hit_type.reward, fee, accepted, state.now + hit_type.duration),
    )
    hit.free -= 1
    hit.pending += 1
    hit.promised += hit_type.reward + fee
    save(state, hit)
    return assignment_id


def held_by(state: State, worker: str) -> list[sqlite3.Row]:
    return state.run(
        "SELECT * FROM assignments WHERE worker = ? AND status = 'Accepted' ORDER BY n", worker
    ).fetchall()


def freed_among(state: State, worker: str, assignment_ids: Collection[str]) -> dict[str, str]:
    """The status of each of these that was given back or ran out of time."""
    sql = """SELECT assignments.id, status FROM json_each(?) CROSS JOIN assignments
             WHERE assignments.id = value AND worker = ? AND status IN (?, ?)"""
    return dict(state.run(sql, json.dumps(list(assignment_ids)), worker, *_FREED).fetchall())


def own_assignment(state: State, worker: str, assignment_id: str) -> sqlite3.Row:
    assignment = state.row("SELECT * FROM assignments WHERE id = ? AND worker = ?", assignment_id, worker)
    if assignment is None:
        raise Refusal("NotYours", "This item is not assigned to you.")
    return assignment


def held_assignment(state: State, worker: str, assignment_id: str) -> sqlite3.Row:
    assignment = own_assignment(state, worker, assignment_id)
    if assignment["status"] in _FREED:
        raise Refusal("NoLongerYours", "This item was given back, or its time ran out.")
    if assignment["status"] != "Accepted":
        raise Refusal("AlreadySubmitted", "You have already answered this item.")
    return assignment


def submit(
    state: State, assignment: sqlite3.Row, fields: Mapping[str, Sequence[str]], seconds: float | None = None
) -> None:
    """Store the answer to a held assignment.

    An item is accepted early to preload it. The `seconds` that the worker really spent on it move the
    accept time forward, so that a requester's SubmitTime - AcceptTime is the working time.
    """
    hit = hit_of(state, assignment)
    hit_type = type_of(state, hit.type)
    worker = assignment["worker"]
    began = assignment["accepted"] if seconds is None else max(assignment["accepted"], state.now - seconds)
    state.run(
        "UPDATE assignments SET status = 'Submitted', accepted = ?, submitted = ?, auto_approval = ?, "
        "answer = ? WHERE n = ?",
        *(began, state.now, state.now + hit_type.auto_approval, answer_xml(fields), assignment["n"]),
    )
    state.run("UPDATE workers SET submitted = submitted + 1 WHERE id = ?", worker)
    earnings.add(state, worker, hit.type, labels=1, awaited=assignment["reward"])
    hit.pending -= 1
    hit.unreviewed += 1
    save(state, hit)
    if sittings.count_label(state, worker) == Ending.FULL:
        release(state, worker)  # a late answer can fill a sitting while other items are held


def give_back(state: State, assignment: sqlite3.Row) -> None:
    if sittings.latest(state, assignment["worker"]):  # skipping everything would end a sitting on full pay
        raise Refusal("InvalidAnswer", 'Items cannot be skipped in a sitting. Choose "Cannot tell" instead.')
    free_slot(state, assignment, "Returned", state.now + SKIP_SECONDS)


def renew(state: State, assignment: sqlite3.Row) -> None:
    """Give back the time that a preloaded item spent waiting behind another."""
    duration = type_of(state, hit_of(state, assignment).type).duration
    state.run("UPDATE assignments SET deadline = ? WHERE n = ?", state.now + duration, assignment["n"])


def release(state: State, worker: str, keep: int = 0) -> None:
    """Free what a worker who has left still holds. They declined nothing, so they may get it again."""
    for assignment in held_by(state, worker)[keep:]:
        free_slot(state, assignment, "Returned")
