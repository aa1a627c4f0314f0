"""What a policy is told before each round, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Worker lists are nested: the list of level L holds every worker at L or above.
EXCLUDED = 0
ANYONE = 1  # everyone who is not excluded, strangers too
TOP_LEVEL = 5

ANY_WORKER = -1  # when single workers are steered: whoever comes


class Steering(Enum):
    WORKERS = "workers"  # an audience is one worker's index
    LISTS = "lists"  # an audience is a list's level
    NONE = "none"  # the audience is always ANYONE


class Verdict(IntEnum):
    """The policy's view of a task. It can change back to WANTED when beliefs about workers move."""

    WANTED = 0
    CONFIDENT = 1
    NOT_WORTH_IT = 2
    OVERLAP_REACHED = 3
    KNOWN = 4
    MODELS = 5  # they settle it, and no person has voted


@dataclass(frozen=True, kw_only=True)
class Situation:
    steering: Steering
    labels_left: int | None  # labels the budget still covers beyond those pending; None for no budget
    room: int  # the most labels to order in this round

    # One entry per task.
    pending: NDArray[np.int64]  # labels ordered and not yet delivered
    headroom: NDArray[np.int64]  # the most that may be ordered now; 0 keeps a task out of the round
    closed: NDArray[np.bool_] | None = None  # the last verdict was CONFIDENT, which under `crowdinc` is final
    awaited: NDArray[np.bool_] | None = None  # a working model is about to see it, so people are not asked

    # One entry per worker, for at least every worker observed so far.
    offers: NDArray[np.int64]
    taken: NDArray[np.int64]
    available: NDArray[np.bool_]  # seen recently, and not barred for a reason outside the policy
    levels: NDArray[np.int64] | None = None  # the lists as they stand, for Steering.LISTS
    cost: NDArray[np.float64] | None = None  # of each worker's label, in units of the job's label price


class Order(NamedTuple):
    task: int
    audience: int
    labels: int
    fallback: Sequence[int] = ()  # when single workers are steered: whom to ask in turn after the first


@dataclass(frozen=True)
class Plan:
    """Orders come most valuable first, at most one per task.

    No orders, with room to spare and nothing pending, means that the policy is done with every task
    that has headroom. Planning does not assume that earlier orders were carried out.
    """

    orders: list[Order]
    verdicts: NDArray[np.int8]  # a Verdict per task, whatever its headroom
    checks: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))  # tasks among the orders
    check_share: float = 0  # the lot under which every task that is left to the models is checked by now
