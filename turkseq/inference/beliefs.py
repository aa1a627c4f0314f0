"""What a model of classes answers."""

from dataclasses import dataclass, field, replace

import numpy as np

from turkseq.inference.calibration import Floor
from turkseq.inference.confusion import Confusion
from turkseq.inference.estimate import Estimate
from turkseq.inference.gain import draw, gain_with_shared_errors
from turkseq.inference.layer.classes import Predicted
from turkseq.inference.numerics import log, softmax, sum_by
from turkseq.inference.predictions import Doubt
from turkseq.inference.votes import FloatArray, IntArray, Votes


@dataclass
class Beliefs(Estimate):
    """A worker's profile is their confusion matrix."""

    consensus: FloatArray  # (tasks, classes): the posterior if workers err independently
    prevalence: FloatArray  # (classes,)
    confusion: Confusion
    checked: FloatArray  # (workers,) how many of their votes could be compared with other evidence
    floor: Floor | None = None  # the doubt that remains where workers err together
    state: object = None  # a class of the model's own, for a warm start
    predicted: Predicted | None = None  # what the models alone make of the tasks
    posterior: FloatArray = field(init=False)  # (tasks, classes): the consensus over its floor

    def __post_init__(self) -> None:
        self.posterior = self.floor.under(self.consensus, slice(None)) if self.floor else self.consensus

    @property
    def n_outcomes(self) -> int:
        return len(self.prevalence)

    @property
    def doubts(self) -> list[Doubt]:
        return [self.predicted.doubt] if self.predicted else []

    def parts(self) -> dict[str, FloatArray]:
        return self.predicted.parts(self.posterior.argmax(axis=1)) if self.predicted else {}

    def skill_of(self, workers: IntArray) -> FloatArray:
        return self.confusion.skill[self.confusion.rows(workers)]

    def accuracy_of(self, workers: IntArray) -> FloatArray:
        return np.asarray((self.confusion.recall @ self.prevalence)[self.confusion.rows(workers)])

    def profiles(self, workers: IntArray) -> FloatArray:
        return self.confusion.matrices(workers)

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        shared = self.floor.shared if self.floor else 0
        return gain_with_shared_errors(self.consensus[tasks], n_votes, profiles, shared)

    def of_tasks(self, tasks: IntArray) -> "Beliefs":
        floor = self.floor and self.floor.of_tasks(tasks)
        return replace(self, consensus=self.consensus[tasks], floor=floor, state=None, predicted=None)

    def absorb(self, votes: Votes) -> None:
        tasks, which = np.unique(votes.task, return_inverse=True)
        heard = sum_by(which, log(self.confusion.likelihood(votes.worker, votes.label)), len(tasks))
        self.consensus[tasks] = softmax(log(self.consensus[tasks]) + heard)
        if self.floor:
            self.floor.hear(votes, self.skill)
            self.posterior[tasks] = self.floor.under(self.consensus[tasks], tasks)

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return np.eye(self.n_outcomes)[draw(self.consensus, rng)]

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        who, which = np.unique(workers, return_inverse=True)
        return draw(self.profiles(who)[which, truth.argmax(axis=1)], rng)
