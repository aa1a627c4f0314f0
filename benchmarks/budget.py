"""Direct replay at three labels a task, beside fixed overlap."""

import numpy as np

from benchmarks._budget import report
from benchmarks._crowds import BUDGET_SUITE, at_overlap, recorded, seeds
from benchmarks._tables import header, row_with_mean
from turkseq.inference import fit
from turkseq.replay.scoring import score


def seeds_for(name):
    return {"entity": 4, "web": 4, "duck": 30}.get(name, 10)


def run(corpus):
    header("fixed overlap", *BUDGET_SUITE, "mean")
    for model, overlap in (("majority", 3), ("default", 3), ("dawid-skene", 6), ("dawid-skene", 10)):
        accuracies = []
        for name in BUDGET_SUITE:
            votes, truth = recorded(corpus, name)
            fits = (fit(at_overlap(votes, overlap, seed), model) for seed in seeds(seeds_for(name)))
            accuracies.append(np.mean([score(beliefs.posterior, truth).accuracy for beliefs in fits]))
        row_with_mean(f"{model}, overlap {overlap}", accuracies)
    for mode in ("steered", "blind"):
        report(corpus, mode, seeds_for)
