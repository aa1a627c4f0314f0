"""Which of two is better, from workers who may lean to a side.

The verdicts are a choice like any other. Since sides are shuffled, a lean looks to that model like guessing.
The recorded sides then tell which votes were the guesses: one that goes with its worker's lean counts for
less, and one against it for more.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from turkseq.inference import Beliefs
from turkseq.inference.choices import fit_choice
from turkseq.inference.estimate import Estimate, Given
from turkseq.inference.evidence import PRIOR_STRENGTH
from turkseq.inference.numerics import log, normalised, sum_by
from turkseq.inference.predictions import Doubt
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes

# A label is a verdict (first, second or tie), plus 3 times its side (unknown, first on the left, or second).
_N_VERDICTS = 3
_LEFTWARD = np.array([0, 0, 0, 1, -1, 0, -1, 1, 0])  # by label: whether it chose the left, or the right

_USUAL_SPREAD = 0.15  # of the workers' leans
_MOST_EXPLAINED = 0.9  # the share of an error that a lean may account for
_ITERATIONS = 5


@dataclass
class PreferenceBeliefs(Estimate):
    """The posterior is the verdicts' probabilities, and then their likelihoods, which win rates need."""

    verdicts: Beliefs
    leans: FloatArray  # of each worker, and the stranger: the chance of choosing the left, less the right
    posterior: FloatArray = field(init=False)

    def __post_init__(self) -> None:
        self.checked, self.posterior = self.verdicts.checked, self._posterior(slice(None))
        self.prevalence = np.append(self.verdicts.prevalence, np.full(self.n_outcomes, 1 / self.n_outcomes))

    @property
    def n_outcomes(self) -> int:
        return self.verdicts.n_outcomes

    @property
    def doubts(self) -> list[Doubt]:
        return self.verdicts.doubts

    def parts(self) -> dict[str, FloatArray]:
        return self.verdicts.parts()

    def skill_of(self, workers: IntArray) -> FloatArray:
        return self.verdicts.skill_of(workers)

    def accuracy_of(self, workers: IntArray) -> FloatArray:
        return self.verdicts.accuracy_of(workers)

    def profiles(self, workers: IntArray) -> FloatArray:
        return self.verdicts.profiles(workers)

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        return self.verdicts.gain(tasks, n_votes, profiles)

    def absorb(self, votes: Votes) -> None:
        self.verdicts.welcome(votes.n_workers)
        self.verdicts.absorb(_verdicts(votes))
        self.weigh_sides(votes)

    def weigh_sides(self, votes: Votes) -> None:
        """For votes whose verdicts have been weighed."""
        tasks, which = np.unique(votes.task, return_inverse=True)
        on_any_side = self.verdicts.confusion.likelihood(votes.worker, votes.label % _N_VERDICTS)
        most = _MOST_EXPLAINED * self.verdicts.confusion.likelihood(votes.worker, 1 - votes.label % _N_VERDICTS % 2)
        most = np.minimum(most, _MOST_EXPLAINED * on_any_side)
        shift = (_LEFTWARD[votes.label] * self._leans_of(votes.worker))[:, None] / 2
        self.verdicts.tilt(tasks, sum_by(which, log(1 + shift.clip(-most, most) / on_any_side), len(tasks)))
        self.posterior[tasks] = self._posterior(tasks)

    def of_tasks(self, tasks: IntArray) -> Self:
        copy = replace(self, verdicts=self.verdicts.of_tasks(tasks))
        copy.checked = self.checked
        return copy

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return self.verdicts.draw_truth(rng)

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        """With no side."""
        return self.verdicts.draw_labels(truth, workers, rng)

    def _leans_of(self, workers: IntArray) -> FloatArray:
        return self.leans[np.minimum(workers, len(self.leans) - 1)]

    def _posterior(self, tasks: IntArray | slice) -> FloatArray:
        likelihood = normalised(self.verdicts.consensus[tasks] / self.verdicts.prevalence)
        return np.hstack([self.verdicts.posterior[tasks], likelihood])


def fit_preferences(given: Given) -> PreferenceBeliefs:
    votes, is_known = given.votes, given.known != UNKNOWN
    known = np.where(is_known, given.known % _N_VERDICTS, UNKNOWN)
    start = given.start.verdicts if isinstance(given.start, PreferenceBeliefs) else None
    verdicts = fit_choice(replace(given, votes=_verdicts(votes), known=known, start=start))
    beliefs = PreferenceBeliefs(verdicts, _leans(votes))
    beliefs.weigh_sides(votes.take(~is_known[votes.task]))
    return beliefs


def sides_chosen(labels: IntArray) -> tuple[int, int]:
    """How many votes chose the left, and how many the right."""
    leftward = _LEFTWARD[labels[labels != UNKNOWN]]
    return int((leftward > 0).sum()), int((leftward < 0).sum())


def _verdicts(votes: Votes) -> Votes:
    return replace(votes, label=votes.label % _N_VERDICTS)


def _leans(votes: Votes) -> FloatArray:
    """Each is drawn toward the crowd's. The two orders count equally, so a real winner is never a lean."""
    n_rows, n_sides = votes.n_workers + 1, len(_LEFTWARD) // _N_VERDICTS
    cell = votes.worker * n_sides + votes.label // _N_VERDICTS
    count, total = (
        np.bincount(cell, weights, n_rows * n_sides).reshape(n_rows, n_sides)[:, 1:]
        for weights in (None, _LEFTWARD[votes.label])
    )
    seen = (total / np.maximum(count, 1)).mean(axis=1)
    precision = 4 * count.prod(axis=1) / np.maximum(count.sum(axis=1), 1)  # a vote's variance is 1 at most
    variance, says = _USUAL_SPREAD**2, precision / (precision + PRIOR_STRENGTH)
    for _ in range(_ITERATIONS):
        trust = precision * variance / (precision * variance + 1)
        usual = trust @ seen / (trust.sum() + variance / _USUAL_SPREAD**2)
        leans = usual + trust * (seen - usual)
        squares = (leans - usual) ** 2 + (1 - trust) * variance
        variance = (says @ squares + _USUAL_SPREAD**2) / (says.sum() + 1)
    return np.asarray(leans)
