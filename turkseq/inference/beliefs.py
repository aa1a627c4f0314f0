"""What a model answers."""

from dataclasses import dataclass, field

import numpy as np

from turkseq.inference.numerics import log, softmax, sum_by
from turkseq.inference.votes import FloatArray, IntArray, Votes


@dataclass
class Beliefs:
    posterior: FloatArray  # (tasks, classes)
    prevalence: FloatArray  # (classes,)
    confusion: FloatArray  # (workers, true class, label given)
    stranger: FloatArray  # the confusion expected of a worker never seen
    checked: FloatArray  # (workers,) how many of their votes could be compared with other evidence
    correlation: float = 0.0  # between the errors of a task's votes
    floor: float = 0.0  # the share of each posterior that is spread evenly, for errors no vote reveals
    state: dict[str, FloatArray] = field(default_factory=dict)  # the model's own, for a warm start

    @property
    def accuracy(self) -> FloatArray:
        return np.diagonal(self.confusion, axis1=1, axis2=2) @ self.prevalence

    def resolvable(self, posterior: FloatArray) -> FloatArray:
        """Posteriors without the doubt that no further vote can lift."""
        above: FloatArray = np.maximum(posterior - self.floor / len(self.prevalence), 0)
        return above / (1 - self.floor)

    def welcome(self, n_workers: int) -> None:
        """Extend the arrays to this many workers, the new ones being strangers."""
        if (new := n_workers - len(self.checked)) > 0:
            self.confusion = np.concatenate([self.confusion, np.tile(self.stranger, (new, 1, 1))])
            self.checked = np.pad(self.checked, (0, new))

    def absorb(self, votes: Votes, per_task: IntArray) -> None:
        """Move only the posteriors that these votes touch. `per_task` counts all votes, these too."""
        tasks, which, added = np.unique(votes.task, return_inverse=True, return_counts=True)
        heard = sum_by(which, log(self.confusion[votes.worker, :, votes.label]), len(tasks))
        before = overcount(per_task[tasks] - added, self.correlation)[:, None]
        after = overcount(per_task[tasks], self.correlation)[:, None]
        moved = softmax((log(self.resolvable(self.posterior[tasks])) * before + heard) / after)
        self.posterior[tasks] = with_floor(moved, self.floor)


def overcount(n_votes: IntArray, correlation: float) -> FloatArray:
    """By how much correlated votes overstate their evidence: the design effect of survey sampling."""
    return np.asarray(1 + np.maximum(n_votes - 1.0, 0) * correlation)


def with_floor(posterior: FloatArray, floor: float) -> FloatArray:
    return posterior * (1 - floor) + floor / int(posterior.shape[-1])
