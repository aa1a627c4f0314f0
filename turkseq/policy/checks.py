"""People look at a random share of the tasks that are left to the models.

Each task has a lot, which follows from the seed and its number alone. It is checked once the lot falls under
a share that rises as the job goes on. No vote on a task bears on whether it is drawn, so the checks are a
fair sample, on which the rate of disagreement has a binomial interval.
"""

from dataclasses import replace

import numpy as np

from turkseq.inference.votes import BoolArray, FloatArray
from turkseq.policy.orders import Order, Plan, Verdict
from turkseq.policy.round import CHECKS_SHARE, Round

_PER_ROOT = 2  # checks, per square root of the number of tasks
_ALL_DRAWN = 0.8  # the progress at which the last are drawn, while there is still money for them


def lots(seed: int, n_tasks: int) -> FloatArray:
    """Uniform from 0 to 1. Adding tasks changes no earlier one's."""
    return np.random.default_rng([seed, 2]).random(n_tasks)


def with_checks(round: Round, plan: Plan) -> Plan:
    """Checks go first, and the policy's last orders make room for them."""
    if not round.predicted.any():
        return plan
    n_tasks, situation = len(round.known), round.situation
    lot = lots(round.strategy.seed, n_tasks)
    share = min(_PER_ROOT / np.sqrt(n_tasks), CHECKS_SHARE * round.budget / n_tasks, 1)
    wanted = (plan.verdicts == Verdict.WANTED) & ~round.awaited & (situation.headroom > 0)
    within_reach = _within_reach(round, wanted)
    sample = round.predicted & ~round.awaited & ~within_reach & (lot < share)
    progress = round.spent / (round.spent + within_reach.sum()) if within_reach.any() else 1
    reached = float(share * min(progress / _ALL_DRAWN, 1))
    due = (sample & (lot < reached)) | _on_trial(round, lot)

    verdicts = plan.verdicts.copy()
    verdicts[due | ((sample | round.doubtful) & (situation.pending > 0))] = Verdict.WANTED
    tasks = round.best(due & round.orderable(verdicts), -lot, situation.room)
    drawn = [Order(task, round.anyone, 1) for task in tasks.tolist()]
    orders = round.fitting(drawn + [order for order in plan.orders if not due[order.task]])
    checks = np.array([order.task for order in orders if due[order.task] and sample[order.task]], np.int64)
    return replace(plan, orders=orders, verdicts=verdicts, checks=checks, check_share=reached)


def _within_reach(round: Round, wanted: BoolArray) -> BoolArray:
    """The wanted tasks that the budget may still get to: those most in doubt."""
    left = round.situation.labels_left
    if left is None or left >= wanted.sum():
        return wanted
    reached = np.zeros_like(wanted)
    reached[round.best(wanted, round.unheard - round.confidence, left)] = True
    return reached


def _on_trial(round: Round, lot: FloatArray) -> BoolArray:
    """A random few of the tasks of each model that people have hardly seen, however sure it is of them."""
    on_trial, seen = np.zeros_like(round.known), round.known | (round.have > 0)
    free = round.predicted & ~seen & ~round.awaited & (round.situation.headroom > 0)
    for answered in round.answered.values():
        if (missing := round.trial_size - int((answered & seen).sum())) > 0:
            on_trial[round.best(answered & free, -lot, missing)] = True
    return on_trial
