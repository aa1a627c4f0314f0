"""Workers drawn from one crowd: the heart of the default model.

A worker knows the answer with some probability, their skill, and otherwise guesses with a bias of their
own. Their confusion matrix is Dirichlet around what that implies. The spread of skill, the usual guess and
the classes that everyone mixes up are learned from the whole crowd, so a short record borrows from it.
"""

from dataclasses import dataclass

import numpy as np

from turkseq.inference.classifier import Classifier
from turkseq.inference.evidence import Evidence
from turkseq.inference.numerics import log, normalised, settled, softmax
from turkseq.inference.votes import FloatArray

_LOGITS = np.linspace(-4, 4, 13)
_SKILLS = 1 / (1 + np.exp(-_LOGITS))
_USUAL_CROWD = normalised(np.exp(-0.5 * ((_LOGITS - 0.5) / 1.5) ** 2))

# Strengths of the priors, each in the observations that it is worth.
_CROWD = 10.0  # workers
_GUESS = 4.0  # guesses of one worker
_USUAL_GUESS = 1.0  # workers, per class
_MIX_UP = 5.0  # votes in one cell of the crowd's confusion
_OWN_ROW = 10.0  # votes of one worker on one class
_SHARE = 5.0  # tasks, per class

_MIX_UP_POWER = 0.5  # taken in full, a shared mix-up can grow until one class swallows another
_COLD_ITERATIONS, _WARM_ITERATIONS = 30, 4
_TOLERANCE = 3e-4
_ANCHOR = 0.4  # the weight of the vote shares in the classes' shares, which else trade off against bias
OPENING_ITERATIONS = 2  # vote shares take a lone vote for right, so the first iterations leave it out


@dataclass
class Fit:
    """A mixture over states of tasks. The states are the classes, or subtypes grouped by class."""

    dirichlet: FloatArray  # (worker, label, state)
    counted: FloatArray  # (tasks, states): what each task added to the Dirichlets
    log_prior: FloatArray  # (tasks, states), or (states,) when all share it
    posterior: FloatArray

    def classifier_lift(self) -> FloatArray:
        """What a classifier adds to the log of the classes' shares."""
        if self.log_prior.ndim == 1:
            return np.zeros_like(self.log_prior)
        return self.log_prior - log(np.exp(self.log_prior).mean(axis=0))


class Crowd:
    """What is believed of every worker's skill and guesses."""

    def __init__(self, evidence: Evidence, state: dict[str, FloatArray]) -> None:
        k = evidence.votes.n_classes
        skill, weight = (column[:, None] for column in evidence.past)
        self._record = weight * (skill * np.log(_SKILLS) + (1 - skill) * np.log1p(-_SKILLS))
        self.spread = state.get("spread", _USUAL_CROWD)
        self.guess = np.full((len(skill), k), 1 / k)
        if "guess" in state:
            seen = state["guess"][: len(skill)]
            self.guess[: len(seen)] = seen

    def dirichlet(self, counts: FloatArray) -> FloatArray:
        """One round of updates, from counts by (worker, label, class) to each worker's posterior."""
        hits, given = np.einsum("wkk->wk", counts), counts.sum(axis=2)
        skill = self._update_skill(hits, (given - hits).sum(axis=1))[:, None]
        self._update_guess(given - hits * skill / (skill + (1 - skill) * self.guess))
        implied = skill[:, :, None] * np.eye(counts.shape[1]) + ((1 - skill) * self.guess)[:, :, None]
        expected = np.einsum("wlk,wk->lk", implied, counts.sum(axis=1))
        implied *= ((counts.sum(axis=0) + _MIX_UP) / (expected + _MIX_UP)) ** _MIX_UP_POWER
        return np.asarray(counts + _OWN_ROW * implied / implied.sum(axis=1, keepdims=True))

    def _update_skill(self, hits: FloatArray, misses: FloatArray) -> FloatArray:
        chance_hit = _SKILLS + (1 - _SKILLS) * self.guess[:, :, None]
        scores = np.einsum("wk,wks->ws", hits, np.log(chance_hit)) + misses[:, None] * np.log1p(-_SKILLS)
        belief = softmax(scores + self._record + np.log(self.spread))
        tested = hits.sum(axis=1) + misses > 0.5
        self.spread = normalised(tested @ belief + _CROWD * _USUAL_CROWD)
        return np.asarray(belief @ _SKILLS)

    def _update_guess(self, guesses: FloatArray) -> None:
        # Each worker has about one say in the usual guess, however prolific.
        says = guesses / (guesses.sum(axis=1, keepdims=True) + _GUESS)
        self.guess = normalised(guesses + _GUESS * normalised(says.sum(axis=0) + _USUAL_GUESS))


def fit(evidence: Evidence, crowd: Crowd, start: FloatArray | None) -> Fit:
    """`start` is a posterior to resume from."""
    posterior = evidence.vote_shares()
    first = (evidence.per_task > 0) @ posterior
    if start is None:
        for _ in range(2):
            crowd.dirichlet(evidence.count(posterior * evidence.corroborated[:, None]))
    else:
        posterior = start
    classifier = Classifier(evidence)
    informed = ((evidence.per_task > 0) | (evidence.known >= 0)).astype(np.float64)
    for iteration in range(_COLD_ITERATIONS if start is None else _WARM_ITERATIONS):
        counted = posterior
        if start is None and iteration < OPENING_ITERATIONS:
            counted = posterior * evidence.corroborated[:, None]
        dirichlet = crowd.dirichlet(evidence.count(counted))
        log_prior = classifier.log_prior(
            posterior, normalised((1 - _ANCHOR) * informed @ posterior + _ANCHOR * first + _SHARE)
        )
        scores = evidence.score(log_likelihood(dirichlet))
        scores += log_prior
        posterior, previous = evidence.posterior(scores), posterior
        if (start is not None or iteration > OPENING_ITERATIONS) and settled(previous, posterior, _TOLERANCE):
            break
    return Fit(dirichlet, counted, log_prior, posterior)


def log_likelihood(dirichlet: FloatArray) -> FloatArray:
    return log(dirichlet / dirichlet.sum(axis=1, keepdims=True))
