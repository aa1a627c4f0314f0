"""Accuracy against cost on the budget suite, drawn to docs/images/accuracy-cost.svg."""

import numpy as np

from benchmarks._crowds import BUDGET_SUITE, at_overlap, bought, recorded, seeds
from benchmarks._plots import plot
from benchmarks._tables import header, row
from turkseq.inference import fit
from turkseq.replay.scoring import score


def sequential(mode):
    return lambda votes, per_task, seed: bought(votes, mode, per_task, seed)


def fixed(model):
    return lambda votes, overlap, seed: (chosen := at_overlap(votes, overlap, seed), fit(chosen, model))


LINES = {
    "turkseq, steered": (sequential("steered"), (1, 2, 3, 5), "#0b5cad"),
    "turkseq, blind": (sequential("blind"), (1, 2, 3, 5), "#4ba3e3"),
    "fixed overlap, Dawid-Skene": (fixed("dawid-skene"), (1, 2, 3, 4, 5, 6, 8, 10), "#c8661a"),
    "fixed overlap, majority": (fixed("majority"), (1, 2, 3, 4, 5, 6, 8, 10), "#777777"),
}


def run(corpus):
    header("method", "labels a task", "accuracy")
    with plot("accuracy-cost", "Labels bought per task", "Mean accuracy on eight recorded crowds") as axes:
        for name, (buy, budgets, colour) in LINES.items():
            points = [
                np.mean([_point(corpus, s, buy, budget) for s in BUDGET_SUITE], axis=0) for budget in budgets
            ]
            for labels, accuracy in points:
                row(name, f"{labels:.1f}", accuracy)
            axes.plot(*np.transpose(points), marker="o", markersize=4, color=colour, label=name)


def _point(corpus, name, buy, budget):
    votes, truth = recorded(corpus, name)
    runs = [buy(votes, budget, seed) for seed in seeds({"duck": 8, "entity": 1, "web": 1}.get(name, 2))]
    return np.mean([(len(v) / v.n_tasks, score(b.posterior, truth).accuracy) for v, b in runs], axis=0)
