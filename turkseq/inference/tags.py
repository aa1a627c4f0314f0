"""Any number of tags for a task: each is a question of its own, with a yes or a no from every voter."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from turkseq.inference import Beliefs, fit
from turkseq.inference.choices import fit_choice
from turkseq.inference.estimate import Estimate, Given
from turkseq.inference.votes import UNKNOWN, BoolArray, FloatArray, IntArray, Votes


def fit_tags(votes: Votes, members: BoolArray, known: IntArray, model: str) -> FloatArray:
    """The probability of each tag for each task.

    A vote's label is a row of `members`, which marks its tags. `known` is (tasks, tags): 1, 0 or UNKNOWN.
    """
    probabilities = np.empty(known.shape)
    for tag, is_member in enumerate(members.T):
        yes_or_no = replace(votes, label=is_member[votes.label].astype(np.int64), n_classes=2)
        probabilities[:, tag] = fit(yes_or_no, model, known[:, tag].copy()).posterior[:, 1]
    return probabilities


def given_at_least_one(probabilities: FloatArray) -> FloatArray:
    """The same, for a task that is sure to have some tag."""
    with np.errstate(divide="ignore", invalid="ignore"):
        chance_of_some = -np.expm1(np.log1p(-probabilities).sum(axis=1, keepdims=True))
        return np.asarray(np.minimum(np.nan_to_num(probabilities / chance_of_some), 1))


@dataclass
class TagBeliefs(Estimate):
    """The posterior is the probability of each tag. A profile is a 2 by 2 confusion matrix for each tag."""

    each: list[Beliefs]
    at_least_one: bool

    def __post_init__(self) -> None:
        self.checked = self.each[0].checked
        self.prevalence = np.array([tag.prevalence[1] for tag in self.each])
        self._gather()

    def _gather(self) -> None:
        apart = np.column_stack([tag.posterior[:, 1] for tag in self.each])
        self.posterior = given_at_least_one(apart) if self.at_least_one else apart

    @property
    def n_outcomes(self) -> int:
        return 2

    def skill_of(self, workers: IntArray) -> FloatArray:
        return np.average([tag.skill_of(workers) for tag in self.each], axis=0, weights=self.prevalence)

    def accuracy_of(self, workers: IntArray) -> FloatArray:
        return (1 + self.skill_of(workers)) / 2

    def profiles(self, workers: IntArray) -> FloatArray:
        return np.stack([tag.profiles(workers) for tag in self.each], axis=1)

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        return np.asarray(sum(tag.gain(tasks, n_votes, profiles[:, at]) for at, tag in enumerate(self.each)))

    def absorb(self, votes: Votes) -> None:
        for at, tag in enumerate(self.each):
            tag.welcome(votes.n_workers)
            tag.absorb(replace(votes, label=_marks(votes.label, at), n_classes=2))
        self._gather()

    def of_tasks(self, tasks: IntArray) -> Self:
        return replace(self, each=[tag.of_tasks(tasks) for tag in self.each])

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return np.stack([tag.draw_truth(rng) for tag in self.each], axis=1)

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        marks = (tag.draw_labels(truth[:, at], workers, rng) << at for at, tag in enumerate(self.each))
        return np.asarray(sum(marks))


def fit_tag_sets(given: Given, at_least_one: bool) -> TagBeliefs:
    each = []
    for at in range(given.votes.n_classes):
        yes_or_no = Given(
            replace(given.votes, label=_marks(given.votes.label, at), n_classes=2),
            given.model,
            np.where(given.known == UNKNOWN, UNKNOWN, _marks(given.known, at)),
            {
                name: np.column_stack([1 - rows[:, at], rows[:, at]])
                for name, rows in given.predictions.items()
            },
            given.records,
            given.start.each[at] if isinstance(given.start, TagBeliefs) else None,
        )
        each.append(fit_choice(yes_or_no))
    return TagBeliefs(each, at_least_one)


def _marks(labels: IntArray, tag: int) -> IntArray:
    return (labels >> tag & 1).astype(np.int64)
