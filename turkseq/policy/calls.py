"""Which calls to language models are worth their price. Everything is counted in people's labels.

A task's doubt is a burden: the labels that people would spend on it, or the error that stays if they cannot.
A model has removed some share of the burden on the tasks that it has seen. A call is worth its price when
that share of the task's burden is more.

The choice never depends on how people voted on a task, or the model's presence there would repeat their vote.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turkseq.inference.votes import BoolArray, FloatArray, IntArray
from turkseq.policy.round import NEAR_ZERO, Round

_SETTLED = 0.06  # the doubt above which people are sure to be asked
_RESOLUTION, _FEW_TASKS = 8, 20  # n tasks hardly tell a rate of errors of 8 / n from a far lower one
_UNKNOWN = 0.5  # the doubt of a question that no model has answered yet
_AFTER_PEOPLE = 0.1  # of its burden is left, once a person has been asked for a task
_TRIAL_SPENDING = 10  # on a model before people have tested it
_TRIAL_CALLS = 2  # but at least this many calls for each task of the trial
_PEOPLES_SHARE = 0.25  # of a budget, without which no model could be trained or checked


@dataclass(frozen=True)
class Source:
    """A model that is working now."""

    name: str  # among the predictions
    price: float  # of a call, as expected
    spent: float  # on it so far, reserved calls included
    unasked: BoolArray  # the tasks for which it may still be called
    in_flight: BoolArray  # those for which it was, and has yet to answer


@dataclass(frozen=True)
class Calls:
    tasks: dict[str, IntArray]  # by model, in the order to call
    awaited: BoolArray  # tasks that people should not be asked for yet


def worth_making(round: Round, sources: Sequence[Source], money: float) -> Calls:
    """The cheapest model goes first, and a dearer one waits for what it makes of a task."""
    doubt = _doubt(round)
    margin = _margin(round, doubt)
    burden = _burden(doubt, margin) * np.where(round.have > 0, _AFTER_PEOPLE, 1) * ~round.known
    money -= _kept_for_people(round, sources, money)
    tasks, awaited = {}, np.zeros_like(round.known)
    for source in sorted(sources, key=lambda source: source.price):
        saving = burden * _relief(round, source.name, margin)
        worth = source.unasked & ~awaited & (saving > source.price)
        chosen = round.best(worth, saving, _affordable(money, source))
        money -= len(chosen) * source.price
        awaited[chosen] = True
        awaited |= source.in_flight
        # Like tasks go in the job's order, so that a model which turns bad does so on one stretch of it.
        in_turn = chosen[np.lexsort((chosen, -np.floor(np.log2(burden[chosen]))))]
        tasks[source.name] = in_turn[: _allowed(round, source)]
    return Calls(tasks, awaited & (round.have == 0))


def _allowed(round: Round, source: Source) -> int | None:
    """How many more calls a model gets while it is on trial."""
    if round.tested.get(source.name, 0) >= round.trial_size:
        return None
    called = int((source.in_flight | round.answered.get(source.name, False)).sum())
    return max(_TRIAL_CALLS * round.trial_size - called, _affordable(_TRIAL_SPENDING - source.spent, source))


def _doubt(round: Round) -> FloatArray:
    """The error that the models leave in each task, whatever people have said of it."""
    total = np.zeros(len(round.known))
    for estimate in round.beliefs.estimates.values():
        total += sum(doubt.left for doubt in estimate.doubts) if estimate.doubts else _UNKNOWN
    return total


def _margin(round: Round, doubt: FloatArray) -> float:
    """The least doubt on which people would spend a label.

    Less than their votes so far could tell from none may only be the want of votes, so it can wait.
    """
    least = max(_SETTLED, _RESOLUTION / (np.count_nonzero(round.history.per_task + round.known) + _FEW_TASKS))
    doubts, left = doubt[~round.known & (round.have == 0)], round.situation.labels_left
    if left is None or left >= len(doubts):
        return float(least)
    return max(float(least), float(np.partition(doubts, -1 - left)[-1 - left]))


def _burden(doubt: FloatArray, margin: float) -> FloatArray:
    """One label at the margin, and one more for each tenfold doubt. Below it, little is left to gain."""
    ratio = doubt / margin
    return np.asarray(np.minimum(ratio, 1) ** 4 + np.log10(np.maximum(ratio, 1)))


def _relief(round: Round, name: str, margin: float) -> float:
    """The share of the burden that the model removes. The less it is tested, the more is hoped of it."""
    doubts = [doubt for estimate in round.beliefs.estimates.values() for doubt in estimate.doubts]
    answered = round.answered.get(name, np.zeros_like(round.known))
    if not doubts or not answered.any():
        return 1
    hope = 1 / (1 + round.tested[name])
    before, after = (
        _burden(side[answered], margin) for side in np.sum([d.around(name) for d in doubts], axis=0)
    )
    return float(min(1, max(0, 1 - after.sum() / max(before.sum(), NEAR_ZERO)) + hope))


def _kept_for_people(round: Round, sources: Sequence[Source], money: float) -> float:
    if (left := round.situation.labels_left) is None:
        return 0
    whole = money + round.spent + sum(source.spent for source in sources)
    return float(np.clip(_PEOPLES_SHARE * whole - round.spent, 0, left))


def _affordable(money: float, source: Source) -> int:
    most = len(source.unasked)
    return int(np.clip(money / source.price, 0, most)) if source.price else most
