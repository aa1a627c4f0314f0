"""Which of two is better, from workers who may lean to a side.

A vote that goes with its worker's lean counts for less, and one against it for more.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from turkseq.inference.estimate import Estimate, Given
from turkseq.inference.evidence import PRIOR_STRENGTH
from turkseq.inference.gain import design_effect, draw, gain_with_shared_errors, presumed_shared
from turkseq.inference.layer.classes import Predicted
from turkseq.inference.numerics import log, normalised, settled, softmax, sum_by
from turkseq.inference.predictions import Doubt
from turkseq.inference.sides import (
    N_SIDES,
    N_VERDICTS,
    Screens,
    Shares,
    by_label,
    leaning_only,
    on_either_side,
    on_screen,
)
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes

_MOST_ITERATIONS, _WARM_ITERATIONS, _TOLERANCE = 60, 4, 2e-4
_CONVINCING = 30  # checked votes, at which half of the slips count as seen


@dataclass
class PreferenceBeliefs(Estimate):
    """The posterior is the verdicts' probabilities, and then their likelihoods, which win rates need.

    A profile is a confusion matrix, for sides that are not yet drawn.
    """

    screens: FloatArray  # each worker's confusion of left, right and tie
    types: Shares
    checked: FloatArray
    shares: FloatArray  # of the verdicts
    shared: float  # how far workers err together, from 0 to 1
    weights: FloatArray  # (workers, labels, the posterior's columns): what a vote adds to `heard`
    lift: FloatArray  # (tasks, verdicts): what models and known answers add to the log of the shares
    heard: FloatArray
    n_votes: IntArray
    predicted: Predicted | None
    posterior: FloatArray = field(init=False)

    def __post_init__(self) -> None:
        self.prevalence = np.append(self.shares, np.full(self.n_outcomes, 1 / self.n_outcomes))
        self.posterior = self._posterior(slice(None))

    @property
    def n_outcomes(self) -> int:
        return len(self.shares)

    @property
    def doubts(self) -> list[Doubt]:
        return [self.predicted.doubt] if self.predicted else []

    def parts(self) -> dict[str, FloatArray]:
        best = self.posterior[:, : self.n_outcomes].argmax(axis=1)
        return self.predicted.parts(best) if self.predicted else {}

    def skill_of(self, workers: IntArray) -> FloatArray:
        return _skill(self.screens[self.rows(workers)])

    def accuracy_of(self, workers: IntArray) -> FloatArray:
        return np.asarray(np.einsum("wkk,k->w", self.profiles(workers), self.shares))

    def profiles(self, workers: IntArray) -> FloatArray:
        return on_either_side(self.screens[self.rows(workers)])

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        overcount, _ = design_effect(n_votes, self.shared)
        independent = softmax(log(self.posterior[tasks, : self.n_outcomes]) * overcount)
        return gain_with_shared_errors(independent, n_votes, profiles, self.shared)

    def absorb(self, votes: Votes) -> None:
        tasks, which = np.unique(votes.task, return_inverse=True)
        self.heard[tasks] += sum_by(which, self.weights[self.rows(votes.worker), votes.label], len(tasks))
        self.n_votes[tasks] += np.bincount(which)
        self.posterior[tasks] = self._posterior(tasks)

    def of_tasks(self, tasks: IntArray) -> Self:
        return replace(
            self, lift=self.lift[tasks], heard=self.heard[tasks], n_votes=self.n_votes[tasks], predicted=None
        )

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return np.eye(self.n_outcomes)[draw(self.posterior[:, : self.n_outcomes], rng)]

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        first_label = N_VERDICTS * rng.integers(1, N_SIDES, len(workers))
        labels = first_label[:, None] + np.arange(self.n_outcomes)
        chances = by_label(self.screens)[self.rows(workers)[:, None], labels, truth.argmax(axis=1)[:, None]]
        return first_label + draw(chances, rng)

    def rows(self, workers: IntArray) -> IntArray:
        return np.minimum(workers, len(self.screens) - 1)

    def _posterior(self, tasks: IntArray | slice) -> FloatArray:
        (for_label, for_rates), lift = np.hsplit(self.heard[tasks], 2), self.lift[tasks]
        overcount, _ = design_effect(self.n_votes[tasks], self.shared)
        return np.hstack(
            [softmax(log(self.shares) + lift + for_label / overcount), softmax(lift + for_rates)]
        )


def fit_preferences(given: Given) -> PreferenceBeliefs:
    votes, k = given.votes, given.votes.n_classes
    start = given.start if isinstance(given.start, PreferenceBeliefs) else None
    known = np.where(given.known == UNKNOWN, UNKNOWN, given.known % N_VERDICTS)
    verdicts = replace(given, votes=replace(votes, label=votes.label % N_VERDICTS), known=known)
    predicted = verdicts.predicted(start.predicted if start else None)
    evidence, lift = verdicts.evidence(predicted), _lift(predicted, known, k)

    n_rows, n_labels = votes.n_workers + 1, N_SIDES * N_VERDICTS
    where, shape = (votes.task, votes.worker * n_labels + votes.label), (votes.n_tasks, n_rows * n_labels)
    cast = csr_array((np.ones(len(votes)), where), shape)
    counter = csr_array((evidence.freshness, where), shape).T
    informed = (evidence.heard | evidence.has_prior).astype(np.float64)

    crowd, posterior = Screens(evidence, start.types if start else None), np.zeros_like(lift)
    if start:
        screens, shares = start.screens[start.rows(np.arange(n_rows))], start.shares
    else:
        screens, shares = crowd.update(np.zeros((n_rows, k, k))), np.full(k, 1 / k)
    for _ in range(_WARM_ITERATIONS if start else _MOST_ITERATIONS):
        scores = log(shares) + lift + np.asarray(cast @ log(by_label(screens)).reshape(-1, k))
        posterior, previous = softmax(scores), posterior
        screens = crowd.update(on_screen(np.asarray(counter @ posterior).reshape(n_rows, n_labels, k)))
        if evidence.checked.any() or predicted:  # or else a common verdict would overrule a lone vote
            shares = normalised(informed @ posterior + PRIOR_STRENGTH / k)
        if settled(previous, posterior, _TOLERANCE):
            break

    # Slips are taken out of a win rate only as far as they have been seen, and are not just presumed.
    seen, careful = evidence.checked.sum() / (evidence.checked.sum() + _CONVINCING), leaning_only(screens)
    weights = log(np.dstack([by_label(screens), by_label(careful + seen * (screens - careful))]))
    shared = presumed_shared((1 - _skill(screens) / _skill(careful))[:-1], evidence.checked)
    by_task = lift, np.asarray(cast @ weights.reshape(-1, 2 * k)), votes.per_task()
    return PreferenceBeliefs(
        screens, crowd.shares, evidence.checked, shares, shared, weights, *by_task, predicted
    )


def _lift(predicted: Predicted | None, known: IntArray, k: int) -> FloatArray:
    lift = np.zeros((len(known), k))
    if predicted:
        lift = np.nan_to_num(log(predicted.prior) - log(np.nanmean(predicted.prior, axis=0)))
    lift[known != UNKNOWN] = np.where(known[known != UNKNOWN, None] == np.arange(k), 0, -np.inf)
    return lift


def sides_chosen(labels: IntArray) -> tuple[int, int]:
    """How many votes chose the left, and how many the right."""
    counts = np.bincount(labels[labels != UNKNOWN], minlength=N_SIDES * N_VERDICTS).reshape(N_SIDES, -1)
    return int(counts[1, 0] + counts[2, 1]), int(counts[1, 1] + counts[2, 0])


def _skill(matrices: FloatArray) -> FloatArray:
    return np.asarray((np.einsum("wkk->w", matrices) - 1) / (matrices.shape[-1] - 1))
