"""The default policy: each label goes where it is expected to remove the most error for its price."""

import numpy as np

from turkseq.inference.votes import BoolArray, FloatArray, IntArray
from turkseq.policy import lists
from turkseq.policy.audience import Choice, Panel
from turkseq.policy.orders import EXCLUDED, Order, Plan, Verdict
from turkseq.policy.round import CONFIDENT, TIGHT, Round
from turkseq.policy.value import bits_from

_MIN_GAIN = 0.0003
_MIN_GAIN_UNLIMITED = 0.0015  # with no budget, and for what models have settled however loose the budget
_PILOT_TASKS, _PILOT_DEPTH = 15, 3
_PILOT_SHARE = 0.25  # of the labels beyond each task's first
_SLACK = 0.7  # when a worker declines, the next is asked if worth this share of the round's last order
_TRACE = 1e-6  # enough to break a tie
_SHORTLIST = 3  # tasks weighed against every worker, per label to order


class Default:
    def rank(self, round: Round) -> IntArray:
        return np.where(lists.spammers(round), EXCLUDED, lists.levels_by(_merit(round), round))

    def plan(self, round: Round) -> Plan:
        panel = Panel(round, _merit(round))
        worth = _worth(round, panel)
        sure = round.confidence >= CONFIDENT
        reason = np.where(sure, Verdict.CONFIDENT, Verdict.NOT_WORTH_IT).astype(np.int8)
        verdicts = round.verdicts(
            worth < np.where(round.predicted, _least_gain(round, True), _least_gain(round)), reason
        )

        orders, under_way = _pilot(round)
        verdicts[[order.task for order in orders] + under_way] = Verdict.WANTED
        free = round.orderable(verdicts)
        free[[order.task for order in orders]] = False
        room = round.situation.room
        if round.situation.labels_left is not None:
            room = min(room, round.situation.labels_left)
        room = max(0, room - sum(order.labels for order in orders))

        firsts = free & round.owed
        early = min(room, _early_allowance(round)) if firsts.any() else room
        rest = free & ~firsts & ~(round.predicted & firsts.any())  # what models are sure of can wait
        later = _follow_ups(round, panel, worth, rest, max(early, room - int(firsts.sum())))
        tasks = round.best(firsts, worth, room - len(later))
        orders += later + _orders(round, _weigh(round, panel, tasks), np.arange(len(tasks)), 0)
        return Plan(round.fitting(orders), verdicts)


def _follow_ups(round: Round, panel: Panel, worth: FloatArray, among: BoolArray, count: int) -> list[Order]:
    choice = _weigh(round, panel, round.best(among, worth, _SHORTLIST * count))
    rows = np.argsort(-choice.value)[:count]
    if not len(rows):
        return []
    return _orders(round, choice, rows, max(_least_gain(round), _SLACK * choice.value[rows[-1]]))


def _least_gain(round: Round, predicted: bool = False) -> float:
    if round.strategy.min_gain is not None:
        return round.strategy.min_gain
    return _MIN_GAIN_UNLIMITED if predicted or round.situation.labels_left is None else _MIN_GAIN


def _merit(round: Round) -> FloatArray:
    """Reluctance costs time and no money, so the acceptance bound counts by its square root."""
    return round.bits * np.sqrt(round.acceptance) / round.cost


def _worth(round: Round, panel: Panel) -> FloatArray:
    """Each task's gain from a good worker, cut as far as those who are left for it are worse or dearer."""
    # The better members count for more. The stranger counts only once nobody else is left.
    weight = np.append(panel.merit[panel.workers] ** 2, _TRACE)
    bits = bits_from(panel.columns, round.beliefs)
    value = weight * bits / np.append(round.price[panel.workers], 1)
    left_weight, left_value = (
        x.sum() - round.history.used_up(panel.workers, x[:-1]) for x in (weight, value)
    )
    reach = left_value / left_weight / (np.average(bits, weights=weight) + _TRACE)
    good_worker = {at: np.average(each, axis=0, weights=weight)[None] for at, each in panel.profiles.items()}
    return np.asarray(round.beliefs.gain(slice(None), good_worker)[:, 0] * reach)


def _weigh(round: Round, panel: Panel, tasks: IntArray) -> Choice:
    gain = round.beliefs.gain(tasks, panel.profiles) / panel.cost
    return panel.choose(tasks, gain * (1 + _TRACE * round.rng.random(gain.shape)))


def _orders(round: Round, choice: Choice, rows: IntArray, least: float) -> list[Order]:
    labels = round.strategy.labels_per_round or 1
    exploring = round.rng.random(len(rows)) < round.strategy.explore
    exploring |= not round.beliefs.checked.any()  # a favourite picked on no evidence would get every task
    return [
        Order(int(choice.tasks[row]), round.anyone, labels) if explore else choice.order(row, labels, least)
        for row, explore in zip(rows.tolist(), exploring.tolist(), strict=True)
    ]


def _follow_up_budget(round: Round) -> tuple[int, float]:
    """Labels beyond each task's first: how many have been ordered, and how many the budget allows in all."""
    spent = int(np.maximum(round.have[~round.known] - 1, 0).sum())
    left = round.situation.labels_left
    firsts = round.reserved + int((round.doubtful & ~round.unheard & (round.have == 0)).sum())
    return spent, np.inf if left is None else spent + left - firsts


def _pilot(round: Round) -> tuple[list[Order], list[int]]:
    """A few tasks get several labels from whoever comes. Until votes overlap, a guesser looks like anyone.

    Returns the new orders, and the pilot's tasks whose earlier orders should stand.
    """
    among, situation = ~round.known, round.situation
    affordable = _PILOT_SHARE * _follow_up_budget(round)[1] / (_PILOT_DEPTH - 1)
    size = int(min(_PILOT_TASKS, among.sum() // _PILOT_DEPTH, affordable))
    if size <= 0 or round.history.n_votes >= 2 * _PILOT_DEPTH * _PILOT_TASKS:
        return [], []
    tasks = np.flatnonzero(among)
    tasks = np.random.default_rng(round.strategy.seed).choice(tasks, min(size, len(tasks)), replace=False)
    missing = np.minimum(_PILOT_DEPTH - round.have[tasks], situation.headroom[tasks])
    orders = [Order(t, round.anyone, n) for t, n in zip(tasks.tolist(), missing.tolist(), strict=True)]
    under_way = (situation.pending[tasks] > 0) & (situation.headroom[tasks] > 0)
    return round.fitting(orders), tasks[under_way].tolist()


def _early_allowance(round: Round) -> int:
    """Follow-ups keep pace with first labels, so that workers are checked while it can still help."""
    spent, allowed = _follow_up_budget(round)
    tasks = max(1, int((round.unheard | ~(round.known | round.predicted)).sum()))
    per_task = min(allowed / tasks, _PILOT_DEPTH)
    if 1 + per_task < TIGHT:
        return 0
    started = tasks - int(round.owed.sum())
    return max(0, int(per_task * started) - spent)
