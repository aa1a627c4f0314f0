"""Workers drawn from one crowd: the heart of the default model.

A worker knows the answer with some probability, their skill, and otherwise guesses with a bias of their
own. Their confusion matrix is Dirichlet around what that implies. The spread of skill, the usual guess and
the classes that everyone mixes up are learned from the whole crowd, so a short record borrows from it.
"""

from dataclasses import dataclass

import numpy as np

from turkseq.inference.confusion import Confusion
from turkseq.inference.evidence import PRIOR_STRENGTH, Evidence
from turkseq.inference.numerics import normalised, settled, softmax
from turkseq.inference.votes import FloatArray

_LOGITS = np.linspace(-4, 4, 13)
_SKILLS = 1 / (1 + np.exp(-_LOGITS))
_USUAL_LOGIT, _LOGIT_SPREAD = 0.5, 1.5
_USUAL_CROWD = normalised(np.exp(-(((_LOGITS - _USUAL_LOGIT) / _LOGIT_SPREAD) ** 2) / 2))

MOST_ITERATIONS, _WARM_ITERATIONS = 30, 4
_OPENING_ITERATIONS = 2  # vote shares take a lone vote for right, so the first iterations leave it out
TOLERANCE = 3e-4


@dataclass
class Fit:
    """A mixture over states of tasks. The states are the classes, or subtypes grouped by class."""

    weights: FloatArray  # (cells, states): the parameters of the workers' Dirichlets
    totals: FloatArray  # (workers, states): their sums over all labels
    counted: FloatArray  # (tasks, states): what each task added to them
    log_prior: FloatArray  # (tasks, states), or (states,) when all share it
    posterior: FloatArray


class Crowd:
    """What is believed of every worker's skill and guesses."""

    implied: Confusion  # each worker's prior, as of the last update

    def __init__(self, evidence: Evidence) -> None:
        k, self._cells = evidence.votes.n_classes, evidence.cells
        skill, weight = (column[:, None] for column in evidence.past)
        self._record = weight * (skill * np.log(_SKILLS) + (1 - skill) * np.log1p(-_SKILLS))
        self.spread = _USUAL_CROWD
        self.guess = np.full((len(skill), k), 1 / k)

    def resume(self, spread: FloatArray, guess: FloatArray) -> None:
        """Workers who have joined since start afresh."""
        self.spread, self.guess[: len(guess)] = spread, guess

    def update(self, counts: FloatArray, met: FloatArray) -> None:
        """One round, from counts by (cell, class) and their sums by (worker, class)."""
        cells = self._cells
        hits, given = cells.hits(counts), np.einsum("ck->c", counts)
        skill = self._update_skill(hits, given - hits)
        theirs = skill[cells.worker]
        known_share = theirs / (theirs + (1 - theirs) * self.guess[cells.worker, cells.label])
        self._update_guess(cells.laid_out(given - hits * known_share))

        unsure = 1 - skill[:, None]
        expected = np.diag(skill @ met) + (unsure * self.guess).T @ met
        mix_up = (cells.by_label(counts) + PRIOR_STRENGTH) / (expected + PRIOR_STRENGTH)
        knowing = np.outer(skill, mix_up.diagonal())
        scale = PRIOR_STRENGTH / (knowing + unsure * (self.guess @ mix_up))
        self.implied = Confusion(len(skill) - 1, scale * knowing, scale * unsure, self.guess, mix_up)

    def _update_skill(self, hits: FloatArray, misses: FloatArray) -> FloatArray:
        cells = self._cells
        chance_hit = _SKILLS + (1 - _SKILLS) * self.guess[cells.worker, cells.label, None]
        scores = cells.by_worker(hits[:, None] * np.log(chance_hit) + np.outer(misses, np.log1p(-_SKILLS)))
        belief = softmax(scores + self._record + np.log(self.spread))
        tested = cells.by_worker(hits + misses) > 0
        self.spread = normalised(tested @ belief + PRIOR_STRENGTH * _USUAL_CROWD)
        return np.asarray(belief @ _SKILLS)

    def _update_guess(self, guesses: FloatArray) -> None:
        # Each worker has about one say in the usual guess, however prolific.
        says = guesses / (guesses.sum(axis=1, keepdims=True) + PRIOR_STRENGTH)
        self.guess = normalised(guesses + PRIOR_STRENGTH * normalised(says.sum(axis=0) + 1))


def fit(evidence: Evidence, crowd: Crowd, start: FloatArray | None) -> Fit:
    """`start` is a posterior to resume from."""
    cells, informed = evidence.cells, evidence.heard.astype(np.float64)
    posterior = evidence.vote_shares if start is None else start
    opening, most = (_OPENING_ITERATIONS, MOST_ITERATIONS) if start is None else (0, _WARM_ITERATIONS)
    for iteration in range(most):
        counted = posterior * evidence.corroborated[:, None] if iteration < opening else posterior
        weights = evidence.count(counted)
        met = cells.by_worker(weights)
        crowd.update(weights, met)
        weights += crowd.implied.weights(cells.worker, cells.label)
        totals = met + PRIOR_STRENGTH
        shares = normalised(informed @ posterior + PRIOR_STRENGTH)
        log_prior = np.log(shares) + evidence.lift
        scores = evidence.score(log_likelihood(evidence, weights, totals))
        scores += log_prior
        posterior, previous = evidence.posterior(scores), posterior
        if iteration >= opening and settled(previous, posterior, TOLERANCE):
            break
    return Fit(weights, totals, counted, log_prior, posterior)


def log_likelihood(evidence: Evidence, weights: FloatArray, totals: FloatArray) -> FloatArray:
    table = totals[evidence.cells.worker]
    return np.log(np.divide(weights, table, out=table), out=table)  # in place: the largest array of a fit
