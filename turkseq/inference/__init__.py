"""Votes in, beliefs out. No I/O."""

import numpy as np

from turkseq.inference.beliefs import Beliefs
from turkseq.inference.votes import FloatArray, IntArray, Votes

__all__ = ["Beliefs", "Votes", "fit"]


def fit(
    votes: Votes, model: str = "default", known: IntArray | None = None, priors: FloatArray | None = None
) -> Beliefs:
    """`known` holds a class per task, or -1. `priors` holds a row per task, NaN where there is none."""
    k, task, worker = votes.n_classes, votes.task, votes.worker
    known = np.full(votes.n_tasks, -1) if known is None else known
    sure = np.flatnonzero(known >= 0)
    posterior = votes.tally() + 0.01
    posterior /= posterior.sum(1, keepdims=True)
    start = np.zeros_like(posterior) if priors is None else np.log(np.nan_to_num(priors) + 0.5)
    counts = ((votes.per_task() > 1) | (known >= 0))[task] | (model != "default")
    checked = np.bincount(worker, counts, votes.n_workers).astype(np.float64)
    for _ in range(15):
        posterior[sure] = np.eye(k)[known[sure]]
        right = posterior[task, votes.label] * counts
        hits = np.bincount(worker, right, votes.n_workers) + 4 * (0.5 + 0.5 / k)
        own = model == "default"
        skill = (hits[worker] - right * own) / (checked[worker] + 4 - counts * own)
        weight = np.log(skill * (k - 1) / (1 - skill))
        score = start + np.bincount(task * k + votes.label, weight, votes.n_tasks * k).reshape(-1, k)
        posterior = np.exp(score - score.max(1, keepdims=True))
        posterior /= posterior.sum(1, keepdims=True)
    posterior[sure] = np.eye(k)[known[sure]]
    accuracy = hits / (checked + 4)
    shaped = accuracy[:, None, None]
    return Beliefs(posterior, np.where(np.eye(k) > 0, shaped, (1 - shaped) / (k - 1)), accuracy, checked)
