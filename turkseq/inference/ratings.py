"""A rating is its item's score plus noise. Everything here is in steps from the scale's low end."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from turkseq.inference.estimate import Estimate, Given
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes


@dataclass
class RatingBeliefs(Estimate):
    """The posterior is a score and its standard error. A profile is a worker's precision."""

    posterior: FloatArray
    prevalence: FloatArray
    checked: FloatArray
    noise: float  # the variance of a vote
    n_steps: int

    @property
    def n_outcomes(self) -> int:
        return 2

    def skill_of(self, workers: IntArray) -> FloatArray:
        between = self.prevalence[1] ** 2
        return np.full(len(workers), between / (between + self.noise))

    def accuracy_of(self, workers: IntArray) -> FloatArray:
        return (1 + self.skill_of(workers)) / 2

    def profiles(self, workers: IntArray) -> FloatArray:
        return np.full(len(workers), 1 / self.noise)

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        variance = self.posterior[tasks, 1:] ** 2
        return np.asarray((variance - variance / (1 + variance * profiles)) / self.n_steps**2)

    def absorb(self, votes: Votes) -> None:
        tasks, which = np.unique(votes.task, return_inverse=True)
        score, error = self.posterior[tasks].T
        precision = error**-2 + np.bincount(which) / self.noise
        score = (score * error**-2 + np.bincount(which, votes.label) / self.noise) / precision
        self.posterior[tasks] = np.column_stack([score, precision**-0.5])

    def of_tasks(self, tasks: IntArray) -> Self:
        return replace(self, posterior=self.posterior[tasks])

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return rng.normal(self.posterior[:, 0], self.posterior[:, 1])

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        return rng.normal(truth, np.sqrt(self.noise)).round().clip(0, self.n_steps).astype(np.int64)


def fit_ratings(given: Given) -> RatingBeliefs:
    votes, n_steps = given.votes, given.votes.n_classes - 1
    counts, usual = votes.per_task(), (n_steps / 4) ** 2
    means = np.bincount(votes.task, votes.label, votes.n_tasks) / np.maximum(counts, 1)
    noise = (np.square(votes.label - means[votes.task]).sum() + usual) / (np.maximum(counts - 1, 0).sum() + 1)
    centre = (votes.label.sum() + n_steps / 2) / (len(votes) + 1)
    total = (np.square(votes.label - centre).sum() + 2 * usual) / (len(votes) + 1)
    prevalence = np.array([centre, np.sqrt(max(total - noise, total / 10))])
    checked = np.bincount(votes.worker, counts[votes.task] > 1, votes.n_workers).astype(np.float64)
    beliefs = RatingBeliefs(np.tile(prevalence, (votes.n_tasks, 1)), prevalence, checked, noise, n_steps)
    beliefs.absorb(votes)
    known = given.known != UNKNOWN
    beliefs.posterior[known] = np.outer(given.known[known], [1, 0])
    return beliefs
