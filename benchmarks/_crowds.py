"""Recorded and simulated crowds, and the ways the benchmarks buy from them."""

from functools import cache

import numpy as np

from turkseq.base.strategy import Strategy
from turkseq.inference import Votes, fit
from turkseq.replay.collected.choice import reference_classes
from turkseq.replay.direct import replay_directly
from turkseq.replay.recorded import load

BUDGET_SUITE = ("dog", "duck", "entity", "face", "rte", "sentiment", "weather", "web")
EVERY_VOTE = (*BUDGET_SUITE, "product", "trec", "trials", "forecasts")
EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
FIRST_SEED = 1000  # the defaults were chosen on lower seeds


@cache
def recorded(corpus, name):
    record = load(corpus / name / "labels.csv")
    truth = record.answers(corpus / name / "truth.csv", "truth")
    return record.votes, reference_classes(record, truth, record.classes)


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count)


def simulated(
    tasks=600,
    workers=40,
    classes=2,
    overlap=10,
    *,
    spammers=0.2,
    skill=(5, 2.5),
    skew=0.0,
    unevenness=1.0,
    hardness=0.7,
    mix_up=0.0,
    colluders=0,
    drifters=0,
    seed=0,
):
    """Votes and truth. A worker knows a task's class with probability skill ** difficulty, or else guesses.

    Worker i is busy in proportion to (i + 2) ** -unevenness, and spammers start with the busiest. Class k has
    a share in proportion to exp(-skew * k). `mix_up` is the chance of taking a class for its neighbour.
    Colluders all give one poor answer, and drifters start to guess halfway through the tasks.
    """
    rng = np.random.default_rng(seed)
    shares = np.exp(-skew * np.arange(classes))
    truth = rng.choice(classes, tasks, p=shares / shares.sum())
    ability = rng.beta(*skill, workers)
    if spammers:
        ability[:: round(1 / spammers)] = 0
    activity = (np.arange(workers) + 2.0) ** -unevenness
    worker = np.argsort(rng.exponential(size=(tasks, workers)) / activity, axis=1)[:, :overlap].ravel()
    task = np.repeat(np.arange(tasks), overlap)
    knows = rng.random(len(task)) < ability[worker] ** np.exp(rng.normal(0, hardness, tasks))[task]
    knows &= (worker >= drifters) | (task < tasks / 2)
    bias = rng.dirichlet(np.full(classes, 2), workers).cumsum(axis=1)[:, :-1]
    guess = (rng.random((len(task), 1)) > bias[worker]).sum(axis=1)
    label = np.where(knows, truth[task] ^ (rng.random(len(task)) < mix_up), guess)
    agreed = np.where(rng.random(tasks) < 0.3, truth, rng.integers(classes, size=tasks))
    label = np.where(worker < colluders, agreed[task], label)
    return Votes(task, worker, label, tasks, workers, classes), truth


def at_overlap(votes, overlap, seed):
    """This many random votes of each task, or all if it has fewer."""
    order = np.lexsort((np.random.default_rng(seed).random(len(votes)), votes.task))
    task = votes.task[order]
    return votes.take(order[np.arange(len(task)) - np.searchsorted(task, task) < overlap])


def bought(votes, mode, per_task, seed, **choices):
    """The votes that a policy buys in this mode, and the beliefs that it ends with."""
    strategy = Strategy(seed=seed, **choices)
    budget = None if per_task is None else int(per_task * votes.n_tasks)
    if mode == "daemon":
        from turkseq.daemon.logs import configure_logs
        from turkseq.replay.via_daemon import replay_via_daemon

        configure_logs("error")
        indices = replay_via_daemon(votes, strategy, budget).bought
    else:
        indices = replay_directly(votes, strategy, budget, blind=mode == "blind")
    purchase = votes.take(indices)
    return purchase, fit(purchase, strategy)


def with_gold(votes, truth, model, seed):
    """Beliefs given 100 known answers, or a third of a small set, and the truth of the other tasks."""
    scored = np.flatnonzero(truth >= 0)
    gold = np.random.default_rng(seed).choice(scored, min(100, len(scored) // 3), replace=False)
    known, rest = np.full(len(truth), -1), truth.copy()
    known[gold], rest[gold] = truth[gold], -1
    return fit(votes, model, known), rest
