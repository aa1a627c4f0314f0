"""Simulated models beside a team of three, and a job in which the models charge for each call."""

from typing import NamedTuple

import numpy as np

from turkseq.base.strategy import Strategy
from turkseq.policy.buyer import Buyer
from turkseq.policy.calls import Source
from turkseq.policy.orders import Situation, Steering
from turkseq.questions import Choice
from turkseq.replay.demo import answers_of

CLASSES = 6
TEAM = np.array([0.95, 0.92, 0.9])


def team(tasks, seed):
    """The team's votes on every task, the truth, and a generator to go on with."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(CLASSES, size=tasks)
    return answers_of(TEAM, truth, CLASSES, rng), truth, rng


def model(truth, right, rng, claims=None, classes=CLASSES):
    """The rows of a model that is `right` this often, by task or for all, and says so or `claims` else."""
    wrong = (truth + rng.integers(1, classes, len(truth))) % classes
    label = np.where(rng.random(len(truth)) < right, truth, wrong)
    sure = np.broadcast_to(right if claims is None else claims, len(truth))[:, None]
    return np.where(label[:, None] == np.arange(classes), sure, (1 - sure) / (classes - 1))


def classifier(truth, rng, sure_of=0.8):
    """It is 0.995 sure of this share of the tasks, and 0.5 to 0.85 of the rest."""
    return model(
        truth, np.where(rng.random(len(truth)) < sure_of, 0.995, rng.uniform(0.5, 0.85, len(truth))), rng
    )


class Outcome(NamedTuple):
    label: np.ndarray
    votes: np.ndarray  # by task
    called: dict  # by model, the tasks
    checks: list  # the task, the models' label then, and the labels bought before
    cost: float  # in people's labels


def priced_job(votes, models, budget=np.inf, weighed=True, room=30, calls_a_round=200, seed=0):
    """`models` holds each one's rows and its price. Unless prices are `weighed`, every call looks free."""
    n, rng = votes.n_tasks, np.random.default_rng(seed)
    buyer = Buyer(Strategy(seed=seed), [Choice(name="label", ask="", classes=tuple("abcdef"))])
    buyer.add_tasks(n)
    called, checks = {name: np.zeros(n, dtype=bool) for name in models}, []
    queue = np.lexsort((rng.random(len(votes)), votes.task)).reshape(n, -1)
    while True:
        buyer.infer()
        have, spent = buyer.history.per_task, {name: called[name].sum() * models[name][1] for name in models}
        cost = have.sum() + sum(spent.values())
        sources = [
            Source(name, price * weighed, spent[name], ~called[name], np.zeros(n, dtype=bool))
            for name, (_, price) in models.items()
        ]
        calls = buyer.calls(situation(have, budget - cost, 0), sources, budget - cost)
        now = {name: tasks[:calls_a_round] for name, tasks in calls.tasks.items() if len(tasks)}
        left = budget - cost - sum(len(tasks) * models[name][1] for name, tasks in now.items())
        plan = buyer.plan(situation(have, left, room, calls.awaited))
        label = buyer.beliefs.posteriors[0].argmax(axis=1)
        if not plan.orders and not now:
            return Outcome(label, have, called, checks, cost)
        checks += [(task, label[task], have.sum()) for task in plan.checks]
        rows = [row for order in plan.orders for row in queue[order.task, have[order.task] :][: order.labels]]
        buyer.observe(votes.task[rows], votes.worker[rows], votes.label[rows, None])
        for name, tasks in now.items():
            called[name][tasks] = True
        if now:
            buyer.predict(
                [{name: np.where(called[name][:, None], models[name][0], np.nan) for name in models}]
            )


def situation(have, money, room, awaited=None):
    offers = np.ones(len(TEAM), dtype=np.int64)
    return Situation(
        steering=Steering.NONE,
        labels_left=None if money == np.inf else max(0, int(money)),
        room=room,
        pending=np.zeros_like(have),
        headroom=len(TEAM) - have,
        awaited=awaited,
        offers=offers,
        taken=offers,
        available=offers > 0,
    )
