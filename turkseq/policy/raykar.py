"""The four sequential policies of Raykar and Agrawal 2014, sections 3, 4 and 6.

All stop a task once its value, the negative entropy of its posterior, reaches delta. They differ in whom
they ask.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from turkseq.inference.votes import FloatArray, IntArray
from turkseq.policy import lists
from turkseq.policy.audience import Panel
from turkseq.policy.orders import ANYONE, EXCLUDED, Order, Plan, Steering, Verdict
from turkseq.policy.round import TIE_BREAK, Round
from turkseq.policy.value import entropy, utility

DELTA = -0.01
_FIRST_LABEL = 100.0  # a priority above any entropy


class Random:
    def rank(self, round: Round) -> IntArray:
        return np.full(len(round.situation.offers), ANYONE)

    def plan(self, round: Round) -> Plan:
        verdicts, tasks = _open_tasks(round, by_doubt=False)
        return Plan(round.fitting([_to_anyone(round, task) for task in tasks.tolist()]), verdicts)


class Welinder:
    """A random worker who is not a known spammer."""

    def rank(self, round: Round) -> IntArray:
        return np.where(lists.spammers(round), EXCLUDED, ANYONE)

    def plan(self, round: Round) -> Plan:
        if round.situation.steering is not Steering.WORKERS:
            return Random().plan(round)  # the lists keep spammers out
        verdicts, tasks = _open_tasks(round, by_doubt=False)
        panel = Panel(round, self.rank(round).astype(np.float64))
        spammer = np.append(panel.merit[panel.workers] == EXCLUDED, False)
        choice = panel.choose(tasks, round.rng.random((len(tasks), len(spammer))) - 2 * spammer)
        labels = round.strategy.labels_per_round or 1
        return Plan(round.fitting([choice.order(row, labels) for row in range(len(tasks))]), verdicts)


@dataclass
class Greedy:
    """The worker of highest utility (equation 3), or with probability epsilon a random one.

    Gain less cost is taken per unit of money. The paper subtracts a price from bits, which is the same at
    equal prices; otherwise any gap in price outweighs the little that a nearly settled task can gain.
    """

    gain: Callable[[FloatArray, FloatArray], FloatArray]

    def rank(self, round: Round) -> IntArray:
        return lists.levels_by(self._merit(round), round)

    def plan(self, round: Round) -> Plan:
        verdicts, tasks = _open_tasks(round, by_doubt=True)
        panel = Panel(round, self._merit(round))
        gain = self.gain(round.classes.posterior[tasks], round.classes.profiles(panel.columns))
        # Asking single workers is the paper's push market, in which acceptance plays no part.
        pulled = round.situation.steering is not Steering.WORKERS
        worth = utility(gain / panel.cost - 1, panel.acceptance**pulled) + TIE_BREAK * round.rng.random(
            gain.shape
        )
        choice = panel.choose(tasks, worth)
        exploring = round.rng.random(len(tasks)) < round.strategy.explore
        labels = round.strategy.labels_per_round or 1
        orders = [
            _to_anyone(round, task) if exploring[row] else choice.order(row, labels)
            for row, task in enumerate(tasks.tolist())
        ]
        return Plan(round.fitting(orders), verdicts)

    def _merit(self, round: Round) -> FloatArray:
        """Rises with utility on a fresh task, and is positive, as lists need."""
        return np.exp(utility(round.bits / round.cost - 1, round.acceptance))


def _open_tasks(round: Round, by_doubt: bool) -> tuple[NDArray[np.int8], IntArray]:
    doubt = entropy(round.classes.posterior)
    verdicts = round.verdicts(-doubt >= DELTA, Verdict.CONFIDENT)
    priority = _FIRST_LABEL * round.owed + by_doubt * doubt
    return verdicts, round.best(round.orderable(verdicts), priority, round.situation.room)


def _to_anyone(round: Round, task: int) -> Order:
    return Order(task, round.anyone, round.strategy.labels_per_round or 1)
