"""What every policy needs in order to plan one round."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from turkseq.base.strategy import Strategy
from turkseq.inference.beliefs import Beliefs
from turkseq.inference.votes import BoolArray, FloatArray, IntArray
from turkseq.policy.acceptance import acceptance_bound
from turkseq.policy.history import History
from turkseq.policy.orders import ANY_WORKER, ANYONE, Order, Plan, Situation, Steering, Verdict
from turkseq.policy.prices import for_the_quality
from turkseq.policy.value import bits_from
from turkseq.questions.fitting import FormBeliefs

CONFIDENT = 0.9  # a task that stops with at least this confidence is reported as confident
TIGHT = 1.5  # labels per task under which first labels come before everything but the pilot
CHECKS_SHARE = 0.2  # of a budget, at most, goes to checking the models
TIE_BREAK = 1e-9
NEAR_ZERO = 1e-12  # the least that a divisor may be

_TRIAL = 20
_LEAST_COST = 0.01  # gains are divided by it


@dataclass
class Round:
    strategy: Strategy
    situation: Situation
    beliefs: FormBeliefs
    history: History
    known: BoolArray  # the tasks whose whole answer is known
    answered: Mapping[str, BoolArray]  # the tasks that each model speaks for

    @property
    def classes(self) -> Beliefs:
        """For the papers' policies, which serve only a job with one choice."""
        (estimate,) = self.beliefs.estimates.values()
        assert isinstance(estimate, Beliefs)
        return estimate

    @cached_property
    def rng(self) -> np.random.Generator:
        """Seeded afresh from what has happened, so that a restart does not repeat the same draws."""
        progress = self.history.answers, int(self.situation.pending.sum()), int(self.situation.offers.sum())
        return np.random.default_rng([self.strategy.seed, *progress])

    @cached_property
    def confidence(self) -> FloatArray:
        return self.beliefs.confidence

    @cached_property
    def have(self) -> IntArray:
        """Votes and pending labels per task."""
        return self.history.per_task + self.situation.pending

    @cached_property
    def spent(self) -> int:
        return self.history.answers + int(self.situation.pending.sum())

    @cached_property
    def budget(self) -> float:
        """In labels, those already bought included."""
        return np.inf if self.situation.labels_left is None else self.spent + self.situation.labels_left

    @cached_property
    def predicted(self) -> BoolArray:
        """Tasks whose whole answer rests on models alone."""
        spoken_for = (self.beliefs.spoken_for | ~self.beliefs.applies).all(axis=1)
        return np.asarray(spoken_for & (self.history.per_task == 0) & ~self.known)

    @cached_property
    def doubtful(self) -> BoolArray:
        """The predicted tasks that the models are unsure of, or for which only untested models speak."""
        trusted = np.zeros_like(self.known)
        for name, answered in self.answered.items():
            trusted |= answered & (self.tested[name] >= self.trial_size)
        return self.predicted & ~(trusted & (self.confidence >= CONFIDENT))

    @cached_property
    def tested(self) -> dict[str, int]:
        """For each model, how many of its tasks have a vote or a known answer."""
        heard = self.known | (self.history.per_task > 0)
        return {name: int((answered & heard).sum()) for name, answered in self.answered.items()}

    @cached_property
    def trial_size(self) -> int:
        """How many such tasks make a model's record count."""
        return int(min(_TRIAL, CHECKS_SHARE * self.budget, np.sqrt(len(self.known))))

    @cached_property
    def awaited(self) -> BoolArray:
        return np.zeros_like(self.known) if self.situation.awaited is None else self.situation.awaited

    @cached_property
    def unheard(self) -> BoolArray:
        """Tasks that must get a first vote: those that models leave in doubt too, if the budget has room."""
        unvoted = (self.history.per_task == 0) & ~self.known
        roomy = self.budget >= TIGHT * np.count_nonzero(~self.known & (self.doubtful | ~self.predicted))
        return np.asarray((unvoted & ~self.predicted) | (self.doubtful & roomy))

    @cached_property
    def owed(self) -> BoolArray:
        """Tasks whose first label has yet to be ordered."""
        return np.asarray(self.unheard & (self.situation.pending == 0) & (self.situation.headroom > 0))

    @cached_property
    def reserved(self) -> int:
        """Labels kept back for first votes, those that wait for a worker who can give one included."""
        waiting = self.unheard & (self.situation.pending > 0) & (self.situation.headroom == 0)
        return int(self.owed.sum() + waiting.sum())

    @cached_property
    def acceptance(self) -> FloatArray:
        return acceptance_bound(self.situation.taken, self.situation.offers)

    @cached_property
    def price(self) -> FloatArray:
        """Of each worker's label, time included, where a typical one costs 1."""
        n_workers, weight = len(self.situation.offers), self.strategy.time_weight
        price = 1.0 if self.situation.cost is None else self.situation.cost
        return np.maximum((price + weight * self.history.slowness(n_workers)) / (1 + weight), _LEAST_COST)

    @cached_property
    def cost(self) -> FloatArray:
        """The price as it counts in choosing whom to ask."""
        return for_the_quality(self.price, self.bits, self.beliefs.checked[: len(self.price)])

    @cached_property
    def bits(self) -> FloatArray:
        return bits_from(np.arange(len(self.situation.offers)), self.beliefs)

    @property
    def anyone(self) -> int:
        return ANY_WORKER if self.situation.steering is Steering.WORKERS else ANYONE

    def verdicts(self, stopped: BoolArray, reason: Verdict | NDArray[np.int8]) -> NDArray[np.int8]:
        """Adds the stops that hold under every policy. No task stops before it is heard."""
        verdicts = np.where(stopped, reason, Verdict.WANTED).astype(np.int8)
        if self.strategy.confidence is not None:
            verdicts[self.confidence >= self.strategy.confidence] = Verdict.CONFIDENT
        verdicts[self.predicted & (verdicts != Verdict.WANTED)] = Verdict.MODELS
        verdicts[self.unheard | self.awaited] = Verdict.WANTED
        verdicts[self.known] = Verdict.KNOWN
        return verdicts

    def orderable(self, verdicts: NDArray[np.int8]) -> BoolArray:
        """A task waits for its pending labels, since they may settle it."""
        situation = self.situation
        return np.asarray((verdicts == Verdict.WANTED) & (situation.headroom > 0) & (situation.pending == 0))

    def best(self, among: BoolArray, priority: FloatArray, count: int) -> IntArray:
        """The tasks of highest priority, in order, with ties broken at random."""
        tasks = np.flatnonzero(among)
        rank = -(priority[tasks] + TIE_BREAK * self.rng.random(len(tasks)))
        if 0 <= count < len(tasks):
            top = np.argpartition(rank, count)[:count]
            tasks, rank = tasks[top], rank[top]
        return tasks[np.argsort(rank)]

    def paced(self, plan: Plan) -> Plan:
        """The tasks that models have yet to see keep their share of the budget."""
        if self.situation.labels_left is None or not self.awaited.any():
            return plan
        return replace(plan, orders=self.fitting(plan.orders, int(self.budget * self.awaited.mean())))

    def fitting(self, orders: list[Order], spare: int = 0) -> list[Order]:
        """Cuts orders down to the room, the headroom and the budget, less `spare` and first labels' money."""
        room, left = self.situation.room, self.situation.labels_left
        room = room if left is None else min(room, max(0, left - spare))
        follow_ups = room if left is None else max(0, left - self.reserved)
        kept = []
        for order in orders:
            first = int(self.owed[order.task])
            labels = min(order.labels, int(self.situation.headroom[order.task]), room, first + follow_ups)
            if labels > 0:
                kept.append(order._replace(labels=labels))
                room -= labels
                follow_ups -= labels - first
        return kept
