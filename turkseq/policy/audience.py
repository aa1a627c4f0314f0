"""Turns what each worker's label is worth into whom to ask."""

from dataclasses import dataclass

import numpy as np

from turkseq.inference import MOST_NUMBERS
from turkseq.inference.confusion import STRANGER
from turkseq.inference.votes import BoolArray, FloatArray, IntArray
from turkseq.policy.orders import ANY_WORKER, ANYONE, EXCLUDED, TOP_LEVEL, Order, Steering
from turkseq.policy.round import NEAR_ZERO, TIE_BREAK, Round
from turkseq.questions.fitting import FormBeliefs

_MOST_WORKERS = 200  # weighed one by one, so that a round's cost does not grow with the crowd
_NARROWER_BY = 0.03  # a narrower list is slower, so it must be better by this share


def most_workers(beliefs: FormBeliefs) -> int:
    """How many workers' profiles may be written out at once."""
    return min(
        _MOST_WORKERS, MOST_NUMBERS // max(each.n_outcomes for each in beliefs.estimates.values()) ** 2
    )


@dataclass
class Panel:
    """The workers weighed in this round. The last column stands for everyone else."""

    round: Round
    merit: FloatArray  # per worker, to choose among them when there are too many

    def __post_init__(self) -> None:
        situation, beliefs = self.round.situation, self.round.beliefs
        self.levels = situation.levels if situation.levels is not None else np.full(len(self.merit), ANYONE)
        workers = np.flatnonzero(situation.available & (self.levels != EXCLUDED))
        most = most_workers(beliefs)
        self._whole = len(workers) <= most
        if not self._whole:
            # Lists need a fair sample of their members; single workers are worth naming only if good.
            luck = self.round.rng.random(len(workers))
            named = situation.steering is Steering.WORKERS
            key = self.merit[workers] * self.round.acceptance[workers] + TIE_BREAK * luck if named else luck
            workers = workers[np.argsort(-key)[:most]]
        self.workers = workers
        self.columns = np.append(workers, STRANGER)
        self.profiles = beliefs.profiles(self.columns)
        self.cost = np.append(self.round.cost[workers], 1)
        self.acceptance = np.append(self.round.acceptance[workers], 1)

    def free(self, tasks: IntArray) -> BoolArray:
        """Who may be asked for each task. Strangers count once nobody known is left."""
        free = self.round.history.may_ask(tasks, self.workers)
        unnamed = self.round.situation.steering is Steering.WORKERS and not self._whole
        return np.column_stack([free, ~free.any(axis=1) | unnamed])

    def choose(self, tasks: IntArray, worth: FloatArray) -> "Choice":
        """`worth` is shaped (tasks, the panel's columns)."""
        free = self.free(tasks)
        if self.round.situation.steering is Steering.WORKERS:
            worth = np.where(free, worth, -np.inf)
            return Choice(tasks, worth.max(axis=1), worth, np.append(self.workers, ANY_WORKER), True)
        top = TOP_LEVEL if self.round.situation.steering is Steering.LISTS else ANYONE
        lists = np.arange(ANYONE, top + 1)
        member = np.append(self.levels[self.workers], ANYONE)[:, None] >= lists
        willing = free * self.acceptance
        weight = willing @ member
        by_list = np.where(weight > 0, (willing * worth) @ member / np.maximum(weight, NEAR_ZERO), -np.inf)
        return Choice(tasks, by_list.max(axis=1), by_list, lists, False)


@dataclass
class Choice:
    tasks: IntArray
    value: FloatArray  # per task, of its best audience
    _worth: FloatArray  # (tasks, audiences)
    _audiences: IntArray
    _single: bool

    def order(self, row: int, labels: int, least: float = -np.inf) -> Order:
        """Single workers are asked in turn, down to those whose label is worth `least`."""
        task, worth, best = int(self.tasks[row]), self._worth[row], self.value[row]
        if not self._single:
            widest = int((worth >= best - _NARROWER_BY * abs(best)).argmax())
            return Order(task, int(self._audiences[widest]), labels)
        good = np.flatnonzero((worth >= min(least, best)) & np.isfinite(worth))
        first, *rest = self._audiences[good[np.argsort(-worth[good])]].tolist()
        return Order(task, first, labels, rest)
