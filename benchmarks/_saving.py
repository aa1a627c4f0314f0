"""Recorded crowds with models' predictions or the items' text, replayed as a user would."""

import csv

import numpy as np

from benchmarks._crowds import seeds
from benchmarks._tables import header, row
from turkseq.api import aggregate, replay
from turkseq.base.strategy import Strategy
from turkseq.daemon.logs import configure_logs

WITH_PREDICTIONS = {"aspects": 8, "stars": 8, "summaries": 2}  # and the seeds for each
WITH_TEXT = {"trials": 2, "forecasts": 2}


def table(corpus, sets, source, budgets, mode="blind"):
    """Prints the accuracies, and returns their mean for each budget. None stands for every vote."""
    header(f"{mode}, {source or 'people alone'}", *sets, "mean", "where no person voted: right, confidence")
    means = {}
    for per_task in budgets:
        runs = {name: _results(corpus / name, per_task, count, mode, source) for name, count in sets.items()}
        values = [np.mean([each.score.accuracy for each in results]) for results in runs.values()]
        unseen = "; ".join(_unseen(corpus / name, results) for name, results in runs.items())
        means[per_task] = np.mean(values)
        row(f"{per_task} a task" if per_task else "every vote", *values, means[per_task], unseen)
    return means


def _results(folder, per_task, n_seeds, mode, source):
    """`source` is "predictions", "items" or None."""
    votes = folder / "labels.csv"
    given = {"truth": folder / "truth.csv"} | ({source: folder / f"{source}.csv"} if source else {})
    if per_task is None:
        return [aggregate(votes, **given)]
    configure_logs("error")
    given |= {"budget_per_task": per_task, "mode": mode}
    return [replay(votes, strategy=Strategy(seed=seed), **given).results for seed in seeds(n_seeds)]


def _unseen(folder, runs):
    with (folder / "truth.csv").open() as file:
        truth = dict(csv.reader(file))
    pairs = []
    for results in runs:
        confidence, n_labels = results.confidence, dict(zip(results.tasks, results.n_labels, strict=True))
        unseen = (pair for pair in results.labels.items() if pair[0] in truth and not n_labels[pair[0]])
        pairs += [(label == truth[task], confidence[task]) for task, label in unseen]
    return "{:.3f}, {:.3f}".format(*np.mean(pairs, axis=0)) if pairs else "none"
