"""When a job stops buying by itself, and why."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from turkseq.base.clock import DAY
from turkseq.daemon.planning.snapshot import LatestAnswer, Snapshot
from turkseq.daemon.view import CODE, UNFINISHED
from turkseq.inference.votes import IntArray
from turkseq.store.jobs import JobState
from turkseq.store.states import COMPLETE, WAITING, Stop

ANSWERS_TO_JUDGE = 20

_MOST = 0.6
_SECOND_OPINIONS = 4  # answers from people other than the one who gave most of the unusable ones
_SHORT_OF_PEOPLE = [CODE[Stop.TEAM_DONE], CODE[Stop.UNCHECKED]]


class Halt(NamedTuple):
    state: JobState
    reason: str


def forced_halt(snapshot: Snapshot) -> Halt | None:
    """Whatever its tasks still want."""
    if are_mostly_unusable(snapshot.latest_answers, one_person=snapshot.crew.is_one_person):
        return Halt("paused", Stop.UNUSABLE)
    if (deadline := snapshot.job.spec.deadline) is not None and snapshot.now >= deadline:
        return Halt("stopping", Stop.DEADLINE)
    return None


def are_mostly_unusable(latest: Sequence[LatestAnswer], *, one_person: bool) -> bool:
    """Whether answers that name no class point to a fault in the job, and not in one of its people."""
    by_worker = Counter(worker for worker, unusable in latest if unusable)
    if by_worker.total() <= _MOST * ANSWERS_TO_JUDGE:
        return False
    [(foremost, _)] = by_worker.most_common(1)
    others = [unusable for worker, unusable in latest if worker != foremost]
    return one_person or (len(others) >= _SECOND_OPINIONS and sum(others) > _MOST * len(others))


def halt_when_stalled(snapshot: Snapshot, states: IntArray, *, exhausted: bool) -> Halt | None:
    """For a job that orders nothing and awaits nobody who is around. `exhausted`: not for lack of room."""
    items, left = ~snapshot.view.gold, snapshot.labels_left
    states = states[items]
    out_of_money = left is not None and left <= 0 and not snapshot.pending[items].any()
    if exhausted and (out_of_money or CODE[WAITING] not in states):
        if left is not None and np.isin(states, UNFINISHED).any():
            return Halt("stopping", Stop.BUDGET)
        return Halt("stopping", Stop.TEAM_DONE if np.isin(states, _SHORT_OF_PEOPLE).any() else COMPLETE)
    quiet_for = snapshot.now - max(snapshot.crew.last_answer_at, snapshot.job.active_since)
    return Halt("stopping", Stop.NO_WORKERS) if quiet_for >= snapshot.job.spec.wait_days * DAY else None
