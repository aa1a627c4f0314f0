"""How likely people's votes are, given the models' scores for their tasks.

A voter knows the class with some probability, their skill, and otherwise guesses in the shares of all votes.
Skill is fitted with the models' weights, because a vote against the models may be either side's mistake.
Nothing else is: given a bias or a skill for each voter, the fit takes people for guessers, and reads a slight
lean in their votes as certainty.
"""

from typing import NamedTuple

import numpy as np

from turkseq.inference.numerics import normalised, row_max
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray

USUAL_SKILL, SKILL_SPREAD = 1.5, 1.0  # the prior of its logit. Where votes cannot tell who errs, models do


class Likelihood(NamedTuple):
    log: float
    pull: FloatArray  # its gradient in the scores
    slope: float  # and in the logit of skill


class People:
    def __init__(self, tally: FloatArray, known: IntArray) -> None:
        self._tally, self._guesses, self.n_votes = (
            tally,
            normalised(tally.sum(axis=0) + 1),
            float(tally.sum()),
        )
        possible = (known[:, None] == UNKNOWN) | (known[:, None] == np.arange(tally.shape[1]))
        self._ruled_out = np.where(possible, 0, -np.inf)

    def heard(self, odds: float) -> FloatArray:
        """The log likelihood of each task's votes in each class, given the odds that a voter knows it."""
        return np.asarray(self._tally * np.log1p(odds / self._guesses))

    def likelihood(self, scores: FloatArray, logit: float) -> Likelihood:
        odds = np.exp(min(logit, 30))
        prior, log_prior_total = _softmax_and_log_total(scores)
        posterior, log_total = _softmax_and_log_total(scores + self.heard(odds) + self._ruled_out)
        knew = np.einsum("tk,tk->k", posterior, self._tally) @ (odds / (odds + self._guesses))
        total = log_total - log_prior_total - self.n_votes * np.log1p(odds)
        return Likelihood(float(total), posterior - prior, float(knew - self.n_votes * odds / (1 + odds)))


def _softmax_and_log_total(scores: FloatArray) -> tuple[FloatArray, float]:
    top = row_max(scores)
    weights = np.exp(scores - top[:, None])
    totals = np.einsum("tk->t", weights)
    return weights / totals[:, None], float(top.sum() + np.log(totals).sum())
