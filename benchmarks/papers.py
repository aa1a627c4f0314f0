"""The experiments of Raykar and Agrawal 2014 and of Singh, Hélouët and Miklos 2020, beside their figures."""

import time

import numpy as np

from benchmarks._crowds import EMOTIONS, at_overlap, bought, recorded, seeds
from benchmarks._tables import header, mean_of, row, row_with_mean
from turkseq.base.strategy import Strategy
from turkseq.inference import Votes, fit
from turkseq.replay.direct import replay_directly
from turkseq.replay.scoring import score

TABLE_1 = {
    "random": (462, 463, 427, 419, 478, 386),
    "welinder": (439, 444, 396, 414, 493, 388),
    "lindley": (385, 409, 385, 349, 451, 343),
}
TABLE_1_ACCURACY = 0.96, 1.00, 0.91, 0.89, 0.95, 0.91
TABLE_2 = {"duck": 0.90, "product": 0.83, "sentiment": 0.94}
TABLE_3 = {"duck": 843, "sentiment": 1323}
REPEATS = 20


def run(corpus):
    emotions(corpus)
    simulations()
    prices()
    crowdinc(corpus)


def emotions(corpus):
    def runs(per_task, **choices):
        for name in EMOTIONS:
            votes, truth = recorded(corpus, name)
            results = [bought(votes, "steered", per_task, seed, **choices) for seed in seeds(10)]
            yield np.mean([len(v) for v, _ in results]), [score(b.posterior, truth) for _, b in results]

    header("Table 1", *EMOTIONS, "mean")
    for policy, published in TABLE_1.items():
        labels, scores = zip(*runs(None, policy=policy), strict=True)
        row(f"labels, {policy}", *(f"{n:.0f}" for n in (*labels, np.mean(labels))))
        row("published", *published, f"{np.mean(published):.0f}")
    row_with_mean("accuracy, lindley", [mean_of("accuracy", s) for s in scores])
    row_with_mean("published", TABLE_1_ACCURACY)
    for per_task in (2.5, 1.9):
        _, scores = zip(*runs(per_task), strict=True)
        row_with_mean(f"accuracy, default on {per_task * 100:.0f}", [mean_of("accuracy", s) for s in scores])
        row_with_mean("balanced", [mean_of("balanced_accuracy", s) for s in scores])


def simulations():
    """Section 6. The paper says only that accuracies are random; here they are uniform on 0.5 to 1."""

    header("Figure 3a", "labels", "accuracy", "published")
    for overlap, published in ((20, "2,000 labels, 1.00"), (5, "500 labels, 0.85")):
        labels, accuracy, *_ = _mean(policy="fixed", model="one-coin", overlap=overlap)
        row(f"overlap {overlap}", f"{labels:.0f}", accuracy, published)
    for policy, published in (("random", "about 1,040"), ("welinder", ""), ("lindley", 675), ("okg", "")):
        labels, accuracy, *_ = _mean(policy=policy)
        row(policy, f"{labels:.0f}", accuracy, published)
    header("Figure 3c: labels with 10 good workers and", *TABLE_1)
    for spammers in (0, 10, 20):
        crowd = {"good": 10, "spammers": spammers, "least": 0.7}
        row(f"{spammers} spammers", *(f"{_mean(crowd=crowd, policy=policy)[0]:.0f}" for policy in TABLE_1))
    header("Figure 3d: workers a round", "labels", "rounds")
    for k in (1, 2, 5):
        labels, _, rounds, _ = _mean(policy="lindley", labels_per_round=k)
        row(k, f"{labels:.0f}", f"{rounds:.0f}")


def prices():
    header("Figure 3e: prices follow accuracy", "total cost", "accuracy")
    for policy in ("lindley", "default"):
        for priced in (False, True):
            _, accuracy, _, cost = _mean(policy=policy, priced=priced)
            row(f"{policy}, prices {'weighed' if priced else 'ignored'}", f"{cost:.0f}", accuracy)


def _pool(seed, good=20, spammers=0, least=0.5):
    rng = np.random.default_rng(seed)
    accuracy = np.append(rng.uniform(least, 1, good), np.full(spammers, 0.5))
    truth = rng.integers(2, size=100)
    task, worker = np.divmod(np.arange(100 * len(accuracy)), len(accuracy))
    label = truth[task] ^ (rng.random(len(task)) > accuracy[worker])
    return Votes(task, worker, label, 100, len(accuracy), 2), truth, accuracy


def _outcome(seed, crowd=None, priced=False, **choices):
    votes, truth, accuracy = _pool(seed, **crowd or {})
    strategy, rounds = Strategy(seed=seed, **choices), []
    price = accuracy / accuracy.mean()
    indices = replay_directly(
        votes, strategy, None, cost=price if priced else None, on_progress=lambda *_: rounds.append(1)
    )
    right = score(fit(votes.take(indices), strategy).posterior, truth).accuracy
    return len(indices), right, len(rounds), price[votes.worker[indices]].sum()


def _mean(**choices):
    return np.mean([_outcome(seed, **choices) for seed in seeds(REPEATS)], axis=0)


def crowdinc(corpus):
    header("Table 2", "balanced accuracy of difficulty", "published")
    for name, published in TABLE_2.items():
        votes, truth = recorded(corpus, name)
        row(name, score(fit(votes, "difficulty").posterior, truth).balanced_accuracy, published)
    header(
        "Figure 2, Table 3",
        "budget",
        "crowdinc spent",
        "its accuracy",
        "static EM",
        "static majority",
        "seconds",
        "published",
    )
    for name, published in TABLE_3.items():
        votes, truth = recorded(corpus, name)
        for overlap in (10, len(votes) // votes.n_tasks):
            began = time.process_time()
            runs = [bought(votes, "blind", overlap, seed, policy="crowdinc") for seed in seeds(5)]
            seconds = (time.process_time() - began) / len(runs)
            static = [
                mean_of(
                    "accuracy",
                    [score(fit(at_overlap(votes, overlap, s), model).posterior, truth) for s in seeds(5)],
                )
                for model in ("difficulty", "majority")
            ]
            spent = f"{np.mean([len(v) for v, _ in runs]):.0f}"
            accuracy = mean_of("accuracy", [score(b.posterior, truth) for _, b in runs])
            row(name, overlap * votes.n_tasks, spent, accuracy, *static, f"{seconds:.2f}", published)
