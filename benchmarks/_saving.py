"""Recorded crowds with models' predictions or the items' text, replayed as a user would."""

import numpy as np

from benchmarks._crowds import seeds
from benchmarks._tables import header, row_with_mean
from turkseq.api import aggregate, replay
from turkseq.base.strategy import Strategy
from turkseq.daemon.logs import configure_logs

WITH_PREDICTIONS = {"aspects": 10, "stars": 10, "summaries": 3}  # and the seeds for each
WITH_TEXT = {"trials": 3, "forecasts": 3}


def accuracy(corpus, name, per_task, n_seeds, mode="blind", source=None):
    """`source` is "predictions" or "items". With no `per_task`, every vote is used."""
    folder = corpus / name
    given = {"truth": folder / "truth.csv"} | ({source: folder / f"{source}.csv"} if source else {})
    if per_task is None:
        return aggregate(folder / "labels.csv", **given).score.accuracy
    configure_logs("error")
    replays = (
        replay(
            folder / "labels.csv", budget_per_task=per_task, mode=mode, strategy=Strategy(seed=seed), **given
        )
        for seed in seeds(n_seeds)
    )
    return np.mean([each.results.score.accuracy for each in replays])


def table(corpus, sets, source, budgets, mode="blind"):
    """Prints the accuracies, and returns their mean for each budget."""
    header(f"{mode}, {source or 'people alone'}", *sets, "mean")
    means = {}
    for per_task in budgets:
        values = [accuracy(corpus, name, per_task, n_seeds, mode, source) for name, n_seeds in sets.items()]
        row_with_mean(f"{per_task} a task" if per_task else "every vote", values)
        means[per_task] = np.mean(values)
    return means
